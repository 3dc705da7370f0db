/* The fused path for aggregates: a warp decodes a vector and reduces it, and no decoded column reaches GPU memory.
 * Each class of vector has its own kernel, so that the code in use at one time fits the instruction cache. Narrow
 * decimals, which most sensor data is, are reduced as 32-bit integers. */
#include "query/cuda/ranges.cuh"
#include "query/cuda/tasks.cuh"

/* A block ends with its slowest warp, so blocks are as small as the limit on resident blocks allows. */
constexpr unsigned DECIMALS_WARPS = 2;
constexpr unsigned OTHERS_WARPS = 1;
/* With more slices than this in a vector, a lane to each is quicker than the whole warp to each in turn. */
constexpr uint32_t FEW_SLICES = 12;

/* The reduction of some of a narrow stream's sums. */
struct sums_state {
    int64_t total = 0;
    int32_t least = INT32_MAX, most = INT32_MIN;

    /* `one` is 1, out of the compiler's sight: a widening multiply-add is one instruction, and a widening add three. */
    __device__ __forceinline__ void add(int32_t sum, int32_t one)
    {
        total += (int64_t)sum * one;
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

/* Reduces zigzagged differences as they are decoded, relative to where the lane's block starts. It keeps twice each
 * sum, because twice a residual is just its code, inverted if that is odd. */
struct differences_sink {
    sums_state state;
    uint32_t sum, step;
    int32_t unit;

    __device__ __forceinline__ void one(uint32_t code)
    {
        uint32_t odd;
        asm("bfe.s32 %0, %1, 0, 1;" : "=r"(odd) : "r"(code));
        sum += (code ^ odd) + step;
        state.add((int32_t)sum, unit);
    }

    __device__ __forceinline__ void four(const uint32_t (&codes)[4])
    {
#pragma unroll
        for (int i = 0; i < 4; i++)
            one(codes[i]);
    }
};

DEVICE_INLINE sums_state differences_reduce(const uint8_t *words, const leaf &leaf, uint32_t step, int32_t one)
{
    leaf_cursor cursor(words, leaf, block_rows(leaf.count), true);
    differences_sink sink = {{}, 0, 2 * step, one};

    cursor.narrow_codes(sink);
    int32_t start = (int32_t)(warp_scan(sink.sum) - sink.sum - sink.step);
    sums_state reduced = {sink.state.total + (int64_t)start * (int32_t)cursor.count, sink.state.least, sink.state.most};
    if (cursor.count > 0) {
        reduced.least += start;
        reduced.most += start;
    }
    reduced.reduce_warp();
    return {reduced.total >> 1, reduced.least >> 1, reduced.most >> 1};
}

DEVICE_INLINE leaf leaf_from_lane(const leaf &own, uint32_t lane)
{
    uint32_t small =
        __shfl_sync(WARP_ALL, own.count << 16 | own.width << 8 | own.selector_bits << 4 | own.coding, lane);
    leaf taken = {small & 15, small >> 16, small >> 8 & 255, small >> 4 & 15, 0, 0, 0, 0};

    taken.selectors_at = __shfl_sync(WARP_ALL, own.selectors_at, lane);
    taken.unary_at = __shfl_sync(WARP_ALL, own.unary_at, lane);
    taken.low_at = __shfl_sync(WARP_ALL, own.low_at, lane);
    return taken;
}

/* The commonest case, all in registers. Each lane reads the headers of one vector and later scales its result; between
 * the two, the warp reduces the vectors in turn. */
static __global__ void __launch_bounds__(32 * DECIMALS_WARPS, 20)
    reduce_differences(task_share tasks, int32_t one, state *states)
{
    uint32_t mine = tasks.having(TASK_DIFFERENCES), first = tasks.first();

    if (mine == 0)
        return;
    bool has_task = mine >> warp_lane() & 1;
    const task task = tasks.items[first + (has_task ? warp_lane() : __ffs(mine) - 1)];
    const decimals_header header(task.chunk, task.values_at, task.values_end, task.rows);

    /* Without codes, the sums are the multiples of the step. */
    int32_t step = (int32_t)header.stream.step, last = step * (task.rows - 1);
    sums_state own = {(int64_t)last * task.rows / 2, min(last, 0), max(last, 0)};

    tasks.for_each_of(__ballot_sync(WARP_ALL, has_task && header.stream.leaf.coding != LEAF_ZERO), [&](uint32_t index) {
        uint32_t lane = index - first;
        auto *words =
            reinterpret_cast<const uint8_t *>(__shfl_sync(WARP_ALL, reinterpret_cast<uintptr_t>(task.chunk), lane));
        sums_state reduced =
            differences_reduce(words, leaf_from_lane(header.stream.leaf, lane), __shfl_sync(WARP_ALL, step, lane), one);
        own = warp_lane() == lane ? reduced : own;
    });
    if (has_task)
        states[tasks.starts[first + warp_lane()]] = own.finish(header, task.rows);
}

static __global__ void __launch_bounds__(32 * DECIMALS_WARPS, 16)
    reduce_decimals(task_share tasks, const row_range *ranges, int32_t one, state *states)
{
    __shared__ int4 memory[DECIMALS_WARPS][VECTOR_ROWS / 4];

    tasks.for_each(TASK_DECIMALS, [&](uint32_t index) {
        const task task = tasks.items[index];
        uint32_t start = tasks.starts[index];
        decimals_header header(task.chunk, task.values_at, task.values_end, task.rows);
        uint32_t count = tasks.starts[index + 1] - start;
        narrow_rows sums(memory[threadIdx.x / 32], task.rows);
        narrow_decode<false>(header.reader, header.stream, sums);
#pragma unroll 1
        for (uint32_t slice = warp_lane(); slice - warp_lane() < count; slice += 32) {
            row_range range = slice < count ? ranges[start + slice] : row_range{0, 0};
            sums_state own;
#pragma unroll 1
            for (uint32_t turn = 0; count <= FEW_SLICES && turn < count; turn++) {
                sums_state part;
                range_for_each(sums, ranges[start + turn], [&](int32_t sum) { part.add(sum, one); });
                part.reduce_warp();
                own = turn == slice ? part : own;
            }
#pragma unroll 1
            for (uint32_t row = range.begin; count > FEW_SLICES && row < range.end; row++)
                own.add(sums[row], one);
            if (slice < count)
                states[start + slice] = own.finish(header, range.end - range.begin);
        }
    });
}

/* Merges the lanes' states, which have one scale, in a fixed tree. */
DEVICE_INLINE state warp_state(state own)
{
#pragma unroll 1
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

/* Reduces every `stride`th row as if all were ordinary numbers, in half the instructions. Returns false if some were
 * not: a NaN or an infinity spoils the sum, and a negative zero would spoil the comparisons. */
DEVICE_INLINE bool ordinary_reduce(const decoded_values &values, uint32_t row, uint32_t end, uint32_t stride,
                                   state &own)
{
    double least = INFINITY, most = -INFINITY;
    uint32_t count = 0;
    bool negative_zero = false;

#pragma unroll 2
    for (; row < end; row += stride, count++) {
        double value = bits_double(values[row]);
        least = value < least ? value : least;
        most = value > most ? value : most;
        negative_zero |= __double2hiint(value) == INT32_MIN;
        state_sum_add(&own, value);
    }
    if (count > 0) {
        own.min = bits_to_ordered(double_bits(least));
        own.max = bits_to_ordered(double_bits(most));
        own.count = count;
    }
    return !negative_zero && isfinite(own.sum);
}

/* With `together` the whole warp reduces one range; without, each lane has its own. */
DEVICE_INLINE state range_reduce(const decoded_values &values, row_range range, enum measure measure, bool together)
{
    uint32_t first = range.begin + (together ? warp_lane() : 0), stride = together ? 32 : 1;

#pragma unroll 1
    for (bool huge = false;; huge = true) {
        state own = state_empty();
        if (huge || !ordinary_reduce(values, first, range.end, stride, own)) {
            own = state_empty();
#pragma unroll 1
            for (uint32_t row = first; row < range.end; row += stride)
                state_add(&own, measure, values[row], huge ? 1 / HUGE_SCALE : 1);
        }
        own = together ? warp_state(own) : own;
        own.rows = range.end - range.begin;
        if (huge || !state_is_huge(&own))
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
        decoded_values values{memory[threadIdx.x / 32]};

        values.decode<false>(task.chunk, *task.vector);
        bool together = end - start <= FEW_SLICES;
#pragma unroll 1
        for (uint32_t slice = start + (together ? 0 : warp_lane()); slice < end; slice += together ? 1 : 32) {
            state reduced = range_reduce(values, ranges[slice], measure, together);
            if (!together || warp_lane() == 0)
                states[slice] = reduced;
        }
    });
}

void gpu_fused_reduce(gpu_job *job, const tasks *tasks, const row_range *ranges, enum measure measure, state *states)
{
    task_share share(*tasks);

    if (tasks->flags & TASK_DIFFERENCES)
        launch(job, reduce_differences, share.shape(DECIMALS_WARPS), share, 1, states);
    if (tasks->flags & TASK_DECIMALS)
        launch(job, reduce_decimals, share.shape(DECIMALS_WARPS), share, ranges, 1, states);
    if (tasks->flags & TASK_OTHERS)
        launch(job, reduce_others, share.shape(OTHERS_WARPS), share, ranges, measure, states);
}
