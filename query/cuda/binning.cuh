/* Finds the bins of narrow decimals, most of them with one multiply-add and without making their values.
 *
 * Adding 1.5 * 2^20 leaves a position's whole part in the low bits of a double's high word, and its fraction in the low
 * word. Rounding moves positions and edges by no more than a margin, so only a position that close to a whole number
 * needs the edges themselves. */
#pragma once

#include "codec_gpu/cuda/vector.cuh"
#include "query/bins.h"

static __device__ __noinline__ uint32_t bin_by_edges(const bins *bins, double value)
{
    return bin_of(bins, value);
}

static __device__ __noinline__ uint4 bins_by_edges(const bins *bins, const narrow_header *packed, int4 sums)
{
    const decimals_header header(nullptr, *packed, 0, 0);
    uint4 found = {};

#pragma unroll 1
    for (int i = 0; i < 4; i++) {
        found = {found.y, found.z, found.w, bin_of(bins, header.value(sums.x))};
        sums = {sums.y, sums.z, sums.w, 0};
    }
    return found;
}

struct bin_estimator {
    static constexpr double BIAS = 1572864.0;
    double slope, intercept; /* of positions that are one margin too high */
    uint32_t doubt;          /* two margins */
    uint32_t trusted_count;

    __device__ __forceinline__ bin_estimator(const bins &bins, const decimals_header &header)
    {
        double first = header.value(0);
        double reach = (fabs(first) + fabs(bins.lo) + fabs(bins.hi)) * bins.scale;

        /* Some twenty roundings, each of up to 2^-53 of the reach, and three of the biased position; in units of 2^-32.
         */
        bool usable = reach < 0x1p44 && bins.count < 1U << 19 && bins.scale > 0x1p-900;
        uint32_t margin = usable ? (uint32_t)(reach * 0x1p-16) + 8 : 0;
        slope = (double)header.stream.divisor * header.mapping.reciprocal * bins.scale;
        intercept = (first - bins.lo) * bins.scale + (BIAS + margin * 0x1p-32);
        doubt = 2 * margin;
        trusted_count = usable ? bins.count : 0;
    }

    __device__ __forceinline__ uint32_t bin(int32_t sum, uint32_t &least_fraction) const
    {
        double whole = __hiloint2double(0x43300000, sum ^ INT32_MIN) - (0x1p52 + 0x1p31);
        double position = fma(whole, slope, intercept);

        least_fraction = min(least_fraction, (uint32_t)__double2loint(position));
        return (uint32_t)__double2hiint(position) - (uint32_t)__double2hiint(BIAS);
    }

    /* Whether all four are certain, and none is outside. */
    __device__ __forceinline__ bool estimate(int4 sums, uint4 &bins) const
    {
        uint32_t fraction = UINT32_MAX;

        bins = {bin(sums.x, fraction), bin(sums.y, fraction), bin(sums.z, fraction), bin(sums.w, fraction)};
        return max(max(bins.x, bins.y), max(bins.z, bins.w)) < trusted_count && fraction >= doubt;
    }
};
