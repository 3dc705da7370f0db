/* The route of OpenTelemetry's OTLP over HTTP, which answers in the encoding of its request. */
#include "tools/server/ingest/ingest.h"
#include "tools/server/routes/otlp/json.h"
#include "tools/server/routes/otlp/points.h"
#include "tools/server/routes/prometheus/arena.h"
#include "tools/server/routes/prometheus/protobuf_writer.h"
#include "tools/server/routes/routes.h"
#include "tools/text/escape.h"

#define PROTOBUF_TYPE "application/x-protobuf"
#define JSON_TYPE "application/json"

static bool has_type(const struct http_context *http, const char *wanted)
{
    const char *type = http_header(http, "Content-Type");

    return type && slice_is_word(slice_trim((struct slice){type, strcspn(type, ";")}), wanted);
}

/* Adds the message as the second field. A decoder refuses a string that is not UTF-8, which the escapes rule out. */
static void message_pack(struct buffer *out, const char *message)
{
    struct buffer text = {0};

    escape_terminal(&text, slice_of(message));
    field_add(out, SECOND_BYTES, (struct slice){text.bytes, text.length});
    out->failed |= text.failed;
    buffer_free(&text);
}

/* The body is a google.rpc.Status. Clients would drop their points after a 500, and send them again after a 503. */
void otlp_refuse(struct http_context *http, enum http_status status, const char *message)
{
    bool is_packed = has_type(http, PROTOBUF_TYPE);
    struct buffer body = {0};

    if (is_packed) {
        message_pack(&body, message);
    } else {
        buffer_add_text(&body, "{\"message\":");
        escape_json(&body, slice_of(message));
        buffer_add_text(&body, "}\n");
    }
    http_respond(http, status == HTTP_FAILED ? HTTP_UNAVAILABLE : status, is_packed ? PROTOBUF_TYPE : JSON_TYPE, &body);
}

/* With a message, the success is a partial one. */
static void success_send(struct http_context *http, uint64_t rejected, const char *message)
{
    bool is_packed = has_type(http, PROTOBUF_TYPE);
    struct buffer body = {0}, partial = {0};

    if (*message != '\0' && is_packed) {
        field_begin(&partial, FIRST_VARINT, rejected);
        message_pack(&partial, message);
        field_add(&body, FIRST_BYTES, (struct slice){partial.bytes, partial.length});
        body.failed |= partial.failed;
    } else if (*message != '\0') {
        buffer_add_format(&body,
                          "{\"partialSuccess\":{\"rejectedDataPoints\":\"%" PRIu64 "\",\"errorMessage\":", rejected);
        escape_json(&body, slice_of(message));
        buffer_add_text(&body, "}}\n");
    } else if (!is_packed) {
        buffer_add_text(&body, "{}\n");
    }
    buffer_free(&partial);
    http_respond(http, HTTP_OK, is_packed ? PROTOBUF_TYPE : JSON_TYPE, &body);
}

/* Some SDKs do not read a partial success, so it is logged too. */
static void conclude(struct http_context *http, const struct otlp_tally *tally, struct expiry expired)
{
    uint64_t old = expired.by_role[ROLE_SAMPLE], rejected = tally->rejected + old;
    struct problem message = tally->first_fault;

    atomic_fetch_add(&http->services->rejected_data_points, rejected);
    if (message.text[0] == '\0' && expired.points > 0)
        problem_describe(&message, "%" PRIu64 " points are too old for the retention", expired.points);
    if (rejected > 0 && tally->taken == old) {
        http_error(http, HTTP_BAD_REQUEST, "all %" PRIu64 " data points are rejected: %s", rejected, message.text);
        return;
    }
    if (message.text[0] != '\0') {
        http_log(http, HTTP_OK, "%" PRIu64 " data points are rejected, and the rest is stored: %s", rejected,
                 message.text);
    } else if (tally->exemplars > 0) {
        problem_describe(&message, "tsdb stores no exemplars; set OTEL_METRICS_EXEMPLAR_FILTER=always_off");
        http_log(http, HTTP_OK, "%" PRIu64 " exemplars are skipped: %s", tally->exemplars, message.text);
    }
    success_send(http, rejected, message.text);
}

static const Otlp__Export *body_unpack(struct arena *arena)
{
    struct http_context *http = arena->budget->http;
    struct buffer packed = {0};
    const Otlp__Export *request = NULL;

    if (has_type(http, PROTOBUF_TYPE))
        return arena_unpack(arena, &otlp__export__descriptor, http->body);
    if (!has_type(http, JSON_TYPE))
        http_error(http, HTTP_WRONG_TYPE, "the Content-Type must be " PROTOBUF_TYPE " or " JSON_TYPE);
    else if (otlp_json_pack(arena->budget, &packed))
        request = arena_unpack(arena, &otlp__export__descriptor, (struct slice){packed.bytes, packed.length});
    buffer_free(&packed);
    return request;
}

void otlp_write(struct http_context *http)
{
    struct memory_budget budget = {.http = http, .remedy = "send fewer data points at a time"};
    struct arena arena = {.budget = &budget};
    struct otlp_tally tally = {0};
    struct expiry expired;
    const Otlp__Export *request = http_check_encoding(http) ? body_unpack(&arena) : NULL;
    struct parser_context *parser = request ? ingest_begin(http->services->ingest, http) : NULL;
    bool is_parsed = parser && otlp_points_add(&budget, parser, request, &tally);

    arena_free(&arena);
    if (parser && !is_parsed)
        ingest_discard(http->services->ingest, parser);
    if (is_parsed && ingest_commit(http->services->ingest, http, parser, &expired))
        conclude(http, &tally, expired);
}
