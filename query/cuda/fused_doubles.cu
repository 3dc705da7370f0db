/* The fused path for aggregates of all but narrow decimals. Where a vector's sums or indexes order its values, they
 * give the extremes. Any other vector is decoded to doubles in shared memory. */
#include "query/cuda/dictionaries.cuh"
#include "query/cuda/doubles.cuh"
#include "query/cuda/rising.cuh"

/* A compensated sum of up to a vector's values, whose magnitudes are known to be within some reach.
 *
 * It starts at a power of two above any that it can reach. An addition's error then takes half the instructions to
 * find, and the lanes' sums, which are multiples of one unit, add up exactly. */
struct bounded_sum {
    double base, sum, error = 0;

    __device__ __forceinline__ bounded_sum(uint64_t least_bits, uint64_t most_bits)
    {
        const uint32_t exponent = 0x7ff00000;
        const uint32_t reach = max((uint32_t)(least_bits >> 32) & exponent, (uint32_t)(most_bits >> 32) & exponent);

        sum = base = __hiloint2double((int32_t)reach + ((ROWS_BITS + 2) << 20), 0);
    }

    __device__ __forceinline__ void add(double value)
    {
        const double rounded = sum + value;

        error += value - (rounded - sum);
        sum = rounded;
    }

    /* With `together`, it adds up the whole warp's. */
    __device__ __forceinline__ state finish(uint64_t least_bits, uint64_t most_bits, uint32_t rows, bool together)
    {
        sum -= base;
        if (together) {
#pragma unroll
            for (int distance = 16; distance > 0; distance /= 2) {
                sum += __shfl_xor_sync(WARP_ALL, sum, distance);
                error += __shfl_xor_sync(WARP_ALL, error, distance);
            }
        }
        state reduced = {sum, 0, bits_to_ordered(least_bits), bits_to_ordered(most_bits), rows, rows};
        state_sum_add(&reduced, error);
        return reduced;
    }
};

/* The extremes of the sums or indexes of the rows that pass the value filter. */
struct passing_extremes {
    int32_t least = INT32_MAX, most = INT32_MIN;
    uint32_t rows = 0;

    __device__ __forceinline__ void add(int32_t sum, bool passes)
    {
        if (passes) {
            least = min(least, sum);
            most = max(most, sum);
            rows++;
        }
    }

    __device__ __forceinline__ void reduce_warp()
    {
        least = warp_min(least);
        most = warp_max(most);
        rows = warp_sum(rows);
    }
};

/* Reduces the values in an interval. for_each(visit) calls visit(key, value), where keys are sums or indexes that order
 * the values, and extremes_of(least, most) gives the bits for two keys. No value lies outside `extremes`. */
template <class ForEach, class Extremes>
DEVICE_INLINE state passing_reduce(ForEach for_each, Extremes extremes_of, ulonglong2 extremes,
                                   const value_interval &interval, bool together)
{
#pragma unroll 1
    for (bool again = false;; again = true) {
        bounded_sum total(extremes.x, extremes.y);
        passing_extremes own;

        for_each([&](int32_t key, double value) {
            const bool passes = value_interval_holds(&interval, value) & (key != REPAIRED);
            total.add(passes ? value : 0);
            own.add(key, passes);
        });
        if (together)
            own.reduce_warp();
        if (own.rows == 0)
            return state_empty();
        extremes = extremes_of(own.least, own.most);
        /* A vast value that failed would leave all of a sum of integers to its error, which may round. */
        if (again || total.base < 0x1p92)
            return total.finish(extremes.x, extremes.y, own.rows, together);
    }
}

/* Calls visit(sum, value) for each row of a range, shared among the lanes. A repaired row's value means nothing. */
template <uint32_t KIND, class Visit>
DEVICE_INLINE void kind_for_each(const rising_vector &vector, row_range range, Visit visit)
{
    mapping mapping = vector.mapping;

    mapping.kind = KIND;
    auto convert = [&](int32_t sum) {
        visit(sum, bits_double(mapping_decode(&mapping, stream_value(&vector.stream, sum))));
    };
    /* Only short conversions are unrolled, so that the kernel fits the instruction cache. */
    if (KIND == MAPPING_FLOAT32 || KIND == MAPPING_DECIMAL_FLOAT32) {
        range_for_each(vector.sums, range, convert);
    } else {
#pragma unroll 1
        for (uint32_t row = range.begin + warp_lane(); row < range.end; row += 32)
            convert(vector.sums[row]);
    }
}

