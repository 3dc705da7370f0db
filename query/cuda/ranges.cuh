/* Walks a vector's slices, and a range of a narrow vector's rows, with a warp. */
#pragma once

#include "codec_gpu/cuda/vector.cuh"
#include "query/cuda/kernels.h"

/* Calls visit(sum) for each row of a range, shared among the lanes in fours. */
template <class Rows, class Visit>
DEVICE_INLINE void range_for_each(Rows sums, row_range range, Visit visit)
{
    uint32_t first = (range.begin + 3U) / 4, end = max(first, range.end / 4U);

#pragma unroll 1
    for (uint32_t group = first + warp_lane(); group < end; group += 32) {
        int4 four = sums.four(group);
        visit(four.x), visit(four.y), visit(four.z), visit(four.w);
    }
    /* Lanes 0 to 3 take the rows before the whole fours, and the rest those after. */
    uint32_t row = warp_lane() < 4 ? 4 * first - 4 + warp_lane() : 4 * end - 4 + warp_lane();
    if (row >= range.begin && row < range.end)
        visit(sums[row]);
}

/* Calls visit(slice, range, together) for the slices from `start` up to `end`. The whole warp takes each in turn, or a
 * lane takes each. Lanes that are left over get `end` and an empty range, so that the warp stays together. */
template <class Visit>
DEVICE_INLINE void slices_for_each(uint32_t start, uint32_t end, const row_range *ranges, Visit visit)
{
    const bool together = end - start <= FEW_SLICES;

#pragma unroll 1
    for (uint32_t done = start; done < end; done += together ? 1 : 32) {
        const uint32_t slice = min(done + (together ? 0 : warp_lane()), end);
        visit(slice, slice < end ? ranges[slice] : row_range{0, 0}, together);
    }
}

/* Stores reduce(range, together) for each of those slices. */
template <class Result, class Reduce>
DEVICE_INLINE void slices_reduce(uint32_t start, uint32_t end, const row_range *ranges, Result *results, Reduce reduce)
{
    slices_for_each(start, end, ranges, [&](uint32_t slice, row_range range, bool together) {
        const Result reduced = reduce(range, together);
        if (together ? warp_lane() == 0 : slice < end)
            results[slice] = reduced;
    });
}
