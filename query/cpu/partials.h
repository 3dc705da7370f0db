/* Partial states by cell, on the CPU. */
#ifndef QUERY_CPU_PARTIALS_H
#define QUERY_CPU_PARTIALS_H

#include "codec_gpu/runtime/memory.h"
#include "engine/status.h"
#include "query/state.h"

struct partials {
    LIST(uint64_t) cells;
    LIST(struct state) states;
    size_t merged; /* their count after the last merge */
};

/* Appends a state, or merges it into the last if that has the same cell. */
tsdb_status partials_add(struct partials *partials, uint64_t cell, const struct state *state);
tsdb_status partials_add_all(struct partials *partials, const struct partials *more);

/* Sorts by cell, and merges each cell's states in the order that they were added. */
tsdb_status partials_merge(struct partials *partials, unsigned threads);

/* Merges if the budget is passed, unless the last merge left nearly as many. */
tsdb_status partials_bound(struct partials *partials, size_t budget, unsigned threads);

void partials_free(struct partials *partials);

#endif