template <class Visit>
DEVICE_INLINE void rising_for_each(const rising_vector &vector, row_range range, Visit visit)
{
    const uint32_t kind = vector.mapping.kind;

    if (kind == MAPPING_FLOAT32)
        kind_for_each<MAPPING_FLOAT32>(vector, range, visit);
    else if (kind == MAPPING_DECIMAL_FLOAT32)
        kind_for_each<MAPPING_DECIMAL_FLOAT32>(vector, range, visit);
    else if (kind == MAPPING_FLOATING)
        kind_for_each<MAPPING_FLOATING>(vector, range, visit);
    else
        kind_for_each<MAPPING_ROUNDED_RATIO>(vector, range, visit);
}

DEVICE_INLINE state passing_decimals_reduce(const rising_vector &vector, row_range range, const value_interval &tested)
{
    const sum_interval interval = warp_sum_interval(tested, vector.stream, vector.mapping);
    passing_extremes own;
    int64_t total = 0;

    range_for_each(vector.sums, range, [&](int32_t sum) {
        const bool passes = sum_interval_holds(interval, sum) & (sum != REPAIRED);
        total += passes ? sum : 0;
        own.add(sum, passes);
    });
    own.reduce_warp();
    total = (int64_t)warp_sum((uint64_t)total);
    return own.rows ? state_of_decimals(&vector.stream, &vector.mapping, own.rows, total, own.least, own.most)
                    : state_empty();
}

/* The state of a range's rows that are not repaired. Decimals and ratios are added as integers. */
DEVICE_INLINE state unrepaired_reduce(const rising_vector &vector, row_range range, uint32_t repaired,
                                      const value_interval &interval, bool tested)
{
    const bool by_integers = mapping_is_decimal(&vector.mapping) || vector.mapping.kind == MAPPING_RATIO;

    if (tested && by_integers)
        return passing_decimals_reduce(vector, range, interval);
    const rising_range found = vector.measure(range, repaired);
    if (found.rows == 0)
        return state_empty();
    if (by_integers)
        return state_of_decimals(&vector.stream, &vector.mapping, found.rows, found.total, found.least, found.most);

    auto extremes_of = [&](int32_t least, int32_t most) {
        const uint64_t own = vector.bits(warp_lane() % 2 ? most : least);
        return ulonglong2{__shfl_sync(WARP_ALL, own, 0), __shfl_sync(WARP_ALL, own, 1)};
    };
    const ulonglong2 extremes = extremes_of(found.least, found.most);
    if (tested)
        return passing_reduce([&](auto visit) { rising_for_each(vector, range, visit); }, extremes_of, extremes,
                              interval, true);
    bounded_sum total(extremes.x, extremes.y);
    rising_for_each(vector, range, [&](int32_t sum, double value) { total.add(sum == REPAIRED ? 0 : value); });
    return total.finish(extremes.x, extremes.y, found.rows, true);
}

/* The state of a range's repaired rows, of which this lane has `own`. */
DEVICE_INLINE state repaired_reduce(const rising_vector &vector, row_range range, enum measure measure,
                                    const value_interval &interval, bool tested, uint32_t &own)
{
    state reduced;

#pragma unroll 1
    for (bool huge = false;; huge = true) {
        reduced = state_empty();
        own = 0;
        vector.repairs_for_each(range, [&](uint64_t bits) {
            own++;
            if (!tested || value_interval_holds(&interval, bits_double(bits)))
                state_add(&reduced, measure, bits, huge ? 1 / HUGE_SCALE : 1);
        });
        if (huge || !__any_sync(WARP_ALL, state_is_huge(&reduced)))
            break;
    }
    return __any_sync(WARP_ALL, own > 0) ? warp_state(reduced) : reduced;
}

template <bool FILTERED>
static __global__ void RESIDENT(1, 28)
    reduce_rising(list_share tasks, const row_range *ranges, const __grid_constant__ value_interval interval,
                  enum measure measure, state *states)
{
    __shared__ int4 memory[VECTOR_ROWS / 4];

    tasks.for_each([&](uint32_t index) {
        lane_repairs repairs;
        const rising_vector vector(tasks.items[index], memory, repairs);
        const bool tested = FILTERED && (tasks.items[index].flags & TASK_TESTED);

#pragma unroll 1
        for (uint32_t slice = tasks.starts[index]; slice < tasks.starts[index + 1]; slice++) {
            uint32_t own;
            const state repaired = repaired_reduce(vector, ranges[slice], measure, interval, tested, own);
            state reduced = unrepaired_reduce(vector, ranges[slice], own, interval, tested);
            if (repaired.rows > 0)
                state_merge(&reduced, &repaired);
            if (warp_lane() == 0)
                states[slice] = reduced;
        }
    });
}

