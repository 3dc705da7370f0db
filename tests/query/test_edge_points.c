/* Times, names and values that time-series stores are known to lose or confuse. */
#include <math.h>
#include <stdio.h>

#include "codec_gpu/format/mapping.h"
#include "tests/query/edges.h"

static void times_that_cross_a_high_word_come_back(void **state)
{
    (void)state;
    for (int64_t i = 0; i < 10000; i++)
        both_append(db, &oracle, "t", "m", INT64_C(21474830000) + i, (double)i);
    assert_all_comes_back(points_check);
}

static void the_ends_of_time_come_back_in_order(void **state)
{
    static const int64_t times[] = {-1, 0, INT64_MIN, INT64_MAX}, widths[] = {1, 3, SECOND, INT64_MAX};
    static const char *const lengths[] = {"1y", "292y", "100000h", "1w", "1ns", "2ns", NULL};
    static const char *const fills[] = {"previous", "zero", "linear"};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(times); i++)
        both_append(db, &oracle, "t", "m", times[i], (double)i);
    assert_all_comes_back(points_check);
    for (size_t i = 0; i < COUNT_OF(times); i++) /* More series make the cells' keys pass 64 bits. */
        both_append(db, &oracle, i % 2 ? "u" : "v", "m", times[i], 1);
    assert_all_comes_back(points_check);
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        assert_aggregates_match(db, &oracle, NULL, "tag", widths[i]);
    for (size_t i = 0; i < 2 * COUNT_OF(lengths); i++)
        assert_grouping_matches(db, &oracle, NULL,
                                (tsdb_grouping){.aggregates = EVERY_AGGREGATE,
                                                .every = lengths[i / 2],
                                                .zone = "Europe/Berlin",
                                                .closed = i % 2 ? "right" : "left",
                                                .fill = i / 2 < COUNT_OF(fills) ? fills[i / 2] : NULL});
}

static void no_two_of_many_series_merge(void **state)
{
    enum { TAGS = 70000, METRICS = 300 };
    static char names[TAGS][8];

    (void)state;
    for (unsigned i = 0; i < TAGS; i++)
        (void)snprintf(names[i], sizeof names[i], "n%u", i);
    for (unsigned i = 0; i < TAGS; i++) { /* Ids that are equal in their low 8 or 16 bits meet at one time. */
        both_append(db, &oracle, names[i], names[i % METRICS], 0, i);
        both_append(db, &oracle, names[i], names[(i % 65536 + 256) % METRICS], 0, -(double)i);
        if (i == TAGS / 2)
            assert_ok(tsdb_commit(db));
    }
    assert_all_comes_back(names_check);
    assert_aggregates_match(db, &oracle, NULL, "tag,metric", 0);
}

static void long_and_odd_names_are_kept_exactly(void **state)
{
    enum { BYTES = 800 };
    static char tags[2][BYTES + 1];

    (void)state;
    /* A label set ends in a quote and a brace, so these differ in the last byte that can. */
    for (int i = 0; i < 2; i++) {
        assert_int_equal(snprintf(tags[i], sizeof tags[i], "{path=\"%0*d\"}", BYTES - (int)strlen("{path=\"\"}"), i),
                         BYTES);
        both_append(db, &oracle, tags[i], "m", 0, i);
    }
    both_append(db, &oracle, "E:\\", "m", 0, 2);
    both_append(db, &oracle, "E:", "m", 0, 3);
    assert_all_comes_back(names_check);
    assert_int_equal(stats_of(db).series, 4);

    both_delete(db, &oracle, (tsdb_selection){.tags = (const char *[]){tags[1], "E:\\"}, .tag_count = 2});
    at_each_stage(names_check);
    assert_int_equal(stats_of(db).series, 2);
}

static void runs_around_the_sizes_of_blocks_and_vectors_come_back(void **state)
{
    static const char *const sizes[] = {"1", "31", "32", "33", "1023", "1024", "1025"};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        for (int64_t row = strtol(sizes[i], NULL, 10); row > 0; row--)
            both_append(db, &oracle, sizes[i], "m", row * SECOND, (double)random_below(1000) / 10);
    }
    assert_all_comes_back(points_check);
}

