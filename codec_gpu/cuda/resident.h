/* Chunks in GPU memory, each followed by its directory as an array. */
#ifndef CODEC_CUDA_RESIDENT_H
#define CODEC_CUDA_RESIDENT_H

#include "codec_gpu/runtime/gpu_job.h"

#include "codec_gpu/format/chunk_list.h"

#ifdef __cplusplus
extern "C" {
#endif

struct resident_chunk {
    uint8_t *bytes;
    uint32_t first_vector; /* the vectors in the chunks before it, in whatever list it is in */
    uint16_t size;
    uint16_t vectors;
};

/* The headers of a narrow stream of decimals, or of indexes, parsed once so that no scan has to. */
struct __attribute__((aligned(16))) narrow_header {
    int64_t first;
    uint64_t divisor;
    uint32_t step;
    uint32_t unary_at;
    uint32_t lengths; /* of the leaf's unary part, and in the high half of its low bits */
    uint32_t fields;  /* the small ones, as decimals_header packs them */
};

struct resident_vector {
    int64_t least, most; /* as in struct value_bounds, from gpu_verify; only a value filter reads them */
    struct vector vector;
    /* gpu_verify fills these in, as it does the traits, for the values' first stream. The header is for a narrow one.
     */
    struct narrow_header header;
    uint16_t skips[VECTOR_BLOCKS]; /* the unary bits before each block, which would take a fifth of a scan to find */
};

CODEC_INLINE size_t resident_vectors_offset(size_t chunk_bytes)
{
    return (chunk_bytes + 15) / 16 * 16;
}

/* A multiple of 16, so that one can follow another. */
CODEC_INLINE size_t resident_bytes(const struct chunk_summary *summary)
{
    return resident_vectors_offset(summary->bytes) + summary->vectors * sizeof(struct resident_vector);
}

CODEC_INLINE struct resident_vector *resident_vectors(const struct resident_chunk *chunk)
{
    return (struct resident_vector *)(chunk->bytes + resident_vectors_offset(chunk->size));
}

/* Lays out a chunk and its directory as they are to lie in GPU memory. */
static inline void resident_pack(uint8_t *to, const uint8_t *chunk, const struct chunk_summary *summary,
                                 const struct vector *vectors)
{
    struct resident_vector *entries = (struct resident_vector *)(to + resident_vectors_offset(summary->bytes));

    memcpy(to, chunk, summary->bytes);
    for (uint32_t i = 0; i < summary->vectors; i++)
        entries[i].vector = vectors[i];
}

/* Decodes every vector without trusting it, and notes its traits. All other kernels rely on this, and must not be given
 * a chunk that it refused. `chunks` and `refused` are in GPU memory, and `refused` starts as all false. The call does
 * not wait for the kernels. */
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
