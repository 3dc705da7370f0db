/* Visits each vector twice: first to note the lengths of its runs, and then, once the runs are sorted, to decode each
 * into its place. */
#include "query/cpu/gather.h"

#include "codec_gpu/cpu/sort.h"
#include "codec_gpu/cpu/vector_codec.h"
#include "codec_gpu/runtime/threads.h"
#include "query/cpu/bucket_walk.h"

/* Noting the runs of this many chunks takes as long as starting a thread: the first if their directories alone tell
 * the runs, and the second if keys must be decoded. */
#define DIRECTORIES_PER_THREAD 32
#define CHUNKS_PER_THREAD 8
/* Likewise for decoding rows. */
#define ROWS_PER_THREAD 65536

struct run {
    uint64_t key;
    uint32_t begin, end; /* in its vector */
};

/* One thread's visit to a chunk. */
struct visit {
    const struct scan_range *range;
    const struct gathering *gathering;
    struct task_runs noted;
    const struct grouped_rows *rows;
    const uint32_t *begins; /* the places of the runs still to be decoded */

    struct skipped_rows skipped; /* of the current vector */
    bool has_values;             /* whether `values` are those of the current vector */
    uint32_t run_count;
    struct run runs[VECTOR_ROWS];
    uint64_t words[VECTOR_ROWS]; /* series, and then values */
    int64_t times[VECTOR_ROWS];
    int64_t remainders[VECTOR_ROWS];
    struct decoded_values values;
};

struct job {
    const struct gathering *gathering;
    const struct scan_range *range;
    struct task_runs *tasks;
    const struct grouped_rows *rows;
    const uint32_t *begins;
};

static bool vector_is_one_run(const struct visit *visit, const struct vector *vector)
{
    const struct box *box = &visit->range->filter.box;

    return visit->skipped.rows.count == 0 && !vector_is_mixed(vector) && visit->gathering->buckets.width == 0 &&
           vector->first_time >= box->first_time && vector->last_time <= box->last_time;
}

/* Lists the runs among some rows of one series. */
static void runs_add(struct visit *visit, uint64_t key, uint32_t begin, uint32_t end)
{
    struct bucket_walk walk = {.buckets = visit->gathering->buckets};

    for (uint32_t stop; (stop = live_rows_next(&visit->skipped.rows, &begin, end)) > begin;) {
        for (struct slice slice; begin < stop; begin = slice.end) {
            slice = walk_slice(&walk, visit->times, begin, stop);
            if (bucket_is_wanted(&walk.buckets.folding, slice.bucket))
                visit->runs[visit->run_count++] = (struct run){key, begin, slice.end};
        }
    }
}

/* Decodes a vector's keys, and lists its runs. */
static bool runs_find(struct visit *visit, const uint8_t *chunk, const struct vector *vector)
{
    const struct filter *filter = &visit->range->filter;
    bool mixed = vector_is_mixed(vector);

    visit->run_count = 0;
    if (!cpu_codec()->decode_keys(chunk, vector, visit->words, visit->times))
        return false;
    for (uint32_t row = 0; row < vector->rows;) {
        uint64_t series = mixed ? visit->words[row] : vector->first_series, group_id = 0;
        uint32_t begin = row;
        for (row = mixed ? row + 1 : vector->rows; row < vector->rows && visit->words[row] == series;)
            row++;
        if (!filter_group(filter, series, &group_id))
            continue;
        uint32_t end = row;
        while (begin < end && visit->times[begin] < filter->box.first_time)
            begin++;
        while (begin < end && visit->times[end - 1] > filter->box.last_time)
            end--;
        runs_add(visit, visit->gathering->by_group ? group_id : series, begin, end);
    }
    return true;
}

static tsdb_status vector_enter(struct visit *visit, uint32_t place, const struct vector *vector, uint32_t index)
{
    const struct plan *plan = visit->range->plan;

    visit->has_values = vector->traits & TRAIT_STRADDLES;
    if (visit->has_values && !cpu_codec()->decode_values(plan->chunks.items[place].bytes, vector, &visit->values))
        return plan_fail_vector(plan, place);
    return plan_vector_skipped(plan, place, &visit->range->filter, vector, index, &visit->values, &visit->skipped);
}

