/* Each aggregate, key, kind of bucket and fill, on data that is laid out to reach its difficult cases. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/fixture.h"

static const char *const hosts[] = {"{dc=\"b\",host=\"web\"}",
                                    "{dc=\"a\",host=\"web2\"}",
                                    "plain",
                                    "{dc=\"a\",host=\"web\"}",
                                    "{host=\"db\"}",
                                    "{dc=\"ab\"}",
                                    "{dc=\"a\",host=\"w\",z=\"1\"}"};

static void assert_matches(const tsdb_selection *selection, const char *aggregates, const char *by, const char *every)
{
    assert_grouping_matches(db, &oracle, selection,
                            (tsdb_grouping){.aggregates = aggregates, .by = by, .every = every});
}

static void shapes_check(void)
{
    /* What is asked for decides how a vector is reduced, so each kind also comes alone. */
    static const char *const lists[] = {"stddev", "last,first", "increase",      "rate,max", "p95",
                                        "count",  "integral",   "circular_mean", "delta"};
    const int64_t from = 995 * SECOND, to = 20001 * SECOND;
    const tsdb_selection part = {.size = sizeof part, .from = &from, .to = &to};

    assert_matches(NULL, EVERY_AGGREGATE, "tag", NULL);
    assert_matches(&part, EVERY_AGGREGATE, "tag", "10m");
    assert_matches(&part, EVERY_AGGREGATE, "metric", "25s");
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        assert_matches(i % 2 ? &part : NULL, lists[i], "tag", i % 3 ? "1h" : NULL);
}

/* One segment, so that its full vectors take the fused path. */
static void every_aggregate_holds_for_every_shape(void **state)
{
    static char tags[VALUE_SHAPES][8];

    (void)state;
    for (unsigned shape = 0; shape < VALUE_SHAPES; shape++) {
        (void)snprintf(tags[shape], sizeof tags[shape], "t%u", shape);
        run_append((struct run){tags[shape], shape < VALUES_HUGE ? "tame" : "wild", 2200 - shape, 0, 10 * SECOND,
                                shape % TIME_SHAPES, shape});
    }
    at_each_budget(shapes_check);
}

static void repairs_check(void)
{
    static const double range[] = {-50, 50};

    assert_matches(NULL, "count,sum,min,max", "tag,metric", NULL);
    assert_matches(NULL, "count,sum,min,max", "tag,metric", "333s");
    assert_histogram_matches(db, &oracle, NULL, 100, range);
}

/* A scan that reduces a stream's sums must leave out those of the rows that were repaired or overwritten. */
static void repaired_and_overwritten_rows_count_as_they_read(void **state)
{
    enum { ROWS = 1400 };
    static const enum value_shape shapes[] = {VALUES_CONSTANT, VALUES_GUSTY_WALK, VALUES_STAIRS,
                                              VALUES_WIDENED,  VALUES_RESCALED,   VALUES_RATIOS,
                                              VALUES_MEANS,    VALUES_PRINTED,    VALUES_CONVERTER};
    static const char *const tags[] = {"a", "b", "c", "d", "e", "f", "g", "h", "i"};
    static const double strays[] = {NAN, -0.0, 1e300, -1e300, 0.1234567890123456};
    double values[ROWS];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        values_fill(shapes[i], values, ROWS);
        for (int64_t row = 0; row < ROWS; row++) {
            const double near = row % 97 ? values[row] : nextafter(values[row], row % 2 ? INFINITY : -INFINITY);
            both_append(db, &oracle, tags[i], "sound", row * SECOND, values[row]);
            both_append(db, &oracle, tags[i], "corrected", row * SECOND, near);
            both_append(db, &oracle, tags[i], "replaced", row * SECOND, row % 151 ? near : RANDOM_OF(strays));
        }
    }
    assert_ok(tsdb_commit(db));
    repairs_check();
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        for (int64_t row = 0; row < ROWS; row += row < 70 || row >= ROWS - 100 ? 1 : 61) {
            both_append(db, &oracle, tags[i], "sound", row * SECOND, NAN);
            if (row % 300 == 0)
                both_append(db, &oracle, tags[i], "replaced", row * SECOND, NAN);
        }
    }
    assert_ok(tsdb_commit(db));
    repairs_check();
}

