/* Decodes a leaf with a warp: each lane finds where its block starts, and then reads that block alone. leaf_check
 * trusts nothing in a leaf, and all other functions are for leaves that it has passed. */
#pragma once

#include "codec_gpu/format/vector.h"
#include "codec_gpu/runtime/warp.cuh"

DEVICE_INLINE uint32_t window_at(const uint8_t *words, uint32_t at)
{
    const uint32_t *word = reinterpret_cast<const uint32_t *>(words) + at / 32;
    return __funnelshift_l(__ldg(word + 1), __ldg(word), at);
}

/* The 64 bits from a position, with the first 32 in y. */
DEVICE_INLINE uint2 long_window_at(const uint8_t *words, uint32_t at)
{
    const uint32_t *word = reinterpret_cast<const uint32_t *>(words) + at / 32;
    const uint32_t middle = __ldg(word + 1);

    return {__funnelshift_l(__ldg(word + 2), middle, at), __funnelshift_l(middle, __ldg(word), at)};
}

DEVICE_INLINE void prefetch(const void *global)
{
    asm volatile("prefetch.global.L1 [%0];" ::"l"(global));
}

/* Starts the first 4 KiB of a piece on their way to the L1 cache. For the whole warp. */
DEVICE_INLINE void piece_prefetch(const uint8_t *chunk, uint32_t first_word, uint32_t end_word)
{
    prefetch(chunk + 4 * min(first_word + warp_lane() * 32, end_word - 1));
}

/* The leading zeros, or UINT32_MAX if there is no one: a single instruction, where __clz takes two. */
DEVICE_INLINE uint32_t zeros_before_one(uint32_t window)
{
    uint32_t zeros;

    asm("bfind.shiftamt.u32 %0, %1;" : "=r"(zeros) : "r"(window));
    return zeros;
}

/* The number of a word's leading bits that hold its first `ones` ones. */
DEVICE_INLINE uint32_t bits_through_one(uint32_t word, uint32_t ones)
{
    uint32_t before = 0;

#pragma unroll
    for (uint32_t step = 16; step > 0; step /= 2)
        before += (uint32_t)__popc(word >> (32 - before - step)) < ones ? step : 0;
    return before + 1;
}

/* The length of the first `codes` unary codes. Each lane counts the ones in a share of the words; a scan and a binary
 * search over the lanes then lead to the word. */
DEVICE_INLINE uint32_t unary_seek(const uint8_t *words, const leaf &leaf, uint32_t codes)
{
    uint32_t first = leaf.unary_at / 32, end = (leaf.low_at + 31) / 32, share = (end - first + 31) / 32, ones = 0;

    /* The first word starts with other fields, whose ones are stepped over like codes. */
    uint32_t wanted = codes + __popc(__funnelshift_l(word_load(words, first), 0, leaf.unary_at));
#pragma unroll 1
    for (uint32_t at = first + warp_lane() * share, stop = min(at + share, end); at < stop; at++)
        ones += __popc(word_load(words, at));
    uint32_t before = warp_scan(ones) - ones, owner = 0;
#pragma unroll
    for (uint32_t step = 16; step > 0; step /= 2)
        owner += __shfl_sync(WARP_ALL, before, owner + step) < wanted ? step : 0;
    wanted -= __shfl_sync(WARP_ALL, before, owner);

    uint32_t at = first + owner * share, word = word_load(words, at);
#pragma unroll 1
    while ((uint32_t)__popc(word) < wanted) {
        wanted -= __popc(word);
        word = word_load(words, ++at);
    }
    return codes ? at * 32 + bits_through_one(word, wanted) - leaf.unary_at : 0;
}

/* Where a lane's block starts. */
struct block_start {
    uint32_t unary_at, low_at, width;
};

/* For the whole warp, and a Rice or Exp-Golomb leaf. `skipped` is the length of the unary codes before the block. */
DEVICE_INLINE block_start block_place(const uint8_t *words, const leaf &leaf, uint32_t begin, uint32_t count,
                                      uint32_t skipped)
{
    block_start start = {leaf.unary_at + skipped, leaf.low_at + begin * leaf.width, leaf.width};

    start.low_at += leaf.coding == LEAF_EXP_GOLOMB ? skipped - begin : 0;
    if (leaf.selector_bits > 0) {
        uint32_t at = leaf.selectors_at + (count > 0 ? warp_lane() * leaf.selector_bits : 0);
        uint32_t selector = __funnelshift_l(window_at(words, at), 0, leaf.selector_bits);
        start.low_at += warp_scan(count * selector) - count * selector;
        start.width += selector;
    }
    return start;
}

/* This is called, not inlined, so that a kernel has one copy for all its leaves. A kernel whose hot code passes the 32
 * KiB of the instruction cache runs several times slower, which costs more than a call. */
