/* The fused path for full states. Spreads and counter deltas come from the stored doubles themselves, because they can
 * be small beside the half ULP between a double and its decimal. */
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
    if (details & DETAIL_DELTAS)
        warp_compensated(own.deltas.increase, own.deltas.error);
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
static __global__ void RESIDENT(1, 16)
    reduce_details(task_share tasks, uint32_t kinds, const row_range *ranges, gpu_states out)
{
    __shared__ values_memory memory;
    __shared__ int16_t remainders[REMAINDERS ? VECTOR_ROWS : 1];

    tasks.for_each(kinds, [&](uint32_t index) {
        const task task = tasks.items[index];
        decoded_values decoded{memory};
        const bool large = REMAINDERS && (in_global(*task.entry).vector.traits & TRAIT_REMAINDERS);

        if (large)
            remainders_keep(task, memory.numbers, remainders);
        decoded.decode<false>(task.chunk, *task.entry);
        const row_values values = {memory.numbers.places, decoded.through_dictionary ? memory.indexes : nullptr,
                                   WIDE_SWIZZLE, large ? remainders : nullptr};
        auto *states = reinterpret_cast<full_state *>(out.states);
        slices_reduce(tasks.starts[index], tasks.starts[index + 1], ranges, states,
                      [&](row_range range, bool together) {
                          const slice slice = {0, range.begin, range.end};
                          state base = range_reduce(decoded, range, MEASURE_VALUES, together);
                          uint32_t first = slice.begin + (together ? warp_lane() : 0), stride = together ? 32 : 1;
                          detail_sums sums = detail_sums_of(&values, slice, first, stride, &base, out.details);
                          remainder_sums rest =
                              large ? remainder_sums_of(&values, slice, first, stride, &base) : remainder_sums{};
                          sums = together ? warp_details(sums, out.details) : sums;
                          rest = together && large ? warp_remainders(rest) : rest;
                          full_state full = full_state_of_slice(&values, slice, base, &sums, out.details);
                          if (large)
                              full_state_add_remainders(&full, &rest);
                          return full;
                      });
    });
}

/* What some rows of narrow decimals contribute to a full state without a spread. */
struct decimals_tally {
    int64_t total = 0;
    int32_t least = INT32_MAX, most = INT32_MIN;
    counter_deltas deltas = {};

    __device__ __forceinline__ void add(int32_t sum)
    {
        total += sum;
        least = min(least, sum);
        most = max(most, sum);
    }

    /* Only a fall by a ninth of the value can be a restart, which the sums tell without the doubles. `zero` is at most
     * the stream's first integer over its divisor. */
    __device__ __forceinline__ void step(const decimals_header &header, int64_t zero, int32_t before, int32_t sum)
    {
        if (sum < before &&
            (int64_t)before * RESTART_FALL_DIVISOR - (int64_t)sum * (RESTART_FALL_DIVISOR + 1) >= zero) {
            const double from = header.value(before);
            if (counter_restarted(from, header.value(sum)))
                compensated_add(&deltas.increase, &deltas.error, from);
        }
    }

    __device__ __forceinline__ void reduce_warp()
    {
        total = (int64_t)warp_sum((uint64_t)total);
        least = warp_min(least);
        most = warp_max(most);
        if (__any_sync(WARP_ALL, deltas.increase != 0))
            warp_compensated(deltas.increase, deltas.error);
    }

    __device__ __forceinline__ full_state finish(const decimals_header &header, narrow_rows sums, row_range range,
                                                 uint32_t details)
    {
        const uint32_t rows = range.end - range.begin;

        if (rows == 0)
            return full_state_of(state_empty());
        full_state full = full_state_of(state_of_decimals(&header.stream, &header.mapping, rows, total, least, most));
        const double first = header.value(sums[range.begin]), last = header.value(sums[range.end - 1]);

        full.first = {range.begin, double_bits(first), 0, 1};
        full.last = {range.end - 1, double_bits(last), 0, 1};
        if (details & DETAIL_DELTAS)
            deltas_add_ends(&deltas, first, last);
        full.deltas = deltas;
        return full;
    }
};

