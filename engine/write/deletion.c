/* Writes tombstones, giving up the reserve file if the disk is full, and applies them to records that wait for room. */
#include "engine/write/deletion.h"

tsdb_status deletion_commit(struct core *core, deletion_writer write, const void *context)
{
    for (;;) {
        struct transaction transaction;
        struct manifest manifest;
        tsdb_status status = manifest_begin(core->store, ACCESS_WRITE, &transaction, &manifest);

        if (status == TSDB_OK)
            status = write(context, &transaction, &manifest);
        if (status == TSDB_OK)
            status = manifest_commit(&transaction, &manifest);
        store_abort(&transaction);
        if (status != TSDB_FULL || !store_reserve_release(core->store))
            return status;
    }
}

static tsdb_status tombstone_write(const void *tombstone, struct transaction *transaction, struct manifest *manifest)
{
    return tombstone_store(transaction, manifest, tombstone);
}

tsdb_status deletion_names_store(struct tsdb_load *writer)
{
    tsdb_status status;

    pthread_mutex_lock(&writer->encode_lock);
    do {
        status = writer_names_restore(writer, &writer->sealed);
        pthread_mutex_lock(&writer->append_lock);
        if (status == TSDB_OK)
            status = writer_names_store(writer, &writer->filling);
        if (status == TSDB_OK)
            status = writer_names_restore(writer, &writer->filling);
        pthread_mutex_unlock(&writer->append_lock);
    } while (status == TSDB_FULL && store_reserve_release(writer->core->store));
    writer_names_unpin(writer);
    pthread_mutex_unlock(&writer->encode_lock);
    return status;
}

static bool row_is_deleted(const struct columns *rows, size_t row, const struct tombstone *tombstone)
{
    return rows->times[row] >= tombstone->first_time && rows->times[row] <= tombstone->last_time &&
           tombstone_has_series(tombstone, rows->series[row]) &&
           value_passes(&tombstone->values, rows->values[row], rows->remainders ? rows->remainders[row] : 0);
}

static void rows_delete(struct columns *rows, const struct tombstone *tombstone)
{
    size_t kept = 0;

    for (size_t row = 0; row < rows->count; row++) {
        if (!row_is_deleted(rows, row, tombstone))
            columns_move_row(rows, row, kept++);
    }
    rows->count = kept;
}

static bool any_is_deleted(const struct columns *rows, const struct tombstone *tombstone)
{
    size_t row = 0;

    while (row < rows->count && !row_is_deleted(rows, row, tombstone))
        row++;
    return row < rows->count;
}

/* A record that waits cannot be taken out for its value, since the point that it replaces would then stay. */
static tsdb_status waiting_delete_by_value(struct tsdb_load *writer, const struct tombstone *tombstone, bool touched)
{
    pthread_mutex_lock(&writer->append_lock);
    touched |= any_is_deleted(&writer->sealed.rows, tombstone) || any_is_deleted(&writer->filling.rows, tombstone);
    pthread_mutex_unlock(&writer->append_lock);
    return touched ? FAIL(TSDB_FULL, "the disk is full, and records that wait for room may have these values; "
                                     "make room first, or delete without a value filter")
                   : deletion_commit(writer->core, tombstone_write, tombstone);
}

/* Records that have left memory for pending chunks can only be discarded all together. */
static tsdb_status waiting_delete(struct tsdb_load *writer, const struct tombstone *tombstone)
{
    bool touched, covered;

    staging_meet(&writer->staging, tombstone, &touched, &covered);
    if (tombstone->values.count > 0)
        return waiting_delete_by_value(writer, tombstone, touched);
    if (touched && !covered)
        return FAIL(TSDB_FULL, "the disk is full, and a large commit that waits for room has some of these points; "
                               "delete earlier times, or everything");
    tsdb_status status = deletion_commit(writer->core, tombstone_write, tombstone);
    if (status != TSDB_OK)
        return status;
    if (touched)
        staging_rewind(&writer->staging, (struct staging_mark){0});
    rows_delete(&writer->sealed.rows, tombstone);
    pthread_mutex_lock(&writer->append_lock);
    rows_delete(&writer->filling.rows, tombstone);
    pthread_mutex_unlock(&writer->append_lock);
    return TSDB_OK;
}

tsdb_status deletion_of(struct tsdb_load *writer, const struct tombstone *tombstone, bool waiting)
{
    if (!waiting)
        return deletion_commit(writer->core, tombstone_write, tombstone);
    pthread_mutex_lock(&writer->encode_lock);
    pthread_mutex_lock(&writer->store_lock);
    tsdb_status status = waiting_delete(writer, tombstone);
    pthread_mutex_unlock(&writer->store_lock);
    pthread_mutex_unlock(&writer->encode_lock);
    return status;
}
