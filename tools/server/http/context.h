/* One HTTP request and its response, as a route sees them. Each connection has a thread, so a route may block. */
#ifndef TOOLS_SERVER_HTTP_CONTEXT_H
#define TOOLS_SERVER_HTTP_CONTEXT_H

#include "tools/text/buffer.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/types.h>

enum http_status {
    HTTP_OK = 200,
    HTTP_NO_CONTENT = 204,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_WRONG_METHOD = 405,
    HTTP_TIMED_OUT = 408,
    HTTP_TOO_LARGE = 413,
    HTTP_WRONG_TYPE = 415,
    HTTP_UNPROCESSABLE = 422,
    HTTP_FAILED = 500,
    HTTP_UNAVAILABLE = 503, /* comes with Retry-After */
    HTTP_WRONG_VERSION = 505
};

struct limits {
    size_t body_bytes;  /* as sent */
    size_t plain_bytes; /* of a body, once decompressed */
    size_t held_bytes;  /* by all requests together */
    unsigned connections;
    unsigned queries;     /* at once */
    double query_seconds; /* from a query's start to its last byte */
};

struct http_context;

enum { METHOD_GET = 1, METHOD_POST = 2 }; /* GET takes HEAD too */

struct route {
    const char *path; /* one * in it stands for any text */
    unsigned methods;

    /* The first needs no token, and the last two one that can write. Only a query has a limit on its time. */
    enum { ROUTE_OPEN, ROUTE_STATE, ROUTE_QUERY, ROUTE_WRITE, ROUTE_BACKUP } kind;

    /* Must call http_respond, http_error, http_stream or http_produce. */
    void (*run)(struct http_context *http);

    /* For a protocol whose errors have a form of their own. http_error then leaves the response to this. */
    void (*refuse)(struct http_context *http, enum http_status status, const char *message);

    bool is_page; /* it has no data, so a link on any site may lead to it */
};

/* The first is called before a request's route runs, and the second once its response is sent. */
struct services;
struct service_hooks {
    uint64_t (*hold)(struct services *services);
    void (*release)(struct services *services, uint64_t hold);
};

#define ROUTE_KINDS (ROUTE_BACKUP + 1)
#define STATUS_CLASSES 6

/* The upper bounds of the buckets that count requests by their seconds. The last is infinity. */
#define LATENCY_BUCKETS 16
extern const double latency_bounds[LATENCY_BUCKETS];

/* Of all requests together. */
struct http_counters {
    double start_time; /* in Unix seconds */
    atomic_uint connections, queries;
    atomic_size_t held_bytes;
    atomic_uint_fast64_t received_bytes, responses[ROUTE_KINDS][STATUS_CLASSES];
    atomic_uint_fast64_t latencies[ROUTE_KINDS][LATENCY_BUCKETS], nanoseconds[ROUTE_KINDS];
};

/* A request's context lasts until its response is sent, or its stream is closed. */
struct http_context {
    struct services *services; /* the routes define this, and http/ only passes it on */
    uint64_t hold;             /* what `hold` of struct service_hooks gave for this request */
    const struct limits *limits;
    const struct http_counters *counters;
    struct slice wildcard; /* what the * of the route's path stands for, decoded */

    /* The whole body, with any gzip undone. TEXT_PADDING zero bytes follow it. */
    struct slice body;
    bool has_form; /* the body is among the parameters */
};

/* These return NULL for a name that is missing. Headers match in any letter case. */
const char *http_header(const struct http_context *http, const char *name);
const char *http_parameter(const struct http_context *http, const char *name);

/* The parameters of the URL and then of a form in the body, decoded and in order. A name without = has a NULL value. No
 * parameter holds a NUL. */
struct parameter {
    const char *name, *value;
};
const struct parameter *http_parameters(const struct http_context *http, size_t *count);

/* Counts memory against limits.held_bytes until the request ends. If there is none to spare, it answers 503 and returns
 * false. */
bool http_reserve_memory(struct http_context *http, size_t bytes);

/* Why a query should stop, worded as a message, or NULL: its time is up, its client has gone, or the server is ending.
 * Any thread may ask. */
const char *http_interruption(const struct http_context *http);

/* Ends the query's time so many seconds from now, unless the server's own limit comes sooner. */
void http_limit_time(struct http_context *http, double seconds);

/* Stops counting this request against limits.queries, though the client may still be reading. Only a route that streams
 * needs to call this, and any thread may. */
void http_end_query(struct http_context *http);

/* Adds a header to the response that follows. The value must have no control characters. */
void http_add_header(struct http_context *http, const char *name, const char *value);

/* Takes the body's memory, and leaves the buffer empty. With NULL there is no body and no type. */
void http_respond(struct http_context *http, enum http_status status, const char *type, struct buffer *body);

/* Logs a line about the request, unless one with the same route, status and format was logged in the last minute. Any
 * thread may call it. */
void http_log(const struct http_context *http, enum http_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Logs the error, and answers with one JSON object that has the members which the clients of Prometheus and of Influx
 * read. */
void http_error(struct http_context *http, enum http_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

enum { STREAM_END = -1, STREAM_BROKEN = -2 };

struct stream {
    /* Gives at least a byte, and may wait for it. STREAM_BROKEN drops the connection before the last chunk, so that no
     * client takes what it has for the whole. */
    ssize_t (*read)(void *context, char *bytes, size_t room);
    void (*close)(void *context); /* is called once, whatever happens */
    void *context;
};

/* Answers 200 in chunks. */
void http_stream(struct http_context *http, const char *type, struct stream stream);

enum production { PRODUCTION_MORE, PRODUCTION_ENDED, PRODUCTION_FAILED };

struct producer {
    /* Adds the next part of an answer, which may be empty. Before it fails it calls http_error, unless the buffer has
     * failed. */
    enum production (*add)(void *context, struct buffer *out);
    void (*close)(void *context); /* is called once, whatever happens */
    void *context;
};

/* Answers 200 with what a producer makes, on the connection's thread. A short answer is sent once it is whole. A long
 * one is made as fast as the client reads it, and breaks off if the query fails or is interrupted. */
void http_produce(struct http_context *http, const char *type, struct producer producer);

/* Answers a query that has a body which is no form, and returns whether there is none. Ignoring a selection that came
 * as JSON would answer with every point. */
bool http_check_form(struct http_context *http);

/* Answers a request whose body has another encoding than gzip, and returns whether it has none. */
bool http_check_encoding(struct http_context *http);

#endif
