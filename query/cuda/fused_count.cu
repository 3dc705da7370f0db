/* The fused path for histograms: a warp decodes a vector and counts its values into the block's bins. Extremes cost far
 * less than bins, and often show that all of a vector's values share one. */
#include "query/cuda/binning.cuh"
#include "query/cuda/counters.cuh"

/* A block ends with its slowest warp, and publishes its counters once. */
constexpr unsigned DECIMALS_WARPS = 2;

/* Counts a range of rows at once if both bounds of its values share a bin. Even lanes pass one bound, and odd lanes the
 * other. */
DEVICE_INLINE bool counted_at_once(const bins &bins, const block_counters &counters, double bound, row_range range)
{
    uint32_t bin = bin_by_edges(&bins, bound), other = __shfl_xor_sync(WARP_ALL, bin, 1);
    bool shared = bin == other && bin != bins.count + COUNTER_NAN;

    if (shared && warp_lane() == 0)
        counters.add(bin, range.end - range.begin);
    return shared;
}

template <bool PLAIN>
DEVICE_INLINE void decimals_count(const task &task, row_range range, const bins &bins, const block_counters &counters)
{
    __shared__ int4 memory[DECIMALS_WARPS][VECTOR_ROWS / 4];
    decimals_header header = task_header(task);

    if (PLAIN && header.stream.leaf.coding == LEAF_ZERO && header.stream.step == 0) {
        counted_at_once(bins, counters, header.value(0), range);
        return;
    }
    const lane_block<PLAIN> block(task, header, memory[threadIdx.x / 32], range);
    const bin_estimator estimator(bins, header, block);
    if (!__any_sync(WARP_ALL, estimator.spans_bins)) {
        int32_t least = warp_min(block.begin < block.end ? block.sum_of(block.least) : INT32_MAX);
        int32_t most = warp_max(block.begin < block.end ? block.sum_of(block.most) : INT32_MIN);
        if (counted_at_once(bins, counters, header.value(warp_lane() % 2 ? most : least), range))
            return;
    }
    auto settle = [&](doubtful_rows rows) { return bins_settle(&bins, &task.entry->header, rows); };
    block.for_each(
        [&](int4 kept) { counters.add(estimator.bins_of(block, kept, settle)); },
        [&](int32_t kept) { counters.add(bin_by_edges(&bins, task_header(task).value(block.sum_of(kept)))); });
    __syncwarp();
}

static __global__ void RESIDENT(DECIMALS_WARPS, 16)
    count_codes(task_share tasks, const __grid_constant__ bins bins, block_counters counters)
{
    counters.open();
    tasks.for_each(TASK_CODES, [&](uint32_t index) {
        const task task = tasks.items[index];
        decimals_count<true>(task, {0, task.rows}, bins, counters);
    });
    counters.close();
}

static __global__ void RESIDENT(DECIMALS_WARPS, 16)
    count_decimals(list_share tasks, const row_range *ranges, const __grid_constant__ bins bins,
                   block_counters counters)
{
    counters.open();
    tasks.for_each([&](uint32_t index) {
        const task task = tasks.items[index];
        decimals_count<false>(task, ranges[tasks.starts[index]], bins, counters);
    });
    counters.close();
}

/* Bounds the values of a range of rows by their high words alone. Even lanes get the lower bound, and odd lanes the
 * upper. A radix select cannot use these, because its bins are in order only between the extremes that it was made
 * for. */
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

static __global__ void RESIDENT(1, 21)
    count_doubles(list_share tasks, const row_range *ranges, const __grid_constant__ bins bins, block_counters counters)
{
    __shared__ values_memory memory;

    counters.open();
    tasks.for_each([&](uint32_t index) {
        const task task = tasks.items[index];
        decoded_values values{memory};

        values.decode<false>(task.chunk, *task.entry);
#pragma unroll 1
        for (uint32_t slice = tasks.starts[index]; slice < tasks.starts[index + 1]; slice++) {
            row_range range = ranges[slice];
            if (!bins.radix.prefixes && counted_at_once(bins, counters, range_bound(values, range), range))
                continue;
#pragma unroll 1
            for (uint32_t row = range.begin + warp_lane(); row < range.end; row += 32)
                counters.add(bin_of(&bins, bits_double(values[row])));
        }
    });
    counters.close();
}

/* Finds a bin for each entry of a dictionary, in place of one for each row. */
static __global__ void RESIDENT(1, 21) count_dictionaries(list_share tasks, const row_range *ranges,
                                                          const __grid_constant__ bins bins, block_counters counters)
{
    __shared__ values_memory memory;
    wide_rows &entries = memory.numbers;

    counters.open();
    tasks.for_each([&](uint32_t index) {
        const task task = tasks.items[index];
        decoded_values values{memory};

        values.decode<false>(task.chunk, *task.entry);
        uint32_t bin = bin_by_edges(&bins, bits_double(entries[warp_lane() % 2 ? values.numbers_count - 1 : 0]));
        bool share_a_bin = bin == __shfl_xor_sync(WARP_ALL, bin, 1) && !bins.radix.prefixes;
        __syncwarp();
#pragma unroll 1
        WARP_FOR (entry, share_a_bin ? 0 : values.numbers_count)
            entries[entry] = bin_by_edges(&bins, bits_double(entries[entry]));
        __syncwarp();
#pragma unroll 1
        for (uint32_t slice = tasks.starts[index]; slice < tasks.starts[index + 1]; slice++) {
            row_range range = ranges[slice];
            if (share_a_bin && warp_lane() == 0)
                counters.add(bin, range.end - range.begin);
#pragma unroll 2
            for (uint32_t row = range.begin + warp_lane(); !share_a_bin && row < range.end; row += 32)
                counters.add((uint32_t)entries[memory.indexes[row]]);
        }
    });
    counters.close();
}

void gpu_fused_count(gpu_job *job, const tasks *tasks, const row_range *ranges, const bins *bins, uint64_t *counters)
{
    task_share all(*tasks);
    list_share decimals(*tasks, LIST_OF_DECIMALS), dictionaries(*tasks, LIST_OF_DICTIONARIES),
        others(*tasks, LIST_OF_OTHERS);
    block_counters block(counters, bins->count + EXTRA_COUNTERS);
    size_t shared = block.shared_bytes();

    if (tasks->flags & TASK_CODES)
        launch(job, count_codes, all.shape(DECIMALS_WARPS, shared), all, *bins, block);
    launch(job, count_decimals, decimals.shape(DECIMALS_WARPS, shared), decimals, ranges, *bins, block);
    launch(job, count_dictionaries, dictionaries.shape(1, shared), dictionaries, ranges, *bins, block);
    launch(job, count_doubles, others.shape(1, shared), others, ranges, *bins, block);
}
