/* A handle's upkeep: retention, merges, series indexes, and the removal of what nothing needs, a bounded amount at a
 * time. */
#ifndef ENGINE_MAINTENANCE_UPKEEP_H
#define ENGINE_MAINTENANCE_UPKEEP_H

#include <pthread.h>

#include "engine/maintenance/background.h"
#include "engine/maintenance/expiry.h"
#include "engine/maintenance/indexing.h"
#include "engine/maintenance/merge.h"
#include "engine/maintenance/sweep.h"

/* The rows in the smallest step of upkeep: about 10 ms on one thread. */
#define STEP_ROWS ((int64_t)1 << 18)
/* The most merges that run at once. A long one pauses to let smaller ones, of later segments, go first. */
#define MERGE_DEPTH 4

struct upkeep {
    struct core *core;
    struct snapshots *snapshots;
    struct background background;

    pthread_mutex_t turnstile;
    pthread_mutex_t lock; /* over the rest */
    struct merge merges[MERGE_DEPTH];
    size_t depth;
    struct merge_memory memory;
    struct indexing indexing;
    struct sweep sweep;
    struct expiry expiry;
    double sweep_time;   /* before which only the caller's own upkeep begins another */
    double retry_time;   /* before which only the caller's own upkeep follows a failure */
    double reclaim_time; /* of the next look for what dead writers left */
    _Atomic uint64_t committed_rows;
};

void upkeep_init(struct upkeep *upkeep, struct snapshots *snapshots);

/* Gives the listener through which a writer has upkeep follow its commits. */
struct write_listener upkeep_listener(struct upkeep *upkeep);

/* Takes the lock, after at most a step of the background thread. */
void upkeep_lock(struct upkeep *upkeep);
void upkeep_unlock(struct upkeep *upkeep);

/* Does about so many rows of work, in the background thread. Logs a failure, and returns whether more is due. */
bool upkeep_try(struct upkeep *upkeep, int64_t rows);

/* Does the share of upkeep that follows a commit of so many rows, or a refusal for want of space; or wakes the
 * background thread to do it. The calling thread's failure message is kept. */
void upkeep_follow(struct upkeep *upkeep, uint64_t rows);

/* Discards the work that is under way. */
void upkeep_abandon(struct upkeep *upkeep);

/* Finishes the work that is nearly done, discards the rest, and frees the upkeep. */
void upkeep_close(struct upkeep *upkeep);

/* The rows in one partition of a merge whose steps have `step_rows` each. */
size_t merge_partition_rows(const struct upkeep *upkeep, int64_t step_rows);

/* Removes the tombstones that no segment needs any longer, and tells whether there were any. */
tsdb_status tombstones_collect(struct upkeep *upkeep, bool *collected);

/* As tsdb_upkeep, and as tsdb_compact once that has committed. */
tsdb_status upkeep_step(struct upkeep *upkeep, bool *more);
tsdb_status upkeep_compact(struct upkeep *upkeep, tsdb_watch watch, bool *shrunk);

#endif
