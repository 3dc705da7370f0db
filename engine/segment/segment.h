/* A segment: immutable chunks, in which no point occurs twice, and their index. The same struct holds a tombstone,
 * which has no chunks. */
#ifndef ENGINE_SEGMENT_SEGMENT_H
#define ENGINE_SEGMENT_SEGMENT_H

#include <stdatomic.h>

#include "codec_gpu/format/chunk.h"
#include "codec_gpu/runtime/memory.h"
#include "engine/segment/tombstone.h"

struct index_entry {
    uint64_t id; /* the chunk's key */
    struct chunk_summary summary;
    bool overlapping; /* a series' rows may alternate in time between this and another of the segment's chunks */
};

typedef LIST(struct index_entry) entry_list;

/* Enough levels of boxes for 2^32 chunks. */
#define SEGMENT_LEVELS 8

/* A chunk's dead rows, as in dead_rows.h. */
struct deletion_vector {
    uint64_t through; /* they take in all records up to this sequence, */
    uint64_t reached; /* and none beyond this one */
    uint32_t *runs;
    uint32_t count;
};

struct segment_header {
    uint64_t first_sequence, last_sequence, applied;
    bool compact;
};

struct segment {
    atomic_uint users;
    /* Where two segments hold a point, the later sequence wins. A commit's segment has one sequence, and a merged one
     * the range of its inputs'. The record's key is the last sequence. */
    uint64_t first_sequence, last_sequence;
    uint64_t applied; /* no record up to this sequence makes any of its rows dead */
    bool compact;     /* a compaction made it */
    struct tombstone *tombstone;

    uint64_t digest, stamp; /* identify the record: in the manifest, and in the store */
    uint64_t stored_bytes;  /* of chunks and index */
    struct box box;
    struct index_entry *entries;
    uint32_t count;
    struct rough_bounds values;
    struct metric_range common_metrics; /* within every chunk's range; there are none if first exceeds last */
    bool has_remainders;
    uint64_t chunk_bytes, vectors, mixed_vectors, rows;
    uint64_t loose_rows; /* in chunks that are not dense */
    uint32_t overlapping_chunks;

    struct deletion_vector *deletion_vectors; /* for each chunk, or NULL; under the handle's lock on them */
    uint64_t dead_runs;                       /* in those, under the same lock */
    _Atomic uint64_t damaged_at;              /* 0, or the first sequence after the merge of it that met damage */
    atomic_bool indexing_done;                /* upkeep has seen its series index, or cannot make one */

    /* A tree of bounding boxes over the entries: each box covers 16 of the level below. */
    uint32_t levels;
    struct box *level_boxes[SEGMENT_LEVELS];
};

/* These three keep the manifest in step. A tombstone takes the next sequence. */
tsdb_status segment_store(struct transaction *transaction, struct manifest *manifest, struct segment_header header,
                          const entry_list *entries);
tsdb_status tombstone_store(struct transaction *transaction, struct manifest *manifest,
                            const struct tombstone *tombstone);
tsdb_status segment_remove(struct transaction *transaction, struct manifest *manifest, const struct segment *segment);

/* Whether the transaction has the very record that a snapshot's segment was read from. */
tsdb_status segment_is_stored(struct transaction *transaction, const struct segment *segment, bool *stored);

/* Both give a segment with one user. The second makes one that has only a copy of the entries and their tree. */
tsdb_status segment_parse(uint64_t sequence, struct bytes record, struct segment **segment);
tsdb_status segment_of_entries(const entry_list *entries, struct segment **segment);
void segment_release(struct segment *segment);

/* The first entry from `from` on whose box intersects this box, or the count of entries if there is none. */
uint32_t segment_next_in(const struct segment *segment, const struct box *box, uint32_t from);

/* Whether a chunk is so well coded that rewriting it would gain only a few percent, or with `strictly`, about one. */
bool entry_is_dense(const struct segment *segment, const struct index_entry *entry, bool strictly);

/* Gives a chunk's bytes, which have the size that the entry states and are otherwise unverified. */
tsdb_status entry_fetch(struct transaction *transaction, const struct index_entry *entry, const uint8_t **bytes);

/* Verifies a chunk's bytes, and reads its directory into room for CHUNK_MAX_VECTORS. */
tsdb_status entry_read(const struct index_entry *entry, const uint8_t *bytes, struct vector *vectors);

/* As entry_read, but may leave out the vectors after a box's series, and gives the number that it read. */
tsdb_status entry_read_box(const struct index_entry *entry, const uint8_t *bytes, const struct box *box,
                           struct vector *vectors, uint32_t *count);

/* The failure to report when a decoder refuses one of a chunk's vectors. */
tsdb_status entry_fail_vector(const struct index_entry *entry);

#endif
