/* Decodes a vector with TRAIT_RISING as far as its stream's sums, which order its values. Repaired rows are taken out
 * of the sums, and each lane keeps some of them. */
#pragma once

#include "query/cuda/ranges.cuh"
#include "query/cuda/tasks.cuh"

/* Stands in for the sum of a repaired row. It is the least integer, and greater than any sum once NARROW_LIMIT is added
 * to both without a sign. So it changes neither extreme. */
constexpr int32_t REPAIRED = INT32_MIN;

static __device__ __noinline__ uint64_t any_mapping_decode(mapping mapping, int64_t integer)
{
    return mapping_decode(&mapping, integer);
}

/* A lane's corrections and exceptions, with their values' bits in place of their amounts. */
struct lane_repairs {
    lane_events lists[2];
};

/* A range's rows that are not repaired. */
struct rising_range {
    int64_t total;
    int32_t least, most;
    uint32_t rows;
};

struct rising_vector {
    narrow_rows sums;
    struct stream stream;
    struct mapping mapping;
    lane_repairs &repairs;
    event_share corrections = {}, exceptions = {};

    /* For the whole warp. */
    __device__ __forceinline__ rising_vector(const task &task, void *memory, lane_repairs &kept)
        : sums(memory, task.rows), repairs(kept)
    {
        decimals_header header = task_header(task);
        bit_reader &reader = header.reader;

        narrow_decode<false>(reader, header.stream, sums, task.entry->skips);
        bit_reader start = reader_open(task.chunk, task.values_at, task.values_end);
        const numbers numbers = numbers_read(&start);
        stream = header.stream;
        mapping = numbers.mapping;
        if (numbers.has_corrections) {
            corrections = events_decode<false>(reader, task.rows, repairs.lists[0]);
            reader.at = corrections.end;
        }
        if (numbers.has_exceptions) {
            const uint64_t base = reader_number(&reader, 64);
            exceptions = events_decode<false>(reader, task.rows, repairs.lists[1]);
#pragma unroll 1
            for (uint32_t i = 0; i < exceptions.count; i++) {
                repairs.lists[1].amounts[i] += base;
                sums[exceptions.first_row + repairs.lists[1].offsets[i]] = REPAIRED;
            }
            __syncwarp();
        }
#pragma unroll 1
        for (uint32_t i = 0; i < corrections.count; i++) {
            lane_events &own = repairs.lists[0];
            int32_t &sum = sums[corrections.first_row + own.offsets[i]];
            own.amounts[i] = correction_apply(bits(sum), own.amounts[i]);
            if (sum == REPAIRED)
                own.offsets[i] = VECTOR_ROWS; /* An exception replaces it. */
            sum = REPAIRED;
        }
        __syncwarp();
    }

    __device__ __forceinline__ uint64_t bits(int32_t sum) const
    {
        return any_mapping_decode(mapping, stream_value(&stream, sum));
    }

    /* Calls visit(bits) for each of this lane's repaired rows in a range. */
    template <class Visit>
    __device__ __forceinline__ void repairs_for_each(row_range range, Visit visit) const
    {
#pragma unroll 1
        for (uint32_t i = 0; i < corrections.count + exceptions.count; i++) {
            const bool later = i >= corrections.count;
            const uint32_t place = later ? i - corrections.count : i;
            const uint32_t row =
                (later ? exceptions.first_row : corrections.first_row) + repairs.lists[later].offsets[place];
            if (row >= range.begin && row < range.end)
                visit(repairs.lists[later].amounts[place]);
        }
    }

    /* For the whole warp, given this lane's count of repaired rows in the range. */
    __device__ __forceinline__ rising_range measure(row_range range, uint32_t repaired) const
    {
        int64_t total = -(int64_t)REPAIRED * repaired;
        uint32_t least = UINT32_MAX;
        int32_t most = INT32_MIN;

        range_for_each(sums, range, [&](int32_t sum) {
            total += sum;
            least = min(least, (uint32_t)sum + (uint32_t)NARROW_LIMIT);
            most = max(most, sum);
        });
        return {(int64_t)warp_sum((uint64_t)total),
                (int32_t)(__reduce_min_sync(WARP_ALL, least) - (uint32_t)NARROW_LIMIT), warp_max(most),
                range.end - range.begin - warp_sum(repaired)};
    }
};
