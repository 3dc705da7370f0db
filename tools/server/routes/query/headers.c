/* Percent-encodes hints as the values of headers, within the size that proxies allow. */
#include "tools/server/routes/query/headers.h"

#include "tools/output/printer.h"

#include "tools/output/channel.h"
#include "tools/text/utf8.h"

/* A reverse proxy may allow 4 KiB for all of an answer's headers. Two lists of this size, with their names, fit. */
#define LIST_BYTES 1400
#define VALUE_BYTES 600

static void encode(struct buffer *values, const char *line)
{
    const unsigned char *byte = (const unsigned char *)line;

    for (size_t start = values->length; *byte && (values->length - start < VALUE_BYTES || utf8_continues((char)*byte));
         byte++)
        if (*byte < ' ' || *byte > '~' || *byte == '%')
            buffer_add_format(values, "%%%02X", *byte);
        else
            buffer_add_byte(values, (char)*byte);
    buffer_add_text(values, *byte ? "..." : "");
    buffer_add_byte(values, '\0');
}

void hint_headers_add(struct hint_headers *hints, const char *line)
{
    size_t start = hints->values.length;

    if (hints->left_out == 0)
        encode(&hints->values, line);
    if (hints->left_out > 0 || hints->values.length > LIST_BYTES) {
        hints->values.length = start;
        hints->left_out++;
    }
}

void hint_headers_end(struct hint_headers *hints)
{
    if (hints->left_out > 0)
        buffer_add_format(&hints->values, "tsdb-cli: %zu more hint%s left out%c", hints->left_out,
                          plural(hints->left_out), '\0');
}

const char *const format_types[] = {[FORMAT_TABLE] = "text/plain; charset=utf-8",
                                    [FORMAT_CSV] = "text/csv; charset=utf-8",
                                    [FORMAT_JSON] = "application/x-ndjson"};

void time_limit_header_add(struct http_context *http)
{
    char seconds[NUMBER_TEXT_BYTES];

    number_format(http->limits->query_seconds, seconds);
    http_add_header(http, HEADER_TIME_LIMIT, seconds);
}
