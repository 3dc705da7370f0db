/* Finds the rows that later segments and tombstones have made dead, so that a scan can skip them in place. */
#ifndef ENGINE_SEGMENT_DELETION_VECTOR_H
#define ENGINE_SEGMENT_DELETION_VECTOR_H

#include "engine/segment/dead_rows.h"
#include "engine/segment/snapshot.h"

/* The most chunks in one call. It holds the handle's lock on deletion vectors, for some milliseconds. */
#define LOOKUP_CHUNKS 512

typedef LIST(uint32_t) run_list;

/* Where one chunk's runs lie in a run_list. */
struct dead_extent {
    uint32_t at, count;
};

static inline struct dead_rows dead_rows_in(const run_list *runs, struct dead_extent extent)
{
    return (struct dead_rows){extent.count ? runs->items + extent.at : NULL, extent.count};
}

/* Whether the segment at this place may have dead rows, or with `by_deletes`, deleted ones. A false answer is certain.
 */
bool segment_may_have_dead_rows(const struct segment_set *set, size_t place, bool by_deletes);

/* Appends the runs of dead rows of some of a segment's chunks. The segment keeps them as deletion vectors, as far as
 * the budget allows, so a later call looks only at the commits since. */
tsdb_status dead_rows_look_up(struct snapshot *snapshot, size_t place, const uint32_t *chunks, size_t count,
                              run_list *runs, struct dead_extent *extents);

/* How many chunks to look up at once, so that their runs fit the budget even if every other row is dead. */
static inline uint32_t lookup_chunks(const struct snapshot *snapshot)
{
    enum { LEAST_CHUNKS = 16, BYTES_PER_CHUNK = 1 << 20 };
    return (uint32_t)MIN(MAX(snapshot->owner->core->options.memory_bytes / BYTES_PER_CHUNK, LEAST_CHUNKS),
                         LOOKUP_CHUNKS);
}

struct replacements;
struct target;

/* Asks for the rows that were alive until a segment from this sequence on replaced them. */
struct comparison {
    uint64_t from_sequence;
    struct replacements *found;
};

/* Brings the deletion vectors of up to LOOKUP_CHUNKS chunks of a segment up to date. With a comparison it adds to that
 * instead, and gives them no runs. */
tsdb_status dead_rows_update(struct snapshot *snapshot, size_t place, struct target *targets, size_t count,
                             const struct comparison *comparison);

#endif
