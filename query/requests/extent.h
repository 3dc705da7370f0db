/* Counts each group's rows and finds its first and last time, in a pass that decodes values only for a filter. */
#ifndef QUERY_REQUESTS_EXTENT_H
#define QUERY_REQUESTS_EXTENT_H

#include "query/scan/range.h"
#include "query/scan/result.h"

/* The columns of the result. */
enum { EXTENT_ROWS, EXTENT_EARLIEST, EXTENT_LATEST, EXTENT_COLUMNS };

/* Of all groups together. */
struct extent {
    uint64_t rows;
    uint64_t cells;      /* an upper bound */
    int64_t first, last; /* buckets */
};

/* `groups` starts as all zeros, and needs freeing after a failure too. The pass takes no share of the progress. */
tsdb_status extent_find(const struct scan_range *range, struct buckets buckets, struct result *groups,
                        struct extent *extent);

#endif
