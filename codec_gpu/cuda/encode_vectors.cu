/* Runs the shared vector encoder, a warp to a vector. */
#include "codec_gpu/cuda/encode_vectors.h"

#include "codec_gpu/cuda/launch.cuh"
#include "codec_gpu/encode/vector_encode.h"

struct encode_progress {
    unsigned long long words; /* of output, taken so far */
    uint32_t drafts;
};

/* A vector's size is known only at its end, so each warp writes to scratch of its own and then claims a place in the
 * output. The order of places varies from run to run; what the chunks are made of does not. */
static __global__ void __launch_bounds__(32)
    encode_vectors(const __grid_constant__ columns rows, const draft *drafts, uint32_t count, uint32_t *scratch,
                   encode_progress *progress, coded *results, uint32_t *output)
{
    __shared__ workspace space;
    uint32_t *words = scratch + blockIdx.x * DRAFT_SCRATCH_WORDS;

    for (;;) {
        uint32_t index = __shfl_sync(WARP_ALL, warp_lane() == 0 ? atomicAdd(&progress->drafts, 1) : 0, 0);
        if (index >= count)
            return;
        coded result = vector_encode(&space, &rows, drafts, index, words);
        uint32_t size = coded_words(&result);

        result.first_word = __shfl_sync(WARP_ALL, warp_lane() == 0 ? atomicAdd(&progress->words, size) : 0, 0);
        WARP_FOR (word, size)
            output[result.first_word + word] = scratch_load(&words[word]);
        if (warp_lane() == 0)
            results[index] = result;
        __syncwarp();
    }
}

gpu_coded gpu_encode_vectors(gpu_job *job, const columns *rows, const draft *drafts, size_t count)
{
    size_t most_words = 0;
    int resident = 0;

    for (size_t i = 0; i < count; i++)
        most_words += (drafts[i].mixed ? 3 : 2) * piece_max_words(drafts[i].rows);
    if (gpu_ok(job))
        gpu_check(job, cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, encode_vectors, 32, 0),
                  "load a kernel");
    unsigned blocks = (unsigned)MIN(count, (size_t)resident * gpu_device()->multiprocessors);

    gpu_coded result = {gpu_array<coded>(job, count), gpu_array<uint32_t>(job, most_words), 0};
    auto *uploaded = static_cast<const draft *>(gpu_upload_new(job, drafts, count, sizeof *drafts));
    auto *progress = static_cast<encode_progress *>(gpu_alloc_zeros(job, 1, sizeof(encode_progress)));
    uint32_t *scratch = gpu_array<uint32_t>(job, (size_t)blocks * DRAFT_SCRATCH_WORDS);

    launch(job, encode_vectors, {blocks, 32}, *rows, uploaded, (uint32_t)count, scratch, progress, result.coded,
           result.words);
    gpu_download(job, &result.word_count, progress, sizeof result.word_count);
    gpu_free(job, scratch);
    gpu_free(job, progress);
    gpu_free(job, uploaded);
    return result;
}
