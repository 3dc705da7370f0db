/* Stores the points of write requests, whatever their protocol. Requests that wait at the same time share a commit. */
#ifndef TOOLS_SERVER_INGEST_INGEST_H
#define TOOLS_SERVER_INGEST_INGEST_H

#include "tools/import/status.h"
#include "tools/server/http/context.h"
#include "tools/server/ingest/parser_context.h"

#include <tsdb.h>

/* NULL if memory runs out, or a thread cannot start. */
struct ingest *ingest_create(tsdb_db *db, unsigned parsers, void (*log)(const char *message));

/* Waits for a parser context, whose batch has no points. If none is free soon, it answers 503 and returns NULL. */
struct parser_context *ingest_begin(struct ingest *ingest, struct http_context *http);

/* Releases the parser context, and stores nothing. */
void ingest_discard(struct ingest *ingest, struct parser_context *parser);

/* Releases the parser context, and returns true once its points are committed. On failure no point is stored, and an
 * error response has been sent. */
bool ingest_commit(struct ingest *ingest, struct http_context *http, struct parser_context *parser,
                   struct expiry *expired);

/* Logs that a string field is skipped, the first time only. It is a parsed batch's string_skipped callback, with the
 * struct ingest as the context. */
void ingest_log_string(void *context, struct slice measurement, struct slice field);

/* Whether the database takes writes, as the latest one showed. If not, `cause` says why. After a failure it tries a
 * write of its own, since clients may send none to a server that is not healthy. */
bool ingest_is_healthy(struct ingest *ingest, struct problem *cause);

struct ingest_counts {
    uint64_t points, expired, ignored, commits, failed_commits;
    uint64_t waiting; /* requests, now */
};

struct ingest_counts ingest_counts(struct ingest *ingest);

/* Call this once no request is left. NULL is allowed. */
void ingest_free(struct ingest *ingest);

#endif
