/* Cuts a scan into windows, each a range of keys or one key's slice of time, that fit a budget. Windows follow the
 * order of the results, so each one's rows are final. */
#ifndef QUERY_WINDOWS_H
#define QUERY_WINDOWS_H

#include "query/census.h"

enum cost {
    COST_ROWS,
    COST_CELLS,  /* no window's edge then falls within a bucket */
    COST_PIECES, /* see struct tally */
};

/* It is soft: a window also has its share of the vectors that straddle its edges. */
struct budget {
    enum cost cost;
    size_t amount;
    struct buckets buckets;
};

struct windows {
    struct scope scope; /* borrowed */
    LIST(struct box) boxes;
    struct key_range *ranges; /* for each of the scope's chunks, if a census has found them */
    size_t next;
};

/* Starts an empty list, for the caller to fill. */
static inline struct windows windows_over(const struct scope *scope)
{
    return (struct windows){.scope = scope_borrow(scope)};
}

/* The scope must outlive the windows, which need freeing after a failure too. */
tsdb_status windows_cut(const struct scope *scope, struct budget budget, struct windows *windows);
void windows_free(struct windows *windows);

static inline bool windows_done(const struct windows *windows)
{
    return windows->next == windows->boxes.count;
}

/* Gives the scope of the next window, which needs freeing after a failure too. */
tsdb_status windows_next(struct windows *windows, struct scope *window);

/* Cuts a scope, and visits each window. */
typedef tsdb_status (*scope_visitor)(void *context, const struct scope *window);
tsdb_status windows_visit(const struct scope *scope, struct budget budget, scope_visitor visit, void *context);

/* No fewer than the slices of a chunk's single-series vectors. */
uint64_t chunk_slices(const struct chunk_summary *summary, struct buckets buckets);

#endif