static tsdb_status vector_note(void *context, uint32_t place, const struct vector *vector, uint32_t index)
{
    struct visit *visit = context;
    struct task_runs *noted = &visit->noted;
    const struct scan_range *range = visit->range;
    tsdb_status status = vector_enter(visit, place, vector, index);

    if (status != TSDB_OK)
        return status;
    if (vector_is_one_run(visit, vector)) {
        visit->runs[0] = (struct run){vector->first_series, 0, vector->rows};
        visit->run_count = 1;
        if (visit->gathering->by_group)
            filter_group(&range->filter, vector->first_series, &visit->runs[0].key);
    } else if (!runs_find(visit, range->plan->chunks.items[place].bytes, vector)) {
        return plan_fail_vector(range->plan, place);
    }
    if (LIST_RESERVE(&noted->keys, visit->run_count) != CODEC_OK ||
        LIST_RESERVE(&noted->lengths, visit->run_count) != CODEC_OK)
        return TSDB_NO_MEMORY;
    for (uint32_t i = 0; i < visit->run_count; i++) {
        noted->keys.items[noted->keys.count++] = visit->runs[i].key;
        noted->lengths.items[noted->lengths.count++] = (uint16_t)(visit->runs[i].end - visit->runs[i].begin);
    }
    return TSDB_OK;
}

static codec_status task_note(void *context, size_t index, unsigned worker)
{
    const struct job *job = context;
    const struct scan_range *range = job->range;
    struct visit visit;

    (void)worker;
    visit.range = range;
    visit.gathering = job->gathering;
    visit.noted = (struct task_runs){.place = range->places.items[index]};
    tsdb_status status = plan_visit(range->plan, visit.noted.place, &range->filter, range->take, vector_note, &visit);
    job->tasks[index] = visit.noted;
    return status;
}

tsdb_status gathering_add(struct gathering *gathering, const struct scan_range *batch)
{
    size_t count = batch->places.count;
    tsdb_status status = batch_fetch(batch);

    if (status == TSDB_OK)
        status = LIST_RESERVE(&gathering->tasks, count);
    if (status != TSDB_OK)
        return status;
    struct job job = {gathering, batch, gathering->tasks.items + gathering->tasks.count, NULL, NULL};
    size_t grain = batch->plan->totals.general_rows ? CHUNKS_PER_THREAD : DIRECTORIES_PER_THREAD;
    memset(job.tasks, 0, count * sizeof *job.tasks);
    gathering->tasks.count += count;
    return parallel_for(threads_for(gathering->threads, count, grain), count, task_note, &job);
}

/* Moves the tasks' runs into two arrays. */
static void runs_join(struct gathering *gathering, uint64_t *keys, uint32_t *lengths)
{
    size_t count = 0;

    for (size_t i = 0; i < gathering->tasks.count; i++) {
        struct task_runs *task = &gathering->tasks.items[i];
        task->first = count;
        for (size_t run = 0; run < task->keys.count; run++, count++) {
            keys[count] = task->keys.items[run];
            lengths[count] = task->lengths.items[run];
        }
        free(task->keys.items);
        free(task->lengths.items);
        task->keys.items = NULL;
        task->lengths.items = NULL;
    }
}

/* Sorts the runs by key, and gives each one's place and each key's group. */
static tsdb_status runs_place(struct gathering *gathering, size_t count, uint32_t *begins, struct grouped_rows *rows)
{
    uint64_t *keys = array_new(count, sizeof *keys);
    uint32_t *order = array_new(count, sizeof *order);
    tsdb_status status = keys && order ? TSDB_OK : FAIL_NO_MEMORY();

    if (status == TSDB_OK) {
        runs_join(gathering, keys, begins);
        for (size_t i = 0; i < count; i++)
            order[i] = (uint32_t)i;
        status = cpu_sort_indexes(keys, false, order, count, gathering->threads);
    }
    for (size_t i = 0; status == TSDB_OK && i < count;) {
        struct row_group group = {keys[order[i]], (uint32_t)rows->count, 0};
        for (; i < count && keys[order[i]] == group.key; i++) {
            uint32_t length = begins[order[i]];
            begins[order[i]] = (uint32_t)rows->count;
            rows->count += length;
        }
        group.end = (uint32_t)rows->count;
        status = rows->count > UINT32_MAX ? FAIL_NO_MEMORY() : LIST_PUSH(&rows->groups, group);
    }
    free(keys);
    free(order);
    return status;
}

/* Decodes a vector's values, and its remainders if the rows take those. */
static bool values_decode(struct visit *visit, const uint8_t *chunk, const struct vector *vector)
{
    const struct cpu_codec *codec = cpu_codec();

    if (!visit->has_values && !codec->decode_values(chunk, vector, &visit->values))
        return false;
    codec->values_to_bits(&visit->values, vector->rows, visit->words);
    return !visit->rows->remainders || codec->decode_remainders(chunk, vector, visit->remainders);
}

