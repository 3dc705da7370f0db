/* Walks a vector's slices, and a range of a narrow vector's rows, with a warp. */
#pragma once

#include "codec_gpu/cuda/vector.cuh"
#include "query/cuda/kernels.h"

/* With more slices than this in a vector, a lane to each is quicker than the whole warp to each in turn. */
constexpr uint32_t FEW_SLICES = 12;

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

/* Calls visit(slice, together) for the slices from `start` up to `end`: with the whole warp, or with a lane to each. */
template <class Visit>
DEVICE_INLINE void slices_for_each(uint32_t start, uint32_t end, Visit visit)
{
    bool together = end - start <= FEW_SLICES;

#pragma unroll 1
    for (uint32_t slice = start + (together ? 0 : warp_lane()); slice < end; slice += together ? 1 : 32)
        visit(slice, together);
}
