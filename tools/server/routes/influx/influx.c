/* The routes that clients of InfluxDB 1, 2 and 3 need in order to write. */
#include "tools/server/routes/routes.h"

#include "tools/import/input/bytes.h"
#include "tools/import/record.h"
#include "tools/server/routes/influx/influxql.h"
#include "tools/server/routes/lines/lines.h"
#include "tools/text/clock.h"
#include "tools/text/escape.h"

#include <inttypes.h>
#include <sys/param.h>

/* Of a database, a retention policy or an organisation, each of which goes into the tag of every line. */
#define ORIGIN_NAME_BYTES_MAX 255

/* Version 3 lists bad lines. These keep such an answer under a megabyte. */
#define LISTED_LINES_MAX 100
#define LISTED_LINE_BYTES 256

enum version { V1 = 1, V2 = 2, V3 = 4 };

static const struct precision {
    const char *name;
    unsigned versions;
    enum time_unit unit; /* UNIT_NONE to go by each time's magnitude */
    int64_t factor;      /* the parser knows nothing coarser than seconds */
} precisions[] = {{"", V1 | V2, UNIT_NS, 1},       {"", V3, UNIT_NONE, 1},           {"auto", V3, UNIT_NONE, 1},
                  {"n", V1 | V2 | V3, UNIT_NS, 1}, {"ns", V1 | V2 | V3, UNIT_NS, 1}, {"nanosecond", V3, UNIT_NS, 1},
                  {"u", V1 | V2 | V3, UNIT_US, 1}, {"us", V1 | V2 | V3, UNIT_US, 1}, {"\xc2\xb5", V1 | V2, UNIT_US, 1},
                  {"microsecond", V3, UNIT_US, 1}, {"ms", V1 | V2 | V3, UNIT_MS, 1}, {"millisecond", V3, UNIT_MS, 1},
                  {"s", V1 | V2 | V3, UNIT_S, 1},  {"second", V3, UNIT_S, 1},        {"m", V1, UNIT_S, MINUTE_SECONDS},
                  {"h", V1, UNIT_S, HOUR_SECONDS}};

static const struct precision *precision_of(struct http_context *http, enum version version)
{
    const char *name = http_parameter(http, "precision");

    for (size_t i = 0; i < sizeof precisions / sizeof *precisions; i++)
        if (strcmp(name ? name : "", precisions[i].name) == 0 && (precisions[i].versions & version))
            return &precisions[i];
    http_error(http, HTTP_BAD_REQUEST, "invalid precision '%.*s%s'; give ns, us, ms or s%s",
               EXCERPT(slice_of(name ? name : "")),
               version == V1   ? ", or m or h"
               : version == V3 ? ", or auto"
                               : "");
    return NULL;
}

/* The value of the first parameter, or else of the second. */
static struct slice parameter_either(const struct http_context *http, const char *first, const char *second)
{
    const char *value = http_parameter(http, first);

    value = (!value || *value == '\0') && second ? http_parameter(http, second) : value;
    return slice_of(value ? value : "");
}

/* InfluxDB 3 has only databases, though its Python client sends org=default. */
static struct origin origin_of(const struct http_context *http, enum version version)
{
    bool is_v2 = version == V2;

    if (version == V3)
        return (struct origin){parameter_either(http, "db", "bucket"), slice_of(""), slice_of("")};
    return (struct origin){.database = parameter_either(http, is_v2 ? "bucket" : "db", is_v2 ? "db" : "bucket"),
                           .policy = parameter_either(http, "rp", NULL),
                           .org = parameter_either(http, "orgID", "org")};
}

static bool origin_check(struct slice name, const char *what, struct problem *problem)
{
    return name.length == 0 || (name.length <= ORIGIN_NAME_BYTES_MAX && !record_name_fault(name)) ||
           PROBLEM(problem, false, "the %s '%.*s%s' must be UTF-8 of at most %d bytes", what, EXCERPT(name),
                   ORIGIN_NAME_BYTES_MAX);
}

