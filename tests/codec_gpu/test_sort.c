/* Sorting rows on the CPU gives what qsort does, for every shape of input and any number of threads. */
#include <stdlib.h>

#include "codec_gpu/cpu/sort.h"
#include "codec_gpu/format/series.h"
#include "tests/support/harness.h"

struct row {
    uint64_t series;
    int64_t time;
    uint64_t arrival;
};

enum shape { INTERLEAVED, SEGMENTS, OVERLAPPING, FALLING, SHUFFLED, SPARSE_IDS, SHAPES };

static int by_series_time_and_arrival(const void *left, const void *right)
{
    const struct row *a = left, *b = right;

    if (a->series != b->series)
        return a->series < b->series ? -1 : 1;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return a->arrival < b->arrival ? -1 : 1;
}

static struct row row_make(enum shape shape, uint64_t row, uint64_t series, uint64_t run)
{
    uint32_t number = (uint32_t)((shape == SEGMENTS || shape == OVERLAPPING ? row / run : row) % series);
    int64_t time = (int64_t)row;

    if (shape == OVERLAPPING)
        time = (int64_t)(row / run / series * run / 2 + row % run);
    else if (shape == FALLING)
        time = INT64_MAX - time;
    else if (shape >= SHUFFLED)
        time = INT64_MIN + (int64_t)random_below(run * run);
    if (shape == SPARSE_IDS)
        return (struct row){number % 2 ? UINT64_MAX - number : number, time, row};
    return (struct row){series_key(7 + number / 3, 5 + number % 3), time, row};
}

static void shape_check(enum shape shape, size_t count, unsigned threads)
{
    struct row *expected = calloc(count + 1, sizeof *expected);
    struct columns rows = {.count = count}, sorted;
    uint64_t series = 1 + random_below(UINT64_C(1) << random_below(13));
    uint64_t run = 1 + random_below(UINT64_C(1) << random_below(11));
    size_t capacity = 0, kept = 0;

    assert_non_null(expected);
    assert_ok(columns_reserve(&rows, &capacity, count));
    for (size_t i = 0; i < count; i++) {
        expected[i] = row_make(shape, i, series, run);
        rows.series[i] = expected[i].series;
        rows.times[i] = expected[i].time;
        rows.values[i] = i;
    }
    qsort(expected, count, sizeof *expected, by_series_time_and_arrival);
    assert_ok(cpu_sort_rows(&rows, threads, &sorted));
    for (const struct row *row = expected; row < expected + count; row++) {
        if (row + 1 < expected + count && row[1].series == row->series && row[1].time == row->time)
            continue;
        assert_true(kept < sorted.count && sorted.series[kept] == row->series && sorted.times[kept] == row->time &&
                    sorted.values[kept] == row->arrival);
        kept++;
    }
    assert_int_equal(sorted.count, kept);
    columns_free(&sorted);
    columns_free(&rows);
    free(expected);
}

static void rows_come_out_sorted_and_the_last_duplicate_wins(void **state)
{
    (void)state;
    for (unsigned round = 0; round < test_rounds(100 * SHAPES); round++) {
        random_seed(round);
        shape_check(round % SHAPES, random_below(UINT64_C(1) << random_below(14)), 1);
    }
}

static void threads_share_a_large_sort(void **state)
{
    (void)state;
    for (enum shape shape = 0; shape < SHAPES; shape++) {
        random_seed(shape);
        shape_check(shape, 530001, 3);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_come_out_sorted_and_the_last_duplicate_wins),
        cmocka_unit_test(threads_share_a_large_sort),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
