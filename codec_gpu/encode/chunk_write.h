/* Assembles one chunk from coded vectors. */
#ifndef CODEC_ENCODE_CHUNK_WRITE_H
#define CODEC_ENCODE_CHUNK_WRITE_H

#include "codec_gpu/format/chunk.h"
#include "codec_gpu/format/varint.h"

struct piece {
    const uint32_t *words;
    uint32_t count;
};

/* A coded vector on its way into a chunk. Equal pieces of times have one address, as has a shared dictionary. */
struct part {
    struct box box;
    struct piece times, keys, dictionary, values, remainders;
    struct rough_bounds rough;
    uint16_t rows;
    uint8_t bounds_bytes;
    uint8_t bounds[3 * VARINT_MAX_BYTES]; /* as the directory has them */
};

void part_set_bounds(struct part *part, const struct value_bounds *bounds, uint32_t form);

/* A directory holds at most this many numbers for each vector, its time vector's included. */
#define DIRECTORY_MAX_BYTES ((2 + 17 * CHUNK_MAX_VECTORS) * VARINT_MAX_BYTES)

/* A chunk's contents in their final order. Large, so keep it off the stack. */
struct chunk_plan {
    const struct part *parts[CHUNK_MAX_VECTORS];
    struct piece pieces[5 * CHUNK_MAX_VECTORS];
    uint8_t directory[DIRECTORY_MAX_BYTES];
    struct chunk_header header;
    const uint32_t *dictionary; /* the latest */
    uint32_t piece_count;
    size_t words;
    size_t directory_bytes;
};

/* Plans a chunk of up to CHUNK_MAX_VECTORS parts, and returns its size, which may be more than a chunk holds. */
size_t chunk_plan(struct chunk_plan *plan, const struct part *parts, uint32_t count);
size_t chunk_plan_bytes(const struct chunk_plan *plan);

/* Writes a chunk whose planned size fits. */
void chunk_write(const struct chunk_plan *plan, uint8_t *chunk, struct chunk_summary *summary);

#endif
