/* Turns a cursor of points or aggregates into a wide table, with a column for each group and measure. */
#ifndef QUERY_REQUESTS_WIDE_H
#define QUERY_REQUESTS_WIDE_H

#include "query/requests/cursor.h"

/* How a request on a database gives its rows for some of its times. */
struct wide_source {
    /* Has the request's `produce` start anew, on this part of its scan range. */
    tsdb_status (*restart)(tsdb_cursor *cursor, const struct scan_range *range);
    struct buckets buckets; /* which no part may cut; points have a width of 1 */
};

/* Takes over a cursor that has its columns and any fill, before cursor_deliver. The columns are the keys, then a time
 * or the fields of a cycle, and then so many measures. `source` is NULL for a request that has its own rows. */
tsdb_status wide_start(tsdb_cursor *cursor, size_t measures, const struct wide_source *source);

#endif
