/* Finds values by their ranks in a few passes of counting, with almost no memory. */
#ifndef QUERY_REQUESTS_RADIX_SELECT_H
#define QUERY_REQUESTS_RADIX_SELECT_H

#include "query/scan/range.h"

#define RADIX_SELECT_MAX_RANKS (2 * TSDB_AGGREGATES_MAX)

/* Gives the bits of the values at some ranks among the scan range's, which lie from `least` to `most`. NaN has no
 * rank. The buckets serve only to skip places of a cycle. */
tsdb_status radix_select(const struct scan_range *range, struct buckets buckets, uint64_t least, uint64_t most,
                         const uint64_t *ranks, size_t count, uint64_t *values);

#endif