/* Narrow decimals stay integers, but for their ends and around restarts. */
static __global__ void RESIDENT(1, 24) reduce_decimal_ends(task_share tasks, const row_range *ranges, gpu_states out)
{
    __shared__ int4 memory[VECTOR_ROWS / 4];

    tasks.for_each(TASK_NARROW, [&](uint32_t index) {
        const task task = tasks.items[index];
        decimals_header header = task_header(task);
        const narrow_rows sums(memory, task.rows);

        narrow_decode<false>(header.reader, header.stream, sums, task.entry->skips);
        const int64_t zero = out.details & DETAIL_DELTAS
                                 ? __double2ll_rd((double)header.stream.first / (double)header.stream.divisor) - 1
                                 : INT64_MAX;
        auto *states = reinterpret_cast<full_state *>(out.states);
        slices_reduce(tasks.starts[index], tasks.starts[index + 1], ranges, states,
                      [&](row_range range, bool together) {
                          decimals_tally tally;
#pragma unroll 1
                          for (uint32_t row = (range.begin & ~3U) + (together ? 4 * warp_lane() : 0); row < range.end;
                               row += together ? 128 : 4) {
                              const int4 four = sums.four(row / 4);
                              const int32_t own[] = {sums[max(row, 1U) - 1], four.x, four.y, four.z, four.w};
#pragma unroll
                              for (uint32_t i = 0; i < 4; i++) {
                                  if (row + i >= range.begin && row + i < range.end)
                                      tally.add(own[i + 1]);
                                  if (row + i > range.begin && row + i < range.end)
                                      tally.step(header, zero, own[i], own[i + 1]);
                              }
                          }
                          if (together)
                              tally.reduce_warp();
                          return tally.finish(header, sums, range, out.details);
                      });
        __syncwarp();
    });
}

/* A vector's times, which the whole warp decodes unless they are evenly spaced. */
DEVICE_INLINE row_times task_times(const task &task, wide_rows &decoded)
{
    const vector vector = in_global(*task.entry).vector;
    row_times times = {nullptr, WIDE_SWIZZLE, task.rows, vector.first_time, 0};

    if (vector.traits & TRAIT_REGULAR_TIMES) {
        times.interval = time_offset(vector.first_time, vector.last_time) / (task.rows - 1U);
    } else {
        times.times = reinterpret_cast<const int64_t *>(decoded.places);
        times_decode<false>(task.chunk, vector, decoded);
    }
    return times;
}

/* Gives a task's slices their areas from their states alone, and tells whether that served for all. */
DEVICE_INLINE bool areas_derive(uint32_t start, uint32_t end, const row_range *ranges, uint64_t interval,
                                full_state *states)
{
    bool served = true;

    for (uint32_t slice = start + warp_lane(); slice < end; slice += 32) {
        full_state &own = states[slice];
        served &= sum_gives_area(&own.base, ranges[slice].end - ranges[slice].begin);
        own.area = area_of_sum(&own.base, own.first.bits, own.last.bits, interval);
    }
    __syncwarp();
    return __all_sync(WARP_ALL, served);
}

