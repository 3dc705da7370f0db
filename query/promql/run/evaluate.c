/* Evaluates a node. Where its inputs would not fit the budget, it takes a few steps at a time. */
#include "query/promql/run/evaluator.h"

/* NOLINTBEGIN(misc-no-recursion): the parser limits the depth */

static struct matrix evaluate_fill(struct evaluator *evaluator, const struct node *node, struct steps steps)
{
    struct matrix out = matrix_new(evaluator, 1, steps.count * sizeof(double), false);
    struct operation operation = operation_of(evaluator, node, OPERATION_FILL, 1, steps);

    operation.out = out.values;
    operation.number = node->value;
    operation_run(evaluator, &operation);
    return out;
}

static struct matrix evaluate_table(struct evaluator *evaluator, const struct node *node, struct steps steps,
                                    struct row_span rows)
{
    const size_t bytes = steps.count * sizeof(double);
    const uint64_t first = steps.count > 0 && steps.start > node->steps.start
                               ? time_offset(node->steps.start, steps.start) / (uint64_t)steps.step
                               : 0;
    struct matrix out = matrix_new(evaluator, rows.end - rows.first, bytes, false);
    double *values = evaluator_ok(evaluator) ? array_new(out.rows, MAX(bytes, 1U)) : NULL;

    if (evaluator_ok(evaluator) && evaluator_note(evaluator, FAIL_UNLESS_ALLOCATED(values)) && values) {
        for (size_t row = 0; row < out.rows; row++)
            memcpy(values + row * steps.count, node->table.rows.items[rows.first + row].values + first, bytes);
        evaluator->executor->upload(evaluator, out.values, values, out.bytes);
    }
    free(values);
    return out;
}

static struct matrix evaluate_map(struct evaluator *evaluator, const struct node *node, struct steps steps,
                                  struct row_span rows)
{
    struct matrix inputs[MOST_INPUTS] = {{0}};
    struct operation operation = operation_of(evaluator, node, OPERATION_MAP, rows.end - rows.first, steps);

    for (int i = MOST_INPUTS; i-- > 0;) {
        if (node->inputs[i])
            inputs[i] = evaluate(evaluator, node->inputs[i], steps, i == 0 ? rows : all_rows(node->inputs[i]));
    }
    operation.a.values = operation.out = inputs[0].values;
    operation.b = (struct operand){inputs[1].values, NULL, true};
    operation.c = (struct operand){inputs[2].values, NULL, true};
    operation_run(evaluator, &operation);
    matrix_free(evaluator, inputs[1]);
    matrix_free(evaluator, inputs[2]);
    return inputs[0];
}

/* A check writes its values nowhere that matters. */
static void pairing_run(struct evaluator *evaluator, const struct node *node, unsigned index,
                        const struct matrix inputs[2], struct steps steps, double *out)
{
    const struct pairing *pairing = &node->pairings[index];
    struct operation operation = operation_of(evaluator, node, OPERATION_MAP, pairing->count, steps);
    struct matrix folded[2] = {{0}};

    for (int i = 0; i < 2; i++) {
        const struct paired_side *side = &pairing->sides[i];
        if (side->groups)
            folded[i] = matrix_fold(evaluator, node, side->fold, side->groups, inputs[side->input], steps);
        *(i ? &operation.b : &operation.a) =
            (struct operand){side->groups ? folded[i].values : inputs[side->input].values,
                             evaluator_upload(evaluator, side->rows, pairing->count, sizeof *side->rows), false};
    }
    operation.function = pairing->function;
    operation.check += (uint64_t)index << 32;
    operation.out = pairing->function == FUNCTION_FORBID_TWO ? folded[0].values : out;
    operation_run(evaluator, &operation);
    evaluator->executor->release(evaluator, operation.a.rows);
    evaluator->executor->release(evaluator, operation.b.rows);
    matrix_free(evaluator, folded[0]);
    matrix_free(evaluator, folded[1]);
}

