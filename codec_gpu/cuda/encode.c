/* Takes a batch to the GPU, and its coded vectors back. */
#include "codec_gpu/cuda/encode.h"

#include "codec_gpu/cuda/encode_vectors.h"
#include "codec_gpu/cuda/packed_upload.h"
#include "codec_gpu/cuda/primitives.h"
#include "codec_gpu/cuda/sort.h"

struct gpu_coded gpu_encode_sorted(struct gpu_job *job, const struct columns *rows, vector_plan_list *plans)
{
    uint32_t count;
    const uint32_t *ends = gpu_run_ends(job, rows, false, &count);
    uint32_t *runs = array_new(count, sizeof *runs);

    if (!runs)
        gpu_note(job, FAIL_NO_MEMORY());
    else if (gpu_download(job, runs, ends, count * sizeof *runs)) {
        for (uint32_t run = count; run-- > 0;)
            runs[run] = run ? runs[run] - runs[run - 1] : runs[0] + 1;
        gpu_note(job, layout_plan(runs, count, plans));
    }
    free(runs);
    gpu_free(job, ends);
    return gpu_encode_vectors(job, rows, plans->items, plans->count);
}

static void batch_encode(struct gpu_job *job, word_list *words, const struct columns *batch, struct coded_batch *coded)
{
    struct columns rows = gpu_upload_columns(job, batch);

    gpu_sort_rows(job, &rows);
    struct gpu_coded result = gpu_encode_sorted(job, &rows, &coded->plans);

    coded->coded = array_new(coded->plans.count, sizeof *coded->coded);
    coded->word_count = result.word_count;
    if (gpu_ok(job))
        gpu_note(job, coded->coded ? LIST_RENEW(words, result.word_count) : FAIL_NO_MEMORY());
    coded->words = words->items;
    gpu_download(job, coded->coded, result.coded, coded->plans.count * sizeof *coded->coded);
    gpu_download(job, coded->words, result.words, result.word_count * sizeof *coded->words);
}

codec_status gpu_encode(struct encode_scratch *scratch, const struct columns *batch, unsigned threads,
                        struct coded_batch *coded, struct timing *timing)
{
    struct gpu_job job;

    if (gpu_job_begin(&job, threads, timing) == CODEC_OK)
        batch_encode(&job, &scratch->words, batch, coded);
    return gpu_job_end(&job);
}
