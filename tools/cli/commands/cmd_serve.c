/* tsdb-cli serve: keeps the database open and the GPU warm, for collectors and queries over HTTP. */
#include "tools/cli/client/token.h"
#include "tools/cli/invocation/command.h"
#include "tools/import/pipeline/plan.h"
#include "tools/server/http/listener.h"
#include "tools/server/server.h"
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define DEFAULT_ADDRESS "127.0.0.1:8086"

/* Above InfluxDB's 25 MB, so that whatever it takes is taken here. */
#define DEFAULT_BODY_BYTES ((uint64_t)32 << 20)
#define BODY_BYTES_MAX ((uint64_t)1 << 30)
/* A body may be so many times the limit once decompressed, and all requests together so many times the default. */
#define PLAIN_FACTOR 4
#define HELD_FACTOR 32

/* Within the usual limit of 1,024 open files. */
#define DEFAULT_CONNECTIONS 512
#define CONNECTIONS_MAX 10000
/* Each may use the library's memory budget. */
#define DEFAULT_QUERIES 16
#define DEFAULT_QUERY_SECONDS 60

/* Each parser context caches the names that it has seen, so more of them would only take more memory. */
#define PARSERS_MAX 16

/* Leaves the number as it is without the option. */
static tool_status read_number(const struct arguments *arguments, enum option option, uint64_t most, uint64_t *number)
{
    const char *text = option_value(arguments, option);

    if (text && (!parse_count(slice_of(text), number) || *number < 1 || *number > most))
        return FAIL(TOOL_USAGE, "%s is '%s'; give a whole number from 1 to %llu", option_name(option), text,
                    (unsigned long long)most);
    return TOOL_OK;
}

static tool_status read_limits(const struct arguments *arguments, struct limits *limits)
{
    const char *timeout = option_value(arguments, OPTION_QUERY_TIMEOUT);
    uint64_t body = DEFAULT_BODY_BYTES, connections = DEFAULT_CONNECTIONS, queries = DEFAULT_QUERIES;

    tool_status status = read_number(arguments, OPTION_MAX_BODY, BODY_BYTES_MAX, &body);
    if (status == TOOL_OK)
        status = read_number(arguments, OPTION_MAX_CONNECTIONS, CONNECTIONS_MAX, &connections);
    if (status == TOOL_OK)
        status = read_number(arguments, OPTION_MAX_QUERIES, CONNECTIONS_MAX, &queries);
    *limits = (struct limits){.body_bytes = body,
                              .plain_bytes = PLAIN_FACTOR * body,
                              .held_bytes = HELD_FACTOR * (body > DEFAULT_BODY_BYTES ? body : DEFAULT_BODY_BYTES),
                              .connections = (unsigned)connections,
                              .queries = (unsigned)queries,
                              .query_seconds = timeout ? span_typical_length(timeout) / UNIT_S : DEFAULT_QUERY_SECONDS};
    if (status == TOOL_OK && limits->query_seconds <= 0)
        return FAIL(TOOL_USAGE, "--query-timeout is '%s'; give a span such as 500ms, 30s or 5m", timeout);
    return status;
}

static tool_status read_access(const struct arguments *arguments, struct address *address, char token[TOKEN_BYTES])
{
    const char *text = option_value(arguments, OPTION_LISTEN), *path = option_value(arguments, OPTION_TOKEN_FILE);
    bool is_open = option_value(arguments, OPTION_NO_AUTH) != NULL;
    struct problem problem;

    if (!address_parse(text ? text : DEFAULT_ADDRESS, address, &problem))
        return FAIL(TOOL_USAGE, "--listen: %s", problem.text);
    if (path && is_open)
        return FAIL(TOOL_USAGE, "--no-auth contradicts --token-file; keep one");
    if (!address->is_loopback && !path && !is_open)
        return FAIL(TOOL_USAGE,
                    "other machines can reach %s; give --token-file, or --no-auth to let them all read and write",
                    text);
    return path ? token_read(path, token) : TOOL_OK;
}

static void log_failure(const char *message)
{
    report("tsdb-cli: %s", message);
}