/* Gives a parser context that has the body's good lines, and describes any bad one. Or it answers, and gives NULL. */
static struct parser_context *body_parse(struct http_context *http, enum version version, struct problem *problem)
{
    http_add_header(http, "X-Influxdb-Version", INFLUX_VERSION);

    const struct precision *precision = http_check_encoding(http) ? precision_of(http, version) : NULL;
    struct parser_context *parser = precision ? ingest_begin(http->services->ingest, http) : NULL;
    if (!parser)
        return NULL;

    int64_t now = clock_now();
    const struct line_request request = {.unit = precision->unit,
                                         .factor = precision->factor,
                                         .at = now - now % MAX(precision->unit * precision->factor, 1),
                                         .origin = origin_of(http, version)};
    const struct body_parser *lines = body_parser_begin(http, parser, PROTOCOL_INFLUX, &dialect_influx, request);
    if (!lines)
        return parser;

    const struct origin *origin = &lines->reader->origin;
    struct parsed_batch *batch = &parser->batch;
    batch->string_skipped = ingest_log_string;
    batch->context = http->services->ingest;
    batch->faults_kept = version == V3 ? LISTED_LINES_MAX : 1;
    if (origin_check(origin->database, version == V2 ? "bucket" : "database", problem) &&
        origin_check(origin->policy, "retention policy", problem) &&
        origin_check(origin->org, "organization", problem) && body_parser_run(http, lines, batch, problem) &&
        (version != V2 || batch->failed || batch->bad_rows[false] == 0))
        return parser;
    ingest_discard(http->services->ingest, parser);
    http_error(http, HTTP_BAD_REQUEST, "%s. Nothing is stored", problem->text);
    return NULL;
}

static void conclude(struct http_context *http, enum http_status partial, struct expiry expired)
{
    if (expired.points > 0)
        http_error(http, partial, "partial write: points beyond retention policy dropped=%" PRIu64, expired.points);
    else
        http_respond(http, HTTP_NO_CONTENT, NULL, NULL);
}

/* Telegraf drops a batch, and does not send it again, by the words "partial write" and "unable to parse". */
static void lines_write(struct http_context *http, enum version version)
{
    enum http_status partial = version == V2 ? HTTP_UNPROCESSABLE : HTTP_BAD_REQUEST;
    struct problem problem;
    struct expiry expired;
    struct parser_context *parser = body_parse(http, version, &problem);

    if (!parser)
        return;

    size_t malformed = parser->batch.bad_rows[false], dropped = malformed + parser->batch.bad_rows[true];
    bool is_partial = parser->batch.count > 0 || malformed == 0;
    if (!ingest_commit(http->services->ingest, http, parser, &expired))
        return;
    if (dropped > 0)
        http_error(http, partial, "%s%s dropped=%zu", is_partial ? "partial write: " : "", problem.text, dropped);
    else
        conclude(http, partial, expired);
}

void influx_write_v1(struct http_context *http)
{
    lines_write(http, V1);
}

void influx_write_v2(struct http_context *http)
{
    lines_write(http, V2);
}

/* Adds a JSON object for each of the first bad lines. */
static void faults_list(const struct http_context *http, const struct parsed_batch *batch, size_t most,
                        struct buffer *out)
{
    const char *counted = http->body.bytes;
    size_t line = 1;

    for (size_t i = 0; i < MIN(most, batch->fault_count); i++) {
        const struct slice row = batch->faults[i].row;
        line += bytes_count((struct slice){counted, (size_t)(row.bytes - counted)}, '\n');
        counted = row.bytes;
        buffer_add_format(out, "%s{\"line_number\":%zu,\"original_line\":", i > 0 ? "," : "", line);
        escape_json(out, (struct slice){row.bytes, MIN(row.length, LISTED_LINE_BYTES)});
        buffer_add_text(out, ",\"error_message\":");
        escape_json(out, slice_of(parsed_batch_fault_words(batch, &batch->faults[i])));
        buffer_add_byte(out, '}');
    }
}

