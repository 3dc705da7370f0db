/* A merge replaces neighbouring segments by one that has their live points, in steps of bounded size.
 *
 * Its triage decides whether to keep, drop or rewrite each chunk. It then rewrites one partition at a time, as pending
 * chunks. Last, it publishes the result in one transaction, if its inputs are all still there. It holds no snapshot
 * between steps. */
#ifndef ENGINE_MAINTENANCE_MERGE_H
#define ENGINE_MAINTENANCE_MERGE_H

#include "engine/maintenance/partitions.h"
#include "engine/segment/snapshot.h"
#include "engine/write/staging.h"

/* What a transaction and its sync cost, counted as rows of work. */
#define TRANSACTION_ROWS 16384

/* Which chunks a merge keeps as they are. Only KEEP_ALIVE keeps a chunk that has dead rows. */
enum keeping {
    KEEP_ALIVE, /* any with a live row, so that it needs no free space */
    KEEP_CLEAN,
    KEEP_GOOD, /* those that are within a few percent of the best size */
    KEEP_BEST, /* those that rewriting would not improve, and that no other input's points lie among */
};

/* Identifies one chunk of one of a merge's inputs. */
struct origin {
    uint32_t input, chunk;
};

/* What a step works in. It starts as zeros, and is kept for further steps, which then cause no page faults. */
struct merge_memory {
    struct columns rows;
    size_t capacity;
    struct encode_scratch scratch;
};

void merge_memory_free(struct merge_memory *memory);

struct merge {
    struct core *core;
    struct snapshots *snapshots;
    LIST(struct segment *) inputs;
    enum keeping keeping;
    bool compacting; /* it holds a claim, rather than giving way to one */
    uint64_t applied;

    struct origin next; /* to triage */
    LIST(struct origin) kept, rewritten;
    struct partitioner partitioner;

    bool triaged;
    size_t next_partition;
    struct staging staging;

    enum merge_state { MERGE_RUNNING, MERGE_PUBLISHED, MERGE_ABANDONED } state;
};

/* Begins a merge of the snapshot's segments from place `first` up to `end`, without the tombstones. Free the merge even
 * after a failure. */
tsdb_status merge_begin(struct merge *merge, const struct snapshot *snapshot, size_t first, size_t end,
                        enum keeping keeping, size_t partition_rows);

/* Does about `*rows` rows of work, and subtracts what it did. After a failure the merge can only be freed. */
tsdb_status merge_step(struct merge *merge, struct merge_memory *memory, int64_t *rows);

/* Discards whatever is not published. */
void merge_free(struct merge *merge);

/* How far the merge is, from 0 to 1. */
double merge_progress(const struct merge *merge);

/* The rows that are still to be rewritten. Until the triage has ended, this is an upper bound. */
uint64_t merge_rows_left(const struct merge *merge);

static inline const struct index_entry *origin_entry(const struct merge *merge, struct origin origin)
{
    return &merge->inputs.items[origin.input]->entries[origin.chunk];
}

/* ---- Its parts. `places` has the place of each input in the snapshot. -------------------------------------------- */

/* triage.c: decides what becomes of some more chunks. */
tsdb_status merge_triage(struct merge *merge, struct snapshot *snapshot, const size_t *places, int64_t *rows);

/* rewrite.c: decodes a partition's live rows. */
tsdb_status merge_gather(const struct merge *merge, struct snapshot *snapshot, const size_t *places,
                         const struct merge_partition *partition, struct merge_memory *memory);

/* publish.c: stores the last partition's chunks, and swaps the result for the inputs. */
tsdb_status merge_publish(struct merge *merge, const struct chunk_list *chunks);

#endif
