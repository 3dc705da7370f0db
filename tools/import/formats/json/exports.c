/* Writes series as Prometheus's text and as line protocol. */
#include "tools/import/formats/json/exports.h"

#include "tools/text/line_protocol.h"
#include "tools/text/number.h"
#include "tools/text/scan.h"

#define METRIC_LABEL "__name__"

static import_status refuse_point(struct line_writer *writer, const struct node *series)
{
    return WRITER_REFUSE(writer, series, "%s", "a point of the series lacks its time or its value; export it again");
}

/* ---- VictoriaMetrics and Prometheus ------------------------------------------------------------------------------ */

bool prometheus_series_matches(const struct tree *tree, struct node *node)
{
    struct node *labels = node_member(tree, node, "metric", NODE_OBJECT);

    return labels && node_member(tree, labels, METRIC_LABEL, NODE_STRING) &&
           (node_member(tree, node, "values", NODE_ARRAY) || node_member(tree, node, "value", NODE_ARRAY));
}

static void quoted_add(struct buffer *out, struct slice text)
{
    buffer_add_byte(out, '"');
    for (size_t i = 0; i < text.length; i++)
        if (text.bytes[i] == '\n')
            buffer_add_text(out, "\\n");
        else
            line_add_escaped(out, (struct slice){text.bytes + i, 1}, "\\\"");
    buffer_add_byte(out, '"');
}

static void labels_add(struct buffer *out, const struct tree *tree, struct node *labels)
{
    struct node *metric = node_member(tree, labels, METRIC_LABEL, NODE_STRING);

    buffer_add_byte(out, '{');
    quoted_add(out, node_text(tree, metric));
    FOR_CHILDREN (label, labels)
        if (label != metric) {
            buffer_add_byte(out, ',');
            quoted_add(out, node_key(tree, label));
            buffer_add_byte(out, '=');
            quoted_add(out, node_text(tree, label));
        }
    buffer_add_text(out, "} ");
}

static bool sample_add(struct buffer *out, const struct tree *tree, const struct node *time, const struct node *value)
{
    if (!time || !value || time->type != NODE_NUMBER)
        return false;

    struct slice text = value->type == NODE_NULL ? slice_of("NaN") : node_text(tree, value);
    buffer_add(out, text.bytes, text.length);
    buffer_add_byte(out, ' ');
    buffer_add(out, node_text(tree, time).bytes, time->length);
    return number_parse(text, &(double){0}) != NUMBER_MALFORMED;
}

/* The export has an array of values and one of milliseconds. The API has pairs of seconds and a value, or one pair. */
import_status prometheus_series_write(struct line_writer *writer, const struct tree *tree, struct node *series)
{
    struct node *values = node_member(tree, series, "values", NODE_ARRAY);
    struct node *times = node_member(tree, series, "timestamps", NODE_ARRAY);
    struct node *value = values ? node_next(values, NULL) : node_member(tree, series, "value", NODE_ARRAY);
    struct node *time = times ? node_next(times, NULL) : NULL;
    struct buffer labels = {0};
    import_status status = IMPORT_OK;

    labels_add(&labels, tree, node_member(tree, series, "metric", NODE_OBJECT));
    writer->line.failed |= labels.failed;
    while (status == IMPORT_OK && (value || time)) {
        buffer_add(&writer->line, labels.bytes, labels.length);
        if (times ? sample_add(&writer->line, tree, time, value)
                  : value->size == 3 && sample_add(&writer->line, tree, value + 1, value + 2))
            status = line_write(writer, series, INPUT_PROMETHEUS, times ? UNIT_MS : UNIT_S);
        else
            status = refuse_point(writer, series);
        value = values && value ? node_next(values, value) : NULL;
        time = time ? node_next(times, time) : NULL;
    }
    buffer_free(&labels);
    return status;
}

/* ---- InfluxDB ---------------------------------------------------------------------------------------------------- */

struct influx_series {
    struct line_writer *writer;
    const struct tree *tree;
    struct node *node, *tags, *columns;
    const char *tag_columns;
    struct buffer key; /* the measurement and the tags that all rows have */
    bool is_spelled;
};

bool influx_series_matches(const struct tree *tree, struct node *node)
{
    struct node *columns = node_member(tree, node, "columns", NODE_ARRAY);

    return columns && columns->size > 1 && slices_are_equal(node_text(tree, columns + 1), slice_of("time")) &&
           node_member(tree, node, "name", NODE_STRING) && node_member(tree, node, "values", NODE_ARRAY);
}

static bool list_has(const char *list, struct slice name)
{
    for (; list && *list; list += strcspn(list, ","), list += *list == ',')
        if (slices_are_equal((struct slice){list, strcspn(list, ",")}, name))
            return true;
    return false;
}

/* False for a name that line protocol cannot spell. */
static bool name_add(struct buffer *out, const char *before, struct slice name, const char *escaped)
{
    buffer_add_text(out, before);
    line_add_escaped(out, name, escaped);
    return name.length > 0 && name.bytes[name.length - 1] != '\\' && !memchr(name.bytes, '\n', name.length);
}

