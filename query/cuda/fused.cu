/* The fused path: a warp decodes a vector and reduces it, and no decoded column reaches GPU memory.
 * Narrow decimals, which most sensor data is, are reduced as 32-bit integers in kernels of their own. */
#include "codec_gpu/cuda/vector.cuh"
#include "query/cuda/counters.cuh"
#include "query/cuda/tasks.cuh"

constexpr unsigned DECIMALS_WARPS = 4;
constexpr unsigned OTHERS_WARPS = 2;
/* With more slices than this in a vector, a lane to each is quicker than the whole warp to each in turn. */
constexpr uint32_t FEW_SLICES = 12;

/* The reduction of some of a narrow stream's sums. */
struct sums_state {
    int64_t total = 0;
    int32_t least = INT32_MAX, most = INT32_MIN;

    __device__ __forceinline__ void add(int32_t sum)
    {
        /* As a multiplication, this runs on the multiplier's pipeline, which decoding leaves idle. */
        asm("mad.wide.s32 %0, %1, 1, %0;" : "+l"(total) : "r"(sum));
        least = min(least, sum);
        most = max(most, sum);
    }

    /* A lane's total is within 2^36 of zero, so it splits into two parts that 32 lanes cannot overflow. */
    __device__ __forceinline__ void reduce_warp()
    {
        total =
            (int64_t)__reduce_add_sync(WARP_ALL, (int32_t)(total >> 16)) * 65536 + warp_sum((uint32_t)total & 0xffff);
        least = warp_min(least);
        most = warp_max(most);
    }

    __device__ __forceinline__ state finish(const decimals_header &header, uint32_t rows) const
    {
        return rows ? state_of_decimals(&header.stream, &header.mapping, rows, total, least, most) : state_empty();
    }
};

/* Reduces zigzagged differences as they are decoded, relative to where the lane's block starts. */
struct differences_sink {
    sums_state state;
    uint32_t sum, step;

    __device__ __forceinline__ void one(uint32_t code)
    {
        sum += code_to_residual(code, 1) + step;
        state.add((int32_t)sum);
    }

    __device__ __forceinline__ void four(const uint32_t (&codes)[4])
    {
#pragma unroll
        for (int i = 0; i < 4; i++)
            one(codes[i]);
    }
};

/* The commonest case, all in registers: a whole vector of first differences. */
DEVICE_INLINE sums_state differences_reduce(const decimals_header &header)
{
    leaf_cursor cursor(header.reader.words, header.stream.leaf, block_rows(header.stream.leaf.count));
    differences_sink sink = {{}, 0, (uint32_t)header.stream.step};

    cursor.narrow_codes(sink);
    int32_t start = (int32_t)(warp_scan(sink.sum) - sink.sum - sink.step);
    if (cursor.count > 0) {
        sink.state.total += (int64_t)start * (int32_t)cursor.count;
        sink.state.least += start;
        sink.state.most += start;
    }
    sink.state.reduce_warp();
    return sink.state;
}

/* Calls visit(sum) for each row of a range, shared among the lanes in fours. */
template <class Visit>
DEVICE_INLINE void range_for_each(narrow_rows sums, row_range range, Visit visit)
{
    uint32_t first = (range.begin + 3U) / 4, end = max(first, range.end / 4U);

#pragma unroll 2
    for (uint32_t group = first + warp_lane(); group < end; group += 32) {
        int4 four = sums.four(group);
        visit(four.x), visit(four.y), visit(four.z), visit(four.w);
    }
    /* Lanes 0 to 3 take the rows before the whole fours, and the rest those after. */
    uint32_t row = warp_lane() < 4 ? 4 * first - 4 + warp_lane() : 4 * end - 4 + warp_lane();
    if (row >= range.begin && row < range.end)
        visit(sums[row]);
}

static __global__ void __launch_bounds__(32 * DECIMALS_WARPS, 8)
    reduce_decimals(task_share tasks, const row_range *ranges, state *states)
{
    __shared__ int4 memory[DECIMALS_WARPS][VECTOR_ROWS / 4];

    tasks.for_each(TASK_DECIMALS, [&](uint32_t index) {
        const task task = tasks.items[index];
        uint32_t start = tasks.starts[index];
        decimals_header header(task.chunk, task.values_at, task.values_end, task.rows);
        const stream &stream = header.stream;

        if ((task.flags & TASK_WHOLE) && !stream.has_events &&
            ((stream.order == 1 && stream.zigzag) || stream.leaf.coding == LEAF_ZERO)) {
            state whole = differences_reduce(header).finish(header, task.rows);
            if (warp_lane() == 0)
                states[start] = whole;
            return;
        }

        uint32_t count = tasks.starts[index + 1] - start;
        narrow_rows sums(memory[threadIdx.x / 32], task.rows);
        narrow_decode<false>(header.reader, stream, sums);
#pragma unroll 1
        for (uint32_t slice = warp_lane(); slice - warp_lane() < count; slice += 32) {
            row_range range = slice < count ? ranges[start + slice] : row_range{0, 0};
            sums_state own;
#pragma unroll 1
            for (uint32_t turn = 0; count <= FEW_SLICES && turn < count; turn++) {
                sums_state part;
                range_for_each(sums, ranges[start + turn], [&](int32_t sum) { part.add(sum); });
                part.reduce_warp();
                own = turn == slice ? part : own;
            }
            for (uint32_t row = range.begin; count > FEW_SLICES && row < range.end; row++)
                own.add(sums[row]);
            if (slice < count)
                states[start + slice] = own.finish(header, range.end - range.begin);
        }
    });
}

