/* Runs the shared vector encoder, a warp to a vector. */
#include "codec_gpu/cuda/encode_vectors.h"

#include "codec_gpu/cuda/launch.cuh"
#include "codec_gpu/encode/vector_encode.h"

/* As many warps as a multiprocessor has shared memory for. Stating it holds the compiler to their share of registers.
 */
constexpr unsigned RESIDENT_WARPS = 18;

struct encode_progress {
    uint32_t words;
    uint32_t plans[ENCODE_STAGES]; /* that warps have taken */
};

/* Warps take plans as they come free. The order of pieces in the output therefore varies from run to run; what the
 * chunks are made of does not. */
static __global__ void RESIDENT(1, RESIDENT_WARPS)
    encode_vectors(encoder shared, encode_stage stage, uint32_t count, uint32_t *next_plan)
{
    __shared__ workspace space;
    __shared__ encoder own;

    if (warp_lane() == 0) {
        own = shared;
        own.scratch += blockIdx.x;
    }
    __syncwarp();
    for (uint32_t index; (index = team_claim(next_plan, 1)) < count;)
        vector_plan_encode(&space, &own, stage, index);
}

gpu_coded gpu_encode_vectors(gpu_job *job, const columns *rows, const vector_plan *plans, size_t count)
{
    size_t most_words = 0;

    for (size_t i = 0; i < count; i++)
        most_words += vector_plan_max_words(&plans[i], rows);
    unsigned blocks = (unsigned)MIN(count, (size_t)RESIDENT_WARPS * gpu_device()->multiprocessors);
    gpu_coded result = {gpu_array<coded>(job, count), gpu_array<uint32_t>(job, most_words), 0};
    auto *uploaded = static_cast<const vector_plan *>(gpu_upload_new(job, plans, count, sizeof *plans));
    auto *progress = static_cast<encode_progress *>(gpu_alloc_zeros(job, 1, sizeof(encode_progress)));
    encoder_scratch *scratch = gpu_array<encoder_scratch>(job, blocks);

    for (int stage = 0; gpu_ok(job) && stage < ENCODE_STAGES; stage++)
        launch(job, encode_vectors, {blocks, 32},
               encoder{*rows, uploaded, result.coded, scratch, result.words, &progress->words}, encode_stage(stage),
               (uint32_t)count, &progress->plans[stage]);
    gpu_download(job, &result.word_count, progress, sizeof result.word_count);
    gpu_free(job, scratch);
    gpu_free(job, progress);
    gpu_free(job, uploaded);
    return result;
}