static void unusual_values_come_back_bit_for_bit(void **state)
{
    (void)state;
    samples_write("mixed", SAMPLES({1, 0.25}, {2, INFINITY}, {3, 7.125}, {4, 1e19}, {5, 5e-324}));
    samples_write("zeros", SAMPLES({1, 0.0}, {2, -0.0}, {3, 0.0}));
    samples_write("stale", SAMPLES({1, bits_double(STALE_BITS)}));
    assert_true(signbit(aggregate_of("zeros", "min")) && !signbit(aggregate_of("zeros", "max")));
}

static void a_later_commit_overwrites_a_point(void **state)
{
    (void)state;
    samples_write("t", SAMPLES({50, 4}, {COMMIT, 0}, {20, 1}, {50, 9}));
    assert_true(aggregate_of("t", "count") == 2 && aggregate_of("t", "sum") == 10 && aggregate_of("t", "max") == 9);
}

static void late_points_take_their_place_in_time(void **state)
{
    static const struct sample expected[] = {{5, 2}, {10, 1}, {900000, 3}};
    struct reader reader = {0};

    (void)state;
    samples_write("t", SAMPLES({900000, 3}, {COMMIT, 0}, {10, 1}, {5, 2}));
    assert_ok(tsdb_read(db, NULL, NULL, &reader.cursor));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_true(reader_next(&reader));
        assert_true(reader_integer(&reader, 2) == expected[i].second * SECOND &&
                    reader_double(&reader, 3) == expected[i].value);
    }
    assert_false(reader_next(&reader));
    assert_true(aggregate_of("t", "first") == 2 && aggregate_of("t", "last") == 3);
}

static void the_latest_points_leave_out_series_that_have_ended(void **state)
{
    const double stale = bits_double(STALE_BITS);
    const int64_t to = 2 * SECOND;

    (void)state;
    samples_write("a ended", SAMPLES({1, 1}, {2, stale}));
    samples_write("b came back", SAMPLES({1, stale}, {2, 2}));
    samples_write("c ended", SAMPLES({3, stale}));
    samples_write("d unknown", SAMPLES({1, 1}, {2, NAN}));
    struct reader reader = {.db = db};
    assert_ok(tsdb_read(db, NULL, &(tsdb_reading){sizeof(tsdb_reading), 2, .flags = TSDB_READ_LATEST}, &reader.cursor));
    assert_next_point_is(&reader, &(struct point){"b came back", "m", 2 * SECOND, 2, 0});
    assert_next_point_is(&reader, &(struct point){"d unknown", "m", 2 * SECOND, NAN, 0});
    assert_false(reader_next(&reader));
    assert_reading_matches(db, &oracle, &(tsdb_selection){sizeof(tsdb_selection), .to = &to},
                           (tsdb_reading){.flags = TSDB_READ_LATEST});
}

static uint64_t points_selected(tsdb_selection selection)
{
    struct reader reader = {0};
    uint64_t points = 0;

    selection.size = sizeof selection;
    assert_ok(tsdb_series(db, &selection, &reader.cursor));
    while (reader_next(&reader))
        points += (uint64_t)reader_integer(&reader, 2);
    return points;
}

static const char *const glob_like[] = {"web*", "a[1]"};

static void globs_check(void)
{
    for (size_t i = 0; i < COUNT_OF(glob_like); i++) {
        size_t count = 0;
        assert_int_equal(points_selected((tsdb_selection){.tags = &glob_like[i], .tag_count = 1}), 2 - i);
        assert_int_equal(points_selected((tsdb_selection){.metrics = &glob_like[i], .metric_count = 1}), 2 - i);
        assert_ok(tsdb_find(db, TSDB_TAG, glob_like[i], NULL, 0, &count));
        /* A tag matches itself until upkeep removes its name. */
        bool is_stored = tsdb_lookup(db, TSDB_TAG, glob_like[i], &(uint32_t){0}) == TSDB_OK;
        assert_int_equal(count, i == 0 ? 2 + is_stored : 1);
    }
    both_delete(db, &oracle, (tsdb_selection){.tags = glob_like, .tag_count = 2});
    both_delete(db, &oracle, (tsdb_selection){.metrics = glob_like, .metric_count = 2});
    assert_read_matches(db, &oracle, NULL);
}

