/* Runs a function on the windows of a source, on the CPU. A task decodes some neighbouring series, and is done with
 * each before the next. Neighbours mostly have the same times, and so the same windows. */
#include "codec_gpu/runtime/threads.h"
#include "query/cpu/tasks.h"
#include "query/promql/cpu/executor.h"
#include "query/promql/cpu/samples.h"
#include "query/promql/ops/sliding.h"

struct scanning {
    const struct evaluator *evaluator;
    struct selector_source *source;
    const struct operation *operation;
    struct row_span rows;
    struct scan_range range;
    uint32_t task_rows;
    unsigned threads; /* for each task */
};

/* A task's room, with an element for each step. */
struct room {
    struct window *windows;
    double *factors;  /* as window_factor gives them, or absent where a window has under two samples */
    bool has_windows; /* of the last series' times */
    double *values;   /* of a row that is folded, and then the operation's scratch */
};

VECTORISED static bool values_fall(const double *values, size_t count)
{
    int64_t falls = 0;

    for (size_t i = 1; i < count; i++)
        falls |= values[i] < values[i - 1] ? -1 : 0;
    return falls != 0;
}

/* What window_extrapolate gives without drops. Adding 0 in their place turns a change of -0 into 0, as it does there.
 */
static void changes_extrapolate(const struct operation *operation, const struct window_run *run,
                                const struct room *room)
{
    const struct window *windows = room->windows;
    const double *factors = room->factors, *values = run->values;
    double *restrict out = operation->out;

    for (size_t step = 0; step < operation->steps.count; step++) {
        if (is_absent(factors[step])) {
            out[step] = absent();
            continue;
        }
        const double first = values[windows[step].begin], change = values[windows[step].end - 1] - first + 0.0;
        out[step] = __builtin_expect(window_is_near_zero(operation, first, change), false)
                        ? window_extrapolate(operation, run, windows[step], 0)
                        : change * factors[step];
    }
}

/* As samples_through, where the answer is likely to be as far from the last as that was from the one before. */
static inline uint32_t samples_through_next(const struct window_run *run, int64_t time, uint32_t last, uint32_t before)
{
    const uint32_t guess = 2 * last - before;

    return guess > 0 && guess < run->count && run->times[guess - 1] <= time && time < run->times[guess]
               ? guess
               : samples_through(run, time);
}

static void windows_find(const struct operation *operation, const struct window_run *run, const struct room *room)
{
    const bool extrapolates = function_extrapolates(operation->function);
    struct window last = {0}, before = {0};

    for (uint32_t step = 0; step < operation->steps.count; step++) {
        const int64_t time = steps_at(&operation->ends, step);
        const struct window window = {samples_through_next(run, time - operation->range, last.begin, before.begin),
                                      samples_through_next(run, time, last.end, before.end), time};
        before = last;
        room->windows[step] = last = window;
        if (extrapolates)
            room->factors[step] =
                window.end - window.begin >= 2 ? window_factor(operation, run->times, window, INFINITY) : absent();
    }
}

/* The functions that need only the ends of each window. */
static void ends_run(const struct operation *given, struct room *room)
{
    const struct operation operation = *given;
    const struct window_run run = window_run_of(&operation, 0, 0);
    const bool extrapolates = function_extrapolates(operation.function);

    if (!room->has_windows)
        windows_find(&operation, &run, room);
    room->has_windows = true;
    if (extrapolates)
        changes_extrapolate(&operation, &run, room);
    for (uint32_t step = 0; !extrapolates && step < operation.steps.count; step++)
        operation.out[step] = window_ends_value(&operation, &run, room->windows[step]);
}

VECTORISED static void row_fold(enum function function, const double *restrict values, size_t count,
                                struct fold_state *restrict states)
{
    const bool sums = function == FUNCTION_SUM || function == FUNCTION_AVG;

