/* The fused path for aggregates of narrow decimals, which most sensor data is. A warp decodes a vector and reduces it
 * as 32-bit integers, and no decoded column reaches GPU memory. Each class of vector has its own kernel, so that the
 * code in use at one time fits the instruction cache. */
#include "query/cuda/lane_block.cuh"
#include "query/cuda/ranges.cuh"

/* A block ends with its slowest warp, so blocks are as small as the limit on resident blocks allows. */
constexpr unsigned DECIMALS_WARPS = 2;

/* The reduction of some of a narrow stream's sums. */
struct sums_state {
    int64_t total = 0;
    int32_t least = INT32_MAX, most = INT32_MIN;

    /* `one` is 1, out of the compiler's sight: a widening multiply-add is one instruction, and a widening add three. */
    __device__ __forceinline__ void add(int32_t sum, int32_t one)
    {
        asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(total) : "r"(sum), "r"(one));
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

/* The reduction of those sums that lie in an interval. */
struct tested_sums {
    sums_state state;
    uint32_t rows = 0;

    /* Multiplying by 0 or 1 takes half the instructions of a widening add under a condition. */
    __device__ __forceinline__ void add(int32_t sum, sum_interval interval)
    {
        asm("{ .reg .pred holds; .reg .s32 taken; setp.lt.u32 holds, %5, %6; selp.s32 taken, 1, 0, holds;"
            "  mad.wide.s32 %0, %4, taken, %0;"
            "  @holds min.s32 %1, %1, %4;"
            "  @holds max.s32 %2, %2, %4;"
            "  add.u32 %3, %3, taken; }"
            : "+l"(state.total), "+r"(state.least), "+r"(state.most), "+r"(rows)
            : "r"(sum), "r"((uint32_t)sum - interval.first), "r"(interval.count));
    }

    __device__ __forceinline__ void reduce_warp()
    {
        state.reduce_warp();
        rows = warp_sum(rows);
    }
};

/* Reduces sums as they are decoded. */
struct sums_sink {
    sums_state state;
    int32_t unit;

    __device__ __forceinline__ void one(int32_t sum)
    {
        state.add(sum, unit);
    }

    __device__ __forceinline__ void four(int4 sums)
    {
        one(sums.x), one(sums.y), one(sums.z), one(sums.w);
    }
};

/* The same, for a block in which a slice may end. */
struct sliced_sink : sums_sink {
    sums_state before; /* the end */
    uint32_t rows_to_end;

    __device__ __forceinline__ void one(int32_t sum)
    {
        sums_sink::one(sum);
        if (--rows_to_end == 0) {
            before = state;
            state = {};
        }
    }

    __device__ __forceinline__ void four(int4 sums)
    {
        if (rows_to_end - 1 < 4) {
            one(sums.x), one(sums.y), one(sums.z), one(sums.w);
            return;
        }
        sums_sink::four(sums);
        rows_to_end -= 4;
    }
};

/* The same, for a block with dead rows. */
struct masked_sink : sums_sink {
    uint32_t dead; /* a bit for each row that is still to come */

    __device__ __forceinline__ void one(int32_t sum)
    {
        if (!(dead & 1))
            sums_sink::one(sum);
        dead >>= 1;
    }

