/* The fused path for histograms: a warp decodes a vector and counts its values into the block's bins. Extremes cost far
 * less than bins, and often show that all of a vector's values share one. */
#include "query/cuda/binning.cuh"
#include "query/cuda/counters.cuh"
#include "query/cuda/dictionaries.cuh"
#include "query/cuda/doubles.cuh"
#include "query/cuda/rising.cuh"

/* Counts so many rows at once if both bounds of its values share a bin. Even lanes pass one bound, and odd lanes the
 * other. */
DEVICE_INLINE bool counted_at_once(const bins &bins, const block_counters &counters, double bound, uint32_t rows)
{
    const uint32_t bin = bin_of(&bins, bound);
    const bool shared = __all_sync(WARP_ALL, bin == warp_uniform(bin) && bin != bins.count + COUNTER_NAN);

    if (shared && warp_lane() == 0)
        counters.add_many(bin, rows);
    return shared;
}

template <bool PLAIN>
DEVICE_INLINE void decimals_count(const task &task, row_range range, const bins &bins, const block_counters &counters)
{
    __shared__ int4 memory[VECTOR_ROWS / 4];
    decimals_header header = task_header(task);

    const lane_block<PLAIN> block(task, header, memory, range);
    const int32_t least = warp_min(block.begin < block.end ? block.sum_of(block.least) : INT32_MAX);
    const int32_t most = warp_max(block.begin < block.end ? block.sum_of(block.most) : INT32_MIN);

    if (counted_at_once(bins, counters, header.value(warp_lane() % 2 ? most : least), range.end - range.begin))
        return;
    const bin_estimator estimator(bins, header, block);
    auto settle = [&](doubtful_rows rows) { return bins_settle(&bins, &task.entry->header, rows); };
    block.for_each(
        [&](int4 kept) { counters.add(estimator.bins_of(block, kept, settle)); },
        [&](int32_t kept) { counters.add(bin_by_edges(&bins, task_header(task).value(block.sum_of(kept)))); });
}

/* A lane to each constant vector, and then the warp to each of the others. */
static __global__ void RESIDENT(1, 32)
    count_codes(task_share tasks, const __grid_constant__ bins bins, block_counters counters)
{
    const uint32_t mine = tasks.having(TASK_CODES);

    if (mine == 0)
        return;
    counters.open();
    const task &own = tasks.items[tasks.first() + (mine >> warp_lane() & 1 ? warp_lane() : __ffs(mine) - 1)];
    const decimals_header header = task_header(own);
    const uint32_t constants =
        mine & __ballot_sync(WARP_ALL, header.stream.leaf.coding == LEAF_ZERO && header.stream.step == 0);
    if (constants >> warp_lane() & 1)
        counters.add_many(bin_by_edges(&bins, header.value(0)), own.rows);
    lanes_rejoin();
    tasks.for_each_of(mine & ~constants, [&](uint32_t index) {
        const task task = tasks.items[index];
        decimals_count<true>(task, {0, task.rows}, bins, counters);
        lanes_rejoin();
    });
    counters.close();
}

static __global__ void RESIDENT(1, 32) count_decimals(list_share tasks, const row_range *ranges,
                                                      const __grid_constant__ bins bins, block_counters counters)
{
    counters.open();
    tasks.for_each([&](uint32_t index) {
        const task task = tasks.items[index];
        decimals_count<false>(task, ranges[tasks.starts[index]], bins, counters);
        lanes_rejoin();
    });
    counters.close();
}

/* Bounds the values of a range of rows by their high words alone. Even lanes get the lower bound, and odd lanes the
 * upper. A radix select cannot use these, because its bins are in order only between the extremes that it was made
 * for. */
DEVICE_INLINE double range_bound(const decoded_values &values, row_range range)
{
    int32_t least = INT32_MAX, most = INT32_MIN;

    values_for_each(values, range, true, [&](uint64_t bits) {
        int32_t high = (int32_t)(bits_to_ordered(bits) >> 32);
        least = min(least, high);
        most = max(most, high);
    });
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
            const bool counted = !bins.radix.prefixes &&
                                 counted_at_once(bins, counters, range_bound(values, range), range.end - range.begin);
            const bin_estimator estimator(bins);
            if (!counted)
                values_for_each(values, range, true,
                                [&](uint64_t bits) { counters.add(estimator.value_bin(bins, bits_double(bits))); });
            lanes_rejoin();
        }
    });
    counters.close();
}

template <uint32_t KIND>
DEVICE_INLINE void unrepaired_count(const rising_vector &vector, row_range range, const bins &bins,
                                    const block_counters &counters)
{
    const bin_estimator estimator(bins);
    mapping mapping = vector.mapping;

    mapping.kind = KIND == MAPPING_KINDS ? mapping.kind : KIND;
#pragma unroll 1
    for (uint32_t row = range.begin + warp_lane(); row < range.end; row += 32) {
        const int32_t sum = vector.sums[row];
        if (sum != REPAIRED)
            counters.add(
                estimator.value_bin(bins, bits_double(mapping_decode(&mapping, stream_value(&vector.stream, sum)))));
    }
}

