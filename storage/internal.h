/* What the files of the storage layer share. */
#ifndef STORAGE_INTERNAL_H
#define STORAGE_INTERNAL_H

#include <endian.h>
#include <lmdb.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/types.h>

#include "storage/store.h"

#define DATA_FILE "data.mdb"
#define LOCK_FILE "lock.mdb"
/* A database is made under this name and then renamed, so a data file that is empty or half made is always damage. */
#define NEW_DATA_FILE "data.mdb.new"
#define LOAD_LOCK_FILE "load.lock"
#define RESERVE_FILE "reserve"
#define FILE_MODE 0666
#define LEAST_MAP_BYTES ((uint64_t)1 << 20)

/* One for each database in the process, however often it is opened: a second LMDB environment on the same files would
 * let two writers run at once. */
struct store {
    struct store *next;
    dev_t device;
    ino_t inode, lock_inode;
    pid_t process;
    unsigned users;

    char *path;      /* as the user gave it */
    char *full_path; /* the same from the root, with its links: where a restart would look */
    char *real_path; /* for LMDB, which opens by name, perhaps after the working directory has changed */
    int directory;
    int bare_file; /* the data file, while a salvage reads it without LMDB; else -1 */
    int lock_twin; /* holds LMDB's locks in a form that lasts, or -1 */
    bool made_directory, has_draft;
    bool lockless; /* on a read-only mount, where LMDB cannot tell writers of its readers */
    bool writable;
    uint32_t newest_format;
    _Atomic uint64_t failed_commit; /* the number that the last commit to fail would have had, or 0 */

    /* The commits at which trees were last walked whole, or 0. That of free pages has one for each kind of access. */
    _Atomic uint64_t free_pages_audited[2], tables_audited[TABLES];

    /* These four change only while the store is frozen. */
    MDB_env *environment; /* NULL after a failure to reopen it */
    const uint8_t *map;   /* the environment's; NULL while the file is being made or opened */
    MDB_dbi tables[TABLES];
    uint64_t map_bytes;     /* for the next open */
    atomic_uint writers;    /* transactions that write, or wait to */
    atomic_bool map_filled; /* a write has failed for lack of room in the map */

    atomic_uint exact_reads; /* of the map without readahead, each at another page than the last */
    atomic_size_t last_read;

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t changed;
    unsigned transactions, freezes;
    pthread_t freezer;
    struct commit *latest_commit; /* or NULL */
};

store_status store_new(const char *path, struct store **store);
void store_free(struct store *store);

/* Fails if this process may not use the store in this way. */
store_status store_allows(const struct store *store, enum access access);

/* Whether the real path still leads to the file that was opened. */
bool store_is_in_place(const struct store *store);
/* Fails unless whoever opens the user's path now would find the same data file and share the same locks. */
store_status store_place_check(const struct store *store);

/* Over the list of open stores and their counts of users. */
void registry_enter(void);
void registry_leave(void);

/* Both need the directory open. The first does nothing if another process has made the file meanwhile. */
store_status data_file_create(struct store *store, const struct store_options *options);
store_status data_file_open(struct store *store);

/* Opens NEW_DATA_FILE in a directory, without locks. Returns an LMDB code. */
int environment_open_new(struct store *store, const char *directory, unsigned flags, uint64_t map_bytes);
void environment_close(struct store *store);
store_status environment_reopen(struct store *store);
/* Checks that the open environment is a whole tsdb database, and finds its tables and its map. */
store_status tables_open(struct store *store);

void transactions_enter(struct store *store);
void transactions_leave(struct store *store);
/* Succeeds if no transaction is open, or if `patient` and they soon end. Other threads that begin one then wait until
 * store_thaw. */
bool store_freeze(struct store *store, bool patient);
void store_thaw(struct store *store);

