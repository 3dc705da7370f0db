/* Writes a snapshot's records to a new data file, which then has no free pages to speak of. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/internal.h"

/* LMDB keeps a transaction's pages on the heap. */
#define TRANSACTION_BYTES ((size_t)16 << 20)
#define PROGRESS_BYTES ((size_t)1 << 20)
/* About what a leaf spends on a record besides its value. */
#define RECORD_OVERHEAD_BYTES 18
/* For the pages that the copy's own commits free. */
#define SPARE_MAP_BYTES ((uint64_t)4 << 20)

struct copier {
    struct transaction *source;
    const struct store_watch *watch;
    uint64_t used_bytes;
    struct store target;
    MDB_txn *writing;
    uint64_t copied, committed, reported;
};

/* These three return an LMDB code or an errno. */
static int copier_commit(struct copier *copier)
{
    int code = mdb_txn_commit(copier->writing);

    copier->writing = NULL;
    copier->committed = copier->copied;
    return code ? code : mdb_txn_begin(copier->target.environment, NULL, 0, &copier->writing);
}

static int record_copy(struct copier *copier, enum table table, MDB_val key, MDB_val value)
{
    const struct store_watch *watch = copier->watch;

    if (watch && watch->keep && !watch->keep(watch->context, table, key_decode(key.mv_data)))
        return 0;
    copier->copied += value.mv_size + RECORD_OVERHEAD_BYTES;
    if (watch && watch->progress && copier->copied - copier->reported >= PROGRESS_BYTES) {
        copier->reported = copier->copied;
        if (!watch->progress(watch->context, (double)copier->copied / (double)copier->used_bytes))
            return ECANCELED;
    }
    int code = mdb_put(copier->writing, copier->target.tables[table], &key, &value, MDB_APPEND);
    return code == 0 && copier->copied - copier->committed >= TRANSACTION_BYTES ? copier_commit(copier) : code;
}

static int table_copy(struct copier *copier, enum table table)
{
    MDB_cursor *cursor = NULL;
    MDB_val key, value;
    int code = mdb_dbi_open(copier->writing, table_names[table], MDB_CREATE, &copier->target.tables[table]);

    if (code == 0)
        code = mdb_cursor_open(copier->source->handle, copier->source->store->tables[table], &cursor);
    while (code == 0 && (code = mdb_cursor_get(cursor, &key, &value, MDB_NEXT)) == 0)
        code = record_copy(copier, table, key, value);
    if (cursor)
        mdb_cursor_close(cursor);
    return code == MDB_NOTFOUND ? 0 : code;
}

store_status copy_write(struct transaction *source, uint64_t used_bytes, const struct store_watch *watch,
                        const struct store *place)
{
    struct copier copier = {source, watch, used_bytes,
                            .target = {.path = place->path, .directory = place->directory, .lock_twin = -1}};
    uint64_t map_bytes = (used_bytes + used_bytes / 8 + SPARE_MAP_BYTES) / LEAST_MAP_BYTES * LEAST_MAP_BYTES;
    int code = environment_open_new(&copier.target, place->real_path, MDB_NOSYNC, map_bytes);

    if (code == 0)
        code = mdb_txn_begin(copier.target.environment, NULL, 0, &copier.writing);
    store_read_ahead(source->store);
    for (int table = 0; code == 0 && table < TABLES; table++)
        code = table_copy(&copier, table);
    if (code == 0)
        code = copier_commit(&copier);
    if (copier.writing)
        mdb_txn_abort(copier.writing);
    if (code == 0 && fsync(store_descriptor(&copier.target)) != 0)
        code = errno;
    store_status status = code ? store_fail_with(&copier.target, code, "write a copy in") : STORE_OK;
    environment_close(&copier.target);
    return status;
}

int copy_create(const struct store *place, mode_t mode)
{
    (void)unlinkat(place->directory, NEW_DATA_FILE, 0);
    return descriptor_open_as(place->directory, NEW_DATA_FILE, O_RDWR | O_CREAT | O_EXCL, mode);
}

store_status store_target_open(const char *path, struct store **target)
{
    bool has_data = false;
    store_status status = store_new(path, target);

    if (status == STORE_OK)
        status = directory_open(*target, true, &has_data);
    /* The lock under which a database is created. */
    if (status == STORE_OK && !has_data && flock((*target)->directory, LOCK_EX | LOCK_NB) != 0)
        status = STORE_FAIL(STORE_INVALID, "cannot copy to %s: another database is being made there", path);
    if (status == STORE_FOREIGN || (status == STORE_OK && directory_has(*target, DATA_FILE)))
        status = STORE_FAIL(STORE_INVALID, "cannot copy to %s: it exists, and is not an empty directory", path);
    if (status != STORE_OK) {
        store_target_close(*target);
        *target = NULL;
    }
    return status;
}

store_status copy_create_like(struct store *target, const struct store *source)
{
    struct stat original;
    int descriptor = fstat(store_descriptor(source), &original) == 0
                         ? copy_create(target, (original.st_mode & FILE_MODE) | S_IRUSR | S_IWUSR)
                         : -1;

    if (descriptor < 0)
        return store_fail_with(target, errno, "write a copy in");
    close(descriptor);
    target->has_draft = true;
    return STORE_OK;
}

store_status store_copy(struct transaction *source, uint64_t used_bytes, const struct store_watch *watch,
                        struct store *target)
{
    store_status status = copy_create_like(target, source->store);

    if (status == STORE_OK)
        status = copy_write(source, used_bytes, watch, target);
    if (status == STORE_OK)
        status = store_confirm(source);
    if (status == STORE_OK && watch && watch->progress && !watch->progress(watch->context, 1))
        status = store_fail_with(target, ECANCELED, "write a copy in");
    return status == STORE_OK ? store_draft_publish(target) : status;
}

void store_target_close(struct store *target)
{
    if (!target)
        return;
    if (target->has_draft && unlinkat(target->directory, NEW_DATA_FILE, 0) != 0)
        (void)unlinkat(target->directory, DATA_FILE, 0);
    /* This removes it only if it stayed empty. */
    if (target->made_directory)
        (void)rmdir(target->real_path ? target->real_path : target->path);
    if (target->directory >= 0)
        (void)flock(target->directory, LOCK_UN);
    store_free(target);
}
