/* Estimates the rows that a scan would meet, by group or by series. */
#ifndef QUERY_SCAN_ROW_ESTIMATE_H
#define QUERY_SCAN_ROW_ESTIMATE_H

#include "query/scan/range.h"

struct row_estimate {
    uint64_t key; /* a group id or a series */
    uint64_t rows;
    uint64_t pieces;               /* slices on the fused path, and rows on the general one */
    int64_t first_time, last_time; /* clamped to the filter's, so not always those of points */
    bool has_first, has_last;      /* for one vector: whether a point has that time */
};

typedef LIST(struct row_estimate) row_estimate_list;

/* Calls `add` with an estimate for each of a chunk's vectors, or for each series of a mixed vector. Of these functions
 * only this one decodes values, and so leaves out the rows that fail a value filter. */
typedef tsdb_status (*row_estimate_visitor)(void *context, struct row_estimate estimate);
tsdb_status row_estimates_of_chunk(const struct scan_range *range, uint32_t place, row_estimate_visitor add,
                                   void *context);

/* As row_estimates_of_chunk, for a chunk that is already fetched. Any thread may call it. */
tsdb_status row_estimates_of_fetched_chunk(const struct scan_range *range, uint32_t place, row_estimate_visitor add,
                                           void *context);

/* Gives one row estimate for each key, in order, and the range of keys in each of the scan range's chunks. */
tsdb_status row_estimates_by_key(const struct scan_range *range, struct buckets buckets, row_estimate_list *estimates,
                                 struct key_range *ranges);

/* Gives one row estimate for each of a single key's vectors, in the order of their first times. */
tsdb_status row_estimates_by_time(const struct scan_range *range, struct buckets buckets,
                                  const struct key_range *ranges, uint64_t key, row_estimate_list *estimates);

#endif
