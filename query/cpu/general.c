/* The general path on the CPU: decodes to columns, sorts, drops overwritten points and reduces by key. */
#include "codec_gpu/cpu/sort.h"
#include "codec_gpu/cpu/vector_codec.h"
#include "codec_gpu/runtime/threads.h"
#include "query/cpu/work.h"

struct task {
    const struct scope *batch;
    bool keyed_by_slot;
    struct columns rows;
    size_t capacity;
};

static tsdb_status vector_gather(void *context, uint32_t place, const struct vector *vector, uint32_t index)
{
    struct task *task = context;
    struct columns *rows = &task->rows;
    const struct filter *filter = &task->batch->filter;
    size_t begin = rows->count, kept = begin;
    uint64_t slot = 0;
    bool wanted = false;

    (void)index;
    if (columns_reserve(rows, &task->capacity, begin + VECTOR_ROWS) != CODEC_OK)
        return TSDB_NO_MEMORY;
    if (!cpu_decode_vector(cpu_codec(), task->batch->plan->chunks.items[place].bytes, vector, rows))
        return plan_fail_vector(task->batch->plan, place);

    for (size_t row = begin; row < rows->count; row++) {
        uint64_t series = rows->series[row];
        if (row == begin || vector_is_mixed(vector))
            wanted = filter_slot(filter, series, &slot);
        rows->series[kept] = task->keyed_by_slot ? slot : series;
        rows->times[kept] = rows->times[row];
        rows->values[kept] = rows->values[row];
        kept += wanted && rows->times[row] >= filter->box.first_time && rows->times[row] <= filter->box.last_time;
    }
    rows->count = kept;
    return TSDB_OK;
}

static codec_status task_gather(void *context, size_t index, unsigned worker)
{
    struct task *task = (struct task *)context + index;

    (void)worker;
    return task_visit(task->batch, index, vector_gather, task);
}

static tsdb_status rows_append(struct cpu_work *work, const struct columns *more)
{
    struct columns *rows = &work->rows;
    tsdb_status status = columns_reserve(rows, &work->row_capacity, rows->count + more->count);

    if (status == TSDB_OK && more->count > 0) {
        memcpy(rows->series + rows->count, more->series, more->count * sizeof *rows->series);
        memcpy(rows->times + rows->count, more->times, more->count * sizeof *rows->times);
        memcpy(rows->values + rows->count, more->values, more->count * sizeof *rows->values);
        rows->count += more->count;
    }
    return status;
}

/* Runs a few tasks for each thread, so that their own columns stay small beside those they are joined into. */
static tsdb_status wave_gather(struct cpu_work *work, const struct scope *wave)
{
    struct task tasks[2 * TASKS_PER_THREAD * MAX_THREADS];
    size_t count = batch_tasks(wave);

    for (size_t i = 0; i < count; i++)
        tasks[i] = (struct task){.batch = wave, .keyed_by_slot = work->pass->goal.sink == SINK_ROWS};
    tsdb_status status = parallel_for(threads_for(work->threads, count, TASKS_PER_THREAD), count, task_gather, tasks);
    for (size_t i = 0; i < count; i++) {
        if (status == TSDB_OK)
            status = rows_append(work, &tasks[i].rows);
        columns_free(&tasks[i].rows);
    }
    return status;
}

tsdb_status cpu_gather(void *opaque, const struct scope *batch)
{
    struct cpu_work *work = opaque;
    struct scope wave = *batch;
    size_t most = (size_t)2 * TASKS_PER_THREAD * CHUNKS_PER_TASK * work->threads;
    tsdb_status status = batch_fetch(batch);

    for (size_t done = 0; status == TSDB_OK && done < batch->places.count; done += most) {
        wave.places = (chunk_places){batch->places.items + done, MIN(batch->places.count - done, most), 0};
        status = wave_gather(work, &wave);
    }
    return status;
}

static tsdb_status rows_reduce(struct cpu_work *work, const struct filter *filter)
{
    const struct goal *goal = &work->pass->goal;
    const struct columns *rows = &work->rows;
    tsdb_status status = TSDB_OK;
    uint64_t slot = 0;

    for (size_t row = 0; status == TSDB_OK && row < rows->count; row++) {
        uint64_t series = rows->series[row];
        struct full_state state;

        if (goal->details)
            state = full_state_of_point(goal->details, series, rows->times[row], rows->values[row]);
        else
            state.base = state_of_point(goal->measure, rows->times[row], rows->values[row]);
        if (row == 0 || series != rows->series[row - 1])
            filter_slot(filter, series, &slot);
        uint64_t cell = point_cell(&goal->grid, series, slot, bucket_of(goal->grid.buckets, rows->times[row]));
        status = partials_add(&work->partials, cell, &state.base);
        if (status == TSDB_OK && (row + 1) % work->pass->state_budget == 0)
            status = partials_bound(&work->partials);
    }
    return status == TSDB_OK ? partials_bound(&work->partials) : status;
}

static void rows_to_cells(struct cpu_work *work, const struct filter *filter)
{
    const struct cell_grid grid = work->pass->goal.grid;
    const struct columns rows = work->rows;
    uint64_t series = 0, slot = 0;

    for (size_t row = work->settled; row < rows.count; row++) {
        if (row == work->settled || rows.series[row] != series)
            filter_slot(filter, series = rows.series[row], &slot);
        rows.series[row] = cell_of(&grid, slot, bucket_of(grid.buckets, rows.times[row]));
    }
    work->settled = rows.count;
}

/* Sorts the rows that are not yet settled, and drops the overwritten ones. */
static tsdb_status rows_sort(struct cpu_work *work)
{
    struct columns *rows = &work->rows, sorted;
    size_t first = work->settled;

    if (rows->count == first)
        return TSDB_OK;
    struct columns fresh = {rows->series + first, rows->times + first, rows->values + first, rows->count - first};
    tsdb_status status = cpu_sort_rows(&fresh, work->threads, &sorted);
    if (first == 0) {
        columns_free(rows);
        *rows = sorted;
        work->row_capacity = sorted.count;
        return status;
    }
    rows->count = first;
    if (status == TSDB_OK)
        status = rows_append(work, &sorted);
    columns_free(&sorted);
    return status;
}

tsdb_status cpu_settle(void *opaque, const struct scope *scope)
{
    struct cpu_work *work = opaque;
    const struct goal *goal = &work->pass->goal;
    tsdb_status status = scope->take == TAKE_FUSED ? TSDB_OK : rows_sort(work);

    if (status == TSDB_OK && goal->sink == SINK_QUANTILES)
        rows_to_cells(work, &scope->filter);
    if (status != TSDB_OK || goal->sink == SINK_ROWS || goal->sink == SINK_QUANTILES)
        return status;

    if (goal->sink == SINK_STATES)
        status = rows_reduce(work, &scope->filter);
    if (goal->sink == SINK_JOINT)
        status = cpu_join(&work->counts, &work->rows);
    for (size_t row = 0; goal->sink == SINK_HISTOGRAM && row < work->rows.count; row++)
        work->counts.counters[bin_of(&goal->bins, bits_double(work->rows.values[row]))]++;
    work->rows.count = 0;
    return status;
}