/* The size of map to try after one was refused. */
uint64_t map_bytes_below(uint64_t refused);
uint64_t map_bytes_now(const struct store *store);
bool map_is_tight(const struct store *store);
/* Grows a tight map if that is safe and possible. Fails only if it leaves the store without an environment. */
store_status map_grow(struct store *store, bool patient);

/* Call this for each value that a search finds. */
void readahead_note(struct store *store, struct bytes value);

/* Makes an empty NEW_DATA_FILE in the directory of `place`, and returns its descriptor or -1. */
int copy_create(const struct store *place, mode_t mode);
/* The same in a target, with no more permissions than the source's data file. */
store_status copy_create_like(struct store *target, const struct store *source);
/* Fills that file, durably. */
store_status copy_write(struct transaction *source, uint64_t used_bytes, const struct store_watch *watch,
                        const struct store *place);

static inline uint64_t key_decode(const void *stored)
{
    uint64_t big_endian;

    memcpy(&big_endian, stored, sizeof big_endian);
    return be64toh(big_endian);
}

void store_error_record(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define STORE_FAIL(status, ...) (store_error_record(__VA_ARGS__), (status))

/* Turns an errno or LMDB code, met while doing `action` to the database, into a status and a message. */
store_status store_fail_with(const struct store *store, int code, const char *action);

store_status store_write_fail(struct store *store, int code);

/* As mdb_txn_commit. Also gives an error that came from starting the writes early, or 0. */
int writeback_commit(struct transaction *transaction, int *early_code);

/* Both take the checksum off a stored value that matches it. The second passes any chunk as it is. */
bool record_is_sound(enum table table, uint64_t key, struct bytes *stored);
store_status record_verify(const struct store *store, enum table table, uint64_t key, struct bytes *stored);

/* As tree_search. */
store_status salvage_search(const struct salvage *salvage, enum table table, bool exact, uint64_t *key,
                            struct bytes *stored);

/* Opens the directory at the store's path, and checks that it holds a data file or, if `create`, may get one. */
store_status directory_open(struct store *store, bool create, bool *has_data);
bool directory_has(const struct store *store, const char *name);

/* While held, no file that is opened can become a standard stream, where a stray print would overwrite it. */
struct stream_guard {
    bool filled[3];
};
struct stream_guard stream_guard_hold(void);
void stream_guard_release(struct stream_guard guard);
void stream_guard_before_fork(void);
void stream_guard_after_fork(void);

/* As openat, but the descriptor is closed on exec and is never a standard stream. */
int descriptor_open(int directory, const char *name, int flags);
int descriptor_open_as(int directory, const char *name, int flags, mode_t mode);

/* As descriptor_open, for a file that will hold locks. Close it with store_unlock. */
int lock_open(int directory, const char *name, int flags);
void locks_before_fork(void);
void locks_after_fork(bool in_child);

/* Tells other processes that the store is open, until its directory is closed, and waits for a swap to end. */
store_status presence_announce(const struct store *store);
bool presence_alone(const struct store *store);
/* Holds off openers until swap_end, which is due either way, and tells whether the data file may be replaced. */
bool swap_begin(const struct store *store);
void swap_end(const struct store *store);

/* Returns an errno. A length of 0 reaches to the end. */
int bytes_lock(int descriptor, int command, short type, off_t start, off_t length);
/* Whether another open file has a lock on any of the bytes. In doubt it has. */
bool bytes_held(int descriptor, off_t start, off_t length);

bool pins_exist(const struct store *store);
void deletion_end(const struct transaction *transaction);
/* Tells other processes of `failed_commit`, if there is one, until the environment closes. */
void failure_announce(const struct store *store);
bool failure_is_announced(const struct store *store, uint64_t commit);

/* Takes over the locks of an environment that has had a read transaction, and has none now. */
store_status lmdb_locks_adopt(struct store *store);

/* The size that the data file must have, by its last commit. */
uint64_t store_committed_bytes(const struct store *store);
/* Of the data file. Both need an open transaction, or a frozen store. */
int store_descriptor(const struct store *store);

#endif
