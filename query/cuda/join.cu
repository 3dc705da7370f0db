/* The general path for joint histograms: each row of the first axis searches the sorted rows for its partners.
 * The keys of sparse cells, from either path, are counted here by sorting. */
#include "codec_gpu/cuda/launch.cuh"
#include "codec_gpu/cuda/primitives.h"
#include "query/cuda/joint_cells.cuh"

/* The last row that does not sort after the point, or else the first. */
DEVICE_INLINE uint32_t row_seek(const columns &rows, uint64_t series, int64_t time)
{
    uint32_t row = 0;

    for (uint32_t left = (uint32_t)rows.count; left > 1; left -= left / 2) {
        uint32_t middle = row + left / 2;
        row = rows.series[middle] < series || (rows.series[middle] == series && rows.times[middle] <= time) ? middle
                                                                                                            : row;
    }
    return row;
}

static __global__ void join(columns rows, const __grid_constant__ joint joint, joint_cells cells)
{
    uint32_t row = thread_index();
    folded folded = {0, 0};

    if (row >= rows.count || series_metric(rows.series[row]) != joint.metrics[0])
        return;
    for (uint32_t axis = 0; axis < joint.axis_count; axis++) {
        uint64_t series = series_key(series_tag(rows.series[row]), joint.metrics[axis]);
        uint32_t partner = axis ? row_seek(rows, series, rows.times[row]) : row;
        if (rows.series[partner] != series || rows.times[partner] != rows.times[row])
            return;
        fold_value(&folded, &joint.axes[axis], rows.values[partner]);
    }
    joint_count(joint, cells, folded);
}

void gpu_join(gpu_job *job, const columns *rows, const joint *joint, const joint_cells *cells)
{
    launch(job, join, thread_each(rows->count), *rows, *joint, *cells);
}

void gpu_joint_cells_open(gpu_job *job, const joint *joint, size_t points, joint_cells *cells)
{
    if (joint->dense)
        return;
    cells->keys = gpu_array<uint64_t>(job, points / joint->axis_count);
    cells->key_count = static_cast<uint32_t *>(gpu_alloc_zeros(job, 1, sizeof *cells->key_count));
}

gpu_states gpu_joint_cells_close(gpu_job *job, const joint *joint, joint_cells *cells)
{
    gpu_states states = {};
    uint32_t count = 0;

    if (!joint->dense && gpu_download(job, &count, cells->key_count, sizeof count) && count > 0) {
        uint32_t *order = gpu_sequence(job, count);
        gpu_sort_pairs(job, &cells->keys, &order, count, bit_length(joint->cells - 1));
        gpu_free(job, order);
        gpu_runs runs = gpu_runs_find(job, cells->keys, count);
        states = gpu_runs_reduce(job, &runs, nullptr, MEASURE_TIMES);
        gpu_runs_free(job, &runs);
    }
    gpu_free(job, cells->key_count);
    gpu_free(job, cells->keys);
    return states;
}
