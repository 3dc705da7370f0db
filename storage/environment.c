/* Opens a database's LMDB environment, and refuses one that is not a whole tsdb database. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/pages.h"

/* Open queries on a database, in all processes together. Each takes 64 bytes of the lock file. */
#define MAX_READERS 1021
#define LOCK_FILE_BYTES 65536

const char *const table_names[TABLES] = {"tsdb.meta",    "tsdb.names",  "tsdb.name_hashes", "tsdb.segments",
                                         "tsdb.pending", "tsdb.chunks", "tsdb.name_index"};

void environment_close(struct store *store)
{
    if (store->environment)
        mdb_env_close(store->environment);
    store->environment = NULL;
    store_unlock(store->lock_twin);
    store->lock_twin = -1;
    store->map = NULL;
    commit_release(store->latest_commit);
    store->latest_commit = NULL;
}

/* Returns an LMDB code. Takes a smaller map if the address space has no room for this one. */
static int environment_open(struct store *store, const char *path, unsigned flags, uint64_t map_bytes)
{
    for (;; map_bytes = map_bytes_below(map_bytes)) {
        int code = mdb_env_create(&store->environment), descriptor;
        if (code != 0)
            return code;
        mdb_env_set_maxdbs(store->environment, TABLES);
        mdb_env_set_maxreaders(store->environment, MAX_READERS);
        mdb_env_set_mapsize(store->environment, map_bytes);
        struct stream_guard guard = stream_guard_hold();
        code = mdb_env_open(store->environment, path, flags | MDB_NOTLS | MDB_NORDAHEAD, FILE_MODE);
        stream_guard_release(guard);
        if (code == 0 && mdb_env_get_fd(store->environment, &descriptor) == 0) {
            fcntl(descriptor, F_SETFD, FD_CLOEXEC);
            return 0;
        }
        environment_close(store);
        if ((code != ENOMEM && code != EINVAL) || map_bytes <= LEAST_MAP_BYTES)
            return code;
    }
}

int environment_open_new(struct store *store, const char *directory, unsigned flags, uint64_t map_bytes)
{
    char path[PATH_MAX];

    if (snprintf(path, sizeof path, "%s/" NEW_DATA_FILE, directory) >= (int)sizeof path)
        return ENAMETOOLONG;
    return environment_open(store, path, flags | MDB_NOSUBDIR | MDB_NOLOCK, map_bytes);
}

store_status store_format_check(struct transaction *transaction, uint32_t newest)
{
    const char *path = transaction->store->path;
    struct bytes record;
    uint32_t format = 0;
    store_status status = store_get(transaction, TABLE_META, META_FORMAT, &record);

    if (status == STORE_NOT_FOUND || (status == STORE_OK && record.size < sizeof format))
        return STORE_FAIL(STORE_DAMAGED, "%s is damaged: its format number is missing", path);
    if (status == STORE_OK)
        memcpy(&format, record.data, sizeof format);
    if (format > newest)
        return STORE_FAIL(STORE_NEWER_FORMAT, "%s has format %u, and this tsdb reads up to format %u; use a newer tsdb",
                          path, format, newest);
    return status;
}

/* Touching a mapped page beyond the end of the file would kill the process. A short file is still whole if it lacks
 * only free pages, as after a crash just before file_complete. */
static store_status length_check(const struct store *store, const struct meta_page *meta)
{
    uint64_t committed = (meta->last_page + 1) * meta->free.page_bytes, present = store_file_bytes(store);
    store_status status = present < committed ? pages_walk(store, meta, NULL, NULL) : STORE_OK;

    if (status == STORE_DAMAGED)
        return STORE_FAIL(STORE_DAMAGED, "%s is damaged: " DATA_FILE " was cut from %llu to %llu bytes", store->path,
                          (unsigned long long)committed, (unsigned long long)present);
    return status;
}

/* LMDB does not tell where its map is, but gives keys as places in it. The first table's name is in the first node of
 * the only leaf that lists the tables. */
