/* The uses of CUB. They are slow to compile, so each is instantiated once, here. */
#include "codec_gpu/cuda/primitives.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>

#include "codec_gpu/cuda/launch.cuh"

/* CUB's calls run twice: first to ask how much scratch they need. */
template <class Call>
static void cub_run(gpu_job *job, const char *action, Call call)
{
    size_t bytes = 0;

    if (!gpu_ok(job) || !gpu_check(job, call(nullptr, bytes), action))
        return;
    void *scratch = gpu_alloc(job, bytes, 1);
    if (scratch)
        gpu_check(job, call(scratch, bytes), action);
    gpu_free(job, scratch);
}

static __global__ void sequence(uint32_t *indexes, uint32_t count)
{
    if (thread_index() < count)
        indexes[thread_index()] = thread_index();
}

uint32_t *gpu_sequence(gpu_job *job, size_t count)
{
    uint32_t *indexes = gpu_array<uint32_t>(job, count);

    launch(job, sequence, thread_each(count), indexes, (uint32_t)count);
    return indexes;
}

static __global__ void pick(const uint64_t *records, size_t stride, const uint32_t *order, uint32_t count,
                            uint64_t flip, uint64_t *words)
{
    uint32_t index = thread_index();

    if (index < count)
        words[index] = records[(order ? order[index] : index) * stride] ^ flip;
}

uint64_t *gpu_pick(gpu_job *job, const void *records, size_t stride, const uint32_t *order, size_t count, uint64_t flip)
{
    uint64_t *words = gpu_array<uint64_t>(job, count);

    launch(job, pick, thread_each(count), static_cast<const uint64_t *>(records), stride, order, (uint32_t)count, flip,
           words);
    return words;
}

void gpu_sort_pairs(gpu_job *job, uint64_t **keys, uint32_t **indexes, size_t count, uint32_t bits)
{
    if (bits == 0 || count < 2)
        return;
    cub::DoubleBuffer<uint64_t> key_buffers(*keys, gpu_array<uint64_t>(job, count));
    cub::DoubleBuffer<uint32_t> index_buffers(*indexes, gpu_array<uint32_t>(job, count));

    cub_run(job, "sort", [&](void *scratch, size_t &bytes) {
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, key_buffers, index_buffers, (int)count, 0, (int)bits,
                                               job->stream);
    });
    *keys = key_buffers.Current();
    *indexes = index_buffers.Current();
    gpu_free(job, key_buffers.Alternate());
    gpu_free(job, index_buffers.Alternate());
}

void gpu_scan(gpu_job *job, uint32_t *numbers, size_t count)
{
    if (gpu_ok(job))
        gpu_check(job, cudaMemsetAsync(numbers + count, 0, sizeof *numbers, job->stream), "scan");
    cub_run(job, "scan", [&](void *scratch, size_t &bytes) {
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, numbers, (int)count + 1, job->stream);
    });
}

uint32_t gpu_scan_total(gpu_job *job, uint32_t *numbers, size_t count)
{
    uint32_t total = 0;

    gpu_scan(job, numbers, count);
    return gpu_ok(job) && gpu_download(job, &total, numbers + count, sizeof total) ? total : 0;
}

struct ends_run {
    columns rows;
    bool by_time_too;

    __device__ bool operator()(uint32_t row) const
    {
        return row + 1 >= rows.count || rows.series[row] != rows.series[row + 1] ||
               (by_time_too && rows.times[row] != rows.times[row + 1]);
    }
};

uint32_t *gpu_run_ends(gpu_job *job, const columns *rows, bool by_time_too, uint32_t *count)
{
    uint32_t *ends = gpu_array<uint32_t>(job, rows->count + 1);

    *count = 0;
    cub_run(job, "find runs", [&](void *scratch, size_t &bytes) {
        return cub::DeviceSelect::If(scratch, bytes, thrust::counting_iterator<uint32_t>(0), ends, ends + rows->count,
                                     (int)rows->count, ends_run{*rows, by_time_too}, job->stream);
    });
    if (gpu_ok(job))
        gpu_download(job, count, ends + rows->count, sizeof *count);
    return ends;
}
