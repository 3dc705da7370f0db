/* Sorts each group of rows by time, by merging its ascending runs. A group that is already in order costs one look at
 * its times. */
#include "codec_gpu/cpu/row_groups.h"

#include <string.h>

#include "codec_gpu/runtime/inline.h"
#include "codec_gpu/runtime/threads.h"

/* Small enough to share the rows evenly. */
#define ROWS_PER_TASK 32768
/* About 0.1 ms of looking at times or writing keys, against the cost of starting a thread. */
#define ROWS_PER_THREAD 131072
/* A group of several rows may need merging, which takes as long as looking at about this many times. */
#define ROWS_PER_GROUP 32
/* The most runs that wait to be merged. Each stands for a different power of two of the group's runs. */
#define MOST_WAITING 34

struct point {
    int64_t time;
    uint64_t value;
    int64_t remainder;
};

typedef LIST(struct point) point_list;

struct ordering {
    const struct grouped_rows *rows;
    uint32_t *firsts; /* each task's first group, found before any group shrinks */
    point_list spares[MAX_THREADS];
};

size_t row_groups_seek(const struct grouped_rows *rows, size_t row)
{
    size_t low = 0, high = rows->groups.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (rows->groups.items[middle].end <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void rows_move(const struct grouped_rows *rows, size_t to, size_t from, size_t count)
{
    memmove(rows->times + to, rows->times + from, count * sizeof *rows->times);
    memmove(rows->values + to, rows->values + from, count * sizeof *rows->values);
    if (rows->remainders)
        memmove(rows->remainders + to, rows->remainders + from, count * sizeof *rows->remainders);
}

/* Merges a strictly ascending run into an earlier one. The result may extend as far as the later run's end. */
static codec_status runs_merge(const struct grouped_rows *rows, struct row_group *earlier, struct row_group later,
                               point_list *spare)
{
    int64_t *times = rows->times, *remainders = rows->remainders;
    uint64_t *values = rows->values;
    size_t to = earlier->end, left = 0, right = later.begin;

    while (to > earlier->begin && times[to - 1] >= times[right])
        to--;
    size_t overlap = earlier->end - to;
    if (LIST_RESERVE(spare, overlap) != CODEC_OK)
        return CODEC_NO_MEMORY;
    struct point *aside = spare->items;
    for (size_t i = 0; i < overlap; i++)
        aside[i] = (struct point){times[to + i], values[to + i], remainder_at(remainders, to + i)};

    for (; left < overlap && right < later.end; to++) {
        struct point old = aside[left], new = {times[right], values[right], 0};
        uint64_t takes_old = old.time < new.time;
        times[to] = MIN(old.time, new.time);
        values[to] = new.value ^ ((old.value ^ new.value) & -takes_old);
        if (remainders)
            remainders[to] = takes_old ? old.remainder : remainders[right];
        left += old.time <= new.time;
        right += !takes_old;
    }
    for (; left < overlap; left++, to++) {
        times[to] = aside[left].time;
        values[to] = aside[left].value;
        if (remainders)
            remainders[to] = aside[left].remainder;
    }
    if (to < right)
        rows_move(rows, to, right, later.end - right);
    earlier->end = (uint32_t)(to + later.end - right);
    return CODEC_OK;
}

static codec_status group_order(const struct grouped_rows *rows, struct row_group *group, point_list *spare)
{
    const int64_t *times = rows->times;
    struct row_group waiting[MOST_WAITING] = {*group};
    size_t depth = 0, end = group->end;
    codec_status status = CODEC_OK;

    for (size_t row = group->begin, runs = 1; status == CODEC_OK && row < end; runs++) {
        size_t begin = row++;
        while (row < end && times[row] > times[row - 1])
            row++;
        waiting[depth++] = (struct row_group){group->key, (uint32_t)begin, (uint32_t)row};
        /* Runs are merged in the pattern of a binary counter's carries, which keeps the two sides of each merge alike
         * in size. */
        for (size_t carry = runs; status == CODEC_OK && depth > 1 && (carry % 2 == 0 || row == end); carry /= 2) {
            depth--;
            status = runs_merge(rows, &waiting[depth - 1], waiting[depth], spare);
        }
    }
    group->end = waiting[0].end;
    return status;
}

static codec_status task_order(void *context, size_t task, unsigned worker)
{
    struct ordering *ordering = context;
    codec_status status = CODEC_OK;

    for (size_t i = ordering->firsts[task]; status == CODEC_OK && i < ordering->firsts[task + 1]; i++) {
        struct row_group *group = &ordering->rows->groups.items[i];
        if (group->end - group->begin > 1)
            status = group_order(ordering->rows, group, &ordering->spares[worker]);
    }
    return status;
}

codec_status row_groups_order_times(struct grouped_rows *rows, unsigned threads)
{
    size_t tasks = rows->count / ROWS_PER_TASK + 1;
    struct ordering ordering = {.rows = rows, .firsts = array_new(tasks + 1, sizeof *ordering.firsts)};

    if (!ordering.firsts)
        return FAIL_NO_MEMORY();
    for (size_t task = 0; task <= tasks; task++)
        ordering.firsts[task] = (uint32_t)row_groups_seek(rows, task * ROWS_PER_TASK);

    size_t work = rows->count + ROWS_PER_GROUP * MIN(rows->groups.count, rows->count - rows->groups.count);
    codec_status status = parallel_for(threads_for(threads, work, ROWS_PER_THREAD), tasks, task_order, &ordering);
    for (unsigned worker = 0; worker < MAX_THREADS; worker++)
        free(ordering.spares[worker].items);
    free(ordering.firsts);
    return status;
}

void row_groups_close_gaps(struct grouped_rows *rows)
{
    uint32_t to = 0;

    for (size_t i = 0; i < rows->groups.count; i++) {
        struct row_group *group = &rows->groups.items[i];
        uint32_t length = group->end - group->begin;
        if (to < group->begin) {
            rows_move(rows, to, group->begin, length);
            *group = (struct row_group){group->key, to, to + length};
        }
        to += length;
    }
    rows->count = to;
}

struct keying {
    const struct grouped_rows *rows;
    uint64_t *keys;
    size_t parts;
};

static codec_status keys_write(void *context, size_t part, unsigned worker)
{
    const struct keying keying = *(const struct keying *)context;
    size_t row = part_begin(keying.rows->count, keying.parts, part);
    size_t end = part_begin(keying.rows->count, keying.parts, part + 1);

    (void)worker;
    for (size_t i = row_groups_seek(keying.rows, row); row < end; i++) {
        const struct row_group group = keying.rows->groups.items[i];
        for (size_t stop = MIN(end, group.end); row < stop; row++)
            keying.keys[row] = group.key;
    }
    return CODEC_OK;
}

codec_status row_groups_to_columns(struct grouped_rows *rows, unsigned threads, struct columns *columns)
{
    row_groups_close_gaps(rows);
    struct keying keying = {rows, array_new(rows->count, sizeof *keying.keys),
                            threads_for(threads, rows->count, ROWS_PER_THREAD)};

    if (!keying.keys)
        return FAIL_NO_MEMORY();
    (void)parallel_for(threads, keying.parts, keys_write, &keying);
    *columns = (struct columns){keying.keys, rows->times, rows->values, rows->count, rows->remainders};
    free(rows->groups.items);
    *rows = (struct grouped_rows){0};
    return CODEC_OK;
}

void grouped_rows_free(struct grouped_rows *rows)
{
    free(rows->times);
    free(rows->values);
    free(rows->remainders);
    free(rows->groups.items);
    *rows = (struct grouped_rows){0};
}
