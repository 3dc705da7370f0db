/* A segment: the immutable chunks of one batch, in which no point occurs twice, and their index. */
#ifndef ENGINE_SEGMENT_H
#define ENGINE_SEGMENT_H

#include <stdatomic.h>

#include "codec_gpu/format/chunk.h"
#include "codec_gpu/runtime/memory.h"
#include "engine/status.h"

struct index_entry {
    uint64_t id; /* the chunk's key */
    struct chunk_summary summary;
};

typedef LIST(struct index_entry) entry_list;

/* Enough levels of boxes for 2^32 chunks. */
#define SEGMENT_LEVELS 8

struct segment {
    atomic_uint users;
    /* Where two segments hold a point, the later sequence wins. The record's key is the last of the range, which has
     * one member unless the segment stands for several. */
    uint64_t first_sequence, last_sequence;
    uint64_t digest;       /* identifies the record */
    uint64_t stored_bytes; /* of chunks and index */
    struct box box;
    struct index_entry *entries;
    uint32_t count;
    uint32_t single_tag_chunks;
    uint64_t chunk_bytes, vectors, mixed_vectors, rows;

    /* A tree over the entries, which lie in tile order: each box covers 16 of the level below. */
    uint32_t levels;
    struct box *level_boxes[SEGMENT_LEVELS];
};

uint64_t segment_digest(uint64_t sequence, struct bytes record);

/* Makes the record of a new segment. The caller frees its data. */
tsdb_status segment_serialize(const entry_list *entries, struct bytes *record);

/* Gives a segment with one user. */
tsdb_status segment_parse(uint64_t sequence, struct bytes record, struct segment **segment);
void segment_release(struct segment *segment);

/* The first entry, from `from` on, whose box intersects this one; or the count. */
uint32_t segment_next_in(const struct segment *segment, const struct box *box, uint32_t from);

#endif
