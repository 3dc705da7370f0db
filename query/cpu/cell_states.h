/* States by cell on the CPU, which pile up as threads make them and are merged now and then. The details tell whether
 * each is a plain state, a full state or a group state. */
#ifndef QUERY_CPU_CELL_STATES_H
#define QUERY_CPU_CELL_STATES_H

#include "codec_gpu/runtime/memory.h"
#include "query/scan/result.h"

/* One thread's states, in the order that they are to be merged in. */
struct state_list {
    uint32_t details;
    LIST(uint64_t) cells;
    LIST(char) states;
    uint64_t least, most; /* no cell lies outside these */
};

/* Appends a state, or merges it into the last if that has the same cell and the order of time does not matter. */
tsdb_status state_list_add(struct state_list *list, uint64_t cell, const struct state *state);
tsdb_status state_list_reserve(struct state_list *list, size_t more);

struct cell_states {
    uint32_t details;
    size_t budget;
    unsigned threads;
    LIST(struct state_list) lists;
    size_t merged; /* the states after the last merge */
    bool in_order; /* nothing has been added since */
};

static inline struct cell_states cell_states_new(uint32_t details, size_t budget, unsigned threads)
{
    return (struct cell_states){.details = details, .budget = budget, .threads = threads};
}

/* Appends so many empty lists, for threads to fill, and gives the first. */
tsdb_status cell_states_extend(struct cell_states *cell_states, size_t count, struct state_list **first);

/* These two make room in the last list, and add to it. */
tsdb_status cell_states_reserve(struct cell_states *cell_states, size_t more);
tsdb_status cell_states_add(struct cell_states *cell_states, uint64_t cell, const struct state *state);

size_t cell_states_count(const struct cell_states *cell_states);

/* Leaves one state for each cell, in order. */
tsdb_status cell_states_merge(struct cell_states *cell_states);

/* Merges the states if they exceed the budget. It does not if the last merge left nearly as many, or if later states
 * may belong between these in time. */
tsdb_status cell_states_bound(struct cell_states *cell_states);

/* Keeps only the first so many merged states, of which there must be more, and returns the last cell kept. */
uint64_t cell_states_truncate(struct cell_states *cell_states, size_t count);

/* Merges, and fills an empty result. */
tsdb_status cell_states_output(struct cell_states *cell_states, const struct scan_spec *spec, struct result *result);

void cell_states_free(struct cell_states *cell_states);

#endif
