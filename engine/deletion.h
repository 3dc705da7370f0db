/* Commits deletes, which must work on a full disk too. */
#ifndef ENGINE_DELETION_H
#define ENGINE_DELETION_H

#include "engine/tombstone.h"

typedef tsdb_status (*deletion_writer)(const void *context, struct transaction *transaction, struct manifest *manifest);

/* Runs a small write in a transaction. If the disk is full, it gives up the reserve and runs it again. */
tsdb_status deletion_commit(tsdb_db *db, deletion_writer write, const void *context);

tsdb_status deletion_of(tsdb_db *db, const struct tombstone *tombstone);

#endif
