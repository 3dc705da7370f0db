/* Checks and reads the options of query, hist, series, labels, gaps and promql, and chooses the library's call for
 * them. */
#include "tools/request/request.h"

#include "tools/text/number.h"

#include <math.h>

/* A heat map has two axes, and no chart has more. */
#define PLOTTED_AXES_MAX 2

tool_status selection_read(struct selection *selection, const struct arguments *arguments,
                           struct time_reference reference, const struct channel *channel)
{
    const struct words *tags = &arguments->options[OPTION_TAG], *metrics = &arguments->options[OPTION_METRIC];
    const char *from = option_value(arguments, OPTION_FROM), *to = option_value(arguments, OPTION_TO);

    *selection = (struct selection){.points = {.size = sizeof selection->points,
                                               .tags = tags->items,
                                               .tag_count = tags->count,
                                               .metrics = metrics->items,
                                               .metric_count = metrics->count,
                                               .match = option_value(arguments, OPTION_MATCH),
                                               .value = option_value(arguments, OPTION_VALUE),
                                               .from = from ? &selection->from : NULL,
                                               .to = to ? &selection->to : NULL,
                                               .progress = channel->progress,
                                               .progress_context = channel->context}};

    tool_status status = from ? time_read("--from", from, reference, &selection->from, channel) : TOOL_OK;
    if (status == TOOL_OK && to)
        status = time_read("--to", to, reference, &selection->to, channel);
    if (status == TOOL_OK && from && to && selection->from > selection->to)
        status = CHANNEL_FAIL(channel, TOOL_USAGE, "--from %s is after --to %s; swap them", from, to);
    return status;
}

static tool_status check_combination(const struct arguments *arguments, const struct channel *channel)
{
    static const struct {
        enum option option, needed;
        const char *example;
    } needs[] = {{OPTION_BY, OPTION_AGG, "count,mean"},     {OPTION_EVERY, OPTION_AGG, "count,mean"},
                 {OPTION_CYCLE, OPTION_AGG, "count,mean"},  {OPTION_OFFSET, OPTION_EVERY, "1d"},
                 {OPTION_CLOSED, OPTION_EVERY, "1h"},       {OPTION_FILL, OPTION_EVERY, "1h"},
                 {OPTION_FILL_LIMIT, OPTION_FILL, "linear"}};

    if (option_value(arguments, OPTION_LATEST) && option_value(arguments, OPTION_AGG))
        return CHANNEL_FAIL(channel, TOOL_USAGE,
                            "--latest gives points, which --agg does not; drop --latest, and add last to --agg");
    if (option_value(arguments, OPTION_LATEST) && option_value(arguments, OPTION_WIDE))
        return CHANNEL_FAIL(channel, TOOL_USAGE,
                            "--latest gives each series its own time, which --wide cannot; keep one of them");
    for (size_t i = 0; i < sizeof needs / sizeof *needs; i++) {
        const char *needed = option_name(needs[i].needed);
        bool has_cycle = needs[i].needed == OPTION_EVERY && option_value(arguments, OPTION_CYCLE);
        if (option_value(arguments, needs[i].option) && !option_value(arguments, needs[i].needed) && !has_cycle)
            return CHANNEL_FAIL(channel, TOOL_USAGE, "%s needs %s, such as %s %s", option_name(needs[i].option), needed,
                                needed, needs[i].example);
    }
    if (option_value(arguments, OPTION_WIDE) && option_value(arguments, OPTION_AGG) &&
        !option_value(arguments, OPTION_EVERY) && !option_value(arguments, OPTION_CYCLE))
        return CHANNEL_FAIL(channel, TOOL_USAGE,
                            "--wide with --agg needs --every or --cycle for its rows, such as --every 1d");
    return TOOL_OK;
}

static tool_status read_limit(const struct arguments *arguments, uint64_t *limit, const struct channel *channel)
{
    const char *text = option_value(arguments, OPTION_LIMIT);

    if (text && !parse_count(slice_of(text), limit))
        return CHANNEL_FAIL(channel, TOOL_USAGE, "--limit is '%s'; give a whole number of rows, such as 100", text);
    return TOOL_OK;
}

/* ---- The axes of a histogram ------------------------------------------------------------------------------------- */

