/* The launchers of PromQL's kernels. Pointers are to GPU memory, and what is returned belongs to the job. */
#ifndef QUERY_PROMQL_CUDA_KERNELS_H
#define QUERY_PROMQL_CUDA_KERNELS_H

#include "codec_gpu/runtime/gpu_job.h"
#include "query/promql/ops/operation.h"

#ifdef __cplusplus
extern "C" {
#endif

void gpu_operation_run(struct gpu_job *job, const struct operation *operation);

/* What decoded rows are sorted into. */
struct sample_order {
    const uint64_t *series; /* ascending */
    uint32_t count;
    int64_t first_time, last_time; /* of all rows */
    bool skips_stale;
};

/* Sorts rows, of which no two have one series and time, into the samples of each series. Its `ends` lie in the
 * allocation of its `begins`. */
struct samples gpu_samples_sort(struct gpu_job *job, const struct columns *rows, const struct sample_order *order);

#ifdef __cplusplus
}
#endif

#endif
