/* Formats each series' labels once, each step's time once, and the values as Go does. */
#include "tools/server/routes/prometheus/api/result_json.h"

#include "tools/output/result.h"
#include "tools/server/routes/prometheus/library_calls.h"
#include "tools/text/escape.h"

#include <math.h>
#include <stdlib.h>

/* About 64 KiB of text, which stays in a core's cache until it is sent. */
#define PART_ROWS 2048

/* Prometheus writes an exponent only from here, and tsdb already beyond 2^53. */
#define EXPONENT_LEAST 1e21

/* The start of a point, up to its value: [1700000000.500," */
struct stamp {
    int64_t time;
    uint8_t length; /* 0 until it is formatted */
    char text[sizeof "[-9223372036.854775808,\""];
};

#define POINT_BYTES_MAX (sizeof(struct stamp) + NUMBER_TEXT_BYTES + sizeof ",\"]")

struct result_json {
    struct http_context *http;
    tsdb_promql_type type;
    tsdb_cursor *cursor;
    size_t row, rows; /* of the current batch */
    bool has_begun;

    const char *tag; /* of the current series; NULL before the first */
    uint64_t series_left;

    int64_t start, step;
    size_t steps;
    struct stamp stamps[]; /* one for each step, or only one for an instant query */
};

static void stamp_format(struct stamp *stamp, int64_t time)
{
    uint64_t magnitude = time < 0 ? -(uint64_t)time : (uint64_t)time;
    unsigned fraction = (unsigned)(magnitude % UNIT_S);
    char seconds[NUMBER_TEXT_BYTES], *at = stpcpy(stamp->text, time < 0 ? "[-" : "[");

    at = mempcpy(at, seconds, integer_format((int64_t)(magnitude / UNIT_S), seconds));
    if (fraction != 0)
        *at++ = '.';

    /* Milliseconds always have their three digits, as in Prometheus. */
    for (unsigned weight = UNIT_S / 10, rest = fraction; rest != 0 || (fraction != 0 && weight >= UNIT_MS);
         rest %= weight, weight /= 10)
        *at++ = (char)('0' + rest / weight);
    stamp->length = (uint8_t)(stpcpy(at, ",\"") - stamp->text);
    stamp->time = time;
}

/* `guess` is the step that follows the last point's, which spares most points a division. */
static const struct stamp *stamp_find(struct result_json *json, int64_t time, size_t *guess)
{
    size_t index = *guess;

    if (index >= json->steps || json->stamps[index].time != time)
        index = json->step > 0 ? ((uint64_t)time - (uint64_t)json->start) / (uint64_t)json->step : 0;
    index = index < json->steps ? index : 0;
    if (json->stamps[index].time != time || json->stamps[index].length == 0)
        stamp_format(&json->stamps[index], time);
    *guess = index + 1;
    return &json->stamps[index];
}

/* Rewrites a whole number such as 1.25e+17 in place, with zeros after its digits. */
static char *exponent_expand(char *text)
{
    char *first = text + (*text == '-'), *mark = strchr(first, 'e'), *at = first + 1;
    char *end = at + strtol(mark + 1, NULL, 10);

    for (const char *digit = first + 2; digit < mark; digit++)
        *at++ = *digit;
    memset(at, '0', (size_t)(end - at));
    return end;
}

