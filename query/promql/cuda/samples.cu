/* Sorts decoded rows by series and time. They come as runs that ascend in time, most of them whole vectors, so it sorts
 * the runs and copies each to its place. The few series whose runs interleave, or that have stale markers to lose, are
 * then sorted row by row. */
#include "codec_gpu/cuda/launch.cuh"
#include "codec_gpu/cuda/primitives.h"
#include "query/promql/cuda/kernels.h"

/* Runs are cut at every so many rows, so that no warp has much to copy. */
constexpr uint32_t LONGEST_RUN = 4096;
/* The bits of a run's first time that it is sorted by. Runs that these do not tell apart stay in their order. */
constexpr uint32_t TIME_BITS = 23;

/* Gives a bit for each row that starts a run, and a count for each word of those. */
static __global__ void runs_mark(columns rows, uint32_t *marks, uint32_t *counts)
{
    const uint32_t row = thread_index();
    const bool starts = row < rows.count && (row % LONGEST_RUN == 0 || rows.series[row] != rows.series[row - 1] ||
                                             rows.times[row] < rows.times[row - 1]);
    const uint32_t word = __ballot_sync(WARP_ALL, starts);

    if (warp_lane() == 0 && row < rows.count) {
        marks[row / 32] = word;
        counts[row / 32] = __popc(word);
    }
}

/* Writes where each run starts, and its key: the place of its series, and then its time. */
static __global__ void runs_list(columns rows, const uint32_t *marks, const uint32_t *numbers, sample_order order,
                                 uint32_t time_shift, uint32_t *starts, uint64_t *keys)
{
    const uint32_t word = thread_index(), words = (uint32_t)(rows.count + 31) / 32;

    if (word == words)
        starts[numbers[word]] = (uint32_t)rows.count;
    if (word >= words)
        return;
    for (uint32_t left = marks[word], run = numbers[word]; left != 0; left &= left - 1, run++) {
        const uint32_t row = starts[run] = 32 * word + __ffs(left) - 1;
        uint32_t place = series_before(order.series, order.count, rows.series[row]);
        place = place < order.count && order.series[place] == rows.series[row] ? place : order.count;
        keys[run] = (uint64_t)place << TIME_BITS |
                    (time_offset(order.first_time, rows.times[row]) >> time_shift & low_mask(TIME_BITS));
    }
}

struct sorted_runs {
    const uint32_t *starts; /* as they came */
    uint64_t *keys;
    uint32_t *order;
    uint32_t *places; /* their lengths, and then where they go */
    uint32_t count;
};

static __global__ void runs_measure(sorted_runs runs)
{
    if (thread_index() < runs.count)
        runs.places[thread_index()] =
            runs.starts[runs.order[thread_index()] + 1] - runs.starts[runs.order[thread_index()]];
}

/* A warp to a run. */
static __global__ void runs_copy(columns rows, sorted_runs runs, bool skips_stale, samples out, uint32_t *untidy)
{
    const uint32_t run = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;

    if (run >= runs.count)
        return;
    const uint32_t series = (uint32_t)(runs.keys[run] >> TIME_BITS), from = runs.starts[runs.order[run]];
    const uint32_t to = runs.places[run], length = runs.places[run + 1] - to;
    const bool continues = run > 0 && runs.keys[run - 1] >> TIME_BITS == series;
    bool is_untidy = continues && rows.times[runs.starts[runs.order[run - 1] + 1] - 1] > rows.times[from];

#pragma unroll 4
    WARP_FOR (row, length) {
        const uint64_t bits = rows.values[from + row];
        out.times[to + row] = rows.times[from + row];
        out.values[to + row] = bits_double(bits);
        is_untidy |= skips_stale && bits == STALE_BITS;
    }
    if (__any_sync(WARP_ALL, is_untidy) && warp_lane() == 0)
        untidy[series] = 1;
    if (warp_lane() == 0 && !continues)
        out.begins[series] = to;
    if (warp_lane() == 0 && (run + 1 == runs.count || runs.keys[run + 1] >> TIME_BITS != series))
        out.ends[series] = to + length;
}

