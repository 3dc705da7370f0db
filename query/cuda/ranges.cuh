/* Walks a vector's slices, and a range of a narrow vector's rows, with a warp. */
#pragma once

#include "codec_gpu/cuda/vector.cuh"
#include "query/cuda/kernels.h"

/* With more slices than this in a vector, a lane to each is quicker than the whole warp to each in turn. */
constexpr uint32_t FEW_SLICES = 12;

/* Shares a range's rows among the lanes. Calls four(sums) for its whole groups, and one(sum) for the rest. */
template <class Four, class One>
DEVICE_INLINE void range_for_each(narrow_rows sums, row_range range, Four four, One one)
{
    uint32_t first = (range.begin + 3U) / 4, end = max(first, range.end / 4U);

#pragma unroll 1
    for (uint32_t group = first + warp_lane(); group < end; group += 32)
        four(int4(sums.four(group)));
    /* Lanes 0 to 3 take the rows before the whole fours, and the rest those after. */
    uint32_t row = warp_lane() < 4 ? 4 * first - 4 + warp_lane() : 4 * end - 4 + warp_lane();
    if (row >= range.begin && row < range.end)
        one(sums[row]);
}

template <class Visit>
DEVICE_INLINE void range_for_each(narrow_rows sums, row_range range, Visit visit)
{
    range_for_each(
        sums, range, [&](int4 four) { visit(four.x), visit(four.y), visit(four.z), visit(four.w); }, visit);
}

struct sums_extent {
    int32_t least, most;
};

DEVICE_INLINE sums_extent range_extent(narrow_rows sums, row_range range)
{
    int32_t least = INT32_MAX, most = INT32_MIN;

    range_for_each(sums, range, [&](int32_t sum) { least = min(least, sum), most = max(most, sum); });
    return {warp_min(least), warp_max(most)};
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
