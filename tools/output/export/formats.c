/* Writes points as CSV, JSON Lines and line protocol, so that import reads the same points back. */
#include "tools/output/export/formats.h"

#include "tools/text/escape.h"
#include "tools/text/label_set.h"
#include "tools/text/line_protocol.h"
#include "tools/text/number.h"
#include "tools/text/utf8.h"

#include <math.h>

/* All of a line that follows its prefix. JSON's is the longest. */
#define LINE_REST_BYTES (TIME_TEXT_BYTES + EXACT_TEXT_BYTES + sizeof "\"\",\"value\":\"\"}\n")

void format_scratch_free(struct format_scratch *scratch)
{
    buffer_free(&scratch->prefix);
    buffer_free(&scratch->labels);
    buffer_free(&scratch->label_texts);
}

/* Makes room for a line and writes its prefix. Gives the place after that, or NULL if memory has run out. */
static char *line_begin(const struct format_scratch *scratch, struct buffer *out)
{
    out->failed |= scratch->prefix.failed;
    if (out->failed || !buffer_reserve(out, scratch->prefix.length + LINE_REST_BYTES))
        return NULL;
    return mempcpy(out->bytes + out->length, scratch->prefix.bytes, scratch->prefix.length);
}

static void line_end(struct buffer *out, char *at)
{
    *at++ = '\n';
    out->length = (size_t)(at - out->bytes);
}

/* ---- CSV and JSON Lines ------------------------------------------------------------------------------------------ */

static void csv_heading(struct style style, struct buffer *out)
{
    (void)style;
    buffer_add_text(out, "tag,metric,time,value\n");
}

static const char *csv_write(struct format_scratch *scratch, struct run run, struct buffer *out, size_t *refused)
{
    char *at = NULL;

    (void)refused;
    scratch->prefix.length = 0;
    escape_csv(&scratch->prefix, slice_of(run.tag));
    buffer_add_byte(&scratch->prefix, ',');
    escape_csv(&scratch->prefix, slice_of(run.metric));
    buffer_add_byte(&scratch->prefix, ',');
    for (size_t i = 0; i < run.count && (at = line_begin(scratch, out)); i++) {
        at = put_time(at, scratch->style, run.times[i]);
        *at++ = ',';
        line_end(out, at + number_format_exact(number_at(run.values, run.large, i), at));
    }
    return NULL;
}

/* JSON has no number for NaN or infinity, so those are strings. */
static const char *json_write(struct format_scratch *scratch, struct run run, struct buffer *out, size_t *refused)
{
    bool dated = scratch->style.epoch == UNIT_NONE;
    char *at = NULL;

    (void)refused;
    scratch->prefix.length = 0;
    buffer_add_text(&scratch->prefix, "{\"tag\":");
    escape_json(&scratch->prefix, slice_of(run.tag));
    buffer_add_text(&scratch->prefix, ",\"metric\":");
    escape_json(&scratch->prefix, slice_of(run.metric));
    buffer_add_text(&scratch->prefix, ",\"time\":");
    for (size_t i = 0; i < run.count && (at = line_begin(scratch, out)); i++) {
        bool quoted = !isfinite(run.values[i]);
        at = put_quote_if(put_time(put_quote_if(at, dated), scratch->style, run.times[i]), dated);
        at = put_quote_if(stpcpy(at, ",\"value\":"), quoted);
        at = put_quote_if(at + number_format_exact(number_at(run.values, run.large, i), at), quoted);
        *at++ = '}';
        line_end(out, at);
    }
    return NULL;
}

/* ---- Line protocol ----------------------------------------------------------------------------------------------- */

static enum time_unit influx_unit(struct style style)
{
    return style.epoch != UNIT_NONE ? style.epoch : UNIT_NS;
}

static void influx_heading(struct style style, struct buffer *out)
{
    buffer_add_format(out, EXPORT_COMMENT_START "%s" EXPORT_COMMENT_END "\n", time_unit_name(influx_unit(style)));
}

/* The name is not empty. Returns NULL, or what keeps it from being written. */
static const char *name_add(struct buffer *out, char before, struct slice name, const char *escaped)
{
    if (before != '\0')
        buffer_add_byte(out, before);
    for (size_t i = 0; i < name.length; i++) {
        if (name.bytes[i] == '\n' || name.bytes[i] == '\r')
            return "a line break in a name";
        if (strchr(escaped, name.bytes[i]))
            buffer_add_byte(out, '\\');
        buffer_add_byte(out, name.bytes[i]);
    }
    return name.bytes[name.length - 1] == '\\' ? "a backslash at the end of a name" : NULL;
}

