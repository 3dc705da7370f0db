/* Commits the removal of points that were read from a snapshot, together with a load that has what becomes of them: a
 * rename's copies, or rollups. */
#ifndef ENGINE_WRITE_MOVE_H
#define ENGINE_WRITE_MOVE_H

#include "engine/write/writer.h"

/* What becomes one tombstone, which takes every pair of its tags and its metrics. */
struct removal {
    LIST(uint32_t) ids[KINDS];
    int64_t first_time, last_time;
};

static inline struct removal removal_empty(void)
{
    return (struct removal){.first_time = INT64_MAX, .last_time = INT64_MIN};
}

tsdb_status removal_add_series(struct removal *removal, const uint32_t ids[KINDS]);
void removal_add_times(struct removal *removal, int64_t first, int64_t last);
void removal_free(struct removal *removal);

struct move {
    const struct snapshot *source;
    int claims[2];

    /* They cover just the points that were read from the source. None has a series that the load has. */
    LIST(struct tombstone) tombstones;
    /* If it has any metric: stored points that went into the load too, and that must not have been deleted since. */
    struct tombstone merged;

    /* Optional. It comes first in the transaction, and a failure stops that. */
    tsdb_status (*check)(void *context, struct transaction *transaction, const struct manifest *manifest);
    void *context;
};

static inline struct move move_empty(void)
{
    return (struct move){.claims = {-1, -1}};
}

/* Keeps upkeep from merging the segments that come before a sequence, until store_unlock. With 0, it waits for the
 * write that is under way, and claims all that are then committed. */
tsdb_status move_claim(struct store *store, uint64_t next_sequence, int *claim);

/* Makes a tombstone of a removal that has any series, and leaves that empty. */
tsdb_status move_add(struct move *move, struct removal *removal);

/* Starts a load that keeps records of any age, and whose commit no upkeep follows. */
void move_load_init(struct tsdb_load *load, struct snapshots *snapshots);

/* Makes the load's commit do the rest of the move. That commit fails with TSDB_BUSY if points of the source may have
 * been deleted since. */
void move_attach(struct move *move, struct tsdb_load *load);

/* Commits a move that has no load. */
tsdb_status move_commit_alone(struct move *move, struct core *core);

/* Gives up the claims too. */
void move_free(struct move *move);

#endif
