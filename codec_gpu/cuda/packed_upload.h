/* Uploads rows with their series and times packed, since the bus is slower than the host's memory. In the order that
 * rows arrive, one of those two columns seldom changes, and the other changes little. */
#ifndef CODEC_CUDA_PACKED_UPLOAD_H
#define CODEC_CUDA_PACKED_UPLOAD_H

#include "codec_gpu/runtime/gpu_job.h"

#ifdef __cplusplus
extern "C" {
#endif

struct columns gpu_upload_columns(struct gpu_job *job, const struct columns *from);

/* ---- Its kernel -------------------------------------------------------------------------------------------------- */

/* A column is cut into pieces, and those into blocks. A piece has its blocks' headers and then their bodies, and fits a
 * staging buffer even if no block could be packed. */
#define PACKED_BLOCK_WORDS 256U
#define PACKED_PIECE_BLOCKS 504U
#define PACKED_PIECE_WORDS ((size_t)PACKED_PIECE_BLOCKS * PACKED_BLOCK_WORDS)

enum packing {
    PACKING_STEPS,  /* The words rise by equal steps, and there is no body. */
    PACKING_HALVES, /* They differ from the first only in the low 16 bits of each half, as series keys tend to. */
    PACKING_NONE,
};

struct packed_block {
    uint64_t first, step;
    uint32_t packing;
    uint32_t at; /* of its body, in bytes from the start of the piece */
};

/* Unpacks `count` words from pieces that lie STAGING_BYTES apart. */
void gpu_unpack(struct gpu_job *job, const uint8_t *pieces, size_t count, uint64_t *words);

#ifdef __cplusplus
}
#endif

#endif
