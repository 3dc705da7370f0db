/* Chunks in GPU memory, each followed by its directory as an array of vectors. */
#ifndef CODEC_CUDA_RESIDENT_H
#define CODEC_CUDA_RESIDENT_H

#include "codec_gpu/runtime/gpu_job.h"

#include "codec_gpu/codec.h"

#ifdef __cplusplus
extern "C" {
#endif

struct resident_chunk {
    uint8_t *bytes;
    uint32_t first_vector; /* the vectors in the chunks before it, in whatever list it is in */
    uint16_t size;
    uint16_t vectors;
};

CODEC_INLINE size_t resident_vectors_offset(size_t chunk_bytes)
{
    return (chunk_bytes + 15) / 16 * 16;
}

/* A multiple of 16, so that one can follow another. */
CODEC_INLINE size_t resident_bytes(const struct chunk_summary *summary)
{
    return resident_vectors_offset(summary->bytes) + summary->vectors * sizeof(struct vector);
}

CODEC_INLINE struct vector *resident_vectors(const struct resident_chunk *chunk)
{
    return (struct vector *)(chunk->bytes + resident_vectors_offset(chunk->size));
}

/* Lays out a chunk and its directory as they are to lie in GPU memory. */
static inline void resident_pack(uint8_t *to, const uint8_t *chunk, const struct chunk_summary *summary,
                                 const struct vector *vectors)
{
    memcpy(to, chunk, summary->bytes);
    memcpy(to + resident_vectors_offset(summary->bytes), vectors, summary->vectors * sizeof *vectors);
}

/* Decodes every vector without trusting it, and notes its traits. All other kernels rely on this having been done, and
 * must not see a chunk that it refused. `chunks` is in GPU memory, and `refused`, one for each, on the host. */
void gpu_verify(struct gpu_job *job, const struct resident_chunk *chunks, uint32_t count, bool *refused);

/* Chunks that a job has uploaded to decode. The pointers are to GPU memory. */
struct resident_list {
    const struct resident_chunk *chunks;
    uint32_t count;
    const uint64_t *first_rows; /* of each vector, counting through all the chunks */
    uint64_t rows;
};

/* Uploads and verifies chunks. Those that fail, as `refused` then tells, are left out of the list. */
struct resident_list gpu_chunks_upload(struct gpu_job *job, const struct chunk_list *chunks, bool *refused);

/* Decodes the values' bits, in the order of the list, to GPU memory. */
void gpu_decode_values(struct gpu_job *job, const struct resident_list *list, uint64_t *values);

#ifdef __cplusplus
}
#endif

#endif
