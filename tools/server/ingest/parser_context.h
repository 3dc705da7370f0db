/* What a write's route fills with points, and may keep a cache in. */
#ifndef TOOLS_SERVER_INGEST_PARSER_CONTEXT_H
#define TOOLS_SERVER_INGEST_PARSER_CONTEXT_H

#include "tools/import/formats/lines/memo.h"
#include "tools/import/parsed_batch.h"

/* The memory that a point takes in a parsed batch. */
#define POINT_BYTES (2 * sizeof(uint32_t) + sizeof(int64_t) + sizeof(double))

/* Each write protocol may keep a cache in a parser context from one request to the next. */
enum protocol { PROTOCOL_INFLUX, PROTOCOL_PROMETHEUS, PROTOCOL_PROMETHEUS_TEXT, PROTOCOL_OTLP, PROTOCOL_COUNT };

/* What a point stands for in its request. Some protocols count what they sent, and a histogram makes many points. */
enum role {
    ROLE_SAMPLE,
    ROLE_HISTOGRAM, /* its first point */
    ROLE_PART,      /* any other point that comes with one of those */
    ROLE_COUNT
};

/* The points that were too old for the retention. */
struct expiry {
    uint64_t points, by_role[ROLE_COUNT];
};

/* The state for parsing one request at a time. There is about one for each processor, so that few of them cache the
 * same names. */
struct parser_context {
    struct parsed_batch batch; /* its names outlast a request */
    struct buffer roles;       /* a byte for each of its first points; the others are samples */

    /* A cache may refer to the batch's names by number, since it is freed when they are dropped. Its state is NULL at
     * first. */
    struct protocol_cache {
        void *state;
        void (*free)(void *state);
    } caches[PROTOCOL_COUNT];
};

/* The cache of a protocol that needs only a memo, or NULL if memory runs out. */
struct memo *parser_memo(struct parser_context *parser, enum protocol protocol);

/* Gives a role to the batch's point at `first`, and makes those after it its parts. */
void parser_set_role(struct parser_context *parser, size_t first, enum role role);

/* Frees its names and its caches, and leaves it empty. */
void parser_context_clear(struct parser_context *parser);

#endif
