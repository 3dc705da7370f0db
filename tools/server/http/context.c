/* Reads a request's headers and state for its route, and builds responses. */
#include "tools/server/http/request.h"

#include "tools/text/clock.h"
#include "tools/text/escape.h"

#include <math.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>

/* The most bytes in one HTTP chunk of a stream. */
#define CHUNK_BYTES ((size_t)64 << 10)

const char *http_header(const struct http_context *http, const char *name)
{
    return MHD_lookup_connection_value(((const struct http_request *)http)->connection, MHD_HEADER_KIND, name);
}

bool http_reserve_memory(struct http_context *http, size_t bytes)
{
    struct http_request *request = (struct http_request *)http;
    size_t before = atomic_fetch_add(&request->daemon->counters.held_bytes, bytes);

    /* One request alone always goes on, or a large one could be retried for ever. */
    bool fits = before + bytes <= http->limits->held_bytes || before == request->held_bytes;
    if (fits) {
        request->held_bytes += bytes;
    } else {
        atomic_fetch_sub(&request->daemon->counters.held_bytes, bytes);
        http_error(http, HTTP_UNAVAILABLE, "the server holds as many requests as its memory allows");
    }
    return fits;
}

/* A client that has only finished sending looks like one that has closed, until it is sent something: the second then
 * resets the connection. Before the answer has begun, an interim response serves for that. */
static bool client_has_gone(struct http_request *request)
{
    static const char interim[] = "HTTP/1.1 100 Continue\r\n\r\n";
    struct pollfd client = {.fd = request->socket, .events = POLLRDHUP | POLLOUT};

    if (poll(&client, 1, 0) > 0 && client.revents == (POLLRDHUP | POLLOUT)) {
        pthread_mutex_lock(&request->daemon->lock);
        if (clock_seconds() >= request->probe_time) {
            request->probe_time = INFINITY;
            (void)send(request->socket, interim, strlen(interim), MSG_DONTWAIT | MSG_NOSIGNAL);
        }
        pthread_mutex_unlock(&request->daemon->lock);
    }
    return (client.revents & (POLLERR | POLLHUP)) != 0;
}

const char *http_interruption(const struct http_context *http)
{
    struct http_request *request = (struct http_request *)http;

    if (clock_seconds() > request->deadline)
        return request->has_own_deadline
                   ? "the query has passed the timeout that came with it"
                   : "the query has passed the server's limit on time; narrow it, or see --query-timeout";
    if (atomic_load(&request->daemon->is_out_of_time))
        return "the server is ending";
    return client_has_gone(request) ? "the client has closed the connection" : NULL;
}

void http_limit_time(struct http_context *http, double seconds)
{
    struct http_request *request = (struct http_request *)http;
    double deadline = clock_seconds() + seconds;

    request->has_own_deadline = deadline < request->deadline;
    request->deadline = fmin(deadline, request->deadline);
}

void http_end_query(struct http_context *http)
{
    struct http_request *request = (struct http_request *)http;

    if (atomic_exchange(&request->is_query, false))
        atomic_fetch_sub(&request->daemon->counters.queries, 1);
}

void http_add_header(struct http_context *http, const char *name, const char *value)
{
    struct buffer *headers = &((struct http_request *)http)->headers;

    buffer_add(headers, name, strlen(name) + 1);
    buffer_add(headers, value, strlen(value) + 1);
}

/* Only the first response counts. If it is NULL, because memory ran out, the connection is closed. */
static void response_set(struct http_request *request, enum http_status status, const char *type,
                         struct MHD_Response *response)
{
    if (request->status != 0) {
        if (response)
            MHD_destroy_response(response);
        return;
    }
    request->status = status;
    request->response = response;
    if (type)
        http_add_header(&request->http, "Content-Type", type);
    if (status == HTTP_UNAVAILABLE)
        http_add_header(&request->http, "Retry-After", "1");
}

void http_respond(struct http_context *http, enum http_status status, const char *type, struct buffer *body)
{
    struct buffer none = {0};

    body = body ? body : &none;
    ((struct http_request *)http)->response_bytes += body->length;
    struct MHD_Response *response =
        body->failed ? NULL : MHD_create_response_from_buffer(body->length, body->bytes, MHD_RESPMEM_MUST_FREE);
    if (response)
        *body = (struct buffer){0};
    buffer_free(body);
    response_set((struct http_request *)http, status, type, response);
}

