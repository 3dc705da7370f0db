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
#define STORE_CANCELLED 13

/* How a message of damage ends. */
#define DAMAGE_ADVICE "; restore it from a copy, or rescue what is sound with `tsdb-cli backup --salvage`"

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

/* As LMDB knows them. */
extern const char *const table_names[TABLES];

/* The keys of TABLE_META. */
enum { META_FORMAT, META_MANIFEST, META_RETENTION };

/* Not aligned: load from it with memcpy. What a read returns stays valid until the transaction ends or writes. */
struct bytes {
    const uint8_t *data;
    size_t size;
};

struct key_run {
    uint64_t first, count;
};

struct store_options {
    bool create;
    uint64_t map_bytes;     /* to start with; 0 for the default */
    uint32_t format;        /* of a new database */
    uint32_t newest_format; /* that opens, if it is above `format` */
    struct bytes manifest;  /* of a new database */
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
    bool writes;

    /* The rest is this layer's own. */
    struct commit *commit; /* that it began from; NULL in a file that is being made or opened */
    uint8_t *valid_pages;  /* a bit for each that it has validated, or NULL */
    bool verified, changed[TABLES], audited[TABLES];
    struct key_run gaps[TABLES];   /* absent keys that belong in a leaf which it has validated */
    const struct salvage *salvage; /* whose records it reads in place of a commit's, or NULL */
    uint64_t put_bytes;
    uint64_t deletion; /* its number, once it has announced that it deletes chunks */
};

enum access { ACCESS_READ, ACCESS_WRITE };

store_status store_begin(struct store *store, enum access access, struct transaction *transaction);
/* Ends the transaction, whether or not it succeeds. */
store_status store_commit(struct transaction *transaction);
/* Does nothing to a transaction that has ended, or that failed to begin. */
void store_abort(struct transaction *transaction);

/* Fails with STORE_NEWER_FORMAT if the database's format is above `newest`. */
store_status store_format_check(struct transaction *transaction, uint32_t newest);

/* Call this before passing on what was read. It fails only on a read-only mount that is written to by another path. */
store_status store_confirm(const struct transaction *transaction);

/* Call this before reading much of the file. The map then keeps the system's readahead. */
void store_read_ahead(struct store *store);

/* These three give STORE_NOT_FOUND when there is no such record. */
store_status store_get(struct transaction *transaction, enum table table, uint64_t key, struct bytes *value);
store_status store_get_from(struct transaction *transaction, enum table table, uint64_t *key, struct bytes *value);
store_status store_delete(struct transaction *transaction, enum table table, uint64_t key);

/* As store_get_from, but gives only the checksum stored with the record, unverified. Not for TABLE_CHUNKS. */
store_status store_stamp_from(struct transaction *transaction, enum table table, uint64_t *key, uint64_t *stamp);

/* The keys of TABLE_CHUNKS must rise, which lets its pages fill completely. */
store_status store_put(struct transaction *transaction, enum table table, uint64_t key, struct bytes value);

/* Every writer of pending chunks shares the load lock. Whoever gets it alone knows that no such writer lives. */
enum load_lock { LOAD_LOCK_SHARE, LOAD_LOCK_TRY_ALONE };

/* Gives a descriptor that holds the lock until store_unlock, or -1 if the lock was not to be had alone. */
store_status store_lock_loads(struct store *store, enum load_lock mode, int *descriptor);
/* Releases a lock and closes its descriptor, which may be -1. A forked child never holds its parent's locks. */
void store_unlock(int descriptor);

/* A claim tells other handles and processes to leave the segments up to a sequence alone. It lasts until
 * store_unlock, or its holder's death. */
store_status store_claim(struct store *store, uint64_t last_sequence, int *descriptor);
/* One more than the last sequence that anyone claims, this process included, or 0. */
uint64_t store_claimed(struct store *store);

/* A pin keeps chunks stored for a reader that has ended its transaction, so that all other space can be reused. It
 * lasts until store_unlock, or its holder's death. Those of the chunks that a transaction begun after this call still
 * has are then safe. */
store_status store_pin(struct store *store, const struct key_run *chunks, size_t count, int *descriptor);
/* Whether a write transaction must leave these chunks for later. */
bool store_is_pinned(struct transaction *transaction, struct key_run chunks);

/* The same for all names, which a writer pins while its records are on their way. The second takes a read transaction
 * too, and then gives only a hint. */
store_status store_pin_names(struct store *store, int *descriptor);
bool store_names_are_pinned(struct transaction *transaction);

/* The bytes of the pages that a read transaction's commit uses: for each table, and in all. */
struct store_usage {
    uint64_t tables[TABLES], used;
};

struct store_usage store_measure(const struct transaction *transaction);

/* Keeps a reserve file in proportion to the database, if the disk has room to spare. Cheap when it is in place. */
void store_reserve_keep(struct store *store);
/* Gives the reserve up, so that a delete can be written on a full disk. Returns false if there was none. */
bool store_reserve_release(struct store *store);

/* Rewrites the file without its free pages. Does nothing, successfully, unless this is the only handle in any process,
 * no transaction is open, nothing is pending or pinned, and the copy fits the disk and gains something. Other threads
 * that begin a transaction meanwhile wait. */
store_status store_shrink(struct store *store, bool *shrunk);

/* Records that LMDB cannot safely reach. store_error() describes the damage. */
struct store_damage {
    enum table table; /* TABLES if it lies in none of them */
    uint64_t first_key, last_key;
    bool everything;
};

/* Any of the functions may be NULL. The first two return false to stop the work. */
struct store_watch {
    bool (*progress)(void *context, double done);
    bool (*damage)(void *context, const struct store_damage *damage);
    bool (*keep)(void *context, enum table table, uint64_t key); /* whether store_copy takes a record */
    void *context;
};

/* Validates every page of a read transaction that has read nothing yet, and gives the bytes of those in use. After
 * STORE_DAMAGED, if the watch never stopped it, store_get is safe for the keys that were not reported, and the other
 * reads in tables with no report. */
store_status store_verify(struct transaction *transaction, const struct store_watch *watch, uint64_t *used_bytes);

/* Finds what records are left in a database, even one that does not open, and gives a transaction that reads those.
 * `is_chunk` tells a sound chunk by its bytes. The salvage needs closing after a failure too. */
struct salvage;
store_status store_salvage_open(const char *path, uint32_t format, bool (*is_chunk)(struct bytes),
                                struct salvage **salvage, struct transaction *transaction);
void store_salvage_close(struct salvage *salvage);

/* A target is a directory that was missing or empty. It serves only for store_copy or for a draft, and goes again if it
 * was made for one that failed. */
store_status store_target_open(const char *path, struct store **target);
void store_target_close(struct store *target);
/* Makes a database, whole and durable or not at all, of the records of a transaction that store_verify has passed. */
store_status store_copy(struct transaction *source, uint64_t used_bytes, const struct store_watch *watch,
                        struct store *target);
/* A draft is a new database that takes transactions, and that appears in the target only once it is published. Its file
 * is as private as that of `source`. */
store_status store_draft_begin(struct store *target, const struct store_options *options, const struct store *source);
store_status store_draft_publish(struct store *target);

#endif
