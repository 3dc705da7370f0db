/* Evaluates aggregations. A fold takes its input a block of rows at a time where it can, so that the whole matrix of a
 * selector never exists. */
#include "query/promql/run/evaluator.h"

/* A large group is folded in parts of this many rows, so that there are enough items for all threads. */
#define PART_ROWS 64
/* A scan folds its windows itself only if a part has so many rows on average, and so its states take less room. */
#define LEAST_MEAN_PART_ROWS (sizeof(struct fold_state) / sizeof(double))
/* However many groups there are, a scan that folds keeps this many tasks for the threads to share. */
#define LEAST_SCAN_TASKS (SCAN_TASKS / 2)

static void groups_upload(struct evaluator *evaluator, const struct groups *groups, struct operation *operation)
{
    operation->grouped = groups->starts[groups->count];
    operation->largest = groups->largest;
    operation->starts = evaluator_upload(evaluator, groups->starts, groups->count + 1, sizeof *groups->starts);
    operation->members = evaluator_upload(evaluator, groups->members, operation->grouped, sizeof *groups->members);
}

static void groups_release(struct evaluator *evaluator, const struct operation *operation)
{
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
    size_t words; /* of all the lists */
};

/* Blocks come in the order of their rows. A part has up to `most` rows, and ends at each multiple of `span`. The
 * caller frees the members. */
static bool parts_cut(const struct fold *fold, struct row_span rows, uint32_t most, uint32_t span,
                      struct block_parts *parts)
{
    const struct groups *groups = fold->groups;
    const size_t count = rows.end - rows.first, most_groups = MIN(count, groups->count) + 1,
                 most_parts = MIN(count + 1, count / most + most_groups * (count / span + 1)),
                 words = count + most_parts + 2 * most_groups;
    uint32_t *lists = evaluator_ok(fold->evaluator) ? calloc(words, sizeof *lists) : NULL, listed = 0;

    *parts = (struct block_parts){0};
    if (!lists) {
        evaluator_note(fold->evaluator, evaluator_ok(fold->evaluator) ? FAIL_NO_MEMORY() : TSDB_OK);
        return false;
    }
    *parts = (struct block_parts){
        lists, lists + count, lists + count + most_parts, lists + count + most_parts + most_groups, 0, 0, words};
    for (uint32_t group = 0; group < groups->count; group++) {
        const uint32_t *first = groups->members + groups->starts[group] + fold->next[group], *own = first,
                       *end = groups->members + groups->starts[group + 1];

        parts->group_starts[parts->group_count] = parts->part_count;
        while (own < end && *own < rows.end) {
            const uint64_t limit = MIN(rows.first + ((uint64_t)(*own - rows.first) / span + 1) * span, rows.end);
            parts->part_starts[parts->part_count++] = listed;
            for (const uint32_t *last = own + MIN(end - own, (ptrdiff_t)most); own < last && *own < limit; own++)
                lists[listed++] = *own - rows.first;
        }
        if (own > first)
            parts->groups[parts->group_count++] = group;
    }
    parts->part_starts[parts->part_count] = listed;
    parts->group_starts[parts->group_count] = parts->part_count;
    return true;
}

static struct matrix states_new(struct fold *fold, const struct block_parts *parts)
{
    return matrix_new(fold->evaluator, parts->part_count, fold->operation.steps.count * sizeof(struct fold_state),
                      false);
}

/* Folds a block into the parts' states, unless it is NULL and they are ready, and merges those into the totals. */
static void parts_fold(struct fold *fold, const struct block_parts *parts, const double *block, struct matrix states)
{
    struct evaluator *evaluator = fold->evaluator;
    const uint32_t *uploaded = evaluator_upload(evaluator, parts->members, parts->words, sizeof *uploaded);
    struct operation operation = fold->operation;

    if (evaluator_ok(evaluator)) {
        operation.kind = OPERATION_FOLD;
        operation.rows = block ? parts->part_count : 0;
        operation.a.values = block;
        operation.states = (struct fold_state *)states.values;
        operation.members = uploaded;
        operation.starts = uploaded + (parts->part_starts - parts->members);
        operation_run(evaluator, &operation);

        operation.kind = OPERATION_MERGE;
        operation.rows = parts->group_count;
        operation.starts = uploaded + (parts->group_starts - parts->members);
        operation.targets = uploaded + (parts->groups - parts->members);
        operation_run(evaluator, &operation);
    }
    for (uint32_t i = 0; i < parts->group_count; i++)
        fold->next[parts->groups[i]] +=
            parts->part_starts[parts->group_starts[i + 1]] - parts->part_starts[parts->group_starts[i]];
    matrix_free(evaluator, states);
    evaluator->executor->release(evaluator, uploaded);
}

static void fold_block(struct fold *fold, struct matrix block, struct row_span rows)
{
    struct block_parts parts;

    if (parts_cut(fold, rows, PART_ROWS, UINT32_MAX, &parts))
        parts_fold(fold, &parts, block.values, states_new(fold, &parts));
    free(parts.members);
}

