/* Takes a result from its cursor a part at a time. The parts of a long one are formatted on several threads. */
#include "tools/server/routes/prometheus/api/result_json.h"

#include "tools/import/pipeline/thread_pool.h"
#include "tools/output/result.h"
#include "tools/server/routes/prometheus/api/points_json.h"
#include "tools/server/routes/prometheus/library_calls.h"
#include "tools/server/routes/routes.h"
#include "tools/text/escape.h"

#include <stdlib.h>

/* About 140 KiB of text, which stays in a core's cache until it is sent. */
#define PART_ROWS ((size_t)4096)
/* So many threads format as fast as one can send. */
#define THREADS_MAX 6U
#define PARTS (THREADS_MAX + 2)

/* The rows of one series within a part. Their texts last as long as the cursor. */
struct stretch {
    const char *tag, *metric;
    size_t end;
    bool continues; /* a series of the part before */
};

struct part {
    int64_t times[PART_ROWS];
    double values[PART_ROWS];
    struct stretch stretches[PART_ROWS];
    size_t stretch_count;
    bool follows_series; /* the result has one before this part */
    const char *ending;  /* of the answer; NULL unless this part is the last */

    tsdb_status status;
    struct buffer text; /* or the message of a failure */
};

struct result_json {
    struct http_context *http;
    tsdb_promql_type type;
    struct stamps *stamps;
    bool has_begun;
    struct thread_pool *pool; /* or NULL */
    struct part *parts;       /* the pool's slots; without a pool only the first is used */

    /* One thread at a time uses these. */
    tsdb_cursor *cursor;
    size_t row, rows; /* of the current batch */
    const char *tag;  /* of the current series; NULL before the first */
    uint64_t series_left;
};

static void part_fail(struct part *part, tsdb_status status)
{
    part->status = status;
    part->text.length = 0;
    buffer_add_text(&part->text, tsdb_last_error());
}

/* Copies the next rows from the cursor, and tells whether more may follow. */
static bool part_fetch(void *context, size_t slot)
{
    struct result_json *json = context;
    struct part *part = &json->parts[slot];
    tsdb_status status = TSDB_OK;

    if (json->row == json->rows) {
        json->row = 0;
        status = tsdb_next(json->cursor, &json->rows);
    }
    part->stretch_count = part->text.length = 0;
    part->follows_series = json->tag != NULL;
    part->ending = json->rows == 0 ? API_END : NULL;
    if (status != TSDB_OK)
        part_fail(part, status);
    if (status != TSDB_OK || part->ending)
        return false;

    const char *const *tags = tsdb_column_at(json->cursor, COLUMN_TAG)->texts + json->row;
    const char *const *metrics = tsdb_column_at(json->cursor, COLUMN_METRIC)->texts + json->row;
    const size_t count = json->rows - json->row < PART_ROWS ? json->rows - json->row : PART_ROWS;
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        const bool continues = tags[begin] == json->tag;
        if (!continues && json->series_left-- == 0) {
            part->ending = API_END_TRUNCATED;
            break;
        }
        for (json->tag = tags[begin]; end < count && tags[end] == tags[begin];)
            end++;
        part->stretches[part->stretch_count++] = (struct stretch){tags[begin], metrics[begin], end, continues};
    }
    memcpy(part->times, tsdb_column_at(json->cursor, COLUMN_TIME)->integers + json->row, count * sizeof *part->times);
    memcpy(part->values, tsdb_column_at(json->cursor, COLUMN_VALUE)->doubles + json->row, count * sizeof *part->values);
    json->row += count;
    return !part->ending;
}

static void member_add(struct buffer *out, const char *name, const char *value)
{
    if (!out->failed && out->bytes[out->length - 1] != '{')
        buffer_add_byte(out, ',');
    escape_json(out, slice_of(name));
    buffer_add_byte(out, ':');
    escape_json(out, slice_of(value));
}

static tsdb_status series_begin(tsdb_promql_type type, const struct stretch *stretch, struct buffer *out)
{
    tsdb_label *labels = NULL;
    size_t count = 0, i = 0;
    tsdb_status status = tsdb_tag_split(stretch->tag, &labels, &count);

    buffer_add_text(out, "{\"metric\":{");
    for (; i < count && strcmp(labels[i].name, TSDB_METRIC_LABEL) < 0; i++)
        member_add(out, labels[i].name, labels[i].value);
    if (*stretch->metric != '\0')
        member_add(out, TSDB_METRIC_LABEL, stretch->metric);
    for (; i < count; i++)
        member_add(out, labels[i].name, labels[i].value);
    buffer_add_text(out, type == TSDB_PROMQL_MATRIX ? "},\"values\":[" : "},\"value\":");
    tsdb_labels_free(labels);
    return status;
}

