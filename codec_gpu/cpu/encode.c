/* Shares a batch's vectors among threads, and joins what they produce. */
#include "codec_gpu/cpu/encode.h"

#include "codec_gpu/cpu/sort.h"
#include "codec_gpu/cpu/vector_codec.h"
#include "codec_gpu/encode/workspace.h"
#include "codec_gpu/runtime/threads.h"

/* Under a millisecond of work: small enough to balance, large enough to be worth a thread. */
#define DRAFTS_PER_TASK 32

/* About 0.2 ms of copying, against the cost of starting a thread. */
#define WORDS_PER_THREAD 262144

struct team_memory {
    struct workspace space;
    struct encoder_scratch scratch;
    uint64_t series[VECTOR_ROWS];
};

struct encoding {
    const struct spanned_rows *rows;
    struct coded_batch *batch;
    struct team_memory *memories; /* one for each thread */
    word_list *outputs;           /* likewise */
    uint8_t *workers;             /* the thread that took each draft */
    uint32_t starts[MAX_THREADS]; /* of the outputs, once they are joined */
};

/* Writes the keys of a strip's first vector, which serve the others too. `span` moves up to it. */
static void series_spell(const struct span **span, const struct draft *draft, uint64_t *series)
{
    while ((*span)->end <= draft->first_row)
        ++*span;
    const struct span *own = *span;
    for (uint32_t row = 0; row < draft->rows; own++) {
        uint64_t key = own->key;
        for (uint32_t end = MIN(own->end - draft->first_row, draft->rows); row < end; row++)
            series[row] = key;
    }
}

static codec_status drafts_encode(void *context, size_t task, unsigned worker)
{
    struct encoding *encoding = context;
    const struct spanned_rows *rows = encoding->rows;
    const draft_list *drafts = &encoding->batch->drafts;
    const struct span *span = rows->spans.items + spans_seek(rows, drafts->items[task * DRAFTS_PER_TASK].first_row);
    struct team_memory *memory = &encoding->memories[worker];
    struct columns columns = {memory->series, rows->times, rows->values, rows->count};
    word_list output = encoding->outputs[worker]; /* Its neighbours share its cache line. */
    codec_status status = CODEC_OK;

    for (size_t i = task * DRAFTS_PER_TASK; i < MIN((task + 1) * DRAFTS_PER_TASK, drafts->count); i++) {
        if (drafts->items[i].strip == 0)
            continue;
        if ((status = LIST_RESERVE(&output, STRIP_VECTORS * draft_max_words(&drafts->items[i]))) != CODEC_OK)
            break;
        uint32_t words = (uint32_t)output.count;
        struct encoder encoder = {columns,          drafts->items, encoding->batch->coded,
                                  &memory->scratch, output.items,  &words};
        series_spell(&span, &drafts->items[i], memory->series);
        cpu_codec()->encode(&memory->space, &encoder, (uint32_t)i);
        output.count = words;
        memset(encoding->workers + i, (int)worker, drafts->items[i].strip);
    }
    encoding->outputs[worker] = output;
    return status;
}

static codec_status output_move(void *context, size_t index, unsigned worker)
{
    const struct encoding *encoding = context;
    const word_list *output = &encoding->outputs[index];

    (void)worker;
    if (output->count > 0)
        memcpy(encoding->batch->words + encoding->starts[index], output->items, output->count * sizeof *output->items);
    return CODEC_OK;
}

static codec_status outputs_join(struct encoding *encoding, unsigned threads, word_list *words)
{
    struct coded_batch *batch = encoding->batch;

    for (unsigned worker = 0; worker < threads; worker++) {
        encoding->starts[worker] = (uint32_t)batch->word_count;
        batch->word_count += encoding->outputs[worker].count;
    }
    if (LIST_RENEW(words, batch->word_count) != CODEC_OK)
        return CODEC_NO_MEMORY;
    batch->words = words->items;
    for (size_t i = 0; i < batch->drafts.count; i++) {
        struct coded *coded = &batch->coded[i];
        uint32_t start = encoding->starts[encoding->workers[i]];
        coded->times.at += start;
        coded->keys.at += start;
        coded->dictionary.at += start;
        coded->values.at += start;
    }
    return parallel_for(threads_for(threads, batch->word_count, WORDS_PER_THREAD), threads, output_move, encoding);
}

static codec_status drafts_make(const span_list *spans, draft_list *drafts)
{
    uint32_t *runs = array_new(spans->count, sizeof *runs);

    if (!runs)
        return FAIL_NO_MEMORY();
    for (size_t i = 0; i < spans->count; i++)
        runs[i] = spans->items[i].end - spans->items[i].begin;
    codec_status status = layout_drafts(runs, spans->count, drafts);
    free(runs);
    return status;
}

/* Takes spans without gaps. */
static codec_status spans_encode(struct encoding_room *room, const struct spanned_rows *rows, unsigned threads,
                                 struct coded_batch *coded)
{
    struct encoding encoding = {.rows = rows, .batch = coded, .outputs = room->outputs};
    codec_status status = drafts_make(&rows->spans, &coded->drafts);
    size_t tasks = (coded->drafts.count + DRAFTS_PER_TASK - 1) / DRAFTS_PER_TASK;

    threads = threads_for(MIN(threads, MAX_THREADS), tasks, 1);
    for (unsigned worker = 0; worker < threads; worker++)
        room->outputs[worker].count = 0;
    coded->coded = array_new(coded->drafts.count, sizeof *coded->coded);
    encoding.memories = array_new(threads, sizeof *encoding.memories);
    encoding.workers = array_new(coded->drafts.count, sizeof *encoding.workers);
    if (status == CODEC_OK && !(coded->coded && encoding.memories && encoding.workers))
        status = FAIL_NO_MEMORY();
    if (status == CODEC_OK)
        status = parallel_for(threads, tasks, drafts_encode, &encoding);
    if (status == CODEC_OK)
        status = outputs_join(&encoding, threads, &room->words);

    free(encoding.workers);
    free(encoding.memories);
    return status;
}

codec_status cpu_encode_sorted(struct encoding_room *room, const struct columns *rows, unsigned threads,
                               struct coded_batch *coded)
{
    struct spanned_rows spanned = {.times = rows->times, .values = rows->values, .count = rows->count};
    codec_status status = CODEC_OK;

    for (uint32_t begin = 0, end = 0; status == CODEC_OK && begin < rows->count; begin = end) {
        while (end < rows->count && rows->series[end] == rows->series[begin])
            end++;
        status = LIST_PUSH(&spanned.spans, ((struct span){rows->series[begin], begin, end}));
    }
    if (status == CODEC_OK)
        status = spans_encode(room, &spanned, threads, coded);
    free(spanned.spans.items);
    return status;
}

codec_status cpu_encode(struct encoding_room *room, const struct columns *batch, unsigned threads,
                        struct coded_batch *coded)
{
    codec_status status = LIST_RENEW(&room->times, batch->count);

    if (status == CODEC_OK)
        status = LIST_RENEW(&room->values, batch->count);
    struct spanned_rows sorted = {.times = room->times.items, .values = room->values.items};
    if (status == CODEC_OK)
        status = cpu_sort_spans(batch, threads, &sorted);
    if (status == CODEC_OK) {
        spans_close_gaps(&sorted);
        status = spans_encode(room, &sorted, threads, coded);
    }
    free(sorted.spans.items);
    return status;
}
