/* Cuts a scan range into partitions that fit a budget. Each is a range of keys, or a range of one key's times.
 * Partitions follow the order of the result, so each one's rows are final. */
#ifndef QUERY_SCAN_PARTITIONS_H
#define QUERY_SCAN_PARTITIONS_H

#include "query/scan/row_estimate.h"

enum cost {
    COST_ROWS,
    COST_CELLS,  /* no partition's edge then falls within a bucket */
    COST_PIECES, /* see struct row_estimate */
};

/* The budget is soft: a partition also decodes the vectors that straddle its edges. */
struct budget {
    enum cost cost;
    size_t amount;
    struct buckets buckets;
};

struct scan_partitions {
    struct scan_range range; /* borrowed */
    LIST(struct box) boxes;
    struct key_range *ranges; /* the keys in each chunk, or NULL if no rows were estimated */
    size_t next;
};

/* Starts an empty list, for the caller to fill. */
static inline struct scan_partitions scan_partitions_over(const struct scan_range *range)
{
    return (struct scan_partitions){.range = scan_range_borrow(range)};
}

/* The scan range must outlive the partitions, which need freeing after a failure too. */
tsdb_status scan_partitions_cut(const struct scan_range *range, struct budget budget,
                                struct scan_partitions *partitions);
void scan_partitions_free(struct scan_partitions *partitions);

static inline bool scan_partitions_done(const struct scan_partitions *partitions)
{
    return partitions->next == partitions->boxes.count;
}

/* Gives the scan range of the next partition, which needs freeing after a failure too. */
tsdb_status scan_partitions_next(struct scan_partitions *partitions, struct scan_range *partition);

/* Cuts a scan range, and visits each partition. */
typedef tsdb_status (*scan_range_visitor)(void *context, const struct scan_range *partition);
tsdb_status scan_partitions_visit(const struct scan_range *range, struct budget budget, scan_range_visitor visit,
                                  void *context);

/* An upper bound on the slices of a chunk's single-series vectors. */
uint64_t chunk_slices(const struct chunk_summary *summary, struct buckets buckets);

/* An upper bound on the runs of rows that fail a value filter. Each run may split a slice. */
static inline uint64_t failing_runs_at_most(const struct filter *filter, uint64_t rows, uint64_t vectors)
{
    return filter->values.count > 0 ? (rows + vectors) / 2 : 0;
}

#endif
