/* Begins and ends transactions. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "storage/pages.h"

store_status store_allows(const struct store *store, enum access access)
{
    if (store_inherited(store))
        return STORE_FAIL(STORE_INVALID, "%s was opened before a fork; open it again in this process", store->path);
    if (access == ACCESS_WRITE && !store->writable)
        return STORE_FAIL(STORE_READ_ONLY, "cannot write to %s: its " DATA_FILE " is read-only", store->path);
    return STORE_OK;
}

store_status store_write_fail(struct store *store, int code)
{
    if (code == MDB_MAP_FULL)
        atomic_store(&store->map_filled, true);
    return store_fail_with(store, code, "write to");
}

static void handle_leave(struct transaction *transaction)
{
    deletion_end(transaction);
    commit_release(transaction->commit);
    free(transaction->valid_pages); /* NOLINT(clang-analyzer-unix.Malloc): the last line forgets it */
    atomic_fetch_sub(&transaction->store->writers, transaction->writes);
    transactions_leave(transaction->store);
    *transaction = (struct transaction){.store = transaction->store, .writes = transaction->writes};
}

/* Returns an LMDB code, which is MDB_MAP_RESIZED whenever the map needs attention first. A `choosy` write wants room to
 * spare, and says MDB_MAP_FULL without it. */
static int handle_begin(struct transaction *transaction, bool choosy)
{
    struct store *store = transaction->store;
    unsigned flags = transaction->writes ? 0 : MDB_RDONLY;
    int code = 0, dead = 0;

    transactions_enter(store);
    atomic_fetch_add(&store->writers, transaction->writes);
    if (!store->environment)
        code = MDB_MAP_RESIZED;
    else if (choosy && transaction->writes && map_is_tight(store))
        code = MDB_MAP_FULL;
    /* A reader that was killed keeps every later commit from reusing space, until somebody notices. */
    if (code == 0 && transaction->writes)
        mdb_reader_check(store->environment, NULL);
    if (code == 0)
        code = mdb_txn_begin(store->environment, NULL, flags, &transaction->handle);
    if (code == MDB_READERS_FULL && mdb_reader_check(store->environment, &dead) == 0 && dead > 0)
        code = mdb_txn_begin(store->environment, NULL, flags, &transaction->handle);
    if (code != 0)
        handle_leave(transaction);
    return code;
}

/* Once it has failed to write a meta page, an environment refuses everything. The file still holds the last commit. */
static store_status environment_revive(struct store *store)
{
    if (!store_freeze(store, true))
        return STORE_FAIL(STORE_IO, "a write to %s has failed; close its cursors and try again", store->path);
    if (store->environment)
        store->map_bytes = map_bytes_now(store);
    environment_close(store);
    store_status status = environment_reopen(store);
    store_thaw(store);
    return status;
}

/* Waiting is in vain if a cursor is what holds the map. Writes do end, but may follow each other without a gap. */
static bool growth_should_wait(struct store *store, int code)
{
    return code == MDB_MAP_RESIZED || atomic_load(&store->map_filled) || atomic_load(&store->writers) > 0;
}

store_status store_begin(struct store *store, enum access access, struct transaction *transaction)
{
    /* One to make room for a write, and one to follow another process that grew the file meanwhile. */
    enum { REPAIRS = 2 };
    store_status status = store_allows(store, access);

    *transaction = (struct transaction){.store = store, .writes = access == ACCESS_WRITE};
    int code = status == STORE_OK ? handle_begin(transaction, true) : 0;
    for (int i = 0; status == STORE_OK && i < REPAIRS; i++) {
        if (code == MDB_PANIC)
            status = environment_revive(store);
        else if (code == MDB_MAP_FULL || code == MDB_MAP_RESIZED)
            status = map_grow(store, growth_should_wait(store, code));
        else
            break;
        code = status == STORE_OK ? handle_begin(transaction, false) : 0;
    }
    if (code != 0)
        return store_fail_with(store, code, access == ACCESS_WRITE ? "write to" : "read");
    if (status == STORE_OK && store->map && (status = commit_attach(transaction)) != STORE_OK)
        store_abort(transaction);
    return status;
}

/* LMDB does not write a last page that a transaction both took and freed. A file that looks cut is slow to open. */
static void file_complete(const struct store *store)
{
    struct stat file;
    off_t committed = (off_t)store_committed_bytes(store);
    int descriptor = store_descriptor(store);

    if (fstat(descriptor, &file) == 0 && file.st_size < committed)
        (void)fallocate(descriptor, 0, file.st_size, committed - file.st_size);
}

store_status store_commit(struct transaction *transaction)
{
    struct store *store = transaction->store;
    uint64_t number = mdb_txn_id(transaction->handle);
    bool durable = transaction->writes && transaction->commit;
    store_status status = durable ? store_place_check(store) : STORE_OK;

    if (status != STORE_OK) {
        store_abort(transaction);
        return status;
    }
    int early_code, code = writeback_commit(transaction, &early_code);
    if (code == 0 && transaction->writes)
        file_complete(store);
    if (code != 0 && transaction->writes) {
        atomic_store(&store->failed_commit, number);
        failure_announce(store);
    }
    /* A file system that could not even start a write may have dropped its pages. */
    code = code ? code : early_code;
    /* The files may also have been replaced while the commit waited for the disk. */
    status = code ? store_write_fail(store, code) : durable ? store_place_check(store) : STORE_OK;
    handle_leave(transaction);
    return status;
}

void store_abort(struct transaction *transaction)
{
    /* In a child, aborting would release the parent's hold on its snapshot. */
    if (transaction->handle && !store_inherited(transaction->store)) {
        mdb_txn_abort(transaction->handle);
        handle_leave(transaction);
    }
    transaction->handle = NULL;
}

/* The next commit may free a reader's pages, and the third from now may reuse them. */
store_status store_confirm(const struct transaction *transaction)
{
    MDB_envinfo info;

    if (!transaction->handle || !transaction->store->lockless)
        return STORE_OK;
    mdb_env_info(transaction->store->environment, &info);
    if (info.me_last_txnid - transaction->commit->meta.commit < 2)
        return STORE_OK;
    return STORE_FAIL(STORE_IO,
                      "%s was written to while it was read through a read-only mount; try again, or mount it writable",
                      transaction->store->path);
}

store_status store_verify(struct transaction *transaction, const struct store_watch *watch, uint64_t *used_bytes)
{
    struct meta_page meta;
    store_status status = meta_pin(transaction, META_BOTH, &meta);

    /* That may have moved the transaction on to a later commit. */
    if (status == STORE_OK) {
        commit_release(transaction->commit);
        status = commit_attach(transaction);
    }
    if (status == STORE_DAMAGED && watch && watch->damage)
        watch->damage(watch->context, &(struct store_damage){.table = TABLES, .everything = true});
    transaction->verified = true;
    return status == STORE_OK ? pages_walk(transaction->store, &transaction->commit->meta, watch, used_bytes) : status;
}