static void counters_check(void)
{
    static const char *const lengths[] = {NULL, "1s", "7s", "1024s", "1h"};
    const int64_t from = 1023 * SECOND, to = 5121 * SECOND;
    const tsdb_selection part = {.size = sizeof part, .from = &from, .to = &to};

    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        assert_matches(NULL, "increase,rate,first,last,delta,integral", "tag", lengths[i]);
        assert_matches(&part, "rate,increase,integral,delta", "none", lengths[i]);
    }
}

static void deltas_cross_buckets_vectors_segments_and_nans(void **state)
{
    enum { ROWS = 6000, VECTOR = 1024 };

    (void)state;
    for (int64_t row = 0; row < ROWS; row++) {
        bool hidden = row % VECTOR < 2 || row % VECTOR == VECTOR - 1 || (row > 1500 && row < 4500);
        both_append(db, &oracle, "restarts with each vector", "m", row * SECOND, (double)(row % VECTOR * 3 + 1));
        both_append(db, &oracle, "hidden by NaN", "m", row * SECOND, hidden ? NAN : 1e9 + (double)(row % 5000) / 4);
        if (row % 2500 == 0)
            both_append(db, &oracle, "seldom", "m", row * SECOND, (double)row);
    }
    both_append(db, &oracle, "single", "m", 2000 * SECOND, 5);
    at_each_budget(counters_check);

    /* Segments that follow each other out of order, that interleave, and that overwrite. */
    for (int64_t part = 2; part >= 0; part--) {
        for (int64_t row = 0; row < ROWS / 3; row++) {
            both_append(db, &oracle, "in parts", "m", (part * ROWS / 3 + row) * SECOND,
                        (double)(part % 2 * ROWS + row));
            both_append(db, &oracle, "interleaved", "m", (row * 3 + part) * SECOND, (double)(row * 3 + part));
        }
        both_append(db, &oracle, "restarts with each vector", "m", (part * 2 * VECTOR + 1) * SECOND, part ? 0 : NAN);
        both_append(db, &oracle, "hidden by NaN", "m", (3000 + part) * SECOND, 7);
        assert_ok(tsdb_commit(db));
    }
    at_each_budget(counters_check);
}

static void restarts_check(void)
{
    assert_matches(NULL, "increase,first,last,sum", "tag", NULL);
    assert_matches(NULL, "increase,min,max", "tag", "301s");
    assert_matches(NULL, "increase", "tag", "7s");
}

/* Whether a decimal falls by an eighth depends on how its double and the next one are rounded. */
static void a_restart_is_a_fall_by_an_eighth(void **state)
{
    (void)state;
    for (int64_t row = 0; row < 2000; row += 2) {
        const int64_t eighth = 1000 + (int64_t)random_below(200), miss = (int64_t)random_below(3) - 1;
        for (int64_t i = 0; i < 2; i++) {
            const double whole = (double)(i ? 7 * eighth + miss : 8 * eighth);
            both_append(db, &oracle, "hundredths", "m", (row + i) * SECOND, whole / 100);
            both_append(db, &oracle, "multiples", "m", (row + i) * SECOND, whole * 35);
            both_append(db, &oracle, "around zero", "m", (row + i) * SECOND, (whole - 8000) / 10);
        }
    }
    at_each_budget(restarts_check);
}

/* The one aggregate of all series must be within a hundredth of `expected` in each of so many buckets. */
static void assert_each_bucket_is(tsdb_selection selection, const char *aggregate, const char *every, size_t buckets,
                                  double expected)
{
    const tsdb_grouping grouping = {sizeof grouping, aggregate, "none", .every = every};
    struct reader reader = {0};

    selection.size = sizeof selection;
    assert_ok(tsdb_aggregate(db, &selection, &grouping, &reader.cursor));
    for (; reader_next(&reader); buckets--) {
        if (!(fabs(reader_double(&reader, every != NULL) - expected) <= expected / 100))
            fail_msg("%s is %g, not %g", aggregate, reader_double(&reader, every != NULL), expected);
    }
    assert_int_equal(buckets, 0);
    assert_grouping_matches(db, &oracle, &selection, grouping);
}

