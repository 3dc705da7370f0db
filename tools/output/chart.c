/* Decides which panel and which name each group and aggregate gets, and streams the rows into the chart. */
#include "tools/output/chart.h"

#include "tools/plot/svg.h"
#include "tools/plot/terminal.h"

#include <ctype.h>
#include <inttypes.h>

/* Hour, weekday and month. */
#define CYCLES_MAX 3

/* One of the columns that hold numbers. */
struct measure {
    const tsdb_column *column;
    const char *unit;  /* measures with the same one share an axis */
    bool has_company;  /* another has the same unit */
    struct line *line; /* of the current group */
};

struct charting {
    struct chart chart;
    struct result *result;
    const char *metric; /* the only one asked for, if there is one */

    const tsdb_column *keys[TSDB_KEYS_MAX], *time;
    const char *group[TSDB_KEYS_MAX]; /* the current text of each key */
    size_t key_count;
    const tsdb_column *cycles[CYCLES_MAX];
    size_t cycle_count;
    struct measure measures[TSDB_AGGREGATES_MAX];
    size_t measure_count;
    bool has_several_units, has_group;
    bool is_promql; /* its two keys are a tag and a metric, though they come as labels */

    struct buffer panel, name;
};

static tool_status chart_write(const struct chart_spec *spec, const struct chart *chart)
{
    const struct channel *channel = spec->style.channel;
    bool lines = chart->kind == CHART_LINES;
    struct buffer text = {0};
    tool_status status = TOOL_OK;

    if (spec->canvas.svg)
        svg_draw(chart, &text);
    else
        terminal_draw(chart, spec->canvas.width, spec->canvas.colour, &text);

    if (chart->left_out > 0)
        channel_message(
            channel, MESSAGE_CLOSING_HINT,
            "tsdb-cli: %" PRIu64 " %s%s left out, since a chart holds %d panels of %d; select fewer series, or group "
            "them with --by",
            chart->left_out, lines ? "line" : "bar", plural(chart->left_out), PANELS_MAX, lines ? LINES_MAX : BARS_MAX);
    if (text.failed || chart->failed || chart->title.failed || chart->remark.failed)
        status = CHANNEL_NO_MEMORY(channel);
    else
        status = channel_write(channel, (struct slice){text.bytes, text.length});
    buffer_free(&text);
    return status;
}

/* Aggregates that are not listed are in the unit of the values themselves. */
static const char *unit_of(const char *aggregate)
{
    static const char *const apart[] = {"count", "sum", "stddev", "increase", "rate", "delta", "integral", NULL};

    for (const char *const *name = apart; *name; name++)
        if (strcmp(aggregate, *name) == 0)
            return *name;
    return "";
}

static void sort_columns(struct charting *charting)
{
    const tsdb_column *column = NULL;

    for (size_t i = 0; (column = tsdb_column_at(charting->result->cursor, i)); i++)
        if (column->type == TSDB_TYPE_TIME)
            charting->time = column;
        else if (column->type == TSDB_TYPE_TAG || column->type == TSDB_TYPE_METRIC || column->type == TSDB_TYPE_LABEL)
            charting->keys[charting->key_count++] = column;
        else if (column->type == TSDB_TYPE_INTEGER && strcmp(column->name, "count") != 0)
            charting->cycles[charting->cycle_count++] = column;
        else
            charting->measures[charting->measure_count++] =
                (struct measure){.column = column, .unit = unit_of(column->name)};

    for (size_t i = 0; i < charting->measure_count; i++)
        for (size_t other = 0; other < charting->measure_count; other++) {
            bool same = strcmp(charting->measures[i].unit, charting->measures[other].unit) == 0;
            charting->measures[i].has_company |= same && other != i;
            charting->has_several_units |= !same;
        }
}

static void add_part(struct buffer *text, const char *separator, const char *part)
{
    buffer_add_text(text, text->length > 0 ? separator : "");
    buffer_add_text(text, part);
}

