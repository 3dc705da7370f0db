/* Decodes narrow decimals so that each lane keeps to its own block of rows. */
#pragma once

#include "query/cuda/running_sum.cuh"
#include "query/cuda/tasks.cuh"

/* A lane's block of a vector's sums, in shared memory. Under PLAIN the vector is whole and has TRAIT_PLAIN_CODES, and
 * its sums are kept as a running_sum makes them. */
template <bool PLAIN>
struct lane_block {
    narrow_rows sums;
    uint32_t first_row, begin, end; /* of the block, and of its wanted rows */
    int32_t start = 0, least = INT32_MAX, most = INT32_MIN;

    struct sink {
        lane_block &block;
        uint32_t row;

        __device__ __forceinline__ void one(int32_t sum)
        {
            block.include(block.sums[row++] = sum);
        }

        __device__ __forceinline__ void four(int4 made)
        {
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
    __device__ __forceinline__ lane_block(const task &task, decimals_header &header, void *memory, row_range range)
        : sums(memory, header.stream.leaf.count)
    {
        uint32_t each = block_rows(header.stream.leaf.count);

        first_row = warp_lane() * each;
        begin = PLAIN ? first_row : max(first_row, range.begin);
        end = max(begin, min(first_row + each, range.end));
        if (!PLAIN) {
            narrow_decode<false>(header.reader, header.stream, sums, task.entry->skips);
            for_each([&](int4 four) { include(four.x), include(four.y), include(four.z), include(four.w); },
                     [&](int32_t sum) { include(sum); });
            return;
        }
        leaf_cursor cursor(task.chunk, header.stream.leaf, &task.entry->skips);
        sink own = {*this, first_row};
        __syncwarp();
        start = doubled_sums(cursor, header.stream, own);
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
};