static const char *const counters[] = {"steady", "long ago", "behind NaN", "deleted", "overwritten"};

static void earlier_points_check(void)
{
    const int64_t from = 2 * MINUTE;

    for (size_t i = 0; i < COUNT_OF(counters); i++)
        assert_each_bucket_is((tsdb_selection){.tags = &counters[i], .tag_count = 1, .from = &from}, "increase", "1m",
                              2, 60);
    assert_each_bucket_is((tsdb_selection){.from = &from}, "increase", NULL, 1, 600);
}

static void the_delta_into_the_selected_times_counts(void **state)
{
    const int64_t cut = MINUTE + 1, from = 2 * MINUTE;

    (void)state;
    both_append(db, &oracle, "long ago", "m", INT64_MIN, 60);
    both_append(db, &oracle, "deleted", "m", MINUTE + 1, 119);
    both_append(db, &oracle, "overwritten", "m", MINUTE, 119);
    for (int64_t row = 1; row < 3000; row++)
        both_append(db, &oracle, "behind NaN", "m", MINUTE + row, NAN);
    assert_ok(tsdb_commit(db));
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        for (int64_t minute = i == 1 ? 2 : 0; minute < 4; minute++)
            both_append(db, &oracle, counters[i], "m", minute * MINUTE, (double)minute * 60);
    }
    both_append(db, &oracle, "new", "m", 3 * MINUTE, 1000);
    both_delete(db, &oracle, (tsdb_selection){.tags = &counters[3], .tag_count = 1, .from = &cut, .to = &from});
    at_each_budget(earlier_points_check);
}

/* A counter that rises by `rate` a second, sampled from one second to another. */
static void counter_append(const char *tag, const char *metric, int64_t first, int64_t last, int64_t step, double rate)
{
    for (int64_t second = first; second <= last; second += step)
        both_append(db, &oracle, tag, metric, second * SECOND, (double)(second - first) * rate);
}

static void turnover_check(void)
{
    static const char *const metrics[] = {"handed over", "with gaps", "two at a time", "staggered", "sparse"};
    const int64_t from = 0, to = 5 * MINUTE, sparse_from = 10 * MINUTE, sparse_to = 11 * MINUTE;
    tsdb_selection selection = {.metric_count = 1, .from = &from, .to = &to};

    for (size_t i = 0; i < 4; i++) {
        selection.metrics = &metrics[i];
        assert_each_bucket_is(selection, "rate", "1m", 5, i < 2 ? 10 : 20);
        assert_each_bucket_is(selection, "rate", NULL, 1, i < 2 ? 10 : 20);
    }
    selection = (tsdb_selection){.metrics = &metrics[4], .metric_count = 1, .from = &sparse_from, .to = &sparse_to};
    assert_each_bucket_is(selection, "rate", "1m", 1, 15);
}

static void a_groups_rate_counts_each_series_while_it_is_live(void **state)
{
    static char pods[16][8];

    (void)state;
    for (int64_t pod = 0; pod < 16; pod++) {
        (void)snprintf(pods[pod], sizeof pods[pod], "pod%d", (int)pod);
        counter_append(pods[pod], "handed over", pod * 20, pod * 20 + 20, 5, 10);
        counter_append(pods[pod], "with gaps", pod * 20, pod * 20 + 10, 10, 10);
        counter_append(pods[pod], "two at a time", pod * 20 - 20, pod * 20 + 20, 1, 10);
        counter_append(pods[pod], "staggered", pod, 5 * 60 - 1, 16, 1.25);
        counter_append(pods[pod], "sparse", 500 + pod * 20, 500 + pod * 20 + 20, 1, 10);
    }
    /* Its next point comes far later than its last interval suggests. */
    counter_append("seldom", "sparse", 598, 601, 3, 5);
    both_append(db, &oracle, "seldom", "sparse", DAY, 1e6);
    at_each_budget(turnover_check);
}

