/* Shares a batch's vectors among threads, and joins what they produce. */
#include "codec_gpu/cpu/encode.h"

#include "codec_gpu/cpu/sort.h"
#include "codec_gpu/cpu/vector_codec.h"
#include "codec_gpu/encode/workspace.h"
#include "codec_gpu/runtime/threads.h"

/* Under a millisecond of work: small enough to balance, large enough to be worth a thread. */
#define VECTORS_PER_TASK 32

/* About 0.2 ms of copying, against the cost of starting a thread. */
#define WORDS_PER_THREAD 262144

/* A scrape tends to arrive sorted. One thread looks for that, so it pays only where more would not share the sort. */
#define SORTED_ROWS_PER_THREAD 262144

struct team_memory {
    struct workspace space;
    struct encoder_scratch scratch;
    uint64_t series[VECTOR_ROWS];
};

struct encoding {
    const struct grouped_rows *rows;
    uint64_t *series; /* of each row, or NULL if the groups have them */
    struct coded_batch *batch;
    struct team_memory *memories; /* one for each thread */
    word_list *outputs;           /* likewise */
    uint8_t *workers;             /* the thread that took each plan */
    uint32_t starts[MAX_THREADS]; /* of the outputs, once they are joined */
};

/* Writes the series keys of a strip's first vector, which its other vectors share. Moves `group` up to that vector's
 * rows. */
static void series_spell(const struct row_group *groups, size_t *group, const struct vector_plan *plan,
                         uint64_t *series)
{
    while (groups[*group].end <= plan->first_row)
        ++*group;
    const struct row_group *own = groups + *group;
    for (uint32_t row = 0; row < plan->rows; own++) {
        uint64_t key = own->key;
        for (uint32_t end = MIN(own->end - plan->first_row, plan->rows); row < end; row++)
            series[row] = key;
    }
}