static store_status map_find(struct transaction *transaction, const struct meta_page *meta, const uint8_t **map)
{
    uint64_t leaf = meta->tables.root * meta->free.page_bytes;
    MDB_cursor *cursor = NULL;
    MDB_val name, value;
    MDB_dbi list;
    uint16_t offset;
    int code = mdb_dbi_open(transaction->handle, NULL, 0, &list);

    if (meta->tables.depth != 1 ||
        !file_read(store_descriptor(transaction->store), &offset, sizeof offset, leaf + sizeof(struct page_header)))
        code = MDB_CORRUPTED;
    if (code == 0)
        code = mdb_cursor_open(transaction->handle, list, &cursor);
    if (code == 0 && (code = mdb_cursor_get(cursor, &name, &value, MDB_FIRST)) == 0)
        *map = (const uint8_t *)name.mv_data - sizeof(struct node_header) - offset - leaf;
    if (cursor)
        mdb_cursor_close(cursor);
    return code ? store_fail_with(transaction->store, code, "open") : STORE_OK;
}

store_status tables_open(struct store *store)
{
    struct transaction transaction;
    struct commit commit = {0};
    const uint8_t *map = NULL;

    store->map = NULL;
    store_status status = store_begin(store, ACCESS_READ, &transaction);
    if (status == STORE_OK)
        status = meta_pin(&transaction, META_NEWEST, &commit.meta);
    if (status == STORE_OK)
        status = length_check(store, &commit.meta);
    if (status == STORE_OK) {
        commit_measure(store, &commit);
        status = roots_walk(store, &commit);
    }
    for (int table = 0; status == STORE_OK && table < TABLES; table++) {
        int code = mdb_dbi_open(transaction.handle, table_names[table], 0, &store->tables[table]);
        if (code == MDB_NOTFOUND && table == TABLE_META)
            status = STORE_FAIL(STORE_FOREIGN, "%s is an LMDB database, but not one of tsdb's", store->path);
        else if (code != 0)
            status = store_fail_with(store, code == MDB_NOTFOUND ? MDB_CORRUPTED : code, "open");
        else if (table == TABLE_META)
            status = store_format_check(&transaction, store->newest_format);
    }
    if (status == STORE_OK)
        status = map_find(&transaction, &commit.meta, &map);
    if (status == STORE_OK)
        status = store_commit(&transaction);
    store_abort(&transaction);
    store->map = map;
    atomic_store(&store->exact_reads, 0);
    if (status != STORE_OK)
        environment_close(store);
    return status;
}

/* LMDB maps its lock file sparsely, and on a full disk the first write to it would kill the process. Closing a
 * descriptor of that file drops this process's locks, so this runs only before the environment opens. */
static int lock_file_allocate(const struct store *store)
{
    enum { STAT_BLOCK_BYTES = 512 };
    struct stat file;
    int descriptor = descriptor_open(store->directory, LOCK_FILE, O_RDWR | O_CREAT);

    if (descriptor < 0)
        return errno;
    /* Some file systems refuse, when full, even to allocate what is already there. */
    bool allocated = fstat(descriptor, &file) == 0 && file.st_blocks >= LOCK_FILE_BYTES / STAT_BLOCK_BYTES;
    int code = allocated ? 0 : posix_fallocate(descriptor, 0, LOCK_FILE_BYTES);
    close(descriptor);
    return code;
}

static store_status lock_file_prepare(struct store *store)
{
    int code = lock_file_allocate(store);

    if ((code == ENOSPC || code == EDQUOT) && store_reserve_release(store))
        code = lock_file_allocate(store);
    if (code == EACCES || code == EPERM)
        return STORE_FAIL(STORE_IO, "cannot open %s/" LOCK_FILE ", which even a reader writes to: %s", store->path,
                          mdb_strerror(code));
    store->lockless = code == EROFS;
    return code == 0 || code == EROFS ? STORE_OK : store_fail_with(store, code, "open");
}

