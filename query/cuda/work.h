/* The GPU executor's state during one pass. The host handles only whole chunks, and kernels handle their vectors and
 * rows. */
#ifndef QUERY_CUDA_WORK_H
#define QUERY_CUDA_WORK_H

#include "query/cuda/cell_states.h"
#include "query/scan/pass.h"

struct gpu_work {
    const struct pass *pass;
    struct gpu_job job;
    struct scan_spec spec;       /* with its edges and its calendar in GPU memory */
    struct id_map tags, metrics; /* in GPU memory, once the first batch has brought them */
    bool has_maps;
    const uint32_t *dead_runs;
    const struct overlap_mask *masks;
    uint64_t marks; /* the plan's, when the masks were uploaded */

    struct gpu_cell_states cell_states;
    uint64_t *counters;
    uint64_t last_key;   /* of sparse cells; it falls when they outgrow the budget */
    struct columns rows; /* gathered */
    size_t row_capacity;
    struct gpu_held held; /* for quantiles */
};

/* scan.c */

/* Gives the filter with its maps in GPU memory. All filters of a pass have the same maps. */
struct filter filter_upload(struct gpu_work *work, struct filter filter);

/* Gives the dead rows of each chunk in GPU memory, for a plan that has any. The caller frees the list. */
const struct dead_rows *gpu_dead_upload(struct gpu_work *work, const struct scan_range *batch);

/* Frees what was uploaded of a plan and its filter, so that the work can go on with another. */
void gpu_work_forget_plan(struct gpu_work *work);

/* Makes room for more rows after those that the columns have. */
void gpu_rows_reserve(struct gpu_job *job, struct columns *rows, size_t *capacity, size_t more, bool with_remainders);

/* These enclose the kernels that count up to so many points for a joint histogram. */
struct joint_cells gpu_joint_begin(struct gpu_work *work, size_t points);
void gpu_joint_end(struct gpu_work *work, struct joint_cells *cells);

tsdb_status gpu_fuse(void *work, const struct scan_range *batch);
tsdb_status gpu_gather_batch(void *work, const struct scan_range *batch);

#endif
