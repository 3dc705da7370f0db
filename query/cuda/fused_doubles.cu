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

template <uint32_t KIND>
DEVICE_INLINE void values_add(const rising_vector &vector, row_range range, bounded_sum &total)
{
    mapping mapping = vector.mapping;

    mapping.kind = KIND;
    auto add = [&](int32_t sum) {
        const double value = bits_double(mapping_decode(&mapping, stream_value(&vector.stream, sum)));
        total.add(sum == REPAIRED ? 0 : value);
    };
    /* Only short conversions are unrolled, so that the kernel fits the instruction cache. */
    if (KIND == MAPPING_FLOAT32 || KIND == MAPPING_DECIMAL_FLOAT32) {
        range_for_each(vector.sums, range, add);
    } else {
#pragma unroll 1
        for (uint32_t row = range.begin + warp_lane(); row < range.end; row += 32)
            add(vector.sums[row]);
    }
}

/* The state of a range's rows that are not repaired. Decimals and ratios are added as integers. */
DEVICE_INLINE state unrepaired_reduce(const rising_vector &vector, row_range range, uint32_t repaired)
{
    const rising_range found = vector.measure(range, repaired);
    const uint32_t kind = vector.mapping.kind;

    if (found.rows == 0)
        return state_empty();
    if (mapping_is_decimal(&vector.mapping) || kind == MAPPING_RATIO)
        return state_of_decimals(&vector.stream, &vector.mapping, found.rows, found.total, found.least, found.most);

    const uint64_t extreme = vector.bits(warp_lane() % 2 ? found.most : found.least);
    const uint64_t least = __shfl_sync(WARP_ALL, extreme, 0), most = __shfl_sync(WARP_ALL, extreme, 1);
    bounded_sum total(least, most);
    if (kind == MAPPING_FLOAT32)
        values_add<MAPPING_FLOAT32>(vector, range, total);
    else if (kind == MAPPING_DECIMAL_FLOAT32)
        values_add<MAPPING_DECIMAL_FLOAT32>(vector, range, total);
    else if (kind == MAPPING_FLOATING)
        values_add<MAPPING_FLOATING>(vector, range, total);
    else
        values_add<MAPPING_ROUNDED_RATIO>(vector, range, total);
    return total.finish(least, most, found.rows, true);
}

/* The state of a range's repaired rows, of which this lane has `own`. */
DEVICE_INLINE state repaired_reduce(const rising_vector &vector, row_range range, enum measure measure, uint32_t &own)
{
    state reduced;

#pragma unroll 1
    for (bool huge = false;; huge = true) {
        reduced = state_empty();
        vector.repairs_for_each(range,
                                [&](uint64_t bits) { state_add(&reduced, measure, bits, huge ? 1 / HUGE_SCALE : 1); });
        if (huge || !__any_sync(WARP_ALL, state_is_huge(&reduced)))
            break;
    }
    own = (uint32_t)reduced.rows;
    return __any_sync(WARP_ALL, own > 0) ? warp_state(reduced) : reduced;
}

static __global__ void RESIDENT(1, 28)
    reduce_rising(list_share tasks, const row_range *ranges, enum measure measure, state *states)
{
    __shared__ int4 memory[VECTOR_ROWS / 4];

    tasks.for_each([&](uint32_t index) {
        lane_repairs repairs;
        const rising_vector vector(tasks.items[index], memory, repairs);

#pragma unroll 1
        for (uint32_t slice = tasks.starts[index]; slice < tasks.starts[index + 1]; slice++) {
            uint32_t own;
            const state repaired = repaired_reduce(vector, ranges[slice], measure, own);
            state reduced = unrepaired_reduce(vector, ranges[slice], own);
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

static __global__ void RESIDENT(1, 24)
    reduce_dictionaries(dictionary_share tasks, const row_range *ranges, state *states)
{
    extern __shared__ int4 shared[];
    uint32_t last = 0;

    tasks.for_each(
        shared, [&](wide_rows &, uint32_t count) { last = count - 1; },
        [&](uint32_t index, wide_rows &entries, dictionary_indexes indexes) {
            slices_reduce(tasks.starts[index], tasks.starts[index + 1], ranges, states,
                          [&](row_range range, bool together) {
                              return dictionary_reduce(entries, indexes, {entries[0], entries[last]}, range, together);
                          });
        });
}

static __global__ void RESIDENT(1, 21)
    reduce_doubles(list_share tasks, const row_range *ranges, enum measure measure, state *states)
{
    __shared__ values_memory memory;

    tasks.for_each([&](uint32_t index) {
        const task task = tasks.items[index];
        decoded_values values{memory};

        /* Only the first 4 KiB are on their way. */
        if (task.values_end - task.values_at > 32 * 32)
            piece_prefetch(task.chunk, task.values_at + 32 * 32, task.values_end);
        values.decode<false>(task.chunk, *task.entry);
        slices_reduce(tasks.starts[index], tasks.starts[index + 1], ranges, states,
                      [&](row_range range, bool together) { return range_reduce(values, range, measure, together); });
    });
}

void gpu_fused_doubles(gpu_job *job, const tasks *tasks, const row_range *ranges, enum measure measure, state *states)
{
    list_share rising(*tasks, LIST_OF_RISING), others(*tasks, LIST_OF_OTHERS);

    launch(job, reduce_doubles, others.shape(1), others, ranges, measure, states);
    for (task_list list : {LIST_OF_LONG_DICTIONARIES, LIST_OF_DICTIONARIES}) {
        dictionary_share dictionaries(*tasks, list);
        launch(job, reduce_dictionaries, dictionaries.shape(0), dictionaries, ranges, states);
    }
    launch(job, reduce_rising, rising.shape(1), rising, ranges, measure, states);
}