static store_status environment_start(struct store *store, unsigned flags, uint64_t map_bytes)
{
    int code = environment_open(store, store->real_path, flags, map_bytes);
    struct stat lock;

    if (code == ENOMEM)
        return STORE_FAIL(STORE_NO_MEMORY, "cannot open %s: out of memory, or of address space (see ulimit -v)",
                          store->path);
    if (code != 0)
        return store_fail_with(store, code, "open");
    mdb_reader_check(store->environment, NULL);
    failure_announce(store);
    store->lock_inode = fstatat(store->directory, LOCK_FILE, &lock, 0) == 0 ? lock.st_ino : 0;
    store_status status = tables_open(store);
    if (status == STORE_OK && !(flags & MDB_NOLOCK) && !store->lockless &&
        (status = lmdb_locks_adopt(store)) != STORE_OK)
        environment_close(store);
    return status;
}

static bool data_file_is_in(const struct store *store, const char *directory)
{
    char path[PATH_MAX];
    struct stat file;

    return snprintf(path, sizeof path, "%s/" DATA_FILE, directory) < (int)sizeof path && stat(path, &file) == 0 &&
           file.st_dev == store->device && file.st_ino == store->inode;
}

bool store_is_in_place(const struct store *store)
{
    return data_file_is_in(store, store->real_path);
}

static store_status store_displaced(const struct store *store)
{
    return STORE_FAIL(STORE_IO, "%s was moved, removed or replaced while it was open; open it again", store->path);
}

store_status store_place_check(const struct store *store)
{
    struct stat lock;

    if (!data_file_is_in(store, store->full_path) || fstatat(store->directory, LOCK_FILE, &lock, 0) != 0 ||
        lock.st_ino != store->lock_inode)
        return store_displaced(store);
    return STORE_OK;
}

store_status environment_reopen(struct store *store)
{
    if (!store_is_in_place(store))
        return store_displaced(store);
    /* No commit may go to a file that a crash could still take its name from. */
    if (store->writable && fsync(store->directory) != 0)
        return store_fail_with(store, errno, "write to");
    return environment_start(store, store->writable ? 0 : MDB_RDONLY, store->map_bytes);
}

store_status data_file_open(struct store *store)
{
    /* LMDB would take an empty file for a new database. */
    if (store_file_bytes(store) == 0)
        return STORE_FAIL(STORE_DAMAGED, "%s is damaged: its " DATA_FILE " is empty", store->path);
    store_status status = metas_check(store);
    if (status != STORE_OK)
        return status;

    /* Look first, so as to leave no lock file in a directory that turns out not to be ours. */
    if (!directory_has(store, LOCK_FILE)) {
        status = environment_start(store, MDB_RDONLY | MDB_NOLOCK, LEAST_MAP_BYTES);
        environment_close(store);
        /* If a lock file has appeared, a writer may have changed what was read without one. */
        if (status != STORE_OK && !directory_has(store, LOCK_FILE))
            return status;
    }
    status = lock_file_prepare(store);
    if (status != STORE_OK)
        return status;

    /* For writing whenever that is allowed, because later users in this process share the environment. */
    store->writable = faccessat(store->directory, DATA_FILE, W_OK, AT_EACCESS) == 0;
    return environment_start(store, store->writable ? 0 : MDB_RDONLY, store->map_bytes);
}

uint64_t store_file_bytes(const struct store *store)
{
    struct stat file;

    return fstatat(store->directory, DATA_FILE, &file, 0) == 0 ? (uint64_t)file.st_size : 0;
}

int store_descriptor(const struct store *store)
{
    int descriptor = store->bare_file;

    if (store->environment)
        mdb_env_get_fd(store->environment, &descriptor);
    return descriptor;
}

uint64_t store_committed_bytes(const struct store *store)
{
    MDB_envinfo info;
    MDB_stat statistics;

    mdb_env_info(store->environment, &info);
    mdb_env_stat(store->environment, &statistics);
    return ((uint64_t)info.me_last_pgno + 1) * statistics.ms_psize;
}
