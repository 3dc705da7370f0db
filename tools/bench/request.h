/* A query through the public interface, held so that it can be run again and again. */
#ifndef TOOLS_BENCH_REQUEST_H
#define TOOLS_BENCH_REQUEST_H

#include "tools/bench/bench.h"

/* At most one of grouping, binning and joint_binning is set, and chooses the kind of query. With none it is a read. */
struct request {
    tsdb_db *db;
    const tsdb_selection *selection;
    const tsdb_grouping *grouping;
    const tsdb_binning *binning;
    const tsdb_joint_binning *joint_binning;
    const tsdb_reading *reading;
};

/* Q1: count, sum, min and max by series. */
extern const tsdb_grouping series_totals;

tsdb_cursor *request_start(const struct request *request);

/* Fetches the whole result, and gives its number of rows. */
size_t request_run(const struct request *request);

/* request_trial times one run, and suits median_within. request_seconds gives the median of the settings' repeats. */
double request_trial(void *request);
double request_seconds(struct request *request);

/* Dies unless another handle gives the same table, and gives its number of rows. Computed values may differ by
 * `tolerance`, relative to them or to 1; with 0 they must have the same bits. */
size_t request_compare(const struct request *request, tsdb_db *other, double tolerance, const char *what);

/* Returns a hash of every cell of the result and its position. */
uint64_t request_digest(const struct request *request);

/* Advances a cursor, and gives the rows of its new batch. */
size_t rows_next(tsdb_cursor *cursor);

/* A result a row at a time, for checks. Set the cursor and zero the rest. */
struct rows {
    tsdb_cursor *cursor;
    size_t next, count; /* in the current batch */
};

/* Moves to the next row. After the last it closes the cursor, and returns false. */
bool rows_step(struct rows *rows);

/* A cell of the current row: an id or an integer as it is, or else the bits of its double; and as a number. */
uint64_t rows_bits(const struct rows *rows, size_t column);
double rows_number(const struct rows *rows, size_t column);

#endif
