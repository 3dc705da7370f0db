/* Evaluates aggregations. A fold takes its input a block of rows at a time where it can, so that the whole matrix of a
 * selector never exists. */
#include "query/promql/run/evaluator.h"

/* A large group is folded in parts of this many rows, so that there are enough items for all threads. */
#define PART_ROWS 64

static void groups_upload(struct evaluator *evaluator, const struct groups *groups, struct operation *operation)
{
    operation->starts = evaluator_upload(evaluator, groups->starts, groups->count + 1, sizeof *groups->starts);
    operation->members =
        evaluator_upload(evaluator, groups->members, groups->starts[groups->count], sizeof *groups->members);
}

static void groups_run(struct evaluator *evaluator, const struct groups *groups, struct operation *operation)
{
    groups_upload(evaluator, groups, operation);
    operation_run(evaluator, operation);
    evaluator->executor->release(evaluator, operation->starts);
    evaluator->executor->release(evaluator, operation->members);
}

struct fold {
    struct evaluator *evaluator;
    const struct groups *groups;
    struct operation operation; /* whose rows are the groups */
    uint32_t *next;             /* each group's first member that is not yet folded, as a distance from its first */
    struct matrix totals;
};

static struct fold fold_begin(struct evaluator *evaluator, const struct node *node, enum function function,
                              const struct groups *groups, struct steps steps)
{
    struct fold fold = {evaluator, groups, operation_of(evaluator, node, OPERATION_FINISH, groups->count, steps),
                        calloc(groups->count + 1, sizeof *fold.next),
                        matrix_new(evaluator, groups->count, steps.count * sizeof(struct fold_state), true)};

    if (evaluator_ok(evaluator))
        evaluator_note(evaluator, FAIL_UNLESS_ALLOCATED(fold.next));
    fold.operation.function = function;
    fold.operation.totals = (struct fold_state *)fold.totals.values;
    return fold;
}

/* Lists, one after another: the block's rows by group, where each part of a group starts among those, where each of
 * the block's groups starts among the parts, and those groups. */
struct block_parts {
    uint32_t *members, *part_starts, *group_starts, *groups;
    uint32_t part_count, group_count;
};

static void parts_cut(struct fold *fold, struct row_span rows, struct block_parts *parts)
{
    const struct groups *groups = fold->groups;
    uint32_t count = 0;

    for (uint32_t group = 0; group < groups->count; group++) {
        const uint32_t *own = groups->members + groups->starts[group] + fold->next[group],
                       *end = groups->members + groups->starts[group + 1];
        uint32_t taken = 0;

        parts->group_starts[parts->group_count] = parts->part_count;
        for (; own + taken < end && own[taken] < rows.end; taken++) {
            if (taken % PART_ROWS == 0)
                parts->part_starts[parts->part_count++] = count;
            parts->members[count++] = own[taken] - rows.first;
        }
        fold->next[group] += taken;
        if (taken > 0)
            parts->groups[parts->group_count++] = group;
    }
    parts->part_starts[parts->part_count] = count;
    parts->group_starts[parts->group_count] = parts->part_count;
}

/* Blocks come in the order of their rows. */
static void fold_block(struct fold *fold, struct matrix block, struct row_span rows)
{
    struct evaluator *evaluator = fold->evaluator;
    const size_t count = rows.end - rows.first, groups = MIN(count, fold->groups->count) + 1,
                 most_parts = count / PART_ROWS + groups;
    uint32_t *lists = evaluator_ok(evaluator) ? calloc(count + most_parts + 2 * groups, sizeof *lists) : NULL;

    if (!lists) {
        evaluator_note(evaluator, evaluator_ok(evaluator) ? FAIL_NO_MEMORY() : TSDB_OK);
        return;
    }
    struct block_parts parts = {
        lists, lists + count, lists + count + most_parts, lists + count + most_parts + groups, 0, 0};
    parts_cut(fold, rows, &parts);
    const uint32_t *uploaded = evaluator_upload(evaluator, lists, count + most_parts + 2 * groups, sizeof *lists);
    struct matrix states =
        matrix_new(evaluator, parts.part_count, fold->operation.steps.count * sizeof(struct fold_state), false);
    struct operation operation = fold->operation;

    if (evaluator_ok(evaluator)) {
        operation.kind = OPERATION_FOLD;
        operation.rows = parts.part_count;
        operation.a.values = block.values;
        operation.states = (struct fold_state *)states.values;
        operation.members = uploaded;
        operation.starts = uploaded + (parts.part_starts - lists);
        operation_run(evaluator, &operation);

        operation.kind = OPERATION_MERGE;
        operation.rows = parts.group_count;
        operation.starts = uploaded + (parts.group_starts - lists);
        operation.targets = uploaded + (parts.groups - lists);
        operation_run(evaluator, &operation);
    }
    matrix_free(evaluator, states);
    evaluator->executor->release(evaluator, uploaded);
    free(lists);
}

