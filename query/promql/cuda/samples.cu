/* Decodes the samples of each series into one stretch of memory. It lists the runs, most of which are whole vectors,
 * sorts those, and decodes each into its place. The few series whose runs interleave, or that have stale markers to
 * lose, are then tidied row by row. */
#include "codec_gpu/cuda/launch.cuh"
#include "codec_gpu/cuda/primitives.h"
#include "codec_gpu/cuda/vector.cuh"
#include "query/promql/cuda/kernels.h"

/* The bits of a run's first time that it is sorted by. Runs that these do not tell apart may count as interleaved. */
constexpr uint32_t TIME_BITS = 30;
/* Further flags of a series. */
constexpr uint32_t SAMPLES_INTERLEAVE = 2 * SAMPLES_FALL, SAMPLES_STALE = 4 * SAMPLES_FALL;
/* The warps that each multiprocessor runs over a launch that shares out a list. */
constexpr uint32_t WARPS_PER_MULTIPROCESSOR = 512;

struct listed_vector {
    const uint8_t *chunk;
    const resident_vector *entry;
    dead_rows dead;
    bool overlapping;
};

struct sample_run {
    uint32_t row;
    uint16_t begin, end; /* in its vector */
    uint32_t place;      /* among the samples */
};

static launch_shape warp_each(uint32_t count)
{
    return {MIN(count, gpu_device()->multiprocessors * WARPS_PER_MULTIPROCESSOR), 32};
}

/* ---- Listing ----------------------------------------------------------------------------------------------------- */

DEVICE_INLINE uint64_t run_key(const samples_wanted &wanted, uint32_t row, int64_t time)
{
    const uint32_t span_bits = bit_length(time_offset(wanted.box.first_time, wanted.box.last_time) + 1);
    const uint64_t offset =
        time < wanted.box.first_time ? 0 : time_offset(wanted.box.first_time, MIN(time, wanted.box.last_time)) + 1;

    return (uint64_t)row << TIME_BITS | offset >> (span_bits - MIN(span_bits, TIME_BITS));
}

/* Gives each lane the first of its `count` places, with one atomic for the whole warp. */
DEVICE_INLINE uint32_t places_take(uint32_t *total, uint32_t count)
{
    const uint32_t through = warp_scan(count);
    const uint32_t first = warp_lane() == 31 && through > 0 ? atomicAdd(total, through) : 0;

    return __shfl_sync(WARP_ALL, first, 31) + through - count;
}

DEVICE_INLINE void points_count(run_totals *totals, uint32_t own)
{
    const uint32_t points = warp_sum(own);

    if (warp_lane() == 0 && points > 0)
        atomicAdd(reinterpret_cast<unsigned long long *>(&totals->points), points);
}

/* A block to a chunk, and a thread to a vector. */
static __global__ void vectors_list(const resident_chunk *chunks, const dead_rows *chunks_dead,
                                    const __grid_constant__ samples_wanted wanted, sample_runs out)
{
    const resident_chunk chunk = chunks[blockIdx.x];
    const bool overlapping = wanted.overlapping && wanted.overlapping[blockIdx.x];

    for (uint32_t index = threadIdx.x; index - warp_lane() < chunk.vectors; index += blockDim.x) {
        const resident_vector *entry = resident_vectors(&chunk) + min(index, chunk.vectors - 1U);
        const vector vector = entry->vector;
        const box box = vector_box(&vector);
        const dead_rows dead = chunks_dead ? dead_rows_of_vector(chunks_dead[blockIdx.x], index) : dead_rows{};
        const uint32_t row = series_before(wanted.series, wanted.count, vector.first_series);
        const bool is_taken = index < chunk.vectors && box_intersects(&box, &wanted.box) && row < wanted.count &&
                              wanted.series[row] <= vector.last_series && !dead_rows_are_all(dead, 1);
        const bool is_whole = is_taken && dead.count == 0 && !vector_is_mixed(&vector) &&
                              (!overlapping || (vector.traits & TRAIT_REGULAR_TIMES));
        const uint32_t whole = places_take(&out.totals->wholes, is_whole);
        const uint32_t split = places_take(&out.totals->splits, is_taken && !is_whole);

        points_count(out.totals, is_whole ? vector.rows : 0);
        if (is_whole) {
            out.wholes[whole] = {chunk.bytes, entry, dead, overlapping};
            out.runs[whole] = {row, 0, vector.rows, 0};
            out.keys[whole] = run_key(wanted, row, vector.first_time);
        } else if (is_taken) {
            out.splits[split] = {chunk.bytes, entry, dead, overlapping};
        }
    }
}

