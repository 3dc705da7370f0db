/* Value filters: their text, their exactness, and every path of a scan under them. */
#include <math.h>
#include <stdio.h>

#include "tests/support/fixture.h"

/* Gives a bit for the time of each point that passes. A read, a count and a listing must agree on them. */
static uint64_t passing_times(const char *filter)
{
    const tsdb_selection selection = {.size = sizeof selection, .value = filter};
    const tsdb_grouping counting = {.size = sizeof counting, .aggregates = "count"};
    struct reader reader = {.db = db};
    uint64_t times = 0, numbers = 0;

    assert_ok(tsdb_read(db, &selection, NULL, &reader.cursor));
    while (reader_next(&reader)) {
        times |= UINT64_C(1) << reader_integer(&reader, 2);
        numbers += !isnan(reader_double(&reader, 3));
    }
    assert_ok(tsdb_aggregate(db, &selection, &counting, &reader.cursor));
    assert_int_equal(reader_next(&reader) ? 1 + reader_integer(&reader, 2) : 0, times ? 1 + numbers : 0);
    tsdb_cursor_close(times ? reader.cursor : NULL);
    assert_ok(tsdb_list_metrics(db, &selection, &reader.cursor));
    assert_int_equal(tsdb_rows_ready(reader.cursor), times != 0);
    tsdb_cursor_close(reader.cursor);
    return times;
}

struct example {
    const char *filter, *passing; /* the second has a 1 for each point that passes */
};

static void examples_check(const struct example *examples, size_t count)
{
    assert_ok(tsdb_commit(db));
    for (const struct example *example = examples; example < examples + count; example++) {
        uint64_t expected = 0;
        for (size_t time = 0; example->passing[time]; time++)
            expected |= (uint64_t)(example->passing[time] == '1') << time;
        if (passing_times(example->filter) != expected)
            fail_msg("%s does not pass just %s", example->filter, example->passing);
    }
}

static void comparisons_are_read_as_people_type_them(void **state)
{
    static const double values[] = {-INFINITY, -999, -0.0, 0, 0.1, 50, 1e30, INFINITY, NAN};
    static const struct example examples[] = {
        {">=0,<50", "001110000"},
        {" >= 0 ,\t< 50 ", "001110000"},
        {"==50", "000001000"},
        {"=-0", "001100000"},
        {"!=0", "110011111"},
        {"<>-999", "101111111"},
        {">0", "000011110"},
        {"<-0.0", "110000000"},
        {"=.1", "000010000"},
        {"=+5E1", "000001000"},
        {"<=1e-1", "111110000"},
        {"=050.", "000001000"},
        {"<inf,>-Inf", "011111100"},
        {">=+Infinity", "000000010"},
        {">inf", "000000000"},
        {"<-inf", "000000000"},
        {"=NaN", "000000001"},
        {"!=nan", "111111110"},
        {"=nan,!=0", "000000001"},
        {"=nan,>0", "000000000"},
        {"!=-999,!=1e+30", "101111011"},
        {">0,!=50,<inf", "000010100"},
        {"<0,>50", "000000000"},
        {"!=-999,>=0,!=-0", "000011110"},
        {">-1,>0,>=0,<=50,<99", "000011000"},
        {"=1000000000000000000000000000000", "000000100"},
    };

    (void)state;
    for (size_t time = 0; time < COUNT_OF(values); time++)
        assert_ok(tsdb_append(db, "t", "m", (int64_t)time, values[time]));
    examples_check(examples, COUNT_OF(examples));
}

