/* The times of a bucket's points, which tell a late point from one that comes again. They are stored as runs, in the
 * points of one series: see "Rollups" in docs/format.md. */
#ifndef QUERY_RETENTION_BUCKET_TIMES_H
#define QUERY_RETENTION_BUCKET_TIMES_H

#include "query/retention/rollup_rows.h"
#include "query/retention/scoped.h"

/* A run's count and the nine decimals of its jitter must fit a double together. */
#define RUN_TIMES_MAX 1024

/* Evenly spaced places that follow one time, and end at another. Each stands for a time within the jitter of it. */
struct time_run {
    int64_t after, end;
    int64_t count, jitter;
};

/* How far one bucket's times are merged. */
struct times_progress {
    int64_t start, last; /* the times that the bucket can hold */
    uint64_t matches;    /* the stored times that have come again */

    struct time_run stored;  /* the latest to be read, or zeros */
    int64_t passed, written; /* of its places */
    int64_t place, jitter;   /* the latest place to be passed, if `has_place` */
    bool has_place, is_unmatched;

    bool has_written; /* any run */
    bool follows_new; /* a new time has come since that place */
    int64_t held;     /* the new times that are yet to be written */
};

/* Merges the stored times of one bucket after another with new ones, and writes the runs of both. */
struct bucket_times {
    struct rollup_rows *out;
    uint32_t metric; /* the load's */

    /* The stored runs of this bucket and of others, or NULL. The owner opens and closes it, and zeroes the rows. */
    tsdb_cursor *cursor;
    size_t row, rows;

    struct times_progress bucket;
    int64_t held[1 + RUN_TIMES_MAX]; /* the end of the latest run to be written, and then new times */
};

void bucket_times_begin(struct bucket_times *times, int64_t start, int64_t last);

/* Adds a time that is later than those added before, and tells whether it was stored. */
tsdb_status bucket_times_add(struct bucket_times *times, int64_t time, bool *is_repeat);

tsdb_status bucket_times_end(struct bucket_times *times);

#endif
