/* The public snapshot, which several queries can share. */
#ifndef QUERY_REQUESTS_SHARED_SNAPSHOT_H
#define QUERY_REQUESTS_SHARED_SNAPSHOT_H

#include "engine/api/database.h"

/* Opens one query's snapshot: within `shared`, or of the latest commit if that is NULL. The caller keeps `shared` open
 * for as long. The snapshot starts as all zeros, and needs closing after a failure too. */
tsdb_status snapshot_open_for(tsdb_db *db, const tsdb_snapshot *shared, struct snapshot *snapshot);

const struct snapshot *shared_snapshot_held(const tsdb_snapshot *shared);

/* Adds a user, which tsdb_snapshot_close takes away again. Allows NULL, and returns its argument. */
tsdb_snapshot *shared_snapshot_retain(tsdb_snapshot *shared);

#endif
