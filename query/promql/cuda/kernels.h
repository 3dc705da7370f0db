/* The launchers of PromQL's kernels. Pointers are to GPU memory, and what is returned belongs to the job. */
#ifndef QUERY_PROMQL_CUDA_KERNELS_H
#define QUERY_PROMQL_CUDA_KERNELS_H

#include "query/cuda/kernels.h"
#include "query/promql/ops/operation.h"

#ifdef __cplusplus
extern "C" {
#endif

void gpu_operation_run(struct gpu_job *job, const struct operation *operation);

/* What is decoded of a batch of chunks. */
struct samples_wanted {
    const uint64_t *series; /* by row, and ascending */
    uint32_t count;
    struct box box; /* a vector that meets it is decoded whole */
    bool skips_stale;
    const bool *overlapping; /* for each chunk, as in its index entry; or NULL if none is */

    /* Upper bounds, on the runs and on the vectors that are split. */
    uint32_t most_runs, most_split;
};

/* A run is some neighbouring live rows of one wanted series, in one vector. A vector is split unless it is one run. */
struct sample_runs {
    struct listed_vector *wholes, *splits;
    uint32_t *run_of_row; /* for each row of each split vector, or NO_ROW */
    struct sample_run *runs;
    uint64_t *keys; /* of the runs: their rows, and then their first times */
    struct run_totals *totals;
};

struct run_totals {
    uint64_t points;
    uint32_t runs, wholes, splits;
};

/* Lists the runs, and waits for their totals. It takes the chunks and their dead rows from the batch. */
struct sample_runs gpu_runs_list(struct gpu_job *job, const struct batch_view *batch,
                                 const struct samples_wanted *wanted, struct run_totals *totals);

/* Decodes the runs, of under 2^31 points, and frees them. The samples' ends and flags lie in the allocation of their
 * begins. */
struct samples gpu_runs_decode(struct gpu_job *job, struct sample_runs *runs, const struct samples_wanted *wanted,
                               const struct run_totals *totals);

#ifdef __cplusplus
}
#endif

#endif
