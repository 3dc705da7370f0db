/* Takes each request from libmicrohttpd through its checks and its body to its route. */
#include "tools/server/http/request.h"

#include "tools/text/clock.h"

#include <limits.h>
#include <math.h>
#include <netdb.h>
#include <stdlib.h>
#include <unistd.h>

/* Collectors write every 10 to 60 s, and keep their connections between. */
#define IDLE_SECONDS 120
/* The most that fits the milliseconds of poll(). */
#define IDLE_SECONDS_MAX (INT_MAX / 1000.0)
/* The time for a body to arrive, so that one which trickles does not hold its memory for ever. */
#define BODY_SECONDS 120
/* The wait before a client is probed with 100 Continue. Most queries end sooner, so their clients never see one. */
#define PROBE_SECONDS 1
/* The time for clients to finish sending and to read their responses, once the server is ending. */
#define ENDING_SECONDS 10
/* This many connections beyond the limit are accepted, only to be answered 503. Further ones are closed. */
#define SPARE_CONNECTIONS 64
/* Each connection's buffer. It bounds the headers, and one read takes half of it. */
#define CONNECTION_BYTES ((size_t)256 << 10)
/* The library's queries keep large arrays on the stack. */
#define STACK_BYTES ((size_t)8 << 20)
/* A refused body is read on, up to so many times the limit, since many clients see no answer until they have sent all.
 */
#define DRAINED_LIMITS 4

const double latency_bounds[LATENCY_BUCKETS] = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
                                                0.5,   1,      2.5,   5,    10,    30,   60,  INFINITY};

static void client_name(struct http_request *request)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
    const struct sockaddr *address = info ? info->client_addr : NULL;

    if (address)
        (void)getnameinfo(address,
                          address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6),
                          request->client, sizeof request->client, NULL, 0, NI_NUMERICHOST);
}

static size_t kind_of(const struct http_request *request)
{
    return request->route ? request->route->kind : ROUTE_OPEN;
}

static void latency_count(const struct http_request *request)
{
    struct http_counters *counters = &request->daemon->counters;
    double seconds = clock_seconds() - request->start_time;
    size_t bucket = 0;

    while (seconds > latency_bounds[bucket])
        bucket++;
    atomic_fetch_add(&counters->latencies[kind_of(request)][bucket], 1);
    atomic_fetch_add(&counters->nanoseconds[kind_of(request)], (uint64_t)(seconds * UNIT_S));
}

static struct http_request *request_create(struct http_daemon *daemon, struct MHD_Connection *connection)
{
    struct http_request *request = calloc(1, sizeof *request);
    const union MHD_ConnectionInfo *info = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);

    if (!request)
        return NULL;
    *request = (struct http_request){.http = {.services = daemon->services,
                                              .counters = &daemon->counters,
                                              .limits = &daemon->settings.limits,
                                              .body = {"", 0}},
                                     .daemon = daemon,
                                     .connection = connection,
                                     .socket = info ? info->connect_fd : -1,
                                     .start_time = clock_seconds(),
                                     .deadline = clock_seconds() + BODY_SECONDS};
    client_name(request);
    pthread_mutex_lock(&daemon->lock);
    daemon->requests++;
    pthread_mutex_unlock(&daemon->lock);
    return request;
}

/* 0 is no limit. A limit that follows none counts from now. */
static void idle_limit_set(struct MHD_Connection *connection, double seconds)
{
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, (unsigned)fmin(seconds, IDLE_SECONDS_MAX));
}

static void request_end(void *context, struct MHD_Connection *connection, void **state,
                        enum MHD_RequestTerminationCode code)
{
    struct http_request *request = *state;