/* Threads that start later inherit the mask, so only this one hears them. nohup works by leaving SIGHUP ignored. */
static void endings_block(sigset_t *endings)
{
    struct sigaction hangup;

    sigemptyset(endings);
    sigaddset(endings, SIGINT);
    sigaddset(endings, SIGTERM);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(endings, SIGHUP);
    pthread_sigmask(SIG_BLOCK, endings, NULL);
}

/* The usual soft limit is low for the sake of select(), which nothing here calls. Under it, a larger --max-connections
 * would leave no descriptor for the database. */
static void allow_open_files(void)
{
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        (void)setrlimit(RLIMIT_NOFILE, &files);
    }
}

static tool_status serve(struct invocation *invocation, struct server_settings *settings, const char *url)
{
    struct database *database = &invocation->database;
    const char *gpu = NULL;
    sigset_t endings;
    int ending = 0;

    endings_block(&endings);
    allow_open_files();
    database->has_background = true;
    tsdb_status opened = database_get(database, &settings->db);
    if (opened != TSDB_OK) {
        close(settings->http.listener);
        return database_failure(opened);
    }
    if (database->device != TSDB_DEVICE_CPU)
        (void)tsdb_gpu_name(&gpu);

    struct server *server = server_start(settings);
    if (!server)
        return FAIL(TOOL_FAILED, "cannot start the server: out of memory or of threads");
    report("listening on %s", url);
    report("serving '%s' on the %s", database->path, gpu ? gpu : "CPU");
    sigwait(&endings, &ending);

    /* A second signal ends the process at once, which loses nothing that was acknowledged. */
    pthread_sigmask(SIG_UNBLOCK, &endings, NULL);
    server_stop(server);
    return TOOL_OK;
}

static tool_status run_serve(struct invocation *invocation)
{
    const struct arguments *arguments = invocation->arguments;
    unsigned parsers = tuning_for(0).threads;
    char token[TOKEN_BYTES] = "", url[URL_BYTES];
    struct address address;
    struct server_settings settings = {.threads = parsers < PARSERS_MAX ? parsers : PARSERS_MAX,
                                       .http.hosts = arguments->options[OPTION_ALLOW_HOST].items,
                                       .http.host_count = arguments->options[OPTION_ALLOW_HOST].count,
                                       .log = log_failure};

    tool_status status = read_limits(arguments, &settings.http.limits);
    if (status == TOOL_OK)
        status = duration_read(arguments, OPTION_LOOKBACK, &settings.lookback, &channel_stdout);
    if (status == TOOL_OK)
        status = read_access(arguments, &address, token);
    if (status != TOOL_OK)
        return status;
    settings.http.token = token[0] != '\0' ? token : NULL;
    settings.http.listener = listener_open(&address, url);
    if (settings.http.listener < 0) {
        const char *text = option_value(arguments, OPTION_LISTEN);
        return FAIL(TOOL_FAILED, "cannot listen on %s: %s; choose another address with --listen",
                    text ? text : DEFAULT_ADDRESS, strerror(errno));
    }
    return serve(invocation, &settings, url);
}

const struct command command_serve = {
    .name = "serve",
    .summary = "Take writes and answer queries over HTTP, with the GPU kept warm",
    .usage = "  tsdb-cli serve DB [--listen ADDRESS:PORT] [OPTION]...\n",
    .details = "It takes Influx writes (v1 and v2) and Prometheus remote write. It answers remote\n"
               "read and Prometheus's HTTP API, so Grafana can use it as a Prometheus. query,\n"
               "promql, hist, series and labels take its URL in place of DB. A write is\n"
               "acknowledged once it is on disk. SIGTERM finishes the requests that were accepted.\n",
    .examples = "  tsdb-cli serve db\n"
                "  tsdb-cli serve db --listen :8086 --token-file token.txt\n",
    .options = WITH(OPTION_LISTEN) | WITH(OPTION_TOKEN_FILE) | WITH(OPTION_NO_AUTH) | WITH(OPTION_ALLOW_HOST) |
               WITH(OPTION_MAX_BODY) | WITH(OPTION_MAX_CONNECTIONS) | WITH(OPTION_MAX_QUERIES) |
               WITH(OPTION_QUERY_TIMEOUT) | WITH(OPTION_LOOKBACK),
    .own_help = {[OPTION_LOOKBACK] = "of PromQL queries that name none (default 5m)"},
    .access = ACCESS_CREATE,
    .run = run_serve,
};