/* Merges the lanes' states, which have one scale, in a fixed tree. */
DEVICE_INLINE state warp_state(state own)
{
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2) {
        double sum = __shfl_xor_sync(WARP_ALL, own.sum, distance),
               error = __shfl_xor_sync(WARP_ALL, own.error, distance);
        own.error += error;
        state_sum_add(&own, sum);
    }
    own.min = warp_min(own.min);
    own.max = warp_max(own.max);
    own.count = warp_sum((uint32_t)own.count);
    return own;
}

/* With TOGETHER the whole warp reduces one range; without, each lane has its own. */
template <bool TOGETHER>
DEVICE_INLINE state range_reduce(const decoded_values &values, row_range range, enum measure measure)
{
    for (double scale = 1;; scale = 1 / HUGE_SCALE) {
        state own = state_empty();
#pragma unroll 2
        for (uint32_t row = range.begin + (TOGETHER ? warp_lane() : 0); row < range.end; row += TOGETHER ? 32 : 1)
            state_add(&own, measure, values[row], scale);
        own = TOGETHER ? warp_state(own) : own;
        own.rows = range.end - range.begin;
        if (scale != 1 || !state_is_huge(&own))
            return own;
    }
}

static __global__ void __launch_bounds__(32 * OTHERS_WARPS)
    reduce_others(task_share tasks, const row_range *ranges, enum measure measure, state *states)
{
    __shared__ values_memory memory[OTHERS_WARPS];

    tasks.for_each(TASK_OTHERS, [&](uint32_t index) {
        const task task = tasks.items[index];
        uint32_t start = tasks.starts[index], end = tasks.starts[index + 1];
        decoded_values values(memory[threadIdx.x / 32], task.rows);

        values.decode<false>(task.chunk, *task.vector);
        if (end - start > FEW_SLICES) {
            for (uint32_t slice = start + warp_lane(); slice < end; slice += 32)
                states[slice] = range_reduce<false>(values, ranges[slice], measure);
            return;
        }
        for (uint32_t slice = start; slice < end; slice++) {
            state reduced = range_reduce<true>(values, ranges[slice], measure);
            if (warp_lane() == 0)
                states[slice] = reduced;
        }
    });
}

void gpu_fused_reduce(gpu_job *job, const tasks *tasks, const row_range *ranges, enum measure measure, state *states)
{
    task_share share(*tasks);

    if (tasks->flags & TASK_DECIMALS)
        launch(job, reduce_decimals, share.shape(DECIMALS_WARPS), share, ranges, states);
    if (tasks->flags & TASK_OTHERS)
        launch(job, reduce_others, share.shape(OTHERS_WARPS), share, ranges, measure, states);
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

static __global__ void __launch_bounds__(32 * DECIMALS_WARPS, 8)
    count_decimals(task_share tasks, const row_range *ranges, const __grid_constant__ block_counters counters)
{
    __shared__ int4 memory[DECIMALS_WARPS][VECTOR_ROWS / 4];

    counters.open();
    tasks.for_each(TASK_DECIMALS, [&](uint32_t index) {
        const task task = tasks.items[index];
        decimals_header header(task.chunk, task.values_at, task.values_end, task.rows);
        narrow_rows sums(memory[threadIdx.x / 32], task.rows);

        narrow_decode<false>(header.reader, header.stream, sums);
        bin_estimator estimator(counters.bins, header);
        range_for_each(sums, ranges[tasks.starts[index]], [&](int32_t sum) {
            uint32_t bin;
            if (!estimator.estimate(sum, bin))
                bin = bin_of(&counters.bins, header.value(sum));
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
        decoded_values values(memory[threadIdx.x / 32], task.rows);

        values.decode<false>(task.chunk, *task.vector);
        for (uint32_t row = range.begin + warp_lane(); row < range.end; row += 32)
            counters.add(bin_of(&counters.bins, bits_double(values[row])));
    });
    counters.close();
}

void gpu_fused_count(gpu_job *job, const tasks *tasks, const row_range *ranges, const bins *bins, uint64_t *counters)
{
    task_share share(*tasks);
    block_counters block(*bins, counters);

    if (tasks->flags & TASK_DECIMALS)
        launch(job, count_decimals, share.shape(DECIMALS_WARPS, block.shared_bytes()), share, ranges, block);
    if (tasks->flags & TASK_OTHERS)
        launch(job, count_others, share.shape(OTHERS_WARPS, block.shared_bytes()), share, ranges, block);
}
