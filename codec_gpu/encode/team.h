/* The threads that encode one vector together: a warp on the GPU, a single thread on the CPU.
 *
 * The encoder is written once against these few operations, so both back ends write the same bytes by construction.
 * Every member of a team must reach each team_ call. */
#ifndef CODEC_ENCODE_TEAM_H
#define CODEC_ENCODE_TEAM_H

#include "codec_gpu/format/mapping.h"

/* Loops take a quad of rows at once, which spares the GPU its counting and lets their loads overlap. A quad lies in one
 * block, and its rows have neighbouring places. */
#define QUAD_ROWS 4U

#ifdef __CUDACC__

#include "codec_gpu/runtime/warp.cuh"

#define TEAM_SIZE 32U
#define TEAM_UNROLL _Pragma("unroll")
/* The encoder is several times the size of the instruction cache, and every unrolled loop makes it slower. */
#define TEAM_ROLLED _Pragma("unroll 1")
#define TEAM_LOADING _Pragma("unroll 8")
/* Shares rows among the team, and gives the place of each. */
#define TEAM_FOR_ROWS(row, at, count)                                                                                  \
    _Pragma("unroll 2") for (uint32_t row = warp_lane(), at = (row); (row) < (count); (row) += 32, (at) += TEAM_AT(32))
#define TEAM_INLINE static __device__ __forceinline__
#define TEAM_FUNCTION static __device__ __noinline__
/* Skips one element in 33, so that lanes walking blocks of 32 rows hit different shared-memory banks. */
#define TEAM_AT(row) ((row) + (row) / 32)
/* Where a vector's series keys start. The GPU has a column of all keys, and the CPU only those of the current strip. */
#define TEAM_SERIES_AT(first_row) (first_row)
/* A copy of the statement for each kind of mapping would make the GPU's code too large. */
#define TEAM_MAPPING_SWITCH(mapping, statement) statement;
/* Gives one member the place of each row of a block, and of the rows that fill up its last quad. */
#define BLOCK_FOR(at, begin, end)                                                                                      \
    TEAM_ROLLED                                                                                                        \
    for (uint32_t quad = (begin); quad < (end); quad += QUAD_ROWS)                                                     \
        TEAM_UNROLL                                                                                                    \
    for (uint32_t at = TEAM_AT(quad), in_quad = 0; in_quad < QUAD_ROWS; in_quad++, (at)++)

TEAM_INLINE uint32_t team_member(void)
{
    return warp_lane();
}
TEAM_INLINE void team_sync(void)
{
    __syncwarp();
}
TEAM_INLINE uint32_t team_sum(uint32_t value)
{
    return warp_sum(value);
}
TEAM_INLINE uint64_t team_sum64(uint64_t value)
{
    return warp_sum(value);
}
TEAM_INLINE int64_t team_min(int64_t value)
{
    return warp_min(value);
}
TEAM_INLINE int64_t team_max(int64_t value)
{
    return warp_max(value);
}
TEAM_INLINE int32_t team_min32(int32_t value)
{
    return warp_min(value);
}
TEAM_INLINE int32_t team_max32(int32_t value)
{
    return warp_max(value);
}
TEAM_INLINE uint32_t bit_length32(uint32_t value)
{
    uint32_t highest; /* Counting zeros would take this and then subtract twice. */

    asm("bfind.u32 %0, %1;" : "=r"(highest) : "r"(value));
    return highest + 1;
}
TEAM_INLINE uint64_t team_or(uint64_t value)
{
    return warp_or(value);
}
TEAM_INLINE bool team_any(bool condition)
{
    return __any_sync(WARP_ALL, condition);
}
TEAM_INLINE void shared_or(uint32_t *word, uint32_t bits)
{
    atomicOr(word, bits);
}
/* With the address space named and no result wanted, this is one instruction that nothing waits for. */
TEAM_INLINE void global_or(uint32_t *word, uint32_t bits)
{
    asm volatile("red.global.or.b32 [%0], %1;" ::"l"(__cvta_generic_to_global(word)), "r"(bits) : "memory");
}

