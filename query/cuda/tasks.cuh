/* Shares a scan's tasks among warps. */
#pragma once

#include "codec_gpu/cuda/launch.cuh"
#include "codec_gpu/cuda/vector.cuh"
#include "query/cuda/kernels.h"

DEVICE_INLINE decimals_header task_header(const task &task)
{
    return decimals_header(task.chunk, in_global(*task.entry).header, task.values_end, task.rows);
}

DEVICE_INLINE passing entry_passing(const value_filter &filter, const resident_vector &entry)
{
    if (filter.count == 0)
        return ALL_PASS;
    const value_bounds bounds = {entry.least, entry.most, entry.vector.traits & TRAIT_NANS ? 1U : 0U};
    return bounds_passing(&filter, &bounds);
}

/* As sum_interval_of, for the whole warp, whose lanes share the two ends. */
DEVICE_INLINE sum_interval warp_sum_interval(const value_interval &interval, const stream &stream,
                                             const mapping &mapping)
{
    const bool upper = warp_lane() % 2;
    const int32_t end = sum_reaching(&stream, &mapping, upper ? interval.most : interval.least, upper);

    return sum_interval_between(__shfl_sync(WARP_ALL, end, 0), __shfl_sync(WARP_ALL, end, 1), interval.negated);
}

/* For the whole warp. */
DEVICE_INLINE void task_prefetch(const task &task)
{
    piece_prefetch(task.chunk, task.values_at, task.values_end);
    prefetch(reinterpret_cast<const uint32_t *>(task.entry + 1) - 1 - warp_lane());
}

/* Takes a place in one of several lists, with one atomic for all the lanes that want the same list. */
DEVICE_INLINE uint32_t list_place_take(uint32_t *counts, uint32_t list)
{
    uint32_t alike = __match_any_sync(__activemask(), list), lowest = __ffs(alike) - 1;
    uint32_t first = warp_lane() == lowest ? atomicAdd(&counts[list], __popc(alike)) : 0;

    return __shfl_sync(alike, first, lowest) + __popc(alike & ((1U << warp_lane()) - 1));
}

/* How many warps each multiprocessor runs over a whole launch. Fewer warps, with more tasks each, spread the cost of
 * starting a warp; more warps let all multiprocessors finish together. A listed task takes several times as long as
 * another. */
constexpr uint32_t WARPS_FOR_ALL = 256, WARPS_FOR_A_LIST = 768;

struct task_share {
    const task *items;
    const dead_rows *dead;
    const uint32_t *starts;
    uint32_t count;
    uint32_t each; /* consecutive tasks to a warp: 1 to 32 */

    task_share(const tasks &all, uint32_t shared, uint32_t warps_per_multiprocessor)
        : items(all.items), dead(all.dead), starts(all.starts), count(shared)
    {
        each = MAX(1U, MIN(32U, count / (gpu_device()->multiprocessors * warps_per_multiprocessor)));
    }

    task_share(const tasks &all) : task_share(all, all.count, WARPS_FOR_ALL)
    {
    }

    launch_shape shape(unsigned warps, size_t shared_bytes = 0) const
    {
        return {blocks_for(count, (size_t)each * warps), 32 * warps, shared_bytes};
    }

    /* For the whole warp. */
    __device__ __forceinline__ uint32_t first() const
    {
        return warp_uniform(thread_index() / 32) * each;
    }

    __device__ __forceinline__ dead_rows dead_of(uint32_t index) const
    {
        return items[index].flags & TASK_DEAD ? dead[index] : dead_rows{};
    }

    /* A bit for each of this warp's tasks that has one of the flags. */
    __device__ __forceinline__ uint32_t having(uint32_t flags) const
    {
        uint32_t index = first() + warp_lane();
        return __ballot_sync(WARP_ALL, warp_lane() < each && index < count && (items[index].flags & flags));
    }

    __device__ __forceinline__ void prefetch_first_of(uint32_t bits) const
    {
        if (bits != 0)
            task_prefetch(items[first() + __ffs(bits) - 1]);
    }

    /* Has the whole warp call visit(index) for each task in a set of bits. The next one's values are fetched
     * meanwhile. */
    template <class Visit>
    __device__ __forceinline__ void for_each_of(uint32_t left, Visit visit) const
    {
        prefetch_first_of(left);
#pragma unroll 1
        while (left != 0) {
            uint32_t index = first() + __ffs(left) - 1;
            left &= left - 1;
            prefetch_first_of(left);
            visit(index);
        }
    }

    template <class Visit>
    __device__ __forceinline__ void for_each(uint32_t flags, Visit visit) const
    {
        for_each_of(having(flags), visit);
    }
};

/* The same for the tasks of a list. */
struct list_share : private task_share {
    const uint32_t *list;

    list_share(const tasks &all, task_list which)
        : task_share(all, all.listed[which], WARPS_FOR_A_LIST), list(all.lists + (size_t)which * all.count)
    {
    }

    using task_share::items;
    using task_share::shape;
    using task_share::starts;

    template <class Visit>
    __device__ __forceinline__ void for_each(Visit visit) const
    {
        const uint32_t start = first(), length = min(each, count - min(start, count));

        if (length == 0)
            return;
        /* Each lane starts the loads of one task, so that their latencies overlap. */
        const uint32_t own = list[start + min(warp_lane(), length - 1)];
        const task task = items[own];
        prefetch(starts + own);
        prefetch(task.entry);
        prefetch(reinterpret_cast<const char *>(task.entry + 1) - 1);
        task_prefetch(items[warp_uniform(own)]);
#pragma unroll 1
        for (uint32_t at = 0; at < length; at++) {
            if (at + 1 < length)
                task_prefetch(items[__shfl_sync(WARP_ALL, own, at + 1)]);
            visit(__shfl_sync(WARP_ALL, own, at));
        }
    }
};