static void quantiles_check(void)
{
    char most[TSDB_AGGREGATES_MAX * 8] = "p0";

    for (int i = 1; i < TSDB_AGGREGATES_MAX; i++)
        (void)snprintf(most + strlen(most), sizeof most - strlen(most), ",p%d.%d", i * 7 / 9, i % 9 + 1);
    assert_matches(NULL, most, "tag", NULL);
    assert_matches(NULL, "p1,median,count,p99.999", "none", NULL);
    assert_matches(NULL, "p33.3,p100", "tag", "3h");
}

/* With the least memory, not one group's values fit. */
static void quantiles_are_exact_among_ties_and_neighbours(void **state)
{
    static const double extremes[] = {-INFINITY, -DBL_MAX, -0.0, 0.0, 5e-324, DBL_MAX, INFINITY, NAN};
    enum { ROWS = 12000 };

    (void)state;
    for (int64_t row = 0; row < ROWS; row++) {
        both_append(db, &oracle, "constant", "m", row * SECOND, 0.1);
        both_append(db, &oracle, "halves", "m", row * SECOND, row % 2 ? -3 : 1e300);
        both_append(db, &oracle, "last bits", "m", row * SECOND, 1 + (double)random_below(5000) * DBL_EPSILON);
        both_append(db, &oracle, "extremes", "m", row * SECOND, RANDOM_OF(extremes));
        both_append(db, &oracle, "long tail", "m", row * SECOND, ldexp(1 + (double)row / ROWS, -(int)random_below(40)));
    }
    run_append((struct run){"any", "m", ROWS, 0, SECOND, TIMES_SCATTERED, VALUES_RANDOM_BITS});
    assert_ok(tsdb_commit(db));
    run_append((struct run){"halves", "m", 50, 5000 * SECOND, SECOND, TIMES_REGULAR, VALUES_WALK});
    at_each_budget(quantiles_check);
}

static void spread_check(void)
{
    assert_matches(NULL, "stddev", "tag", NULL);
    assert_matches(NULL, "mean,stddev", "tag", "100s");
    assert_matches(NULL, "stddev", "metric", NULL);
}

static void stddev_loses_nothing_to_a_large_offset(void **state)
{
    (void)state;
    for (int64_t row = 0; row < 5000; row++) {
        double noise = (double)random_below(10);
        both_append(db, &oracle, "integers", "near 1e15", row * SECOND, 1e15 + noise);
        both_append(db, &oracle, "eighths", "near 1e15", row * SECOND, 1e15 + noise / 8);
        both_append(db, &oracle, "decimals", "near 1e9", row * SECOND, (1e11 + noise) / 100);
        both_append(db, &oracle, "constant", "near 1e9", row * SECOND, 1000000000.01);
        both_append(db, &oracle, "odd one first", "other", row * SECOND, row ? noise / 1000 : 1e6);
    }
    at_each_budget(spread_check);
}

static void keys_check(void)
{
    static const char *const keys[] = {"dc", "host,dc", "dc,metric", "metric,host,tag", "absent", "z,absent,dc", NULL};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        assert_matches(NULL, EVERY_AGGREGATE, keys[i], NULL);
        assert_matches(NULL, i % 2 ? EVERY_AGGREGATE : "sum,first,last", keys[i], "90s");
    }
}

/* All series start together, and their ids are not in the order of their names: first and last meet ties. */
static void labels_group_series(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        run_append((struct run){hosts[i], "load", 1100, 0, SECOND, TIMES_REGULAR, VALUES_GAPPY_WALK});
        run_append((struct run){hosts[i], "bytes", i % 2 ? 1100 : 5, 0, SECOND, TIMES_REGULAR, VALUES_COUNTER});
    }
    at_each_budget(keys_check);
}