/* Clients tell the two refusals by their words. */
void influx_write_v3(struct http_context *http)
{
    const char *accepts = http_parameter(http, "accept_partial");
    bool is_whole = accepts && strcmp(accepts, "false") == 0;
    struct buffer body = {0};
    struct problem problem;
    struct expiry expired = {0};

    if (accepts && !is_whole && strcmp(accepts, "true") != 0) {
        http_error(http, HTTP_BAD_REQUEST, "accept_partial is '%.*s%s'; give true or false",
                   EXCERPT(slice_of(accepts)));
        return;
    }

    struct parser_context *parser = body_parse(http, V3, &problem);
    if (!parser)
        return;

    size_t bad = parser->batch.failed ? 0 : parser->batch.bad_rows[false] + parser->batch.bad_rows[true];
    if (bad > 0) {
        buffer_add_text(&body, is_whole ? "{\"error\":\"parsing failed for write_lp endpoint\",\"data\":"
                                        : "{\"error\":\"partial write of line protocol occurred\",\"data\":[");
        faults_list(http, &parser->batch, is_whole ? 1 : LISTED_LINES_MAX, &body);
    }
    if (bad > 0 && is_whole) {
        ingest_discard(http->services->ingest, parser);
    } else if (!ingest_commit(http->services->ingest, http, parser, &expired)) {
        buffer_free(&body);
        return;
    }
    if (bad == 0) {
        conclude(http, HTTP_BAD_REQUEST, expired);
        return;
    }
    buffer_add_format(&body, "%s,\"bad_lines\":%zu,\"expired_points\":%" PRIu64 "}\n", is_whole ? "" : "]", bad,
                      expired.points);
    http_log(http, HTTP_BAD_REQUEST, "%s; bad lines: %zu; %s is stored", problem.text, bad,
             is_whole ? "nothing" : "the rest");
    http_respond(http, HTTP_BAD_REQUEST, "application/json", &body);
}

void influx_ready(struct http_context *http)
{
    double start = http->counters->start_time;
    char started[TIME_TEXT_BYTES];
    struct buffer body = {0};

    time_format((int64_t)start * UNIT_S, UNIT_NONE, started);
    buffer_add_format(&body, "{\"status\":\"ready\",\"started\":\"%s\",\"up\":\"%" PRId64 "s\"}\n", started,
                      clock_now() / UNIT_S - (int64_t)start);
    http_add_header(http, "X-Influxdb-Version", INFLUX_VERSION);
    http_respond(http, HTTP_OK, "application/json", &body);
}

void influx_ping(struct http_context *http)
{
    http_add_header(http, "X-Influxdb-Version", INFLUX_VERSION);
    http_respond(http, HTTP_NO_CONTENT, NULL, NULL);
}

void influx_query(struct http_context *http)
{
    const char *text = http_parameter(http, "q");
    struct buffer body = {0};
    struct problem problem;
    int64_t retention = 0;
    size_t count = 0;

    if (tsdb_get_retention(http->services->db, NULL, &retention) != TSDB_OK) {
        http_error(http, HTTP_FAILED, "%s", tsdb_last_error());
        return;
    }
    if (!influxql_check(text ? text : "", retention, &count, &problem)) {
        http_error(http, HTTP_BAD_REQUEST, "%s", problem.text);
        return;
    }
    for (size_t i = 0; i < count; i++)
        buffer_add_format(&body, "%s{\"statement_id\":%zu}", i == 0 ? "{\"results\":[" : ",", i);
    buffer_add_text(&body, "]}\n");
    http_add_header(http, "X-Influxdb-Version", INFLUX_VERSION);
    http_respond(http, HTTP_OK, "application/json", &body);
}
