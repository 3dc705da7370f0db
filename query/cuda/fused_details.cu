/* The fused path for full states. It works on the stored doubles themselves, because a spread or a counter delta can be
 * small beside the half ULP between a double and its decimal. */
#include "query/cuda/doubles.cuh"
#include "query/cuda/ranges.cuh"
#include "query/cuda/tasks.cuh"

DEVICE_INLINE detail_sums warp_details(detail_sums own, uint32_t details)
{
#pragma unroll 1
    for (int distance = 16; (details & DETAIL_SPREAD) && distance > 0; distance /= 2) {
        own.offsets += __shfl_xor_sync(WARP_ALL, own.offsets, distance);
        own.squares += __shfl_xor_sync(WARP_ALL, own.squares, distance);
    }
    if (details & DETAIL_DELTAS) {
        warp_compensated(own.deltas.increase, own.deltas.error);
        own.deltas.count = warp_sum((uint32_t)own.deltas.count);
    }
    return own;
}

DEVICE_INLINE remainder_sums warp_remainders(remainder_sums own)
{
    return {(int32_t)warp_sum((uint32_t)own.distances), {warp_min(own.extremes.min), warp_max(own.extremes.max)}};
}

/* Leaves a vector's remainders in `kept`, by way of the memory that its values are decoded in afterwards. */
DEVICE_INLINE void remainders_keep(const task &task, wide_rows &decoded, int16_t *kept)
{
    __syncwarp();
    remainders_decode<false>(task.chunk, task.entry->vector, decoded);
    WARP_FOR (row, task.rows)
        kept[row] = (int16_t)remainder_of_stored(decoded[row]);
    __syncwarp();
}

/* Scans that meet no large integer have a kernel of their own, which spends nothing on them. */
template <bool REMAINDERS>
static __global__ void RESIDENT(1, 16) reduce_details(task_share tasks, const row_range *ranges, gpu_states out)
{
    __shared__ values_memory memory;
    __shared__ int16_t remainders[REMAINDERS ? VECTOR_ROWS : 1];

    tasks.for_each(TASK_TAKEN, [&](uint32_t index) {
        const task task = tasks.items[index];
        decoded_values decoded{memory};
        const bool large = REMAINDERS && (task.entry->vector.traits & TRAIT_REMAINDERS);

        if (large)
            remainders_keep(task, memory.numbers, remainders);
        decoded.decode<false>(task.chunk, *task.entry);
        const row_values values = {memory.numbers.places, decoded.through_dictionary ? memory.indexes : nullptr,
                                   WIDE_SWIZZLE, large ? remainders : nullptr};
        slices_for_each(tasks.starts[index], tasks.starts[index + 1], [&](uint32_t place, bool together) {
            const slice slice = {0, ranges[place].begin, ranges[place].end};
            state base = range_reduce(decoded, ranges[place], MEASURE_VALUES, together);
            uint32_t first = slice.begin + (together ? warp_lane() : 0), stride = together ? 32 : 1;
            detail_sums sums = detail_sums_of(&values, slice, first, stride, &base, out.details);
            remainder_sums rest = large ? remainder_sums_of(&values, slice, first, stride, &base) : remainder_sums{};
            sums = together ? warp_details(sums, out.details) : sums;
            rest = together && large ? warp_remainders(rest) : rest;
            if (!together || warp_lane() == 0) {
                full_state full = full_state_of_slice(&values, slice, base, &sums, out.details);
                if (large)
                    full_state_add_remainders(&full, &rest);
                reinterpret_cast<full_state *>(out.states)[place] = full;
            }
        });
    });
}

static __global__ void __launch_bounds__(32) date_ends(task_share tasks, full_state *states)
{
    __shared__ wide_rows decoded;

    tasks.for_each(TASK_TAKEN, [&](uint32_t index) {
        const task task = tasks.items[index];
        const vector vector = task.entry->vector;
        row_times times = {nullptr, WIDE_SWIZZLE, task.rows, vector.first_time, 0};

        if (vector.traits & TRAIT_REGULAR_TIMES) {
            times.interval = time_offset(vector.first_time, vector.last_time) / (task.rows - 1U);
        } else {
            times.times = reinterpret_cast<const int64_t *>(decoded.places);
            times_decode<false>(task.chunk, vector, decoded);
        }
        for (uint32_t slice = tasks.starts[index] + warp_lane(); slice < tasks.starts[index + 1]; slice += 32)
            ends_set_times(&states[slice], &times);
    });
}

void gpu_fused_details(gpu_job *job, const tasks *tasks, const row_range *ranges, bool with_remainders,
                       const gpu_states *slices)
{
    task_share share(*tasks);

    launch(job, with_remainders ? reduce_details<true> : reduce_details<false>, share.shape(1), share, ranges, *slices);
    if (slices->details & DETAIL_ENDS)
        launch(job, date_ends, share.shape(1), share, reinterpret_cast<full_state *>(slices->states));
}
