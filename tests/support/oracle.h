/* What a database should hold, as a sorted array, and comparisons of each kind of query with it. */
#ifndef TESTS_SUPPORT_ORACLE_H
#define TESTS_SUPPORT_ORACLE_H

#include "codec_gpu/runtime/memory.h"
#include "tests/support/harness.h"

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

/* Appends to both. */
void both_append(tsdb_db *db, struct oracle *oracle, const char *tag, const char *metric, int64_t time, double value);

/* A selection may be NULL. */
void assert_read_matches(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection);
void assert_series_match(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection);

/* Compares all five aggregates. A `width` of 0 means no buckets. */
void assert_aggregates_match(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection, const char *by,
                             int64_t width);
void assert_histogram_matches(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection, size_t bins,
                              const double *range);

/* Steps through a cursor one row at a time. */
struct reader {
    tsdb_db *db;
    tsdb_cursor *cursor;
    size_t row, rows;
};

/* At the end, closes the cursor and returns false. */
bool reader_next(struct reader *reader);
const char *reader_name(const struct reader *reader, size_t column);
int64_t reader_integer(const struct reader *reader, size_t column);
double reader_double(const struct reader *reader, size_t column);

#endif
