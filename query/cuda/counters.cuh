/* A block's histogram counters: in shared memory when they fit, else the global ones themselves. */
#pragma once

#include "codec_gpu/runtime/warp.cuh"
#include "query/ops/bins.h"

/* Adds to a counter in GPU memory, once for all the lanes that want the same one. */
DEVICE_INLINE void global_count(unsigned long long *counters, uint32_t counter)
{
    uint32_t alike = __match_any_sync(__activemask(), counter);

    if (warp_lane() == __ffs(alike) - 1U)
        atomicAdd(&counters[counter], (unsigned long long)__popc(alike));
}

static __device__ __noinline__ void global_count_four(unsigned long long *counters, uint4 four)
{
    global_count(counters, four.x), global_count(counters, four.y);
    global_count(counters, four.z), global_count(counters, four.w);
}

struct block_counters {
    unsigned long long *totals;
    uint32_t shared_count; /* 0 if they do not fit */
    uint32_t copies = 1;   /* of the totals, end to end; a power of two */

    /* A small block keeps only a few counters in shared memory. More would cost more in resident warps than they save
     * in atomics. */
    block_counters(uint64_t *counters, uint32_t count, uint32_t most_shared = FEW_COUNTERS)
        : totals(reinterpret_cast<unsigned long long *>(counters)), shared_count(count <= most_shared ? count : 0)
    {
    }

    __host__ __device__ size_t shared_bytes() const
    {
        return (shared_count * sizeof(uint32_t) + 15) / 16 * 16;
    }

    static __device__ __forceinline__ uint32_t *shared()
    {
        extern __shared__ __align__(16) uint32_t counters[];
        return counters;
    }

    /* `open` and `close` are for the whole block. */
    __device__ __forceinline__ void open() const
    {
#pragma unroll 1
        for (uint32_t i = 4 * threadIdx.x; i < shared_count; i += 4 * blockDim.x)
            reinterpret_cast<uint4 &>(shared()[i]) = {};
        __syncthreads();
    }

    __device__ __forceinline__ void add(uint32_t counter) const
    {
        if (shared_count)
            atomicAdd(&shared()[counter], 1);
        else
            global_count(totals, counter);
    }

    __device__ __forceinline__ void add_many(uint32_t counter, uint32_t amount) const
    {
        if (shared_count)
            atomicAdd(&shared()[counter], amount);
        else
            atomicAdd(&totals[counter], amount);
    }

    __device__ __forceinline__ void add(uint4 counters) const
    {
        if (shared_count) {
            atomicAdd(&shared()[counters.x], 1), atomicAdd(&shared()[counters.y], 1);
            atomicAdd(&shared()[counters.z], 1), atomicAdd(&shared()[counters.w], 1);
        } else {
            global_count_four(totals, counters);
        }
    }

    __device__ __forceinline__ void close() const
    {
        __syncthreads();
        unsigned long long *copy = totals + (blockIdx.x & (copies - 1)) * shared_count;
#pragma unroll 1
        for (uint32_t i = threadIdx.x; i < shared_count; i += blockDim.x) {
            if (shared()[i] != 0)
                atomicAdd(&copy[i], shared()[i]);
        }
    }
};
