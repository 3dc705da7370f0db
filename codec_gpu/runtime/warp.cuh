/* Reductions and scans across a whole warp. */
#pragma once

#include <stdint.h>

#define WARP_ALL 0xffffffffU
#define DEVICE_INLINE static __device__ __forceinline__

/* The blocks and the warps that a multiprocessor holds at once. Only the data-centre chips, 8.0, 9.0 and 10.x, have
 * room for the most. */
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ / 100 == 10
constexpr unsigned MULTIPROCESSOR_BLOCKS = 32, MULTIPROCESSOR_WARPS = 64;
#else
constexpr unsigned MULTIPROCESSOR_BLOCKS = __CUDA_ARCH__ < 890 ? 16 : 24, MULTIPROCESSOR_WARPS = 48;
#endif

constexpr unsigned blocks_resident(unsigned warps, unsigned wanted)
{
    unsigned by_warps = MULTIPROCESSOR_WARPS / warps;
    unsigned most = by_warps < MULTIPROCESSOR_BLOCKS ? by_warps : MULTIPROCESSOR_BLOCKS;
    return wanted < most ? wanted : most;
}

/* Limits a kernel's registers so that `blocks` blocks of `warps` warps share a multiprocessor, or as many as fit. */
#define RESIDENT(warps, blocks) __launch_bounds__(32 * (warps), blocks_resident(warps, blocks))

/* Shares the indexes below `count` among the lanes. */
#define WARP_FOR(index, count) for (uint32_t index = warp_lane(); (index) < (count); (index) += 32)

DEVICE_INLINE uint32_t warp_lane()
{
    return threadIdx.x % 32;
}

/* Shows the compiler that all lanes have the same value. Where it can prove that a warp takes its branches together,
 * it leaves out two instructions for each load, and several for each branch and shuffle. */
DEVICE_INLINE uint32_t warp_uniform(uint32_t value)
{
    return __shfl_sync(WARP_ALL, value, 0);
}

/* Does the same for what is loaded through a pointer, which might otherwise be to each lane's own memory. */
template <class Object>
DEVICE_INLINE const Object &in_global(const Object &object)
{
    __builtin_assume(__isGlobal(&object));
    return object;
}

/* For a block of one warp, after its lanes have gone separate ways through a loop with atomics. Only this barrier shows
 * the compiler that they are together again. */
DEVICE_INLINE void lanes_rejoin()
{
    __syncthreads();
}

/* Whether holds(index) for every index below `count`. */
template <class Condition>
DEVICE_INLINE bool warp_all(uint32_t count, Condition holds)
{
    bool all = true;

#pragma unroll 1
    WARP_FOR (index, count)
        all &= holds(index);
    return __all_sync(WARP_ALL, all);
}

DEVICE_INLINE uint32_t warp_sum(uint32_t value)
{
    return __reduce_add_sync(WARP_ALL, value);
}

/* The sum is taken in three parts, each with room for its carries. */
DEVICE_INLINE uint64_t warp_sum(uint64_t value)
{
    const uint32_t part = (1U << 24) - 1;

    return warp_sum((uint32_t)value & part) + ((uint64_t)warp_sum((uint32_t)(value >> 24) & part) << 24) +
           ((uint64_t)warp_sum((uint32_t)(value >> 48)) << 48);
}

DEVICE_INLINE int32_t warp_min(int32_t value)
{
    return __reduce_min_sync(WARP_ALL, value);
}

DEVICE_INLINE int32_t warp_max(int32_t value)
{
    return __reduce_max_sync(WARP_ALL, value);
}

DEVICE_INLINE int64_t warp_max(int64_t value)
{
    int32_t own_high = (int32_t)(value >> 32), high = warp_max(own_high);
    uint32_t low = __reduce_max_sync(WARP_ALL, own_high == high ? (uint32_t)value : 0U);

    return (int64_t)((uint64_t)(uint32_t)high << 32 | low);
}

DEVICE_INLINE int64_t warp_min(int64_t value)
{
    return ~warp_max(~value);
}

DEVICE_INLINE uint64_t warp_or(uint64_t value)
{
    return (uint64_t)__reduce_or_sync(WARP_ALL, (uint32_t)(value >> 32)) << 32 |
           __reduce_or_sync(WARP_ALL, (uint32_t)value);
}

/* The sum over this lane and those below. */
DEVICE_INLINE uint32_t warp_scan(uint32_t value)
{
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
        /* The shuffle's own predicate tells which lanes had a source, which saves a comparison. */
        asm volatile("{ .reg .u32 below; .reg .pred exists;"
                     "  shfl.sync.up.b32 below|exists, %0, %1, 0, 0xffffffff;"
                     "  @exists add.u32 %0, %0, below; }"
                     : "+r"(value)
                     : "r"(distance));
    }
    return value;
}

DEVICE_INLINE uint64_t warp_scan(uint64_t value)
{
    uint32_t low = (uint32_t)value, high = (uint32_t)(value >> 32);

#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
        asm volatile("{ .reg .u32 low, high; .reg .pred exists;"
                     "  shfl.sync.up.b32 low|exists, %0, %2, 0, 0xffffffff;"
                     "  shfl.sync.up.b32 high, %1, %2, 0, 0xffffffff;"
                     "  @exists add.cc.u32 %0, %0, low;"
                     "  @exists addc.u32 %1, %1, high; }"
                     : "+r"(low), "+r"(high)
                     : "r"(distance));
    }
    return (uint64_t)high << 32 | low;
}