    (void)context;
    if (!request)
        return;
    if (code == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        idle_limit_set(connection, IDLE_SECONDS);
    *state = NULL;
    if (request->response)
        MHD_destroy_response(request->response);
    request_release(request);
}

void request_release(struct http_request *request)
{
    struct http_daemon *daemon = request->daemon;

    if (request->holds-- > 0)
        return;
    latency_count(request);
    atomic_fetch_sub(&daemon->counters.held_bytes, request->held_bytes);
    http_end_query(&request->http);
    if (request->has_hold)
        daemon->hooks.release(daemon->services, request->http.hold);
    body_free(request);
    buffer_free(&request->parameters);
    buffer_free(&request->form);
    buffer_free(&request->headers);
    free(request);

    pthread_mutex_lock(&daemon->lock);
    if (--daemon->requests == 0)
        pthread_cond_broadcast(&daemon->idle);
    pthread_mutex_unlock(&daemon->lock);
}

static bool path_matches(const char *pattern, const char *path, struct slice *wildcard)
{
    const char *star = strchr(pattern, '*');

    if (!star)
        return strcmp(pattern, path) == 0;

    size_t before = (size_t)(star - pattern), after = strlen(star + 1), length = strlen(path);
    if (length <= before + after || strncmp(pattern, path, before) != 0 || strcmp(star + 1, path + length - after) != 0)
        return false;
    *wildcard = (struct slice){path + before, length - before - after};
    return true;
}

static bool route_find(struct http_request *request, const char *path, const char *method)
{
    struct http_context *http = &request->http;
    unsigned wanted = strcmp(method, "POST") == 0                                 ? METHOD_POST
                      : strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0 ? METHOD_GET
                                                                                  : 0;

    for (const struct route *route = request->daemon->routes; route->path && !request->route; route++)
        request->route = path_matches(route->path, path, &http->wildcard) ? route : NULL;
    if (!parameters_read_url(request) || !access_check(request))
        return false;
    if (!request->route) {
        http_error(http, HTTP_NOT_FOUND, "there is no route '%.*s%s'", EXCERPT(slice_of(path)));
    } else if (!(request->route->methods & wanted)) {
        const char *allowed = request->route->methods == METHOD_POST  ? "POST"
                              : request->route->methods == METHOD_GET ? "GET, HEAD"
                                                                      : "GET, HEAD, POST";
        http_add_header(http, "Allow", allowed);
        http_error(http, HTTP_WRONG_METHOD, "%s takes %s", path, allowed);
    }
    return request->status == 0;
}

static void request_begin(struct http_request *request, const char *path, const char *method)
{
    struct http_daemon *daemon = request->daemon;
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT);
    bool is_spare = info && info->socket_context;

    if (is_spare || atomic_load(&daemon->is_ending))
        http_add_header(&request->http, "Connection", "close");
    if (is_spare)
        http_error(&request->http, HTTP_UNAVAILABLE,
                   "the server has its limit of %u connections; see --max-connections",
                   daemon->settings.limits.connections);
    else if (atomic_load(&daemon->is_ending))
        http_error(&request->http, HTTP_UNAVAILABLE, "the server is ending");
    else if (route_find(request, path, method))
        body_begin(request);
}

static void storing_count(struct http_daemon *daemon, int change)
{
    pthread_mutex_lock(&daemon->lock);
    daemon->storing += (size_t)change;
    pthread_mutex_unlock(&daemon->lock);
}

static void request_run(struct http_request *request)
{
    struct http_daemon *daemon = request->daemon;
    const struct limits *limits = &daemon->settings.limits;
    bool writes = request->route->kind == ROUTE_WRITE;

    if (!body_end(request) || (!writes && !parameters_read_form(request)))
        return;
    request->is_query = request->route->kind == ROUTE_QUERY;
    request->deadline = request->route->kind == ROUTE_BACKUP ? INFINITY : clock_seconds() + limits->query_seconds;
    if (request->is_query && atomic_fetch_add(&daemon->counters.queries, 1) >= limits->queries) {
        http_error(&request->http, HTTP_UNAVAILABLE, "the server is running its limit of %u queries; see --max-queries",
                   limits->queries);
        return;
    }
    request->probe_time = request->takes_chunks ? clock_seconds() + PROBE_SECONDS : INFINITY;
    if (writes)
        storing_count(daemon, 1);

    /* A client that waits for its answer is not idle, and within a query's time either side may pause. */
    idle_limit_set(request->connection, 0);
    request->http.hold = daemon->hooks.hold(daemon->services);
    request->has_hold = true;
    request->route->run(&request->http);
    if (request->has_producer)
        idle_limit_set(request->connection, fmax(request->deadline - clock_seconds(), 0) + 1);
    else
        idle_limit_set(request->connection, IDLE_SECONDS + (request->is_query ? limits->query_seconds : 0));
    if (writes)
        storing_count(daemon, -1);
}

/* A client that is slow to read a finished response no longer counts as a query, and holds only the memory that is
 * still in use. */
static void request_release_early(struct http_request *request)
{
    size_t used = request->body.capacity + request->response_bytes;

    if (request->stream.read)
        return;
    http_end_query(&request->http);
    if (used < request->held_bytes) {
        atomic_fetch_sub(&request->daemon->counters.held_bytes, request->held_bytes - used);
        request->held_bytes = used;
    }
}

static enum MHD_Result response_send(struct http_request *request)
{
    struct MHD_Response *response = request->response;

    if (!response)
        return MHD_NO;
    for (const char *name = request->headers.bytes;
         !request->headers.failed && name && name < request->headers.bytes + request->headers.length;) {
        const char *value = name + strlen(name) + 1;
        MHD_add_response_header(response, name, value);
        name = value + strlen(value) + 1;
    }
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    if (!MHD_get_response_header(response, "Content-Security-Policy"))
        MHD_add_response_header(response, "Content-Security-Policy", "default-src 'none'; sandbox");
    MHD_add_response_header(response, "Cross-Origin-Resource-Policy", "same-origin");
    atomic_fetch_add(&request->daemon->counters.responses[kind_of(request)][request->status / 100], 1);

    enum MHD_Result result = MHD_queue_response(request->connection, request->status, response);
    request->response = NULL;
    MHD_destroy_response(response);
    return result;
}

