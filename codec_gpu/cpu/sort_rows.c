/* Sorts rows: groups them by series, keeping their order, and then sorts by time the series that need it. */
#include <string.h>

#include "codec_gpu/cpu/row_groups.h"
#include "codec_gpu/cpu/sort.h"
#include "codec_gpu/cpu/vector_codec.h"
#include "codec_gpu/format/series.h"
#include "codec_gpu/runtime/threads.h"

/* So many rows stay in the second level of cache while they are moved. */
#define BLOCK_ROWS 32768
/* A block has at least this many rows for each possible series, so that it writes whole cache lines of each. */
#define BLOCK_ROWS_PER_SERIES 16
/* Blocks may have as few as this, where threads would otherwise have none. */
#define LEAST_ROWS_PER_SERIES 4
/* About 0.2 ms of work in all steps together, against the cost of starting a thread. */
#define ROWS_PER_THREAD 32768
/* Each series' place is far from the last one's, so it is fetched this many series ahead. */
#define PREFETCH_SERIES 8
/* Beyond so many of a series' rows, the processor fetches ahead by itself. */
#define PREFETCH_ROWS 32U
#define LINE_ROWS 8
/* Rows are prefetched this far ahead in a block's order, which is past the series whose rows share the current cache
 * lines. */
#define PREFETCH_ORDER 256

struct grouping {
    const struct columns *rows;
    struct grouped_rows *grouped;
    unsigned threads;
    size_t blocks;

    struct id_box boxes[MAX_THREADS]; /* one for each thread, and then the first is of all */
    size_t metrics, numbers;          /* the series in the box are numbered from 0, in order */
    uint32_t *places;                 /* by block and number: a count of rows, and then where they go */
    uint32_t *orders;                 /* room for each thread to list a block's rows by series */
    size_t order_words;
};

static codec_status part_box(void *context, size_t part, unsigned worker)
{
    struct grouping *grouping = context;
    const struct columns rows = *grouping->rows;
    size_t begin = part_begin(rows.count, grouping->threads, part);

    (void)worker;
    grouping->boxes[part] =
        cpu_codec()->series_box(rows.series + begin, part_begin(rows.count, grouping->threads, part + 1) - begin);
    return CODEC_OK;
}

/* Whether the ids are dense enough for each possible series to have a counter. */
static bool series_number(struct grouping *grouping)
{
    struct id_box *box = grouping->boxes;

    (void)parallel_for(grouping->threads, grouping->threads, part_box, grouping);
    for (unsigned part = 1; part < grouping->threads; part++)
        *box = id_box_union(*box, grouping->boxes[part]);
    grouping->metrics = (size_t)(box->last_metric - box->first_metric) + 1;
    return !__builtin_mul_overflow((size_t)(box->last_tag - box->first_tag) + 1, grouping->metrics,
                                   &grouping->numbers) &&
           grouping->numbers <= grouping->rows->count;
}

static inline size_t number_of(struct id_box box, size_t metrics, uint64_t series)
{
    return (series_tag(series) - box.first_tag) * metrics + (series_metric(series) - box.first_metric);
}

static codec_status block_tally(void *context, size_t block, unsigned worker)
{
    const struct grouping *grouping = context;
    const struct columns rows = *grouping->rows;
    const struct id_box box = grouping->boxes[0];
    uint32_t *counts = grouping->places + block * grouping->numbers;
    size_t end = part_begin(rows.count, grouping->blocks, block + 1), metrics = grouping->metrics;

    (void)worker;
    memset(counts, 0, grouping->numbers * sizeof *counts);
    for (size_t row = part_begin(rows.count, grouping->blocks, block); row < end; row++)
        counts[number_of(box, metrics, rows.series[row])]++;
    return CODEC_OK;
}

/* Turns the counts of rows into the places where each block writes each series. One further block holds where each
 * series ends. */
static codec_status places_assign(const struct grouping *grouping)
{
    const struct id_box box = grouping->boxes[0];
    size_t numbers = grouping->numbers;
    codec_status status = CODEC_OK;
    uint32_t place = 0;

    for (size_t number = 0; status == CODEC_OK && number < numbers; number++) {
        uint32_t begin = place;
        for (size_t block = 0; block < grouping->blocks; block++) {
            uint32_t count = grouping->places[block * numbers + number];
            grouping->places[block * numbers + number] = place;
            place += count;
        }
        grouping->places[grouping->blocks * numbers + number] = place;
        if (place == begin)
            continue;
        uint64_t series = series_key(box.first_tag + (uint32_t)(number / grouping->metrics),
                                     box.first_metric + (uint32_t)(number % grouping->metrics));
        status = LIST_PUSH(&grouping->grouped->groups, ((struct row_group){series, begin, place}));
    }
    return status;
}