/* Tells the scan which part each row belongs to, and merges the states that it leaves. */
static void parts_scan(struct fold *fold, const struct node *windows, struct row_span rows, uint32_t span,
                       const struct block_parts *parts)
{
    struct evaluator *evaluator = fold->evaluator;
    struct operation folding = fold->operation;
    const struct matrix states = states_new(fold, parts),
                        room = matrix_new(evaluator, rows.end - rows.first, sizeof(uint32_t), false);
    uint32_t *targets = (uint32_t *)room.values;

    for (uint32_t part = 0; targets && part < parts->part_count; part++) {
        for (uint32_t i = parts->part_starts[part]; i < parts->part_starts[part + 1]; i++)
            targets[parts->members[i]] = part | (i == parts->part_starts[part] ? FIRST_OF_PART : 0);
    }
    folding.states = (struct fold_state *)states.values;
    folding.targets = targets;
    folding.part_span = span;
    windows_fold(evaluator, windows, folding.steps, rows, &folding);
    matrix_free(evaluator, room);
    parts_fold(fold, parts, NULL, states);
}

/* Has the scan of a source fold each row as soon as it has its values, so that they never leave the processor's cache.
 * Each task has states of its own, so it takes fewer tasks for many groups. Returns false if the states would still
 * take more room than the rows. */
static bool fold_scan(struct fold *fold, const struct node *windows, struct row_span rows)
{
    const uint32_t count = rows.end - rows.first,
                   wanted =
                       (uint32_t)MIN((uint64_t)fold->groups->count * PART_ROWS, (count - 1) / LEAST_SCAN_TASKS + 1),
                   span = MAX(source_task_rows(windows->source, rows), wanted);
    struct block_parts parts;
    const bool pays =
        parts_cut(fold, rows, UINT32_MAX, span, &parts) && parts.part_count * LEAST_MEAN_PART_ROWS <= count;

    if (pays)
        parts_scan(fold, windows, rows, span, &parts);
    free(parts.members);
    return pays;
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
    groups_upload(evaluator, groups, &operation);
    operation_run(evaluator, &operation);
    groups_release(evaluator, &operation);
    return out;
}

/* Gives the windows of a source if those are all that a fold takes, and a scan can fold them at once. Otherwise NULL.
 */
static const struct node *folded_windows(const struct evaluator *evaluator, const struct node *node, struct steps steps)
{
    const struct node *input = node->inputs[0];

    while (input->kind == NODE_LABELS)
        input = input->inputs[0];
    return evaluator->executor->scan_folds && input->source && input->labels.count > 0 &&
                   node->groups.starts[node->groups.count] == input->labels.count &&
                   windows_bytes(evaluator, input, steps.count) <= (double)evaluator_room(evaluator) / 2
               ? input
               : NULL;
}

struct matrix evaluate_fold(struct evaluator *evaluator, const struct node *node, struct steps steps)
{
    const struct node *input = node->inputs[0], *windows = folded_windows(evaluator, node, steps);
    const uint32_t count = input->labels.count;
    /* Half of the room is left for the block's own work. */
    const uint64_t fitting = MAX(evaluator_room(evaluator) / 2 / (MAX(steps.count, 1U) * sizeof(double)), 1U);
    /* A scan that folds holds only its tasks' states. If those fit, it takes all the rows as one block. */
    const uint64_t each =
        windows && (uint64_t)node->groups.count * SCAN_TASKS * LEAST_MEAN_PART_ROWS <= fitting ? count : fitting;

    if (!windows && (!input->by_rows || count <= each)) {
        struct matrix whole = evaluate(evaluator, input, steps, all_rows(input));
        struct matrix out = matrix_fold(evaluator, node, node->function, &node->groups, whole, steps);
        matrix_free(evaluator, whole);
        return out;
    }
    struct fold fold = fold_begin(evaluator, node, node->function, &node->groups, steps);
    for (struct row_span rows = {0, 0}; evaluator_ok(evaluator) && rows.end < count;) {
        rows = (struct row_span){rows.end, (uint32_t)MIN(rows.end + each, count)};
        if (windows && fold_scan(&fold, windows, rows))
            continue;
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
    struct matrix by_step = {0};

    groups_upload(evaluator, &node->groups, &operation);
    operation.a.values = inputs[0].values;
    if (kind != OPERATION_BUCKETS) {
        struct operation transposing = operation;
        by_step = matrix_new(evaluator, steps.count, operation.grouped * sizeof(double), false);
        transposing.kind = OPERATION_TRANSPOSE;
        transposing.rows = steps.count;
        transposing.columns = operation.grouped;
        transposing.starts = NULL;
        operation.a.values = transposing.out = by_step.values;
        operation_run(evaluator, &transposing);
    }
    operation.out = out.values;
    operation.b = (struct operand){inputs[1].values, NULL, true};
    operation.c = (struct operand){inputs[2].values, NULL, true};
    operation.bounds = evaluator_upload(evaluator, node->bounds, operation.grouped, sizeof *node->bounds);
    operation_run(evaluator, &operation);
    groups_release(evaluator, &operation);
    evaluator->executor->release(evaluator, operation.bounds);
    matrix_free(evaluator, by_step);
    for (int i = keeps_rows; i < MOST_INPUTS; i++)
        matrix_free(evaluator, inputs[i]);
    return out;
}