static void calendars_check(void)
{
    static const char *const zones[] = {"Europe/Berlin", "America/St_Johns", "Pacific/Apia", "America/Sao_Paulo",
                                        "+05:45"};
    static const char *const lengths[] = {"1d", "2w", "1mo", "1y", "6h"};
    static const char *const offsets[][2] = {
        {"6h", "-21h30m"}, {"-1d", "6d9h"}, {"14d", "-1mo6h"}, {"9mo9h", "-3mo"}, {"2h30m", "-25h"}};

    for (size_t i = 0; i < COUNT_OF(zones) * COUNT_OF(lengths); i++)
        assert_grouping_matches(db, &oracle, NULL,
                                (tsdb_grouping){.aggregates = i % 3 ? "count,sum" : "count,rate,median,last,integral",
                                                .every = lengths[i / COUNT_OF(zones)],
                                                .zone = zones[i % COUNT_OF(zones)],
                                                .closed = i % 2 ? "right" : "left",
                                                .offset = i % 5 < 3 ? NULL : offsets[i / COUNT_OF(zones)][i % 5 - 3],
                                                .fill = i % 4 ? NULL : "linear"});
}

static void buckets_follow_a_zones_calendar(void **state)
{
    const int64_t start = 1285891200 * SECOND; /* 2010-10-01 */

    (void)state;
    run_append((struct run){"regular", "m", 6000, start, 2 * HOUR, TIMES_REGULAR, VALUES_WALK});
    run_append((struct run){"scattered", "m", 1500, start, 9 * HOUR, TIMES_SCATTERED, VALUES_WALK});
    run_append((struct run){"seldom", "m", 9, start, 50 * DAY, TIMES_SCATTERED, VALUES_WALK});
    at_each_budget(calendars_check);
}

static void cycles_check(void)
{
    static const tsdb_grouping groupings[] = {
        {.aggregates = EVERY_AGGREGATE, .cycle = "hour", .zone = "Europe/Berlin"},
        {.aggregates = EVERY_AGGREGATE, .cycle = "weekday", .zone = "Pacific/Apia", .offset = "6h"},
        {.aggregates = "median,integral", .by = "none", .cycle = "month", .offset = "-2d", .closed = "right"},
        {.aggregates = "sum,p10,p90,delta", .by = "metric", .cycle = "month,hour", .zone = "Australia/Lord_Howe"},
        {.aggregates = "count,mean", .by = "none", .cycle = "hour,month,weekday", .zone = "America/St_Johns"},
        {.aggregates = "p1,median", .by = "tag", .cycle = "hour", .offset = "30m", .zone = "+05:45", .closed = "right"},
    };
    const int64_t from = 1301000000 * SECOND, to = from + 290 * DAY;
    const tsdb_selection part = {.size = sizeof part, .from = &from, .to = &to};

    for (size_t i = 0; i < COUNT_OF(groupings); i++)
        assert_grouping_matches(db, &oracle, i % 2 ? &part : NULL, groupings[i]);
}

/* With the least memory, a group's values do not fit, nor do those of the dense series' hours. */
static void cycles_fold_the_hours_days_and_months_of_a_zone(void **state)
{
    const int64_t start = 1285891200 * SECOND; /* 2010-10-01 */

    (void)state;
    run_append((struct run){"regular", "m", 4000, start, 3 * HOUR + 7 * MINUTE, TIMES_REGULAR, VALUES_WALK});
    run_append((struct run){"scattered", "m", 1500, start, 9 * HOUR, TIMES_SCATTERED, VALUES_GAPPY_WALK});
    run_append((struct run){"dense", "m", 8000, start + 300 * DAY, SECOND, TIMES_REGULAR, VALUES_WALK});
    run_append((struct run){"later", "m", 3100, start + 340 * DAY, SECOND, TIMES_REGULAR, VALUES_WALK});
    run_append((struct run){"dense", "n", 900, start + 300 * DAY, SECOND, TIMES_GAPPY, VALUES_MEANS});
    assert_ok(tsdb_commit(db));
    run_append((struct run){"dense", "m", 40, start + 300 * DAY, 100 * SECOND, TIMES_REGULAR, VALUES_WALK});
    at_each_budget(cycles_check);
}

