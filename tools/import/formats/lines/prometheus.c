/* Prometheus's text format and OpenMetrics: metric[{label="value",...}] value [time] [# exemplar] */
#include "tools/import/formats/lines/words.h"
#include "tools/text/utf8.h"

#include <stdlib.h>

#define METRIC_LABEL "__name__"
#define LAST_CHARACTER 0x10ffff

static struct slice take_identifier(struct slice *text)
{
    size_t length = 0;

    for (; length < text->length; length++) {
        char byte = text->bytes[length];
        if (!(byte >= 'a' && byte <= 'z') && !(byte >= 'A' && byte <= 'Z') && byte != '_' && byte != ':' &&
            !(length > 0 && is_digit(byte)))
            break;
    }
    return take_span(text, length);
}

size_t prometheus_series_length(struct slice text)
{
    struct slice rest = text;
    size_t name = take_identifier(&rest).length;
    bool quoted = false;

    rest = skip_blanks(rest);
    if (!take(&rest, '{'))
        return name + span_until(slice_from(text, name), ' ', '\t');
    while (rest.length > 0) {
        rest = slice_from(rest, span_until(rest, '"', quoted ? '\\' : '}'));
        if (take(&rest, '}'))
            break;
        if (take(&rest, '\\'))
            rest = slice_from(rest, rest.length > 0);
        else if (take(&rest, '"'))
            quoted = !quoted;
    }
    return text.length - rest.length;
}

/* A series' text as it is being read. */
struct series_text {
    struct slice rest, metric;
    bool names_by_label; /* the metric is in a __name__ label, as only in a dump */
    bool is_dump;
};

static bool hexadecimal_take(struct slice *text, size_t digits, uint32_t *number)
{
    char copy[2 * sizeof *number + 1] = "";

    memcpy(copy, text->bytes, text->length < digits ? 0 : digits);
    if (strspn(copy, "0123456789abcdefABCDEF") != digits)
        return false;
    *number = (uint32_t)strtoul(copy, NULL, 16);
    *text = slice_from(*text, digits);
    return true;
}

/* promtool tsdb dump quotes as Go does. The text follows a backslash. */
static bool dump_escape_take(struct slice *text, struct buffer *out)
{
    static const char letters[] = "abfnrtv\"\\", meanings[] = "\a\b\f\n\r\t\v\"\\";
    char bytes[UTF8_BYTES_MAX];
    uint32_t number = 0;

    for (size_t i = 0; letters[i] != '\0'; i++)
        if (take(text, letters[i])) {
            buffer_add_byte(out, meanings[i]);
            return true;
        }

    size_t digits = take(text, 'x') ? 2 : take(text, 'u') ? 4 : take(text, 'U') ? 8 : 0;
    if (digits == 0 || !hexadecimal_take(text, digits, &number) || number > LAST_CHARACTER)
        return false;
    if (digits == 2)
        buffer_add_byte(out, (char)number);
    else
        buffer_add(out, bytes, utf8_put(number, bytes));
    return true;
}

/* As in a scrape, a backslash that begins no escape stands for itself. */
static bool quoted_take(struct line_parser *parser, struct series_text *series, struct slice *content)
{
    struct buffer *out = &parser->unescaped;
    struct slice *text = &series->rest, whole = *text;
    size_t start = out->length;

    if (!take(text, '"'))
        return ROW_REJECT(parser, take_span(text, 0), "a label is written name=\"value\", with the quotes");
    while (!take(text, '"')) {
        if (text->length == 0)
            return ROW_REJECT(parser, whole, "the quote is not closed");
        if (!take(text, '\\')) {
            struct slice run = take_span(text, span_until(*text, '"', '\\'));
            buffer_add(out, run.bytes, run.length);
        } else if (series->is_dump) {
            if (!dump_escape_take(text, out))
                return ROW_REJECT(parser, take_span(text, 0), "a dump has no such escape; write a backslash as \\\\");
        } else if (take(text, 'n')) {
            buffer_add_byte(out, '\n');
        } else if (take(text, '"')) {
            buffer_add_byte(out, '"');
        } else {
            (void)take(text, '\\');
            buffer_add_byte(out, '\\');
        }
    }
    *content = (struct slice){out->bytes + start, out->length - start};
    return true;
}

