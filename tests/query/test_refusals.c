/* Impossible requests, which must fail before any chunk is read, with a message that names the cause. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/fixture.h"

static const char *const metrics[TSDB_AXES_MAX + 1] = {"a", "b", "c", "d", "e", "f", "g", "h", "i"};
static tsdb_cursor *cursor;

static int points_begin(void **state)
{
    int result = database_begin(state);

    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        run_append((struct run){"t", metrics[i], 1001, 0, SECOND, TIMES_REGULAR, VALUES_WALK});
    assert_ok(tsdb_commit(db));
    return result;
}

static void assert_refused(tsdb_status status, const char *reason)
{
    if (status != TSDB_INVALID)
        fail_msg("the request that should fail with \"%s\" gave %d", reason, status);
    assert_error_says(reason);
    assert_null(cursor);
    assert_int_equal(counters_of(db).chunks_read, 0);
}

static void assert_grouping_refused(const tsdb_selection *selection, tsdb_grouping grouping, const char *reason)
{
    grouping.size = sizeof grouping;
    assert_refused(tsdb_aggregate(db, selection, &grouping, &cursor), reason);
}

static void wrong_selections_are_refused_by_every_query(void **state)
{
    const int64_t early = 1, late = 2;
    const struct {
        tsdb_selection selection;
        const char *reason;
    } cases[] = {
        {{.size = sizeof(tsdb_selection), .from = &late, .to = &early}, "range"},
        {{.size = sizeof(tsdb_selection), .tag_count = 1}, "tag"},
        {{.size = 0}, "size"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tsdb_selection selection = cases[i].selection;
        selection.metrics = metrics;
        selection.metric_count = 2;
        assert_refused(tsdb_read(db, &selection, NULL, &cursor), cases[i].reason);
        assert_refused(tsdb_series(db, &selection, &cursor), cases[i].reason);
        assert_grouping_refused(&selection, (tsdb_grouping){.aggregates = "sum"}, cases[i].reason);
        assert_refused(tsdb_histogram(db, &selection, NULL, &cursor), cases[i].reason);
        assert_refused(tsdb_joint_histogram(db, &selection, NULL, &cursor), cases[i].reason);
    }
    assert_refused(tsdb_read(db, NULL, &(tsdb_reading){.size = sizeof(tsdb_reading), .flags = 1 << 20}, &cursor),
                   "flag");
    assert_refused(tsdb_read(db, NULL, &(tsdb_reading){sizeof(tsdb_reading), .part = 1}, &cursor),
                   "less than its parts");
    assert_refused(tsdb_read(db, NULL, &(tsdb_reading){sizeof(tsdb_reading), .parts = 2}, &cursor), "snapshot");
    assert_refused(
        tsdb_read(db, NULL, &(tsdb_reading){sizeof(tsdb_reading), .flags = TSDB_READ_LATEST, .parts = 1}, &cursor),
        "no flag");
}

static void wrong_groupings_are_refused(void **state)
{
    static const struct {
        tsdb_grouping grouping;
        const char *reason;
    } cases[] = {
        {{.aggregates = NULL}, "aggregate"},
        {{.aggregates = "sum,avg"}, "\"avg\""},
        {{.aggregates = "sum,"}, "aggregate"},
        {{.aggregates = "sum,sum"}, "twice"},
        {{.aggregates = "sum,count", .by = "count"}, "count would name two columns"},
        {{.aggregates = "p101"}, "p101"},
        {{.aggregates = "p100.01"}, "p100.01"},
        {{.aggregates = "p-1"}, "p-1"},
        {{.aggregates = "pnan"}, "pnan"},
        {{.aggregates = "p"}, "\"p\""},
        {{.aggregates = "sum", .by = "tag,none"}, "none"},
        {{.aggregates = "sum", .by = "dc,dc"}, "twice"},
        {{.aggregates = "sum", .by = "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q"}, "16"},
        {{.aggregates = "sum", .every = "0s"}, "from 1 ns"},
        {{.aggregates = "sum", .every = "99999999999999999999s"}, "292 years"},
        {{.aggregates = "sum", .every = "293y"}, "292 years"},
        {{.aggregates = "sum", .every = "5"}, "not a bucket length"},
        {{.aggregates = "sum", .every = "-1h"}, "not a bucket length"},
        {{.aggregates = "sum", .every = "1d", .zone = "Mars/Olympus"}, "Mars/Olympus"},
        {{.aggregates = "sum", .zone = "Mars/Olympus"}, "Mars/Olympus"},
        {{.aggregates = "sum", .closed = "both"}, "\"both\""},
        {{.aggregates = "sum", .every = "1h", .fill = "spline"}, "\"spline\""},
        {{.aggregates = "sum", .fill = "zero"}, "without time buckets"},
        {{.aggregates = "sum", .offset = "6h"}, "give one of those"},
        {{.aggregates = "sum", .width = 5, .offset = "6h"}, "give one of those"},
        {{.aggregates = "sum", .every = "1d", .offset = "06:00"}, "not an offset"},
        {{.aggregates = "sum", .every = "1d", .offset = "-"}, "not an offset"},
        {{.aggregates = "sum", .every = "1d", .offset = "1mo"}, "needs buckets of months"},
        {{.aggregates = "sum", .every = "1y", .offset = "200y100y"}, "292 years"},
        {{.aggregates = "sum", .every = "1y", .offset = "106751d24h"}, "292 years"},
        {{.aggregates = "sum", .cycle = "day"}, "unknown cycle \"day\""},
        {{.aggregates = "sum", .cycle = "hour,"}, "unknown cycle"},
        {{.aggregates = "sum", .cycle = "hour, month ,hour"}, "twice"},
        {{.aggregates = "sum", .cycle = "hour", .every = "1d"}, "takes the place"},
        {{.aggregates = "sum", .cycle = "weekday,hour", .offset = "6h"}, "shorter than 1h"},
        {{.aggregates = "sum", .cycle = "month", .offset = "9mo"}, "shorter than 28d"},
        {{.aggregates = "sum", .cycle = "hour", .fill = "zero"}, "a cycle has none"},
        {{.aggregates = "sum", .cycle = "hour", .by = "hour"}, "two columns"},
        {{.aggregates = "rate", .cycle = "hour", .by = "metric"}, "single series"},
        {{.aggregates = "sum", .every = "1h", .fill_limit = "2h"}, "needs a fill"},
        {{.aggregates = "sum", .every = "1h", .fill = "zero", .fill_limit = "2"}, "not a fill limit"},
        {{.aggregates = "sum", .every = "1h", .fill = "zero", .fill_limit = "-2h"}, "negative"},
    };
    char list[TSDB_AGGREGATES_MAX * 8] = "sum";

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_grouping_refused(NULL, cases[i].grouping, cases[i].reason);
    for (int i = 0; i < TSDB_AGGREGATES_MAX; i++)
        (void)snprintf(list + strlen(list), sizeof list - strlen(list), ",p%d.%d", i / 2, i % 2);
    assert_grouping_refused(NULL, (tsdb_grouping){.aggregates = list}, "128");
}

static void a_fill_of_a_million_million_buckets_is_refused(void **state)
{
    const tsdb_grouping grouping = {.size = sizeof grouping, .aggregates = "sum", .every = "1ns", .fill = "zero"};
    const int64_t bounds[][2] = {{0, 1000 * SECOND}, {0, TSDB_FILL_MAX + 1}, {INT64_MIN, INT64_MAX}};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        const tsdb_selection selection = {.size = sizeof selection, .from = bounds[i], .to = bounds[i] + 1};
        assert_grouping_refused(&selection, grouping, "1000000000");
    }
    /* Without bounds, the points decide. */
    assert_status(tsdb_aggregate(db, NULL, &grouping, &cursor), TSDB_INVALID);
    assert_error_says("1000000000");
}