/* Adds to states that are otherwise whole. It decodes the values again, so that other queries spend nothing on it. */
static __global__ void __launch_bounds__(32)
    add_areas_and_directions(task_share tasks, const row_range *ranges, gpu_states out)
{
    __shared__ values_memory memory;
    __shared__ wide_rows decoded_times;
    auto *states = reinterpret_cast<full_state *>(out.states);

    tasks.for_each(TASK_TAKEN, [&](uint32_t index) {
        const task task = tasks.items[index];
        const uint32_t start = tasks.starts[index], end = tasks.starts[index + 1];
        const bool directions = out.details & DETAIL_DIRECTION;
        const row_times times = out.details & DETAIL_AREA ? task_times(task, decoded_times) : row_times{};
        const bool areas =
            (out.details & DETAIL_AREA) && (times.times || !areas_derive(start, end, ranges, times.interval, states));
        decoded_values decoded{memory};

        if (!areas && !directions)
            return;
        decoded.decode<false>(task.chunk, *task.entry);
        const row_values values = {memory.numbers.places, decoded.through_dictionary ? memory.indexes : nullptr,
                                   WIDE_SWIZZLE, nullptr};
        slices_for_each(start, end, ranges, [&](uint32_t place, row_range range, bool together) {
            const slice slice = {0, range.begin, range.end};
            const uint32_t first = slice.begin + (together ? warp_lane() : 0), stride = together ? 32 : 1;
            double area = areas ? slice_area(&values, &times, slice, first, stride) : 0;
            direction sum = directions ? slice_direction(&values, slice, first, stride) : direction{};
#pragma unroll 1
            for (int distance = together ? 16 : 0; distance > 0; distance /= 2) {
                area += __shfl_xor_sync(WARP_ALL, area, distance);
                direction_add(&sum, {__shfl_xor_sync(WARP_ALL, sum.sine, distance),
                                     __shfl_xor_sync(WARP_ALL, sum.cosine, distance)});
            }
            if (together ? warp_lane() != 0 : place == end)
                return;
            states[place].direction = sum;
            if (areas)
                states[place].area = area;
        });
        __syncwarp();
    });
}

/* Dates the ends of a task that has one slice, if they are the vector's own. */
DEVICE_INLINE bool whole_date(const task_share &tasks, uint32_t index, full_state *states)
{
    if (tasks.starts[index + 1] - tasks.starts[index] != 1)
        return false;
    full_state &own = states[tasks.starts[index]];
    const vector &vector = tasks.items[index].entry->vector;

    if (own.first.time != 0 || own.last.time != vector.rows - 1)
        return false;
    own.first.time = vector.first_time;
    own.last.time = vector.last_time;
    return true;
}

/* Most tasks need only a lane, so a warp gets many. */
constexpr uint32_t WARPS_FOR_DATING = 64;

static __global__ void __launch_bounds__(32) date_ends(task_share tasks, full_state *states)
{
    __shared__ wide_rows decoded;
    const bool taken = tasks.having(TASK_TAKEN) >> warp_lane() & 1;
    const uint32_t own = tasks.first() + warp_lane();
    const uint32_t left = __ballot_sync(WARP_ALL, taken && !whole_date(tasks, own, states));

    tasks.for_each_of(left, [&](uint32_t index) {
        const row_times times = task_times(tasks.items[index], decoded);

        for (uint32_t slice = tasks.starts[index] + warp_lane(); slice < tasks.starts[index + 1]; slice += 32)
            ends_set_times(&states[slice], &times);
    });
}

void gpu_fused_details(gpu_job *job, const tasks *tasks, const row_range *ranges, bool with_remainders,
                       const gpu_states *slices)
{
    task_share share(*tasks), dating(*tasks, tasks->count, WARPS_FOR_DATING);
    const bool by_sums = !with_remainders && (slices->details & (DETAIL_ENDS | DETAIL_SPREAD)) == DETAIL_ENDS;
    const uint32_t kinds = by_sums ? TASK_WIDE : TASK_TAKEN;

    if (by_sums && (tasks->flags & TASK_NARROW))
        launch(job, reduce_decimal_ends, share.shape(1), share, ranges, *slices);
    if (tasks->flags & kinds)
        launch(job, with_remainders ? reduce_details<true> : reduce_details<false>, share.shape(1), share, kinds,
               ranges, *slices);
    if (slices->details & (DETAIL_AREA | DETAIL_DIRECTION))
        launch(job, add_areas_and_directions, share.shape(1), share, ranges, *slices);
    if (slices->details & DETAIL_ENDS)
        launch(job, date_ends, dating.shape(1), dating, reinterpret_cast<full_state *>(slices->states));
}
