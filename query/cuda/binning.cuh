/* Finds the bins of narrow decimals, most of them with one multiply-add and without making their values. Each lane
 * keeps to its own block of rows. */
#pragma once

#include "query/cuda/lane_block.cuh"
#include "query/ops/bins.h"

static __device__ __noinline__ uint32_t bin_by_edges(const bins *bins, double value)
{
    return bin_of(bins, value);
}

/* Four rows whose bins are in doubt. */
struct doubtful_rows {
    int4 sums;
    uint4 guesses; /* of a value within the bins, its own or the next */
    bool are_guessed;
};

/* Settles doubtful bins by the edges. It has no branch for a row, because whole numbers often lie on edges and whole
 * series often lie outside the bins. */
DEVICE_INLINE uint4 bins_settle(const bins *bins, const narrow_header *packed, const doubtful_rows &rows)
{
    struct four_values {
        double x, y, z, w;
    };
    const decimals_header header(nullptr, *packed, 0, 0);
    const auto [x, y, z, w] = header.with_values([&](auto value) {
        return four_values{value(rows.sums.x), value(rows.sums.y), value(rows.sums.z), value(rows.sums.w)};
    });

    if (!rows.are_guessed)
        return {bin_by_edges(bins, x), bin_by_edges(bins, y), bin_by_edges(bins, z), bin_by_edges(bins, w)};
    const double *edges = bins->edges, lo = bins->lo, hi = bins->hi;
    const uint32_t count = bins->count;
    auto settle = [=](double value, uint32_t guess) {
        uint32_t bin = min(guess, count - 1);
        bin -= value < __ldg(edges + bin);
        return value < lo ? count + COUNTER_BELOW : value > hi ? count + COUNTER_ABOVE : bin;
    };
    return {settle(x, rows.guesses.x), settle(y, rows.guesses.y), settle(z, rows.guesses.z), settle(w, rows.guesses.w)};
}

/* Adding 1.5 * 2^20 leaves a position's whole part in the low bits of a double's high word, and its fraction in the low
 * word. Rounding moves positions and edges by no more than a margin, so only a position that close to a whole number
 * needs the edges themselves, as does one outside the bins. */
struct bin_estimator {
    static constexpr double BIAS = 1572864.0;
    static constexpr uint32_t BIAS_HIGH = 0x41380000;
    double slope, intercept; /* of positions that are one margin too high */
    uint32_t alarm;          /* the greatest fraction that is not certain: any, if the block reaches outside */
    bool usable;             /* false if the margin would be a large part of a bin */

    /* Sets the intercept, from a position of 0 and the largest magnitude on the way to any. Returns the margin. */
    __device__ __forceinline__ uint32_t intercept_set(const bins &bins, double position, double reach)
    {
        /* Some twenty roundings, each of up to 2^-53 of the reach, and three of the biased position; in units of
         * 2^-32. */
        usable = reach < 0x1p44 && bins.count < 1U << 19 && bins.scale > 0x1p-900;
        uint32_t margin = usable ? (uint32_t)(reach * 0x1p-16) + 8 : 0;
        intercept = position + (BIAS + margin * 0x1p-32);
        return margin;
    }

    /* For values themselves. */
    __device__ __forceinline__ explicit bin_estimator(const bins &bins) : slope(bins.scale)
    {
        const uint32_t margin = intercept_set(bins, -bins.lo * slope, 2 * (fabs(bins.lo) + fabs(bins.hi)) * slope);
        alarm = usable && !bins.radix.prefixes ? 2 * margin : UINT32_MAX;
    }

    /* For a block of sums. */
    template <bool PLAIN>
    __device__ __forceinline__ bin_estimator(const bins &bins, const decimals_header &header,
                                             const lane_block<PLAIN> &block)
    {
        double first = header.quotient(0);

        slope = (double)header.stream.divisor * header.mapping.reciprocal * bins.scale * (PLAIN ? 0.5 : 1);
        double shift = block.start * slope;
        double reach = (fabs(first) + fabs(bins.lo) + fabs(bins.hi)) * bins.scale + fabs(shift);
        uint32_t margin = intercept_set(bins, (first - bins.lo) * bins.scale + shift, reach);

        uint32_t lowest = guess(block.least).bin, highest = guess(block.most).bin;
        bool inside = usable && lowest <= highest && highest < bins.count;
        alarm = inside ? 2 * margin : UINT32_MAX;
    }

    struct position {
        uint32_t bin, fraction;
    };

    __device__ __forceinline__ position guess(double kept) const
    {
        double biased = fma(kept, slope, intercept);
        return {(uint32_t)__double2hiint(biased) - BIAS_HIGH, (uint32_t)__double2loint(biased)};
    }

    __device__ __forceinline__ uint32_t value_bin(const bins &bins, double value) const
    {
        const position found = guess(value);

        return __builtin_expect(found.fraction > alarm && found.bin < bins.count, 1) ? found.bin
                                                                                     : bin_by_edges(&bins, value);
    }

    /* Gives four bins, or if any is in doubt what settle(doubtful_rows) does. */
    template <bool PLAIN, class Settle>
    __device__ __forceinline__ uint4 bins_of(const lane_block<PLAIN> &block, int4 kept, Settle settle) const
    {
        const position x = guess(kept.x), y = guess(kept.y), z = guess(kept.z), w = guess(kept.w);
        const uint4 guesses = {x.bin, y.bin, z.bin, w.bin};

        if (min(min(x.fraction, y.fraction), min(z.fraction, w.fraction)) > alarm)
            return guesses;
        return settle(doubtful_rows{
            {block.sum_of(kept.x), block.sum_of(kept.y), block.sum_of(kept.z), block.sum_of(kept.w)}, guesses, usable});
    }
};
