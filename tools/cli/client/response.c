/* Reads a response's headers, passes its body on, and turns an HTTP error into the command's own error. */
#include "tools/cli/client/response.h"

#include "tools/import/block.h"
#include "tools/import/formats/json/flatten.h"
#include "tools/server/http/context.h"
#include "tools/server/routes/query/headers.h"
#include "tools/text/clock.h"
#include "tools/text/number.h"

#include <curl/curl.h>
#include <inttypes.h>
#include <unistd.h>

/* These are far above any error or chart that tsdb writes. They bound the memory that a server can make its client
 * use. */
#define ERROR_BYTES_MAX ((size_t)64 << 10)
#define SVG_BYTES_MAX ((size_t)256 << 20)

/* The first digit of a status that redirects. */
#define REDIRECTION 3

void response_begin(struct response *response, const struct invocation *invocation, bool is_binary)
{
    /* CSV in a pipe keeps a name's every byte, as it does without a server. */
    *response = (struct response){.invocation = invocation,
                                  .start_time = clock_seconds(),
                                  .is_binary = is_binary,
                                  .is_filtered = !is_binary &&
                                                 (isatty(STDOUT_FILENO) || invocation->style.format == FORMAT_TABLE ||
                                                  option_value(invocation->arguments, OPTION_PLOT)),
                                  .filter = {.allows_colour = invocation->canvas.colour}};
}

static void repeat_hint(enum message_kind kind, struct slice value)
{
    char *line = value.length > 0 ? curl_easy_unescape(NULL, value.bytes, (int)value.length, NULL) : NULL;

    channel_message(&channel_stdout, kind, "%s", line ? line : "");
    curl_free(line);
}

void response_take_header(struct response *response, struct slice line)
{
    while (line.length > 0 && (line.bytes[line.length - 1] == '\n' || line.bytes[line.length - 1] == '\r'))
        line.length--;

    bool is_status = slice_starts_with(line, "HTTP/");
    const char *divider = memchr(line.bytes, is_status ? ' ' : ':', line.length);
    if (!divider || response->given_bytes > 0)
        return;

    struct slice name = {line.bytes, (size_t)(divider - line.bytes)},
                 value = slice_trim(slice_from(line, name.length + 1));
    if (is_status) {
        value.length = value.length < strlen("200") ? value.length : strlen("200");
        (void)parse_count(value, &response->code);
        response->is_delimited = !slice_starts_with(name, "HTTP/1");
        response->time_limit = 0;
        response->response_time = clock_seconds();
    } else if (slice_is_word(name, "Content-Length") ||
               (slice_is_word(name, "Transfer-Encoding") && slice_is_word(value, "chunked"))) {
        response->is_delimited = true;
    } else if (slice_is_word(name, HEADER_TIME_LIMIT)) {
        (void)number_parse(value, &response->time_limit);
    } else if (slice_is_word(name, HEADER_NOTE)) {
        repeat_hint(MESSAGE_HINT, value);
    } else if (slice_is_word(name, HEADER_CLOSING_NOTE)) {
        repeat_hint(MESSAGE_CLOSING_HINT, value);
    }
}

static tool_status check_result(const struct response *response)
{
    const char *url = response->invocation->url;

    if (!(response->time_limit > 0))
        return FAIL(TOOL_FAILED, "%s answers, but not as tsdb-cli serve does; check the URL", url);
    if (!response->is_delimited)
        return FAIL(TOOL_FAILED,
                    "%s does not mark its answer's end, so a cut would not show; have its proxy use HTTP/1.1", url);
    return TOOL_OK;
}

static tool_status write_filtered(struct response *response)
{
    struct buffer *safe = &response->filter.safe;
    struct slice text = {safe->bytes, safe->length};

    safe->length = 0;
    if (safe->failed)
        return FAIL_NO_MEMORY();
    return text.length > 0 ? channel_write(response->invocation->style.channel, text) : TOOL_OK;
}

