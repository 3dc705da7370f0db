/* Quantiles on the GPU. An earlier pass has counted each cell's rows, so the values go straight to their cells' places.
 * A block then finds a cell's quantiles without sorting: it counts the values into bins, and goes on with the bin that
 * holds the wanted rank. */
#include "codec_gpu/cuda/primitives.h"
#include "query/cuda/ranges.cuh"
#include "query/cuda/tasks.cuh"

/* ---- Holding the values ------------------------------------------------------------------------------------------ */

/* A cell of more rows gets the largest block, and one for each share. */
constexpr uint32_t LARGE_CELL_ROWS = 32768;
constexpr uint32_t NO_PLACE = UINT32_MAX;
/* Values are held as ordered bits, with this for every NaN. */
constexpr int64_t HELD_NAN = INT64_MAX;

DEVICE_INLINE int64_t held_of(uint64_t bits)
{
    return isnan(bits_double(bits)) ? HELD_NAN : bits_to_ordered(bits);
}

/* Renumbers the cells in the pass's own grid, and lists the large ones. */
static __global__ void cells_prepare(gpu_held held, const uint64_t *rows, cell_grid from, cell_grid to)
{
    const uint32_t cell = thread_index();

    if (cell >= held.count)
        return;
    held.cells[cell] = cell_of(&to, cell_group(&from, held.cells[cell]), cell_bucket(&from, held.cells[cell]));
    held.starts[cell] = (uint32_t)rows[cell];
    if (rows[cell] > LARGE_CELL_ROWS)
        held.large[atomicAdd(&held.notes->large_count, 1)] = cell;
}

gpu_held gpu_held_new(gpu_job *job, const scan_spec *spec)
{
    const counted_cells &counted = spec->counted;
    auto *rows = static_cast<uint64_t *>(gpu_upload_new(job, counted.rows, counted.count, sizeof *counted.rows));
    const gpu_held held = {static_cast<uint64_t *>(gpu_upload_new(job, counted.cells, counted.count, sizeof(uint64_t))),
                           gpu_array<uint32_t>(job, counted.count + 1),
                           static_cast<uint32_t *>(gpu_alloc_zeros(job, counted.count, sizeof(uint32_t))),
                           gpu_array<uint32_t>(job, counted.all_rows / LARGE_CELL_ROWS + 1),
                           gpu_array<int64_t>(job, counted.all_rows),
                           static_cast<held_notes *>(gpu_alloc_zeros(job, 1, sizeof(held_notes))),
                           (uint32_t)counted.count};

    launch(job, cells_prepare, thread_each(held.count), held, rows, counted.grid, spec->grid);
    gpu_scan(job, held.starts, held.count);
    gpu_free(job, rows);
    return held;
}

/* Gives the index of a cell, or if it was not counted that of another. */
DEVICE_INLINE uint32_t cell_find(const gpu_held &held, uint64_t cell)
{
    uint32_t index = 0;

    for (uint32_t left = held.count; left > 1; left -= left / 2)
        index += held.cells[index + left / 2] <= cell ? left / 2 : 0;
    if (held.cells[index] != cell)
        held.notes->miscounted = 1;
    return index;
}

/* The place of some values that come after so many others of their cell. */
DEVICE_INLINE uint32_t place_within(const gpu_held &held, uint32_t index, uint32_t earlier, uint32_t rows)
{
    return (uint64_t)earlier + rows <= held.starts[index + 1] - held.starts[index] ? held.starts[index] + earlier
                                                                                   : NO_PLACE;
}

static __global__ void rows_hold(gpu_held held, const uint64_t *cells, columns rows, buckets buckets)
{
    if (thread_index() >= rows.count || !time_is_wanted(buckets, rows.times[thread_index()]))
        return;
    const uint32_t index = cell_find(held, cells[thread_index()]);
    const uint32_t place = place_within(held, index, list_place_take(held.filled, index), 1);

    if (place != NO_PLACE)
        held.values[place] = held_of(rows.values[thread_index()]);
}

void gpu_rows_hold(gpu_job *job, const gpu_held *held, const uint64_t *cells, const columns *rows, buckets buckets)
{
    launch(job, rows_hold, thread_each(rows->count), *held, cells, *rows, buckets);
}

/* Replaces each slice's cell by the place of its values. */
static __global__ void slices_place(gpu_held held, const row_range *ranges, uint32_t count, uint64_t *cells)
{
    if (thread_index() >= count)
        return;
    const uint32_t rows = ranges[thread_index()].end - ranges[thread_index()].begin;

    if (rows > 0) {
        const uint32_t index = cell_find(held, cells[thread_index()]);
        cells[thread_index()] = place_within(held, index, atomicAdd(&held.filled[index], rows), rows);
    }
}

