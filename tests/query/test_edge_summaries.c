/* Aggregates, buckets and bins that time-series stores are known to get wrong. */
#include <float.h>
#include <math.h>

#include "tests/query/edges.h"

/* The result must be these starts of buckets and their values of one aggregate. */
static void assert_buckets_are(tsdb_grouping grouping, const struct sample *expected, size_t count)
{
    struct reader reader = {0};

    grouping.size = sizeof grouping;
    grouping.by = "none";
    assert_ok(tsdb_aggregate(db, NULL, &grouping, &reader.cursor));
    for (size_t i = 0; i < count; i++) {
        assert_true(reader_next(&reader));
        assert_int_equal(reader_integer(&reader, 0), expected[i].second * SECOND);
        assert_true(expected[i].value == (strcmp(grouping.aggregates, "count") == 0 ? (double)reader_integer(&reader, 1)
                                                                                    : reader_double(&reader, 1)));
    }
    assert_false(reader_next(&reader));
}

static void aggregates_skip_nan(void **state)
{
    (void)state;
    samples_write("t", SAMPLES({1, 4}, {2, NAN}, {3, 8}));
    assert_true(aggregate_of("t", "count") == 2 && aggregate_of("t", "mean") == 6);
    assert_true(aggregate_of("t", "min") == 4 && aggregate_of("t", "max") == 8);
    samples_write("only", SAMPLES({1, NAN}));
    assert_true(aggregate_of("only", "count") == 0 && tsdb_is_undefined(aggregate_of("only", "mean")));
}

static void infinities_sum_to_infinity_and_then_to_nan(void **state)
{
    (void)state;
    samples_write("t", SAMPLES({1, 3}, {2, INFINITY}, {3, 5}));
    assert_true(aggregate_of("t", "sum") == INFINITY);
    samples_write("t", SAMPLES({4, -INFINITY}));
    assert_true(isnan(aggregate_of("t", "sum")) && !tsdb_is_undefined(aggregate_of("t", "sum")));
}

static void sums_lose_nothing_to_large_values(void **state)
{
    (void)state;
    for (int64_t high = 0; high < 4; high++) {
        for (int64_t gap = 1; gap < 4; gap++) {
            samples_write("cancelling",
                          SAMPLES({0, 1}, {1, 1}, {2, 1}, {3, 1}, {high, 1e16}, {(high + gap) % 4, -1e16}));
            assert_true(aggregate_of("cancelling", "sum") == 2);
        }
    }
    samples_write("beyond int64", SAMPLES({1, 4e18}, {2, 4e18}, {3, 4e18}));
    assert_true(aggregate_of("beyond int64", "mean") == 4e18 && aggregate_of("beyond int64", "sum") == 1.2e19);
    samples_write("largest", SAMPLES({1, DBL_MAX}, {2, DBL_MAX}, {COMMIT, 0}, {3, -DBL_MAX}));
    assert_true(aggregate_of("largest", "sum") == DBL_MAX && aggregate_of("largest", "mean") == DBL_MAX / 3);
}

static void stddev_ignores_an_offset(void **state)
{
    (void)state;
    samples_write("t", SAMPLES({1, 1000000001}, {2, 1000000002}, {3, 1000000003}));
    assert_true(aggregate_of("t", "stddev") == 1);
}

static void buckets_before_the_epoch_round_down(void **state)
{
    (void)state;
    samples_write("t", SAMPLES({-61, 1}, {-60, 2}, {-1, 4}, {0, 8}));
    assert_buckets_are((tsdb_grouping){.aggregates = "sum", .every = "1m"}, SAMPLES({-120, 1}, {-60, 6}, {0, 8}));
}

static void weeks_start_on_monday(void **state)
{
    const int64_t week = 604800, monday = 1704067200; /* 2024-01-01 */

    (void)state;
    samples_write("t", SAMPLES({monday - 1, 1}, {monday, 2}, {monday + week - 1, 4}));
    assert_buckets_are((tsdb_grouping){.aggregates = "sum", .every = "1w"}, SAMPLES({monday - week, 1}, {monday, 6}));
}

static void the_day_on_which_the_clocks_go_back_has_25_hours(void **state)
{
    const int64_t hour = 3600, midnight = 1698530400; /* 2023-10-29 in Berlin */

    (void)state;
    run_append((struct run){"t", "m", 24 + 25 + 24, midnight * SECOND - DAY, HOUR, TIMES_REGULAR, VALUES_WALK});
    assert_all_comes_back(points_check);
    assert_buckets_are((tsdb_grouping){.aggregates = "count", .every = "1d", .zone = "Europe/Berlin"},
                       SAMPLES({midnight - 24 * hour, 24}, {midnight, 25}, {midnight + 25 * hour, 24}));
}

