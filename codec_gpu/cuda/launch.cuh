/* Launches kernels within a job. */
#pragma once

#include "codec_gpu/runtime/gpu_job.h"
#include "codec_gpu/runtime/warp.cuh"

/* The block size of kernels that give each element a thread. */
constexpr unsigned ELEMENT_THREADS = 256;

static inline unsigned blocks_for(size_t count, size_t each)
{
    return (unsigned)((count + each - 1) / each);
}

struct launch_shape {
    dim3 blocks;
    unsigned threads;
    size_t shared_bytes = 0;
};

static inline launch_shape thread_each(size_t count)
{
    return {blocks_for(count, ELEMENT_THREADS), ELEMENT_THREADS};
}

template <class... Parameters, class... Arguments>
static void launch(gpu_job *job, void (*kernel)(Parameters...), launch_shape shape, Arguments... arguments)
{
    if (!gpu_ok(job) || shape.blocks.x == 0)
        return;
    kernel<<<shape.blocks, shape.threads, shape.shared_bytes, job->stream>>>(arguments...);
    gpu_check(job, cudaGetLastError(), "launch a kernel");
}

template <class Element>
static Element *gpu_array(gpu_job *job, size_t count)
{
    return static_cast<Element *>(gpu_alloc(job, count, sizeof(Element)));
}

DEVICE_INLINE uint32_t thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

DEVICE_INLINE uint32_t warp_index()
{
    return blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;
}