static __global__ void RESIDENT(1, 16)
    slices_hold(task_share tasks, const row_range *ranges, const uint64_t *places, int64_t *values)
{
    __shared__ values_memory memory;

    tasks.for_each(TASK_TAKEN, [&](uint32_t index) {
        const task task = tasks.items[index];
        decoded_values decoded{memory};

        decoded.decode<false>(task.chunk, *task.entry);
        slices_for_each(tasks.starts[index], tasks.starts[index + 1], ranges,
                        [&](uint32_t slice, row_range range, bool together) {
                            const uint32_t place = range.begin < range.end ? (uint32_t)places[slice] : NO_PLACE;
#pragma unroll 4
                            for (uint32_t row = together ? warp_lane() : 0;
                                 place != NO_PLACE && range.begin + row < range.end; row += together ? 32 : 1)
                                values[place + row] = held_of(decoded[range.begin + row]);
                        });
        __syncwarp();
    });
}

void gpu_fused_hold(gpu_job *job, const gpu_held *held, const tasks *tasks, const row_range *ranges, uint64_t *cells)
{
    task_share share(*tasks);

    launch(job, slices_place, thread_each(tasks->total), *held, ranges, tasks->total, cells);
    launch(job, slices_hold, share.shape(1), share, ranges, cells, held->values);
}

/* ---- Selecting --------------------------------------------------------------------------------------------------- */

constexpr uint32_t BIN_BITS = 8, BINS = 1 << BIN_BITS;
/* So few values are ranked by comparing each with all. */
constexpr uint32_t FEW_VALUES = 64;
/* A thread gets about this many of a cell's rows, which outweigh its share of the block's waiting. */
constexpr uint32_t ROWS_PER_THREAD = 32;
constexpr unsigned MOST_THREADS = 1024, MOST_USUAL_THREADS = 256;

/* All of a cell's values from the least to the most. */
struct value_span {
    long long least, most;
    uint32_t count;

    __device__ __forceinline__ bool has(int64_t value) const
    {
        return (uint64_t)value - (uint64_t)least <= (uint64_t)most - (uint64_t)least;
    }
};

struct selection_memory {
    uint32_t bins[BINS];
    int64_t few[FEW_VALUES];
    int64_t found[2]; /* at the rank, and at the next */
    value_span span;
    uint32_t few_count, bin, bin_count, before_bin;
};

/* Bins that rise with the values, and part a span's least from its most. Bins of equal width suit most data. Those of
 * the ordered bits suit long tails, and take BIN_BITS off the span's length whatever the data. */
struct span_bins {
    int64_t least;
    double from, scale;
    uint32_t shift;
    bool by_width;

    __device__ __forceinline__ span_bins(const value_span &span, bool prefers_width)
        : least(span.least), from(ordered_double(span.least)),
          scale((BINS - 1) / (ordered_double(span.most) - ordered_double(span.least))),
          shift(max(bit_length((uint64_t)span.most - (uint64_t)span.least), BIN_BITS) - BIN_BITS),
          by_width(prefers_width && scale > 0 && isfinite(scale))
    {
    }

    __device__ __forceinline__ uint32_t of(int64_t value) const
    {
        return by_width ? __double2loint(fma(ordered_double(value) - from, scale, 0x1p52))
                        : (uint32_t)(((uint64_t)value - (uint64_t)least) >> shift);
    }
};

/* Its functions are for the whole block. */
struct cell_selector {
    selection_memory &memory;
    const int64_t *values;
    uint32_t rows;

    /* Loads several rows at a time, to hide the memory's latency. */
    template <class Visit>
    __device__ __forceinline__ void for_each(Visit visit) const
    {
        enum { AT_A_TIME = 4 };
        uint32_t row = threadIdx.x;

#pragma unroll 1
        for (; row + (AT_A_TIME - 1) * blockDim.x < rows; row += AT_A_TIME * blockDim.x) {
            int64_t loaded[AT_A_TIME];
#pragma unroll
            for (uint32_t i = 0; i < AT_A_TIME; i++)
                loaded[i] = __ldg(values + row + i * blockDim.x);
#pragma unroll
            for (int64_t value : loaded)
                visit(value);
        }
#pragma unroll 1
        for (; row < rows; row += blockDim.x)
            visit(__ldg(values + row));
    }

    /* Gives the span of the values that pass a test. If `most_count` is few, it also leaves those in `memory.few`. */
    template <class Test>
    __device__ __forceinline__ value_span span_of(uint32_t most_count, Test passes) const
    {
        value_span own = {INT64_MAX, INT64_MIN, 0};

        __syncthreads();
        if (threadIdx.x == 0)
            memory.span = own, memory.few_count = 0;
        __syncthreads();
        for_each([&](int64_t value) {
            if (!passes(value))
                return;
            own = {min(own.least, (long long)value), max(own.most, (long long)value), own.count + 1};
            if (most_count <= FEW_VALUES)
                memory.few[atomicAdd(&memory.few_count, 1)] = value;
        });
        own = {warp_min((int64_t)own.least), warp_max((int64_t)own.most), warp_sum(own.count)};
        if (warp_lane() == 0 && own.count > 0) {
            atomicMin(&memory.span.least, own.least);
            atomicMax(&memory.span.most, own.most);
            atomicAdd(&memory.span.count, own.count);
        }
        __syncthreads();
        return memory.span;
    }