static void part_format(void *context, size_t slot, uint64_t job)
{
    const struct result_json *json = context;
    struct part *part = &json->parts[slot];
    const char *series_end = json->type == TSDB_PROMQL_MATRIX ? "]}" : "}";
    bool is_in_series = part->follows_series;

    (void)job;
    for (size_t i = 0, begin = 0; i < part->stretch_count; begin = part->stretches[i++].end) {
        const struct stretch *stretch = &part->stretches[i];
        buffer_add_text(&part->text, is_in_series && !stretch->continues ? series_end : "");
        buffer_add_text(&part->text, is_in_series ? "," : "");
        is_in_series = true;

        tsdb_status status = stretch->continues ? TSDB_OK : series_begin(json->type, stretch, &part->text);
        if (status != TSDB_OK) {
            part_fail(part, status);
            return;
        }
        points_add(json->stamps, part->times + begin, part->values + begin, stretch->end - begin, &part->text);
    }
    if (part->ending && part->status == TSDB_OK) {
        buffer_add_text(&part->text, is_in_series ? series_end : "");
        buffer_add_text(&part->text, "]}");
        buffer_add_text(&part->text, part->ending);
    }
}

/* A scalar or a string is one row, and is written as a bare point. */
static enum production lone_point_add(const struct result_json *json, struct buffer *out)
{
    const int64_t *time = tsdb_column_at(json->cursor, COLUMN_TIME)->integers;

    if (json->type == TSDB_PROMQL_SCALAR)
        points_add(json->stamps, time, tsdb_column_at(json->cursor, COLUMN_VALUE)->doubles, 1, out);
    else
        string_point_add(*time, tsdb_column_at(json->cursor, COLUMN_TAG)->texts[0], out);
    buffer_add_text(out, "}" API_END);
    return PRODUCTION_ENDED;
}

static enum production answer_begin(struct result_json *json, struct buffer *out)
{
    static const char *const starts[] = {[TSDB_PROMQL_SCALAR] = "\"scalar\",\"result\":",
                                         [TSDB_PROMQL_STRING] = "\"string\",\"result\":",
                                         [TSDB_PROMQL_VECTOR] = "\"vector\",\"result\":[",
                                         [TSDB_PROMQL_MATRIX] = "\"matrix\",\"result\":["};
    const unsigned threads = json->http->services->threads;

    json->has_begun = true;
    buffer_add_text(out, API_SUCCESS "{\"resultType\":");
    buffer_add_text(out, starts[json->type]);
    if (!call_succeeded(json->http, tsdb_next(json->cursor, &json->rows)))
        return PRODUCTION_FAILED;
    if (json->type == TSDB_PROMQL_SCALAR || json->type == TSDB_PROMQL_STRING)
        return lone_point_add(json, out);
    if (json->rows >= 2 * PART_ROWS && threads > 1)
        json->pool = thread_pool_start(&(struct thread_pool_plan){threads < THREADS_MAX ? threads : THREADS_MAX, PARTS,
                                                                  UINT64_MAX, json, part_fetch, part_format, NULL});
    return PRODUCTION_MORE;
}

static enum production part_add(void *context, struct buffer *out)
{
    struct result_json *json = context;
    size_t slot = 0;

    if (!json->has_begun)
        return answer_begin(json, out);
    if (json->pool) {
        thread_pool_next(json->pool, &slot);
    } else {
        part_fetch(json, slot);
        part_format(json, slot, 0);
    }
    struct part *part = &json->parts[slot];
    if (part->status != TSDB_OK) {
        call_fail(json->http, part->status, buffer_text(&part->text));
        return PRODUCTION_FAILED;
    }
    const enum production outcome = part->ending ? PRODUCTION_ENDED : PRODUCTION_MORE;
    if (out->length == 0) {
        const struct buffer empty = *out;
        *out = part->text;
        part->text = empty;
    } else {
        buffer_add(out, part->text.bytes, part->text.length);
        out->failed |= part->text.failed;
    }
    if (json->pool)
        thread_pool_release(json->pool);
    return outcome;
}

static void result_close(void *context)
{
    struct result_json *json = context;

    if (json->pool)
        thread_pool_end(json->pool);
    for (size_t i = 0; i < PARTS; i++)
        buffer_free(&json->parts[i].text);
    tsdb_cursor_close(json->cursor);
    free(json->parts);
    free(json->stamps);
    free(json);
}

void result_json_send(struct http_context *http, const tsdb_promql_request *request, tsdb_promql_type type,
                      tsdb_cursor *cursor, uint64_t limit)
{
    struct result_json *json = malloc(sizeof *json);
    struct stamps *stamps = stamps_make(request);
    struct part *parts = malloc(PARTS * sizeof *parts);

    if (!json || !stamps || !parts) {
        free(parts);
        free(stamps);
        free(json);
        tsdb_cursor_close(cursor);
        http_error(http, HTTP_UNAVAILABLE, "the server is out of memory");
        return;
    }
    /* The rest of a part is large, and is set before each use. */
    for (size_t i = 0; i < PARTS; i++) {
        parts[i].status = TSDB_OK;
        parts[i].text = (struct buffer){0};
    }
    *json = (struct result_json){
        .http = http, .type = type, .stamps = stamps, .parts = parts, .cursor = cursor, .series_left = limit};
    http_produce(http, API_TYPE, (struct producer){part_add, result_close, json});
}
