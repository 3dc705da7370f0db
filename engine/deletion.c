/* Writes tombstones, with the reserve behind them. */
#include "engine/deletion.h"

#include "engine/database.h"

tsdb_status deletion_commit(tsdb_db *db, deletion_writer write, const void *context)
{
    for (;;) {
        struct transaction transaction;
        struct manifest manifest;
        tsdb_status status = manifest_begin(db->store, ACCESS_WRITE, &transaction, &manifest);

        if (status == TSDB_OK)
            status = write(context, &transaction, &manifest);
        if (status == TSDB_OK)
            status = manifest_commit(&transaction, &manifest);
        store_abort(&transaction);
        if (status != TSDB_FULL || !store_reserve_release(db->store))
            return status;
    }
}

static tsdb_status tombstone_write(const void *tombstone, struct transaction *transaction, struct manifest *manifest)
{
    return tombstone_store(transaction, manifest, tombstone);
}

tsdb_status deletion_of(tsdb_db *db, const struct tombstone *tombstone)
{
    return deletion_commit(db, tombstone_write, tombstone);
}
