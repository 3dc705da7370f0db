/* The names of one kind, as one transaction sees them. */
#ifndef ENGINE_INDEX_NAME_VIEW_H
#define ENGINE_INDEX_NAME_VIEW_H

#include <string.h>

#include "engine/core/manifest.h"

#define NO_ID UINT32_MAX
/* A name with any of these bytes could be taken for a glob. */
#define GLOB_BYTES "*?[\\"

struct name_view {
    struct transaction *transaction;
    tsdb_kind kind;
    uint32_t count;      /* of the ids that have been given out */
    uint32_t removed;    /* of those that have no name any longer */
    uint64_t generation; /* as in the manifest */
    uint64_t reads;      /* names and terms read so far, for tsdb_counters.names_read */
};

static inline struct bytes bytes_of_name(const char *name)
{
    return (struct bytes){(const uint8_t *)name, strlen(name)};
}

struct name_view name_view_open(struct transaction *transaction, const struct manifest *manifest, tsdb_kind kind);

static inline uint32_t name_view_stored(const struct name_view *view)
{
    return view->count - view->removed;
}

/* Gives a name of 1 to TSDB_NAME_MAX bytes, with no terminator. Where the id has none, the first fails, and the second
 * gives no data. */
tsdb_status name_view_read(struct name_view *view, uint32_t id, struct bytes *name);
tsdb_status name_view_try(struct name_view *view, uint32_t id, struct bytes *name);

/* What a search for a name has found. */
struct name_search {
    uint32_t id;     /* or NO_ID */
    uint64_t key;    /* in TABLE_NAME_HASHES: that of the name's record, or where that belongs */
    bool was_stored; /* it met the trace of a removed name */
};

tsdb_status name_view_search(struct name_view *view, struct bytes name, struct name_search *search);

/* The first key to try in TABLE_NAME_HASHES. */
uint64_t name_hash_key(tsdb_kind kind, struct bytes name);

/* These two change a name and its hash, and leave the counts and the index to the caller. The key is from a search. */
tsdb_status name_view_put(struct name_view *view, uint32_t id, struct bytes name, uint64_t key);
tsdb_status name_view_delete(struct name_view *view, uint32_t id);

#endif
