/* Evaluates the functions of windows, over a selector's samples or a subquery's values, a block of rows at a time. */
#include "engine/util/civil.h"
#include "query/promql/ops/sliding.h"
#include "query/promql/run/evaluator.h"

/* The windows of an item for a quantile. Each but the first starts from a good guess. */
#define QUANTILES_RUN 16
/* A task of fewer points takes less time than starting a thread. */
#define LEAST_TASK_POINTS 0x1p16

static enum operation_kind window_kind(enum function function)
{
    if (function <= FUNCTION_QUANTILE_OVER_TIME)
        return function == FUNCTION_QUANTILE_OVER_TIME ? OPERATION_WINDOW_QUANTILES : OPERATION_WINDOW_ENDS;
    if (function <= FUNCTION_RESETS)
        return function <= FUNCTION_INCREASE ? OPERATION_WINDOW_DROPS : OPERATION_WINDOW_CHANGES;
    if (function <= FUNCTION_AVG_OVER_TIME)
        return function <= FUNCTION_MAX_OVER_TIME ? OPERATION_WINDOW_EXTREMES : OPERATION_WINDOW_SUMS;
    return OPERATION_WINDOW_MOMENTS;
}

static struct operation windows_operation(const struct evaluator *evaluator, const struct node *node,
                                          struct steps steps)
{
    struct operation operation = operation_of(evaluator, node, window_kind(node->function), 0, steps);
    const int64_t step = node->ends.step;
    const uint64_t overlapping = step ? (uint64_t)(node->range - 1) / (uint64_t)step + 1 : steps.count;

    operation.ends = (struct steps){
        time_at_offset(node->ends.start, step ? time_offset(node->steps.start, steps.start) : 0), step, steps.count};
    operation.range = node->range;
    operation.run = operation.kind == OPERATION_WINDOW_ENDS        ? 1
                    : operation.kind == OPERATION_WINDOW_QUANTILES ? QUANTILES_RUN
                                                                   : (uint32_t)MAX(MIN(overlapping, steps.count), 1U);
    operation.columns = (steps.count + operation.run - 1) / operation.run;
    return operation;
}

/* The nanoseconds that so many windows span. */
static double windows_span(const struct node *node, uint32_t steps)
{
    return (double)node->ends.step * (MAX(steps, 1U) - 1) + (double)node->range;
}

double windows_row_bytes(const struct node *node, uint32_t steps)
{
    const double scratch = (double)window_scratch(window_kind(node->function)) * steps * sizeof(double);
    const double share = windows_span(node, steps) / windows_span(node, node->steps.count);

    if (node->source)
        return scratch + node->source->most_points * share * SAMPLE_BYTES;
    return scratch + (node->inputs[0] ? (node->inputs[0]->steps.count * share + 1) * SAMPLE_BYTES : 0);
}

double windows_bytes(const struct evaluator *evaluator, const struct node *node, uint32_t steps)
{
    const uint32_t rows = node->source    ? MIN(evaluator->threads, node->labels.count)
                          : node->by_rows ? 1
                                          : node->labels.count;

    return windows_row_bytes(node, steps) * rows;
}

/* The subquery's steps that lie within an operation's windows. */
static struct steps inner_steps(const struct node *input, const struct operation *operation)
{
    const int64_t step = input->steps.step;
    const int64_t first = floor_divide(operation->ends.start - operation->range, step) + 1,
                  last = floor_divide(steps_last(&operation->ends), step);

    return last >= first && operation->ends.count > 0 ? (struct steps){first * step, step, (uint32_t)(last - first + 1)}
                                                      : (struct steps){input->steps.start, step, 0};
}

static void samples_run(struct evaluator *evaluator, struct operation *operation)
{
    struct matrix scratch =
        matrix_new(evaluator, operation->rows,
                   (size_t)window_scratch(operation->kind) * operation->steps.count * sizeof(double), false);

    operation->scratch = scratch.values;
    operation_run(evaluator, operation);
    matrix_free(evaluator, scratch);
}

static void subquery_run(struct evaluator *evaluator, const struct node *node, struct row_span rows,
                         struct operation *operation)
{
    const struct steps steps = inner_steps(node->inputs[0], operation);
    struct operation sampling = operation_of(evaluator, node, OPERATION_TO_SAMPLES, operation->rows, steps);
    struct matrix times = matrix_new(evaluator, operation->rows, steps.count * sizeof(int64_t), false);
    struct matrix values = evaluate(evaluator, node->inputs[0], steps, rows);
    struct matrix places = matrix_new(evaluator, 2, operation->rows * sizeof(uint32_t), false);

