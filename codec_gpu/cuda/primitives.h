/* Sorts, scans and selections over GPU memory. Counts are below 2^31. */
#ifndef CODEC_CUDA_PRIMITIVES_H
#define CODEC_CUDA_PRIMITIVES_H

#include "codec_gpu/runtime/gpu_job.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Gives the indexes 0, 1, 2 and so on. */
uint32_t *gpu_sequence(struct gpu_job *job, size_t count);

/* Gives the first word of some records of `stride` words, in an order or with NULL as they lie, each XORed with `flip`.
 */
uint64_t *gpu_pick(struct gpu_job *job, const void *records, size_t stride, const uint32_t *order, size_t count,
                   uint64_t flip);

/* Sorts pairs stably by the low `bits` of their keys. Both arrays are the job's, and may be replaced. */
void gpu_sort_pairs(struct gpu_job *job, uint64_t **keys, uint32_t **indexes, size_t count, uint32_t bits);

/* Replaces `count` numbers by the sum of those before each, and puts the total in the place after them. */
void gpu_scan(struct gpu_job *job, uint32_t *numbers, size_t count);

/* The same, and then waits for the total. */
uint32_t gpu_scan_total(struct gpu_job *job, uint32_t *numbers, size_t count);

/* Gives the index of the last row of each run of equal series, or of equal series and times, and their count. */
uint32_t *gpu_run_ends(struct gpu_job *job, const struct columns *rows, bool by_time_too, uint32_t *count);

#ifdef __cplusplus
}
#endif

#endif