static __device__ __noinline__ block_start block_find_shared(const uint8_t *words, leaf leaf, uint32_t begin,
                                                             uint32_t count)
{
    return block_place(words, leaf, begin, count, unary_seek(words, leaf, begin));
}

/* Completes a code from its zeros, and moves past its low bits. */
DEVICE_INLINE uint64_t code_read(const uint8_t *words, uint32_t coding, uint32_t width, uint32_t zeros,
                                 uint32_t &low_at)
{
    bool growing = coding == LEAF_EXP_GOLOMB;
    uint32_t low_bits = width + (growing ? zeros : 0), high = growing ? 1 : zeros;

    if (low_bits > 32) {
        high = __funnelshift_lc(window_at(words, low_at), high, low_bits - 32);
        low_at += low_bits - 32;
        low_bits = 32;
    }
    uint64_t code = (uint64_t)__funnelshift_lc(high, 0, low_bits) << 32 |
                    __funnelshift_lc(window_at(words, low_at), high, low_bits);
    low_at += low_bits;
    return code - ((uint64_t)growing << (width % 64));
}

/* A lane's block of a leaf. Its bits come straight through the L1 cache, which the warp's blocks share. */
struct leaf_cursor {
    const uint8_t *words;
    block_start at;
    uint32_t coding, begin, count;

    /* For the whole warp. `skips`, if it is known, has what unary_seek gives each lane. */
    template <class Skips>
    __device__ __forceinline__ leaf_cursor(const uint8_t *piece, const leaf &leaf, Skips skips)
        : leaf_cursor(piece, leaf, skips, block_rows(leaf.count))
    {
    }

    /* A leaf without selectors may be cut into blocks of any length. */
    template <class Skips>
    __device__ __forceinline__ leaf_cursor(const uint8_t *piece, const leaf &leaf, Skips skips, uint32_t each)
        : words(piece), coding(leaf.coding), begin(min(warp_lane() * each, leaf.count)),
          count(min(each, leaf.count - begin))
    {
        at = {0, leaf.low_at + begin * leaf.width, leaf.width};
        if (coding >= LEAF_RICE)
            at = block_find(leaf, skips);
    }

    __device__ __forceinline__ block_start block_find(const leaf &leaf, decltype(nullptr)) const
    {
        return block_find_shared(words, leaf, begin, count);
    }

    __device__ __forceinline__ block_start block_find(const leaf &leaf, const uint16_t *skips) const
    {
        return skips ? block_place(words, leaf, begin, count, __ldg(skips + warp_lane())) : block_find(leaf, nullptr);
    }

    __device__ __forceinline__ block_start block_find(const leaf &leaf, const uint16_t (*skips)[VECTOR_BLOCKS]) const
    {
        return block_place(words, leaf, begin, count, __ldg(*skips + warp_lane()));
    }

    __device__ __forceinline__ uint32_t next_zeros()
    {
        uint32_t start = at.unary_at, window;

#pragma unroll 1
        while ((window = window_at(words, at.unary_at)) == 0)
            at.unary_at += 32;
        at.unary_at += zeros_before_one(window) + 1;
        return at.unary_at - start - 1;
    }

    __device__ __forceinline__ uint64_t next()
    {
        const uint32_t growing = coding == LEAF_EXP_GOLOMB, unary = coding >= LEAF_RICE;
        const uint32_t zeros = unary ? zeros_before_one(window_at(words, at.unary_at)) : 0;
        const uint32_t low_bits = at.width + zeros * growing;

        /* Nearly every code fits 32 bits, as its unary part does. */
        if (__builtin_expect(max(zeros, at.width + zeros) >= 32, 0))
            return code_read(words, coding, at.width, unary ? next_zeros() : 0, at.low_at);
        const uint32_t code = __funnelshift_l(window_at(words, at.low_at), growing ? 1 : zeros, low_bits);
        at.unary_at += zeros + 1;
        at.low_at += low_bits;
        return code - (growing << at.width);
    }

    /* Reads four or eight unary codes at once if each four fit in 32 bits, as they nearly always do. */
    template <int CODES>
    __device__ __forceinline__ void next_zeros(uint32_t (&zeros)[CODES])
    {
        const uint2 both = CODES > 4 ? long_window_at(words, at.unary_at) : uint2{0, window_at(words, at.unary_at)};
        uint32_t window = both.y, length = 4;

#pragma unroll
        for (int i = 0; i < CODES; i++) {
            window = i == 4 ? __funnelshift_lc(both.x, both.y, length) : window;
            length += zeros[i] = zeros_before_one(window);
            window = __funnelshift_lc(0, window, zeros[i]) * 2;
        }
        if (__builtin_expect((int32_t)(zeros[3] | zeros[CODES - 1]) >= 0, 1)) {
            at.unary_at += length + CODES - 4;
            return;
        }
#pragma unroll 1
        for (int turn = 0; turn < CODES; turn++) {
#pragma unroll
            for (int i = 1; i < CODES; i++)
                zeros[i - 1] = zeros[i];
            zeros[CODES - 1] = next_zeros();
        }
    }

