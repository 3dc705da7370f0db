/* Opens and closes stores. A process has one for each database, and a forked child may use none of its parent's. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/internal.h"

/* Address space is free, and a map cannot safely grow while anything reads it. */
#define DEFAULT_MAP_BYTES ((uint64_t)1 << 40)

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t fork_handlers_once = PTHREAD_ONCE_INIT;
static struct store *registry;
static pid_t this_process; /* kept here because getpid() would cost every append a system call */

void registry_enter(void)
{
    pthread_mutex_lock(&registry_lock);
}

void registry_leave(void)
{
    pthread_mutex_unlock(&registry_lock);
}

static void fork_prepare(void)
{
    registry_enter();
    locks_before_fork();
    stream_guard_before_fork();
}

static void fork_finish_in_parent(void)
{
    stream_guard_after_fork();
    locks_after_fork(false);
    registry_leave();
}

static void fork_finish_in_child(void)
{
    this_process = getpid();
    stream_guard_after_fork();
    locks_after_fork(true);
    registry_leave();
}

/* Holding the lock across a fork keeps the child from inheriting it from a thread that it does not have. */
static void fork_handlers_install(void)
{
    this_process = getpid();
    pthread_atfork(fork_prepare, fork_finish_in_parent, fork_finish_in_child);
}

store_status store_new(const char *path, struct store **store)
{
    pthread_condattr_t monotonic;
    char *path_copy = strdup(path);

    *store = path_copy ? calloc(1, sizeof **store) : NULL;
    if (!*store) {
        free(path_copy);
        return STORE_FAIL(STORE_NO_MEMORY, "out of memory");
    }
    pthread_once(&fork_handlers_once, fork_handlers_install);
    (*store)->path = path_copy;
    (*store)->directory = (*store)->bare_file = (*store)->lock_twin = -1;
    (*store)->process = getpid();
    pthread_mutex_init(&(*store)->lock, NULL);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&(*store)->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    return STORE_OK;
}

void store_free(struct store *store)
{
    environment_close(store);
    store_unlock(store->directory);
    pthread_cond_destroy(&store->changed);
    pthread_mutex_destroy(&store->lock);
    free(store->real_path);
    free(store->full_path);
    free(store->path);
    free(store);
}

/* Gives the store that this process already has on the same data file, or else opens and registers `fresh`. */
static store_status store_share(struct store *fresh, const struct store_options *options, struct store **store)
{
    struct stat file;
    bool has_data = false;
    store_status status = directory_open(fresh, options->create, &has_data);

    if (status == STORE_OK)
        status = presence_announce(fresh);
    if (status == STORE_OK && !has_data)
        status = data_file_create(fresh, options);
    if (status == STORE_OK && fstatat(fresh->directory, DATA_FILE, &file, 0) != 0)
        status = store_fail_with(fresh, errno, "open");
    if (status != STORE_OK)
        return status;

    for (*store = registry; *store; *store = (*store)->next) {
        if ((*store)->device == file.st_dev && (*store)->inode == file.st_ino && !store_inherited(*store))
            return STORE_OK;
    }
    fresh->device = file.st_dev;
    fresh->inode = file.st_ino;
    status = data_file_open(fresh);
    if (status != STORE_OK)
        return status;
    /* What a shrink that was killed left behind. */
    if (options->create && presence_alone(fresh))
        (void)unlinkat(fresh->directory, NEW_DATA_FILE, 0);
    fresh->next = registry;
    *store = registry = fresh;
    return STORE_OK;
}

/* A shared LMDB may have been replaced since the build. Versions from 0.9.90 on are previews of 1.0. */
static store_status lmdb_check(void)
{
    enum { FIRST_PREVIEW_PATCH = 90 };
    int major, minor, patch;

    (void)mdb_version(&major, &minor, &patch);
    if (major != MDB_VERSION_MAJOR || minor != MDB_VERSION_MINOR || patch >= FIRST_PREVIEW_PATCH)
        return STORE_FAIL(STORE_IO, "this program has loaded LMDB %d.%d.%d, whose files differ; tsdb needs LMDB 0.9",
                          major, minor, patch);
    return STORE_OK;
}

store_status store_open(const char *path, const struct store_options *options, struct store **store)
{
    struct store *fresh;
    store_status status = lmdb_check();

    *store = NULL;
    if (status == STORE_OK)
        status = store_new(path, &fresh);
    if (status != STORE_OK)
        return status;
    fresh->newest_format = options->newest_format > options->format ? options->newest_format : options->format;
    fresh->map_bytes = options->map_bytes ? options->map_bytes : DEFAULT_MAP_BYTES;

    registry_enter();
    status = store_share(fresh, options, store);
    if (*store)
        (*store)->users++;
    if (*store != fresh)
        store_free(fresh);
    registry_leave();
    return status;
}

/* A commit that fails at its meta page leaves that spare page half new, which nobody can tell from
 * damage once this process has gone. Any commit replaces it. */
static void spare_meta_replace(struct store *store)
{
    struct transaction transaction;
    struct bytes record = {NULL, 0};

    /* The record stays readable, since a write never touches the pages of the last commit. */
    if (store_begin(store, ACCESS_WRITE, &transaction) == STORE_OK &&
        store_get(&transaction, TABLE_META, META_FORMAT, &record) == STORE_OK &&
        store_put(&transaction, TABLE_META, META_FORMAT, record) == STORE_OK)
        (void)store_commit(&transaction);
    store_abort(&transaction);
}

void store_close(struct store *store)
{
    /* Closing an inherited environment would drop the locks that this process holds through its own. */
    if (!store || store_inherited(store))
        return;
    if (atomic_exchange(&store->failed_commit, 0) != 0)
        spare_meta_replace(store);
    registry_enter();
    if (--store->users == 0) {
        struct store **link = &registry;
        while (*link != store)
            link = &(*link)->next;
        *link = store->next;
        store_free(store);
    }
    registry_leave();
}

bool store_inherited(const struct store *store)
{
    return store->process != this_process;
}
