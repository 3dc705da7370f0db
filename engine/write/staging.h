/* Stores chunks, and publishes them as segments.
 *
 * What is too large for one transaction is first written as pending chunks, which no query sees. The transaction that
 * publishes gives the segments their sequences. Pending chunks of a writer that died are reclaimed by the next. */
#ifndef ENGINE_WRITE_STAGING_H
#define ENGINE_WRITE_STAGING_H

#include "codec_gpu/codec.h"
#include "engine/segment/segment.h"

struct staging;

/* A step in the transaction that publishes. */
typedef tsdb_status (*staging_finish)(void *context, const struct staging *staging, struct transaction *transaction,
                                      struct manifest *manifest);

/* Unless it is zero, staging_publish takes this step before it stores the segments, and publishes nothing if it fails.
 */
struct staging_guard {
    staging_finish check;
    void *context;
};

/* One writer's unpublished segments. */
struct staging {
    struct store *store;
    LIST(entry_list) segments;
    LIST(uint64_t) pending;       /* the keys of its records in TABLE_PENDING */
    int load_lock;                /* held while anything is pending, else -1 */
    struct staging_guard guard;   /* which only reads */
    struct staging_guard prelude; /* which comes next, and may store records that precede the segments */

    /* Unless this is NULL, storing chunks fails with TSDB_EXPIRED in any other generation of names. */
    const uint64_t *name_generation;
};

/* How much was staged at some moment. */
struct staging_mark {
    size_t segments, pending;
};

void staging_init(struct staging *staging, struct store *store);

/* Stores a batch's chunks as a pending segment. On failure the staging is as it was. */
tsdb_status staging_add(struct staging *staging, const struct chunk_list *chunks);

/* Publishes the pending segments and then `chunks`, if there are any, at once. On failure the staging is as it was. */
tsdb_status staging_publish(struct staging *staging, const struct chunk_list *chunks);

/* As staging_publish, but `finish` writes the segments that list the chunks. The staging that it gets includes
 * `chunks`. */
tsdb_status staging_commit(struct staging *staging, const struct chunk_list *chunks, staging_finish finish,
                           void *context);

struct staging_mark staging_mark(const struct staging *staging);

/* Whether a tombstone may remove any of the staged points, and whether it surely removes them all. */
void staging_meet(const struct staging *staging, const struct tombstone *tombstone, bool *touched, bool *covered);

/* Discards what was staged since the mark. Keeps this thread's failure message. */
void staging_rewind(struct staging *staging, struct staging_mark mark);
void staging_free(struct staging *staging);

/* Deletes chunks that no segment lists any longer. While a reader has them pinned, they become pending instead. */
tsdb_status staging_retire(struct transaction *transaction, struct key_run chunks);

/* Deletes the pending chunks that have no writer and no pin, unless a live writer has some. */
tsdb_status staging_reclaim(struct store *store);

#endif
