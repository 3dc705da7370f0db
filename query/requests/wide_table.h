/* What the files of a wide table share: its groups, and those of their rows that are in memory. */
#ifndef QUERY_REQUESTS_WIDE_TABLE_H
#define QUERY_REQUESTS_WIDE_TABLE_H

#include "engine/util/text_pool.h"
#include "query/requests/wide.h"

/* A row's *ordinal* gives its place in the table: it is its time, the number of its bucket, or the fields of its cycle
 * with so many bits for each. */
#define CYCLE_FIELD_BITS 8

struct wide_group {
    uint64_t id;
    int64_t last; /* the ordinal of its last row of all */

    /* Each row has its ordinal, and then its words of the request's result. Besides the stripe's rows, a fill has the
     * one before those, and the one after. */
    LIST(uint64_t) words;
    size_t next; /* where the first row starts that is not yet shown */
};

/* Some of the buckets, as offsets from the first. */
struct stripe {
    uint64_t first, further;
    bool is_past_end;
};

struct wide {
    struct request request; /* the cursor's, which finds this struct by it */
    const struct request *inner;
    struct wide_source source;
    struct fill *fill; /* or NULL */

    /* The request's own columns. */
    struct cursor_column *keys, *row_keys, *measures;
    size_t key_count, row_key_count, measure_count;
    size_t row_words;

    LIST(struct wide_group) groups; /* by id */
    struct text_pool names;
    struct buckets buckets; /* of the request's results */

    size_t budget;        /* the rows in a stripe */
    struct stripe coming; /* a guess at the next stripe */
    uint64_t all_rows;    /* an upper bound */
    bool has_stripe;
    int64_t stripe_end;  /* the last ordinal of the stripe that is in memory */
    int64_t first, last; /* the ordinals of the rows that are left; only a fill keeps the first up to date */
};

/* Finds the groups and the ordinals that they span, and refuses too many. */
tsdb_status wide_survey(struct wide *wide, tsdb_cursor *cursor);

/* Replaces the groups' rows, all of which have been shown, by the next stripe's. */
tsdb_status wide_read_stripe(struct wide *wide, tsdb_cursor *cursor);

/* Names the cursor's columns after the row keys, which run by group and then by measure. */
tsdb_status wide_name_columns(struct wide *wide, tsdb_cursor *cursor);

#endif