DEVICE_INLINE state dictionary_reduce(wide_rows &entries, dictionary_indexes indexes, bounded_sum total,
                                      row_range range, bool together)
{
    int32_t least = VECTOR_ROWS - 1, most = 0;
    auto add = [&](int32_t index) {
        total.add(bits_double(entries[index]));
        least = min(least, index);
        most = max(most, index);
    };

    if (together) {
        range_for_each(indexes, range, add);
        least = warp_min(least);
        most = warp_max(most);
    } else {
#pragma unroll 1
        for (uint32_t row = range.begin; row < range.end; row++)
            add(indexes[row]);
    }
    const state reduced = total.finish(entries[min(least, most)], entries[most], range.end - range.begin, together);
    return range.begin < range.end ? reduced : state_empty();
}

DEVICE_INLINE state passing_entries_reduce(wide_rows &entries, uint32_t last, dictionary_indexes indexes,
                                           row_range range, const value_interval &interval, bool together)
{
    auto extremes_of = [&](int32_t least, int32_t most) { return ulonglong2{entries[least], entries[most]}; };
    auto for_each = [&](auto visit) {
        auto look_up = [&](int32_t index) { visit(index, bits_double(entries[index])); };
        if (together)
            range_for_each(indexes, range, look_up);
#pragma unroll 1
        for (uint32_t row = range.begin; !together && row < range.end; row++)
            look_up(indexes[row]);
    };

    return passing_reduce(for_each, extremes_of, extremes_of(0, last), interval, together);
}

template <bool FILTERED>
static __global__ void RESIDENT(1, 24)
    reduce_dictionaries(dictionary_share tasks, const row_range *ranges,
                        const __grid_constant__ value_interval interval, state *states)
{
    extern __shared__ int4 shared[];
    uint32_t last = 0;

    tasks.for_each(
        shared, [&](wide_rows &, uint32_t count) { last = count - 1; },
        [&](uint32_t index, wide_rows &entries, dictionary_indexes indexes) {
            slices_reduce(tasks.starts[index], tasks.starts[index + 1], ranges, states,
                          [&](row_range range, bool together) {
                              if (FILTERED && (tasks.items[index].flags & TASK_TESTED))
                                  return passing_entries_reduce(entries, last, indexes, range, interval, together);
                              return dictionary_reduce(entries, indexes, {entries[0], entries[last]}, range, together);
                          });
        });
}

template <bool FILTERED>
static __global__ void RESIDENT(1, 21)
    reduce_doubles(list_share tasks, const row_range *ranges, const __grid_constant__ value_interval interval,
                   enum measure measure, state *states)
{
    __shared__ values_memory memory;

    tasks.for_each([&](uint32_t index) {
        const task task = tasks.items[index];
        decoded_values values{memory};

        /* Only the first 4 KiB are on their way. */
        if (task.values_end - task.values_at > 32 * 32)
            piece_prefetch(task.chunk, task.values_at + 32 * 32, task.values_end);
        values.decode<false>(task.chunk, *task.entry);
        slices_reduce(
            tasks.starts[index], tasks.starts[index + 1], ranges, states, [&](row_range range, bool together) {
                auto passing_for_each = [&](auto visit) {
                    values_for_each(values, range, together, [&](uint64_t bits) {
                        if (value_interval_holds(&interval, bits_double(bits)))
                            visit(bits);
                    });
                };
                return FILTERED && (task.flags & TASK_TESTED) ? values_reduce(passing_for_each, measure, together)
                                                              : range_reduce(values, range, measure, together);
            });
    });
}

void gpu_fused_doubles(gpu_job *job, const tasks *tasks, const row_range *ranges, const value_interval *interval,
                       enum measure measure, state *states)
{
    list_share rising(*tasks, LIST_OF_RISING), others(*tasks, LIST_OF_OTHERS);
    /* The code that tests values slows a kernel even where it is not run, so a scan without a filter has none. */
    const bool filtered = tasks->flags & TASK_TESTED;

    launch(job, filtered ? reduce_doubles<true> : reduce_doubles<false>, others.shape(1), others, ranges, *interval,
           measure, states);
    for (task_list list : {LIST_OF_LONG_DICTIONARIES, LIST_OF_DICTIONARIES}) {
        dictionary_share dictionaries(*tasks, list);
        launch(job, filtered ? reduce_dictionaries<true> : reduce_dictionaries<false>, dictionaries.shape(0),
               dictionaries, ranges, *interval, states);
    }
    launch(job, filtered ? reduce_rising<true> : reduce_rising<false>, rising.shape(1), rising, ranges, *interval,
           measure, states);
}
