/* Finds runs of equal keys, reading the keys once: a warp marks the heads in a tile, and after a scan lists them. */
#include "codec_gpu/cuda/launch.cuh"
#include "codec_gpu/cuda/primitives.h"
#include "query/cuda/kernels.h"

/* A word of marks for each lane. A run that covers a whole tile is split at its end, so no piece is two tiles long. */
constexpr uint32_t TILE = 32 * 32;

static __global__ void heads_mark(const uint64_t *__restrict__ keys, uint32_t count, uint32_t *marks,
                                  uint32_t *tile_heads, uint32_t *any_split)
{
    uint32_t tile = thread_index() / 32, first = tile * TILE, own = 0;

    if (first >= count)
        return;
#pragma unroll 8
    for (uint32_t word = 0; word < 32; word++) {
        uint32_t item = first + 32 * word + warp_lane(), within = min(item, count - 1);
        uint32_t heads = __ballot_sync(WARP_ALL, (keys[within] != keys[max(within, 1U) - 1]) & (item < count));
        own = word == warp_lane() ? heads : own;
    }
    if (warp_lane() == 0 && tile == 0) {
        own |= 1;
    } else if (warp_lane() == 0 && !(own & 1) && keys[first - TILE] == keys[first] && keys[first - 2] == keys[first]) {
        /* The second test is for keys that are not sorted. It lets some items merge even then, so that repeated
         * reduction ends. */
        own |= 1;
        *any_split = 1;
    }
    marks[thread_index()] = own;
    uint32_t heads = warp_sum((uint32_t)__popc(own));
    if (warp_lane() == 0)
        tile_heads[tile] = heads;
}

static __global__ void heads_list(const uint64_t *keys, const uint32_t *marks, const uint32_t *heads_before,
                                  gpu_runs runs)
{
    uint32_t tile = thread_index() / 32;

    if (tile * TILE >= runs.items)
        return;
    uint32_t own = marks[thread_index()], before = heads_before[tile] + warp_scan((uint32_t)__popc(own)) - __popc(own);
    auto head_list = [&](uint32_t run, uint32_t item) {
        runs.starts[run] = item;
        runs.keys[run] = keys[item];
    };

    /* Where heads are many, the whole warp takes each word, so that its writes coalesce. */
    if (heads_before[tile + 1] - heads_before[tile] < TILE / 8) {
        for (; own != 0; own &= own - 1)
            head_list(before++, thread_index() * 32 + __ffs(own) - 1);
    } else {
        for (uint32_t word = 0; word < 32; word++) {
            uint32_t heads = __shfl_sync(WARP_ALL, own, word), run = __shfl_sync(WARP_ALL, before, word);
            if (heads >> warp_lane() & 1)
                head_list(run + __popc(heads & ((1U << warp_lane()) - 1)), tile * TILE + 32 * word + warp_lane());
        }
    }
    if (thread_index() == 0)
        runs.starts[runs.count] = runs.items;
}

gpu_runs gpu_runs_find(gpu_job *job, const uint64_t *keys, uint32_t count)
{
    uint32_t tiles = blocks_for(count, TILE), ending[2] = {0, 0};
    uint32_t *marks = gpu_array<uint32_t>(job, 32 * (size_t)tiles);
    /* Whether any run was split lies just after the total, so that one copy brings both. */
    uint32_t *tile_heads = static_cast<uint32_t *>(gpu_alloc_zeros(job, tiles + 2, sizeof(uint32_t)));

    if (!gpu_ok(job))
        return {};
    launch(job, heads_mark, thread_each(32 * (size_t)tiles), keys, count, marks, tile_heads, tile_heads + tiles + 1);
    gpu_scan(job, tile_heads, tiles);
    gpu_download(job, ending, tile_heads + tiles, sizeof ending);

    gpu_runs runs = {gpu_array<uint32_t>(job, ending[0] + 1), gpu_array<uint64_t>(job, ending[0]), ending[0], count,
                     ending[1] != 0};
    launch(job, heads_list, thread_each(32 * (size_t)tiles), keys, marks, tile_heads, runs);
    gpu_free(job, tile_heads);
    gpu_free(job, marks);
    return runs;
}

void gpu_runs_free(gpu_job *job, const gpu_runs *runs)
{
    gpu_free(job, runs->keys);
    gpu_free(job, runs->starts);
}
