/* The routes of query, hist, series, labels, gaps and promql. Each query runs on a thread of its own, so that it can
 * close its cursor and free its place among the queries while the connection's thread is stuck on a client that does
 * not read. */
#include "tools/server/routes/routes.h"

#include "tools/request/parameters.h"
#include "tools/request/run.h"
#include "tools/server/routes/query/effort.h"
#include "tools/server/routes/query/headers.h"
#include "tools/server/routes/query/pipe.h"
#include "tools/text/clock.h"

#include <stdlib.h>

/* What the main thread usually has, where the CLI runs its queries. */
#define STACK_BYTES ((size_t)8 << 20)

struct query_job {
    enum request_kind kind;
    struct http_context *http;
    pthread_t thread;
    struct pipe pipe;

    /* The query's thread does not change these once the pipe has overflowed or ended. */
    const char *type;
    struct hint_headers notes, closing_notes;
    struct buffer failure;
    struct effort start, effort;
    tool_status status;
};

/* ---- The query's thread ------------------------------------------------------------------------------------------ */

static void take_message(void *context, enum message_kind kind, const char *line)
{
    struct query_job *job = context;

    /* Once the headers are sent, the client can learn only that the stream broke, so the cause goes to the log. */
    if (job->pipe.has_overflowed)
        http_log(job->http, HTTP_OK, kind == MESSAGE_ERROR ? "the answer broke off: %s" : "%s", line);
    else if (kind != MESSAGE_ERROR)
        hint_headers_add(kind == MESSAGE_HINT ? &job->notes : &job->closing_notes, line);
    else if (job->failure.length == 0)
        buffer_add_text(&job->failure, line);
}

static bool is_wanted(void *context, double done)
{
    (void)done;
    return pipe_is_wanted(&((struct query_job *)context)->pipe);
}

/* That of a result which streams counts until its headers are sent. */
static void note_effort(struct query_job *job)
{
    if (!job->pipe.has_overflowed)
        job->effort = effort_since(job->start);
}

static tool_status write_result(void *context, struct slice text)
{
    struct query_job *job = context;

    note_effort(job);
    if (pipe_write(&job->pipe, text))
        return TOOL_OK;
    if (pipe_is_wanted(&job->pipe))
        take_message(job, MESSAGE_ERROR, "out of memory");
    return TOOL_FAILED;
}

static void *run_job(void *context)
{
    struct query_job *job = context;
    const struct channel channel = {write_result, is_wanted, take_message, job};
    struct parameter_reader reader = {.kind = job->kind, .channel = &channel, .canvas.width = CANVAS_USUAL_WIDTH};
    struct query_context queries = {.db = job->http->services->db, .channel = &channel};
    struct style style = {.format = FORMAT_CSV, .channel = &channel};
    struct zone zone = {0};
    struct request request;
    size_t count = 0;
    const struct parameter *parameters = http_parameters(job->http, &count);
    tool_status status = TOOL_OK;

    job->start = effort_so_far();
    for (size_t i = 0; status == TOOL_OK && i < count; i++)
        status = parameter_read(&reader, parameters[i].name, parameters[i].value);
    if (status == TOOL_OK)
        status = arguments_check_repeats(&reader.arguments, &channel);
    if (status == TOOL_OK)
        status = style_read(&reader.arguments, &style, &zone);
    if (status == TOOL_OK)
        status = request_read(&request, job->kind, reader.operand, &reader.arguments,
                              (struct time_reference){UNIT_NONE, clock_now(), style.zone}, &channel);
    if (status == TOOL_OK) {
        if (request.promql.lookback == 0)
            request.promql.lookback = job->http->services->lookback;
        job->type = reader.canvas.svg ? "image/svg+xml" : format_types[request.is_chart ? FORMAT_TABLE : style.format];
        status = request_run(&request, &queries, style, reader.canvas);
    }

    tsdb_zone_close(zone.rules);
    arguments_free(&reader.arguments);
    note_effort(job);
    job->status = status;
    http_end_query(job->http);
    pipe_end(&job->pipe, status == TOOL_OK);
    return NULL;
}

/* ---- The connection's thread ------------------------------------------------------------------------------------- */

static void job_free(struct query_job *job)
{
    pipe_free(&job->pipe);
    buffer_free(&job->notes.values);
    buffer_free(&job->closing_notes.values);
    buffer_free(&job->failure);
    free(job);
}

static ssize_t read_result(void *context, char *bytes, size_t room)
{
    return pipe_read(&((struct query_job *)context)->pipe, bytes, room);
}

static void end_job(void *context)
{
    struct query_job *job = context;

    pipe_abandon(&job->pipe);
    pthread_join(job->thread, NULL);
    job_free(job);
}

static void add_hints(struct http_context *http, const char *header, struct hint_headers *hints)
{
    const struct buffer *values = &hints->values;

    hint_headers_end(hints);
    for (size_t at = 0; !values->failed && at < values->length; at += strlen(values->bytes + at) + 1)
        http_add_header(http, header, values->bytes + at);
}

static void refuse(struct query_job *job)
{
    struct http_context *http = job->http;
    const char *interruption = http_interruption(http), *failure = buffer_text(&job->failure);

    if (*failure != '\0')
        http_error(http, job->status == TOOL_USAGE ? HTTP_BAD_REQUEST : HTTP_FAILED, "%s", failure);
    else
        http_error(http, HTTP_UNAVAILABLE, "%s", interruption ? interruption : "out of memory");
}

static void respond(struct query_job *job)
{
    struct http_context *http = job->http;
    bool must_stream = pipe_must_stream(&job->pipe), is_sound = must_stream || job->status == TOOL_OK;

    time_limit_header_add(http);
    effort_header_add(http, job->effort);
    add_hints(http, HEADER_NOTE, &job->notes);
    if (is_sound)
        add_hints(http, HEADER_CLOSING_NOTE, &job->closing_notes);
    if (must_stream) {
        http_stream(http, job->type, (struct stream){read_result, end_job, job});
        return;
    }
    if (is_sound)
        http_respond(http, HTTP_OK, job->type, &job->pipe.filling);
    else
        refuse(job);
    end_job(job);
}

static bool start_job(struct query_job *job)
{
    pthread_attr_t attributes;

    if (pthread_attr_init(&attributes) != 0)
        return false;

    bool has_started = pthread_attr_setstacksize(&attributes, STACK_BYTES) == 0 &&
                       pthread_create(&job->thread, &attributes, run_job, job) == 0;
    pthread_attr_destroy(&attributes);
    return has_started;
}

static void serve_request(struct http_context *http, enum request_kind kind)
{
    if (!http_check_form(http))
        return;

    struct query_job *job = malloc(sizeof *job);
    if (!job) {
        http_error(http, HTTP_UNAVAILABLE, "out of memory");
        return;
    }
    *job = (struct query_job){.kind = kind, .http = http};
    pipe_begin(&job->pipe, http);
    if (start_job(job)) {
        respond(job);
    } else {
        http_error(http, HTTP_UNAVAILABLE, "cannot start a thread for the query");
        job_free(job);
    }
}

void route_query(struct http_context *http)
{
    serve_request(http, REQUEST_QUERY);
}

void route_hist(struct http_context *http)
{
    serve_request(http, REQUEST_HIST);
}

void route_series(struct http_context *http)
{
    serve_request(http, REQUEST_SERIES);
}

void route_labels(struct http_context *http)
{
    serve_request(http, REQUEST_LABELS);
}

void route_gaps(struct http_context *http)
{
    serve_request(http, REQUEST_GAPS);
}

void route_promql(struct http_context *http)
{
    serve_request(http, REQUEST_PROMQL);
}
