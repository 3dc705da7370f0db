/* Groups rows by their labels, and merges those that look alike. */
#include "query/promql/plan/planner.h"

struct name_list names_of(struct planner *planner, const struct label_list *list)
{
    uint32_t *names = planner_allocate(planner, list->count + 1, sizeof *names);
    bool has_bound = false, has_range = false;
    size_t count = 0;

    for (; names && count < list->count; count++) {
        names[count] = symbol_of(&planner->labels, list->names[count]);
        has_bound |= strcmp(list->names[count], BOUND_LABEL) == 0;
        has_range |= strcmp(list->names[count], RANGE_LABEL) == 0;
    }
    if (has_bound && !has_range)
        names[count++] = symbol_of(&planner->labels, RANGE_LABEL);
    return (struct name_list){names, count, list->inverted};
}

static void members_list(struct groups *groups, const uint32_t *sets, uint32_t count)
{
    for (uint32_t row = 0; row < count; row++) {
        if (sets[row] != NO_ROW) {
            groups->sets[groups->of_row[row]] = sets[row];
            groups->starts[groups->of_row[row] + 2]++;
        }
    }
    for (uint32_t group = 0; group < groups->count; group++) {
        groups->largest = MAX(groups->largest, groups->starts[group + 2]);
        groups->starts[group + 2] += groups->starts[group + 1];
    }
    for (uint32_t row = 0; row < count; row++) {
        if (sets[row] != NO_ROW)
            groups->members[groups->starts[groups->of_row[row] + 1]++] = row;
    }
}

struct groups groups_by_sets(struct planner *planner, const uint32_t *sets, uint32_t count)
{
    struct groups groups = {.of_row = planner_allocate(planner, 2 * (size_t)count, sizeof(uint32_t))};

    if (!groups.of_row || !sets)
        return (struct groups){0};
    uint32_t *numbers = calloc(planner->labels.sets.count, sizeof *numbers); /* by set: one more than its group */
    planner_note(planner, FAIL_UNLESS_ALLOCATED(numbers));
    for (uint32_t row = 0; numbers && row < count; row++) {
        if (sets[row] != NO_ROW && numbers[sets[row]] == 0)
            numbers[sets[row]] = ++groups.count;
        groups.of_row[row] = sets[row] == NO_ROW ? NO_ROW : numbers[sets[row]] - 1;
    }
    free(numbers);
    groups.members = groups.of_row + count;
    groups.sets = planner_allocate(planner, groups.count, sizeof *groups.sets);
    groups.starts = planner_allocate(planner, groups.count + 1, sizeof *groups.starts);
    if (!groups.sets || !groups.starts)
        return (struct groups){0};
    members_list(&groups, sets, count);
    return groups;
}

struct groups groups_by_names(struct planner *planner, struct row_labels *labels, const struct name_list *list)
{
    uint32_t *sets = planner_allocate(planner, labels->count, sizeof *sets);

    if (!sets || labels->count == 0 || (list->count == 0 && !list->inverted))
        return groups_by_sets(planner, sets, labels->count);
    if (!labels->sets && !list->inverted && list->count <= TSDB_KEYS_MAX) {
        labels_keep_stored(planner, labels, list, sets);
        return groups_by_sets(planner, sets, labels->count);
    }
    const uint32_t *own = labels_read(planner, labels);
    for (uint32_t row = 0; own && row < labels->count && planner_goes_on(planner, row); row++) {
        draft_load(&planner->labels, own[row]);
        draft_keep(&planner->labels, list);
        if (list->inverted)
            draft_set(&planner->labels, SYMBOL_NAME, SYMBOL_EMPTY);
        sets[row] = draft_save(&planner->labels);
    }
    return groups_by_sets(planner, sets, labels->count);
}

struct node *node_fold(struct planner *planner, enum function function, size_t place, struct node *input,
                       struct groups groups)
{
    struct node *node = node_new(planner, NODE_FOLD, function, place, input);

    if (node) {
        node->groups = groups;
        node->labels = (struct row_labels){.count = groups.count, .sets = groups.sets};
    }
    return node;
}

static struct node *node_labelled(struct planner *planner, size_t place, struct node *input, struct row_labels labels)
{
    struct node *node = node_new(planner, NODE_LABELS, FUNCTION_COPY, place, input);

    if (node)
        node->labels = labels;
    return node;
}

struct node *node_relabel(struct planner *planner, size_t place, struct node *input, const uint32_t *sets)
{
    if (!input || !planner_ok(planner))
        return NULL;
    struct groups groups = groups_by_sets(planner, sets, input->labels.count);

    return groups.largest > 1
               ? node_fold(planner, FUNCTION_SOLE, place, input, groups)
               : node_labelled(planner, place, input, (struct row_labels){.count = input->labels.count, .sets = sets});
}

struct node *node_drop_metric(struct planner *planner, size_t place, struct node *input)
{
    if (!input || !planner_ok(planner))
        return NULL;
    struct row_labels *labels = &input->labels;
    if (labels->nameless || labels->count == 0)
        return input;
    if (labels->stored && labels_need_only_tags(planner, labels))
        return node_labelled(
            planner, place, input,
            (struct row_labels){
                .count = labels->count, .stored = labels->stored, .nameless = true, .matched = labels->matched});

    const uint32_t *named = labels_read(planner, labels);
    uint32_t *sets = planner_allocate(planner, labels->count, sizeof *sets);
    for (uint32_t row = 0; named && sets && row < labels->count && planner_goes_on(planner, row); row++) {
        draft_load(&planner->labels, named[row]);
        draft_drop_metric(&planner->labels);
        sets[row] = draft_save(&planner->labels);
    }
    struct node *node = node_relabel(planner, place, input, sets);
    if (node) {
        node->labels.nameless = true;
        node->labels.named = node->kind == NODE_LABELS ? named : NULL;
    }
    return node;
}
