/* Keeps a GPU job's status and memory. */
#include "codec_gpu/runtime/gpu_job.h"

#include "codec_gpu/runtime/gpu.h"

codec_status gpu_failure(cudaError_t error, const char *action)
{
    if (error == cudaSuccess)
        return CODEC_OK;
    (void)cudaGetLastError(); /* Left in place, the error would be blamed on this thread's next launch. */
    if (error == cudaErrorMemoryAllocation)
        gpu_shortage_note();
    return FAIL(CODEC_GPU_FAILED, "the GPU failed to %s: %s", action, cudaGetErrorString(error));
}

bool gpu_note(struct gpu_job *job, codec_status status)
{
    if (gpu_ok(job))
        job->status = status;
    return gpu_ok(job);
}

bool gpu_check(struct gpu_job *job, cudaError_t error, const char *action)
{
    return gpu_ok(job) && gpu_note(job, gpu_failure(error, action));
}

codec_status gpu_job_begin(struct gpu_job *job, unsigned threads, struct timing *timing)
{
    *job = (struct gpu_job){.stream = cudaStreamPerThread, .threads = threads, .timing = timing, .callers_device = -1};
    if (gpu_note(job, gpu_start()) && gpu_check(job, cudaGetDevice(&job->callers_device), "start")) {
        gpu_check(job, cudaSetDevice(0), "start");
        job->pool = gpu_device()->scratch_pool;
    }
    timing_charge(timing, PHASE_ALLOCATE);
    return job->status;
}

codec_status gpu_job_end(struct gpu_job *job)
{
    gpu_wait(job);
    while (job->allocations.count > 0)
        gpu_free(job, job->allocations.items[job->allocations.count - 1]);
    free(job->allocations.items);
    if (job->callers_device >= 0 && !gpu_ok(job))
        (void)cudaGetLastError();
    if (job->callers_device > 0)
        (void)cudaSetDevice(job->callers_device);
    return job->status;
}

bool gpu_wait(struct gpu_job *job)
{
    /* The wait is needed after a failure too, since the caller may go on to free memory that a kernel is reading. */
    if (job->callers_device >= 0)
        gpu_check(job, cudaStreamSynchronize(job->stream), "run");
    timing_charge(job->timing, PHASE_RUN);
    return gpu_ok(job);
}

void *gpu_alloc(struct gpu_job *job, size_t count, size_t element_size)
{
    void *memory = NULL;

    if (!gpu_ok(job) || !gpu_note(job, LIST_RESERVE(&job->allocations, 1)))
        return NULL;
    timing_charge(job->timing, PHASE_RUN);
    size_t bytes = count ? count * element_size : element_size;
    if (gpu_check(job, cudaMallocFromPoolAsync(&memory, bytes, job->pool, job->stream), "allocate memory"))
        job->allocations.items[job->allocations.count++] = memory;
    timing_charge(job->timing, PHASE_ALLOCATE);
    return gpu_ok(job) ? memory : NULL;
}

void *gpu_alloc_zeros(struct gpu_job *job, size_t count, size_t element_size)
{
    void *memory = gpu_alloc(job, count, element_size);

    if (memory)
        gpu_check(job, cudaMemsetAsync(memory, 0, count * element_size, job->stream), "clear memory");
    return memory;
}

struct columns gpu_alloc_columns(struct gpu_job *job, size_t count, bool with_remainders)
{
    struct columns columns = {.count = count};

    columns.series = gpu_alloc(job, count, sizeof *columns.series);
    columns.times = gpu_alloc(job, count, sizeof *columns.times);
    columns.values = gpu_alloc(job, count, sizeof *columns.values);
    if (with_remainders)
        columns.remainders = gpu_alloc(job, count, sizeof *columns.remainders);
    return columns;
}

void gpu_free(struct gpu_job *job, const void *memory)
{
    for (size_t i = job->allocations.count; i-- > 0;) {
        if (job->allocations.items[i] == memory) {
            gpu_check(job, cudaFreeAsync(job->allocations.items[i], job->stream), "free memory");
            job->allocations.items[i] = job->allocations.items[--job->allocations.count];
            return;
        }
    }
}

void gpu_free_columns(struct gpu_job *job, const struct columns *columns)
{
    gpu_free(job, columns->remainders);
    gpu_free(job, columns->values);
    gpu_free(job, columns->times);
    gpu_free(job, columns->series);
}

void gpu_copy(struct gpu_job *job, void *to, const void *from, size_t bytes)
{
    if (gpu_ok(job) && bytes > 0)
        gpu_check(job, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, job->stream), "copy");
}