/* The names of a status in InfluxDB 2's errors and in Prometheus's. */
struct error_names {
    enum http_status status;
    const char *code, *type;
};

static struct error_names error_names_of(const struct http_request *request, enum http_status status)
{
    static const struct error_names names[] = {{HTTP_UNAUTHORIZED, "unauthorized", "bad_data"},
                                               {HTTP_FORBIDDEN, "forbidden", "bad_data"},
                                               {HTTP_NOT_FOUND, "not found", "not_found"},
                                               {HTTP_WRONG_METHOD, "method not allowed", "bad_data"},
                                               {HTTP_TOO_LARGE, "request too large", "bad_data"},
                                               {HTTP_WRONG_TYPE, "unsupported media type", "bad_data"},
                                               {HTTP_UNPROCESSABLE, "unprocessable entity", "execution"},
                                               {HTTP_FAILED, "internal error", "internal"},
                                               {HTTP_UNAVAILABLE, "unavailable", "unavailable"}};

    if (status == HTTP_UNAVAILABLE && clock_seconds() > request->deadline)
        return (struct error_names){status, "unavailable", "timeout"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (names[i].status == status)
            return names[i];
    return (struct error_names){status, "invalid", "bad_data"};
}

static void request_log(const struct http_request *request, enum http_status status, const char *format,
                        const char *message)
{
    struct problem subject;

    problem_describe(&subject, "%d to %s for %s", status, request->client,
                     request->route ? request->route->path : "no route");
    log_add(&request->daemon->log, (struct log_kind){request->route, status, format}, subject.text, message);
}

void http_log(const struct http_context *http, enum http_status status, const char *format, ...)
{
    char message[PROBLEM_BYTES];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    request_log((const struct http_request *)http, status, format, message);
}

void http_error(struct http_context *http, enum http_status status, const char *format, ...)
{
    const struct http_request *request = (const struct http_request *)http;
    const struct error_names names = error_names_of(request, status);
    char message[PROBLEM_BYTES];
    struct buffer body = {0};
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    /* The client can then learn only that the stream broke. */
    if (request->stream.read) {
        http_log(http, HTTP_OK, "the answer broke off: %s", message);
        return;
    }
    if (request->status != 0)
        return;
    if (request->route && request->route->refuse) {
        request->route->refuse(http, status, message);
        request_log(request, request->status, format, message);
        return;
    }
    request_log(request, status, format, message);
    buffer_add_format(&body, "{\"status\":\"error\",\"errorType\":\"%s\",\"error\":", names.type);
    escape_json(&body, slice_of(message));
    buffer_add_format(&body, ",\"code\":\"%s\",\"message\":", names.code);
    escape_json(&body, slice_of(message));
    buffer_add_text(&body, "}\n");
    http_respond(http, status, "application/json", &body);
}

static ssize_t stream_read(void *context, uint64_t position, char *bytes, size_t room)
{
    const struct stream *stream = &((struct http_request *)context)->stream;
    ssize_t count = stream->read(stream->context, bytes, room);

    (void)position;
    return count > 0             ? count
           : count == STREAM_END ? MHD_CONTENT_READER_END_OF_STREAM
                                 : MHD_CONTENT_READER_END_WITH_ERROR;
}

static void stream_close(void *context)
{
    struct http_request *request = context;

    request->stream.close(request->stream.context);
    request_release(request);
}

void http_stream(struct http_context *http, const char *type, struct stream stream)
{
    struct http_request *request = (struct http_request *)http;

    if (!request->takes_chunks) {
        stream.close(stream.context);
        http_error(http, HTTP_WRONG_VERSION,
                   "a result this long needs HTTP/1.1: in HTTP/1.0, one that broke off would look whole");
        return;
    }
    struct MHD_Response *response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, CHUNK_BYTES, stream_read, request, stream_close);

    /* The query runs on, and nothing may come between the parts of its answer. */
    pthread_mutex_lock(&request->daemon->lock);
    request->probe_time = INFINITY;
    pthread_mutex_unlock(&request->daemon->lock);

    request->stream = stream;
    request->holds++;
    if (!response)
        stream_close(request);
    response_set(request, HTTP_OK, type, response);
}
