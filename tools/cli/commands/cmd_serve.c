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

static bool asks_for_token(const struct arguments *arguments)
{
    return option_value(arguments, OPTION_TOKEN_FILE) || option_value(arguments, OPTION_READ_TOKEN_FILE);
}

static bool lists_share_token(const char *one, const char *other)
{
    for (size_t length = 0; *one != '\0'; one += length + (one[length] != '\0')) {
        length = strcspn(one, "\n");
        for (const char *at = other; at; at = strchr(at, '\n') ? strchr(at, '\n') + 1 : NULL)
            if (strcspn(at, "\n") == length && memcmp(at, one, length) == 0)
                return true;
    }
    return false;
}

static tool_status read_tokens(const struct arguments *arguments, struct tokens *tokens)
{
    const char *writers = option_value(arguments, OPTION_TOKEN_FILE);
    const char *readers = option_value(arguments, OPTION_READ_TOKEN_FILE);

    tool_status status = writers ? tokens_read(writers, tokens->writers) : TOOL_OK;
    if (status == TOOL_OK && readers)
        status = tokens_read(readers, tokens->readers);
    if (status == TOOL_OK && lists_share_token(tokens->readers, tokens->writers))
        return FAIL(TOOL_FAILED, "a token in '%s' could write, since it is in '%s' too; make another", readers,
                    writers);
    return status;
}

static tool_status read_access(const struct arguments *arguments, struct address *address, struct tokens *tokens)
{
    const char *text = option_value(arguments, OPTION_LISTEN);
    bool is_open = option_value(arguments, OPTION_NO_AUTH) != NULL;
    struct problem problem;

    if (!address_parse(text ? text : DEFAULT_ADDRESS, address, &problem))
        return FAIL(TOOL_USAGE, "--listen: %s", problem.text);
    if (asks_for_token(arguments) && is_open)
        return FAIL(TOOL_USAGE, "--no-auth contradicts --token-file and --read-token-file; keep one");
    if (!address->is_loopback && !asks_for_token(arguments) && !is_open)
        return FAIL(TOOL_USAGE,
                    "other machines can reach %s; give --token-file, or --no-auth to let them all read and write",
                    text);
    return read_tokens(arguments, tokens);
}

static void log_failure(const char *message)
{
    report("tsdb-cli: %s", message);
}

/* Threads that start later inherit the mask, so only this one hears them. nohup works by leaving SIGHUP ignored, which
 * matters only where it would end the server. */
static void signals_block(sigset_t *heard, bool has_tokens)
{
    struct sigaction hangup;

    sigemptyset(heard);
    sigaddset(heard, SIGINT);
    sigaddset(heard, SIGTERM);
    if (has_tokens || (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN))
        sigaddset(heard, SIGHUP);
    pthread_sigmask(SIG_BLOCK, heard, NULL);
}

/* Returns at a signal to end. A second one then ends the process at once, which loses nothing that was acknowledged. */
static void signals_serve(const struct arguments *arguments, struct server *server, sigset_t *heard)
{
    int number = 0;

    while (sigwait(heard, &number) == 0 && number == SIGHUP && asks_for_token(arguments)) {
        struct tokens tokens = {0};
        bool is_read = read_tokens(arguments, &tokens) == TOOL_OK;
        if (is_read)
            server_set_tokens(server, &tokens);
        report("%s", is_read ? "the tokens are read again" : "the earlier tokens stay in use");
    }
    if (asks_for_token(arguments))
        sigdelset(heard, SIGHUP);
    pthread_sigmask(SIG_UNBLOCK, heard, NULL);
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
    sigset_t heard;

    signals_block(&heard, asks_for_token(invocation->arguments));
    allow_open_files();
    database->has_background = true;
    tsdb_status opened = database_get(database, &settings->db);
    if (opened != TSDB_OK) {
        close(settings->http.listener);
        return database_failure(opened);
    }
    if (database->device != TSDB_DEVICE_CPU)
        (void)tsdb_gpu_name(&settings->gpu);

    struct server *server = server_start(settings);
    if (!server)
        return FAIL(TOOL_FAILED, "cannot start the server: out of memory or of threads");
    report("listening on %s", url);
    report("serving '%s' on the %s", database->path, settings->gpu ? settings->gpu : "CPU");
    signals_serve(invocation->arguments, server, &heard);
    server_stop(server);
    return TOOL_OK;
}

static tool_status run_serve(struct invocation *invocation)
{
    const struct arguments *arguments = invocation->arguments;
    unsigned parsers = tuning_for(0).threads;
    char url[URL_BYTES];
    struct address address;
    struct server_settings settings = {.threads = parsers < PARSERS_MAX ? parsers : PARSERS_MAX,
                                       .http.hosts = arguments->options[OPTION_ALLOW_HOST].items,
                                       .http.host_count = arguments->options[OPTION_ALLOW_HOST].count,
                                       .http.log = log_failure,
                                       .path = invocation->database.path};

    tool_status status = read_limits(arguments, &settings.http.limits);
    if (status == TOOL_OK)
        status = duration_read(arguments, OPTION_LOOKBACK, &settings.lookback, &channel_stdout);
    if (status == TOOL_OK)
        status = read_access(arguments, &address, &settings.http.tokens);
    if (status != TOOL_OK)
        return status;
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
    .details = "It takes Influx writes, Prometheus remote write and OpenTelemetry's OTLP. It\n"
               "answers remote read and Prometheus's HTTP API, so Grafana can use it as a\n"
               "Prometheus. Queries, stats and backup take its URL in place of DB. A write is\n"
               "acknowledged once it is on disk. SIGTERM finishes the requests that were accepted,\n"
               "and SIGHUP reads the files of tokens again.\n",
    .examples = "  tsdb-cli serve db\n"
                "  tsdb-cli serve db --listen :8086 --token-file token.txt\n",
    .options = WITH(OPTION_LISTEN) | WITH(OPTION_TOKEN_FILE) | WITH(OPTION_READ_TOKEN_FILE) | WITH(OPTION_NO_AUTH) |
               WITH(OPTION_ALLOW_HOST) | WITH(OPTION_MAX_BODY) | WITH(OPTION_MAX_CONNECTIONS) |
               WITH(OPTION_MAX_QUERIES) | WITH(OPTION_QUERY_TIMEOUT) | WITH(OPTION_LOOKBACK),
    .own_help = {[OPTION_LOOKBACK] = "of PromQL queries that name none (default 5m)"},
    .access = ACCESS_CREATE,
    .run = run_serve,
};
