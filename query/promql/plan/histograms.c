/* Plans the functions of classic histograms, whose buckets are the series that differ only in the label `le`. */
#include "query/promql/plan/numbers.h"
#include "query/promql/plan/planner.h"

static int by_bound(const void *left, const void *right, void *bounds)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    double own = ((const double *)bounds)[a], other = ((const double *)bounds)[b];

    return own != other ? (own > other) - (own < other) : (a > b) - (a < b);
}

struct node *plan_buckets(struct planner *planner, const struct expression *call, struct node *input)
{
    struct label_sets *labels = &planner->labels;
    const uint32_t count = input->labels.count, le = symbol_of(labels, "le"),
                   *own = labels_read(planner, &input->labels);
    uint32_t *sets = planner_allocate(planner, count, sizeof *sets);
    double *by_row = planner_allocate(planner, 2 * (size_t)count, sizeof *by_row);

    if (!own || !sets || !by_row)
        return NULL;
    for (uint32_t row = 0; row < count && planner_goes_on(planner, row); row++) {
        draft_load(labels, own[row]);
        bool is_bucket =
            number_of_label(symbol_text(labels, draft_get(labels, le)), &by_row[row]) && !isnan(by_row[row]);
        draft_set(labels, le, SYMBOL_EMPTY);
        sets[row] = is_bucket ? draft_save(labels) : NO_ROW;
    }
    struct groups groups = groups_by_sets(planner, sets, count);
    struct node *node = node_fold(planner, call->function, call->place, input, groups);
    if (!node)
        return NULL;
    double *bounds = by_row + count;
    for (uint32_t group = 0; group < groups.count; group++)
        qsort_r(groups.members + groups.starts[group], groups.starts[group + 1] - groups.starts[group],
                sizeof *groups.members, by_bound, by_row);
    for (uint32_t member = 0; member < groups.starts[groups.count]; member++)
        bounds[member] = by_row[groups.members[member]];
    node->kind = NODE_GROUPS;
    node->bounds = bounds;
    return node;
}