/* Writes series by series. Row by row, interleaved series of equal length would evict each other's cache lines. */
static codec_status block_move(void *context, size_t block, unsigned worker)
{
    const struct grouping *grouping = context;
    const struct columns rows = *grouping->rows;
    const struct grouped_rows grouped = *grouping->grouped;
    const struct id_box box = grouping->boxes[0];
    size_t numbers = grouping->numbers, metrics = grouping->metrics;
    size_t end = part_begin(rows.count, grouping->blocks, block + 1);
    const uint32_t *begins = grouping->places + block * numbers, *ends = begins + numbers;
    uint32_t *next = grouping->orders + worker * grouping->order_words, *order = next + numbers, listed = 0;

    for (size_t number = 0; number < numbers; number++) {
        next[number] = listed;
        listed += ends[number] - begins[number];
    }
    for (size_t row = part_begin(rows.count, grouping->blocks, block); row < end; row++)
        order[next[number_of(box, metrics, rows.series[row])]++] = (uint32_t)row;
    memset(order + listed, 0, PREFETCH_ORDER * sizeof *order);
    for (size_t number = 0; number < numbers; number++) {
        size_t ahead = MIN(number + PREFETCH_SERIES, numbers - 1),
               last = MIN(ends[ahead], begins[ahead] + PREFETCH_ROWS);
        for (size_t row = begins[ahead]; row < last + LINE_ROWS - 1; row += LINE_ROWS) {
            __builtin_prefetch(grouped.times + MIN(row, last), 1);
            __builtin_prefetch(grouped.values + MIN(row, last), 1);
        }
        for (size_t to = begins[number], stop = ends[number]; to < stop; to++, order++) {
            __builtin_prefetch(rows.times + order[PREFETCH_ORDER]);
            __builtin_prefetch(rows.values + order[PREFETCH_ORDER]);
            grouped.times[to] = rows.times[*order];
            grouped.values[to] = rows.values[*order];
        }
    }
    order -= listed;
    for (size_t number = 0; rows.remainders && number < numbers; number++) {
        for (size_t to = begins[number]; to < ends[number]; to++)
            grouped.remainders[to] = rows.remainders[*order++];
    }
    return CODEC_OK;
}

static codec_status group_by_counting(struct grouping *grouping)
{
    size_t count = grouping->rows->count;

    grouping->blocks = MAX(1, count / MAX(BLOCK_ROWS, grouping->numbers * BLOCK_ROWS_PER_SERIES));
    grouping->blocks =
        MAX(grouping->blocks, threads_for(grouping->threads, count, grouping->numbers * LEAST_ROWS_PER_SERIES));
    unsigned threads = threads_for(grouping->threads, grouping->blocks, 1);
    grouping->order_words = grouping->numbers + count / grouping->blocks + 1 + PREFETCH_ORDER;
    grouping->places = array_new((grouping->blocks + 1) * grouping->numbers, sizeof *grouping->places);
    grouping->orders = array_new(threads * grouping->order_words, sizeof *grouping->orders);
    codec_status status = grouping->places && grouping->orders ? CODEC_OK : FAIL_NO_MEMORY();

    if (status == CODEC_OK)
        status = parallel_for(threads, grouping->blocks, block_tally, grouping);
    if (status == CODEC_OK)
        status = places_assign(grouping);
    if (status == CODEC_OK)
        status = parallel_for(threads, grouping->blocks, block_move, grouping);
    free(grouping->places);
    free(grouping->orders);
    return status;
}

static codec_status part_move(void *context, size_t part, unsigned worker)
{
    const struct grouping *grouping = context;
    const struct columns rows = *grouping->rows;
    size_t end = part_begin(rows.count, grouping->threads, part + 1);

    (void)worker;
    for (size_t to = part_begin(rows.count, grouping->threads, part); to < end; to++) {
        grouping->grouped->times[to] = rows.times[grouping->orders[to]];
        grouping->grouped->values[to] = rows.values[grouping->orders[to]];
        if (rows.remainders)
            grouping->grouped->remainders[to] = rows.remainders[grouping->orders[to]];
    }
    return CODEC_OK;
}

static codec_status group_by_sorting(struct grouping *grouping)
{
    const struct columns rows = *grouping->rows;
    uint32_t *order = grouping->orders = array_new(rows.count, sizeof *order);

    if (!order)
        return FAIL_NO_MEMORY();
    for (size_t row = 0; row < rows.count; row++)
        order[row] = (uint32_t)row;
    codec_status status = cpu_sort_indexes(rows.series, false, order, rows.count, grouping->threads);
    for (uint32_t begin = 0, end = 0; status == CODEC_OK && begin < rows.count; begin = end) {
        uint64_t series = rows.series[order[begin]];
        while (end < rows.count && rows.series[order[end]] == series)
            end++;
        status = LIST_PUSH(&grouping->grouped->groups, ((struct row_group){series, begin, end}));
    }
    if (status == CODEC_OK)
        status = parallel_for(grouping->threads, grouping->threads, part_move, grouping);
    free(order);
    return status;
}

codec_status cpu_group_rows(const struct columns *rows, unsigned threads, struct grouped_rows *sorted)
{
    struct grouping grouping = {
        .rows = rows, .grouped = sorted, .threads = threads_for(threads, rows->count, ROWS_PER_THREAD)};

    if (rows->remainders && !(sorted->remainders = array_new(rows->count, sizeof *rows->remainders)))
        return FAIL_NO_MEMORY();
    sorted->count = rows->count;
    codec_status status = series_number(&grouping) ? group_by_counting(&grouping) : group_by_sorting(&grouping);
    return status == CODEC_OK ? row_groups_order_times(sorted, threads) : status;
}

codec_status cpu_sort_rows(const struct columns *rows, unsigned threads, struct columns *sorted)
{
    struct grouped_rows grouped = {.times = array_new(rows->count, sizeof *rows->times),
                                   .values = array_new(rows->count, sizeof *rows->values)};
    codec_status status = grouped.times && grouped.values ? cpu_group_rows(rows, threads, &grouped) : FAIL_NO_MEMORY();

    *sorted = (struct columns){0};
    if (status == CODEC_OK)
        status = row_groups_to_columns(&grouped, threads, sorted);
    grouped_rows_free(&grouped);
    return status;
}