static void a_name_without_points_is_a_glob_to_queries_and_not_to_deletes(void **state)
{
    static const char *const others[] = {"web1", "web2", "a1"};
    const int64_t middle = 1500;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        both_append(db, &oracle, others[i], others[i], 0, 1);
    for (int64_t time = 0; time < 2 * middle; time++)
        both_append(db, &oracle, "web*", "web*", time, 1);
    both_append(db, &oracle, "a[1]", "a[1]", 0, 1);
    both_delete(db, &oracle, (tsdb_selection){.tags = glob_like, .tag_count = 2, .to = &middle});
    assert_int_equal(points_selected((tsdb_selection){.tags = glob_like, .tag_count = 1}), middle);
    assert_int_equal(points_selected((tsdb_selection){.tags = glob_like, .tag_count = 1, .to = &middle}), 0);
    both_delete(db, &oracle, (tsdb_selection){.metrics = glob_like, .metric_count = 1, .from = &middle});
    at_each_stage(globs_check);
}

static void a_joint_histogram_takes_globs_for_its_tags(void **state)
{
    const tsdb_selection selection = {sizeof selection, glob_like, 1, (const char *[]){"x", "y?"}, .metric_count = 2};
    struct reader reader = {0};

    (void)state;
    both_append(db, &oracle, "web1", "x", 0, 1);
    both_append(db, &oracle, "web1", "y?", 0, 1);
    assert_ok(tsdb_commit(db));
    assert_ok(tsdb_joint_histogram(db, &selection, NULL, &reader.cursor));
    assert_true(reader_next(&reader) && reader_integer(&reader, 4) == 1);
    assert_false(reader_next(&reader));
}

static void every_spelling_of_a_label_set_is_one_series(void **state)
{
    static const char *const spellings[] = {"{host=\"a\",dev=\"b\"}", "{dev=\"b\", host=\"a\"}",
                                            "{dev=\"b\",host=\"a\"}", " { 'host' = `a` , none='', dev=\"\\x62\", } "};
    const char *glob = "{host=\"*\", dev=\"b\"}";

    (void)state;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        for (int64_t time = (int64_t)i; time <= (int64_t)i + 1; time++) {
            assert_ok(tsdb_append(db, spellings[i], "m", time, (double)i));
            oracle_add(&oracle, spellings[2], "m", time, (double)i);
        }
    }
    assert_all_comes_back(points_check);
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_int_equal(points_selected((tsdb_selection){.tags = &spellings[i], .tag_count = 1, .match = "dev='b'"}),
                         5);
    assert_int_equal(points_selected((tsdb_selection){.tags = &glob, .tag_count = 1}), 5);
}

static void a_rollback_discards_what_waits_in_memory_and_on_disk(void **state)
{
    (void)state;
    database_reopen((tsdb_options){.memory_bytes = LEAST_MEMORY});
    both_append(db, &oracle, "t", "m", 0, 1);
    assert_ok(tsdb_commit(db));
    for (int64_t time = 0; time < 5000; time++)
        assert_ok(tsdb_append(db, time < 4999 ? "t" : "new", "m", time, 2));
    assert_ok(tsdb_rollback(db));
    both_append(db, &oracle, "new", "m", 1, 3);
    at_each_stage(points_check);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        database_test(times_that_cross_a_high_word_come_back),
        database_test(the_ends_of_time_come_back_in_order),
        database_test(no_two_of_many_series_merge),
        database_test(long_and_odd_names_are_kept_exactly),
        database_test(runs_around_the_sizes_of_blocks_and_vectors_come_back),
        database_test(unusual_values_come_back_bit_for_bit),
        database_test(a_later_commit_overwrites_a_point),
        database_test(late_points_take_their_place_in_time),
        database_test(the_latest_points_leave_out_series_that_have_ended),
        database_test(a_name_without_points_is_a_glob_to_queries_and_not_to_deletes),
        database_test(a_joint_histogram_takes_globs_for_its_tags),
        database_test(every_spelling_of_a_label_set_is_one_series),
        database_test(a_rollback_discards_what_waits_in_memory_and_on_disk),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
