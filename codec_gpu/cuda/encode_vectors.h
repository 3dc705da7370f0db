/* Encodes vectors from sorted rows in GPU memory. */
#ifndef CODEC_CUDA_ENCODE_VECTORS_H
#define CODEC_CUDA_ENCODE_VECTORS_H

#include "codec_gpu/runtime/gpu_job.h"

#include "codec_gpu/encode/draft.h"

#ifdef __cplusplus
extern "C" {
#endif

/* In GPU memory, as the job's. */
struct gpu_coded {
    struct coded *coded;
    uint32_t *words;
    uint32_t word_count;
};

/* `drafts` is on the host. */
struct gpu_coded gpu_encode_vectors(struct gpu_job *job, const struct columns *rows, const struct draft *drafts,
                                    size_t count);

/* Finds the runs of sorted rows and encodes them. The caller frees the drafts. */
struct gpu_coded gpu_encode_sorted(struct gpu_job *job, const struct columns *rows, draft_list *drafts);

#ifdef __cplusplus
}
#endif

#endif
