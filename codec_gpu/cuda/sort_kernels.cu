/* The kernels around the radix sort of rows. */
#include "codec_gpu/cuda/launch.cuh"
#include "codec_gpu/cuda/sort.h"

/* Enough blocks to fill the memory pipeline, and few enough that their atomics cost nothing. */
constexpr unsigned SURVEY_BLOCKS_PER_MULTIPROCESSOR = 8;

DEVICE_INLINE void publish_max(uint32_t *most, uint32_t value)
{
    value = __reduce_max_sync(WARP_ALL, value);
    if (warp_lane() == 0)
        atomicMax(most, value);
}

DEVICE_INLINE void publish_max(unsigned long long *most, int64_t value)
{
    value = warp_max(value);
    if (warp_lane() == 0)
        atomicMax(most, (uint64_t)value ^ UINT64_C(1) << 63);
}

static __global__ void rows_survey(columns rows, row_survey *survey)
{
    uint32_t tag_most = 0, tag_least = UINT32_MAX, metric_most = 0, metric_least = UINT32_MAX, flaws = 0;
    int64_t time_most = INT64_MIN, time_least = INT64_MAX;

    for (uint32_t row = thread_index(); row < rows.count; row += gridDim.x * blockDim.x) {
        uint64_t series = rows.series[row], series_before = rows.series[row - (row > 0)];
        int64_t time = rows.times[row], time_before = rows.times[row - (row > 0)];
        tag_most = max(tag_most, series_tag(series));
        tag_least = min(tag_least, series_tag(series));
        metric_most = max(metric_most, series_metric(series));
        metric_least = min(metric_least, series_metric(series));
        time_most = MAX(time_most, time);
        time_least = MIN(time_least, time);
        if (series < series_before)
            flaws |= FLAW_SERIES_FALL;
        else if (row > 0 && series == series_before && time <= time_before)
            flaws |= time < time_before ? FLAW_TIMES_FALL : FLAW_DUPLICATES;
    }
    publish_max(&survey->tag_most, tag_most);
    publish_max(&survey->tag_least_complement, ~tag_least);
    publish_max(&survey->metric_most, metric_most);
    publish_max(&survey->metric_least_complement, ~metric_least);
    publish_max(&survey->time_most, time_most);
    publish_max(&survey->time_least_complement, ~time_least);
    flaws = __reduce_or_sync(WARP_ALL, flaws);
    if (warp_lane() == 0 && flaws)
        atomicOr(&survey->flaws, flaws);
}

row_survey gpu_rows_survey(gpu_job *job, const columns *rows)
{
    row_survey survey = {};
    auto *shared = static_cast<row_survey *>(gpu_alloc_zeros(job, 1, sizeof survey));
    launch_shape shape = thread_each(rows->count);

    shape.blocks.x = MIN(shape.blocks.x, gpu_device()->multiprocessors * SURVEY_BLOCKS_PER_MULTIPROCESSOR);
    launch(job, rows_survey, shape, *rows, shared);
    gpu_download(job, &survey, shared, sizeof survey);
    gpu_free(job, shared);
    return survey;
}

static __global__ void sort_keys(columns rows, const uint32_t *order, key_grid grid, uint64_t least, uint64_t *keys)
{
    if (thread_index() >= rows.count)
        return;
    uint32_t row = order[thread_index()];
    keys[thread_index()] = (grid.metrics ? key_squeeze(grid, rows.series[row]) : (uint64_t)rows.times[row]) - least;
}

void gpu_sort_keys(gpu_job *job, const columns *rows, const uint32_t *order, key_grid grid, uint64_t least,
                   uint64_t *keys)
{
    launch(job, sort_keys, thread_each(rows->count), *rows, order, grid, least, keys);
}

static __global__ void rows_gather(columns from, const uint32_t *order, columns to)
{
    uint32_t place = thread_index();

    if (place >= to.count)
        return;
    uint32_t row = order[place];
    uint64_t series = from.series[row], value = from.values[row];
    int64_t time = from.times[row];
    to.series[place] = series;
    to.times[place] = time;
    to.values[place] = value;
    if (from.remainders)
        to.remainders[place] = from.remainders[row];
}

columns gpu_rows_gather(gpu_job *job, const columns *rows, const uint32_t *order, size_t count)
{
    columns gathered = gpu_alloc_columns(job, count, rows->remainders);

    launch(job, rows_gather, thread_each(count), *rows, order, gathered);
    return gathered;
}