/* Gives each of a split vector's rows its row of the matrix, or NO_ROW. */
DEVICE_INLINE void rows_find(const listed_vector &listed, const samples_wanted &wanted, wide_rows &keys, uint32_t *rows)
{
    const vector &vector = in_global(*listed.entry).vector;
    const bool mixed = vector_is_mixed(&vector);
    const uint32_t first = series_before(wanted.series, wanted.count, vector.first_series);
    const uint32_t count = series_before(wanted.series, wanted.count, vector.last_series + 1) - first;

    __syncwarp();
    if (mixed)
        series_decode<false>(listed.chunk, vector, keys);
    WARP_FOR (i, vector.rows) {
        const uint32_t found = mixed ? series_before(wanted.series + first, count, keys[i]) : 0;
        rows[i] = !mixed || (found < count && wanted.series[first + found] == keys[i]) ? first + found : NO_ROW;
    }
    __syncwarp();
    WARP_FOR (run, listed.dead.count) {
        const uint32_t dead = listed.dead.runs[run];
        for (uint32_t i = dead_run_begin(dead); i < dead_run_end(dead); i++)
            rows[i] = NO_ROW;
    }
    __syncwarp();
}

/* A warp to a split vector. Their runs follow those of the whole ones, which have the numbers of their vectors. */
static __global__ void __launch_bounds__(32) splits_list(const __grid_constant__ samples_wanted wanted, sample_runs out)
{
    __shared__ wide_rows decoded;
    __shared__ uint32_t rows[VECTOR_ROWS];

    for (uint32_t split = blockIdx.x; split < out.totals->splits; split += gridDim.x) {
        const listed_vector listed = out.splits[split];
        const uint32_t count = in_global(*listed.entry).vector.rows;
        const uint64_t gap = gap_least(in_global(*listed.entry).vector.first_time,
                                       in_global(*listed.entry).vector.last_time, listed.overlapping);
        auto breaks = [&](uint32_t i) {
            return i == 0 || i == count || rows[i - 1] != rows[i] || decoded[i] - decoded[i - 1] >= gap;
        };
        auto starts = [&](uint32_t i) { return i < count && rows[i] != NO_ROW && breaks(i); };
        uint32_t runs = 0, points = 0;

        rows_find(listed, wanted, decoded, rows);
        times_decode<false>(listed.chunk, in_global(*listed.entry).vector, decoded);
        WARP_FOR (i, count) {
            runs += starts(i);
            points += rows[i] != NO_ROW;
        }
        points_count(out.totals, points);
        uint32_t next = out.totals->wholes + __shfl_sync(WARP_ALL, places_take(&out.totals->runs, runs), 0);
        for (uint32_t i = warp_lane(); i - warp_lane() < count; i += 32) {
            const uint32_t starters = __ballot_sync(WARP_ALL, starts(i));
            const uint32_t run = next + __popc(starters << (31 - warp_lane())) - 1;
            const bool is_wanted = i < count && rows[i] != NO_ROW;

            if (starts(i)) {
                out.runs[run].row = rows[i];
                out.runs[run].begin = (uint16_t)i;
                out.keys[run] = run_key(wanted, rows[i], (int64_t)decoded[i]);
            }
            if (is_wanted && breaks(i + 1))
                out.runs[run].end = (uint16_t)(i + 1);
            out.run_of_row[(size_t)split * VECTOR_ROWS + i] = is_wanted ? run : NO_ROW;
            next += __popc(starters);
        }
    }
}

sample_runs gpu_runs_list(gpu_job *job, const batch_view *batch, const samples_wanted *wanted, run_totals *totals)
{
    constexpr unsigned CHUNK_THREADS = 128;
    sample_runs runs = {gpu_array<listed_vector>(job, batch->vector_count),
                        wanted->most_split ? gpu_array<listed_vector>(job, wanted->most_split) : nullptr,
                        wanted->most_split ? gpu_array<uint32_t>(job, (size_t)wanted->most_split * VECTOR_ROWS)
                                           : nullptr,
                        gpu_array<sample_run>(job, wanted->most_runs),
                        gpu_array<uint64_t>(job, wanted->most_runs),
                        static_cast<run_totals *>(gpu_alloc_zeros(job, 1, sizeof(run_totals)))};

    *totals = {};
    launch(job, vectors_list, {batch->chunk_count, CHUNK_THREADS}, batch->chunks, batch->dead, *wanted, runs);
    launch(job, splits_list, warp_each(wanted->most_split), *wanted, runs);
    if (gpu_ok(job))
        gpu_download(job, totals, runs.totals, sizeof *totals);
    totals->runs += totals->wholes;
    return runs;
}