static bool body_is_worth_draining(const struct http_request *request)
{
    const char *length = http_header(&request->http, "Content-Length");
    size_t most = DRAINED_LIMITS * request->daemon->settings.limits.body_bytes;

    return request->received_bytes <= most && (!length || strtoull(length, NULL, 10) <= most);
}

static enum MHD_Result request_handle(void *context, struct MHD_Connection *connection, const char *path,
                                      const char *method, const char *version, const char *upload, size_t *upload_size,
                                      void **state)
{
    struct http_request *request = *state;
    struct slice bytes = {upload, *upload_size};

    if (!request) {
        *state = request = request_create(context, connection);
        if (!request)
            return MHD_NO;
        request->takes_chunks = strcmp(version, MHD_HTTP_VERSION_1_0) != 0;
        request_begin(request, path, method);
        bool answers_now =
            request->status != 0 && (http_header(&request->http, "Expect") || !body_is_worth_draining(request));
        return answers_now ? response_send(request) : MHD_YES;
    }
    if (bytes.length == 0) {
        if (request->status == 0)
            request_run(request);
        request_release_early(request);
        return response_send(request);
    }
    *upload_size = 0;
    request->received_bytes += bytes.length;
    atomic_fetch_add(&request->daemon->counters.received_bytes, bytes.length);
    if (request->status == 0 && !body_add(request, bytes))
        body_free(request);
    if (clock_seconds() >= request->deadline) {
        http_log(&request->http, HTTP_TIMED_OUT, "the body took over %d s to arrive, so the connection is closed",
                 BODY_SECONDS);
        return MHD_NO;
    }
    return request->status == 0 || body_is_worth_draining(request) ? MHD_YES : MHD_NO;
}

/* A connection beyond the limit is marked by having a context. */
static void connection_count(void *context, struct MHD_Connection *connection, void **state,
                             enum MHD_ConnectionNotificationCode code)
{
    struct http_daemon *daemon = context;

    (void)connection;
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *state =
            atomic_fetch_add(&daemon->counters.connections, 1) >= daemon->settings.limits.connections ? daemon : NULL;
    else
        atomic_fetch_sub(&daemon->counters.connections, 1);
}

static void daemon_free(struct http_daemon *daemon)
{
    pthread_cond_destroy(&daemon->idle);
    pthread_mutex_destroy(&daemon->lock);
    pthread_mutex_destroy(&daemon->log.lock);
    free(daemon);
}

struct http_daemon *http_daemon_start(const struct http_settings *settings, const struct route *routes,
                                      struct services *services, struct service_hooks hooks)
{
    struct http_daemon *daemon = malloc(sizeof *daemon);

    if (!daemon)
        return NULL;
    *daemon = (struct http_daemon){.settings = *settings,
                                   .log = {.write = settings->log, .lock = PTHREAD_MUTEX_INITIALIZER},
                                   .routes = routes,
                                   .services = services,
                                   .hooks = hooks,
                                   .counters.start_time = (double)clock_now() / UNIT_S,
                                   .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .idle = PTHREAD_COND_INITIALIZER};
    daemon->mhd =
        MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC | MHD_USE_ERROR_LOG,
                         0, NULL, NULL, request_handle, daemon, MHD_OPTION_EXTERNAL_LOGGER, log_add_libmicrohttpd,
                         &daemon->log, MHD_OPTION_LISTEN_SOCKET, settings->listener, MHD_OPTION_CONNECTION_LIMIT,
                         settings->limits.connections + SPARE_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
                         (unsigned)IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES,
                         MHD_OPTION_THREAD_STACK_SIZE, STACK_BYTES, MHD_OPTION_NOTIFY_COMPLETED, request_end, daemon,
                         MHD_OPTION_NOTIFY_CONNECTION, connection_count, daemon, MHD_OPTION_END);
    if (daemon->mhd)
        return daemon;

    daemon_free(daemon);
    return NULL;
}

static void requests_await(struct http_daemon *daemon, int seconds)
{
    struct timespec deadline;

    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds;
    while (daemon->requests > 0 && pthread_cond_timedwait(&daemon->idle, &daemon->lock, &deadline) == 0)
        continue;
}

void http_daemon_stop(struct http_daemon *daemon)
{
    atomic_store(&daemon->is_ending, true);
    int listener = MHD_quiesce_daemon(daemon->mhd);
    if (listener >= 0)
        shutdown(listener, SHUT_RDWR);

    /* A commit is awaited however long the disk takes, and a client is not. */
    pthread_mutex_lock(&daemon->lock);
    requests_await(daemon, ENDING_SECONDS);
    while (daemon->storing > 0)
        requests_await(daemon, 1);
    atomic_store(&daemon->is_out_of_time, true);
    requests_await(daemon, 1);
    pthread_mutex_unlock(&daemon->lock);

    MHD_stop_daemon(daemon->mhd);
    if (listener >= 0)
        close(listener);
    daemon_free(daemon);
}