static bool whole_decode(struct visit *visit, const uint8_t *chunk, const struct vector *vector)
{
    const struct cpu_codec *codec = cpu_codec();
    const struct grouped_rows *rows = visit->rows;
    size_t begin = *visit->begins++;

    /* The decoders may write past a vector's last row, where another thread's run lies. */
    if ((rows->times && !codec->decode_keys(chunk, vector, NULL, visit->times)) || !values_decode(visit, chunk, vector))
        return false;
    if (rows->remainders)
        memcpy(rows->remainders + begin, visit->remainders, vector->rows * sizeof *rows->remainders);
    if (rows->times)
        memcpy(rows->times + begin, visit->times, vector->rows * sizeof *rows->times);
    memcpy(rows->values + begin, visit->words, vector->rows * sizeof *rows->values);
    return true;
}

static bool runs_decode(struct visit *visit, const uint8_t *chunk, const struct vector *vector)
{
    const struct grouped_rows *rows = visit->rows;

    if (!runs_find(visit, chunk, vector))
        return false;
    if (visit->run_count == 0)
        return true;
    if (!values_decode(visit, chunk, vector))
        return false;
    for (uint32_t i = 0; i < visit->run_count; i++) {
        const struct run run = visit->runs[i];
        size_t begin = *visit->begins++;
        for (size_t row = run.begin; rows->times && row < run.end; row++)
            rows->times[begin + row - run.begin] = visit->times[row];
        for (size_t row = run.begin; row < run.end; row++)
            rows->values[begin + row - run.begin] = visit->words[row];
        for (size_t row = run.begin; rows->remainders && row < run.end; row++)
            rows->remainders[begin + row - run.begin] = visit->remainders[row];
    }
    return true;
}

static tsdb_status vector_decode(void *context, uint32_t place, const struct vector *vector, uint32_t index)
{
    struct visit *visit = context;
    const struct plan *plan = visit->range->plan;
    tsdb_status status = vector_enter(visit, place, vector, index);

    if (status != TSDB_OK)
        return status;
    if (!(vector_is_one_run(visit, vector) ? whole_decode : runs_decode)(visit, plan->chunks.items[place].bytes,
                                                                         vector))
        return plan_fail_vector(plan, place);
    return TSDB_OK;
}

static codec_status task_decode(void *context, size_t index, unsigned worker)
{
    const struct job *job = context;
    struct task_runs *task = &job->tasks[index];
    const struct scan_range *range = job->range;
    struct visit visit;

    (void)worker;
    visit.range = range;
    visit.gathering = job->gathering;
    visit.rows = job->rows;
    visit.begins = job->begins + task->first;
    if (task->keys.count == 0)
        return CODEC_OK;
    return plan_visit(range->plan, task->place, &range->filter, range->take, vector_decode, &visit);
}

tsdb_status gathering_decode(struct gathering *gathering, const struct scan_range *range, bool with_times,
                             struct grouped_rows *rows)
{
    size_t runs = 0, tasks = gathering->tasks.count;

    *rows = (struct grouped_rows){0};
    for (size_t i = 0; i < tasks; i++)
        runs += gathering->tasks.items[i].keys.count;
    uint32_t *begins = array_new(runs, sizeof *begins);
    struct job job = {gathering, range, gathering->tasks.items, rows, begins};
    tsdb_status status = begins ? runs_place(gathering, runs, begins, rows) : FAIL_NO_MEMORY();

    if (status == TSDB_OK) {
        rows->times = with_times ? array_new(rows->count, sizeof *rows->times) : NULL;
        rows->values = array_new(rows->count + ROWS_SLACK, sizeof *rows->values);
        rows->remainders = gathering->with_remainders ? array_new(rows->count, sizeof *rows->remainders) : NULL;
        status = rows->values && (rows->times || !with_times) && (rows->remainders || !gathering->with_remainders)
                     ? TSDB_OK
                     : FAIL_NO_MEMORY();
    }
    if (status == TSDB_OK) {
        memset(rows->values + rows->count, 0, ROWS_SLACK * sizeof *rows->values);
        status = parallel_for(threads_for(gathering->threads, rows->count, ROWS_PER_THREAD), tasks, task_decode, &job);
    }
    free(begins);
    gathering_free(gathering);
    return status;
}

void gathering_free(struct gathering *gathering)
{
    for (size_t i = 0; i < gathering->tasks.count; i++) {
        free(gathering->tasks.items[i].keys.items);
        free(gathering->tasks.items[i].lengths.items);
    }
    free(gathering->tasks.items);
    memset(&gathering->tasks, 0, sizeof gathering->tasks);
}
