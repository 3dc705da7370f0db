/* The general path's kernels: decodes the wanted rows to columns, and later takes those to cells or bins. */
#include "codec_gpu/cuda/vector.cuh"
#include "query/cuda/counters.cuh"
#include "query/cuda/tasks.cuh"

/* Which rows are wanted: bit j is for row 32 * j + lane. Leaves the times decoded. */
DEVICE_INLINE uint32_t rows_wanted(const filter &filter, const uint8_t *chunk, const vector &vector, dead_rows dead,
                                   wide_rows &rows)
{
    uint32_t unwanted = 0, wanted = 0;
    uint64_t group_id;

    for (uint32_t i = 0; i < dead.count; i++) {
        uint32_t run = dead.runs[i], ahead = 31 - warp_lane();
        unwanted |=
            (uint32_t)(low_mask((dead_run_end(run) + ahead) / 32) & ~low_mask((dead_run_begin(run) + ahead) / 32));
    }

    if (vector_is_mixed(&vector)) {
        series_decode<false>(chunk, vector, rows);
        WARP_FOR (row, vector.rows)
            unwanted |= (uint32_t)!filter_group(&filter, rows[row], &group_id) << row / 32;
    }
    times_decode<false>(chunk, vector, rows);
    WARP_FOR (row, vector.rows) {
        int64_t time = (int64_t)rows[row];
        wanted |= (uint32_t)(time >= filter.box.first_time && time <= filter.box.last_time) << row / 32;
    }
    return wanted & ~unwanted;
}

static __global__ void __launch_bounds__(32)
    gather_count(const __grid_constant__ filter filter, task_share tasks, uint32_t *counts)
{
    __shared__ wide_rows rows;

    tasks.for_each(TASK_KEYS, [&](uint32_t index) {
        const task task = tasks.items[index];
        uint32_t count = warp_sum((uint32_t)__popc(
            rows_wanted(filter, task.chunk, in_global(*task.entry).vector, tasks.dead_of(index), rows)));
        if (warp_lane() == 0)
            counts[index] = count;
    });
}

void gpu_gather_count(gpu_job *job, const batch_view *scan, const tasks *tasks)
{
    task_share share(*tasks);

    launch(job, gather_count, share.shape(1), scan->filter, share, tasks->starts);
}

/* Writes element(row) for each wanted row, without gaps. */
template <class Element>
DEVICE_INLINE void wanted_write(uint32_t wanted, uint32_t rows, uint64_t *out, Element element)
{
    for (uint32_t done = 0; done < rows; done += 32, wanted >>= 1) {
        uint32_t writers = __ballot_sync(WARP_ALL, wanted & 1);
        if (wanted & 1)
            out[__popc(writers & ((1U << warp_lane()) - 1))] = element(done + warp_lane());
        out += __popc(writers);
    }
}

static __global__ void __launch_bounds__(32)
    gather(const __grid_constant__ filter filter, task_share tasks, bool keyed_by_group, columns out)
{
    __shared__ values_memory memory;
    wide_rows &rows = memory.numbers;

    tasks.for_each(TASK_TAKEN, [&](uint32_t index) {
        const task task = tasks.items[index];
        const vector vector = in_global(*task.entry).vector;
        uint32_t start = tasks.starts[index];
        if (start == tasks.starts[index + 1])
            return;

        uint32_t wanted = rows_wanted(filter, task.chunk, vector, tasks.dead_of(index), rows);
        wanted_write(wanted, task.rows, reinterpret_cast<uint64_t *>(out.times) + start,
                     [&](uint32_t row) { return rows[row]; });

        if (vector_is_mixed(&vector))
            series_decode<false>(task.chunk, vector, rows);
        wanted_write(wanted, task.rows, out.series + start, [&](uint32_t row) {
            uint64_t group_id = task.group_id, series = vector_is_mixed(&vector) ? rows[row] : vector.first_series;
            if (keyed_by_group && vector_is_mixed(&vector))
                filter_group(&filter, series, &group_id);
            return keyed_by_group ? group_id : series;
        });

        if (out.remainders) {
            bool any = vector.traits & TRAIT_REMAINDERS;
            __syncwarp();
            if (any)
                remainders_decode<false>(task.chunk, vector, rows);
            wanted_write(wanted, task.rows, reinterpret_cast<uint64_t *>(out.remainders) + start,
                         [&](uint32_t row) { return any ? remainder_of_stored(rows[row]) : 0; });
        }

        decoded_values values{memory};
        values.decode<false>(task.chunk, *task.entry);
        wanted_write(wanted, task.rows, out.values + start, [&](uint32_t row) { return values[row]; });
    });
}

void gpu_gather(gpu_job *job, const batch_view *scan, const tasks *tasks, bool keyed_by_group, const columns *rows)
{
    task_share share(*tasks);

    launch(job, gather, share.shape(1), scan->filter, share, keyed_by_group, *rows);
}

static __global__ void rows_to_cells(columns rows, const __grid_constant__ filter filter, cell_grid grid,
                                     uint64_t *cells)
{
    uint32_t row = thread_index();
    uint64_t group_id = 0;

    if (row >= rows.count)
        return;
    filter_group(&filter, rows.series[row], &group_id);
    cells[row] = point_cell(&grid, rows.series[row], group_id, bucket_of(grid.buckets, rows.times[row]));
}

void gpu_rows_to_cells(gpu_job *job, const columns *rows, const filter *filter, const cell_grid *grid, uint64_t *cells)
{
    launch(job, rows_to_cells, thread_each(rows->count), *rows, *filter, *grid, cells);
}

/* Enough to outweigh clearing and publishing the block's counters. */
constexpr uint32_t COUNTED_ROWS_PER_BLOCK = 16384;

static __global__ void rows_count(columns rows, buckets buckets, const __grid_constant__ bins bins,
                                  block_counters counters)
{
    uint32_t first = blockIdx.x * COUNTED_ROWS_PER_BLOCK,
             end = min(first + COUNTED_ROWS_PER_BLOCK, (uint32_t)rows.count);

    counters.open();
    for (uint32_t row = first + threadIdx.x; row < end; row += blockDim.x) {
        if (!buckets.folding.wanted_count || time_is_wanted(buckets, rows.times[row]))
            counters.add(bin_of(&bins, bits_double(rows.values[row])));
    }
    counters.close();
}

void gpu_rows_count(gpu_job *job, const columns *rows, buckets buckets, const bins *bins, uint64_t *counters)
{
    block_counters block(counters, bins->count + EXTRA_COUNTERS);

    launch(job, rows_count, {blocks_for(rows->count, COUNTED_ROWS_PER_BLOCK), ELEMENT_THREADS, block.shared_bytes()},
           *rows, buckets, *bins, block);
}
