/* Turns a batch of records into chunks, on either back end. Both give the same bytes. */
#ifndef CODEC_CODEC_H
#define CODEC_CODEC_H

#include "codec_gpu/encode/room.h"
#include "codec_gpu/format/chunk.h"
#include "codec_gpu/runtime/columns.h"
#include "codec_gpu/runtime/timing.h"

/* The words that a batch is coded to are numbered in 32 bits. */
#define BATCH_MAX_ROWS ((size_t)1 << 26)

struct chunk {
    uint8_t *bytes;
    struct chunk_summary summary;
};

struct chunk_list {
    struct chunk *items;
    size_t count;
    size_t capacity;
    uint8_t *memory; /* holds the bytes of all */
};

enum backend { BACKEND_CPU, BACKEND_GPU };

/* Sorts by series and time, keeps the last of duplicates, and encodes. The batch is not changed. */
codec_status codec_encode(enum backend backend, unsigned threads, const struct columns *batch,
                          struct chunk_list *chunks, struct timing *timing);

/* The same, for a caller that has more batches to come. */
codec_status codec_encode_in(struct encoding_room *room, enum backend backend, unsigned threads,
                             const struct columns *batch, struct chunk_list *chunks, struct timing *timing);

void chunk_list_free(struct chunk_list *chunks);

#endif
