/* The parts of retention that take several steps of upkeep: making rollups, and keeping to the cap. */
#ifndef ENGINE_MAINTENANCE_EXPIRY_H
#define ENGINE_MAINTENANCE_EXPIRY_H

#include "engine/maintenance/size_cap.h"
#include "engine/write/retention.h"
#include "engine/write/retention_queries.h"

struct expiry {
    struct size_cap cap;
    bool owes_floor; /* the rules with rollups have not yet been enforced up to the cap's floor */
    struct rollup_job *job;
    double retry_time; /* before which no job begins, after one has failed */
};

/* Takes a step of the rollups that are due. With none due, it takes one towards the cap if upkeep `is_idle`. It sets
 * `worked` if it took either. */
tsdb_status expiry_step(struct expiry *expiry, struct snapshots *snapshots, const struct retention_outlook *outlook,
                        bool is_idle, int64_t *rows, bool *worked);

/* Runs the job that is under way to its end. */
tsdb_status expiry_finish(struct expiry *expiry, struct core *core);
void expiry_abandon(struct expiry *expiry);

#endif
