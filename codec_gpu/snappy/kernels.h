/* Launches the Snappy kernels. All pointers are to GPU memory. */
#ifndef CODEC_SNAPPY_KERNELS_H
#define CODEC_SNAPPY_KERNELS_H

#include "codec_gpu/runtime/gpu_job.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "codec_gpu/snappy/blocks.h"

/* The kernels read, and do not use, up to this many bytes after their input. */
#define SNAPPY_OVERREAD_BYTES 128

/* Compresses each block into a slot of its own, and sets its packed size. */
void gpu_snappy_encode(struct gpu_job *job, struct snappy_block *blocks, size_t count, const uint8_t *plain,
                       uint8_t *slots);

/* Moves each block from its slot, or from the plain bytes if it is stored, to its place. */
void gpu_snappy_gather(struct gpu_job *job, const struct snappy_block *blocks, size_t count, const uint8_t *plain,
                       const uint8_t *slots, uint8_t *packed);

/* Takes blocks of any size below 2 GiB. */
void gpu_snappy_decode(struct gpu_job *job, struct snappy_block *blocks, size_t count, const uint8_t *packed,
                       uint8_t *plain);

#ifdef __cplusplus
}
#endif

#endif