static tool_status read_bins(const char *text, struct axes *axes, const struct channel *channel)
{
    size_t count = 0;

    for (const char *rest = text; rest; count++) {
        struct slice number = {rest, strcspn(rest, ",")};
        uint64_t bins = 0;
        if (!parse_count(number, &bins) || bins < 1 || bins > TSDB_BINS_MAX)
            return CHANNEL_FAIL(channel, TOOL_USAGE, "--bins is '%s'; give whole numbers from 1 to %d", text,
                                TSDB_BINS_MAX);
        for (size_t axis = count; axis < axes->count; axis++)
            axes->bins[axis] = bins;
        rest = rest[number.length] ? rest + number.length + 1 : NULL;
    }
    if (count != 1 && count != axes->count)
        return CHANNEL_FAIL(channel, TOOL_USAGE,
                            "--bins has %zu numbers for %zu metric%s; give one, or one for each --metric", count,
                            axes->count, plural(axes->count));
    return TOOL_OK;
}

static bool parse_edge(struct slice text, double *edge)
{
    return !number_fault(number_parse(text, edge)) && isfinite(*edge);
}

static tool_status read_range(const char *text, double range[2], const struct channel *channel)
{
    const char *colon = strchr(text, ':');

    if (strcmp(text, "auto") == 0) {
        range[0] = range[1] = NAN;
        return TOOL_OK;
    }
    if (!colon || !parse_edge((struct slice){text, (size_t)(colon - text)}, &range[0]) ||
        !parse_edge(slice_of(colon + 1), &range[1]) || range[0] >= range[1])
        return CHANNEL_FAIL(channel, TOOL_USAGE,
                            "--range is '%s'; give two finite numbers, the lower first, such as -10:40", text);
    return TOOL_OK;
}

static tool_status read_axes(const struct arguments *arguments, struct axes *axes, const struct channel *channel)
{
    const struct words *metrics = &arguments->options[OPTION_METRIC], *ranges = &arguments->options[OPTION_RANGE];
    const char *bins = option_value(arguments, OPTION_BINS);

    *axes = (struct axes){.count = metrics->count > 0 ? metrics->count : 1};
    if (axes->count > TSDB_AXES_MAX)
        return CHANNEL_FAIL(channel, TOOL_USAGE, "hist takes at most %d --metric, not %zu; leave some out",
                            TSDB_AXES_MAX, axes->count);
    if (axes->count > PLOTTED_AXES_MAX && option_value(arguments, OPTION_PLOT))
        return CHANNEL_FAIL(channel, TOOL_USAGE,
                            "--plot draws one metric or two, not %zu; leave some out, or drop --plot", axes->count);
    if (ranges->count > 0 && ranges->count != axes->count)
        return CHANNEL_FAIL(
            channel, TOOL_USAGE,
            "%zu --range for %zu metric%s; give one for each --metric, in order, with auto for a metric's own",
            ranges->count, axes->count, plural(axes->count));

    tool_status status = bins ? read_bins(bins, axes, channel) : TOOL_OK;
    for (size_t axis = 0; status == TOOL_OK && axis < axes->count; axis++) {
        axes->metrics[axis] = metrics->count > 0 ? metrics->items[axis] : "value";
        status = read_range(ranges->count > 0 ? ranges->items[axis] : "auto", &axes->ranges[2 * axis], channel);
    }
    return status;
}

/* ---- The request ------------------------------------------------------------------------------------------------- */

tool_status request_check_plot(const struct arguments *arguments, const struct channel *channel)
{
    const char *format = option_value(arguments, OPTION_FORMAT);

    if (option_value(arguments, OPTION_PLOT) && !plot_file(arguments) && format && strcmp(format, "table") != 0)
        return CHANNEL_FAIL(channel, TOOL_USAGE, "--plot prints a chart in place of --format %s; keep one of them",
                            format);
    return TOOL_OK;
}