static char *value_put(char *at, double value)
{
    if (!isfinite(value))
        return stpcpy(at, isnan(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf");

    size_t length = number_format(value, at);
    return fabs(value) > (double)TSDB_DOUBLE_INTEGER_MAX && fabs(value) < EXPONENT_LEAST ? exponent_expand(at)
                                                                                         : at + length;
}

/* Adds the rows up to `end`, which are of one series. */
static void points_add(struct result_json *json, size_t end, bool is_first, struct buffer *out)
{
    const int64_t *times = tsdb_column_at(json->cursor, COLUMN_TIME)->integers;
    const double *values = tsdb_column_at(json->cursor, COLUMN_VALUE)->doubles;
    size_t guess = 0;

    if (!buffer_reserve(out, (end - json->row) * POINT_BYTES_MAX))
        return;

    char *at = out->bytes + out->length;
    for (size_t row = json->row; row < end; row++, is_first = false) {
        const struct stamp *stamp = stamp_find(json, times[row], &guess);
        *at = ',';
        at += !is_first;
        memcpy(at, stamp->text, sizeof stamp->text);
        at = value_put(at + stamp->length, values[row]);
        *at++ = '"';
        *at++ = ']';
    }
    out->length = (size_t)(at - out->bytes);
}

static void member_add(struct buffer *out, const char *name, const char *value)
{
    if (!out->failed && out->bytes[out->length - 1] != '{')
        buffer_add_byte(out, ',');
    escape_json(out, slice_of(name));
    buffer_add_byte(out, ':');
    escape_json(out, slice_of(value));
}

static const char *series_end(const struct result_json *json)
{
    return json->type == TSDB_PROMQL_MATRIX ? "]}" : "}";
}

static bool series_begin(struct result_json *json, const char *tag, struct buffer *out)
{
    const char *metric = tsdb_column_at(json->cursor, COLUMN_METRIC)->texts[json->row];
    tsdb_label *labels = NULL;
    size_t count = 0, i = 0;

    if (!call_succeeded(json->http, tsdb_tag_split(tag, &labels, &count)))
        return false;
    buffer_add_text(out, json->tag ? series_end(json) : "");
    buffer_add_text(out, json->tag ? ",{\"metric\":{" : "{\"metric\":{");
    for (; i < count && strcmp(labels[i].name, TSDB_METRIC_LABEL) < 0; i++)
        member_add(out, labels[i].name, labels[i].value);
    if (*metric != '\0')
        member_add(out, TSDB_METRIC_LABEL, metric);
    for (; i < count; i++)
        member_add(out, labels[i].name, labels[i].value);
    buffer_add_text(out, json->type == TSDB_PROMQL_MATRIX ? "},\"values\":[" : "},\"value\":");
    tsdb_labels_free(labels);
    json->tag = tag;
    json->series_left--;
    return true;
}

static enum production result_end(const struct result_json *json, const char *ending, struct buffer *out)
{
    buffer_add_text(out, json->tag ? series_end(json) : "");
    buffer_add_text(out, "]}");
    buffer_add_text(out, ending);
    return PRODUCTION_ENDED;
}

/* A scalar or a string is one row, and is written as a bare point. */
static enum production lone_point_add(struct result_json *json, struct buffer *out)
{
    if (json->type == TSDB_PROMQL_SCALAR) {
        points_add(json, 1, true, out);
    } else {
        stamp_format(json->stamps, json->start);
        buffer_add(out, json->stamps->text, json->stamps->length - strlen("\""));
        escape_json(out, slice_of(tsdb_column_at(json->cursor, COLUMN_TAG)->texts[0]));
        buffer_add_byte(out, ']');
    }
    buffer_add_text(out, "}" API_END);
    return PRODUCTION_ENDED;
}

static enum production part_add(void *context, struct buffer *out)
{
    static const char *const starts[] = {[TSDB_PROMQL_SCALAR] = "\"scalar\",\"result\":",
                                         [TSDB_PROMQL_STRING] = "\"string\",\"result\":",
                                         [TSDB_PROMQL_VECTOR] = "\"vector\",\"result\":[",
                                         [TSDB_PROMQL_MATRIX] = "\"matrix\",\"result\":["};
    struct result_json *json = context;

    if (!json->has_begun) {
        buffer_add_text(out, API_SUCCESS "{\"resultType\":");
        buffer_add_text(out, starts[json->type]);
        json->has_begun = true;
    }
    if (json->row == json->rows) {
        json->row = 0;
        if (!call_succeeded(json->http, tsdb_next(json->cursor, &json->rows)))
            return PRODUCTION_FAILED;
    }
    if (json->rows == 0)
        return result_end(json, API_END, out);
    if (json->type == TSDB_PROMQL_SCALAR || json->type == TSDB_PROMQL_STRING)
        return lone_point_add(json, out);

    const char *const *tags = tsdb_column_at(json->cursor, COLUMN_TAG)->texts;
    size_t last = json->rows - json->row < PART_ROWS ? json->rows : json->row + PART_ROWS;
    for (size_t end = json->row; json->row < last; json->row = end) {
        bool is_new = tags[json->row] != json->tag;
        if (is_new && json->series_left == 0)
            return result_end(json, API_END_TRUNCATED, out);
        if (is_new && !series_begin(json, tags[json->row], out))
            return PRODUCTION_FAILED;
        while (end < last && tags[end] == json->tag)
            end++;
        points_add(json, end, is_new, out);
    }
    return PRODUCTION_MORE;
}

static void result_close(void *context)
{
    tsdb_cursor_close(((struct result_json *)context)->cursor);
    free(context);
}

void result_json_send(struct http_context *http, const tsdb_promql_request *request, tsdb_promql_type type,
                      tsdb_cursor *cursor, uint64_t limit)
{
    size_t steps =
        request->step > 0 ? ((uint64_t)request->end - (uint64_t)request->start) / (uint64_t)request->step + 1 : 1;
    struct result_json *json = calloc(1, sizeof *json + steps * sizeof *json->stamps);

    if (!json) {
        tsdb_cursor_close(cursor);
        http_error(http, HTTP_UNAVAILABLE, "the server is out of memory");
        return;
    }
    *json = (struct result_json){.http = http,
                                 .type = type,
                                 .cursor = cursor,
                                 .series_left = limit,
                                 .start = request->start,
                                 .step = request->step,
                                 .steps = steps};
    http_produce(http, API_TYPE, (struct producer){part_add, result_close, json});
}
