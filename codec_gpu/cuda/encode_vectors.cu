/* Runs the shared vector encoder, a warp to a vector. */
#include "codec_gpu/cuda/encode_vectors.h"

#include "codec_gpu/cuda/launch.cuh"
#include "codec_gpu/encode/vector_encode.h"

/* As many warps as a multiprocessor has shared memory for. Stating it holds the compiler to their share of registers.
 */
constexpr unsigned RESIDENT_WARPS = 20;
/* Fetching instructions is what limits the encoder. A block's warps therefore start neighbouring vectors together, so
 * that they run much the same code at the same time. That makes them wait for the slowest, so the stages with little
 * code have smaller blocks. */
constexpr unsigned LARGE_BLOCK_WARPS = 10, SMALL_BLOCK_WARPS = 4;

struct stage_progress {
    uint32_t listed, taken;
};

struct encode_progress {
    uint32_t words;
    stage_progress stages[ENCODE_STAGES];
};

struct warp_memory {
    workspace space;
    encoder own;
};

/* Lists the plans that a stage takes. Neighbours stay together. Shared dictionaries take several times as
 * long as the rest, so they have a launch of their own, which puts them first. */
static __global__ void plans_list(encoder shared, encode_stage stage, bool sharing, uint32_t count, uint32_t *list,
                                  stage_progress *progress)
{
    uint32_t index = thread_index(), takers = 0;
    bool taken = index < count && stage_takes(&shared, stage, index) &&
                 (stage == STAGE_DICTIONARY && shared.coded[index].sharers > 0) == sharing;
    uint32_t place = team_take_one(&takers, taken);

    place += team_claim(&progress->listed, takers);
    if (taken)
        list[place] = index;
}

/* Blocks take plans as they come free. The order of pieces in the output therefore varies from run to run; what the
 * chunks are made of does not. */
static __global__ void RESIDENT(RESIDENT_WARPS, 1)
    encode_vectors(encoder shared, encode_stage stage, const uint32_t *list, stage_progress *progress)
{
    extern __shared__ warp_memory memories[];
    __shared__ uint32_t first;
    const uint32_t warp = threadIdx.x / 32, warps = blockDim.x / 32, count = progress->listed;
    warp_memory *memory = &memories[warp];

    if (warp_lane() == 0) {
        memory->own = shared;
        memory->own.scratch += blockIdx.x * warps + warp;
    }
    for (;;) {
        if (threadIdx.x == 0)
            first = atomicAdd(&progress->taken, warps);
        __syncthreads();
        const uint32_t start = first;
        if (start >= count)
            return;
        if (start + warp < count)
            vector_plan_encode(&memory->space, &memory->own, stage, list[start + warp]);
        __syncthreads();
    }
}

static void stage_run(gpu_job *job, const encoder &shared, encode_stage stage, uint32_t count, uint32_t *list,
                      stage_progress *progress)
{
    enum { STATIC_BYTES = 16 }; /* the kernel's own, with its padding */
    const unsigned fitting = (unsigned)((gpu_device()->block_shared_bytes - STATIC_BYTES) / sizeof(warp_memory));
    const unsigned most = MIN(LARGE_BLOCK_WARPS, fitting);
    const unsigned warps = stage == STAGE_NUMBERS || stage == STAGE_DICTIONARY ? most : SMALL_BLOCK_WARPS;
    const unsigned blocks = MIN(blocks_for(count, warps), RESIDENT_WARPS / warps * gpu_device()->multiprocessors);

    if (stage == STAGE_KEYS)
        gpu_check(job,
                  cudaFuncSetAttribute(encode_vectors, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                       (int)(most * sizeof(warp_memory))),
                  "launch a kernel");
    if (stage == STAGE_DICTIONARY)
        launch(job, plans_list, thread_each(count), shared, stage, true, count, list, progress);
    launch(job, plans_list, thread_each(count), shared, stage, false, count, list, progress);
    launch(job, encode_vectors, {blocks, 32 * warps, warps * sizeof(warp_memory)}, shared, stage, list, progress);
}

gpu_coded gpu_encode_vectors(gpu_job *job, const columns *rows, const vector_plan *plans, size_t count)
{
    size_t most_words = 0,
           warps = MIN(count + LARGE_BLOCK_WARPS, (size_t)RESIDENT_WARPS * gpu_device()->multiprocessors);

    for (size_t i = 0; i < count; i++)
        most_words += vector_plan_max_words(&plans[i], rows);
    gpu_coded result = {gpu_array<coded>(job, count), gpu_array<uint32_t>(job, most_words), 0};
    auto *uploaded = static_cast<const vector_plan *>(gpu_upload_new(job, plans, count, sizeof *plans));
    auto *progress = static_cast<encode_progress *>(gpu_alloc_zeros(job, 1, sizeof(encode_progress)));
    encoder_scratch *scratch = gpu_array<encoder_scratch>(job, warps);
    uint32_t *list = gpu_array<uint32_t>(job, count);

    for (int stage = 0; gpu_ok(job) && stage < ENCODE_STAGES; stage++)
        stage_run(job, encoder{*rows, uploaded, result.coded, scratch, result.words, &progress->words},
                  encode_stage(stage), (uint32_t)count, list, &progress->stages[stage]);
    gpu_download(job, &result.word_count, progress, sizeof result.word_count);
    gpu_free(job, list);
    gpu_free(job, scratch);
    gpu_free(job, progress);
    gpu_free(job, uploaded);
    return result;
}