TEAM_INLINE void shared_increment(uint32_t *counter)
{
    atomicAdd(counter, 1);
}
TEAM_INLINE uint32_t shared_claim(uint32_t *slot, uint32_t value)
{
    return atomicCAS(slot, 0, value);
}
TEAM_INLINE uint32_t population_count(uint32_t word)
{
    return __popc(word);
}
/* Atomics on global memory act in L2, so a copy of the word in L1 may be stale. */
TEAM_INLINE uint32_t scratch_load(const uint32_t *word)
{
    return __ldcg(word);
}

/* Asynchronous copies keep all of a vector's loads in flight, without unrolling and without registers. */
TEAM_INLINE void shared_fetch(uint64_t *to, const uint64_t *from)
{
    asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"((uint32_t)__cvta_generic_to_shared(to)),
                 "l"(__cvta_generic_to_global(from))
                 : "memory");
}

TEAM_INLINE void team_await_fetches(void)
{
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncwarp();
}

TEAM_INLINE uint32_t team_claim(uint32_t *next, uint32_t amount)
{
    return __shfl_sync(WARP_ALL, warp_lane() == 0 ? atomicAdd(next, amount) : 0, 0);
}

TEAM_INLINE uint64_t team_pick(bool condition, uint64_t value)
{
    return __shfl_sync(WARP_ALL, value, __ffs(__ballot_sync(WARP_ALL, condition)) - 1);
}

TEAM_INLINE uint64_t team_latest(uint64_t *latest, bool condition, uint64_t value)
{
    uint32_t holders = __ballot_sync(WARP_ALL, condition) << (31 - warp_lane());
    uint64_t nearest = __shfl_sync(WARP_ALL, value, (warp_lane() - __clz(holders)) % 32);
    uint64_t mine = holders ? nearest : *latest;

    *latest = __shfl_sync(WARP_ALL, mine, 31);
    return mine;
}

TEAM_INLINE uint32_t team_take(uint32_t *next, uint32_t amount)
{
    uint32_t through = *next + warp_scan(amount);

    *next = __shfl_sync(WARP_ALL, through, 31);
    return through - amount;
}

TEAM_INLINE uint32_t team_take_one(uint32_t *next, bool wanted)
{
    uint32_t takers = __ballot_sync(WARP_ALL, wanted);
    uint32_t mine = *next + __popc(takers & ((1U << warp_lane()) - 1));

    *next += __popc(takers);
    return mine;
}

#else

#define TEAM_SIZE 1U
#define TEAM_UNROLL _Pragma("GCC unroll 8")
#define TEAM_ROLLED
#define TEAM_LOADING _Pragma("GCC unroll 1") /* A short loop that is unrolled is no longer vectorised. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declared name */
#define TEAM_FOR_ROWS(row, at, count) for (size_t row = 0, at = 0; (row) < (count); (at) = ++(row))
#define TEAM_INLINE static inline __attribute__((always_inline, unused))
#define TEAM_FUNCTION static __attribute__((unused))
#define TEAM_AT(row) (row)
#define TEAM_SERIES_AT(first_row) 0
#define TEAM_MAPPING_SWITCH MAPPING_SWITCH
#define BLOCK_FOR(at, begin, end)                                                                                      \
    for (size_t at = (begin), quads_end = ((end) + QUAD_ROWS - 1) / QUAD_ROWS * (size_t)QUAD_ROWS; (at) < quads_end;   \
         (at)++)

TEAM_INLINE uint32_t team_member(void)
{
    return 0;
}
TEAM_INLINE void team_sync(void)
{
}
TEAM_INLINE uint32_t team_sum(uint32_t value)
{
    return value;
}
TEAM_INLINE uint64_t team_sum64(uint64_t value)
{
    return value;
}
TEAM_INLINE int64_t team_min(int64_t value)
{
    return value;
}
TEAM_INLINE int64_t team_max(int64_t value)
{
    return value;
}
TEAM_INLINE int32_t team_min32(int32_t value)
{
    return value;
}
TEAM_INLINE int32_t team_max32(int32_t value)
{
    return value;
}
TEAM_INLINE uint32_t bit_length32(uint32_t value)
{
    return bit_length(value);
}
TEAM_INLINE uint64_t team_or(uint64_t value)
{
    return value;
}
TEAM_INLINE bool team_any(bool condition)
{
    return condition;
}
TEAM_INLINE void shared_or(uint32_t *word, uint32_t bits)
{
    *word |= bits;
}
TEAM_INLINE void global_or(uint32_t *word, uint32_t bits)
{
    *word |= bits;
}

