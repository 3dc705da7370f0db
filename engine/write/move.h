/* Commits a rename: the removal of points that were read from a snapshot, together with a load that has their copies.
 */
#ifndef ENGINE_WRITE_MOVE_H
#define ENGINE_WRITE_MOVE_H

#include "engine/write/retention.h"
#include "engine/write/writer.h"

/* A tombstone takes every pair of its tags and its metrics. The series that get a new tag make one such product, and
 * those that get only a new metric make another. */
#define MOVE_TOMBSTONES 2

struct move {
    const struct snapshot *source;

    /* They list their ids, and cover just the copied points of the source. None has a series that the load has. */
    struct tombstone tombstones[MOVE_TOMBSTONES];
    size_t count;

    uint32_t metric; /* the new one, if it must keep points as long as their old ones do; else NO_ID */
};

/* Keeps upkeep from merging the segments that come before a sequence, until store_unlock. With 0, it waits for the
 * write that is under way, and claims all that are then committed. */
tsdb_status move_claim(struct store *store, uint64_t next_sequence, int *claim);

/* Fails if the rules keep the new metric's points for less time than the old one's. */
tsdb_status move_retention_check(const rule_list *rules, uint32_t metric, uint32_t new_metric);

/* Makes the load's commit do the rest of the move. That commit fails with TSDB_BUSY if points of the source may have
 * been deleted since. */
void move_attach(struct move *move, struct tsdb_load *load);

#endif
