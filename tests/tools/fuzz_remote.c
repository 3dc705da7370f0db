/* A libFuzzer target for Prometheus's remote write and remote read and for OTLP, with stand-ins for the server around
 * them. The first byte chooses the route and the type, and the rest is the message. Each request must get exactly one
 * response, release its parser context, and parse only names that can be stored. Reads go to a few series with awkward
 * names. */
#include "tools/import/record.h"
#include "tools/server/ingest/ingest.h"
#include "tools/server/routes/prometheus/bucket_index.h"
#include "tools/server/routes/routes.h"

#include <ftw.h>
#include <snappy-c.h>
#include <stdio.h>
#include <stdlib.h>

/* Small enough for an input to reach. */
#define HELD_BYTES ((size_t)288 << 10)
/* OTLP has four arenas, each of which begins with a block. */
#define OTLP_HELD_BYTES ((size_t)608 << 10)

static const struct target {
    uint8_t letter;
    bool is_snappy;
    const char *type;
    void (*route)(struct http_context *http);
} targets[] = {{'w', true, NULL, prometheus_write},
               {'2', true, "application/x-protobuf;proto=io.prometheus.write.v2.Request", prometheus_write},
               {'r', true, NULL, prometheus_read},
               {'o', false, "application/x-protobuf", otlp_write},
               {'j', false, "application/json", otlp_write}},
  *target;

static tsdb_db *db;
static struct parser_context only_parser;
static bool parser_is_taken;
static unsigned responses;

static void demand(bool condition)
{
    if (!condition)
        abort();
}

const char *http_header(const struct http_context *http, const char *name)
{
    (void)http;
    return strcmp(name, "Content-Type") == 0 ? target->type : NULL;
}

bool http_check_encoding(struct http_context *http)
{
    (void)http;
    return true;
}

void http_log(const struct http_context *http, enum http_status status, const char *format, ...)
{
    (void)http, (void)status, (void)format;
}

bool http_reserve_memory(struct http_context *http, size_t bytes)
{
    return bytes <= http->limits->held_bytes;
}

const char *http_interruption(const struct http_context *http)
{
    (void)http;
    return NULL;
}

void http_add_header(struct http_context *http, const char *name, const char *value)
{
    (void)http, (void)name, (void)value;
}

void http_respond(struct http_context *http, enum http_status status, const char *type, struct buffer *body)
{
    (void)http, (void)status, (void)type;
    demand(!body || !target->is_snappy || snappy_validate_compressed_buffer(body->bytes, body->length) == SNAPPY_OK);
    if (body)
        buffer_free(body);
    responses++;
}

void http_produce(struct http_context *http, const char *type, struct producer producer)
{
    enum production outcome = PRODUCTION_MORE;
    struct buffer out = {0};

    (void)http, (void)type;
    for (; outcome == PRODUCTION_MORE; out.length = 0)
        outcome = producer.add(producer.context, &out);
    responses += outcome == PRODUCTION_ENDED;
    producer.close(producer.context);
    buffer_free(&out);
}

void http_error(struct http_context *http, enum http_status status, const char *format, ...)
{
    (void)http, (void)format;
    demand(status < HTTP_FAILED);
    responses++;
}

struct parser_context *ingest_begin(struct ingest *ingest, struct http_context *http)
{
    (void)ingest, (void)http;
    parser_is_taken = true;
    parsed_batch_begin(&only_parser.batch, 1);
    return &only_parser;
}

void ingest_discard(struct ingest *ingest, struct parser_context *parser)
{
    (void)ingest;
    parser_context_clear(parser);
    parser_is_taken = false;
}

bool ingest_commit(struct ingest *ingest, struct http_context *http, struct parser_context *parser,
                   struct expiry *expired)
{
    const struct parsed_batch *batch = &parser->batch;

    demand(!batch->failed && parser->roles.length <= batch->count);
    for (size_t i = 0; i < batch->count; i++)
        demand(!record_name_fault(name_index_at(&batch->names[TSDB_TAG], batch->tags[i])) &&
               !record_name_fault(name_index_at(&batch->names[TSDB_METRIC], batch->metrics[i])));
    (void)http;
    ingest_discard(ingest, parser);
    *expired = (struct expiry){0};
    return true;
}

static char folder[] = "/tmp/tsdb-fuzz-XXXXXX";

static int entry_remove(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void database_remove(void)
{
    tsdb_close(db);
    nftw(folder, entry_remove, 1, FTW_DEPTH | FTW_PHYS);
}

static void database_make(void)
{
    static const char *const tags[] = {"x", "{tag=\"x\"}", "{}",
                                       "{__name__=\"x\",\"a.b\"=\"2\",a_b=\"3\",\"c d\"=\"é\"}"};
    static const char *const metrics[] = {"a_b", "a.b", "2°"};
    static const int64_t times[] = {INT64_MIN, -1, 0, 1, INT64_MAX};

    demand(mkdtemp(folder) && tsdb_open(folder, NULL, &db) == TSDB_OK && atexit(database_remove) == 0);
    for (size_t tag = 0; tag < sizeof tags / sizeof *tags; tag++)
        for (size_t metric = 0; metric < sizeof metrics / sizeof *metrics; metric++)
            for (size_t i = 0; i < sizeof times / sizeof *times; i++)
                demand(tsdb_append(db, tags[tag], metrics[metric], times[i], 1) == TSDB_OK);
    demand(tsdb_commit(db) == TSDB_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer body = {0};

    if (size == 0)
        return 0;
    if (!db)
        database_make();
    target = targets + sizeof targets / sizeof *targets - 1;
    while (target > targets && target->letter != data[0])
        target--;

    size_t length = snappy_max_compressed_length(size - 1);
    demand(buffer_reserve(&body, length) &&
           snappy_compress((const char *)data + 1, size - 1, body.bytes, &length) == SNAPPY_OK);

    const struct limits limits = {.plain_bytes = HELD_BYTES,
                                  .held_bytes = target->is_snappy ? HELD_BYTES : OTLP_HELD_BYTES};
    struct services services = {.db = db, .buckets = bucket_index_create()};
    struct http_context http = {.services = &services, .limits = &limits, .body = {body.bytes, length}};
    if (!target->is_snappy)
        http.body = (struct slice){(const char *)data + 1, size - 1};
    demand(services.buckets != NULL);
    responses = 0;
    target->route(&http);
    demand(responses == 1 && !parser_is_taken);
    bucket_index_free(services.buckets);
    buffer_free(&body);
    return 0;
}
