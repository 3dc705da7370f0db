/* Sums a lane's plain codes as they are decoded, before it is known where its block starts. */
#pragma once

#include "codec_gpu/cuda/leaf.cuh"

/* Computes twice each sum, because twice a residual is just its zigzag code, inverted if that code is odd. */
template <bool CARRIED>
struct running_sum {
    uint32_t step, sum = 0;

    __device__ __forceinline__ int32_t next(uint32_t code)
    {
        uint32_t odd;

        asm("bfe.s32 %0, %1, 0, 1;" : "=r"(odd) : "r"(code));
        return (int32_t)(CARRIED ? sum += (code ^ odd) + step : code ^ odd);
    }

    /* Gives the offset to add to all of the lane's sums. The whole warp calls it, at the end. */
    __device__ __forceinline__ int32_t start() const
    {
        return CARRIED ? (int32_t)(warp_scan(sum) - sum - step) : 0;
    }
};

template <bool CARRIED, class Sink>
struct summing_sink {
    running_sum<CARRIED> running;
    Sink &sink;

    __device__ __forceinline__ void one(uint32_t code)
    {
        sink.one(running.next(code));
    }

    __device__ __forceinline__ void four(const uint32_t (&codes)[4])
    {
        sink.four(int4{running.next(codes[0]), running.next(codes[1]), running.next(codes[2]), running.next(codes[3])});
    }
};

/* Gives the sink the doubled sums of the lane's block, and returns what they lack. For the whole warp. */
template <class Sink>
DEVICE_INLINE int32_t doubled_sums(leaf_cursor &cursor, const stream &stream, Sink &sink)
{
    auto run = [&](auto summing) {
        cursor.narrow_codes<true>(summing);
        return summing.running.start();
    };
    return stream.order > 0 ? run(summing_sink<true, Sink>{{2 * (uint32_t)stream.step}, sink})
                            : run(summing_sink<false, Sink>{{0}, sink});
}