static __global__ void RESIDENT(1, 28)
    count_rising(list_share tasks, const row_range *ranges, const __grid_constant__ bins bins, block_counters counters)
{
    __shared__ int4 memory[VECTOR_ROWS / 4];

    counters.open();
    tasks.for_each([&](uint32_t index) {
        lane_repairs repairs;
        const rising_vector vector(tasks.items[index], memory, repairs);

#pragma unroll 1
        for (uint32_t slice = tasks.starts[index]; slice < tasks.starts[index + 1]; slice++) {
            const row_range range = ranges[slice];
            uint32_t repaired = 0;
            vector.repairs_for_each(range, [&](uint64_t bits) {
                counters.add(bin_by_edges(&bins, bits_double(bits)));
                repaired++;
            });
            lanes_rejoin();
            const rising_range found = vector.measure(range, repaired);
            const double bound = bits_double(vector.bits(warp_lane() % 2 ? found.most : found.least));
            if (found.rows > 0 && !counted_at_once(bins, counters, bound, found.rows)) {
                if (vector.mapping.kind == MAPPING_DECIMAL || vector.mapping.kind == MAPPING_RATIO)
                    unrepaired_count<MAPPING_DECIMAL>(vector, range, bins, counters);
                else if (vector.mapping.kind == MAPPING_FLOAT32)
                    unrepaired_count<MAPPING_FLOAT32>(vector, range, bins, counters);
                else
                    unrepaired_count<MAPPING_KINDS>(vector, range, bins, counters);
            }
            lanes_rejoin();
        }
    });
    counters.close();
}

/* Finds a bin for each entry of a dictionary, in place of one for each row. */
static __global__ void RESIDENT(1, 24) count_dictionaries(dictionary_share tasks, const row_range *ranges,
                                                          const __grid_constant__ bins bins, block_counters counters)
{
    uint32_t bin = 0;
    bool share_a_bin = false;

    auto prepare = [&](wide_rows &entries, uint32_t count) {
        bin = bin_of(&bins, bits_double(entries[warp_lane() % 2 ? count - 1 : 0]));
        share_a_bin = __all_sync(WARP_ALL, bin == warp_uniform(bin)) && !bins.radix.prefixes;
        const bin_estimator estimator(bins);
        __syncwarp();
#pragma unroll 1
        WARP_FOR (entry, share_a_bin ? 0 : count)
            entries[entry] = estimator.value_bin(bins, bits_double(entries[entry]));
    };
    counters.open();
    tasks.for_each(counters.shared() + counters.shared_bytes() / sizeof(uint32_t), prepare,
                   [&](uint32_t index, wide_rows &entries, dictionary_indexes indexes) {
#pragma unroll 1
                       for (uint32_t slice = tasks.starts[index]; slice < tasks.starts[index + 1]; slice++) {
                           const row_range range = ranges[slice];
                           if (!share_a_bin)
                               range_for_each(indexes, range,
                                              [&](int32_t entry) { counters.add((uint32_t)entries[entry]); });
                           else if (warp_lane() == 0)
                               counters.add_many(bin, range.end - range.begin);
                           lanes_rejoin();
                       }
                   });
    counters.close();
}

/* Atomics on one cache line take turns, so the blocks' counters go to this many copies of the totals. */
constexpr uint32_t COUNTER_COPIES = 64;

static __global__ void copies_add(block_counters from, uint64_t *totals)
{
    uint64_t sum = 0;

    if (thread_index() >= from.shared_count)
        return;
#pragma unroll 16
    for (uint32_t copy = 0; copy < COUNTER_COPIES; copy++)
        sum += from.totals[copy * from.shared_count + thread_index()];
    totals[thread_index()] += sum;
}

void gpu_fused_count(gpu_job *job, const tasks *tasks, const row_range *ranges, const bins *bins, uint64_t *counters)
{
    task_share all(*tasks);
    list_share decimals(*tasks, LIST_OF_DECIMALS), rising(*tasks, LIST_OF_RISING), others(*tasks, LIST_OF_OTHERS);
    block_counters block(counters, bins->count + EXTRA_COUNTERS);
    size_t shared = block.shared_bytes();

    if (shared > 0) {
        block.copies = COUNTER_COPIES;
        block.totals = static_cast<unsigned long long *>(
            gpu_alloc_zeros(job, COUNTER_COPIES * block.shared_count, sizeof *block.totals));
    }
    if (tasks->flags & TASK_CODES)
        launch(job, count_codes, all.shape(1, shared), all, *bins, block);
    launch(job, count_decimals, decimals.shape(1, shared), decimals, ranges, *bins, block);
    launch(job, count_rising, rising.shape(1, shared), rising, ranges, *bins, block);
    for (task_list list : {LIST_OF_DICTIONARIES, LIST_OF_LONG_DICTIONARIES}) {
        dictionary_share dictionaries(*tasks, list);
        launch(job, count_dictionaries, dictionaries.shape(shared), dictionaries, ranges, *bins, block);
    }
    launch(job, count_doubles, others.shape(1, shared), others, ranges, *bins, block);
    if (shared > 0) {
        launch(job, copies_add, thread_each(block.shared_count), block, counters);
        gpu_free(job, block.totals);
    }
}
