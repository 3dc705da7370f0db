/* A cursor: presents a query's results as named columns, a batch at a time. */
#ifndef QUERY_CURSOR_H
#define QUERY_CURSOR_H

#include "query/query.h"

#define CURSOR_MAX_COLUMNS (TSDB_KEYS_MAX + 1 + OUTPUTS)

/* Where a column's data comes from: one of the result's columns, by its index, or the result's keys. */
enum { SOURCE_KEYS = -1 };

struct tsdb_cursor {
    struct query query;
    struct result result;
    size_t position; /* in the result */
    tsdb_status failure;

    size_t column_count;
    tsdb_column columns[CURSOR_MAX_COLUMNS];
    int sources[CURSOR_MAX_COLUMNS];
    LIST(int64_t) unfolded[CURSOR_MAX_COLUMNS]; /* the batch of each column that comes from the keys */

    uint64_t outside[EXTRA_COUNTERS];
};

/* Opens the query, and adds a column for each key. Pass the status, whatever it is, to cursor_deliver. */
tsdb_status cursor_open(tsdb_db *db, const tsdb_selection *selection, const char *by, tsdb_cursor **cursor);

void cursor_add_column(tsdb_cursor *cursor, const char *name, tsdb_type type, int source);

/* If all went well, runs the first window that is left and readies the cursor for its caller. Else closes it. */
tsdb_status cursor_deliver(tsdb_status status, tsdb_cursor **cursor);

#endif