    for (size_t step = 0; sums && step < count; step++)
        fold_add(FUNCTION_SUM, &states[step], values[step]);
    for (size_t step = 0; !sums && step < count; step++)
        fold_add(function, &states[step], values[step]);
}

/* `row` counts from the scan's first. */
static tsdb_status row_scan(const struct scanning *scanning, uint32_t row, struct series_samples *read,
                            struct room *room)
{
    struct operation operation = *scanning->operation;
    const uint32_t steps = operation.steps.count;
    tsdb_status status = TSDB_OK;

    operation.rows = 1;
    operation.out = operation.states ? room->values : operation.out + cell_at(&operation, row, 0);
    operation.scratch = room->values + steps;
    operation.samples = (struct samples){read->times, read->values, &(uint32_t){0}, &read->count, NULL};
    room->has_windows &= read->has_same_times;
    if (operation.kind == OPERATION_WINDOW_ENDS ||
        (operation.kind == OPERATION_WINDOW_DROPS && !values_fall(read->values, read->count)))
        ends_run(&operation, room);
    else
        status = cpu_items_run(scanning->evaluator, &operation, scanning->threads);

    if (status == TSDB_OK && operation.states) {
        struct fold_state *states = operation.states + cell_at(&operation, operation.targets[row] & ~FIRST_OF_PART, 0);
        if (operation.targets[row] & FIRST_OF_PART)
            memset(states, 0, steps * sizeof *states);
        row_fold(operation.fold, room->values, steps, states);
    }
    return status;
}

static tsdb_status block_scan(const struct scanning *scanning, struct row_span rows, struct room *room)
{
    struct series_reader *reader = NULL;
    tsdb_status status = series_reader_open(scanning->evaluator, scanning->source, rows, scanning->operation,
                                            &scanning->range.places, &reader);

    for (uint32_t row = rows.first; status == TSDB_OK && row < rows.end; row++) {
        struct series_samples read;
        status = series_read(reader, row, &read);
        status = status == TSDB_OK ? row_scan(scanning, row - scanning->rows.first, &read, room) : status;
    }
    series_reader_close(reader);
    return status;
}

static codec_status task_scan(void *context, size_t task, unsigned worker)
{
    const struct scanning *scanning = context;
    const uint32_t first = scanning->rows.first + (uint32_t)task * scanning->task_rows,
                   end = first + MIN(scanning->task_rows, scanning->rows.end - first),
                   steps = scanning->operation->steps.count;
    struct room room = {array_new(steps, sizeof *room.windows), array_new(steps, sizeof *room.factors), false,
                        array_new(steps, (1 + window_scratch(scanning->operation->kind)) * sizeof *room.values)};
    tsdb_status status = room.windows && room.factors && room.values ? TSDB_OK : FAIL_NO_MEMORY();

    (void)worker;
    for (struct row_span rows = {0, first}; status == TSDB_OK && rows.end < end;) {
        rows = source_block(scanning->source, (struct row_span){rows.end, end}, READER_POINTS, 0);
        status = block_scan(scanning, rows, &room);
    }
    free(room.windows);
    free(room.factors);
    free(room.values);
    return status;
}

void cpu_scan_source(struct evaluator *evaluator, struct selector_source *source, struct row_span rows,
                     const struct operation *operation)
{
    struct scanning scanning = {evaluator, source,
                                operation, rows,
                                {0},       operation->states ? operation->part_span : source_task_rows(source, rows),
                                0};
    const uint32_t tasks = (rows.end - rows.first - 1) / scanning.task_rows + 1;

    scanning.threads = MAX(evaluator->threads / tasks, 1U);
    /* Only this thread may fetch chunks. */
    if (evaluator_note(evaluator, source_range(source, rows, operation, NULL, &scanning.range)) &&
        evaluator_note(evaluator, batch_fetch(&scanning.range)))
        evaluator_note(evaluator, parallel_for(evaluator->threads, tasks, task_scan, &scanning));
    scan_range_free(&scanning.range);
}
