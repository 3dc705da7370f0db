/* Decides when rollups are made, and when the cap's floor rises. */
#include "engine/maintenance/expiry.h"

/* A job that fails, as on damage or a full disk, may have read for long. */
#define RETRY_SECONDS 60

static tsdb_status job_step(struct expiry *expiry, struct core *core, int64_t *rows)
{
    tsdb_status status = rollup_job_step(core, expiry->cap.revision, expiry->owes_floor ? expiry->cap.floor : INT64_MIN,
                                         &expiry->job, rows);

    expiry->owes_floor &= status != TSDB_OK || expiry->job != NULL;
    /* Others have got in the job's way, or it has waited too long for its next step. It is still due. */
    if (status == TSDB_BUSY || status == TSDB_EXPIRED)
        return TSDB_OK;
    expiry->retry_time = status == TSDB_OK ? 0 : clock_seconds() + RETRY_SECONDS;
    return status;
}

/* While there is a tombstone, the size may be about to fall. */
static tsdb_status cap_step(struct expiry *expiry, struct snapshots *snapshots, const struct retention_outlook *outlook,
                            bool *worked)
{
    struct size_cap raised = expiry->cap;
    struct snapshot snapshot;
    tsdb_status status = snapshot_open(snapshots, &snapshot);

    *worked = status == TSDB_OK && snapshot.set->tombstones == 0 &&
              size_cap_advance(&raised, snapshots->core, snapshot.set, outlook->cap, outlook->revision);
    snapshot_close(&snapshot);
    if (*worked)
        status = retention_press(snapshots->core, outlook->revision, raised.last_floor, raised.floor);
    if (status == TSDB_OK) {
        expiry->cap = raised;
        expiry->owes_floor = *worked && outlook->has_rollups;
    }
    return status;
}

tsdb_status expiry_step(struct expiry *expiry, struct snapshots *snapshots, const struct retention_outlook *outlook,
                        bool is_idle, int64_t *rows, bool *worked)
{
    if (!expiry->job && !outlook->rollups_due && !expiry->owes_floor)
        return is_idle && outlook->cap > 0 ? cap_step(expiry, snapshots, outlook, worked) : TSDB_OK;
    if (clock_seconds() < expiry->retry_time)
        return TSDB_OK;
    *worked = true;
    return job_step(expiry, snapshots->core, rows);
}

tsdb_status expiry_finish(struct expiry *expiry, struct core *core)
{
    return expiry->job ? job_step(expiry, core, &(int64_t){INT64_MAX}) : TSDB_OK;
}

void expiry_abandon(struct expiry *expiry)
{
    rollup_job_free(expiry->job);
    expiry->job = NULL;
}