/* Takes a label, or the metric in either of its forms within braces. */
static bool item_take(struct line_parser *parser, struct series_text *series)
{
    struct slice *text = &series->rest, place = take_span(text, 0), name = take_identifier(text), value = {0};
    bool quoted = name.length == 0;

    if (quoted && !quoted_take(parser, series, &name))
        return false;
    *text = skip_blanks(*text);
    if (take(text, '=')) {
        *text = skip_blanks(*text);
        if (!quoted_take(parser, series, &value))
            return false;
        if (name.length != strlen(METRIC_LABEL) || !slice_starts_with(name, METRIC_LABEL)) {
            series_add_label(parser, name, value);
            return true;
        }
        series->names_by_label = true;
    } else if (quoted) {
        value = name;
    } else {
        return ROW_REJECT(parser, take_span(text, 0), "the label '%.*s%s' lacks its =\"value\"", EXCERPT(name));
    }
    if (series->metric.length > 0)
        return ROW_REJECT(parser, place, "the line names its metric twice; keep one");
    series->metric = value;
    return true;
}

static bool labels_take(struct line_parser *parser, struct series_text *series)
{
    struct slice *text = &series->rest;

    for (*text = skip_blanks(*text); !take(text, '}'); *text = skip_blanks(*text)) {
        if (!item_take(parser, series))
            return false;
        *text = skip_blanks(*text);
        if (!take(text, ',') && !slice_starts_with(*text, "}"))
            return ROW_REJECT(parser, take_span(text, 0), "a comma or a closing brace must follow a label");
    }
    return true;
}

/* Labels may come before the __name__ that reveals a dump, so a dump's labels are read again if they have escapes. */
static bool braces_take(struct line_parser *parser, struct slice text, struct slice *metric)
{
    struct series_text series = {.rest = text, .metric = *metric};
    bool good = labels_take(parser, &series);

    if (good && series.names_by_label && has_any(text, "\\")) {
        series = (struct series_text){.rest = text, .metric = *metric, .is_dump = true};
        good = series_begin(parser, text.length) && labels_take(parser, &series);
    }
    *metric = series.metric;
    return good;
}

static uint32_t series_learn(struct line_parser *parser, struct slice raw)
{
    struct slice text = raw, metric = take_identifier(&text);
    struct memo_entry entry = {0};
    bool good = series_begin(parser, raw.length);

    text = skip_blanks(text);
    if (good && take(&text, '{'))
        good = braces_take(parser, text, &metric);
    else if (good && text.length > 0)
        good = ROW_REJECT(parser, take_span(&text, 0),
                          "'%.*s%s' is not a metric's name; write one with other than letters, digits, _ and : as "
                          "{\"name\"}",
                          EXCERPT(raw));
    return good && series_metric(parser, raw, metric, &entry.metric) ? series_end(parser, raw, entry) : MEMO_NONE;
}

static bool prometheus_take(struct line_parser *parser, struct slice text)
{
    size_t length = series_predict(parser, text);

    if (length == 0) {
        length = prometheus_series_length(text);
        if (!series_find(parser, (struct slice){text.bytes, length}, series_learn))
            return false;
    }
    text = slice_from(text, length);

    /* An exemplar's value and time are not the sample's. A server counts the exemplars that it skips. */
    size_t exemplar = span_until(text, '#', '#');
    if (exemplar > 0 && exemplar < text.length && is_blank(text.bytes[exemplar - 1])) {
        text.length = exemplar;
        parser->batch->cells.ignored += !parser->reader->sampled;
    }
    return words_take_point(parser, text, NULL);
}

static void prometheus_read_comment(struct slice comment, struct file_comments *comments)
{
    if (slice_is_word(comment, "# EOF")) {
        comments->usual = UNIT_S;
        comments->names_format = true;
    }
    if (!slice_starts_with(comment, "# TYPE ")) {
        comments->names_format |= slice_starts_with(comment, "# HELP ");
        return;
    }

    /* A table's header may begin with TYPE too. */
    static const char *const types[] = {"counter", "gauge",   "histogram", "gaugehistogram", "summary",
                                        "untyped", "unknown", "info",      "stateset"};
    comment = slice_from(comment, strlen("# TYPE "));
    const char *blank = memrchr(comment.bytes, ' ', comment.length);
    for (size_t i = 0; blank && i < sizeof types / sizeof *types; i++)
        comments->names_format |= slice_is_word(slice_from(comment, (size_t)(blank + 1 - comment.bytes)), types[i]);
}

const struct dialect dialect_prometheus = {.syntax = &syntax_prometheus,
                                           .name = "Prometheus text",
                                           .take = prometheus_take,
                                           .read_comment = prometheus_read_comment};

const struct syntax syntax_prometheus = {.parser_create = lines_parser_create,
                                         .parser_free = lines_parser_free,
                                         .parse = lines_parse,
                                         .describe = lines_describe,
                                         .close = lines_close};
