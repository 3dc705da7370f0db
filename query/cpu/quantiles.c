/* Quantiles on the CPU: the rows are sorted by cell, and each cell's values only as far as the wanted ranks need. */
#include "codec_gpu/cpu/sort.h"
#include "codec_gpu/runtime/threads.h"
#include "query/cpu/work.h"

/* About a millisecond of work. */
#define ROWS_PER_TASK 65536
/* Below this, insertion is quicker than partitioning. */
#define INSERTION_ROWS 16

struct selecting {
    const struct goal *goal;
    const struct columns *rows;
    const uint32_t *order;
    LIST(uint32_t) starts; /* of each cell in the order, and then the end */
    uint64_t *rankings;
    struct result *result;
};

static void insertion_sort(uint64_t *keys, size_t begin, size_t end)
{
    for (size_t i = begin + 1; i < end; i++) {
        uint64_t key = keys[i];
        size_t place = i;
        for (; place > begin && keys[place - 1] > key; place--)
            keys[place] = keys[place - 1];
        keys[place] = key;
    }
}

/* Moves the keys below a limit to the front, without a branch on them, and returns where they end. */
static size_t partition(uint64_t *keys, size_t begin, size_t end, uint64_t limit)
{
    for (size_t i = begin; i < end; i++) {
        uint64_t key = keys[i];
        keys[i] = keys[begin];
        keys[begin] = key;
        begin += key < limit;
    }
    return begin;
}

/* Puts the right key at a rank, with none greater before it and none less after. The pivots come from a generator, so
 * that no order of the input is slow. */
static void rank_select(uint64_t *keys, size_t begin, size_t end, size_t rank, uint64_t *random)
{
    while (end - begin > INSERTION_ROWS) {
        *random = *random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
        uint64_t pivot = keys[begin + ((*random >> 32) * (end - begin) >> 32)];
        size_t less = partition(keys, begin, end, pivot);
        if (rank < less) {
            end = less;
        } else if (less > begin) {
            begin = less;
        } else if ((begin = partition(keys, begin, end, pivot + 1)) > rank) {
            return;
        }
    }
    insertion_sort(keys, begin, end);
}

static void cell_select(const struct selecting *selecting, size_t cell, uint64_t *random)
{
    uint64_t *keys = selecting->rankings + selecting->starts.items[cell];
    size_t count = 0, floor = 0, ceiling = 0;

    for (size_t i = selecting->starts.items[cell]; i < selecting->starts.items[cell + 1]; i++) {
        keys[count] = ranking_of(selecting->rows->values[selecting->order[i]]);
        count += keys[count] != RANKING_OF_NAN;
    }
    selecting->result->keys[cell] = selecting->rows->series[selecting->order[selecting->starts.items[cell]]];
    for (uint32_t i = 0; i < selecting->goal->share_count; i++) {
        uint64_t *output = &result_column(selecting->result, i)[cell];
        *output = UNDEFINED_BITS;
        if (count == 0)
            continue;
        /* The last rank that was selected divides the keys, so only one side of it is searched. */
        struct quantile_place place = quantile_place_of(selecting->goal->shares[i], count);
        ceiling = i > 0 && place.below < floor ? floor : count;
        rank_select(keys, place.below < floor ? 0 : floor, ceiling, place.below, random);
        floor = place.below;

        uint64_t above = keys[place.above];
        for (size_t later = place.above + 1; place.above > place.below && later < count; later++)
            above = MIN(above, keys[later]);
        *output = interpolated(ranking_bits(keys[place.below]), ranking_bits(above), place.fraction);
    }
}

/* Takes the cells that start within the task's rows. */
static codec_status task_select(void *context, size_t task, unsigned worker)
{
    const struct selecting *selecting = context;
    const uint32_t *starts = selecting->starts.items;
    size_t cell = 0;
    uint64_t random = task;

    (void)worker;
    for (size_t left = selecting->starts.count; left > 1; left -= left / 2)
        cell += starts[cell + left / 2 - 1] < task * ROWS_PER_TASK ? left / 2 : 0;
    for (; cell < selecting->result->count && starts[cell] < (task + 1) * ROWS_PER_TASK; cell++)
        cell_select(selecting, cell, &random);
    return CODEC_OK;
}

tsdb_status cpu_quantiles(const struct columns *rows, const struct goal *goal, unsigned threads, struct result *result)
{
    uint32_t *order = array_new(rows->count, sizeof *order);
    struct selecting selecting = {goal, rows, order, {0}, array_new(rows->count, sizeof(uint64_t)), result};
    tsdb_status status = order && selecting.rankings ? TSDB_OK : FAIL_NO_MEMORY();

    for (size_t i = 0; status == TSDB_OK && i < rows->count; i++)
        order[i] = (uint32_t)i;
    if (status == TSDB_OK)
        status = cpu_sort_indexes(rows->series, false, order, rows->count, threads);
    for (size_t i = 0; status == TSDB_OK && i <= rows->count; i++) {
        if (i == 0 || i == rows->count || rows->series[order[i]] != rows->series[order[i - 1]])
            status = LIST_PUSH(&selecting.starts, (uint32_t)i);
    }
    if (status == TSDB_OK)
        status = result_allocate(result, goal, selecting.starts.count - 1);
    if (status == TSDB_OK)
        status = parallel_for(threads, rows->count / ROWS_PER_TASK + 1, task_select, &selecting);
    free(selecting.starts.items);
    free(selecting.rankings);
    free(order);
    return status;
}
