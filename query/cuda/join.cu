/* The general path for joint histograms: each row of the first axis searches the sorted rows for its partners. */
#include "codec_gpu/cuda/launch.cuh"
#include "codec_gpu/cuda/primitives.h"
#include "query/cuda/counters.cuh"
#include "query/cuda/kernels.h"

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

/* Sparse keys come out in any order, since they are sorted next. */
static __global__ void join(columns rows, const __grid_constant__ joint joint, uint64_t last_key,
                            unsigned long long *counters, uint64_t *keys, uint32_t *key_count)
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
    if (joint.dense || folded.outside)
        global_count(counters, folded_counter(&joint, folded));
    else if (folded.key >= joint.first_key && folded.key <= last_key)
        keys[atomicAdd(key_count, 1)] = folded.key;
}

gpu_states gpu_join(gpu_job *job, const columns *rows, const joint *joint, uint64_t last_key, uint64_t *counters)
{
    uint64_t *keys = gpu_array<uint64_t>(job, joint->dense ? 0 : rows->count / joint->axis_count);
    uint32_t count = 0, *key_count = static_cast<uint32_t *>(gpu_alloc_zeros(job, 1, sizeof count));
    gpu_states cells = {};

    launch(job, join, thread_each(rows->count), *rows, *joint, last_key,
           reinterpret_cast<unsigned long long *>(counters), keys, key_count);
    if (!joint->dense && gpu_download(job, &count, key_count, sizeof count) && count > 0) {
        uint32_t *order = gpu_sequence(job, count);
        gpu_sort_pairs(job, &keys, &order, count, bit_length(joint->cells - 1));
        gpu_free(job, order);
        gpu_runs runs = gpu_runs_find(job, keys, count);
        cells = gpu_runs_reduce(job, &runs, nullptr, MEASURE_TIMES);
        gpu_runs_free(job, &runs);
    }
    gpu_free(job, key_count);
    gpu_free(job, keys);
    return cells;
}