    /* Reads a narrow leaf's Rice codes, CODES at a time. Their low bits fit in 64 bits. */
    template <int CODES, class Sink>
    __device__ __forceinline__ void rice_groups(Sink &sink, uint32_t &left)
    {
        constexpr int HALF = CODES / 2;
        uint32_t factor;

        /* Computes 1 << width where the compiler cannot see it, so that the product stays a multiplication. The unit
         * that shifts is the busiest here, and another unit multiplies. */
        asm("bmsk.clamp.b32 %0, %1, 1;" : "=r"(factor) : "r"(at.width));
#pragma unroll 1
        for (; left >= CODES; left -= CODES, at.low_at += CODES * at.width) {
            const uint2 both = long_window_at(words, at.low_at);
            uint32_t zeros[CODES], windows[] = {both.y, __funnelshift_lc(both.x, both.y, HALF * at.width)}, codes[4];
            next_zeros(zeros);
#pragma unroll
            for (int i = 0; i < CODES; i++) {
                codes[i % 4] = __funnelshift_l(windows[i / HALF], zeros[i], at.width);
                windows[i / HALF] *= factor;
                if (i % 4 == 3)
                    sink.four(codes);
            }
        }
    }

    /* Any codes of a narrow leaf. */
    template <class Sink>
    __device__ __forceinline__ void any_fours(Sink &sink, uint32_t &left)
    {
        uint32_t growing = coding == LEAF_EXP_GOLOMB, fixed = 1 - growing, bias = growing << at.width;

#pragma unroll 1
        for (; left >= 4; left -= 4) {
            uint32_t codes[4] = {};
            if (coding >= LEAF_RICE)
                next_zeros(codes);
#pragma unroll
            for (int pair = 0; pair < 4; pair += 2) {
                uint2 window = long_window_at(words, at.low_at);
#pragma unroll
                for (int i = pair; i < pair + 2; i++) {
                    uint32_t low_bits = at.width + codes[i] * growing;
                    codes[i] = __funnelshift_l(window.y, codes[i] * fixed + growing, low_bits) - bias;
                    window.y = __funnelshift_l(window.x, window.y, low_bits);
                    at.low_at += low_bits;
                }
            }
            sink.four(codes);
        }
    }

    /* Gives a narrow leaf's codes to the sink, in fours and then singly. For the whole warp. EIGHTS is faster, but more
     * code. */
    template <bool EIGHTS, class Sink>
    __device__ __forceinline__ void narrow_codes(Sink &sink)
    {
        uint32_t widest = coding == LEAF_RICE ? __reduce_max_sync(WARP_ALL, at.width) : UINT32_MAX;
        uint32_t left = count;

        if (EIGHTS && widest <= 8)
            rice_groups<8>(sink, left);
        else if (widest <= 16)
            rice_groups<4>(sink, left);
        any_fours(sink, left);
#pragma unroll 1
        for (; left > 0; left--)
            sink.one((uint32_t)next());
    }
};

/* Checks what a leaf's header could not, given that the leaf lies within its piece. For the whole warp. */
static __device__ __noinline__ bool leaf_check(const uint8_t *words, leaf leaf, bool narrow)
{
    uint32_t length = leaf.low_at - leaf.unary_at, ones = 0, each = block_rows(leaf.count);

    if (leaf.coding < LEAF_RICE)
        return true;
    WARP_FOR (window, (length + 31) / 32)
        ones += __popc((uint32_t)bits_get(words, leaf.unary_at + 32 * window, min(length - 32 * window, 32U)));
    uint32_t rows = min(each, leaf.count - min(warp_lane() * each, leaf.count));
    uint32_t width = rows > 0 ? leaf_block_width(words, &leaf, warp_lane()) : leaf.width, longest = 0;
    uint32_t selector_sum = warp_sum(rows * (width - leaf.width));
    if (warp_sum(ones) != leaf.count || bits_get(words, leaf.low_at - 1, 1) == 0 || selector_sum != leaf.selector_sum)
        return false;

    if (leaf.coding == LEAF_EXP_GOLOMB) {
        leaf_cursor cursor(words, leaf, nullptr);
        for (uint32_t row = 0; row < rows; row++)
            longest = max(longest, cursor.next_zeros());
    }
    return __all_sync(WARP_ALL, rows == 0 || width + longest <= leaf_max_low_bits(narrow));
}
