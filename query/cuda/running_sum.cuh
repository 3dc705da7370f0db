/* Sums a lane's plain codes as they are decoded, before it is known where its block starts. */
#pragma once

#include "codec_gpu/cuda/leaf.cuh"

/* It makes twice each sum, because twice a residual is just its zigzagged code, inverted if that is odd. */
struct running_sum {
    uint32_t sum = 0, step, carried;

    __device__ __forceinline__ explicit running_sum(const stream &stream)
        : step(2 * (uint32_t)stream.step), carried(min(stream.order, 1U))
    {
    }

    __device__ __forceinline__ int32_t next(uint32_t code)
    {
        uint32_t odd;

        asm("bfe.s32 %0, %1, 0, 1;" : "=r"(odd) : "r"(code));
        return (int32_t)(sum = sum * carried + (code ^ odd) + step);
    }

    /* What to add to all that the lane has made. For the whole warp, at the end. */
    __device__ __forceinline__ int32_t start() const
    {
        return (int32_t)((warp_scan(sum) - sum - step) * carried);
    }
};