    if (evaluator_ok(evaluator)) {
        operation->samples = (struct samples){(int64_t *)times.values, values.values, (uint32_t *)places.values,
                                              (uint32_t *)places.values + operation->rows, NULL};
        sampling.samples = operation->samples;
        sampling.columns = 1;
        operation_run(evaluator, &sampling);
        samples_run(evaluator, operation);
    }
    matrix_free(evaluator, places);
    matrix_free(evaluator, values);
    matrix_free(evaluator, times);
}

/* For one row of the samples that partial results brought. Only the CPU meets those. */
static void table_run(struct evaluator *evaluator, const struct table_row *row, struct operation *operation)
{
    operation->samples = (struct samples){row->times, row->values, &(uint32_t){0}, &(uint32_t){row->count}, NULL};
    samples_run(evaluator, operation);
}

struct matrix evaluate_windows(struct evaluator *evaluator, const struct node *node, struct steps steps,
                               struct row_span rows)
{
    struct operation operation = windows_operation(evaluator, node, steps);
    struct matrix parameter =
        node->inputs[1] ? evaluate(evaluator, node->inputs[1], steps, all_rows(node->inputs[1])) : (struct matrix){0};
    struct matrix out = matrix_new(evaluator, rows.end - rows.first, steps.count * sizeof(double), false);
    const double fitting = (double)evaluator_room(evaluator) / 2 / fmax(windows_row_bytes(node, steps.count), 1);
    const uint32_t each = node->source || !node->by_rows ? out.rows
                          : node->inputs[0]              ? (uint32_t)fmax(fmin(fitting, out.rows), 1)
                                                         : 1;
    struct row_span block = {rows.first, rows.first};

    operation.b.values = parameter.values;
    /* A subquery without rows is still evaluated, for the errors that it may have. */
    for (bool more = out.rows > 0 || node->inputs[0]; more && evaluator_ok(evaluator); more = block.end < rows.end) {
        block = (struct row_span){block.end, block.end + MIN(each, rows.end - block.end)};
        operation.rows = block.end - block.first;
        operation.out = out.values + (size_t)(block.first - rows.first) * steps.count;
        if (node->inputs[0])
            subquery_run(evaluator, node, block, &operation);
        else if (!node->source)
            table_run(evaluator, &node->table.rows.items[block.first], &operation);
        else if (steps.count > 0)
            evaluator->executor->scan(evaluator, node->source, block, &operation);
    }
    matrix_free(evaluator, parameter);
    return out;
}

void windows_fold(struct evaluator *evaluator, const struct node *node, struct steps steps, struct row_span rows,
                  const struct operation *folding)
{
    struct operation operation = windows_operation(evaluator, node, steps);
    struct matrix parameter =
        node->inputs[1] ? evaluate(evaluator, node->inputs[1], steps, all_rows(node->inputs[1])) : (struct matrix){0};

    operation.rows = rows.end - rows.first;
    operation.b.values = parameter.values;
    operation.fold = folding->function;
    operation.states = folding->states;
    operation.targets = folding->targets;
    operation.part_span = folding->part_span;
    if (evaluator_ok(evaluator) && steps.count > 0)
        evaluator->executor->scan(evaluator, node->source, rows, &operation);
    matrix_free(evaluator, parameter);
}

/* ---- Blocks of a source ------------------------------------------------------------------------------------------ */

struct row_span source_block(const struct selector_source *source, struct row_span rows, double points, double extra)
{
    struct row_span block = {rows.first, rows.first};

    do
        points -= source->points[block.end++] + extra;
    while (block.end < rows.end && points > 0);
    return block;
}

uint32_t source_task_rows(const struct selector_source *source, struct row_span rows)
{
    const double each = fmax((double)source->plan.totals.rows / source->matched->count, 1);

    return (uint32_t)ceil(fmax((double)(rows.end - rows.first) / SCAN_TASKS, LEAST_TASK_POINTS / each));
}

tsdb_status source_range(struct selector_source *source, struct row_span rows, const struct operation *operation,
                         const chunk_places *within, struct scan_range *range)
{
    const struct box box = {source->series[rows.first], source->series[rows.end - 1],
                            operation->ends.start - operation->range + 1, steps_last(&operation->ends)};
    const size_t count = within ? within->count : source->plan.chunks.count;
    tsdb_status status = TSDB_OK;

    *range = (struct scan_range){.plan = &source->plan,
                                 .filter = {.tags.count = UINT32_MAX, .metrics.count = UINT32_MAX, .box = box},
                                 .take = TAKE_ALL,
                                 .by_series = true};
    for (uint32_t i = 0; status == TSDB_OK && i < count; i++) {
        const uint32_t place = within ? within->items[i] : i;
        const struct row_span span = source->spans[place];
        if (MAX(span.first, rows.first) < MIN(span.end, rows.end) &&
            box_intersects(&plan_summary(&source->plan, place)->box, &box))
            status = LIST_PUSH(&range->places, place);
    }
    return status;
}
