/* Makes a segment's series index, in steps of bounded size. It holds no snapshot between them. */
#ifndef ENGINE_MAINTENANCE_INDEXING_H
#define ENGINE_MAINTENANCE_INDEXING_H

#include "engine/segment/series_index.h"
#include "engine/segment/snapshot.h"

/* Starts as all zeros. */
struct indexing {
    struct segment *segment; /* NULL while none is being indexed */
    uint32_t next_chunk;
    struct series_list series;
};

/* Picks a segment that lacks its index, if there is one that takes at most so many rows of work. Under a limit, it
 * leaves the segments of single commits, so that a bulk load does not wait for their indexes. */
tsdb_status indexing_begin(struct indexing *indexing, struct snapshot *snapshot, uint64_t most_rows);

/* Does about `*rows` rows of work, and subtracts what it did. A failure ends the indexing. */
tsdb_status indexing_step(struct indexing *indexing, struct store *store, int64_t *rows);

uint64_t indexing_rows_left(const struct indexing *indexing);

/* Discards the work, and leaves all zeros. */
void indexing_end(struct indexing *indexing);

#endif