/* A block to a series. Stale markers get a time after all others, and a bitonic sort moves them off the end. Every
 * comparison of it points the same way, so the rows that would pad the series to a power of two need not exist. */
static __global__ void series_tidy(samples samples, bool skips_stale, const uint32_t *untidy)
{
    if (!untidy[blockIdx.x])
        return;
    const uint32_t begin = samples.begins[blockIdx.x], count = samples.ends[blockIdx.x] - begin;
    int64_t *times = samples.times + begin;
    double *values = samples.values + begin;

    __syncthreads();
    for (uint32_t row = threadIdx.x; skips_stale && row < count; row += blockDim.x) {
        if (is_absent(values[row])) {
            times[row] = INT64_MAX;
            atomicSub(&samples.ends[blockIdx.x], 1);
        }
    }
    for (uint32_t size = 2; size / 2 < count; size *= 2) {
        for (uint32_t distance = size / 2; distance > 0; distance /= 2) {
            __syncthreads();
            for (uint32_t row = threadIdx.x; row < count; row += blockDim.x) {
                const uint32_t other = row ^ (distance == size / 2 ? size - 1 : distance);
                if (other > row && other < count && times[other] < times[row]) {
                    const int64_t time = times[row];
                    const double value = values[row];
                    times[row] = times[other], values[row] = values[other];
                    times[other] = time, values[other] = value;
                }
            }
        }
    }
}

static sorted_runs runs_sort(gpu_job *job, const columns *rows, const sample_order *order)
{
    const uint32_t words = (uint32_t)(rows->count + 31) / 32,
                   span_bits = bit_length(time_offset(order->first_time, order->last_time));
    uint32_t *marks = gpu_array<uint32_t>(job, words), *numbers = gpu_array<uint32_t>(job, words + 1);
    sorted_runs runs = {};

    launch(job, runs_mark, thread_each(rows->count), *rows, marks, numbers);
    runs.count = gpu_scan_total(job, numbers, words);
    uint32_t *starts = gpu_array<uint32_t>(job, runs.count + 1);
    runs.starts = starts;
    runs.keys = gpu_array<uint64_t>(job, runs.count);
    launch(job, runs_list, thread_each(words + 1), *rows, marks, numbers, *order, span_bits - MIN(span_bits, TIME_BITS),
           starts, runs.keys);
    gpu_free(job, numbers);
    gpu_free(job, marks);

    runs.order = gpu_sequence(job, runs.count);
    gpu_sort_pairs(job, &runs.keys, &runs.order, runs.count, TIME_BITS + bit_length(order->count));
    runs.places = gpu_array<uint32_t>(job, runs.count + 1);
    launch(job, runs_measure, thread_each(runs.count), runs);
    gpu_scan(job, runs.places, runs.count);
    return runs;
}

samples gpu_samples_sort(gpu_job *job, const columns *rows, const sample_order *order)
{
    /* Rows of a series that is not listed go after the others, and are ignored. */
    const size_t count = order->count + 1;
    auto *lists = static_cast<uint32_t *>(gpu_alloc_zeros(job, 3 * count, sizeof(uint32_t)));
    samples out = {gpu_array<int64_t>(job, rows->count + 1), gpu_array<double>(job, rows->count + 1), lists,
                   lists ? lists + count : nullptr};

    if (!gpu_ok(job) || rows->count == 0)
        return out;
    sorted_runs runs = runs_sort(job, rows, order);
    launch(job, runs_copy, thread_each(32 * (size_t)runs.count), *rows, runs, order->skips_stale, out,
           lists + 2 * count);
    launch(job, series_tidy, {order->count, ELEMENT_THREADS}, out, order->skips_stale, lists + 2 * count);
    gpu_free(job, runs.places);
    gpu_free(job, runs.order);
    gpu_free(job, runs.keys);
    gpu_free(job, runs.starts);
    return out;
}
