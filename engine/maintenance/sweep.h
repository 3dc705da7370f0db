/* A sweep removes the names that nothing uses, in steps of bounded size. It holds no snapshot between them.
 *
 * It first marks the ids of every stored chunk, pending ones included, so that loads and pinned snapshots keep their
 * names. It then removes the other names, a range of ids to a transaction. Each of those transactions first marks the
 * chunks that have come since, which it tells by their ids. */
#ifndef ENGINE_MAINTENANCE_SWEEP_H
#define ENGINE_MAINTENANCE_SWEEP_H

#include "engine/index/id_bitmap.h"
#include "engine/segment/snapshot.h"

/* The ids that some chunks use. Starts as all zeros. */
struct marks {
    struct id_bitmap ids[KINDS];
    uint64_t next_chunk;    /* the first that has not been read */
    LIST(uint64_t) indexed; /* the chunks, in rising order, that a series index has stood for */
};

/* Marks further chunks until `*rows` rows of work are used up, and tells whether it has reached the last. */
tsdb_status marks_add_chunks(struct marks *marks, struct transaction *transaction, int64_t *rows, bool *done);
void marks_free(struct marks *marks);

/* Starts as all zeros. */
struct sweep {
    bool is_running;
    bool is_waiting;  /* its last step found the names pinned */
    bool is_thorough; /* it rewrites a long range even for a few names */
    bool is_partial;  /* pending chunks or a failure have kept names that a later sweep may remove */
    struct marks marks;
    struct manifest start;
    tsdb_kind kind; /* with the next id to look at */
    uint32_t next_id;
};

/* About the rows of work that marking a snapshot's chunks takes. */
uint64_t sweep_cost(const struct segment_set *set);

tsdb_status sweep_begin(struct sweep *sweep, struct snapshot *snapshot, bool is_thorough);

/* Does about `*rows` rows of work, and subtracts what it did. The sweep stops once it has finished or failed. */
tsdb_status sweep_step(struct sweep *sweep, struct store *store, int64_t *rows);

/* Discards the work, and stops the sweep. */
void sweep_end(struct sweep *sweep);

#endif
