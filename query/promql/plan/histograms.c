/* Plans the functions of histograms, whose buckets are the series that differ only in their bounds. */
#include "query/promql/plan/numbers.h"
#include "query/promql/plan/planner.h"

/* Between the two bounds of RANGE_LABEL, as in 0.5...1. */
#define RANGE_DIVIDER "..."

/* Classic buckets come first. */
static int by_bound(const void *left, const void *right, void *bounds)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    struct bucket_bounds own = ((const struct bucket_bounds *)bounds)[a],
                         other = ((const struct bucket_bounds *)bounds)[b];
    int order = (own.lower > other.lower) - (own.lower < other.lower) + !isnan(own.lower) - !isnan(other.lower);

    order = order != 0 ? order : (own.upper > other.upper) - (own.upper < other.upper);
    return order != 0 ? order : (a > b) - (a < b);
}

static bool range_parse(const char *text, struct bucket_bounds *bounds)
{
    const char *divider = strstr(text, RANGE_DIVIDER);
    char lower[NUMBER_LABEL_BYTES] = "";

    if (!divider || divider - text >= NUMBER_LABEL_BYTES)
        return false;
    memcpy(lower, text, (size_t)(divider - text));
    return number_of_label(lower, &bounds->lower) && number_of_label(divider + strlen(RANGE_DIVIDER), &bounds->upper) &&
           bounds->lower <= bounds->upper;
}

/* Takes a bucket's bounds out of the draft, and tells whether it has any. */
static bool bounds_take(struct label_sets *labels, uint32_t bound, uint32_t range, struct bucket_bounds *bounds)
{
    const bool is_native = draft_get(labels, bound) == SYMBOL_EMPTY;
    const char *text = symbol_text(labels, draft_get(labels, is_native ? range : bound));

    draft_set(labels, is_native ? range : bound, SYMBOL_EMPTY);
    bounds->lower = NAN;
    return is_native ? range_parse(text, bounds) : number_of_label(text, &bounds->upper) && !isnan(bounds->upper);
}

struct node *plan_buckets(struct planner *planner, const struct expression *call, struct node *input)
{
    struct label_sets *labels = &planner->labels;
    const uint32_t count = input->labels.count, bound = symbol_of(labels, BOUND_LABEL),
                   range = symbol_of(labels, RANGE_LABEL), *own = labels_read(planner, &input->labels);
    uint32_t *sets = planner_allocate(planner, count, sizeof *sets);
    struct bucket_bounds *by_row = planner_allocate(planner, 2 * (size_t)count, sizeof *by_row);

    if (!own || !sets || !by_row)
        return NULL;
    for (uint32_t row = 0; row < count && planner_goes_on(planner, row); row++) {
        draft_load(labels, own[row]);
        sets[row] = bounds_take(labels, bound, range, &by_row[row]) ? draft_save(labels) : NO_ROW;
    }
    struct groups groups = groups_by_sets(planner, sets, count);
    struct node *node = node_fold(planner, call->function, call->place, input, groups);
    if (!node)
        return NULL;
    struct bucket_bounds *bounds = by_row + count;
    for (uint32_t group = 0; group < groups.count; group++)
        qsort_r(groups.members + groups.starts[group], groups.starts[group + 1] - groups.starts[group],
                sizeof *groups.members, by_bound, by_row);
    for (uint32_t member = 0; member < groups.starts[groups.count]; member++)
        bounds[member] = by_row[groups.members[member]];
    node->kind = NODE_GROUPS;
    node->bounds = bounds;
    return node;
}