static bool tag_add(struct buffer *out, struct slice name, struct slice value)
{
    return value.length == 0 || (name_add(out, ",", name, LABEL_ESCAPED) && name_add(out, "=", value, LABEL_ESCAPED));
}

static import_status key_add(const struct influx_series *series, struct node *row)
{
    const struct tree *tree = series->tree;
    struct buffer *out = &series->writer->line;
    bool is_spelled = series->is_spelled;

    buffer_add(out, series->key.bytes, series->key.length);
    for (size_t i = 2; i < row->size; i++) {
        struct slice name = node_text(tree, series->columns + i);

        if (list_has(series->tag_columns, name))
            is_spelled &= tag_add(out, name, node_text(tree, row + i));
        else if (row[i].type == NODE_STRING && !series->tags && !series->tag_columns)
            return WRITER_REFUSE(series->writer, row,
                                 "'%.*s%s' may be a tag or a field; add GROUP BY * to the query, or name the tags "
                                 "with --tag-column ('' for none)",
                                 EXCERPT(name));
    }
    return is_spelled ? IMPORT_OK : IMPORT_AGAIN;
}

/* Gives IMPORT_END if the row has no field, and like key_add IMPORT_AGAIN if a name cannot be spelled. */
static import_status fields_add(const struct influx_series *series, struct node *row)
{
    struct buffer *out = &series->writer->line;
    import_status status = IMPORT_END;

    for (size_t i = 2; i < row->size && status != IMPORT_AGAIN; i++) {
        struct slice name = node_text(series->tree, series->columns + i);
        struct slice value = row[i].type == NODE_STRING ? slice_of("\"\"") : node_text(series->tree, row + i);
        struct number number;

        if (value.length == 0 || list_has(series->tag_columns, name))
            continue;
        status = name_add(out, status == IMPORT_END ? " " : ",", name, FIELD_ESCAPED) ? IMPORT_OK : IMPORT_AGAIN;
        buffer_add_byte(out, '=');
        buffer_add(out, value.bytes, value.length);
        if (number_parse_exact(value, &number) == NUMBER_OK)
            buffer_add_text(out, integer_suffix(number.large));
    }
    return status;
}

static import_status row_write(const struct influx_series *series, struct node *row)
{
    struct line_writer *writer = series->writer;
    char digits[NUMBER_TEXT_BYTES];
    int64_t time = 0;

    if (row->type != NODE_ARRAY || row->size != series->columns->size || node_count_children(row) + 1 != row->size)
        return refuse_point(writer, series->node);

    struct slice stamp = node_text(series->tree, row + 1);
    if (row[1].type != NODE_NUMBER) {
        if (!starts_with_digit(stamp) || time_parse_in_zone(stamp, UNIT_NS, 0, NULL, &time) != TIME_OK)
            return refuse_point(writer, row);
        stamp = (struct slice){digits, integer_format(time, digits)};
    }

    import_status status = key_add(series, row);
    status = status == IMPORT_OK ? fields_add(series, row) : status;
    buffer_add_byte(&writer->line, ' ');
    buffer_add(&writer->line, stamp.bytes, stamp.length);
    if (status == IMPORT_OK)
        return line_write(writer, row, INPUT_INFLUX, row[1].type == NODE_NUMBER ? UNIT_NONE : UNIT_NS);
    writer->line.length = 0;
    if (status == IMPORT_AGAIN)
        return WRITER_REFUSE(writer, row, "%s", "the series has a name that InfluxDB would not accept; rename it");
    return status == IMPORT_END ? IMPORT_OK : status;
}

/* Rows that share a time are from several series, which a query that does not group by all tags has joined. */
import_status influx_series_write(struct line_writer *writer, const struct tree *tree, struct node *node,
                                  const char *tag_columns)
{
    struct influx_series series = {writer,
                                   tree,
                                   node,
                                   node_member(tree, node, "tags", NODE_OBJECT),
                                   node_member(tree, node, "columns", NODE_ARRAY),
                                   .tag_columns = tag_columns};
    struct node *rows = node_member(tree, node, "values", NODE_ARRAY), *previous = NULL;
    struct slice measurement = node_text(tree, node_member(tree, node, "name", NODE_STRING));
    import_status status = IMPORT_OK;

    series.is_spelled = name_add(&series.key, "", measurement, FIELD_ESCAPED) && !strchr("#\t", measurement.bytes[0]);
    if (series.tags)
        FOR_CHILDREN (tag, series.tags)
            series.is_spelled &= tag_add(&series.key, node_key(tree, tag), node_text(tree, tag));
    writer->line.failed |= series.key.failed;
    for (struct node *row = node_next(rows, NULL); row && status == IMPORT_OK; row = node_next(rows, row)) {
        status = row_write(&series, row);
        if (status == IMPORT_OK && previous && !(tag_columns && *tag_columns) &&
            slices_are_equal(node_text(tree, previous + 1), node_text(tree, row + 1)))
            status = WRITER_REFUSE(writer, row, "%s",
                                   "two rows of a series have the same time; add GROUP BY * to the query");
        previous = row;
    }
    buffer_free(&series.key);
    return status;
}