static void midnight_belongs_to_the_day_that_is_closed_right(void **state)
{
    (void)state;
    samples_write("rain", SAMPLES({86400 - 600, 1}, {86400, 2}));
    assert_buckets_are((tsdb_grouping){.aggregates = "sum", .every = "1d", .closed = "right"}, SAMPLES({0, 3}));
}

static void counters_start_anywhere_and_restart_from_zero(void **state)
{
    (void)state;
    samples_write("new", SAMPLES({0, 8000000}, {10, 8000030}));
    assert_true(aggregate_of("new", "increase") == 30 && aggregate_of("new", "rate") == 3);
    samples_write("restarted", SAMPLES({0, 70}, {1, 90}, {2, 5}, {3, 15}));
    assert_true(aggregate_of("restarted", "increase") == 35);
}

static void a_small_fall_or_one_below_zero_is_no_restart(void **state)
{
    (void)state;
    samples_write("jitter", SAMPLES({0, 42000.50}, {1, 42000.46}, {2, 42000.75}));
    samples_write("negative", SAMPLES({0, -400}, {1, -401}, {2, -402}));
    samples_write("through zero", SAMPLES({0, 5}, {1, -3}));
    samples_write("under an eighth", SAMPLES({0, 80}, {1, 71}));
    samples_write("an eighth", SAMPLES({0, 80}, {1, 70}));
    assert_true(aggregate_of("jitter", "increase") == 0.25 && aggregate_of("negative", "increase") == -2);
    assert_true(aggregate_of("through zero", "increase") == -8 && aggregate_of("under an eighth", "increase") == -9);
    assert_true(aggregate_of("an eighth", "increase") == 70);
}

static void parts_of_a_day_start_at_the_zones_midnight(void **state)
{
    const int64_t hour = 3600, midnight = 1698530400; /* in Berlin, before its clocks go back */

    (void)state;
    samples_write("t", SAMPLES({midnight, 1}, {midnight + 6 * hour, 2}, {midnight + 7 * hour, 4}));
    assert_buckets_are((tsdb_grouping){.aggregates = "sum", .every = "6h", .zone = "Europe/Berlin"},
                       SAMPLES({midnight, 3}, {midnight + 7 * hour, 4}));
    assert_buckets_are((tsdb_grouping){.aggregates = "sum", .every = "1h", .zone = "Asia/Kolkata"},
                       SAMPLES({midnight - 1800, 1}, {midnight + 6 * hour - 1800, 2}, {midnight + 7 * hour - 1800, 4}));
}

static void ties_of_first_and_last_go_by_value(void **state)
{
    (void)state;
    samples_write("b", SAMPLES({1, 5}, {2, 6}));
    samples_write("c", SAMPLES({1, 4}, {2, 7}));
    samples_write("a", SAMPLES({1, 9}, {2, 0}));
    assert_buckets_are((tsdb_grouping){.aggregates = "first", .every = "1m"}, SAMPLES({0, 4}));
    assert_buckets_are((tsdb_grouping){.aggregates = "last", .every = "1m"}, SAMPLES({0, 7}));
}

static void a_value_on_an_edge_starts_its_bin_or_ends_the_last(void **state)
{
    const tsdb_binning binning = {.size = sizeof binning, .bins = 10, .range = (const double[]){0, 1}};
    struct reader reader = {0};

    (void)state;
    samples_write("t", SAMPLES({1, 0}, {2, 0.3}, {3, 1}));
    assert_ok(tsdb_histogram(db, NULL, &binning, &reader.cursor));
    for (size_t bin = 0; bin < binning.bins; bin++) {
        assert_true(reader_next(&reader));
        assert_int_equal(reader_integer(&reader, 2), bin == 0 || bin == 3 || bin == 9);
    }
    assert_false(reader_next(&reader));
}

static void equal_values_fill_one_bin(void **state)
{
    static const double values[] = {0, 7.5, -1e300, DBL_MAX};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        samples_write("t", SAMPLES({1, values[i]}, {2, values[i]}));
        assert_histogram_matches(db, &oracle, NULL, 10, NULL);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        database_test(aggregates_skip_nan),
        database_test(infinities_sum_to_infinity_and_then_to_nan),
        database_test(sums_lose_nothing_to_large_values),
        database_test(stddev_ignores_an_offset),
        database_test(buckets_before_the_epoch_round_down),
        database_test(weeks_start_on_monday),
        database_test(the_day_on_which_the_clocks_go_back_has_25_hours),
        database_test(midnight_belongs_to_the_day_that_is_closed_right),
        database_test(counters_start_anywhere_and_restart_from_zero),
        database_test(a_small_fall_or_one_below_zero_is_no_restart),
        database_test(parts_of_a_day_start_at_the_zones_midnight),
        database_test(ties_of_first_and_last_go_by_value),
        database_test(a_value_on_an_edge_starts_its_bin_or_ends_the_last),
        database_test(equal_values_fill_one_bin),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
