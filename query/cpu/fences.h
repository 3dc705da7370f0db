/* A fence is the first point of one of the fused path's states. Counter deltas are merged in the order of time, so no
 * slice of the general path may reach across a fence of its series. */
#ifndef QUERY_CPU_FENCES_H
#define QUERY_CPU_FENCES_H

#include "codec_gpu/runtime/columns.h"
#include "query/cpu/cell_states.h"

/* Lists the first points of full states, sorted by series and time. */
tsdb_status fences_find(const struct cell_states *fused, const struct cell_grid *grid, struct columns *fences);

/* Gives the latest time that a slice of the series may include, if it starts at the given time. */
int64_t fences_reach(const struct columns *fences, uint64_t series, int64_t time);

#endif
