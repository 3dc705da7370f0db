/* A cursor: presents a request's results as named columns, a batch at a time. */
#ifndef QUERY_REQUESTS_CURSOR_H
#define QUERY_REQUESTS_CURSOR_H

#include "query/calendar/cycle.h"
#include "query/requests/fill.h"
#include "query/requests/query.h"

/* The functions of one kind of request. The request's own struct has `bytes` bytes, and begins with the cursor. */
struct request {
    size_t bytes;
    /* Replaces the cursor's result by the next, which may be empty, and sets `done` with the last. */
    tsdb_status (*produce)(tsdb_cursor *cursor);
    void (*free)(tsdb_cursor *cursor);
    const char *(*text)(const tsdb_cursor *cursor, unsigned key, uint64_t group_id); /* for SOURCE_TEXT; else NULL */
};

enum source {
    SOURCE_COLUMN, /* one of the result's */
    SOURCE_KEY,    /* one of the selection's */
    SOURCE_TEXT,   /* a key that the request names */
    SOURCE_SERIES, /* the tag or the metric, where the keys are series */
    SOURCE_BUCKET,
    SOURCE_PLACE, /* a field of the cycle */
    SOURCE_EDGE,  /* of an axis; the lower and the upper of each are a histogram's first columns */
};

struct cursor_column {
    tsdb_column shown;
    enum source source;
    unsigned index;
    LIST(uint64_t) batch; /* the current rows, unless the result holds them */
    unsigned remainders;  /* the result's column of them, or 0 */
    LIST(tsdb_integer) large;
};

struct tsdb_cursor {
    const struct request *request;
    const tsdb_db *db; /* NULL, as is the query, if the request has its own rows */
    struct query query;
    bool done, holds_names;
    tsdb_status failure;

    /* Or NULL. Once the result's rows are taken, this replaces them without the snapshot, or leaves none. */
    tsdb_status (*refill)(tsdb_cursor *cursor);
    struct result result;
    size_t position;           /* in the result */
    uint64_t rows_left;        /* under the limit */
    struct fill *fill;         /* or NULL */
    const struct cycle *cycle; /* for SOURCE_PLACE */
    LIST(struct cursor_column) columns;
    LIST(uint64_t) group_ids; /* of the batch */

    const struct joint *axes; /* of a histogram, whose keys are folded bins */
    uint64_t outside[EXTRA_COUNTERS];
};

/* Copies a caller's selection, which may be NULL. */
tsdb_status selection_read(const tsdb_selection *given, tsdb_selection *wanted);

/* Creates a cursor that has no query, for a request that has its own rows. */
tsdb_status cursor_create(const struct request *request, tsdb_cursor **cursor);

/* Opens the query. Pass the status, whatever it is, to cursor_deliver. */
tsdb_status cursor_open(const struct request *request, tsdb_db *db, const tsdb_selection *wanted,
                        const tsdb_grouping *by, tsdb_cursor **cursor);

/* The name must outlive the cursor, and be empty or unlike the others'. A failure waits for cursor_deliver. */
void cursor_add_column(tsdb_cursor *cursor, const char *name, tsdb_type type, enum source source, unsigned index);

/* Adds one of the result's columns, with another that has its remainders unless that is 0. */
void cursor_add_numbers(tsdb_cursor *cursor, const char *name, tsdb_type type, unsigned index, unsigned remainders);
void cursor_add_keys(tsdb_cursor *cursor);

/* If the status is TSDB_OK, produces the first result and readies the cursor for its caller. Otherwise closes the
 * cursor. */
tsdb_status cursor_deliver(tsdb_status status, tsdb_cursor **cursor);

#endif
