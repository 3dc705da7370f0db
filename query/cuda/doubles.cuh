/* Reduces doubles to a state, with a lane or a warp. */
#pragma once

#include "codec_gpu/cuda/vector.cuh"
#include "query/cuda/kernels.h"

/* Adds up the lanes' compensated sums in a fixed tree. Every lane gets the same total. */
DEVICE_INLINE void warp_compensated(double &sum, double &error)
{
#pragma unroll 1
    for (int distance = 16; distance > 0; distance /= 2) {
        double other = __shfl_xor_sync(WARP_ALL, sum, distance);
        error += __shfl_xor_sync(WARP_ALL, error, distance);
        compensated_add(&sum, &error, other);
    }
}

/* Merges the lanes' states, which have one scale. */
DEVICE_INLINE state warp_state(state own)
{
    warp_compensated(own.sum, own.error);
    own.min = warp_min(own.min);
    own.max = warp_max(own.max);
    own.count = warp_sum((uint32_t)own.count);
    own.rows = warp_sum((uint32_t)own.rows);
    return own;
}

/* Calls visit(bits) for every `stride`th row. */
template <int UNROLL, class Values, class Visit>
DEVICE_INLINE void strided_for_each(const Values &values, uint32_t row, uint32_t end, uint32_t stride, Visit visit)
{
#pragma unroll UNROLL
    for (; row < end; row += stride)
        visit(values[row]);
}

/* Calls visit(bits) for each row of a range, in no order: shared among the lanes, or else all in this one. */
template <class Visit>
DEVICE_INLINE void values_for_each(const decoded_values &values, row_range range, bool together, Visit visit)
{
    uint32_t done = range.begin;

    /* The swizzle only moves rows within such a round. */
#pragma unroll 1
    for (; together && !values.through_dictionary && done % 16 == 0 && done + 128 <= range.end; done += 128) {
        const ulonglong2 *pairs =
            reinterpret_cast<const ulonglong2 *>(values.memory.numbers.places + done) + warp_lane();
        const ulonglong2 first = pairs[0], second = pairs[32];
        visit(first.x), visit(first.y), visit(second.x), visit(second.y);
    }
    strided_for_each<1>(values, done + (together ? warp_lane() : 0), range.end, together ? 32 : 1, visit);
}

/* Reduces values as if all were ordinary numbers, in half the instructions. Returns false if some were not: a NaN or an
 * infinity spoils the sum, and a negative zero would spoil an extreme of zero. */
template <class ForEach>
DEVICE_INLINE bool ordinary_reduce(ForEach for_each, state &own)
{
    double least = INFINITY, most = -INFINITY;
    uint32_t count = 0;
    int32_t least_high = 0;

    for_each([&](uint64_t bits) {
        double value = bits_double(bits);
        least = value < least ? value : least;
        most = value > most ? value : most;
        least_high = min(least_high, __double2hiint(value));
        state_sum_add(&own, value);
        count++;
    });
    if (count > 0) {
        own.min = bits_to_ordered(double_bits(least));
        own.max = bits_to_ordered(double_bits(most));
        own.rows = own.count = count;
    }
    return !(least_high == INT32_MIN && (least == 0 || most == 0)) && isfinite(own.sum);
}

/* Reduces the values that for_each(visit) gives this lane, and with `together` merges the whole warp's. */
template <class ForEach>
DEVICE_INLINE state values_reduce(ForEach for_each, enum measure measure, bool together)
{
    state own = state_empty();
    bool again = !ordinary_reduce(for_each, own);

#pragma unroll 1
    for (int huge = 0; huge < 2; huge++) {
        if (again) {
            own = state_empty();
            for_each([&](uint64_t bits) { state_add(&own, measure, bits, huge ? 1 / HUGE_SCALE : 1); });
        }
        again = together ? __any_sync(WARP_ALL, state_is_huge(&own)) : state_is_huge(&own);
    }
    return together ? warp_state(own) : own;
}

/* With `together` the whole warp reduces one range; without, each lane has its own. */
DEVICE_INLINE state range_reduce(const decoded_values &values, row_range range, enum measure measure, bool together)
{
    return values_reduce([&](auto visit) { values_for_each(values, range, together, visit); }, measure, together);
}