static void large_integers_compare_exactly(void **state)
{
    static const int64_t integers[] = {INT64_MIN,        INT64_MIN + 1,          (INT64_C(1) << 53) - 1,
                                       INT64_C(1) << 53, (INT64_C(1) << 53) + 1, INT64_MAX - 1,
                                       INT64_MAX};
    static const struct example examples[] = {
        {"=9007199254740993", "0000100000"},        {"=9007199254740992", "0001000000"},
        {">9007199254740992", "0000111111"},        {"<9007199254740993", "1111000000"},
        {">9007199254740991", "0001111111"},        {"!=9223372036854775807", "1111110111"},
        {">9223372036854775806", "0000001111"},     {"=9223372036854775808", "0000000100"},
        {"<9.223372036854775808e18", "1111111000"}, {">-9223372036854775808", "0111111111"},
        {"<=-9223372036854775809", "0000000000"},   {">=18446744073709551615", "0000000001"},
        {"<18446744073709551616", "1111111111"},    {"=18446744073709551614", "0000000010"},
    };

    (void)state;
    for (size_t time = 0; time < COUNT_OF(integers); time++)
        assert_ok(tsdb_append_int64(db, "t", "m", (int64_t)time, integers[time]));
    assert_ok(tsdb_append(db, "t", "m", 7, 0x1p63));
    assert_ok(tsdb_append_uint64(db, "t", "m", 8, UINT64_MAX - 1));
    assert_ok(tsdb_append_uint64(db, "t", "m", 9, UINT64_MAX));
    examples_check(examples, COUNT_OF(examples));

    assert_ok(
        tsdb_delete(db, &(tsdb_selection){sizeof(tsdb_selection),
                                          .value = ">=9007199254740993,<18446744073709551615,!=9223372036854775807"}));
    examples_check(&(struct example){"!=0", "1111001001"}, 1);
    assert_ok(tsdb_compact(db, NULL, NULL));
    examples_check(&(struct example){"!=0", "1111001001"}, 1);
}

static void bad_text_is_refused_with_its_cause(void **state)
{
    static const char *const cases[][2] = {
        {"", "column 1: expected =, !="},
        {"5", "expected =, !="},
        {">0,", "column 4: expected =, !="},
        {">", "column 2: expected a number"},
        {"=>5", "expected a number"},
        {">1,5", "write numbers as in"},
        {">0 <5", "column 4: expected a comma"},
        {">5x", "expected a comma"},
        {"< nan", "column 3: NaN is neither"},
        {"<1e999", "beyond the range"},
        {"=1e-999", "beyond the range"},
        {">\xff", "not UTF-8"},
        {">0,>0,>0,>0,>0,>0,>0,>0,>0,>0,>0,>0,>0,>0,>0,>0,>0", "up to 16 comparisons"},
    };
    tsdb_selection selection = {.size = sizeof selection};
    tsdb_cursor *cursor;

    (void)state;
    both_append(db, &oracle, "t", "m", 1, 7);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        selection.value = cases[i][0];
        assert_status(tsdb_read(db, &selection, NULL, &cursor), TSDB_INVALID);
        assert_error_says(cases[i][1]);
        assert_status(tsdb_delete(db, &selection), TSDB_INVALID);
    }
    selection.value = ">0";
    assert_status(tsdb_rename(db, &selection, &(tsdb_renaming){sizeof(tsdb_renaming), .tag = "u"}, NULL), TSDB_INVALID);
    assert_error_says("no value filter");
    assert_read_matches(db, &oracle, NULL);
}

/* One segment, so that all of it takes the fused path. Each filter's bounds are values of the series. */
static void every_shape_is_filtered_on_the_fused_path(void **state)
{
    enum { ROWS = 1400 };
    static const char *const formats[] = {">=%.16e", "<%.16e", "!=%.16e", "=%.16e", ">%.16e,<=%.16e", "!=%.16e,<%.16e"};
    static const int64_t widths[] = {0, 0, 1000 * SECOND, 30 * SECOND};
    char filter[64];

    (void)state;
    random_seed(1);
    for (unsigned round = 0; round < test_rounds(10) / 5 + 1; round++) {
        for (unsigned shape = 0; shape < VALUE_SHAPES; shape++) {
            const tsdb_selection selection = {.size = sizeof selection, .value = filter};

            both_delete(db, &oracle, (tsdb_selection){0});
            run_append((struct run){"t", "m", ROWS, 0, 10 * SECOND, random_below(TIME_SHAPES), shape});
            assert_ok(tsdb_commit(db));
            for (size_t i = 0; i < COUNT_OF(formats); i++) {
                const double a = oracle.points.items[random_below(ROWS)].value,
                             b = oracle.points.items[random_below(ROWS)].value;
                (void)snprintf(filter, sizeof filter, formats[i], fmin(fmin(a, b), INFINITY),
                               fmax(fmax(a, b), -INFINITY));
                assert_aggregates_match(db, &oracle, &selection, "none", RANDOM_OF(widths));
            }
            assert_grouping_matches(db, &oracle, &selection, (tsdb_grouping){.aggregates = EVERY_AGGREGATE});
            assert_histogram_matches(db, &oracle, &selection, 50, NULL);
        }
    }
}