    /* For the first warp. */
    __device__ __forceinline__ void bin_find(uint32_t rank) const
    {
        const uint32_t first = warp_lane() * (BINS / 32);
        uint32_t own = 0;

#pragma unroll
        for (uint32_t i = 0; i < BINS / 32; i++)
            own += memory.bins[first + i];
        uint32_t before = warp_scan(own) - own, bin = first;
        if (rank - before >= own)
            return;
        for (; rank - before >= memory.bins[bin]; bin++)
            before += memory.bins[bin];
        memory.bin = bin, memory.bin_count = memory.bins[bin], memory.before_bin = before;
    }

    /* Narrows a span to the bin that has a rank, and counts the rank from there. */
    __device__ __forceinline__ value_span narrow(value_span span, bool prefers_width, uint32_t &rank) const
    {
        const span_bins bins(span, prefers_width);

        for (uint32_t bin = threadIdx.x; bin < BINS; bin += blockDim.x)
            memory.bins[bin] = 0;
        __syncthreads();
        for_each([&](int64_t value) {
            if (span.has(value))
                atomicAdd(&memory.bins[bins.of(value)], 1);
        });
        __syncthreads();
        if (threadIdx.x < 32)
            bin_find(rank);
        __syncthreads();

        const uint32_t bin = memory.bin;
        rank -= memory.before_bin;
        return span_of(memory.bin_count, [&](int64_t value) { return bins.of(value) == bin && span.has(value); });
    }

    __device__ __forceinline__ void few_rank(uint32_t count, uint32_t rank) const
    {
        __syncthreads();
        for (uint32_t own = threadIdx.x; own < count; own += blockDim.x) {
            const int64_t value = memory.few[own];
            uint32_t earlier = 0;
            for (uint32_t other = 0; other < count; other++)
                earlier += memory.few[other] < value + (other < own);
            if (earlier - rank < 2)
                memory.found[earlier - rank] = value;
        }
        __syncthreads();
    }

    /* `span` is that of all the values but NaNs. */
    __device__ __forceinline__ uint64_t quantile(value_span span, double share) const
    {
        const quantile_place place = quantile_place_of(share, span.count);
        uint32_t rank = (uint32_t)place.below, most_count = rows;

#pragma unroll 1
        for (bool by_width = true; most_count > FEW_VALUES && span.least < span.most; by_width = !by_width) {
            span = narrow(span, by_width, rank);
            most_count = span.count;
        }
        int64_t below = span.least, above = span.least;
        if (span.least < span.most) {
            few_rank(span.count, rank);
            below = memory.found[0];
            above = rank + 1 < span.count ? memory.found[1] : below;
        }
        if (place.above > place.below && rank + 1 == span.count)
            above = span_of(UINT32_MAX, [&](int64_t value) { return value > span.most; }).least;
        return interpolated(ordered_to_bits(below), ordered_to_bits(above), place.fraction);
    }
};

/* Takes the large cells or all the others, and every gridDim.y'th share. */
static __global__ void __launch_bounds__(MOST_THREADS)
    quantiles_select(gpu_held held, bool large, const double *shares, uint32_t share_count, uint64_t *table)
{
    __shared__ selection_memory memory;

    if (large && blockIdx.x >= held.notes->large_count)
        return;
    const uint32_t cell = large ? held.large[blockIdx.x] : blockIdx.x;
    const cell_selector selector = {memory, held.values + held.starts[cell], held.starts[cell + 1] - held.starts[cell]};

    if (held.filled[cell] != selector.rows) {
        held.notes->miscounted = 1;
        return;
    }
    if (large != (selector.rows > LARGE_CELL_ROWS))
        return;
    const value_span all = selector.span_of(selector.rows, [](int64_t value) { return value != HELD_NAN; });
#pragma unroll 1
    for (uint32_t i = blockIdx.y; i < share_count; i += gridDim.y) {
        const uint64_t bits = all.count > 0 ? selector.quantile(all, shares[i]) : UNDEFINED_BITS;
        if (threadIdx.x == 0)
            table[(size_t)(i + 1) * held.count + cell] = bits;
    }
}

uint64_t *gpu_quantiles_table(gpu_job *job, const gpu_held *held, const scan_spec *spec, uint32_t *count)
{
    const uint32_t rows = (uint32_t)spec->counted.all_rows;
    const unsigned threads = 32 << bit_length(rows / held->count / (32 * ROWS_PER_THREAD));
    uint64_t *table = gpu_array<uint64_t>(job, result_words_filled(spec, held->count));
    auto *shares = static_cast<double *>(gpu_upload_new(job, spec->shares, spec->share_count, sizeof *spec->shares));
    held_notes notes = {};

    gpu_copy(job, table, held->cells, held->count * sizeof *table);
    launch(job, quantiles_select, {held->count, MIN(threads, MOST_USUAL_THREADS)}, *held, false, shares,
           spec->share_count, table);
    launch(job, quantiles_select, {{MIN(rows / LARGE_CELL_ROWS, held->count), spec->share_count}, MOST_THREADS}, *held,
           true, shares, spec->share_count, table);
    *count = gpu_download(job, &notes, held->notes, sizeof notes) && !notes.miscounted ? held->count : 0;
    return table;
}