/* ---- Decoding ---------------------------------------------------------------------------------------------------- */

struct sorted_runs {
    sample_run *runs;
    uint32_t *order;
    uint32_t *places; /* in that order: their lengths, and then where they go */
    uint32_t count;

    __device__ __forceinline__ sample_run &operator[](uint32_t rank) const
    {
        return runs[order[rank]];
    }
};

static __global__ void runs_measure(sorted_runs runs)
{
    if (thread_index() < runs.count)
        runs.places[thread_index()] = runs[thread_index()].end - runs[thread_index()].begin;
}

static __global__ void runs_place(sorted_runs runs, samples out)
{
    const uint32_t rank = thread_index();

    if (rank >= runs.count)
        return;
    const uint32_t row = runs[rank].row;
    runs[rank].place = runs.places[rank];
    if (rank == 0 || runs[rank - 1].row != row)
        out.begins[row] = runs.places[rank];
    if (rank + 1 == runs.count || runs[rank + 1].row != row)
        out.ends[row] = runs.places[rank + 1];
}

DEVICE_INLINE uint32_t value_flags(uint64_t bits, uint64_t before, bool skips_stale)
{
    return (bits_double(bits) < bits_double(before) ? SAMPLES_FALL : 0) |
           (skips_stale && bits == STALE_BITS ? SAMPLES_STALE : 0);
}

static __global__ void __launch_bounds__(32)
    wholes_decode(sample_runs runs, uint32_t count, bool skips_stale, samples out)
{
    __shared__ values_memory memory;

    for (uint32_t whole = blockIdx.x; whole < count; whole += gridDim.x) {
        const listed_vector listed = runs.wholes[whole];
        const vector &vector = in_global(*listed.entry).vector;
        const sample_run run = runs.runs[whole];
        int64_t *times = out.times + run.place;
        uint32_t flags = 0;

        piece_prefetch(listed.chunk, vector.values_at, vector.values_end);
        if (vector.traits & TRAIT_REGULAR_TIMES) {
            const int64_t first = vector.first_time;
            const uint64_t interval = time_offset(first, vector.last_time) / max(run.end - 1, 1);
            WARP_FOR (i, run.end)
                times[i] = time_at_offset(first, i * interval);
        } else {
            __syncwarp();
            times_decode<false>(listed.chunk, vector, memory.numbers);
            WARP_FOR (i, run.end)
                times[i] = (int64_t)memory.numbers[i];
        }
        __syncwarp();
        decoded_values values{memory};
        values.decode<false>(listed.chunk, *listed.entry);
#pragma unroll 4
        WARP_FOR (i, run.end) {
            out.values[run.place + i] = bits_double(values[i]);
            flags |= value_flags(values[i], values[max(i, 1U) - 1], skips_stale);
        }
        flags = __reduce_or_sync(WARP_ALL, flags);
        if (flags && warp_lane() == 0)
            atomicOr(&out.flags[run.row], flags);
    }
}

static __global__ void __launch_bounds__(32)
    splits_decode(sample_runs runs, uint32_t count, bool skips_stale, samples out)
{
    __shared__ values_memory memory;

    for (uint32_t split = blockIdx.x; split < count; split += gridDim.x) {
        const listed_vector listed = runs.splits[split];
        const uint32_t *run_of_row = runs.run_of_row + (size_t)split * VECTOR_ROWS,
                       rows = in_global(*listed.entry).vector.rows;

        __syncwarp();
        times_decode<false>(listed.chunk, in_global(*listed.entry).vector, memory.numbers);
        WARP_FOR (i, rows) {
            if (run_of_row[i] != NO_ROW)
                out.times[runs.runs[run_of_row[i]].place + i - runs.runs[run_of_row[i]].begin] =
                    (int64_t)memory.numbers[i];
        }
        __syncwarp();
        decoded_values values{memory};
        values.decode<false>(listed.chunk, *listed.entry);
        WARP_FOR (i, rows) {
            if (run_of_row[i] == NO_ROW)
                continue;
            const sample_run run = runs.runs[run_of_row[i]];
            const uint32_t flags = value_flags(values[i], values[max(i, run.begin + 1U) - 1], skips_stale);
            out.values[run.place + i - run.begin] = bits_double(values[i]);
            if (flags)
                atomicOr(&out.flags[run.row], flags);
        }
        lanes_rejoin();
    }
}

