/* Reads and writes the manifest. */
#include "engine/core/manifest.h"

#include <stdlib.h>
#include <string.h>

/* A process that knows only format 1 and already has the database open refuses a manifest of any other size. */
#define FORMAT_1_BYTES offsetof(struct manifest, removed)

struct store_options manifest_store_options(bool create)
{
    static const struct manifest empty;

    return (struct store_options){.create = create,
                                  .format = DATABASE_FORMAT_WRITTEN,
                                  .newest_format = DATABASE_FORMAT_NEWEST_READ,
                                  .manifest = {(const uint8_t *)&empty, sizeof empty}};
}

tsdb_status manifest_read(struct transaction *transaction, struct manifest *manifest)
{
    struct bytes record = {NULL, 0};
    tsdb_status status =
        from_store_required(store_get(transaction, TABLE_META, META_MANIFEST, &record), "record", META_MANIFEST);

    if (status != TSDB_OK)
        return status;
    bool sound = record.size == sizeof *manifest || record.size == FORMAT_1_BYTES;
    *manifest = (struct manifest){0};
    if (sound)
        memcpy(manifest, record.data, record.size);
    else if (store_format_check(transaction, DATABASE_FORMAT_NEWEST_READ) == STORE_NEWER_FORMAT)
        return from_store(STORE_NEWER_FORMAT);
    if (record.size == FORMAT_1_BYTES)
        memcpy(manifest->deletable, manifest->names, sizeof manifest->names);
    for (int kind = 0; kind < KINDS; kind++)
        sound &= manifest->names[kind] <= PROVISIONAL_ID && manifest->removed[kind] <= manifest->names[kind] &&
                 manifest->deletable[kind] <= manifest->names[kind];
    return sound ? TSDB_OK : FAIL_DAMAGED("its manifest of %zu bytes is impossible", record.size);
}

bool manifest_is_outdated(struct transaction *transaction)
{
    struct bytes record;

    return store_get(transaction, TABLE_META, META_MANIFEST, &record) == STORE_OK && record.size == FORMAT_1_BYTES;
}

tsdb_status manifest_begin(struct store *store, enum access access, struct transaction *transaction,
                           struct manifest *manifest)
{
    tsdb_status status = from_store(store_begin(store, access, transaction));

    *manifest = (struct manifest){0};
    return status == TSDB_OK ? manifest_read(transaction, manifest) : status;
}

/* The bytes after the format's number stay as they are. */
static tsdb_status format_raise(struct transaction *transaction)
{
    const uint32_t format = DATABASE_FORMAT_WRITTEN;
    struct bytes record = {NULL, 0};
    tsdb_status status =
        from_store_required(store_get(transaction, TABLE_META, META_FORMAT, &record), "record", META_FORMAT);

    if (status == TSDB_OK && record.size < sizeof format)
        status = FAIL_DAMAGED("its format has %zu bytes", record.size);
    if (status != TSDB_OK || memcmp(record.data, &format, sizeof format) == 0)
        return status;
    uint8_t *raised = malloc(record.size);
    if (!raised)
        return FAIL_NO_MEMORY();
    memcpy(memcpy(raised, record.data, record.size), &format, sizeof format);
    status = from_store(store_put(transaction, TABLE_META, META_FORMAT, (struct bytes){raised, record.size}));
    free(raised);
    return status;
}

tsdb_status manifest_commit(struct transaction *transaction, const struct manifest *manifest)
{
    struct bytes record = {(const uint8_t *)manifest, sizeof *manifest};
    tsdb_status status = format_raise(transaction);

    if (status == TSDB_OK)
        status = from_store(store_put(transaction, TABLE_META, META_MANIFEST, record));
    return status == TSDB_OK ? from_store(store_commit(transaction)) : status;
}

tsdb_status manifest_touch(struct store *store)
{
    struct transaction transaction;
    struct manifest manifest;
    tsdb_status status = manifest_begin(store, ACCESS_WRITE, &transaction, &manifest);

    if (status == TSDB_OK)
        status = manifest_commit(&transaction, &manifest);
    store_abort(&transaction);
    return status;
}