TEAM_INLINE void shared_increment(uint32_t *counter)
{
    ++*counter;
}
TEAM_INLINE uint32_t scratch_load(const uint32_t *word)
{
    return *word;
}
TEAM_INLINE uint32_t population_count(uint32_t word)
{
    return (uint32_t)__builtin_popcount(word);
}

/* Fills a slot that holds 0, and returns what it held. */
TEAM_INLINE uint32_t shared_claim(uint32_t *slot, uint32_t value)
{
    uint32_t held = *slot;

    *slot = held ? held : value;
    return held;
}

/* The value of the first member whose condition holds. There must be one. */
TEAM_INLINE uint64_t team_pick(bool condition, uint64_t value)
{
    (void)condition;
    return value;
}

/* The value of the last member, up to this one, whose condition holds. `latest` carries it from call to call. */
TEAM_INLINE uint64_t team_latest(uint64_t *latest, bool condition, uint64_t value)
{
    *latest = condition ? value : *latest;
    return *latest;
}

/* Hands each member, in order, its own `amount` of positions from `next`, and returns the first of them. */
TEAM_INLINE uint32_t team_take(uint32_t *next, uint32_t amount)
{
    *next += amount;
    return *next - amount;
}

TEAM_INLINE uint32_t team_take_one(uint32_t *next, bool wanted)
{
    return team_take(next, wanted);
}

/* Starts a copy from global memory to the workspace. */
TEAM_INLINE void shared_fetch(uint64_t *to, const uint64_t *from)
{
    *to = *from;
}

TEAM_INLINE void team_await_fetches(void)
{
}

/* Takes positions for the whole team from a counter that other teams may share. */
TEAM_INLINE uint32_t team_claim(uint32_t *next, uint32_t amount)
{
    return team_take(next, amount);
}

#endif

/* As bit_length, for a loop that a compiler should vectorise, which it does for a conversion but not for a count of
 * zeros. With no two neighbouring bits set, the conversion cannot round up. */
TEAM_INLINE uint64_t lanes_bit_length(uint64_t value)
{
#if defined(__AVX512DQ__) && !defined(__CUDACC__)
    const int64_t exponent_of_half = 1022;
    return (uint64_t)MAX((int64_t)(double_bits((double)(value & ~(value >> 1))) >> 52) - exponent_of_half, 0);
#else
    return bit_length(value);
#endif
}

/* Where `narrow` is a constant, it says that the numbers fit 32 bits. The GPU then needs under half the instructions.
 */
TEAM_INLINE uint64_t code_cut(uint64_t code, bool narrow)
{
    return narrow ? (uint32_t)code : code;
}

TEAM_INLINE uint64_t code_shift(uint64_t code, uint32_t width, bool narrow)
{
    return narrow && TEAM_SIZE > 1 ? (uint32_t)code >> width : code >> width;
}

TEAM_INLINE uint64_t code_length(uint64_t code, bool narrow)
{
#ifdef __CUDACC__
    return narrow ? bit_length32((uint32_t)code) : bit_length(code);
#else
    /* Under the exponent of 2^52, a double's last bits are those of a whole number. */
    const uint64_t two_to_52 = UINT64_C(0x4330000000000000), exponent_of_half = 1022;
    return narrow ? (double_bits(bits_double(two_to_52 | code) - (0x1p52 - 0.5)) >> 52) - exponent_of_half
                  : lanes_bit_length(code);
#endif
}

/* Shares the indexes below `count` among the team. */
#define TEAM_FOR(index, count)                                                                                         \
    TEAM_ROLLED                                                                                                        \
    for (uint32_t index = team_member(); (index) < (count); (index) += TEAM_SIZE)
/* The same for a loop that waits on global memory, and so must have several loads in flight. */
#define TEAM_FOR_LOADS(index, count)                                                                                   \
    TEAM_LOADING for (uint32_t index = team_member(); (index) < (count); (index) += TEAM_SIZE)
/* The same for a body with team_ calls: all members go round equally often, so the index may pass the count. */
#define TEAM_FOR_ALL(index, count)                                                                                     \
    TEAM_ROLLED                                                                                                        \
    for (uint32_t index = team_member(); (index)-team_member() < (count); (index) += TEAM_SIZE)

#endif
