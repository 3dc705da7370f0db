/* The series that a chunk has rows of, dead or alive. */
#ifndef ENGINE_SEGMENT_CHUNK_SERIES_H
#define ENGINE_SEGMENT_CHUNK_SERIES_H

#include "engine/segment/segment.h"

/* What reading a chunk's directory costs, and how many keys are decoded for the cost of one row, as upkeep counts. */
#define DIRECTORY_COST_ROWS 256
#define KEYS_PER_COST_ROW 8

/* Takes a box of one series, which has rows at its first and its last time. */
typedef tsdb_status (*series_visitor)(void *context, const struct box *box);

/* Calls `visit` for each series of each vector of a stored chunk, and subtracts the cost from `work`. */
tsdb_status chunk_series_visit(uint64_t id, struct bytes chunk, series_visitor visit, void *context, int64_t *work);

#endif
