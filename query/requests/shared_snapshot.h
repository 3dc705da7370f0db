/* The public snapshot, which several queries can share. */
#ifndef QUERY_REQUESTS_SHARED_SNAPSHOT_H
#define QUERY_REQUESTS_SHARED_SNAPSHOT_H

#include "engine/api/database.h"
#include "engine/write/move.h"

/* Opens one query's snapshot: within `shared`, or of the latest commit if that is NULL. The caller keeps `shared` open
 * for as long. The snapshot starts as all zeros, and needs closing after a failure too. */
tsdb_status snapshot_open_for(tsdb_db *db, const tsdb_snapshot *shared, struct snapshot *snapshot);

/* Opens the snapshot that a move reads from, and claims its segments. Close it before freeing the move. */
tsdb_status moved_snapshot_open(tsdb_db *db, struct move *move, tsdb_snapshot **snapshot);

/* Adds a user, which tsdb_snapshot_close takes away again. Allows NULL, and returns its argument. */
tsdb_snapshot *shared_snapshot_retain(tsdb_snapshot *shared);

#endif
