/* A job on the GPU: a stream, the memory that it allocated, and its first failure.
 *
 * After a failure every call here, and every launcher, does nothing. Callers therefore check the status only where they
 * would use what came back from the GPU. */
#ifndef CODEC_RUNTIME_GPU_JOB_H
#define CODEC_RUNTIME_GPU_JOB_H

#include <cuda_runtime_api.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "codec_gpu/runtime/columns.h"
#include "codec_gpu/runtime/memory.h"
#include "codec_gpu/runtime/timing.h"

struct gpu_device {
    char name[256];
    size_t memory_bytes;
    unsigned multiprocessors;
    size_t block_shared_bytes;  /* the most shared memory that a block can ask for */
    cudaMemPool_t scratch_pool; /* keeps some freed memory, so that the next job allocates in microseconds */
    cudaMemPool_t query_pool; /* the same for queries, whose many small allocations are slow in what encoding leaves */
    cudaMemPool_t cache_pool; /* for memory that outlives a job */
};

/* Describes the GPU, once it is running. */
const struct gpu_device *gpu_device(void);

struct gpu_job {
    cudaStream_t stream;
    codec_status status;
    unsigned threads; /* for staging large copies */
    struct timing *timing;
    int callers_device; /* or -1 */
    LIST(void *) allocations;
    cudaMemPool_t pool; /* the scratch pool, unless the owner sets another */
};

/* Starts the GPU if need be. The job needs ending after a failure too. */
codec_status gpu_job_begin(struct gpu_job *job, unsigned threads, struct timing *timing);
codec_status gpu_job_end(struct gpu_job *job);

static inline bool gpu_ok(const struct gpu_job *job)
{
    return job->status == CODEC_OK;
}

/* Both record a failure, unless the job has failed already, and return true if the job has not failed. */
bool gpu_check(struct gpu_job *job, cudaError_t error, const char *action);
bool gpu_note(struct gpu_job *job, codec_status status);

codec_status gpu_failure(cudaError_t error, const char *action);

/* Waits for the stream. */
bool gpu_wait(struct gpu_job *job);

/* GPU memory, until it is freed or the job ends. NULL on failure. */
void *gpu_alloc(struct gpu_job *job, size_t count, size_t element_size);
void *gpu_alloc_zeros(struct gpu_job *job, size_t count, size_t element_size);
struct columns gpu_alloc_columns(struct gpu_job *job, size_t count, bool with_remainders);
void gpu_free(struct gpu_job *job, const void *memory);
void gpu_free_columns(struct gpu_job *job, const struct columns *columns);

/* The memory that caches and batches are sized by since the GPU last ran out, or SIZE_MAX. See gpu_make_room. */
size_t gpu_memory_limit(void);
void gpu_shortage_note(void);
/* Names the function that frees all cached memory in the process. */
void gpu_on_shortage(void (*empty)(struct gpu_job *job));

/* Copies within the GPU. */
void gpu_copy(struct gpu_job *job, void *to, const void *from, size_t bytes);

/* ---- Transfers: the host's memory may be reused as soon as these return ------------------------------------------ */

void gpu_upload(struct gpu_job *job, void *to, const void *from, size_t bytes);
void *gpu_upload_new(struct gpu_job *job, const void *from, size_t count, size_t element_size);
bool gpu_download(struct gpu_job *job, void *to, const void *from, size_t bytes);

/* Lends the process's one pinned buffer for results, so that a download needs no staging and causes no page faults.
 * Gives NULL if the buffer is in use, or if the size is too small to gain by it or too large for it. */
void *gpu_landing_take(size_t bytes);
void gpu_landing_return(void *memory);
bool gpu_download_direct(struct gpu_job *job, void *to, const void *from, size_t bytes);

/* The size of a pinned buffer for staging. Pinning takes 0.7 ms a MiB, and copies of this size already run at full
 * speed. */
#define STAGING_BYTES ((size_t)1 << 20)

/* Fills a pinned buffer with piece `index`, and says how much goes where. Runs on several threads. */
typedef codec_status (*staging_fill)(void *context, size_t index, uint8_t *buffer, void **to, size_t *bytes);

/* Uploads pieces that are made on the way. Each thread fills one buffer while its other is in flight. */
void gpu_upload_staged(struct gpu_job *job, size_t pieces, staging_fill fill, void *context);

#ifdef __cplusplus
}
#endif

#endif