/* The aggregate of all series, row by row. A NaN stands for undefined. */
static void assert_rows_are(tsdb_selection selection, tsdb_grouping grouping, const double *expected, size_t count)
{
    struct reader reader = {0};

    selection.size = sizeof selection;
    grouping.size = sizeof grouping;
    grouping.by = "none";
    assert_ok(tsdb_commit(db));
    assert_ok(tsdb_aggregate(db, &selection, &grouping, &reader.cursor));
    for (size_t row = 0; row < count; row++) {
        assert_true(reader_next(&reader));
        double actual = reader_double(&reader, tsdb_column_count(reader.cursor) - 1);
        if (isnan(expected[row]) ? !tsdb_is_undefined(actual)
                                 : actual != expected[row] || (actual == 0 && signbit(actual)))
            fail_msg("%s is %.17g in row %zu, not %g", grouping.aggregates, actual, row, expected[row]);
    }
    assert_false(reader_next(&reader));
}

#define ROWS_OF(...) (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__}))

static void a_line_from_the_earliest_bucket_starts_at_the_earliest_time(void **state)
{
    const int64_t eighth = INT64_C(1) << 61;

    (void)state;
    both_append(db, &oracle, "t", "m", INT64_MIN, 0);
    both_append(db, &oracle, "t", "m", -eighth, 3);
    assert_rows_are((tsdb_selection){0},
                    (tsdb_grouping){.aggregates = "mean", .fill = "linear", .width = 2 * eighth, .origin = eighth},
                    ROWS_OF(0, 1, 3));
    assert_grouping_matches(db, &oracle, NULL, (tsdb_grouping){.aggregates = "mean", .every = "1y", .fill = "linear"});
}

static void directions_average_across_north(void **state)
{
    static const double pairs[][2] = {{350, 10}, {-0.0, 360},  {90, 270},  {359.9, 0.1},
                                      {10, NAN}, {-370, 7550}, {NAN, NAN}, {10, 30}};

    (void)state;
    for (size_t i = 0; i < 2 * COUNT_OF(pairs); i++)
        both_append(db, &oracle, "t", "m", (int64_t)(i + (i >= 12 ? 2 : 0)) * SECOND, pairs[i / 2][i % 2]);
    assert_rows_are((tsdb_selection){0}, (tsdb_grouping){.aggregates = "circular_mean", .every = "2s"},
                    ROWS_OF(0, 0, NAN, 0, 10, 350, NAN, 20));
    both_append(db, &oracle, "t", "m", 14 * SECOND, 10);
    assert_rows_are((tsdb_selection){.from = &(int64_t){10 * SECOND}},
                    (tsdb_grouping){.aggregates = "circular_mean", .every = "2s", .fill = "linear"},
                    ROWS_OF(350, 0, 10, 20));
}

/* A line that rises by 1 a second, with no point in its third minute. */
static void integrals_of_buckets_add_up_and_a_fill_has_a_limit(void **state)
{
    static const int64_t seconds[] = {0, 40, 104, 200, 232};
    const tsdb_selection all = {0}, part = {.from = &(int64_t){20 * SECOND}, .to = &(int64_t){216 * SECOND}};
    tsdb_grouping filled = {.aggregates = "max", .every = "20s", .fill = "previous", .fill_limit = "59s"};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(seconds); i++)
        both_append(db, &oracle, "t", "m", seconds[i] * SECOND, (double)seconds[i]);
    assert_rows_are(all, (tsdb_grouping){.aggregates = "integral"}, ROWS_OF(26912));
    assert_rows_are(all, (tsdb_grouping){.aggregates = "integral", .every = "1m"}, ROWS_OF(1800, 5400, 19712));
    assert_rows_are(part, (tsdb_grouping){.aggregates = "integral"}, ROWS_OF(23128));
    assert_rows_are(part, (tsdb_grouping){.aggregates = "integral", .every = "1m"}, ROWS_OF(1600, 5400, 16128));
    assert_rows_are(all, (tsdb_grouping){.aggregates = "delta", .every = "1m"}, ROWS_OF(40, 0, 32));
    assert_rows_are(all, filled, ROWS_OF(0, 0, 40, 40, 40, 104, NAN, NAN, NAN, NAN, 200, 232));
}

