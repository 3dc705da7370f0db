/* The fused path for histograms: a warp decodes a vector and counts its values into the block's bins. */
#include "query/cuda/counters.cuh"
#include "query/cuda/ranges.cuh"
#include "query/cuda/tasks.cuh"

/* A block ends with its slowest warp, and publishes its counters once. */
constexpr unsigned DECIMALS_WARPS = 2;
constexpr unsigned OTHERS_WARPS = 1;

static __device__ __noinline__ uint32_t bin_by_edges(const bins *bins, double value)
{
    return bin_of(bins, value);
}

/* Finds most sums' bins with one multiply-add, without making their values.
 *
 * Adding 1.5 * 2^20 leaves a position's whole part in the low bits of a double's high word, and its fraction in the low
 * word. Rounding moves positions and edges by no more than a margin, so only a position that close to a whole number
 * needs the edges themselves. */
struct bin_estimator {
    static constexpr double BIAS = 1572864.0;
    double slope, intercept;
    uint32_t margin, trusted_count;

    __device__ __forceinline__ bin_estimator(const bins &bins, const decimals_header &header)
    {
        double first = header.value(0);
        double reach = (fabs(first) + fabs(bins.lo) + fabs(bins.hi)) * bins.scale;

        slope = (double)header.stream.divisor * header.mapping.reciprocal * bins.scale;
        intercept = (first - bins.lo) * bins.scale + BIAS;
        /* Some twenty roundings, each of up to 2^-53 of the reach, and two of the biased position; in units of 2^-32.
         */
        bool usable = reach < 0x1p44 && bins.count < 1U << 19 && bins.scale > 0x1p-900;
        margin = usable ? (uint32_t)(reach * 0x1p-16) + 8 : 0;
        trusted_count = usable ? bins.count : 0;
    }

    __device__ __forceinline__ bool estimate(int32_t sum, uint32_t &bin) const
    {
        double whole = __hiloint2double(0x43300000, sum ^ INT32_MIN) - (0x1p52 + 0x1p31);
        double position = fma(whole, slope, intercept);

        bin = (uint32_t)__double2hiint(position) - (uint32_t)__double2hiint(BIAS);
        return bin < trusted_count && (uint32_t)__double2loint(position) + margin >= 2 * margin;
    }
};

static __global__ void __launch_bounds__(32 * DECIMALS_WARPS, 16)
    count_decimals(task_share tasks, const row_range *ranges, const __grid_constant__ block_counters counters)
{
    __shared__ int4 memory[DECIMALS_WARPS][VECTOR_ROWS / 4];

    counters.open();
    tasks.for_each(TASK_DIFFERENCES | TASK_DECIMALS, [&](uint32_t index) {
        const task task = tasks.items[index];
        decimals_header header(task.chunk, task.values_at, task.values_end, task.rows);
        narrow_rows sums(memory[threadIdx.x / 32], task.rows);

        narrow_decode<false>(header.reader, header.stream, sums);
        bin_estimator estimator(counters.bins, header);
        range_for_each(sums, ranges[tasks.starts[index]], [&](int32_t sum) {
            uint32_t bin;
            if (!estimator.estimate(sum, bin))
                bin = bin_by_edges(&counters.bins, header.value(sum));
            counters.add(bin);
        });
    });
    counters.close();
}

static __global__ void __launch_bounds__(32 * OTHERS_WARPS)
    count_others(task_share tasks, const row_range *ranges, const __grid_constant__ block_counters counters)
{
    __shared__ values_memory memory[OTHERS_WARPS];

    counters.open();
    tasks.for_each(TASK_OTHERS, [&](uint32_t index) {
        const task task = tasks.items[index];
        row_range range = ranges[tasks.starts[index]];
        decoded_values values{memory[threadIdx.x / 32]};

        values.decode<false>(task.chunk, *task.vector);
#pragma unroll 1
        for (uint32_t row = range.begin + warp_lane(); row < range.end; row += 32)
            counters.add(bin_of(&counters.bins, bits_double(values[row])));
    });
    counters.close();
}

void gpu_fused_count(gpu_job *job, const tasks *tasks, const row_range *ranges, const bins *bins, uint64_t *counters)
{
    task_share share(*tasks);
    block_counters block(*bins, counters);

    if (tasks->flags & (TASK_DIFFERENCES | TASK_DECIMALS))
        launch(job, count_decimals, share.shape(DECIMALS_WARPS, block.shared_bytes()), share, ranges, block);
    if (tasks->flags & TASK_OTHERS)
        launch(job, count_others, share.shape(OTHERS_WARPS, block.shared_bytes()), share, ranges, block);
}