static codec_status vector_plans_encode(void *context, size_t task, unsigned worker)
{
    struct encoding *encoding = context;
    const struct grouped_rows *rows = encoding->rows;
    const vector_plan_list *plans = &encoding->batch->plans;
    size_t group = row_groups_seek(rows, plans->items[task * VECTORS_PER_TASK].first_row);
    struct team_memory *memory = &encoding->memories[worker];
    struct columns columns = {memory->series, rows->times, rows->values, rows->count, rows->remainders};
    word_list output = encoding->outputs[worker]; /* Its neighbours share its cache line. */
    codec_status status = CODEC_OK;

    for (size_t i = task * VECTORS_PER_TASK; i < MIN((task + 1) * VECTORS_PER_TASK, plans->count); i++) {
        if (plans->items[i].strip == 0)
            continue;
        if ((status = LIST_RESERVE(&output, STRIP_VECTORS * vector_plan_max_words(&plans->items[i], &columns))) !=
            CODEC_OK)
            break;
        uint32_t words = (uint32_t)output.count;
        struct encoder encoder = {columns,          plans->items, encoding->batch->coded,
                                  &memory->scratch, output.items, &words};
        if (encoding->series)
            encoder.rows.series = encoding->series + plans->items[i].first_row;
        else
            series_spell(rows->groups.items, &group, &plans->items[i], memory->series);
        cpu_codec()->encode(&memory->space, &encoder, (uint32_t)i);
        output.count = words;
        memset(encoding->workers + i, (int)worker, plans->items[i].strip);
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
    for (size_t i = 0; i < batch->plans.count; i++) {
        struct coded *coded = &batch->coded[i];
        uint32_t start = encoding->starts[encoding->workers[i]];
        coded->times.at += start;
        coded->keys.at += start;
        coded->dictionary.at += start;
        coded->values.at += start;
        coded->remainders.at += start;
    }
    return parallel_for(threads_for(threads, batch->word_count, WORDS_PER_THREAD), threads, output_move, encoding);
}

static codec_status vector_plans_make(const row_group_list *groups, vector_plan_list *plans)
{
    uint32_t *runs = array_new(groups->count, sizeof *runs);

    if (!runs)
        return FAIL_NO_MEMORY();
    for (size_t i = 0; i < groups->count; i++)
        runs[i] = groups->items[i].end - groups->items[i].begin;
    codec_status status = layout_plan(runs, groups->count, plans);
    free(runs);
    return status;
}

/* Encodes the planned vectors. */
static codec_status rows_encode(struct encode_scratch *scratch, const struct grouped_rows *rows, uint64_t *series,
                                unsigned threads, struct coded_batch *coded)
{
    struct encoding encoding = {.rows = rows, .batch = coded, .outputs = scratch->outputs};
    encoding.series = series;
    size_t tasks = (coded->plans.count + VECTORS_PER_TASK - 1) / VECTORS_PER_TASK;

    threads = threads_for(MIN(threads, MAX_THREADS), tasks, 1);
    for (unsigned worker = 0; worker < threads; worker++)
        scratch->outputs[worker].count = 0;
    coded->coded = array_new(coded->plans.count, sizeof *coded->coded);
    encoding.memories = array_new(threads, sizeof *encoding.memories);
    encoding.workers = array_new(coded->plans.count, sizeof *encoding.workers);
    codec_status status = coded->coded && encoding.memories && encoding.workers ? CODEC_OK : FAIL_NO_MEMORY();
    if (status == CODEC_OK)
        status = parallel_for(threads, tasks, vector_plans_encode, &encoding);
    if (status == CODEC_OK)
        status = outputs_join(&encoding, threads, &scratch->words);

    free(encoding.workers);
    free(encoding.memories);
    return status;
}

codec_status cpu_encode_sorted(struct encode_scratch *scratch, const struct columns *rows, unsigned threads,
                               struct coded_batch *coded)
{
    struct grouped_rows grouped = {
        .times = rows->times, .values = rows->values, .remainders = rows->remainders, .count = rows->count};
    word_list runs = {0};
    codec_status status = CODEC_OK;

    for (uint32_t begin = 0, end = 0; status == CODEC_OK && begin < rows->count; begin = end) {
        while (end < rows->count && rows->series[end] == rows->series[begin])
            end++;
        status = LIST_PUSH(&runs, end - begin);
    }
    if (status == CODEC_OK)
        status = layout_plan(runs.items, runs.count, &coded->plans);
    free(runs.items);
    return status == CODEC_OK ? rows_encode(scratch, &grouped, rows->series, threads, coded) : status;
}

static bool rows_are_sorted(const struct columns *rows)
{
    size_t row = 1;

    while (row < rows->count &&
           (rows->series[row] > rows->series[row - 1] ||
            (rows->series[row] == rows->series[row - 1] && rows->times[row] > rows->times[row - 1])))
        row++;
    return row >= rows->count;
}

codec_status cpu_encode(struct encode_scratch *scratch, const struct columns *batch, unsigned threads,
                        struct coded_batch *coded)
{
    if (threads_for(threads, batch->count, SORTED_ROWS_PER_THREAD) == 1 && rows_are_sorted(batch))
        return cpu_encode_sorted(scratch, batch, threads, coded);

    codec_status status = LIST_RENEW(&scratch->times, batch->count);
    if (status == CODEC_OK)
        status = LIST_RENEW(&scratch->values, batch->count);
    struct grouped_rows sorted = {.times = scratch->times.items, .values = scratch->values.items};
    if (status == CODEC_OK)
        status = cpu_group_rows(batch, threads, &sorted);
    if (status == CODEC_OK) {
        row_groups_close_gaps(&sorted);
        status = vector_plans_make(&sorted.groups, &coded->plans);
    }
    if (status == CODEC_OK)
        status = rows_encode(scratch, &sorted, NULL, threads, coded);
    free(sorted.remainders);
    free(sorted.groups.items);
    return status;
}
