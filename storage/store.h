/* Tables of byte strings under 64-bit keys, with transactions. This is all that the rest of tsdb sees of LMDB. */
#ifndef STORAGE_STORE_H
#define STORAGE_STORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The numbers are those of the public statuses. */
typedef int store_status;
#define STORE_OK 0
#define STORE_INVALID 1
#define STORE_NO_MEMORY 2
#define STORE_NOT_FOUND 3
#define STORE_FOREIGN 4
#define STORE_DAMAGED 5
#define STORE_NEWER_FORMAT 6
#define STORE_IO 7
#define STORE_FULL 8
#define STORE_READ_ONLY 11

/* The cause of this thread's last failure. */
const char *store_error(void);

/* Records carry a checksum of table, key and value, which reads verify. Chunks bring their own. */
enum table {
    TABLE_META,
    TABLE_NAMES,
    TABLE_NAME_HASHES,
    TABLE_SEGMENTS,
    TABLE_PENDING,
    TABLE_CHUNKS,
    TABLE_NAME_INDEX,
    TABLES
};

/* The keys of TABLE_META. */
enum { META_FORMAT, META_MANIFEST };

/* Not aligned: load from it with memcpy. What a read returns stays valid until the transaction ends or writes. */
struct bytes {
    const uint8_t *data;
    size_t size;
};

struct store_options {
    bool create;
    uint64_t map_bytes;    /* 0 for the default */
    uint32_t format;       /* written to a new database, and the newest that opens */
    struct bytes manifest; /* of a new database */
};

struct store;

store_status store_open(const char *path, const struct store_options *options, struct store **store);
void store_close(struct store *store);

/* Whether the store was opened before a fork that made this process. It then refuses to begin transactions. */
bool store_inherited(const struct store *store);
uint64_t store_file_bytes(const struct store *store);

/* A write transaction stays on the thread that began it. A read transaction may pass between threads. */
struct transaction {
    struct store *store;
    struct MDB_txn *handle; /* NULL once ended */
};

enum access { ACCESS_READ, ACCESS_WRITE };

store_status store_begin(struct store *store, enum access access, struct transaction *transaction);
/* Ends the transaction, whether or not it succeeds. */
store_status store_commit(struct transaction *transaction);
/* Does nothing to a transaction that has ended, or that failed to begin. */
void store_abort(struct transaction *transaction);

/* These three give STORE_NOT_FOUND when there is no such record. */
store_status store_get(struct transaction *transaction, enum table table, uint64_t key, struct bytes *value);
store_status store_get_from(struct transaction *transaction, enum table table, uint64_t *key, struct bytes *value);
store_status store_delete(struct transaction *transaction, enum table table, uint64_t key);

/* The keys of TABLE_CHUNKS must rise, which lets its pages fill completely. */
store_status store_put(struct transaction *transaction, enum table table, uint64_t key, struct bytes value);

/* Every writer of pending chunks shares the load lock. Whoever gets it alone knows that no such writer lives. */
enum load_lock { LOAD_LOCK_SHARE, LOAD_LOCK_TRY_ALONE };

/* Gives a descriptor that holds the lock until it is closed, or -1 if the lock was not to be had alone. */
store_status store_lock_loads(struct store *store, enum load_lock mode, int *descriptor);

#endif
