/* What a database should hold, as a sorted array, and comparisons of each kind of query with it. The answers come from
 * filtering, sorting and looping, with none of the library's arithmetic. */
#ifndef TESTS_SUPPORT_ORACLE_H
#define TESTS_SUPPORT_ORACLE_H

#include "codec_gpu/runtime/memory.h"
#include "tests/support/reader.h"

/* Prometheus's stale marker. */
#define STALE_BITS UINT64_C(0x7ff0000000000002)

struct point {
    const char *tag, *metric; /* which must outlive the oracle */
    int64_t time;
    double value;
    size_t arrival;
};

struct oracle {
    LIST(struct point) points;
    size_t arrivals, settled;
};

void oracle_add(struct oracle *oracle, const char *tag, const char *metric, int64_t time, double value);
void oracle_free(struct oracle *oracle);

/* Adds the points of `records`, as the latest to arrive, and leaves that empty. */
void oracle_take(struct oracle *oracle, struct oracle *records);

/* Appends the points to a handle, in their order. */
void oracle_append_to(const struct oracle *records, tsdb_db *db);

/* Appends to both. */
void both_append(tsdb_db *db, struct oracle *oracle, const char *tag, const char *metric, int64_t time, double value);

/* Gives the selected points by tag, metric and time, for the caller to free. Here and below a selection may be NULL,
 * its names are exact and it has no `match`. */
struct point *oracle_select(struct oracle *oracle, const tsdb_selection *selection, size_t *count);
int series_compare(const struct point *a, const struct point *b);

/* Removes the selected points, and gives their number. */
size_t oracle_delete(struct oracle *oracle, const tsdb_selection *selection);

/* Deletes from both. The selection needs no size. */
void both_delete(tsdb_db *db, struct oracle *oracle, tsdb_selection selection);

/* Takes the next row of a read, which must be this point. */
void assert_next_point_is(struct reader *reader, const struct point *point);

/* The structs that these take by value need no size. */
void assert_read_matches(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection);
void assert_reading_matches(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection, tsdb_reading reading);
void assert_parts_match(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection, uint64_t parts);
void assert_series_match(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection);
void assert_stats_match(tsdb_db *db, struct oracle *oracle);

/* Lists have no spaces, and labels no escapes. */
void assert_grouping_matches(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection,
                             tsdb_grouping grouping);

/* Compares count, sum, min, max and mean. A `width` of 0 means no buckets. */
void assert_aggregates_match(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection, const char *by,
                             int64_t width);

void assert_binning_matches(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection, tsdb_binning binning);
void assert_histogram_matches(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection, size_t bins,
                              const double *range);

/* Returns the number of occupied cells. */
size_t assert_joint_matches(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection,
                            tsdb_joint_binning binning);

#endif
