/* Shares a batch's vectors among threads, and joins what they produce. */
#include "codec_gpu/cpu/encode.h"

#include "codec_gpu/cpu/sort.h"
#include "codec_gpu/cpu/vector_codec.h"
#include "codec_gpu/encode/workspace.h"
#include "codec_gpu/runtime/threads.h"

/* Under a millisecond of work: small enough to balance, large enough to be worth a thread. */
#define DRAFTS_PER_TASK 32

typedef LIST(uint32_t) word_list;

struct encoding {
    const struct columns *rows;
    struct coded_batch *batch;
    struct workspace *spaces; /* one for each thread */
    word_list outputs[MAX_THREADS];
    uint8_t *workers; /* the thread that took each task */
};

static codec_status drafts_encode(void *context, size_t task, unsigned worker)
{
    struct encoding *encoding = context;
    struct coded_batch *batch = encoding->batch;
    word_list *output = &encoding->outputs[worker];
    size_t end = MIN((task + 1) * DRAFTS_PER_TASK, batch->drafts.count);

    encoding->workers[task] = (uint8_t)worker;
    for (size_t i = task * DRAFTS_PER_TASK; i < end; i++) {
        if (LIST_RESERVE(output, DRAFT_SCRATCH_WORDS) != CODEC_OK)
            return CODEC_NO_MEMORY;
        batch->coded[i] = cpu_codec()->encode(&encoding->spaces[worker], encoding->rows, batch->drafts.items,
                                              (uint32_t)i, output->items + output->count);
        batch->coded[i].first_word = output->count;
        output->count += coded_words(&batch->coded[i]);
    }
    return CODEC_OK;
}

static codec_status outputs_join(struct encoding *encoding, unsigned threads)
{
    struct coded_batch *batch = encoding->batch;
    size_t starts[MAX_THREADS], total = 0;

    for (unsigned worker = 0; worker < threads; worker++) {
        starts[worker] = total;
        total += encoding->outputs[worker].count;
    }
    batch->words = array_new(total, sizeof *batch->words);
    if (!batch->words)
        return FAIL_NO_MEMORY();
    for (unsigned worker = 0; worker < threads; worker++) {
        const word_list *output = &encoding->outputs[worker];
        if (output->count > 0)
            memcpy(batch->words + starts[worker], output->items, output->count * sizeof *output->items);
    }
    for (size_t i = 0; i < batch->drafts.count; i++)
        batch->coded[i].first_word += starts[encoding->workers[i / DRAFTS_PER_TASK]];
    return CODEC_OK;
}

static codec_status drafts_make(const struct columns *rows, draft_list *drafts)
{
    LIST(uint32_t) runs = {0};
    codec_status status = CODEC_OK;

    for (size_t begin = 0, end = 0; status == CODEC_OK && begin < rows->count; begin = end) {
        while (end < rows->count && rows->series[end] == rows->series[begin])
            end++;
        status = LIST_PUSH(&runs, (uint32_t)(end - begin));
    }
    if (status == CODEC_OK)
        status = layout_drafts(runs.items, runs.count, drafts);
    free(runs.items);
    return status;
}

codec_status cpu_encode_sorted(const struct columns *rows, unsigned threads, struct coded_batch *coded)
{
    struct encoding encoding = {.rows = rows, .batch = coded};
    codec_status status = drafts_make(rows, &coded->drafts);
    size_t tasks = (coded->drafts.count + DRAFTS_PER_TASK - 1) / DRAFTS_PER_TASK;

    threads = threads_for(MIN(threads, MAX_THREADS), tasks, 1);
    coded->coded = array_new(coded->drafts.count, sizeof *coded->coded);
    encoding.spaces = array_new(threads, sizeof *encoding.spaces);
    encoding.workers = array_new(tasks, sizeof *encoding.workers);
    if (status == CODEC_OK && !(coded->coded && encoding.spaces && encoding.workers))
        status = FAIL_NO_MEMORY();
    if (status == CODEC_OK)
        status = parallel_for(threads, tasks, drafts_encode, &encoding);
    if (status == CODEC_OK)
        status = outputs_join(&encoding, threads);

    for (unsigned worker = 0; worker < threads; worker++)
        free(encoding.outputs[worker].items);
    free(encoding.workers);
    free(encoding.spaces);
    return status;
}

codec_status cpu_encode(const struct columns *batch, unsigned threads, struct coded_batch *coded)
{
    struct columns sorted;
    codec_status status = cpu_sort_rows(batch, threads, &sorted);

    if (status == CODEC_OK)
        status = cpu_encode_sorted(&sorted, threads, coded);
    columns_free(&sorted);
    return status;
}