tool_status request_read(struct request *request, enum request_kind kind, const char *operand,
                         const struct arguments *arguments, struct time_reference reference,
                         const struct channel *channel)
{
    const char *every = option_value(arguments, OPTION_EVERY), *cycle = option_value(arguments, OPTION_CYCLE);

    *request = (struct request){.kind = kind,
                                .grouping = {.size = sizeof request->grouping,
                                             .aggregates = option_value(arguments, OPTION_AGG),
                                             .by = option_value(arguments, OPTION_BY),
                                             .every = every,
                                             .zone = every || cycle ? option_value(arguments, OPTION_TZ) : NULL,
                                             .closed = option_value(arguments, OPTION_CLOSED),
                                             .fill = option_value(arguments, OPTION_FILL),
                                             .offset = option_value(arguments, OPTION_OFFSET),
                                             .cycle = cycle,
                                             .fill_limit = option_value(arguments, OPTION_FILL_LIMIT)},
                                .is_latest = option_value(arguments, OPTION_LATEST) != NULL,
                                .is_chart = option_value(arguments, OPTION_PLOT) != NULL,
                                .limit = NO_LIMIT,
                                .label = operand};

    /* A chart of a wide table would have the same lines. */
    request->is_wide = option_value(arguments, OPTION_WIDE) && !request->is_chart;
    request->grouping.flags = request->is_wide ? TSDB_GROUP_WIDE : 0;

    tool_status status = kind == REQUEST_QUERY ? check_combination(arguments, channel) : TOOL_OK;
    if (status == TOOL_OK && kind == REQUEST_GAPS)
        status = option_value(arguments, OPTION_LONGER_THAN)
                     ? duration_read(arguments, OPTION_LONGER_THAN, &request->longest_step, channel)
                     : CHANNEL_FAIL(channel, TOOL_USAGE, "gaps needs --longer-than, such as --longer-than 1h");
    if (status == TOOL_OK && kind == REQUEST_HIST)
        status = read_axes(arguments, &request->axes, channel);
    if (status == TOOL_OK)
        status = request_check_plot(arguments, channel);
    if (status == TOOL_OK)
        status = read_limit(arguments, &request->limit, channel);
    if (status == TOOL_OK && kind == REQUEST_PROMQL)
        return promql_read(&request->promql, operand, arguments, reference, channel);
    return status == TOOL_OK ? selection_read(&request->selection, arguments, reference, channel) : status;
}

/* Starts a cursor, or if `partial` is given computes that instead. */
static tsdb_status histogram_start(const struct request *request, tsdb_db *db, const tsdb_partial *survey,
                                   tsdb_partial *partial, tsdb_cursor **cursor)
{
    const struct axes *axes = &request->axes;
    const char *every = request->grouping.every, *zone = request->grouping.zone;
    tsdb_selection points = request->selection.points;

    if (axes->count == 1) {
        tsdb_binning binning = {sizeof binning, axes->bins[0], isnan(axes->ranges[0]) ? NULL : axes->ranges,
                                .every = every, .zone = zone};
        return partial ? tsdb_partial_histogram(db, &points, &binning, survey, partial)
                       : tsdb_histogram(db, &points, &binning, cursor);
    }

    tsdb_joint_binning binning = {sizeof binning, axes->bins, axes->ranges, .every = every, .zone = zone};
    points.metrics = axes->metrics;
    return partial ? tsdb_partial_joint_histogram(db, &points, &binning, survey, partial)
                   : tsdb_joint_histogram(db, &points, &binning, cursor);
}

tsdb_status request_start(const struct request *request, tsdb_db *db, tsdb_promql_type *type, tsdb_cursor **cursor)
{
    const tsdb_selection *points = &request->selection.points;
    tsdb_reading reading = {.size = sizeof reading,
                            .flags =
                                (request->is_latest ? TSDB_READ_LATEST : 0) | (request->is_wide ? TSDB_READ_WIDE : 0)};

    if (request->kind == REQUEST_HIST)
        return histogram_start(request, db, NULL, NULL, cursor);
    if (request->kind == REQUEST_PROMQL)
        return tsdb_promql(db, &request->promql, type, cursor);
    if (request->kind == REQUEST_GAPS)
        return tsdb_gaps(db, points, request->longest_step, cursor);
    if (request->kind == REQUEST_SERIES)
        return tsdb_series(db, points, cursor);
    if (request->kind == REQUEST_LABELS && request->label && strcmp(request->label, TSDB_METRIC_LABEL) == 0)
        return tsdb_list_metrics(db, points, cursor);
    if (request->kind == REQUEST_LABELS)
        return request->label ? tsdb_list_label_values(db, points, request->label, cursor)
                              : tsdb_list_labels(db, points, cursor);
    if (request->grouping.aggregates)
        return tsdb_aggregate(db, points, &request->grouping, cursor);

    /* To the library, 0 is no limit. */
    if (request->limit != NO_LIMIT)
        reading.limit = request->limit > 0 ? request->limit : 1;
    return tsdb_read(db, points, &reading, cursor);
}

tsdb_status request_partial(const struct request *request, tsdb_db *db, const tsdb_partial *survey,
                            tsdb_partial *partial)
{
    if (request->kind == REQUEST_PROMQL)
        return tsdb_partial_promql(db, &request->promql, partial);
    return request->kind == REQUEST_HIST
               ? histogram_start(request, db, survey, partial, NULL)
               : tsdb_partial_aggregate(db, &request->selection.points, &request->grouping, partial);
}