static void a_vast_value_that_fails_leaves_a_sum_of_integers_exact(void **state)
{
    enum { ROWS = 1024, LEVELS = 4 };
    const int64_t levels[LEVELS] = {0, (INT64_C(1) << 53) - 1, INT64_C(7000000000000001), INT64_C(5123456789012345)};
    const tsdb_selection selection = {.size = sizeof selection, .value = "!=9.97e36"};
    struct reader reader = {.db = db};
    uint64_t sum = 0;

    (void)state;
    random_seed(1);
    for (int64_t time = 0; time < ROWS; time++) {
        const int64_t level = RANDOM_OF(levels);
        assert_ok(tsdb_append(db, "t", "m", time, level ? (double)level : 9.97e36));
        sum += (uint64_t)level;
    }
    assert_ok(tsdb_commit(db));
    assert_ok(
        tsdb_aggregate(db, &selection, &(tsdb_grouping){sizeof(tsdb_grouping), "sum", .by = "none"}, &reader.cursor));
    assert_true(reader_next(&reader));
    assert_int_equal(tsdb_column_at(reader.cursor, 0)->large->low, sum);
    tsdb_cursor_close(reader.cursor);
}

static void chunks_outside_the_filter_are_not_read(void **state)
{
    enum { COMMITS = 6, ROWS = 100 };
    const tsdb_selection selection = {.size = sizeof selection, .value = ">=250,<260"};

    (void)state;
    for (int64_t row = 0; row < (int64_t)COMMITS * ROWS; row++) {
        both_append(db, &oracle, "t", "m", row, (double)row);
        if (row % ROWS == ROWS - 1)
            assert_ok(tsdb_commit(db));
    }
    const uint64_t before = counters_of(db).chunks_read;
    assert_aggregates_match(db, &oracle, &selection, "none", 0);
    assert_int_equal(counters_of(db).chunks_read, before + 1);
}

static void filtered_queries_check(void)
{
    const tsdb_selection selection = {.size = sizeof selection, .value = "<100"};

    assert_read_matches(db, &oracle, &selection);
    assert_reading_matches(db, &oracle, &selection, (tsdb_reading){.limit = 5});
    assert_reading_matches(db, &oracle, &selection, (tsdb_reading){.flags = TSDB_READ_LATEST});
    assert_series_match(db, &oracle, &selection);
    assert_grouping_matches(db, &oracle, &selection, (tsdb_grouping){.aggregates = EVERY_AGGREGATE});
}

static void a_point_stays_overwritten_when_its_successor_fails(void **state)
{
    (void)state;
    for (int commit = 0; commit < 2; commit++) {
        for (int64_t time = 0; time < 1100; time++) {
            both_append(db, &oracle, "all", "m", time, commit ? 999 : 1);
            if (commit == 0 || time % 7 == 0)
                both_append(db, &oracle, "some", "m", time, commit ? 999 : (double)(time % 50));
        }
        assert_ok(tsdb_commit(db));
    }
    at_each_stage(filtered_queries_check);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        database_test(comparisons_are_read_as_people_type_them),
        database_test(large_integers_compare_exactly),
        database_test(bad_text_is_refused_with_its_cause),
        database_test(every_shape_is_filtered_on_the_fused_path),
        database_test(a_vast_value_that_fails_leaves_a_sum_of_integers_exact),
        database_test(chunks_outside_the_filter_are_not_read),
        database_test(a_point_stays_overwritten_when_its_successor_fails),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