/* A thread to the place where a run meets the one before. */
static __global__ void runs_join(sorted_runs runs, samples out)
{
    const uint32_t rank = thread_index();

    if (rank >= runs.count || runs.places[rank] == out.begins[runs[rank].row])
        return;
    const uint32_t place = runs.places[rank];
    const uint32_t flags = (out.values[place] < out.values[place - 1] ? SAMPLES_FALL : 0) |
                           (out.times[place] < out.times[place - 1] ? SAMPLES_INTERLEAVE : 0);
    if (flags)
        atomicOr(&out.flags[runs[rank].row], flags);
}

/* A bitonic sort by a block. Every comparison of it points the same way, so the rows that would pad the series to a
 * power of two need not exist. */
DEVICE_INLINE void series_sort(int64_t *times, double *values, uint32_t count)
{
    for (uint32_t size = 2; size / 2 < count; size *= 2) {
        for (uint32_t distance = size / 2; distance > 0; distance /= 2) {
            for (uint32_t row = threadIdx.x; row < count; row += blockDim.x) {
                const uint32_t other = row ^ (distance == size / 2 ? size - 1 : distance);
                if (other > row && other < count && times[other] < times[row]) {
                    const int64_t time = times[row];
                    const double value = values[row];
                    times[row] = times[other], values[row] = values[other];
                    times[other] = time, values[other] = value;
                }
            }
            __syncthreads();
        }
    }
}

/* For one warp. It returns how many samples are left. */
DEVICE_INLINE uint32_t stale_remove(int64_t *times, double *values, uint32_t count)
{
    uint32_t kept = 0;

    for (uint32_t i = warp_lane(); i - warp_lane() < count; i += 32) {
        const int64_t time = times[min(i, count - 1)];
        const double value = i < count ? values[i] : absent();
        const uint32_t keepers = __ballot_sync(WARP_ALL, !is_absent(value));
        const uint32_t to = kept + __popc(keepers & ((1U << warp_lane()) - 1));

        __syncwarp();
        if (!is_absent(value))
            times[to] = time, values[to] = value;
        kept += __popc(keepers);
    }
    return kept;
}

/* Each block takes a share of the series. Tidying makes new neighbours, so such a series may fall. */
static __global__ void series_tidy(samples samples, uint32_t rows)
{
    for (uint32_t row = blockIdx.x; row < rows; row += gridDim.x) {
        const uint32_t flags = samples.flags[row];
        if (!(flags & (SAMPLES_INTERLEAVE | SAMPLES_STALE)))
            continue;
        const uint32_t begin = samples.begins[row], count = samples.ends[row] - begin;

        __syncthreads();
        if (flags & SAMPLES_INTERLEAVE)
            series_sort(samples.times + begin, samples.values + begin, count);
        const uint32_t kept = (flags & SAMPLES_STALE) && threadIdx.x < 32
                                  ? stale_remove(samples.times + begin, samples.values + begin, count)
                                  : count;
        if (threadIdx.x == 0) {
            samples.ends[row] = begin + kept;
            samples.flags[row] = SAMPLES_FALL;
        }
    }
}

samples gpu_runs_decode(gpu_job *job, sample_runs *runs, const samples_wanted *wanted, const run_totals *totals)
{
    constexpr uint32_t TIDYING_BLOCKS = 4096;
    auto *lists = static_cast<uint32_t *>(gpu_alloc_zeros(job, 3 * (size_t)wanted->count, sizeof(uint32_t)));
    samples out = {gpu_array<int64_t>(job, totals->points + 1), gpu_array<double>(job, totals->points + 1), lists,
                   lists ? lists + wanted->count : nullptr, lists ? lists + 2 * (size_t)wanted->count : nullptr};
    sorted_runs sorted = {runs->runs, gpu_sequence(job, totals->runs), gpu_array<uint32_t>(job, totals->runs + 1),
                          totals->runs};

    gpu_sort_pairs(job, &runs->keys, &sorted.order, sorted.count, TIME_BITS + bit_length(wanted->count - 1));
    launch(job, runs_measure, thread_each(sorted.count), sorted);
    gpu_scan(job, sorted.places, sorted.count);
    launch(job, runs_place, thread_each(sorted.count), sorted, out);
    launch(job, wholes_decode, warp_each(totals->wholes), *runs, totals->wholes, wanted->skips_stale, out);
    launch(job, splits_decode, warp_each(totals->splits), *runs, totals->splits, wanted->skips_stale, out);
    launch(job, runs_join, thread_each(sorted.count), sorted, out);
    launch(job, series_tidy, {MIN(wanted->count, TIDYING_BLOCKS), ELEMENT_THREADS}, out, wanted->count);

    const void *used[] = {sorted.places, sorted.order,     runs->keys,   runs->totals,
                          runs->runs,    runs->run_of_row, runs->splits, runs->wholes};
    for (const void *memory : used)
        gpu_free(job, memory);
    return out;
}