/* Whether a reader would take the metric's first bytes as a measurement, and all after the next as a field. InfluxDB
 * refuses a field named time, and its versions differ on backslashes in a measurement. */
static bool metric_splits_after(struct slice metric, size_t length)
{
    return length + 1 < metric.length && metric.bytes[length] == '_' && metric.bytes[0] != '#' &&
           metric.bytes[0] != '\t' && !memchr(metric.bytes, '\\', length) && metric.bytes[length + 1] != '\t' &&
           strcmp(metric.bytes + length + 1, "time") != 0 && !slice_starts_with(metric, UTF8_BYTE_ORDER_MARK);
}

/* Whether a reader gives this label to a line that has its value as the measurement. */
static bool label_is_measurement(struct label label, struct slice metric)
{
    return slices_are_equal(label.name, slice_of(MEASUREMENT_LABEL)) && measurement_needs_label(label.value) &&
           !slices_are_equal(label.value, slice_of(WHOLE_NAMES_MEASUREMENT)) &&
           metric_splits_after(metric, label.value.length) &&
           memcmp(metric.bytes, label.value.bytes, label.value.length) == 0;
}

/* Gives the length of the measurement, or 0 if the metric stays whole. A label that the measurement stands for is
 * emptied. */
static size_t metric_split(struct slice metric, struct label *labels, size_t count)
{
    size_t first = 1 + strcspn(metric.bytes + 1, "_");

    for (size_t i = 0; i < count; i++)
        if (label_is_measurement(labels[i], metric)) {
            size_t length = labels[i].value.length;
            labels[i].value.length = 0;
            return length;
        }
    return metric_splits_after(metric, first) ? first : 0;
}

static const char *influx_prefix(struct format_scratch *scratch, struct run run)
{
    struct buffer *prefix = &scratch->prefix;
    struct slice tag = slice_of(run.tag), metric = slice_of(run.metric);

    prefix->failed |= !label_set_read(tag, &scratch->labels, &scratch->label_texts);
    if (prefix->failed)
        return NULL;

    struct label *labels = (struct label *)scratch->labels.bytes;
    size_t count = scratch->labels.length / sizeof *labels;

    /* {tag="a"} has the labels of the plain tag a, and would come back as that. */
    prefix->length = 0;
    (void)label_set_write(prefix, labels, count);
    if (!prefix->failed && prefix->length != tag.length)
        return "a set of the one label " PLAIN_LABEL " apart from a plain tag, or a set in another spelling";
    prefix->length = 0;

    size_t split = metric_split(metric, labels, count);
    struct slice measurement = split > 0 ? (struct slice){metric.bytes, split} : slice_of(WHOLE_NAMES_MEASUREMENT);
    struct slice field = split > 0 ? slice_from(metric, split + 1) : metric;
    if (field.bytes[0] == '\t')
        return "a tab at the start of a metric";

    const char *fault = name_add(prefix, '\0', measurement, MEASUREMENT_ESCAPED);
    for (size_t i = 0; !fault && i < count; i++) {
        if (labels[i].value.length == 0)
            continue;
        fault = name_add(prefix, ',', labels[i].name, LABEL_ESCAPED);
        fault = fault ? fault : name_add(prefix, '=', labels[i].value, LABEL_ESCAPED);
    }
    fault = fault ? fault : name_add(prefix, ' ', field, FIELD_ESCAPED);
    buffer_add_byte(prefix, '=');
    return fault;
}

static const char *influx_write(struct format_scratch *scratch, struct run run, struct buffer *out, size_t *refused)
{
    const char *fault = influx_prefix(scratch, run);
    char *at = NULL;

    *refused = 0;
    for (size_t i = 0; !fault && i < run.count && (at = line_begin(scratch, out)); i++) {
        if (!isfinite(run.values[i])) {
            *refused = i;
            return isnan(run.values[i]) ? "NaN" : "an infinity";
        }
        at += number_format_exact(number_at(run.values, run.large, i), at);
        if (run.large)
            at = stpcpy(at, integer_suffix(run.large[i]));
        *at++ = ' ';
        line_end(out, at + time_format(run.times[i], influx_unit(scratch->style), at));
    }
    return fault;
}

const struct export_format export_formats[] = {{".csv", csv_heading, csv_write, true, FORMAT_CSV},
                                               {".jsonl", NULL, json_write, true, FORMAT_JSON},
                                               {".lp", influx_heading, influx_write, false, FORMAT_TABLE},
                                               {0}};
