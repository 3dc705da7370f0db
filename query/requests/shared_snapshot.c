/* Keeps a held snapshot open until its caller and all of its queries have finished with it. */
#include "query/requests/shared_snapshot.h"

#include "engine/core/arguments.h"

struct tsdb_snapshot {
    atomic_size_t users;
    struct snapshot held;
};

tsdb_status tsdb_snapshot_open(tsdb_db *db, tsdb_snapshot **snapshot)
{
    REQUIRE(db && snapshot);
    tsdb_snapshot *shared = calloc(1, sizeof *shared);

    *snapshot = NULL;
    if (!shared)
        return FAIL_NO_MEMORY();
    atomic_init(&shared->users, 1);
    tsdb_status status;
    do {
        snapshot_close(&shared->held);
        status = snapshot_open_for(db, NULL, &shared->held);
        if (status == TSDB_OK)
            status = snapshot_hold(&shared->held);
    } while (status == TSDB_EXPIRED);
    if (status == TSDB_OK)
        *snapshot = shared;
    else
        tsdb_snapshot_close(shared);
    return status;
}

/* The first claim keeps a merge from being published between the snapshot and the second, which covers all of it. */
tsdb_status moved_snapshot_open(tsdb_db *db, struct move *move, tsdb_snapshot **snapshot)
{
    tsdb_status status = move_claim(db->core.store, 0, &move->claims[0]);

    if (status == TSDB_OK)
        status = tsdb_snapshot_open(db, snapshot);
    if (status != TSDB_OK)
        return status;
    move->source = &(*snapshot)->held;
    return move_claim(db->core.store, move->source->manifest.next_sequence, &move->claims[1]);
}

void tsdb_snapshot_close(tsdb_snapshot *snapshot)
{
    if (snapshot && atomic_fetch_sub(&snapshot->users, 1) == 1) {
        snapshot_close(&snapshot->held);
        free(snapshot);
    }
}

tsdb_snapshot *shared_snapshot_retain(tsdb_snapshot *shared)
{
    if (shared)
        atomic_fetch_add(&shared->users, 1);
    return shared;
}

tsdb_status snapshot_open_for(tsdb_db *db, const tsdb_snapshot *shared, struct snapshot *snapshot)
{
    if (!shared)
        return snapshot_open(&db->snapshots, snapshot);
    if (shared->held.owner != &db->snapshots)
        return FAIL(TSDB_INVALID, "the selection's snapshot belongs to another handle");
    return snapshot_open_within(&shared->held, snapshot);
}
