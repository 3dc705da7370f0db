/* Reduces one series' points to the buckets of one rollup, and appends those to a load. */
#ifndef QUERY_RETENTION_BUCKETS_H
#define QUERY_RETENTION_BUCKETS_H

#include "engine/write/rollup_names.h"
#include "engine/write/writer.h"
#include "query/retention/scoped.h"

/* No more than a batch holds with the least memory. */
#define BLOCK_BUCKETS 1024

/* A long double holds every double and every large integer exactly, and no sum of them overflows it. */
struct rollup_bucket {
    int64_t start;
    long double parts[ROLLUP_PARTS]; /* with the sum in place of the mean, and NaN where there is nothing yet */
};

/* The metrics of one rollup. */
struct rollup_ids {
    uint32_t stored[ROLLUP_PARTS]; /* or NO_ID */
    uint32_t own[ROLLUP_PARTS];    /* the load's */
};

struct rollup_series {
    tsdb_db *db;
    tsdb_snapshot *snapshot;
    struct tsdb_load *load;
    int64_t every;
    int64_t horizon; /* the snapshot has no bucket of this rollup from this time on */

    uint32_t stored_tag, own_tag;
    struct rollup_ids metrics;
    size_t count;
    struct rollup_bucket buckets[BLOCK_BUCKETS];
};

/* Adds rows of a cursor's current batch, which are of this series and later than those before. */
tsdb_status rollup_series_add(struct rollup_series *series, const tsdb_cursor *cursor, size_t first, size_t end);

/* Merges the buckets with those that are stored, and appends them. No later row may fall into one of them. */
tsdb_status rollup_series_flush(struct rollup_series *series);

/* The columns of tsdb_read. */
enum { READ_TIME = KINDS, READ_VALUE };

#endif