/* Lists the measures with this unit, or all with NULL. */
static void add_measures(const struct charting *charting, struct buffer *text, const char *unit)
{
    const char *separator = ": ";

    for (size_t i = 0; i < charting->measure_count; i++)
        if (!unit || strcmp(charting->measures[i].unit, unit) == 0) {
            add_part(text, separator, charting->measures[i].column->name);
            separator = ", ";
        }
}

/* Metrics differ in unit, so each has its own panel of lines. Bars state their values, and can share one. */
static void name_measure(struct charting *charting, const struct measure *measure, size_t row)
{
    struct buffer *panel = &charting->panel, *name = &charting->name;
    const char *metric = charting->metric;

    panel->length = name->length = 0;
    for (size_t i = 0; i < charting->key_count; i++) {
        const tsdb_column *key = charting->keys[i];
        const char *text = charting->group[i];
        tsdb_type type = !charting->is_promql ? key->type : i == COLUMN_TAG ? TSDB_TYPE_TAG : TSDB_TYPE_METRIC;
        if (charting->is_promql && (*text == '\0' || strcmp(text, "{}") == 0))
            continue;
        if (type == TSDB_TYPE_METRIC && (charting->chart.kind == CHART_LINES || charting->cycle_count > 0 ||
                                         (metric && strcmp(metric, text) == 0))) {
            metric = text;
        } else if (type == TSDB_TYPE_LABEL) {
            add_part(name, " ", key->name);
            add_part(name, "=", *text ? text : "\"\"");
        } else {
            add_part(name, " ", text);
        }
    }
    if (measure->has_company || (name->length == 0 && charting->chart.kind == CHART_BARS && charting->cycle_count == 0))
        add_part(name, " ", measure->column->name);
    buffer_add_text(panel, metric ? metric : "");
    if (charting->has_several_units)
        add_measures(charting, panel, measure->unit);

    /* One group's hours nearly fill a panel. */
    if (charting->cycle_count > 0 && name->length > 0)
        add_part(panel, ": ", buffer_text(name));
    name->length = charting->cycle_count > 0 ? 0 : name->length;
    for (size_t i = 0; i < charting->cycle_count; i++) {
        add_part(name, " ", charting->cycles[i]->name);
        buffer_add_format(name, "=%" PRId64, charting->cycles[i]->integers[row]);
    }
}

static tool_status follow_group(struct charting *charting, size_t row, bool *is_new)
{
    tool_status status = TOOL_OK;

    *is_new = !charting->has_group || charting->cycle_count > 0;
    for (size_t i = 0; status == TOOL_OK && i < charting->key_count; i++) {
        const char *before = charting->group[i];
        status = result_name(charting->result, charting->keys[i], row, &charting->group[i]);
        *is_new = *is_new || (before != charting->group[i] && strcmp(before, charting->group[i]) != 0);
    }
    charting->has_group = true;
    return status;
}

static tool_status add_row(struct charting *charting, size_t row)
{
    struct chart *chart = &charting->chart;
    bool is_new = false;

    tool_status status = follow_group(charting, row, &is_new);
    for (size_t i = 0; status == TOOL_OK && i < charting->measure_count; i++) {
        struct measure *measure = &charting->measures[i];
        const tsdb_column *column = measure->column;
        double value = column->type == TSDB_TYPE_INTEGER ? (double)column->integers[row] : column->doubles[row];

        if (is_new)
            name_measure(charting, measure, row);
        if (chart->kind == CHART_BARS) {
            chart_add_bar(chart, buffer_text(&charting->panel), buffer_text(&charting->name), value,
                          column->type != TSDB_TYPE_RESULT || !tsdb_is_undefined(value));
            continue;
        }
        if (is_new)
            measure->line = chart_add_line(chart, buffer_text(&charting->panel), buffer_text(&charting->name));
        chart_add_point(chart, measure->line, charting->time->integers[row], value);
    }
    return status;
}

