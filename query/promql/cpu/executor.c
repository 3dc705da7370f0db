/* Runs PromQL's operations on the CPU's threads. */
#include "query/promql/cpu/executor.h"

#include "codec_gpu/runtime/threads.h"
#include "query/cpu/tasks.h"
#include "query/promql/ops/items.h"

/* A task reads about this many values, which takes about as long as starting a thread. */
#define VALUES_PER_TASK 32768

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

CODEC_INLINE void arithmetic_loop(enum function function, const double *left, const double *right, size_t count,
                                  double *out)
{
    for (size_t i = 0; i < count; i++) {
        const double result = function_apply(function, left[i], right[i], 0);
        const bool has_left = !is_absent(left[i]), has_right = !is_absent(right[i]);
        out[i] = !has_left || !has_right ? absent() : isnan(result) ? bits_double(NAN_BITS) : result;
    }
}

/* The four commonest operators have loops of their own. Returns false if an operand has no such row. */
CODEC_INLINE bool arithmetic_run(const struct operation *operation, uint32_t row, uint32_t first, uint32_t end)
{
    const double *left = operand_row(operation, operation->swapped ? &operation->b : &operation->a, row),
                 *right = operand_row(operation, operation->swapped ? &operation->a : &operation->b, row);
    double *out = operation->out + cell_at(operation, row, first);

    if (!left || !right)
        return false;
    if (operation->function == FUNCTION_ADD)
        arithmetic_loop(FUNCTION_ADD, left + first, right + first, end - first, out);
    else if (operation->function == FUNCTION_SUBTRACT)
        arithmetic_loop(FUNCTION_SUBTRACT, left + first, right + first, end - first, out);
    else if (operation->function == FUNCTION_MULTIPLY)
        arithmetic_loop(FUNCTION_MULTIPLY, left + first, right + first, end - first, out);
    else
        arithmetic_loop(FUNCTION_DIVIDE, left + first, right + first, end - first, out);
    return true;
}

/* It takes a copy, so that the compiler knows that no result overwrites the operation. */
VECTORISED static void row_run(const struct operation *given, uint32_t row, uint32_t first, uint32_t end)
{
    const struct operation operation = *given;

    if (operation.kind == OPERATION_MAP && operation.function <= FUNCTION_DIVIDE &&
        arithmetic_run(&operation, row, first, end))
        return;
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

tsdb_status cpu_items_run(const struct evaluator *evaluator, const struct operation *operation, unsigned threads)
{
    struct items items = {evaluator, operation, (size_t)operation->rows * operation->columns,
                          VALUES_PER_TASK / item_values(operation) + 1};
    const size_t tasks = (items.count + items.each - 1) / items.each;

    return parallel_for(threads_for(threads, tasks, TASKS_PER_THREAD), tasks, task_run, &items);
}

static void cpu_run(struct evaluator *evaluator, const struct operation *operation)
{
    evaluator_note(evaluator, cpu_items_run(evaluator, operation, evaluator->threads));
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

const struct promql_executor promql_cpu_executor = {cpu_begin, cpu_end, cpu_allocate,    cpu_release, cpu_copy,
                                                    cpu_copy,  cpu_run, cpu_scan_source, true};
