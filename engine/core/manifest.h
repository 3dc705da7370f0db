/* The one record that every write updates. Its totals reveal records that have gone missing. */
#ifndef ENGINE_CORE_MANIFEST_H
#define ENGINE_CORE_MANIFEST_H

#include "engine/core/status.h"

/* Every format up to the first opens. A database's first write raises it to the second. */
#define DATABASE_FORMAT_NEWEST_READ 2
#define DATABASE_FORMAT_WRITTEN 2
/* The kinds of name: tags and metrics. */
#define KINDS 2
/* Stored ids stay below this; those above belong to a writer that has not yet stored the name. */
#define PROVISIONAL_ID (UINT32_C(1) << 31)

struct manifest {
    uint64_t next_chunk;
    uint64_t next_sequence;
    uint64_t segments;
    uint64_t segments_digest; /* the sum of the segments' digests */
    uint64_t names[KINDS];    /* the ids that have been given out */

    /* Format 1 lacks the rest, and reads as if it had removed no name and had just seen a delete. */
    uint64_t removed[KINDS];   /* the ids that have no name any longer */
    uint64_t name_generation;  /* changes whenever a name is removed, or comes back under its id */
    uint64_t deletable[KINDS]; /* the ids that had been given out at the last delete */
    uint64_t sweep_due;        /* the tombstones that have gone since upkeep last looked for unused names */
};

/* For opening a database. A new one gets an empty manifest. */
struct store_options manifest_store_options(bool create);

tsdb_status manifest_read(struct transaction *transaction, struct manifest *manifest);

/* Whether the transaction sees a database that no write has upgraded yet. */
bool manifest_is_outdated(struct transaction *transaction);

/* Begins a transaction and reads the manifest in it. The caller ends the transaction, also after a failure. */
tsdb_status manifest_begin(struct store *store, enum access access, struct transaction *transaction,
                           struct manifest *manifest);

/* Writes the manifest and commits. A database of an older format is upgraded by the same transaction. */
tsdb_status manifest_commit(struct transaction *transaction, const struct manifest *manifest);

/* Commits a transaction that changes nothing. */
tsdb_status manifest_touch(struct store *store);

#endif
