/* Begins and finishes passes on the CPU. */
#include "query/cpu/work.h"

tsdb_status batch_fetch(const struct scope *batch)
{
    tsdb_status status = TSDB_OK;

    for (size_t i = 0; status == TSDB_OK && i < batch->places.count; i++)
        status = plan_fetch(batch->plan, batch->places.items[i]);
    return status;
}

tsdb_status task_visit(const struct scope *batch, size_t task, vector_visitor visit, void *context)
{
    size_t end = MIN((task + 1) * CHUNKS_PER_TASK, batch->places.count);
    tsdb_status status = TSDB_OK;

    for (size_t i = task * CHUNKS_PER_TASK; status == TSDB_OK && i < end; i++)
        status = plan_visit(batch->plan, batch->places.items[i], &batch->filter, batch->take, visit, context);
    return status;
}

static tsdb_status cpu_begin(const struct pass *pass, struct timing *timing, void **opaque, struct batch_limits *limits)
{
    enum { CACHE_LINE_COUNTERS = 8 };
    struct cpu_work *work = *opaque = calloc(1, sizeof *work);

    (void)timing;
    if (!work)
        return FAIL_NO_MEMORY();
    work->pass = pass;
    work->threads = pass->db->options.threads;
    *limits = (struct batch_limits){UINT64_MAX, pass->state_budget};
    if (pass->goal.sink != SINK_HISTOGRAM)
        return TSDB_OK;

    work->counter_stride = pass->goal.bins.count + EXTRA_COUNTERS + CACHE_LINE_COUNTERS;
    work->counters = calloc(work->threads * work->counter_stride, sizeof *work->counters);
    return work->counters ? TSDB_OK : FAIL_NO_MEMORY();
}

static tsdb_status counters_finish(const struct cpu_work *work, struct result *result)
{
    const struct goal *goal = &work->pass->goal;
    tsdb_status status = result_allocate(result, goal, goal->bins.count + EXTRA_COUNTERS);

    for (size_t i = 0; status == TSDB_OK && i < result->count; i++) {
        result->columns[0][i] = 0;
        for (unsigned thread = 0; thread < work->threads; thread++)
            result->columns[0][i] += work->counters[thread * work->counter_stride + i];
    }
    return status;
}

static tsdb_status states_finish(struct cpu_work *work, struct result *result)
{
    const struct goal *goal = &work->pass->goal;
    tsdb_status status = partials_merge(&work->partials, work->threads);

    if (status == TSDB_OK)
        status = result_allocate(result, goal, work->partials.cells.count);
    for (size_t i = 0; status == TSDB_OK && i < result->count; i++) {
        result->keys[i] = work->partials.cells.items[i];
        for (uint32_t column = 0; column < goal->output_count; column++)
            result->columns[column][i] = state_output(&work->partials.states.items[i], goal->outputs[column]);
    }
    return status;
}

static tsdb_status cpu_finish(void *opaque, struct result *result)
{
    struct cpu_work *work = opaque;

    if (work->pass->goal.sink != SINK_ROWS)
        return work->pass->goal.sink == SINK_STATES ? states_finish(work, result) : counters_finish(work, result);
    *result =
        (struct result){work->rows.count, work->rows.series, {(uint64_t *)work->rows.times, work->rows.values}, false};
    work->rows = (struct columns){0};
    return TSDB_OK;
}

static void cpu_end(void *opaque)
{
    struct cpu_work *work = opaque;

    partials_free(&work->partials);
    columns_free(&work->rows);
    free(work->counters);
    free(work);
}

const struct executor cpu_executor = {cpu_begin, cpu_fuse, cpu_gather, cpu_settle, cpu_finish, cpu_end};
