/* Plans each kind of expression. */
#include "query/promql/ops/values.h"
#include "query/promql/plan/planner.h"

/* NOLINTBEGIN(misc-no-recursion): the parser limits the depth */

static struct node *node_map(struct planner *planner, enum function function, size_t place, struct node *input)
{
    return node_new(planner, NODE_MAP, function, place, input);
}

/* Folds all of a vector's rows into one, which exists even if they are none. */
static struct node *node_fold_all(struct planner *planner, enum function function, size_t place, struct node *input)
{
    if (!input)
        return NULL;
    struct groups groups = groups_by_names(planner, &input->labels, &(struct name_list){0});

    /* The spare elements of the arrays describe an empty group without labels. */
    groups.count = 1;
    return node_fold(planner, function, place, input, groups);
}

/* The result has the labels that a selector asks for by equality, unless a later matcher names them again. */
static struct node *plan_absent(struct planner *planner, const struct expression *call, struct node *input)
{
    const struct expression *selector = call->arguments[0];
    struct label_sets *labels = &planner->labels;
    struct node *node =
        node_map(planner, FUNCTION_ABSENT, call->place, node_fold_all(planner, FUNCTION_GROUP, call->place, input));
    uint32_t *set = planner_allocate(planner, 1, sizeof *set);

    draft_load(labels, EMPTY_SET);
    for (size_t i = 0; selector->kind == EXPRESSION_SELECTOR && i < selector->matcher_count; i++) {
        const tsdb_matcher *matcher = &selector->matchers[i];
        bool is_first = matcher->op == TSDB_MATCH_EQUAL;
        for (const tsdb_matcher *earlier = selector->matchers; earlier < matcher; earlier++)
            is_first &= earlier->op != TSDB_MATCH_EQUAL || strcmp(earlier->label, matcher->label) != 0;
        draft_set(labels, symbol_of(labels, matcher->label),
                  is_first ? symbol_of(labels, matcher->value) : SYMBOL_EMPTY);
    }
    draft_set(labels, SYMBOL_NAME, SYMBOL_EMPTY);
    if (set)
        *set = draft_save(labels);
    return node_relabel(planner, call->place, node, set);
}

static struct node *plan_window_call(struct planner *planner, const struct expression *expression,
                                     const struct window_call *call, struct steps steps)
{
    struct node *node = plan_windows(planner, call, steps);

    if (call->function == FUNCTION_LATEST || call->function == FUNCTION_FIRST_OVER_TIME ||
        call->function == FUNCTION_LAST_OVER_TIME)
        return node;
    if (expression->function == FUNCTION_ABSENT_OVER_TIME)
        return plan_absent(planner, expression, node);
    return node_drop_metric(planner, expression->place, node);
}

/* Gives a node its scalars, from some arguments. */
static struct node *scalars_plan(struct planner *planner, struct node *node, struct expression *const *arguments,
                                 size_t count)
{
    for (size_t i = 0; node && i < count; i++)
        node->inputs[1 + i] = plan_expression(planner, arguments[i], node->steps);
    return planner_ok(planner) ? node : NULL;
}

static struct node *plan_call(struct planner *planner, const struct expression *call, struct steps steps)
{
    const enum function function = call->function;
    const size_t count = call->argument_count, place = call->place;
    const bool takes_buckets = function == FUNCTION_HISTOGRAM_QUANTILE || function == FUNCTION_HISTOGRAM_FRACTION;

    if (function == FUNCTION_TIME || function == FUNCTION_PI)
        return node_fill(planner, function, PI, steps);
    /* The functions of the calendar take the time if they have no argument. */
    struct node *input = count > 0 ? plan_expression(planner, call->arguments[takes_buckets ? count - 1 : 0], steps)
                                   : node_fill(planner, FUNCTION_TIME, 0, steps);
    if (!input || function == FUNCTION_VECTOR)
        return input;
    if (takes_buckets) {
        struct node *node = scalars_plan(planner, plan_buckets(planner, call, input), call->arguments, count - 1);
        return node_drop_metric(planner, place, node);
    }
    switch (function) {
    case FUNCTION_SCALAR:
        return node_fold_all(planner, function, place, input);
    case FUNCTION_ABSENT:
        return plan_absent(planner, call, input);
    case FUNCTION_SORT:
    case FUNCTION_SORT_DESC:
        return node_new(planner, NODE_LABELS, function, place, input);
    case FUNCTION_LABEL_REPLACE:
    case FUNCTION_LABEL_JOIN:
        return plan_label_call(planner, call, input);
    case FUNCTION_OF_NATIVE_HISTOGRAMS:
        return node_map(planner, function, place, input);
    default:
        input = node_map(planner, function, place, input);
        return node_drop_metric(planner, place,
                                count > 1 ? scalars_plan(planner, input, call->arguments + 1, count - 1) : input);
    }
}

static struct node *plan_aggregate(struct planner *planner, const struct expression *aggregate, struct steps steps)
{
    const enum function function = aggregate->function;
    struct node *input = plan_expression(planner, aggregate->arguments[aggregate->argument_count - 1], steps);

    if (!input || function == FUNCTION_COUNT_VALUES)
        return input ? plan_count_values(planner, aggregate, input) : NULL;
    const struct name_list names = names_of(planner, &aggregate->labels);
    struct node *node =
        node_fold(planner, function, aggregate->place, input, groups_by_names(planner, &input->labels, &names));
    if (!node || aggregate->argument_count == 1)
        return node;

    node->kind = NODE_GROUPS;
    node->inputs[1] = plan_expression(planner, aggregate->arguments[0], steps);
    if (function != FUNCTION_QUANTILE) {
        node->labels = input->labels;
        node->inputs[1] = node_map(planner, FUNCTION_TOPK, aggregate->arguments[0]->place, node->inputs[1]);
    }
    return planner_ok(planner) ? node : NULL;
}

static struct node *plan_binary(struct planner *planner, const struct expression *binary, struct steps steps)
{
    struct node *left = plan_expression(planner, binary->arguments[0], steps);
    struct node *right = plan_expression(planner, binary->arguments[1], steps);
    const bool left_is_vector = binary->arguments[0]->type == TSDB_PROMQL_VECTOR;
    const bool swapped = !left_is_vector && binary->arguments[1]->type == TSDB_PROMQL_VECTOR;

    if (!left || !right)
        return NULL;
    if (left_is_vector && binary->arguments[1]->type == TSDB_PROMQL_VECTOR)
        return plan_match(planner, binary, left, right);
    struct node *node = node_map(planner, binary->function, binary->place, swapped ? right : left);
    if (!node)
        return NULL;
    node->inputs[1] = swapped ? left : right;
    node->swapped = swapped;
    node->returns_bool = binary->returns_bool;
    return function_compares(binary->function) && !binary->returns_bool
               ? node
               : node_drop_metric(planner, binary->place, node);
}

struct node *plan_expression(struct planner *planner, const struct expression *expression, struct steps steps)
{
    struct window_call call;

    if (!planner_ok(planner))
        return NULL;
    if (window_call_of(expression, &call))
        return plan_window_call(planner, expression, &call, steps);
    switch (expression->kind) {
    case EXPRESSION_CALL:
        return plan_call(planner, expression, steps);
    case EXPRESSION_AGGREGATE:
        return plan_aggregate(planner, expression, steps);
    case EXPRESSION_BINARY:
        return plan_binary(planner, expression, steps);
    default:
        return node_fill(planner, FUNCTION_COPY, expression->number, steps);
    }
}

/* NOLINTEND(misc-no-recursion) */
