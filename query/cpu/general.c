/* The general path on the CPU: groups rows by series, drops overwritten points and gives the rest to the sink. */
#include "codec_gpu/runtime/threads.h"
#include "query/cpu/bucket_walk.h"
#include "query/cpu/fences.h"
#include "query/cpu/reduce.h"
#include "query/cpu/work.h"

/* About 0.1 ms of work. Tasks, not threads, fix the order in which sums are merged. */
#define ROWS_PER_TASK 32768

/* A wave is some sorted rows that are reduced together. After each wave, the states are checked against the budget. */
struct wave {
    struct cpu_work *work;
    const struct filter *filter;
    const struct grouped_rows *rows;
    size_t begin, end;
    struct state_list *outputs; /* one for each task */
};

static tsdb_status part_reduce(const struct wave *wave, struct row_group part, struct state_list *states)
{
    const struct scan_spec *spec = &wave->work->pass->spec;
    const struct grouped_rows *rows = wave->rows;
    struct bucket_walk walk = {.buckets = spec->grid.buckets};
    int64_t reach = fences_reach(&wave->work->fences, part.key, rows->times[part.begin]);
    tsdb_status status = TSDB_OK;
    uint64_t group_id = 0;

    filter_group(wave->filter, part.key, &group_id);
    for (uint32_t row = part.begin; status == TSDB_OK && row < part.end;) {
        struct slice slice = walk_slice(&walk, rows->times, row, row + MIN(part.end - row, VECTOR_ROWS));
        if (rows->times[row] > reach)
            reach = fences_reach(&wave->work->fences, part.key, rows->times[row]);
        while (rows->times[slice.end - 1] > reach)
            slice.end--;
        uint64_t cell = point_cell(&spec->grid, part.key, group_id, slice.bucket);
        struct state base = spec->measure == MEASURE_TIMES
                                ? state_of_times(rows->times[row], rows->times[slice.end - 1], slice.end - row)
                                : bits_reduce(rows->values + row, slice.end - row, spec->measure);
        row = slice.end;
        if (!spec->details) {
            status = state_list_add(states, cell, &base);
            continue;
        }
        struct full_state full = details_reduce(rows->values, rows->remainders,
                                                &(struct row_times){.times = rows->times}, slice, base, spec->details);
        full.first.time = rows->times[full.first.present ? full.first.time : slice.begin];
        full.last.time = rows->times[full.last.present ? full.last.time : slice.begin];
        status = state_list_add(states, cell, &full.base);
    }
    return status;
}

static codec_status task_reduce(void *context, size_t index, unsigned worker)
{
    const struct wave *wave = context;
    const struct cpu_work *work = wave->work;
    const struct scan_spec *spec = &work->pass->spec;
    const struct grouped_rows *rows = wave->rows;
    size_t begin = wave->begin + index * ROWS_PER_TASK, end = MIN(begin + ROWS_PER_TASK, wave->end);
    struct state_list states = wave->outputs[index]; /* kept apart from the other tasks' while it is being written */
    tsdb_status status = TSDB_OK;

    for (size_t i = row_groups_seek(rows, begin);
         status == TSDB_OK && i < rows->groups.count && rows->groups.items[i].begin < end; i++) {
        struct row_group part = rows->groups.items[i];
        part.begin = (uint32_t)MAX(part.begin, begin);
        part.end = (uint32_t)MIN(part.end, end);
        if (spec->sink == SINK_STATES)
            status = part_reduce(wave, part, &states);
        else if (spec->sink == SINK_JOINT)
            status = cpu_join(&work->counts, rows, i, part, cell_counts_of(&work->counts, worker), &states);
        else
            bits_count(&spec->bins, rows->values + part.begin, part.end - part.begin,
                       cell_counts_of(&work->counts, worker));
    }
    wave->outputs[index] = states;
    return status;
}

static tsdb_status rows_reduce(struct cpu_work *work, const struct filter *filter, const struct grouped_rows *rows)
{
    bool sparse = scan_spec_is_sparse(&work->pass->spec);
    unsigned threads = work->counts.counters ? work->counts.threads : work->threads;
    struct wave wave = {work, filter, rows, 0, 0, NULL};
    tsdb_status status = TSDB_OK;

    if ((work->pass->spec.details & DETAIL_DELTAS) && !work->fences.series)
        status = fences_find(&work->cell_states, &work->pass->spec.grid, &work->fences);
    for (; status == TSDB_OK && wave.begin < rows->count; wave.begin = wave.end) {
        wave.end = MIN(wave.begin + MAX(work->pass->state_budget, 1), rows->count);
        size_t tasks = (wave.end - wave.begin + ROWS_PER_TASK - 1) / ROWS_PER_TASK;
        status = cell_states_extend(sparse ? &work->counts.sparse : &work->cell_states, tasks, &wave.outputs);
        if (status == TSDB_OK)
            status = parallel_for(threads_for(threads, tasks, TASKS_PER_THREAD), tasks, task_reduce, &wave);
        if (status == TSDB_OK)
            status = sparse ? cell_counts_bound(&work->counts) : cell_states_bound(&work->cell_states);
    }
    return status;
}

tsdb_status cpu_gather(void *opaque, const struct scan_range *batch)
{
    struct cpu_work *work = opaque;

    return gathering_add(&work->gathering, batch);
}

tsdb_status cpu_settle(void *opaque, const struct scan_range *range)
{
    struct cpu_work *work = opaque;
    const struct scan_spec *spec = &work->pass->spec;
    bool any_order = spec->sink == SINK_QUANTILES && range->take == TAKE_FUSED && spec->grid.buckets.width == 0;
    struct grouped_rows rows;
    tsdb_status status = gathering_decode(&work->gathering, range, !any_order, &rows);

    if (status == TSDB_OK && !any_order)
        status = row_groups_order_times(&rows, work->threads);
    if (status == TSDB_OK && spec->sink == SINK_ROWS)
        status = row_groups_to_columns(&rows, work->threads,
                                       &work->rows); /* A read gathers all of its rows before this one call. */
    else if (status == TSDB_OK && spec->sink == SINK_QUANTILES)
        status = held_values_take(&work->held, &rows, &range->filter, &spec->grid);
    else if (status == TSDB_OK)
        status = rows_reduce(work, &range->filter, &rows);
    grouped_rows_free(&rows);
    return status;
}
