/* Prometheus merges series in the order of their labels, and the library gives them by tag and metric. So each query's
 * series are listed and sorted first, and then read in runs within which the two orders agree. */
#include "tools/server/routes/prometheus/read_stream.h"

#include "tools/output/result.h"
#include "tools/server/routes/prometheus/frame_writer.h"
#include "tools/server/routes/prometheus/library_calls.h"
#include "tools/server/routes/prometheus/snappy_body.h"
#include "tools/server/routes/routes.h"

#include <stdlib.h>

#define STREAM_TYPE "application/x-streamed-protobuf; proto=prometheus.ChunkedReadResponse"

/* Few enough that their frames stay small, however large a cursor's batch is. */
#define PART_ROWS 16384

struct read_stream {
    struct remote_read *reading;
    const Wire__Read *request;
    size_t next_query;
    struct frame_writer frames;
    const struct read_series *next, *end; /* those of the current query that are in no run yet */

    /* Of the current run. */
    struct buffer names; /* its tags or its metrics */
    tsdb_cursor *cursor;
    size_t row, rows;
    uint32_t tag_id, metric_id; /* of the current series */
};

static bool query_begin(struct read_stream *stream)
{
    struct remote_read *reading = stream->reading;
    size_t count = 0;

    read_response_forget_query(&reading->response);
    stream->frames.query = stream->next_query++;
    if (!read_query_gather(reading, stream->request->queries[stream->frames.query]) ||
        !read_response_sort(&reading->response))
        return false;
    stream->next = read_response_series(&reading->response, &count);
    stream->end = count > 0 ? stream->next + count : stream->next;
    return true;
}

static void gathered_series_add(struct read_stream *stream, struct buffer *out)
{
    const struct read_series *series = stream->frames.series = stream->next++;
    const char *sample = stream->reading->response.samples.bytes + series->samples;

    for (const char *end = sample + series->sample_bytes; sample < end;) {
        int64_t millisecond;
        uint64_t bits;
        sample += read_response_get_sample(sample, &millisecond, &bits);
        frame_writer_add(&stream->frames, millisecond, bits, out);
    }
    frame_writer_end_series(&stream->frames, out);
}

/* A run is one metric's series with rising tags, or with `by_metric` one tag's with rising metrics. */
static bool continues_run(const struct read_stream *stream, const struct read_series *series, bool by_metric)
{
    if (series == stream->end || series->sample_bytes > 0)
        return false;

    int tags = strcmp(series[-1].tag, series->tag), metrics = strcmp(series[-1].metric, series->metric);
    return by_metric ? tags == 0 && metrics < 0 : metrics == 0 && tags < 0;
}

static bool run_begin(struct read_stream *stream)
{
    struct remote_read *reading = stream->reading;
    const struct read_series *first = stream->frames.series = stream->next;
    bool by_metric = continues_run(stream, first + 1, true);

    stream->names.length = 0;
    do
        buffer_add(&stream->names, by_metric ? &stream->next->metric : &stream->next->tag, sizeof(const char *));
    while (continues_run(stream, ++stream->next, by_metric));
    if (stream->names.failed)
        return budget_fail(&reading->budget);

    const char *const *names = (const char *const *)stream->names.bytes;
    size_t count = (size_t)(stream->next - first);
    tsdb_selection selection = reading->selection;
    selection.matcher_count = 0;
    selection.tags = by_metric ? &first->tag : names;
    selection.tag_count = by_metric ? 1 : count;
    selection.metrics = by_metric ? names : &first->metric;
    selection.metric_count = by_metric ? count : 1;
    stream->row = stream->rows = 0;
    return call_succeeded(reading->http, tsdb_read(reading->http->services->db, &selection, NULL, &stream->cursor));
}

/* Moves the writer on to the run's series that has these names. */
static bool series_find(struct read_stream *stream, uint32_t tag_id, uint32_t metric_id)
{
    struct http_context *http = stream->reading->http;
    const struct read_series **series = &stream->frames.series;
    const char *tag = NULL, *metric = NULL;

    stream->tag_id = tag_id;
    stream->metric_id = metric_id;
    if (!call_succeeded(http, tsdb_name(http->services->db, TSDB_TAG, tag_id, &tag)) ||
        !call_succeeded(http, tsdb_name(http->services->db, TSDB_METRIC, metric_id, &metric)))
        return false;
    while (*series + 1 < stream->next && (strcmp((*series)->tag, tag) != 0 || strcmp((*series)->metric, metric) != 0))
        ++*series;
    return true;
}

static bool run_advance(struct read_stream *stream, struct buffer *out)
{
    struct frame_writer *frames = &stream->frames;

    if (stream->row == stream->rows) {
        stream->row = 0;
        if (!call_succeeded(stream->reading->http, tsdb_next(stream->cursor, &stream->rows)))
            return false;
    }

    const uint32_t *tags = tsdb_column_at(stream->cursor, COLUMN_TAG)->ids;
    const uint32_t *metrics = tsdb_column_at(stream->cursor, COLUMN_METRIC)->ids;
    const int64_t *times = tsdb_column_at(stream->cursor, COLUMN_TIME)->integers;
    const double *values = tsdb_column_at(stream->cursor, COLUMN_VALUE)->doubles;
    size_t end = stream->rows - stream->row < PART_ROWS ? stream->rows : stream->row + PART_ROWS;
    for (size_t row = stream->row; row < end; row++) {
        uint64_t bits;
        if (!frames->has_sample || tags[row] != stream->tag_id || metrics[row] != stream->metric_id) {
            frame_writer_end_series(frames, out);
            if (!series_find(stream, tags[row], metrics[row]))
                return false;
        }
        memcpy(&bits, &values[row], sizeof bits);
        frame_writer_add(frames, millisecond_of(times[row]), bits, out);
    }
    stream->row = end;
    if (stream->rows == 0) {
        frame_writer_end_series(frames, out);
        tsdb_cursor_close(stream->cursor);
        stream->cursor = NULL;
    }
    return true;
}

static enum production part_add(void *context, struct buffer *out)
{
    struct read_stream *stream = context;
    bool going = true;

    if (stream->cursor)
        going = run_advance(stream, out);
    else if (stream->next == stream->end && stream->next_query == stream->request->n_queries)
        return PRODUCTION_ENDED;
    else if (stream->next == stream->end)
        going = query_begin(stream);
    else if (stream->next->sample_bytes == 0)
        going = run_begin(stream);
    else
        gathered_series_add(stream, out);
    return going ? PRODUCTION_MORE : PRODUCTION_FAILED;
}

static void stream_close(void *context)
{
    struct read_stream *stream = context;

    tsdb_cursor_close(stream->cursor);
    buffer_free(&stream->names);
    buffer_free(&stream->frames.chunks);
    remote_read_free(stream->reading);
    free(stream);
}

void read_stream_send(struct remote_read *reading, const Wire__Read *request)
{
    struct http_context *http = reading->http;
    struct read_stream *stream = malloc(sizeof *stream);

    if (!stream) {
        budget_fail(&reading->budget);
        remote_read_free(reading);
        return;
    }
    *stream = (struct read_stream){.reading = reading, .request = request, .frames.response = &reading->response};
    if (call_succeeded(http, tsdb_snapshot_open(http->services->db, &reading->snapshot)))
        http_produce(http, STREAM_TYPE, (struct producer){part_add, stream_close, stream});
    else
        stream_close(stream);
}
