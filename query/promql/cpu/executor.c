/* Runs PromQL's operations on the CPU's threads. */
#include "codec_gpu/runtime/threads.h"
#include "query/cpu/gather.h"
#include "query/promql/ops/items.h"
#include "query/promql/run/evaluator.h"

/* A task reads about this many values, which takes about as long as starting a thread. */
#define VALUES_PER_TASK 32768
/* A thread decodes about this many points at a time, so that they are still in its cache when it goes through their
 * windows. It takes a few chunks' worth, or it would read their directories too often. */
#define BLOCK_POINTS 262144

/* ---- Operations -------------------------------------------------------------------------------------------------- */

struct items {
    const struct evaluator *evaluator;
    const struct operation *operation;
    size_t count, each;
};

#define OPERATION_CASE(kind, item)                                                                                     \
    case kind:                                                                                                         \
        for (uint32_t column = first; column < end; column++)                                                          \
            item(&operation, row, column);                                                                             \
        break;

/* It takes a copy, so that the compiler knows that no result overwrites the operation. */
static void row_run(const struct operation *given, uint32_t row, uint32_t first, uint32_t end)
{
    const struct operation operation = *given;

    switch (operation.kind) {
        OPERATIONS(OPERATION_CASE)
    }
}

static codec_status task_run(void *context, size_t task, unsigned worker)
{
    const struct items *items = context;
    const size_t columns = items->operation->columns, end = MIN((task + 1) * items->each, items->count);

    (void)worker;
    for (size_t item = task * items->each, row = item / columns; item < end; item = ++row * columns)
        row_run(items->operation, (uint32_t)row, (uint32_t)(item - row * columns),
                (uint32_t)MIN(columns, end - row * columns));
    return evaluator_check(items->evaluator);
}

/* Roughly how many values an item reads. */
static size_t item_values(const struct operation *operation)
{
    enum { SELECTION_PASSES = 8 };
    const uint32_t last = operation->rows - 1;

    if (operation->starts)
        return (size_t)(operation->starts[last + 1] / operation->rows + 1) *
               (operation->kind == OPERATION_QUANTILE || operation->kind == OPERATION_TOP ? SELECTION_PASSES : 1);
    if (operation->kind < OPERATION_WINDOW_ENDS)
        return operation->steps.count / operation->columns + 1;
    size_t samples = 0;
    for (uint32_t row = 0; row <= last; row++)
        samples += operation->samples.ends[row] - operation->samples.begins[row];
    samples /= operation->rows;
    if (operation->kind != OPERATION_WINDOW_QUANTILES)
        return samples / operation->columns + operation->run;
    double share =
        (double)operation->range / ((double)operation->range + (double)operation->ends.step * operation->ends.count);
    return (size_t)(share * (double)samples + 1) * operation->run;
}

static tsdb_status items_run(const struct evaluator *evaluator, const struct operation *operation, unsigned threads)
{
    struct items items = {evaluator, operation, (size_t)operation->rows * operation->columns,
                          VALUES_PER_TASK / item_values(operation) + 1};
    const size_t tasks = (items.count + items.each - 1) / items.each;

    return parallel_for(threads_for(threads, tasks, TASKS_PER_THREAD), tasks, task_run, &items);
}

static void cpu_run(struct evaluator *evaluator, const struct operation *operation)
{
    evaluator_note(evaluator, items_run(evaluator, operation, evaluator->threads));
}

/* ---- Selectors --------------------------------------------------------------------------------------------------- */

/* Returns where the samples end without their stale markers. */
static uint32_t stale_remove(const struct samples *samples, uint32_t begin, uint32_t end)
{
    const uint64_t *bits = (const uint64_t *)samples->values;
    uint64_t any = 0;

    for (uint32_t i = begin; i < end; i++)
        any |= bits[i] == STALE_BITS;
    if (!any)
        return end;
    for (uint32_t i = begin; i < end; i++) {
        samples->times[begin] = samples->times[i];
        samples->values[begin] = samples->values[i];
        begin += !is_absent(samples->values[i]);
    }
    return begin;
}

static tsdb_status block_decode(const struct evaluator *evaluator, const struct scan_range *range,
                                struct grouped_rows *decoded)
{
    struct gathering gathering = {.threads = 1};
    tsdb_status status = gathering_add(&gathering, range);
    uint64_t rows = 0;

    plan_count_reads(range->plan, range->places.count);
    for (size_t i = 0; i < gathering.tasks.count; i++) {
        for (size_t run = 0; run < gathering.tasks.items[i].lengths.count; run++)
            rows += gathering.tasks.items[i].lengths.items[run];
    }
    if (status == TSDB_OK)
        status = evaluator_admit(evaluator, (double)(rows * (sizeof *decoded->times + sizeof *decoded->values)));
    if (status == TSDB_OK)
        status = gathering_decode(&gathering, range, true, decoded);
    gathering_free(&gathering);
    return status == TSDB_OK ? (tsdb_status)row_groups_order_times(decoded, 1) : status;
}