static struct matrix fold_end(struct fold *fold)
{
    struct matrix out =
        matrix_new(fold->evaluator, fold->groups->count, fold->operation.steps.count * sizeof(double), false);

    fold->operation.out = out.values;
    operation_run(fold->evaluator, &fold->operation);
    matrix_free(fold->evaluator, fold->totals);
    free(fold->next);
    return out;
}

struct matrix matrix_fold(struct evaluator *evaluator, const struct node *node, enum function function,
                          const struct groups *groups, struct matrix input, struct steps steps)
{
    if (groups->largest > 4 * PART_ROWS) {
        struct fold fold = fold_begin(evaluator, node, function, groups, steps);
        fold_block(&fold, input, (struct row_span){0, input.rows});
        return fold_end(&fold);
    }
    struct matrix out = matrix_new(evaluator, groups->count, steps.count * sizeof(double), false);
    struct operation operation = operation_of(evaluator, node, OPERATION_FOLD, groups->count, steps);

    operation.function = function;
    operation.a.values = input.values;
    operation.out = out.values;
    groups_run(evaluator, groups, &operation);
    return out;
}

struct matrix evaluate_fold(struct evaluator *evaluator, const struct node *node, struct steps steps)
{
    const struct node *input = node->inputs[0];
    const uint32_t count = input->labels.count;
    /* Half of the room is left for the block's own work. */
    const uint64_t each = MAX(evaluator_room(evaluator) / 2 / (MAX(steps.count, 1U) * sizeof(double)), 1U);

    if (!input->by_rows || count <= each) {
        struct matrix whole = evaluate(evaluator, input, steps, all_rows(input));
        struct matrix out = matrix_fold(evaluator, node, node->function, &node->groups, whole, steps);
        matrix_free(evaluator, whole);
        return out;
    }
    struct fold fold = fold_begin(evaluator, node, node->function, &node->groups, steps);
    for (struct row_span rows = {0, 0}; evaluator_ok(evaluator) && rows.end < count;) {
        rows = (struct row_span){rows.end, (uint32_t)MIN(rows.end + each, count)};
        struct matrix block = evaluate(evaluator, input, steps, rows);
        fold_block(&fold, block, rows);
        matrix_free(evaluator, block);
    }
    return fold_end(&fold);
}

struct matrix evaluate_groups(struct evaluator *evaluator, const struct node *node, struct steps steps)
{
    const bool keeps_rows = node->function == FUNCTION_TOPK || node->function == FUNCTION_BOTTOMK;
    const enum operation_kind kind = keeps_rows ? OPERATION_TOP : node->bounds ? OPERATION_BUCKETS : OPERATION_QUANTILE;
    struct operation operation = operation_of(evaluator, node, kind, node->groups.count, steps);
    struct matrix inputs[MOST_INPUTS] = {{0}};

    for (int i = MOST_INPUTS; i-- > 0;) {
        if (node->inputs[i])
            inputs[i] = evaluate(evaluator, node->inputs[i], steps, all_rows(node->inputs[i]));
    }
    struct matrix out =
        keeps_rows ? inputs[0] : matrix_new(evaluator, node->groups.count, steps.count * sizeof(double), false);
    operation.out = out.values;
    operation.a.values = inputs[0].values;
    operation.b = (struct operand){inputs[1].values, NULL, true};
    operation.c = (struct operand){inputs[2].values, NULL, true};
    operation.bounds =
        evaluator_upload(evaluator, node->bounds, node->groups.starts[node->groups.count], sizeof *node->bounds);
    groups_run(evaluator, &node->groups, &operation);
    evaluator->executor->release(evaluator, operation.bounds);
    for (int i = keeps_rows; i < MOST_INPUTS; i++)
        matrix_free(evaluator, inputs[i]);
    return out;
}
