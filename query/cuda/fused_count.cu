/* The fused path for histograms: a warp decodes a vector and counts its values into the block's bins. Extremes cost far
 * less than bins, and often show that all of a vector's values share one. */
#include "query/cuda/binning.cuh"
#include "query/cuda/counters.cuh"
#include "query/cuda/ranges.cuh"
#include "query/cuda/tasks.cuh"

/* A block ends with its slowest warp, and publishes its counters once. */
constexpr unsigned DECIMALS_WARPS = 2;

/* Counts a range at once if the bounds of its values, of which even lanes have one and odd lanes the other, share a
 * bin. */
DEVICE_INLINE bool counted_at_once(const bins &bins, const block_counters &counters, double bound, row_range range)
{
    uint32_t bin = bin_by_edges(&bins, bound), other = __shfl_xor_sync(WARP_ALL, bin, 1);
    bool shared = bin == other && bin != bins.count + COUNTER_NAN;

    if (shared && warp_lane() == 0)
        counters.add(bin, range.end - range.begin);
    return shared;
}

static __global__ void __launch_bounds__(32 * DECIMALS_WARPS, 16)
    count_decimals(task_share tasks, const row_range *ranges, const __grid_constant__ bins bins,
                   block_counters counters)
{
    __shared__ int4 memory[DECIMALS_WARPS][VECTOR_ROWS / 4];

    counters.open();
    tasks.for_each(TASK_NARROW, [&](uint32_t index) {
        const task task = tasks.items[index];
        row_range range = ranges[tasks.starts[index]];
        decimals_header header = task_header(task);
        narrow_rows sums(memory[threadIdx.x / 32], task.rows);

        narrow_decode<false>(header.reader, header.stream, sums);
        sums_extent extent = range_extent(sums, range);
        if (counted_at_once(bins, counters, header.value(warp_lane() % 2 ? extent.most : extent.least), range))
            return;

        bin_estimator estimator(bins, header);
        auto four = [&](int4 values) {
            uint4 found;
            if (!estimator.estimate(values, found))
                found = bins_by_edges(&bins, &task.entry->header, values);
            counters.add(found);
        };
        range_for_each(sums, range, four, [&](int32_t sum) { counters.add(bin_by_edges(&bins, header.value(sum))); });
    });
    counters.close();
}

/* A bound of a range's values, from their high words alone: the lower for even lanes, and the upper for odd ones. */
DEVICE_INLINE double range_bound(const decoded_values &values, row_range range)
{
    int32_t least = INT32_MAX, most = INT32_MIN;

#pragma unroll 4
    for (uint32_t row = range.begin + warp_lane(); row < range.end; row += 32) {
        int32_t high = (int32_t)(bits_to_ordered(values[row]) >> 32);
        least = min(least, high);
        most = max(most, high);
    }
    least = warp_min(least);
    most = warp_max(most);
    return ordered_double((int64_t)(warp_lane() % 2 ? (uint64_t)most << 32 | UINT32_MAX : (uint64_t)least << 32));
}

static __global__ void __launch_bounds__(32)
    count_doubles(task_share tasks, const row_range *ranges, const __grid_constant__ bins bins, block_counters counters)
{
    __shared__ values_memory memory;

    if (tasks.having(TASK_WIDE) == 0)
        return;
    counters.open();
    tasks.for_each(TASK_WIDE, [&](uint32_t index) {
        const task task = tasks.items[index];
        row_range range = ranges[tasks.starts[index]];
        decoded_values values{memory};

        values.decode<false>(task.chunk, task.entry->vector);
        /* A sieve's bins are in order only between the extremes that it was made for, which these bounds may pass. */
        if (!bins.sieve.prefixes && counted_at_once(bins, counters, range_bound(values, range), range))
            return;
#pragma unroll 1
        for (uint32_t row = range.begin + warp_lane(); row < range.end; row += 32)
            counters.add(bin_of(&bins, bits_double(values[row])));
    });
    counters.close();
}

void gpu_fused_count(gpu_job *job, const tasks *tasks, const row_range *ranges, const bins *bins, uint64_t *counters)
{
    task_share share(*tasks);
    block_counters block(counters, bins->count + EXTRA_COUNTERS);

    if (tasks->flags & TASK_NARROW)
        launch(job, count_decimals, share.shape(DECIMALS_WARPS, block.shared_bytes()), share, ranges, *bins, block);
    if (tasks->flags & TASK_WIDE)
        launch(job, count_doubles, share.shape(1, block.shared_bytes()), share, ranges, *bins, block);
}