static void assert_joint_refused(size_t axes, tsdb_joint_binning binning, const char *reason)
{
    const tsdb_selection selection = {.size = sizeof selection, .metrics = metrics, .metric_count = axes};

    binning.size = sizeof binning;
    assert_refused(tsdb_joint_histogram(db, &selection, &binning, &cursor), reason);
}

static void wrong_axes_are_refused(void **state)
{
    const struct {
        tsdb_binning binning;
        const char *reason;
    } cases[] = {
        {{.bins = TSDB_BINS_MAX + 1}, "1000000"},
        {{.range = (const double[]){1, 1}}, "range"},
        {{.range = (const double[]){2, 1}}, "range"},
        {{.range = (const double[]){0, NAN}}, "range"},
        {{.range = (const double[]){0, INFINITY}}, "range"},
        {{.every = "soon"}, "not a bucket length"},
        {{.every = "1d", .zone = "Mars/Olympus"}, "Mars/Olympus"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tsdb_binning binning = cases[i].binning;
        const size_t bins[] = {2, binning.bins};
        const double ranges[] = {0, 1, binning.range ? binning.range[0] : NAN, binning.range ? binning.range[1] : NAN};

        binning.size = sizeof binning;
        assert_refused(tsdb_histogram(db, NULL, &binning, &cursor), cases[i].reason);
        assert_joint_refused(
            2, (tsdb_joint_binning){.bins = bins, .ranges = ranges, .every = binning.every, .zone = binning.zone},
            cases[i].reason);
    }
}

static void a_joint_histogram_needs_two_to_eight_metrics(void **state)
{
    const tsdb_selection same = {.size = sizeof same, .metrics = (const char *[]){"a", "a"}, .metric_count = 2};

    (void)state;
    assert_refused(tsdb_joint_histogram(db, &same, NULL, &cursor), "twice");
    assert_refused(tsdb_joint_histogram(db, NULL, NULL, &cursor), "metrics");
    assert_joint_refused(1, (tsdb_joint_binning){0}, "2 to 8");
    assert_joint_refused(TSDB_AXES_MAX + 1, (tsdb_joint_binning){0}, "2 to 8");
}

static void cells_beyond_64_bits_are_refused(void **state)
{
    (void)state;
    assert_joint_refused(
        8, (tsdb_joint_binning){.bins = (const size_t[]){1000, 1000, 1000, 1000, 1000, 1000, 1000, 1000}}, "2^64");
    assert_joint_refused(4, (tsdb_joint_binning){.bins = (const size_t[]){65536, 65536, 65536, 65536}}, "2^64");
}

static void only_histograms_have_axes(void **state)
{
    size_t bins;
    double range[2];
    uint64_t outside[3] = {1, 1, 1};
    tsdb_cursor *histogram, *points;

    (void)state;
    assert_ok(tsdb_histogram(db, NULL, NULL, &histogram));
    assert_ok(tsdb_read(db, NULL, NULL, &points));
    assert_true(tsdb_histogram_axis(histogram, 1, &bins, range) != TSDB_OK);
    assert_true(tsdb_histogram_axis(points, 0, &bins, range) != TSDB_OK);
    tsdb_histogram_outside(points, &outside[0], &outside[1], &outside[2]);
    assert_int_equal(outside[0] | outside[1] | outside[2], 0);
    tsdb_cursor_close(points);
    tsdb_cursor_close(histogram);
}

#define points_test(test) cmocka_unit_test_setup_teardown(test, points_begin, database_end)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        points_test(wrong_selections_are_refused_by_every_query),
        points_test(wrong_groupings_are_refused),
        points_test(a_fill_of_a_million_million_buckets_is_refused),
        points_test(wrong_axes_are_refused),
        points_test(a_joint_histogram_needs_two_to_eight_metrics),
        points_test(cells_beyond_64_bits_are_refused),
        points_test(only_histograms_have_axes),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