    __device__ __forceinline__ void four(int4 sums)
    {
        if (dead & 15) {
            one(sums.x), one(sums.y), one(sums.z), one(sums.w);
            return;
        }
        sums_sink::four(sums);
        dead >>= 4;
    }
};

/* Converts the doubled sums that a sink has reduced, over so many rows, to the stream's own sums. */
DEVICE_INLINE sums_state sums_from(sums_state doubled, int32_t start, uint32_t rows)
{
    if (rows == 0)
        return {};
    return {(doubled.total + (int64_t)start * (int32_t)rows) >> 1, (doubled.least + start) >> 1,
            (doubled.most + start) >> 1};
}

/* A stream without codes is an arithmetic progression, which needs no decoding. */
DEVICE_INLINE sums_state progression_reduce(int32_t step, row_range range)
{
    int32_t first = step * range.begin, last = step * (range.end - 1);

    return {((int64_t)first + last) * (range.end - range.begin) / 2, min(first, last), max(first, last)};
}

/* The commonest case, all in registers. The warp reduces its vectors in turn, and then each lane scales one result. */
static __global__ void RESIDENT(DECIMALS_WARPS, 20) reduce_codes(task_share tasks, int32_t one, state *states)
{
    uint32_t mine = tasks.having(TASK_CODES), first = tasks.first();

    if (mine == 0)
        return;
    bool has_task = mine >> warp_lane() & 1;
    const task &own_task = tasks.items[first + (has_task ? warp_lane() : __ffs(mine) - 1)];
    const stream own_stream = task_header(own_task).stream;
    sums_state own = progression_reduce((int32_t)own_stream.step, {0, own_task.rows});

    tasks.for_each_of(__ballot_sync(WARP_ALL, has_task && own_stream.leaf.coding != LEAF_ZERO), [&](uint32_t index) {
        const task task = tasks.items[index];
        const stream stream = task_header(task).stream;
        leaf_cursor cursor(task.chunk, stream.leaf, &task.entry->skips);
        sums_sink sink = {{}, one};

        int32_t start = doubled_sums(cursor, stream, sink);
        sums_state reduced = sums_from(sink.state, start, cursor.count);
        reduced.reduce_warp();
        own = warp_lane() == index - first ? reduced : own;
    });
    if (has_task)
        states[tasks.starts[first + warp_lane()]] = own.finish(task_header(own_task), own_task.rows);
}

/* As reduce_codes, for vectors that are whole but for some dead rows. */
static __global__ void RESIDENT(DECIMALS_WARPS, 18) reduce_masked_codes(task_share tasks, int32_t one, state *states)
{
    const uint32_t mine = tasks.having(TASK_MASKED_CODES), first = tasks.first();
    sums_state own;
    uint32_t own_rows = 0;

    tasks.for_each_of(mine, [&](uint32_t index) {
        const task task = tasks.items[index];
        const dead_rows dead = tasks.dead[index];
        const stream stream = task_header(task).stream;
        leaf_cursor cursor(task.chunk, stream.leaf, &task.entry->skips);
        auto rows_before = [&](uint32_t row) {
            return __funnelshift_lc(UINT32_MAX, 0, min(row - min(row, cursor.begin), cursor.count));
        };
        masked_sink sink = {{{}, one}, 0};

#pragma unroll 1
        for (uint32_t i = 0; i < dead.count; i++)
            sink.dead |=
                rows_before(dead_run_end(__ldg(dead.runs + i))) & ~rows_before(dead_run_begin(__ldg(dead.runs + i)));
        const uint32_t live = cursor.count - __popc(sink.dead), rows = warp_sum(live);
        const int32_t start = doubled_sums(cursor, stream, sink);
        sums_state reduced = sums_from(sink.state, start, live);
        reduced.reduce_warp();
        own = warp_lane() == index - first ? reduced : own;
        own_rows = warp_lane() == index - first ? rows : own_rows;
    });
    if (mine >> warp_lane() & 1)
        states[tasks.starts[first + warp_lane()]] = own.finish(task_header(tasks.items[first + warp_lane()]), own_rows);
}

/* As reduce_codes, for vectors that straddle the value filter. No sum can be tested before the lanes know where their
 * blocks start, so the sums wait in shared memory. */
static __global__ void RESIDENT(DECIMALS_WARPS, 18)
    reduce_tested_codes(task_share tasks, const __grid_constant__ value_interval interval, state *states)
{
    __shared__ int4 memory[DECIMALS_WARPS][VECTOR_ROWS / 4];
    const uint32_t mine = tasks.having(TASK_TESTED_CODES), first = tasks.first();

    if (mine == 0)
        return;
    const bool has_task = mine >> warp_lane() & 1;
    const task &own_task = tasks.items[first + (has_task ? warp_lane() : __ffs(mine) - 1)];
    const decimals_header own_header = task_header(own_task);
    const sum_interval own_interval = sum_interval_of(&interval, &own_header.stream, &own_header.mapping);
    tested_sums own;

    tasks.for_each_of(mine, [&](uint32_t index) {
        const task task = tasks.items[index];
        decimals_header header = task_header(task);
        const lane_block<true> block(task, header, memory[threadIdx.x / 32], {0, task.rows});
        const sum_interval doubled = {2 * __shfl_sync(WARP_ALL, own_interval.first, index - first) - block.start,
                                      2 * __shfl_sync(WARP_ALL, own_interval.count, index - first)};
        tested_sums tested;
        auto add = [&](int32_t kept) { tested.add(kept, doubled); };
        auto add_four = [&](int4 four) { add(four.x), add(four.y), add(four.z), add(four.w); };

        if (task.rows == VECTOR_ROWS) {
#pragma unroll
            for (uint32_t group = 0; group < VECTOR_ROWS / VECTOR_BLOCKS / 4; group++)
                add_four(narrow_rows(memory[threadIdx.x / 32], VECTOR_ROWS).four(8 * warp_lane() + group));
        } else {
            block.for_each(add_four, add);
        }
        tested.state = sums_from(tested.state, block.start, tested.rows);
        tested.reduce_warp();
        own = warp_lane() == index - first ? tested : own;
    });
    if (has_task)
        states[tasks.starts[first + warp_lane()]] = own.state.finish(task_header(own_task), own.rows);
}

/* Gives lane s the reduction of slice s, for which it passes `range`. At most one slice may end in each lane's block,
 * not counting the last slice. */
DEVICE_INLINE sums_state long_slices_reduce(const task &task, const stream &stream, row_range range, uint32_t slices,
                                            int32_t one)
{
    uint32_t each = block_rows(stream.leaf.count);
    leaf_cursor cursor(task.chunk, stream.leaf, &task.entry->skips);
    uint32_t ending_block = each == 32 ? (range.end - 1U) / 32 : (range.end - 1U) / each;
    uint32_t ending = __reduce_or_sync(WARP_ALL, warp_lane() + 1 < slices ? 1U << ending_block % 32 : 0);
    uint32_t slice = __popc(ending & ((1U << warp_lane()) - 1));
    uint32_t end = __shfl_sync(WARP_ALL, (uint32_t)range.end, slice);
    uint32_t rows_before = ending >> warp_lane() & 1 ? end - cursor.begin : 0;
    sliced_sink sink = {{{}, one}, {}, rows_before};

    int32_t start = doubled_sums(cursor, stream, sink);
    sums_state before = sums_from(sink.before, start, rows_before), own;
    sums_state after = sums_from(sink.state, start, cursor.count - rows_before);
#pragma unroll 1
    for (uint32_t turn = 0, after_slice = slice + (rows_before > 0); turn < slices; turn++) {
        sums_state part = turn == after_slice ? after : turn == slice ? before : sums_state{};
        part.reduce_warp();
        own = turn == warp_lane() ? part : own;
    }
    return own;
}

static __global__ void RESIDENT(DECIMALS_WARPS, 16)
    reduce_sliced_codes(task_share tasks, const row_range *ranges, int32_t one, state *states)
{
    tasks.for_each(TASK_SLICED_CODES, [&](uint32_t index) {
        const task task = tasks.items[index];
        uint32_t start = tasks.starts[index], slices = tasks.starts[index + 1] - start;
        row_range range = ranges[start + min(warp_lane(), slices - 1)];
        const stream stream = task_header(task).stream;
        sums_state own = stream.leaf.coding == LEAF_ZERO ? progression_reduce((int32_t)stream.step, range)
                                                         : long_slices_reduce(task, stream, range, slices, one);
        if (warp_lane() < slices)
            states[start + warp_lane()] = own.finish(task_header(task), range.end - range.begin);
    });
}

/* Reduces a whole stream of order 0 or 1 that is only events. The rows between two events are an arithmetic
 * progression. A lane takes the rows up to its last event, and the last lane those after all events. */
DEVICE_INLINE sums_state runs_reduce(const decimals_header &header, int32_t one)
{
    const stream &stream = header.stream;
    const uint32_t step = (uint32_t)stream.step;
    lane_events events;
    const event_share share = events_decode<false>(header.reader, stream.leaf.count, events);
    const uint32_t last_row = warp_lane() == 31 ? stream.leaf.count - share.first_row : 0;
    sums_state own; /* of doubled sums, counted from the row before the lane's first */
    uint32_t sum = share.first_row == 0 ? 0 - 2 * step : 0, rows = 0;

    auto progress = [&](uint32_t end) {
        if (end <= rows)
            return;
        const int32_t first = (int32_t)(sum + 2 * step), last = (int32_t)(sum += 2 * step * (end - rows));
        own.total += (int64_t)(first / 2 + last / 2) * (int32_t)(end - rows);
        own.least = min(own.least, min(first, last));
        own.most = max(own.most, max(first, last));
        rows = end;
    };
#pragma unroll 1
    for (uint32_t i = 0; i < share.count; i++) {
        const uint32_t residual = code_to_residual((uint32_t)events.amounts[i] + 1, stream.zigzag);
        progress(events.offsets[i]);
        own.add((int32_t)(sum += 2 * (residual + step)), one);
        sum *= stream.order;
        rows++;
    }
    progress(last_row);
    sum = rows > 0 ? sum : 0;
    own = sums_from(own, (int32_t)(warp_scan(sum) - sum), rows);
    own.reduce_warp();
    return own;
}

DEVICE_INLINE state tested_reduce(const decimals_header &header, narrow_rows sums, sum_interval interval,
                                  row_range range, bool together)
{
    tested_sums own;

    if (together) {
        range_for_each(sums, range, [&](int32_t sum) { own.add(sum, interval); });
        own.reduce_warp();
    }
#pragma unroll 1
    for (uint32_t row = range.begin; !together && row < range.end; row++)
        own.add(sums[row], interval);
    return own.state.finish(header, own.rows);
}

template <bool FILTERED>
static __global__ void RESIDENT(1, 32)
    reduce_decimals(list_share tasks, const row_range *ranges, const __grid_constant__ value_interval interval,
                    int32_t one, state *states)
{
    __shared__ int4 memory[VECTOR_ROWS / 4];

    tasks.for_each([&](uint32_t index) {
        const task task = tasks.items[index];
        uint32_t start = tasks.starts[index];
        decimals_header header = task_header(task);
        uint32_t count = tasks.starts[index + 1] - start;
        if (header.stream.leaf.coding == LEAF_ZERO && header.stream.has_events && header.stream.order <= 1 &&
            !(task.flags & (TASK_PARTS | TASK_TESTED))) {
            const state reduced = runs_reduce(header, one).finish(header, task.rows);
            if (warp_lane() == 0)
                states[start] = reduced;
            return;
        }
        narrow_rows sums(memory, task.rows);
        narrow_decode<false>(header.reader, header.stream, sums, task.entry->skips);
        if (FILTERED && (task.flags & TASK_TESTED)) {
            const sum_interval passing = warp_sum_interval(interval, header.stream, header.mapping);
            slices_reduce(start, start + count, ranges, states, [&](row_range range, bool together) {
                return tested_reduce(header, sums, passing, range, together);
            });
            return;
        }
#pragma unroll 1
        for (uint32_t done = 0; done < count; done += 32) {
            const uint32_t slice = done + warp_lane();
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

void gpu_fused_decimals(gpu_job *job, const tasks *tasks, const row_range *ranges, const value_interval *interval,
                        state *states)
{
    task_share share(*tasks);
    list_share decimals(*tasks, LIST_OF_DECIMALS);

    if (tasks->flags & TASK_CODES)
        launch(job, reduce_codes, share.shape(DECIMALS_WARPS), share, 1, states);
    if (tasks->flags & TASK_MASKED_CODES)
        launch(job, reduce_masked_codes, share.shape(DECIMALS_WARPS), share, 1, states);
    if (tasks->flags & TASK_SLICED_CODES)
        launch(job, reduce_sliced_codes, share.shape(DECIMALS_WARPS), share, ranges, 1, states);
    if (tasks->flags & TASK_TESTED_CODES)
        launch(job, reduce_tested_codes, share.shape(DECIMALS_WARPS), share, *interval, states);
    launch(job, tasks->flags & TASK_TESTED ? reduce_decimals<true> : reduce_decimals<false>, decimals.shape(1),
           decimals, ranges, *interval, 1, states);
}
