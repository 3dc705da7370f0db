/* Finds the bins of narrow decimals, most of them with one multiply-add and without making their values. Each lane
 * keeps to its own block of rows. */
#pragma once

#include "query/bins.h"
#include "query/cuda/running_sum.cuh"
#include "query/cuda/tasks.cuh"

static __device__ __noinline__ uint32_t bin_by_edges(const bins *bins, double value)
{
    return bin_of(bins, value);
}

/* A lane's block of a vector's sums, in shared memory. Under PLAIN the vector is whole and has TRAIT_PLAIN_CODES, and
 * its sums are kept as a running_sum makes them. */
template <bool PLAIN>
struct lane_block {
    narrow_rows sums;
    uint32_t first_row, begin, end; /* of the block, and of its wanted rows */
    int32_t start = 0, least = INT32_MAX, most = INT32_MIN;

    struct sink {
        lane_block &block;
        running_sum running;
        uint32_t row;

        __device__ __forceinline__ void one(uint32_t code)
        {
            block.include(block.sums[row++] = running.next(code));
        }

        __device__ __forceinline__ void four(const uint32_t (&codes)[4])
        {
            int4 made = {running.next(codes[0]), running.next(codes[1]), running.next(codes[2]),
                         running.next(codes[3])};
            block.sums.four(row / 4) = made;
            block.include(made.x), block.include(made.y), block.include(made.z), block.include(made.w);
            row += 4;
        }
    };

    __device__ __forceinline__ void include(int32_t sum)
    {
        least = min(least, sum);
        most = max(most, sum);
    }

    /* For the whole warp. */
    __device__ __forceinline__ lane_block(decimals_header &header, void *memory, row_range range)
        : sums(memory, header.stream.leaf.count)
    {
        uint32_t each = block_rows(header.stream.leaf.count);

        first_row = warp_lane() * each;
        begin = PLAIN ? first_row : max(first_row, range.begin);
        end = max(begin, min(first_row + each, range.end));
        if (!PLAIN) {
            narrow_decode<false>(header.reader, header.stream, sums);
            for_each([&](int4 four) { include(four.x), include(four.y), include(four.z), include(four.w); },
                     [&](int32_t sum) { include(sum); });
            return;
        }
        leaf_cursor cursor(header.reader.words, header.stream.leaf, each, true);
        sink own = {*this, running_sum(header.stream), first_row};
        __syncwarp();
        cursor.narrow_codes(own);
        start = own.running.start();
    }

    template <class Four, class One>
    __device__ __forceinline__ void for_each(Four four, One one) const
    {
        uint32_t first = (begin + 3) / 4, last = max(first, end / 4);

#pragma unroll 1
        for (uint32_t group = first; group < last; group++)
            four(int4(sums.four(group)));
#pragma unroll 1
        for (uint32_t row = begin < 4 * first ? begin : 4 * last; row < end; row = ++row == 4 * first ? 4 * last : row)
            one(sums[row]);
    }

    /* The stream's own sum, from one that is kept here. */
    __device__ __forceinline__ int32_t sum_of(int32_t kept) const
    {
        return PLAIN ? (int32_t)((uint32_t)kept + start) >> 1 : kept;
    }

    __device__ __forceinline__ int4 sums_of(int4 kept) const
    {
        return {sum_of(kept.x), sum_of(kept.y), sum_of(kept.z), sum_of(kept.w)};
    }
};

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

/* Adding 1.5 * 2^20 leaves a position's whole part in the low bits of a double's high word, and its fraction in the low
 * word. Rounding moves positions and edges by no more than a margin, so only a position that close to a whole number
 * needs the edges themselves. So does all of a block that reaches outside the bins. */
struct bin_estimator {
    static constexpr double BIAS = 1572864.0;
    static constexpr uint32_t BIAS_HIGH = 0x41380000;
    double slope, intercept; /* of positions that are one margin too high */
    uint32_t doubt;          /* the greatest fraction that is not certain */
    bool spans_bins;         /* true only if the block's values have several */

    template <bool PLAIN>
    __device__ __forceinline__ bin_estimator(const bins &bins, const decimals_header &header,
                                             const lane_block<PLAIN> &block)
    {
        double first = header.value(0);

        slope = (double)header.stream.divisor * header.mapping.reciprocal * bins.scale * (PLAIN ? 0.5 : 1);
        double shift = block.start * slope;
        double reach = (fabs(first) + fabs(bins.lo) + fabs(bins.hi)) * bins.scale + fabs(shift);
        /* Some twenty roundings, each of up to 2^-53 of the reach, and three of the biased position; in units of 2^-32.
         */
        bool usable = reach < 0x1p44 && bins.count < 1U << 19 && bins.scale > 0x1p-900;
        uint32_t margin = usable ? (uint32_t)(reach * 0x1p-16) + 8 : 0, unused = 0;
        intercept = (first - bins.lo) * bins.scale + shift + (BIAS + margin * 0x1p-32);

        uint32_t lowest = high_word(block.least, unused) - BIAS_HIGH,
                 highest = high_word(block.most, unused) - BIAS_HIGH;
        bool inside = usable && lowest <= highest && highest < bins.count;
        doubt = inside ? 2 * margin : UINT32_MAX;
        spans_bins = inside && highest - lowest > 1;
    }

    __device__ __forceinline__ uint32_t high_word(int32_t kept, uint32_t &least_fraction) const
    {
        double position = fma((double)kept, slope, intercept);

        least_fraction = min(least_fraction, (uint32_t)__double2loint(position));
        return (uint32_t)__double2hiint(position);
    }

    /* Whether all four are certain. */
    __device__ __forceinline__ bool estimate(int4 kept, uint4 &bins) const
    {
        uint32_t fraction = UINT32_MAX;

        bins = {high_word(kept.x, fraction) - BIAS_HIGH, high_word(kept.y, fraction) - BIAS_HIGH,
                high_word(kept.z, fraction) - BIAS_HIGH, high_word(kept.w, fraction) - BIAS_HIGH};
        return fraction > doubt;
    }
};
