/* Sends a command's options as a form, with libcurl. */
#include "tools/cli/client/client.h"

#include "tools/cli/client/response.h"
#include "tools/cli/client/token.h"
#include "tools/cli/client/url.h"
#include "tools/cli/invocation/plot_target.h"
#include "tools/request/parameters.h"
#include "tools/text/clock.h"

#include <curl/curl.h>
#include <stdlib.h>

/* Time for several lost packets. After that there is no limit here: a query may be long, and a pager may wait. */
#define CONNECT_SECONDS 10L

/* The receive buffer holds a few of the server's HTTP chunks. */
#define RECEIVE_BYTES (256L << 10)

struct client {
    CURL *transfer;
    struct curl_slist *headers;
    struct buffer route;
    bool is_loopback;
    char fault[CURL_ERROR_SIZE];
    struct response response;
};

static tool_status add_header(struct client *client, const char *line)
{
    struct curl_slist *longer = curl_slist_append(client->headers, line);

    if (!longer)
        return FAIL_NO_MEMORY();
    client->headers = longer;
    return TOOL_OK;
}

static tool_status add_token(struct client *client, const struct arguments *arguments)
{
    const char *path = option_value(arguments, OPTION_TOKEN_FILE);
    char from_file[TOKEN_BYTES] = "";
    const char *token = path ? from_file : getenv("TSDB_TOKEN");
    struct buffer line = {0};

    tool_status status = path ? tokens_read(path, from_file) : TOOL_OK;
    from_file[status == TOOL_OK ? strcspn(from_file, "\n") : 0] = '\0'; /* of several, the first is sent */
    if (status != TOOL_OK || !token || *token == '\0')
        return status;
    for (const char *byte = token; *byte; byte++)
        if (*byte <= ' ' || *byte > '~')
            return FAIL(TOOL_USAGE, "TSDB_TOKEN must be one word of printable ASCII");
    buffer_add_format(&line, "Authorization: Bearer %s", token);
    status = line.failed ? FAIL_NO_MEMORY() : add_header(client, buffer_text(&line));
    buffer_free(&line);
    return status;
}

static size_t take_header(char *bytes, size_t size, size_t count, void *response)
{
    response_take_header(response, (struct slice){bytes, size * count});
    return count;
}

static size_t take_body(char *bytes, size_t size, size_t count, void *response)
{
    return response_take_body(response, (struct slice){bytes, size * count}) ? count : 0;
}

/* Hanging up when the reader of stdout has gone cancels the query on the server. */
static int watch_reader(void *context, curl_off_t to_get, curl_off_t got, curl_off_t to_send, curl_off_t sent)
{
    struct response *response = context;
    const struct channel *channel = response->invocation->style.channel;

    (void)to_get, (void)to_send, (void)sent;
    if (got == 0 && !channel->progress(channel->context, PROGRESS_UNKNOWN))
        response->status = TOOL_FAILED;
    return response->status != TOOL_OK;
}

/* libcurl follows no redirect and verifies certificates unless it is told otherwise. */
static tool_status configure(struct client *client, const char *form)
{
    CURLcode (*set)(CURL *, CURLoption, ...) = curl_easy_setopt;
    const char *route = buffer_text(&client->route);
    CURL *transfer = client->transfer = curl_easy_init();

    if (!transfer || client->route.failed)
        return FAIL_NO_MEMORY();

    /* Each gives 0 on success. */
    if (set(transfer, CURLOPT_URL, route) || set(transfer, CURLOPT_POSTFIELDS, form) ||
        set(transfer, CURLOPT_HTTPHEADER, client->headers) || set(transfer, CURLOPT_ERRORBUFFER, client->fault) ||
        set(transfer, CURLOPT_USERAGENT, "tsdb-cli/" TSDB_VERSION) || set(transfer, CURLOPT_NOSIGNAL, 1L) ||
        set(transfer, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS) || set(transfer, CURLOPT_TCP_KEEPALIVE, 1L) ||
        set(transfer, CURLOPT_BUFFERSIZE, RECEIVE_BYTES) || set(transfer, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L) ||
        set(transfer, CURLOPT_HEADERFUNCTION, take_header) || set(transfer, CURLOPT_HEADERDATA, &client->response) ||
        set(transfer, CURLOPT_WRITEFUNCTION, take_body) || set(transfer, CURLOPT_WRITEDATA, &client->response) ||
        set(transfer, CURLOPT_XFERINFOFUNCTION, watch_reader) ||
        set(transfer, CURLOPT_XFERINFODATA, &client->response) || set(transfer, CURLOPT_NOPROGRESS, 0L) ||
        (client->is_loopback && set(transfer, CURLOPT_PROXY, "")))
        return FAIL(TOOL_FAILED, "libcurl refuses a setting; install libcurl4 7.62 or later");

    const char *certificates = getenv("CURL_CA_BUNDLE");
    if (certificates && *certificates && set(transfer, CURLOPT_CAINFO, certificates))
        return FAIL(TOOL_FAILED, "libcurl cannot use CURL_CA_BUNDLE");
    return TOOL_OK;
}

/* The phases of the query itself are the server's, which counts them for all its clients together. */
static void report_timing(const struct client *client, double total_seconds)
{
    double connected = 0, answered = 0, ended = 0;

    curl_easy_getinfo(client->transfer, CURLINFO_PRETRANSFER_TIME, &connected);
    curl_easy_getinfo(client->transfer, CURLINFO_TOTAL_TIME, &ended);
    answered = client->response.response_time - client->response.start_time;
    report("device    the server's");
    report("connect   %.6f s", connected);
    report("wait      %.6f s", answered > connected ? answered - connected : 0);
    report("receive   %.6f s", ended > answered ? ended - answered : 0);
    report("total     %.6f s", total_seconds);
}

tool_status client_fetch(const struct invocation *invocation, const char *command, const char *form, bool is_binary)
{
    double start = clock_seconds();
    struct client client = {0};

    tool_status status = url_of_route(invocation->url, command, &client.route, &client.is_loopback);
    if (status == TOOL_OK)
        status = add_header(&client, "Expect:");
    if (status == TOOL_OK)
        status = add_token(&client, invocation->arguments);
    if (status == TOOL_OK)
        status = configure(&client, form);
    if (status == TOOL_OK) {
        response_begin(&client.response, invocation, is_binary);

        CURLcode result = curl_easy_perform(client.transfer);
        const char *fault = client.fault[0] != '\0' ? client.fault : curl_easy_strerror(result);
        status = response_end(&client.response, result == CURLE_OK ? NULL : fault);
    }
    report_closing_hints(status);
    if (status == TOOL_OK && option_value(invocation->arguments, OPTION_TIMING))
        report_timing(&client, clock_seconds() - start);

    curl_easy_cleanup(client.transfer);
    curl_slist_free_all(client.headers);
    buffer_free(&client.route);
    return status;
}

tool_status client_run(const struct command *command, const struct invocation *invocation)
{
    struct buffer form = {0};

    tool_status status = plot_check(invocation->arguments);
    if (status != TOOL_OK)
        return status;

    parameters_write(command->request, invocation_operand(invocation), invocation->arguments, invocation->style.format,
                     invocation->canvas, &form);

    const char *text = buffer_text(&form);
    status = form.failed ? FAIL_NO_MEMORY() : client_fetch(invocation, command->name, text, false);
    buffer_free(&form);
    return status;
}