static tool_status take_result(struct response *response, struct slice bytes)
{
    response->given_bytes += bytes.length;
    if (response->invocation->canvas.svg) {
        if (response->given_bytes > SVG_BYTES_MAX)
            return FAIL(TOOL_FAILED, "%s sends a chart of over %zu bytes", response->invocation->url, SVG_BYTES_MAX);
        buffer_add(&response->kept, bytes.bytes, bytes.length);
        return response->kept.failed ? FAIL_NO_MEMORY() : TOOL_OK;
    }
    if (!response->is_filtered)
        return channel_write(response->invocation->style.channel, bytes);
    terminal_filter_add(&response->filter, bytes);
    return write_filtered(response);
}

bool response_take_body(struct response *response, struct slice bytes)
{
    if (response->code != HTTP_OK) {
        buffer_add(&response->kept, bytes.bytes, bytes.length);
        return response->kept.length <= ERROR_BYTES_MAX;
    }
    response->status = check_result(response);
    if (response->status == TOOL_OK)
        response->status = take_result(response, bytes);
    return response->status == TOOL_OK;
}

/* Adds the "error" of a refusal, if it is JSON and has one. */
static void read_error(struct buffer *body, struct buffer *error)
{
    static const char padding[TEXT_PADDING];
    struct flattener *flattener = flattener_create();
    struct flat_line flat = {0};
    size_t length = body->length;

    buffer_add(body, padding, sizeof padding);
    while (length > 0 && body->bytes[length - 1] == '\n')
        length--;
    if (flattener && !body->failed && flatten(flattener, (struct slice){body->bytes, length}, &flat))
        for (size_t i = 0; i < flat.count; i++)
            if (slice_is_word(flat.fields[i].name, "error"))
                buffer_add(error, flat.fields[i].value.bytes, flat.fields[i].value.length);
    flattener_free(flattener);
}

static tool_status report_error(struct response *response)
{
    const char *url = response->invocation->url;
    bool is_commands_own = response->time_limit > 0;
    struct buffer error = {0};
    tool_status status = TOOL_FAILED;

    read_error(&response->kept, &error);
    if (is_commands_own && error.length > 0)
        status = FAIL(response->code == HTTP_BAD_REQUEST ? TOOL_USAGE : TOOL_FAILED, "%s", buffer_text(&error));
    else if (response->code == HTTP_UNAUTHORIZED)
        status = FAIL(TOOL_FAILED, "%s says that the token is missing or wrong; give --token-file or TSDB_TOKEN", url);
    else if (response->code / 100 == REDIRECTION)
        status = FAIL(TOOL_FAILED, "%s redirects (%" PRIu64 "), which is never followed; give the server's own URL",
                      url, response->code);
    else
        status = FAIL(TOOL_FAILED, "%s answers %" PRIu64 "%s%s", url, response->code, error.length > 0 ? ": " : "",
                      buffer_text(&error));
    buffer_free(&error);
    return status;
}

static tool_status conclude(struct response *response, const char *fault)
{
    const char *url = response->invocation->url, *path = plot_file(response->invocation->arguments);

    if (response->code == 0)
        return FAIL(TOOL_FAILED, "no answer from %s: %s", url, fault ? fault : "it has no status");
    if (response->code != HTTP_OK)
        return report_error(response);

    terminal_filter_end(&response->filter);
    tool_status status = write_filtered(response);
    if (status == TOOL_OK && fault && response->is_binary)
        return FAIL(TOOL_FAILED, "the copy from %s breaks off after %" PRIu64 " bytes (%s)", url, response->given_bytes,
                    fault);
    if (status == TOOL_OK && fault)
        return FAIL(TOOL_FAILED,
                    "the result from %s breaks off after %" PRIu64 " bytes (%s); the server may have stopped, or the "
                    "query passed its limit of %g s",
                    url, response->given_bytes, fault, response->time_limit);
    if (status == TOOL_OK)
        status = check_result(response);
    return status == TOOL_OK && path ? channel_write(&response->invocation->channel,
                                                     (struct slice){response->kept.bytes, response->kept.length})
                                     : status;
}

tool_status response_end(struct response *response, const char *fault)
{
    tool_status status = response->status == TOOL_OK ? conclude(response, fault) : response->status;

    terminal_filter_free(&response->filter);
    buffer_free(&response->kept);
    return status;
}
