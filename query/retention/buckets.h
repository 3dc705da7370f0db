/* Reduces one series' points to the buckets of one rollup, and merges those with the buckets that are stored. */
#ifndef QUERY_RETENTION_BUCKETS_H
#define QUERY_RETENTION_BUCKETS_H

#include "engine/write/rollup_names.h"
#include "query/retention/bucket_times.h"

/* How many stored buckets one query reads. */
#define WINDOW_BUCKETS 1024

/* A long double holds every double and every large integer exactly, and no sum of them overflows it. While points are
 * added, the mean's place has their sum. That of the times has their number. A value is NaN while there is none. */
struct rollup_bucket {
    long double parts[ROLLUP_PARTS];
};

/* The metrics of one rollup. */
struct rollup_ids {
    uint32_t stored[ROLLUP_PARTS]; /* or NO_ID */
    uint32_t own[ROLLUP_PARTS];    /* the load's */
};

struct rollup_series {
    tsdb_db *db;
    tsdb_snapshot *snapshot;
    int64_t every;
    int64_t horizon; /* the snapshot has no bucket of this rollup from this time on */
    struct bucket_times times;
    uint64_t left_out; /* the points, of any series, that came again without the rest of their bucket */

    uint32_t stored_tag;
    struct rollup_ids metrics;

    /* The bucket in hand, if `stored` is not NULL. */
    const struct rollup_bucket *stored; /* as the snapshot has it, with its mean */
    struct rollup_bucket read;          /* of the points that have come */
    struct rollup_bucket merged;        /* of those and the stored bucket */
    uint64_t repeats;

    /* Stored buckets, from the one with this number since the epoch. */
    int64_t window_first, window_count;
    struct rollup_bucket window[WINDOW_BUCKETS];
};

/* Adds rows of a cursor's current batch, which are of this series and later than those before. */
tsdb_status rollup_series_add(struct rollup_series *series, const tsdb_cursor *cursor, size_t first, size_t end);

/* Writes the last bucket. Another series may follow. */
tsdb_status rollup_series_end(struct rollup_series *series);

#endif
