/* A block's histogram counters: in shared memory when they fit, else the global ones themselves. */
#pragma once

#include "codec_gpu/cuda/warp.cuh"
#include "query/bins.h"

/* 16 KiB: any more would cost more in resident warps than it saves in atomics. */
constexpr uint32_t MAX_SHARED_COUNTERS = 4096;

struct block_counters {
    struct bins bins;
    unsigned long long *totals;
    uint32_t shared_count; /* 0 if they do not fit */

    block_counters(const struct bins &layout, uint64_t *counters)
        : bins(layout), totals(reinterpret_cast<unsigned long long *>(counters)),
          shared_count(layout.count + EXTRA_COUNTERS <= MAX_SHARED_COUNTERS ? layout.count + EXTRA_COUNTERS : 0)
    {
    }

    size_t shared_bytes() const
    {
        return shared_count * sizeof(uint32_t);
    }

    static __device__ __forceinline__ uint32_t *shared()
    {
        extern __shared__ uint32_t counters[];
        return counters;
    }

    /* `open` and `close` are for the whole block. */
    __device__ __forceinline__ void open() const
    {
        for (uint32_t i = threadIdx.x; i < shared_count; i += blockDim.x)
            shared()[i] = 0;
        __syncthreads();
    }

    __device__ __forceinline__ void add(uint32_t counter) const
    {
        if (shared_count)
            atomicAdd(&shared()[counter], 1);
        else
            atomicAdd(&totals[counter], 1);
    }

    __device__ __forceinline__ void close() const
    {
        __syncthreads();
        for (uint32_t i = threadIdx.x; i < shared_count; i += blockDim.x) {
            if (shared()[i] != 0)
                atomicAdd(&totals[i], shared()[i]);
        }
    }
};
