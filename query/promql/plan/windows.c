/* Plans selectors, subqueries and the functions of their windows. */
#include "engine/util/civil.h"
#include "query/promql/plan/planner.h"

bool window_call_of(const struct expression *expression, struct window_call *call)
{
    struct expression *const *arguments = expression->arguments;
    const enum function function = expression->function;

    *call = (struct window_call){expression->range ? FUNCTION_COPY : FUNCTION_LATEST, expression, NULL};
    if (expression->kind != EXPRESSION_CALL)
        return expression->kind == EXPRESSION_SELECTOR;
    if (function == FUNCTION_TIMESTAMP && arguments[0]->kind == EXPRESSION_SELECTOR)
        *call = (struct window_call){FUNCTION_LATEST_TIME, arguments[0], NULL};
    else if (function == FUNCTION_ABSENT_OVER_TIME)
        *call = (struct window_call){FUNCTION_PRESENT_OVER_TIME, arguments[0], NULL};
    else if (function == FUNCTION_QUANTILE_OVER_TIME)
        *call = (struct window_call){function, arguments[1], arguments[0]};
    else if (function >= FUNCTION_LATEST && function <= FUNCTION_PREDICT_LINEAR)
        *call = (struct window_call){function, arguments[0], expression->argument_count > 1 ? arguments[1] : NULL};
    else
        return false;
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): the parser limits the depth */
static bool has_selector(const struct expression *expression)
{
    bool has = expression->kind == EXPRESSION_SELECTOR;

    for (size_t i = 0; i < expression->argument_count; i++)
        has |= has_selector(expression->arguments[i]);
    return has;
}

bool window_call_is_local(const struct window_call *call)
{
    return call->function != FUNCTION_COPY && !(call->parameter && has_selector(call->parameter));
}

static int64_t window_range(const struct planner *planner, const struct expression *windowed)
{
    return windowed->range ? windowed->range : planner->request->lookback;
}

/* The ends of the windows. Every time in them, and the one after the last, can be written in nanoseconds. */
static struct steps window_ends(struct planner *planner, const struct expression *windowed, struct steps steps)
{
    struct steps ends = windowed->has_at ? (struct steps){windowed->at, 0, steps.count} : steps;
    int128 first = (int128)ends.start - windowed->offset, last = (int128)steps_last(&ends) - windowed->offset;

    ends.start = (int64_t)first;
    if (first - window_range(planner, windowed) > INT64_MIN && last < INT64_MAX)
        return ends;
    if (planner_ok(planner))
        planner_note(planner, syntax_fail(planner->request, TSDB_INVALID, windowed->place,
                                          "this reaches beyond the years 1677 to 2262"));
    return (struct steps){0};
}

/* They are the multiples of its step that lie between the first window's start and the last one's end. */
struct steps subquery_steps(struct planner *planner, const struct expression *subquery, struct steps steps)
{
    const struct steps ends = window_ends(planner, subquery, steps);
    const int64_t step = subquery->step ? subquery->step : planner->request->subquery_step;
    const int64_t first = floor_divide(ends.start - subquery->range, step) + 1,
                  last = floor_divide(steps_last(&ends), step);
    const uint64_t count = ends.count > 0 ? (uint64_t)last + 1 - (uint64_t)first : 0;

    if (count > TSDB_PROMQL_STEPS_MAX && planner_ok(planner))
        planner_note(planner, syntax_fail(planner->request, TSDB_UNANSWERABLE, subquery->place,
                                          "the subquery has %llu steps, and the limit is %d; give it a longer step",
                                          (unsigned long long)count, TSDB_PROMQL_STEPS_MAX));
    return count > 0 && planner_ok(planner) ? (struct steps){first * step, step, (uint32_t)count}
                                            : (struct steps){0, step, 0};
}

/* Partial results have a call's values, or else its samples. */
static struct node *fetched_node(struct planner *planner, const struct window_call *call, struct steps steps)
{
    struct series_table table = {.steps = steps};
    bool is_local = window_call_is_local(call);

    if (planner_ok(planner))
        planner_note(planner, planner->fetch(planner, call->windowed, is_local ? &steps : NULL, &table));
    return node_of_table(planner, is_local ? NODE_TABLE : NODE_WINDOWS, call->windowed->place, &table);
}

struct node *plan_windows(struct planner *planner, const struct window_call *call, struct steps steps)
{
    const struct expression *windowed = call->windowed;
    const struct steps ends = window_ends(planner, windowed, steps);
    struct node *node;

    if (windowed->kind == EXPRESSION_SUBQUERY)
        node = node_new(planner, NODE_WINDOWS, call->function, windowed->place,
                        plan_expression(planner, windowed->arguments[0], subquery_steps(planner, windowed, steps)));
    else if (planner->db)
        node = node_new(planner, NODE_WINDOWS, call->function, windowed->place, NULL);
    else
        node = fetched_node(planner, call, steps);
    if (!node || node->kind == NODE_TABLE)
        return node;

    node->function = call->function;
    node->steps = steps;
    node->ends = ends;
    node->range = window_range(planner, windowed);
    if (windowed->kind == EXPRESSION_SELECTOR && planner->db) {
        int64_t from = ends.start - node->range + 1;
        node->by_rows = true;
        source_open(planner, windowed, from, steps.count > 0 ? steps_last(&ends) + 1 : from, node);
    }
    node->inputs[1] = call->parameter ? plan_expression(planner, call->parameter, steps) : NULL;
    return planner_ok(planner) ? node : NULL;
}