tsdb_status cpu_samples_visit(const struct evaluator *evaluator, struct selector_source *source, struct row_span rows,
                              const struct operation *operation, samples_taker take, void *context)
{
    const uint32_t count = rows.end - rows.first;
    struct grouped_rows decoded = {0};
    struct scan_range range;
    uint32_t *places = calloc(2 * (size_t)count, sizeof *places);
    tsdb_status status = source_range(source, rows, operation, &range);

    if (status == TSDB_OK)
        status = places ? evaluator_check(evaluator) : FAIL_NO_MEMORY();
    if (status == TSDB_OK)
        status = block_decode(evaluator, &range, &decoded);
    if (status == TSDB_OK && places) {
        const struct samples samples = {decoded.times, (double *)decoded.values, places, places + count};
        for (const struct row_group *group = decoded.groups.items;
             group && group < decoded.groups.items + decoded.groups.count; group++) {
            uint32_t row = series_before(source->series + rows.first, count, group->key);
            if (row < count && source->series[rows.first + row] == group->key) {
                samples.begins[row] = group->begin;
                samples.ends[row] =
                    operation_skips_stale(operation) ? stale_remove(&samples, group->begin, group->end) : group->end;
            }
        }
        status = take(context, rows, &samples);
    }
    grouped_rows_free(&decoded);
    scan_range_free(&range);
    free(places);
    return status;
}

struct scanning {
    const struct evaluator *evaluator;
    struct selector_source *source;
    const struct operation *operation;
    uint32_t first_row;
    row_list ends;
};

static tsdb_status block_run(void *context, struct row_span rows, const struct samples *samples)
{
    const struct scanning *scanning = context;
    struct operation operation = *scanning->operation;

    operation.rows = rows.end - rows.first;
    operation.out += cell_at(&operation, rows.first - scanning->first_row, 0);
    operation.samples = *samples;
    operation.scratch =
        array_new(window_scratch(operation.kind) * cell_at(&operation, operation.rows, 0), sizeof(double));
    tsdb_status status = operation.scratch
                             ? items_run(scanning->evaluator, &operation,
                                         MAX(scanning->evaluator->threads / (unsigned)scanning->ends.count, 1U))
                             : FAIL_NO_MEMORY();
    free(operation.scratch);
    return status;
}

static codec_status task_scan(void *context, size_t task, unsigned worker)
{
    const struct scanning *scanning = context;
    const struct row_span rows = {task ? scanning->ends.items[task - 1] : scanning->first_row,
                                  scanning->ends.items[task]};

    (void)worker;
    return cpu_samples_visit(scanning->evaluator, scanning->source, rows, scanning->operation, block_run, context);
}

static void cpu_scan(struct evaluator *evaluator, struct selector_source *source, struct row_span rows,
                     const struct operation *operation)
{
    struct scanning scanning = {evaluator, source, operation, rows.first, {0}};
    const double points =
        fmin(BLOCK_POINTS, (double)evaluator_room(evaluator) / evaluator->threads / (2 * sizeof(double)));
    struct scan_range range;

    /* Only this thread may fetch chunks. */
    if (evaluator_note(evaluator, source_range(source, rows, operation, &range)) &&
        evaluator_note(evaluator, batch_fetch(&range)) &&
        evaluator_note(evaluator, source_cut(source, rows, operation, points, &scanning.ends)))
        evaluator_note(evaluator, parallel_for(evaluator->threads, scanning.ends.count, task_scan, &scanning));
    scan_range_free(&range);
    free(scanning.ends.items);
}

/* ---- Memory ------------------------------------------------------------------------------------------------------ */

static void cpu_begin(struct evaluator *evaluator, struct timing *timing)
{
    (void)evaluator, (void)timing;
}

static void cpu_end(struct evaluator *evaluator)
{
    (void)evaluator;
}

static void *cpu_allocate(struct evaluator *evaluator, size_t bytes, bool zeroed)
{
    void *memory = zeroed ? calloc(bytes, 1) : array_new(bytes, 1);

    evaluator_note(evaluator, FAIL_UNLESS_ALLOCATED(memory));
    return memory;
}

static void cpu_release(struct evaluator *evaluator, const void *memory)
{
    (void)evaluator;
    free((void *)memory);
}

static void cpu_copy(struct evaluator *evaluator, void *to, const void *from, size_t bytes)
{
    (void)evaluator;
    memcpy(to, from, bytes);
}

const struct promql_executor promql_cpu_executor = {cpu_begin, cpu_end,  cpu_allocate, cpu_release,
                                                    cpu_copy,  cpu_copy, cpu_run,      cpu_scan};
