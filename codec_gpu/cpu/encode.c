/* Shares a batch's vectors among threads, and joins what they produce. */
#include "codec_gpu/cpu/encode.h"

#include "codec_gpu/cpu/sort.h"
#include "codec_gpu/cpu/vector_codec.h"
#include "codec_gpu/encode/workspace.h"
#include "codec_gpu/runtime/threads.h"

/* Under a millisecond of work: small enough to balance, large enough to be worth a thread. */
#define DRAFTS_PER_TASK 32

typedef LIST(uint32_t) word_list;

struct team_memory {
    struct workspace space;
    struct encoder_scratch scratch;
};

struct encoding {
    const struct columns *rows;
    struct coded_batch *batch;
    struct team_memory *memories; /* one for each thread */
    word_list outputs[MAX_THREADS];
    uint8_t *workers; /* the thread that took each draft */
};

static codec_status drafts_encode(void *context, size_t task, unsigned worker)
{
    struct encoding *encoding = context;
    const draft_list *drafts = &encoding->batch->drafts;
    struct team_memory *memory = &encoding->memories[worker];
    word_list *output = &encoding->outputs[worker];

    for (size_t i = task * DRAFTS_PER_TASK; i < MIN((task + 1) * DRAFTS_PER_TASK, drafts->count); i++) {
        if (drafts->items[i].strip == 0)
            continue;
        if (LIST_RESERVE(output, STRIP_VECTORS * draft_max_words(&drafts->items[i])) != CODEC_OK)
            return CODEC_NO_MEMORY;
        uint32_t words = (uint32_t)output->count;
        struct encoder encoder = {*encoding->rows,  drafts->items, encoding->batch->coded,
                                  &memory->scratch, output->items, &words};
        cpu_codec()->encode(&memory->space, &encoder, (uint32_t)i);
        output->count = words;
        memset(encoding->workers + i, (int)worker, drafts->items[i].strip);
    }
    return CODEC_OK;
}

static codec_status outputs_join(struct encoding *encoding, unsigned threads)
{
    struct coded_batch *batch = encoding->batch;
    uint32_t starts[MAX_THREADS];

    for (unsigned worker = 0; worker < threads; worker++) {
        starts[worker] = (uint32_t)batch->word_count;
        batch->word_count += encoding->outputs[worker].count;
    }
    batch->words = array_new(batch->word_count, sizeof *batch->words);
    if (!batch->words)
        return FAIL_NO_MEMORY();
    for (unsigned worker = 0; worker < threads; worker++) {
        const word_list *output = &encoding->outputs[worker];
        if (output->count > 0)
            memcpy(batch->words + starts[worker], output->items, output->count * sizeof *output->items);
    }
    for (size_t i = 0; i < batch->drafts.count; i++) {
        struct coded *coded = &batch->coded[i];
        uint32_t start = starts[encoding->workers[i]];
        coded->times.at += start;
        coded->keys.at += start;
        coded->dictionary.at += start;
        coded->values.at += start;
    }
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
    encoding.memories = array_new(threads, sizeof *encoding.memories);
    encoding.workers = array_new(coded->drafts.count, sizeof *encoding.workers);
    if (status == CODEC_OK && !(coded->coded && encoding.memories && encoding.workers))
        status = FAIL_NO_MEMORY();
    if (status == CODEC_OK)
        status = parallel_for(threads, tasks, drafts_encode, &encoding);
    if (status == CODEC_OK)
        status = outputs_join(&encoding, threads);

    for (unsigned worker = 0; worker < threads; worker++)
        free(encoding.outputs[worker].items);
    free(encoding.workers);
    free(encoding.memories);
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
