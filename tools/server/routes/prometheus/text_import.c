/* Takes Prometheus's text and OpenMetrics, at the path and with the parameters that VictoriaMetrics has for that. */
#include "tools/server/routes/lines/lines.h"
#include "tools/server/routes/prometheus/naming.h"
#include "tools/server/routes/routes.h"
#include "tools/text/clock.h"

/* Each line's cache entry holds them again, so they must be far shorter than a tag may be. */
#define EXTRA_BYTES_MAX 1024

static bool labels_read(struct http_context *http, struct buffer *labels)
{
    size_t count = 0, bytes = 0;
    const struct parameter *parameters = http_parameters(http, &count);

    for (size_t i = 0; i < count; i++) {
        if (strcmp(parameters[i].name, "extra_label") != 0)
            continue;

        const char *text = parameters[i].value ? parameters[i].value : "";
        const struct slice name = {text, strcspn(text, "=")};
        bytes += strlen(text);
        if (name.length == 0 || text[name.length] != '=' || is_metric_label(name) || bytes > EXTRA_BYTES_MAX) {
            http_error(http, HTTP_BAD_REQUEST,
                       "extra_label is '%.*s%s'; give NAME=VALUE, not for " TSDB_METRIC_LABEL ", and %d bytes in all",
                       EXCERPT(slice_of(text)), EXTRA_BYTES_MAX);
            return false;
        }
        buffer_add(labels, &(struct label){name, slice_of(text + name.length + 1)}, sizeof(struct label));
    }
    if (labels->failed)
        http_error(http, HTTP_UNAVAILABLE, "the server is out of memory");
    return !labels->failed;
}

/* Reads the time of the lines that have none. */
static bool default_time_read(struct http_context *http, int64_t *time)
{
    const char *text = http_parameter(http, "timestamp");
    uint64_t milliseconds = (uint64_t)clock_now() / UNIT_MS;

    if ((!text || parse_count(slice_of(text), &milliseconds)) && !__builtin_mul_overflow(milliseconds, UNIT_MS, time))
        return true;
    http_error(http, HTTP_BAD_REQUEST, "timestamp is '%.*s%s'; give Unix milliseconds",
               EXCERPT(slice_of(text ? text : "")));
    return false;
}

static void store(struct http_context *http, struct line_request request)
{
    struct parser_context *parser = ingest_begin(http->services->ingest, http);
    struct problem problem;
    struct expiry expired;

    if (!parser)
        return;

    /* No comment of this format changes how later lines are read, so the good ones may always be stored. */
    const struct body_parser *lines =
        body_parser_begin(http, parser, PROTOCOL_PROMETHEUS_TEXT, &dialect_prometheus, request);
    if (lines)
        (void)body_parser_run(http, lines, &parser->batch, &problem);

    size_t bad = parser->batch.bad_rows[false] + parser->batch.bad_rows[true];
    uint64_t exemplars = parser->batch.cells.ignored;
    if (!ingest_commit(http->services->ingest, http, parser, &expired))
        return;
    if (bad > 0)
        http_error(http, HTTP_BAD_REQUEST,
                   "partial write: %s; bad lines: %zu; samples too old for the retention: %" PRIu64
                   "; the rest is stored",
                   problem.text, bad, expired.points);
    else if (expired.points > 0)
        http_error(http, HTTP_BAD_REQUEST,
                   "partial write: samples too old for the retention: %" PRIu64 "; the rest is stored", expired.points);
    else if (exemplars > 0)
        http_error(http, HTTP_BAD_REQUEST,
                   "partial write: exemplars, which tsdb does not store: %" PRIu64 "; the rest is stored", exemplars);
    else
        http_respond(http, HTTP_NO_CONTENT, NULL, NULL);
}

void prometheus_import(struct http_context *http)
{
    struct buffer labels = {0};
    int64_t at = 0;

    if (http_check_encoding(http) && default_time_read(http, &at) && labels_read(http, &labels))
        store(http, (struct line_request){.factor = 1,
                                          .at = at,
                                          .labels = (const struct label *)labels.bytes,
                                          .label_count = labels.length / sizeof(struct label)});
    buffer_free(&labels);
}
