/* What the files of the storage layer share. */
#ifndef STORAGE_INTERNAL_H
#define STORAGE_INTERNAL_H

#include <lmdb.h>
#include <pthread.h>
#include <sys/types.h>

#include "storage/store.h"

#define DATA_FILE "data.mdb"
#define LOCK_FILE "lock.mdb"
/* A database is made under this name and then renamed, so a data file that is empty or half made is always damage. */
#define NEW_DATA_FILE "data.mdb.new"
#define LOAD_LOCK_FILE "load.lock"
#define RESERVE_FILE "reserve"
#define FILE_MODE 0666

/* One for each database in the process, however often it is opened: a second LMDB environment on the same files would
 * let two writers run at once. */
struct store {
    struct store *next;
    dev_t device;
    ino_t inode;
    pid_t process;
    unsigned users;

    char *path;
    int directory;
    MDB_env *environment;
    MDB_dbi tables[TABLES];
    bool writable;

    pthread_mutex_t lock; /* over the next two */
    unsigned transactions;
    bool unmapped; /* after a failed resize, any use of the environment would crash */
};

void store_error_record(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define STORE_FAIL(status, ...) (store_error_record(__VA_ARGS__), (status))

/* Turns an errno or LMDB code, met while doing `action` to the database, into a status and a message. */
store_status store_fail_with(const struct store *store, int code, const char *action);

/* Opens the directory at the store's path, and checks that it holds a data file or, if `create`, may get one. */
store_status directory_open(struct store *store, bool create, bool *has_data);
bool directory_has(const struct store *store, const char *name);

/* While held, no file that is opened can become a standard stream, where a stray print would overwrite it. */
struct stream_guard {
    bool filled[3];
};
struct stream_guard stream_guard_hold(void);
void stream_guard_release(struct stream_guard guard);

/* As openat, but the descriptor is closed on exec and is never a standard stream. */
int descriptor_open(int directory, const char *name, int flags);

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

/* The size that the data file must have, by its last commit. */
uint64_t store_committed_bytes(const struct store *store);

#endif
