/* Finds the metric of each axis of a histogram, starts the query, sends its hints, and prints or draws its rows. */
#include "tools/request/run.h"

#include "tools/request/hints.h"

#include <inttypes.h>

static tool_status name_metric(struct query_context *context, uint32_t id, const char **name)
{
    return QUERY_CALL(context, tsdb_name(context->db, TSDB_METRIC, id, name));
}

static tool_status refuse_metrics(struct query_context *context, const char *one, uint32_t another)
{
    const char *other = NULL;
    tool_status status = name_metric(context, another, &other);

    return status != TOOL_OK
               ? status
               : CHANNEL_FAIL(context->channel, TOOL_USAGE,
                              "an axis would mix metrics, such as '%s' and '%s'; choose one with --metric, or "
                              "give one --metric for each",
                              one, other);
}

/* Values of different metrics have different units, so one axis for them all would mean nothing. */
static tool_status find_only_metric(struct query_context *context, const tsdb_selection *points, const char **name)
{
    tsdb_cursor *cursor = NULL;
    int64_t first = -1;
    size_t rows = 1;

    tool_status status = QUERY_CALL(context, tsdb_list_metrics(context->db, points, &cursor));
    while (status == TOOL_OK && rows > 0) {
        status = QUERY_CALL(context, tsdb_next(cursor, &rows));
        for (size_t row = 0; status == TOOL_OK && row < rows; row++) {
            uint32_t metric = tsdb_column_at(cursor, 0)->ids[row];
            if (first < 0) {
                first = metric;
                status = name_metric(context, metric, name);
            } else if (metric != first) {
                status = refuse_metrics(context, *name, metric);
            }
        }
    }
    tsdb_cursor_close(cursor);
    return status;
}

/* Replaces a glob with the one metric that it selects. What selects none stays as it is. */
static tool_status resolve_axis(struct query_context *context, tsdb_selection points, const char **metric)
{
    const char *pattern = *metric;
    uint32_t id = 0;
    size_t count = 0;

    points.value = NULL; /* A bad reading of another metric must not change the axis. */
    if (points.metric_count == 0)
        return find_only_metric(context, &points, metric);
    points.metrics = &pattern;
    points.metric_count = 1;

    tool_status status = QUERY_CALL(context, tsdb_find(context->db, TSDB_METRIC, pattern, &id, 1, &count));
    if (status != TOOL_OK || count == 0)
        return status;
    return count == 1 ? name_metric(context, id, metric) : find_only_metric(context, &points, metric);
}

static tool_status resolve_axes(struct query_context *context, const tsdb_selection *points, struct axes *axes)
{
    tool_status status = TOOL_OK;

    for (size_t axis = 0; status == TOOL_OK && axis < axes->count; axis++) {
        status = resolve_axis(context, *points, &axes->metrics[axis]);
        for (size_t before = 0; status == TOOL_OK && before < axis; before++)
            if (strcmp(axes->metrics[before], axes->metrics[axis]) == 0)
                status = CHANNEL_FAIL(context->channel, TOOL_USAGE, "the metric '%s' is given twice; keep one",
                                      axes->metrics[axis]);
    }
    return status;
}

static void hint_at_uncounted(const struct request *request, const struct result *result)
{
    const struct channel *channel = result->context->channel;
    uint64_t below = 0, above = 0, not_numbers = 0;

    tsdb_histogram_outside(result->cursor, &below, &above, &not_numbers);
    channel_message(channel, MESSAGE_CLOSING_HINT, "%" PRIu64 " below, %" PRIu64 " above, %" PRIu64 " NaN", below,
                    above, not_numbers);
    if (request->axes.count > 1 && result->rows_ahead + below + above + not_numbers == 0 && !request->grouping.every)
        channel_message(
            channel, MESSAGE_CLOSING_HINT,
            "tsdb-cli: no selected tag has all these metrics at one time; if only their times differ, join them "
            "with --every");
}

static tool_status draw(const struct request *request, struct result *result, struct style style, struct canvas canvas)
{
    const tsdb_selection *points = &request->selection.points;
    bool is_histogram = request->kind == REQUEST_HIST;
    const struct chart_spec spec = {.metrics = is_histogram ? request->axes.metrics : points->metrics,
                                    .metric_count = is_histogram ? request->axes.count : points->metric_count,
                                    .every = request->grouping.every,
                                    .is_latest = request->is_latest,
                                    .has_aggregates = request->grouping.aggregates != NULL,
                                    .style = style,
                                    .canvas = canvas};

    return is_histogram ? chart_histogram(&spec, result) : chart_query(&spec, result);
}

static tool_status promql_run(const struct request *request, struct result *result, struct style style,
                              struct canvas canvas)
{
    struct query_context *context = result->context;
    tsdb_promql_type type = TSDB_PROMQL_VECTOR;

    tool_status status = QUERY_CALL(context, request_start(request, context->db, &type, &result->cursor));
    if (status == TOOL_OK)
        status = result_peek(result);
    if (status == TOOL_OK && result->rows_ahead == 0 && request->limit > 0)
        channel_message(context->channel, MESSAGE_CLOSING_HINT,
                        "tsdb-cli: the result is empty; for points that are old or far apart, see --at, --from and "
                        "--lookback");

    const struct chart_spec spec = {.expression = request->promql.text,
                                    .step = request->promql.step,
                                    .is_latest = type != TSDB_PROMQL_MATRIX,
                                    .style = style,
                                    .canvas = canvas};
    if (status == TOOL_OK)
        status = request->is_chart ? chart_query(&spec, result) : result_print(result, style);
    tsdb_cursor_close(result->cursor);
    return status;
}

tool_status request_run(struct request *request, struct query_context *context, struct style style,
                        struct canvas canvas)
{
    const tsdb_selection *points = &request->selection.points;
    struct result result = {.context = context, .limit = request->limit};

    if (request->kind == REQUEST_PROMQL)
        return promql_run(request, &result, style, canvas);
    hint_at_selection(context, points);
    tool_status status = resolve_axes(context, points, &request->axes);
    if (status == TOOL_OK)
        status = QUERY_CALL(context, request_start(request, context->db, NULL, &result.cursor));
    if (status == TOOL_OK)
        status = result_peek(&result);
    if (status == TOOL_OK) {
        if (request->kind == REQUEST_HIST)
            hint_at_uncounted(request, &result);
        hint_at_labels(&result, request);

        /* With a range, a histogram of nothing still has rows. */
        if (result.rows_ahead == 0 || request->kind == REQUEST_HIST)
            hint_at_nothing(context, points);
        status = request->is_chart ? draw(request, &result, style, canvas) : result_print(&result, style);
    }
    tsdb_cursor_close(result.cursor);
    return status;
}
