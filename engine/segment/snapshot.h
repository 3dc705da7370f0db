/* A snapshot: the database as of one commit, for as long as a query needs it. */
#ifndef ENGINE_SEGMENT_SNAPSHOT_H
#define ENGINE_SEGMENT_SNAPSHOT_H

#include "engine/core/core.h"
#include "engine/core/manifest.h"
#include "engine/index/catalog.h"
#include "engine/segment/segment.h"

/* The parsed segments of some commit, oldest first. Snapshots of the same segments share one. */
struct segment_set {
    atomic_uint users;
    uint64_t digest;
    LIST(struct segment *) segments;
    size_t tombstones; /* among them */
    uint64_t stored_bytes;
    struct box *onward; /* for each: the box of it and all later ones */
};

/* A chunk that a merge deleted before it could be pinned. */
struct chunk_copy {
    uint64_t id;
    uint8_t *bytes;
};

/* What the snapshots of one handle share. */
struct snapshots {
    struct core *core;
    struct catalog *catalog;
    pthread_mutex_t deletion_vectors_lock; /* over those of all their segments */

    pthread_mutex_t lock; /* over the next two */
    struct segment_set *latest_set;
    struct snapshot *resting;
};

void snapshots_init(struct snapshots *snapshots, struct core *core, struct catalog *catalog);
void snapshots_free(struct snapshots *snapshots);

struct snapshot {
    struct snapshots *owner;
    const struct snapshot *origin; /* the held snapshot whose chunks it reads, or NULL */
    struct transaction transaction;
    struct manifest manifest;
    struct segment_set *set;
    struct snapshot *next_resting;
    _Atomic double resting_since;
    bool expired;

    /* A pinned snapshot has a transaction only while it is awake. That transaction may be of any later commit. */
    bool pinned;
    int pin, names_pin;             /* the second is taken only for the sake of copies, and is else -1 */
    LIST(struct chunk_copy) copies; /* by id */
};

/* A snapshot must not be moved while it is open. Close it even if opening it fails. */
tsdb_status snapshot_open(struct snapshots *snapshots, struct snapshot *snapshot);
void snapshot_close(struct snapshot *snapshot);

/* Makes an open snapshot last until it is closed, without a transaction, for any number of threads to open theirs
 * within it. Those see its points, and the latest names. They must be closed first. After TSDB_EXPIRED, open
 * it anew and try again. */
tsdb_status snapshot_hold(struct snapshot *snapshot);
tsdb_status snapshot_open_within(const struct snapshot *held, struct snapshot *snapshot);

/* A snapshot rests while its cursor waits for the caller, and then keeps only its own chunks in the file. Once woken it
 * can read nothing but those, and must fetch them again. If it rests for too long, a commit may end it, and waking it
 * then fails. */
void snapshot_rest(struct snapshot *snapshot);
void snapshot_touch(struct snapshot *snapshot); /* counts its rest from now */
tsdb_status snapshot_wake(struct snapshot *snapshot);
void snapshots_expire(struct snapshots *snapshots);

/* Makes the snapshot's chunks outlast its transaction. On failure it is as it was. */
tsdb_status snapshot_pin(struct snapshot *snapshot);
/* The same for the names of a pinned snapshot's chunks. It fails with TSDB_EXPIRED if some may have gone already. */
tsdb_status snapshot_pin_names(struct snapshot *snapshot);
void snapshot_unpin(struct snapshot *snapshot);

/* Gives a chunk's unverified bytes, as entry_fetch does. */
tsdb_status snapshot_chunk(struct snapshot *snapshot, const struct index_entry *entry, const uint8_t **bytes);

/* The number of segments in the handle's last snapshot. */
size_t snapshots_latest_segments(struct snapshots *snapshots);

/* Fills in the fields that follow from a new set's segments. */
tsdb_status segment_set_summarize(struct segment_set *set);
void segment_set_release(struct segment_set *set);

#endif