static struct matrix evaluate_match(struct evaluator *evaluator, const struct node *node, struct steps steps)
{
    struct matrix inputs[2];

    for (int i = 0; i < 2; i++)
        inputs[i] = evaluate(evaluator, node->inputs[i], steps, all_rows(node->inputs[i]));
    struct matrix out = matrix_new(evaluator, node->labels.count, steps.count * sizeof(double), false);
    for (size_t i = 0, row = 0; evaluator_ok(evaluator) && i < node->pairing_count; i++) {
        pairing_run(evaluator, node, (unsigned)i, inputs, steps, out.values + row * steps.count);
        row += node->pairings[i].function == FUNCTION_FORBID_TWO ? 0 : node->pairings[i].count;
    }
    matrix_free(evaluator, inputs[0]);
    matrix_free(evaluator, inputs[1]);
    return out;
}

static struct matrix evaluate_whole(struct evaluator *evaluator, const struct node *node, struct steps steps,
                                    struct row_span rows)
{
    switch (node->kind) {
    case NODE_FILL:
        return evaluate_fill(evaluator, node, steps);
    case NODE_TABLE:
        return evaluate_table(evaluator, node, steps, rows);
    case NODE_WINDOWS:
        return evaluate_windows(evaluator, node, steps, rows);
    case NODE_LABELS:
        return evaluate(evaluator, node->inputs[0], steps, rows);
    case NODE_MAP:
        return evaluate_map(evaluator, node, steps, rows);
    case NODE_FOLD:
        return evaluate_fold(evaluator, node, steps);
    case NODE_GROUPS:
        return evaluate_groups(evaluator, node, steps);
    default:
        return evaluate_match(evaluator, node, steps);
    }
}

/* What a node holds besides its result. What its inputs hold while they work is their own concern. */
static double working_bytes(const struct evaluator *evaluator, const struct node *node, uint32_t steps)
{
    const struct node *input = node->inputs[0];
    const double row_bytes = (double)steps * sizeof(double);

    switch (node->kind) {
    case NODE_WINDOWS:
        return windows_bytes(evaluator, node, steps);
    case NODE_FOLD:
        return 2.0 * node->groups.count * steps * sizeof(struct fold_state) +
               (input->by_rows ? 0 : input->labels.count * row_bytes);
    case NODE_GROUPS:
        return (node->bounds ? 1.0 : 2.0) * input->labels.count * row_bytes;
    case NODE_MATCH:
        return 1.5 * ((double)input->labels.count + node->inputs[1]->labels.count) * row_bytes;
    default:
        return 0;
    }
}

struct matrix evaluate(struct evaluator *evaluator, const struct node *node, struct steps steps, struct row_span rows)
{
    if (!evaluator_ok(evaluator) || !evaluator_note(evaluator, evaluator_check(evaluator)))
        return (struct matrix){0};

    /* Parts that are hardly larger than their windows would save little memory, and repeat much work. */
    const double room = fmax((double)evaluator_room(evaluator), 2 * working_bytes(evaluator, node, 1));
    uint32_t each = steps.count;
    while (each > 1 && working_bytes(evaluator, node, each) > room)
        each -= each / 2;
    if (each == steps.count)
        return evaluate_whole(evaluator, node, steps, rows);

    struct matrix out = matrix_new(evaluator, rows.end - rows.first, steps.count * sizeof(double), false);
    for (uint32_t done = 0; evaluator_ok(evaluator) && done < steps.count; done += each) {
        const struct steps some = {steps_at(&steps, done), steps.step, MIN(each, steps.count - done)};
        struct operation paste = operation_of(evaluator, node, OPERATION_PASTE, out.rows, some);
        struct matrix part = evaluate_whole(evaluator, node, some, rows);

        paste.a.values = part.values;
        paste.out = out.values + done;
        paste.out_steps = steps.count;
        operation_run(evaluator, &paste);
        matrix_free(evaluator, part);
    }
    return out;
}

/* NOLINTEND(misc-no-recursion) */