static void describe_query(struct charting *charting, const struct chart_spec *spec)
{
    const char *every = spec->every;
    bool latest = spec->is_latest;
    struct chart *chart = &charting->chart;

    charting->metric = spec->metric_count == 1 ? spec->metrics[0] : NULL;
    chart->kind = charting->time && !latest ? CHART_LINES : CHART_BARS;
    chart->zone = spec->style.zone;
    chart->bucket = every ? span_typical_length(every) : (double)spec->step;
    charting->is_promql = spec->expression != NULL;
    if (spec->expression) {
        buffer_add_text(&chart->title, spec->expression);
        return;
    }
    if (spec->has_aggregates)
        add_measures(charting, &chart->title, NULL);
    else
        buffer_add_text(&chart->title, latest ? "Latest values" : "Points");
    if (every)
        add_part(&chart->title, " every ", every);
    if (chart->title.length > 0)
        chart->title.bytes[0] = (char)toupper((unsigned char)chart->title.bytes[0]);
}

tool_status chart_query(const struct chart_spec *spec, struct result *result)
{
    struct charting charting = {.result = result};
    tool_status status = TOOL_OK;
    size_t rows = 0;

    sort_columns(&charting);
    describe_query(&charting, spec);
    do {
        status = result_next(result, &rows);
        for (size_t row = 0; status == TOOL_OK && row < rows; row++)
            status = add_row(&charting, row);
    } while (status == TOOL_OK && rows > 0);

    charting.chart.failed |= charting.panel.failed || charting.name.failed;
    if (status == TOOL_OK)
        status = chart_write(spec, &charting.chart);
    buffer_free(&charting.panel);
    buffer_free(&charting.name);
    chart_free(&charting.chart);
    return status;
}

/* ---- Histograms -------------------------------------------------------------------------------------------------- */

static tool_status begin_density(struct density *density, struct result *result, const char *const *metrics,
                                 size_t metric_count)
{
    struct density_axis axes[2] = {{0}};
    tool_status status = TOOL_OK;

    for (size_t i = 0; status == TOOL_OK && i < metric_count; i++) {
        double range[2] = {0, 0};
        status = QUERY_CALL(result->context, tsdb_histogram_axis(result->cursor, i, &axes[i].bins, range));
        axes[i].name = metrics[i];
        axes[i].lo = range[0];
        axes[i].hi = range[1];
    }
    if (status == TOOL_OK && !density_begin(density, &axes[0], metric_count > 1 ? &axes[1] : NULL))
        status = CHANNEL_NO_MEMORY(result->context->channel);
    return status;
}

static void add_bins(struct density *density, const tsdb_cursor *cursor, size_t metric_count, size_t rows)
{
    double edges[4] = {0};

    for (size_t row = 0; row < rows; row++) {
        for (size_t i = 0; i < 2 * metric_count; i++)
            edges[i] = tsdb_column_at(cursor, i)->doubles[row];
        density_add(density, edges, (uint64_t)tsdb_column_at(cursor, 2 * metric_count)->integers[row]);
    }
}

tool_status chart_histogram(const struct chart_spec *spec, struct result *result)
{
    const char *const *metrics = spec->metrics, *every = spec->every;
    const size_t metric_count = spec->metric_count;
    struct chart chart = {.kind = metric_count == 1 ? CHART_HISTOGRAM : CHART_HEAT_MAP};
    uint64_t below = 0, above = 0, not_numbers = 0;
    size_t rows = 0;

    tool_status status = result_next(result, &rows);
    if (status == TOOL_OK && rows > 0)
        status = begin_density(&chart.density, result, metrics, metric_count);
    while (status == TOOL_OK && rows > 0) {
        add_bins(&chart.density, result->cursor, metric_count, rows);
        status = result_next(result, &rows);
    }

    buffer_add_format(&chart.title, "Distribution of %s", metrics[0]);
    if (metric_count > 1)
        add_part(&chart.title, " and ", metrics[1]);
    if (every)
        add_part(&chart.title, ", as means over ", every);
    tsdb_histogram_outside(result->cursor, &below, &above, &not_numbers);
    if (below > 0 || above > 0 || not_numbers > 0)
        buffer_add_format(&chart.remark, "Not shown: %" PRIu64 " below, %" PRIu64 " above, %" PRIu64 " NaN.", below,
                          above, not_numbers);
    if (status == TOOL_OK)
        status = chart_write(spec, &chart);
    chart_free(&chart);
    return status;
}