static void fills_check(void)
{
    static const char *const fills[] = {"none", "null", "zero", "previous", "linear"};
    const int64_t bounds[][2] = {{-600 * SECOND, 40000 * SECOND}, {1505 * SECOND, 20000 * SECOND + 1}};

    for (size_t i = 0; i < 4 * COUNT_OF(fills); i++) {
        const int64_t *bound = bounds[random_below(2)];
        const tsdb_selection selection = {
            .size = sizeof selection, .from = i & 1 ? bound : NULL, .to = i & 2 ? bound + 1 : NULL};

        assert_grouping_matches(db, &oracle, &selection,
                                (tsdb_grouping){.aggregates = "mean,count,stddev,median,increase,circular_mean",
                                                .by = random_below(3) ? "tag" : "none",
                                                .every = "10s",
                                                .closed = random_below(2) ? "right" : NULL,
                                                .fill = fills[i / 4],
                                                .fill_limit = i >= 4 && i % 3 == 0   ? "25s"
                                                              : i >= 4 && i % 3 == 1 ? "10m"
                                                                                     : NULL});
    }
}

/* The long gaps span many partitions and batches. */
static void gaps_are_filled(void **state)
{
    (void)state;
    run_append((struct run){"bursts", "m", 1500, 0, SECOND, TIMES_REGULAR, VALUES_WALK});
    run_append((struct run){"bursts", "m", 1500, 30000 * SECOND, SECOND, TIMES_GAPPY, VALUES_WALK});
    run_append((struct run){"patchy", "m", 1500, 0, 20 * SECOND, TIMES_SCATTERED, VALUES_GAPPY_WALK});
    both_append(db, &oracle, "early", "m", 0, 1);
    both_append(db, &oracle, "nothing but NaN", "m", 9000 * SECOND, NAN);
    at_each_budget(fills_check);
}

static void a_huge_fill_streams(void **state)
{
    const int64_t from = 0, to = TSDB_FILL_MAX;
    const tsdb_selection selection = {.size = sizeof selection, .from = &from, .to = &to};
    const tsdb_grouping grouping = {
        .size = sizeof grouping, .aggregates = "sum", .by = "none", .every = "1ns", .fill = "linear"};
    struct reader reader = {0};

    (void)state;
    both_append(db, &oracle, "t", "m", from, (double)from);
    both_append(db, &oracle, "t", "m", to - 1, (double)(to - 1));
    assert_ok(tsdb_commit(db));
    assert_ok(tsdb_aggregate(db, &selection, &grouping, &reader.cursor));
    for (int64_t time = 0; time < 200000; time++) {
        assert_true(reader_next(&reader));
        assert_int_equal(reader_integer(&reader, 0), time);
        assert_true(fabs(reader_double(&reader, 1) - (double)time) < 1e-6);
    }
    tsdb_cursor_close(reader.cursor);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        database_test(every_aggregate_holds_for_every_shape),
        database_test(repaired_and_overwritten_rows_count_as_they_read),
        database_test(deltas_cross_buckets_vectors_segments_and_nans),
        database_test(a_restart_is_a_fall_by_an_eighth),
        database_test(the_delta_into_the_selected_times_counts),
        database_test(a_groups_rate_counts_each_series_while_it_is_live),
        database_test(quantiles_are_exact_among_ties_and_neighbours),
        database_test(stddev_loses_nothing_to_a_large_offset),
        database_test(labels_group_series),
        database_test(buckets_follow_a_zones_calendar),
        database_test(cycles_fold_the_hours_days_and_months_of_a_zone),
        database_test(a_line_from_the_earliest_bucket_starts_at_the_earliest_time),
        database_test(directions_average_across_north),
        database_test(integrals_of_buckets_add_up_and_a_fill_has_a_limit),
        database_test(gaps_are_filled),
        database_test(a_huge_fill_streams),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
