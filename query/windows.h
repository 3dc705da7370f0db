/* Cuts a scan into windows, each a range of keys or one key's slice of time, that fit a budget. Windows follow the
 * order of the results, so each one's rows are final. */
#ifndef QUERY_WINDOWS_H
#define QUERY_WINDOWS_H

#include "query/buckets.h"
#include "query/census.h"

struct windows {
    LIST(struct box) boxes;   /* their "series" are the scope's keys */
    struct key_range *ranges; /* for each of the scope's chunks; NULL if one window holds all */
};

/* The budget counts rows, or cells if there are buckets. It is soft: a window also has its share of the vectors that
 * straddle its edges. The windows need freeing after a failure too. */
tsdb_status windows_cut(const struct scope *scope, struct buckets buckets, size_t budget, struct windows *windows);

/* Makes the single window that holds the whole scope. */
tsdb_status windows_whole(const struct scope *scope, struct windows *windows);

void windows_free(struct windows *windows);

/* Gives the part of the scope that one window covers. The caller frees its places. */
tsdb_status window_scope(const struct scope *scope, const struct windows *windows, size_t index, struct scope *part);

/* The grid for a filter's slots and times. It is usable if it has no more than 64 bits, as a window's has. */
struct cell_grid cell_grid_for(const struct filter *filter, struct buckets buckets);

/* No fewer than the cells that a chunk's vectors fall in, counted vector by vector. */
uint64_t chunk_cells(const struct chunk_summary *summary, struct buckets buckets);

#endif
