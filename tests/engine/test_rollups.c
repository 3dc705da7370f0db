/* The making of rollups: of late and repeated points, and while others write. */
#include <float.h>
#include <stdio.h>
#include <string.h>

#include "codec_gpu/runtime/inline.h"
#include "tests/engine/clocked.h"

/* ---- A random history against an oracle -------------------------------------------------------------------------- */

static void bucket_expect(struct oracle *expected, const struct point *points, size_t count, int64_t start,
                          const char *const *names)
{
    double parts[] = {0, INFINITY, -INFINITY, 0, 0, 0};

    for (const struct point *point = points; point < points + count; point++) {
        if (isnan(point->value))
            continue;
        parts[0]++;
        parts[1] = fmin(parts[1], point->value);
        parts[2] = fmax(parts[2], point->value);
        parts[3] += point->value;
        parts[4] = point->value;
        parts[5] = (double)(point->time - start) / SECOND;
    }
    parts[3] /= parts[0];
    for (size_t part = 0; part < (parts[0] > 0 ? COUNT_OF(parts) : 1); part++)
        oracle_add(expected, points->tag, names[part], start, parts[part]);
    for (const struct point *point = points; point < points + count; point++)
        oracle_add(expected, points->tag, names[COUNT_OF(parts)], point->time, 1);
}

static void rollup_expect(struct oracle *expected, int64_t every, int64_t cutoff, const char *const *names)
{
    size_t count;
    struct point *points = oracle_select(&oracle, &(tsdb_selection){.to = &cutoff}, &count);

    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && series_compare(&points[first], &points[end]) == 0 &&
               points[end].time / every == points[first].time / every)
            end++;
        bucket_expect(expected, points + first, end - first, points[first].time / every * every, names);
    }
    free(points);
}

static void history_check(int64_t cutoff)
{
    static const char *const hourly[] = {"m:1h:count", "m:1h:min",     "m:1h:max",  "m:1h:mean",
                                         "m:1h:last",  "m:1h:last_at", "m:1h:times"};
    static const char *const daily[] = {"m:1d:count", "m:1d:min",     "m:1d:max",  "m:1d:mean",
                                        "m:1d:last",  "m:1d:last_at", "m:1d:times"};
    struct oracle expected = {0};
    tsdb_cursor *cursor;
    size_t count, done = 0;
    struct point *points = oracle_select(&oracle, &(tsdb_selection){.from = &cutoff}, &count);

    for (size_t i = 0; i < count; i++)
        oracle_add(&expected, points[i].tag, points[i].metric, points[i].time, points[i].value);
    free(points);
    rollup_expect(&expected, HOUR, cutoff, hourly);
    rollup_expect(&expected, DAY, cutoff, daily);
    points = oracle_select(&expected, NULL, &count);
    assert_ok(tsdb_read(db, NULL, NULL, &cursor));
    for (size_t rows; tsdb_next(cursor, &rows) == TSDB_OK && rows > 0;) {
        for (size_t row = 0; row < rows; row++, done++) {
            const char *metric;
            double value = tsdb_column_at(cursor, 3)->doubles[row];
            assert_ok(tsdb_name(db, TSDB_METRIC, tsdb_column_at(cursor, 1)->ids[row], &metric));
            /* The oracle has each time of a run. */
            for (; strstr(metric, ":times") && value > 1; value--, done++) {
                assert_true(done > 0 && done + 1 < count);
                assert_int_equal(points[done + 1].time - points[done].time, points[done].time - points[done - 1].time);
            }
            assert_true(done < count);
            assert_string_equal(metric, points[done].metric);
            assert_int_equal(tsdb_column_at(cursor, 2)->integers[row], points[done].time);
            assert_true(isnan(points[done].value) ? isnan(value) : fabs(value - points[done].value) < 1e-10);
        }
    }
    assert_int_equal(done, count);
    tsdb_cursor_close(cursor);
    free(points);
    oracle_free(&expected);
}

/* A time's value is always the same, so that a point which comes again changes nothing. */
static void history_append(const char *tag, int64_t time)
{
    const int64_t value = time / SECOND % 199;

    both_append(db, &oracle, tag, "m", time, value < 4 ? NAN : (double)(value - 100));
}

static void rollups_hold_every_point_once_however_late_or_often_it_comes(void **state)
{
    static const char *const tags[] = {"a", "{host=\"b\"}", "c"};
    unsigned short random[3] = {1, 2, 3};

    (void)state;
    assert_ok(tsdb_set_rule(db, RULE(.nanoseconds = 2 * DAY, ROLLUPS({HOUR, FOREVER}, {DAY, FOREVER}))));
    for (int day = 0; day < 8; day++) {
        /* Half of the points are up to 60 days late, which makes more buckets than one query reads. Each day's are
         * followed by some of the day before's, and by runs that overlap one another. */
        for (int back = 0; back <= MIN(day, 1); back++) {
            unsigned short again[3] = {1, 2, (unsigned short)(day - back)};
            for (int i = 0; i < (day - back == 3 ? 9000 : 600) >> back; i++) {
                const int64_t age = (int64_t)(erand48(again) * (i % 2 ? 60 : 1) * DAY);
                history_append(tags[nrand48(again) % 3], now - back * DAY - age);
            }
        }
        for (int run = 0; run < 12; run++) {
            const int64_t first = START - nrand48(random) % 2000 * MINUTE, step = (1 + nrand48(random) % 3) * MINUTE;
            for (int64_t i = nrand48(random) % 100; i >= 0; i--)
                history_append(run % 4 ? "regular" : "a", first + i * step);
        }
        database_reopen((tsdb_options){.memory_bytes = day % 2 ? 1 << 20 : 0});
        assert_int_equal(counters_of(db).expired_points, 0);
        now += DAY;
        if (day == 5)
            assert_ok(tsdb_compact(db, NULL, NULL));
        else
            upkeep_finish(db);
        history_check(now - 2 * DAY);
    }
}

static void rollups_keep_extreme_values_exact(void **state)
{
    const int64_t old = START - 3 * DAY;
    const char *const metrics[] = {"big:1d:last", "big:1d:max", "big:1d:min"};
    const uint64_t expected[] = {UINT64_MAX - 1, UINT64_MAX, UINT64_MAX - 2};
    tsdb_cursor *cursor;
    size_t rows;

    (void)state;
    assert_ok(tsdb_set_rule(db, RULE(.nanoseconds = DAY, ROLLUPS({DAY, FOREVER}))));
    for (int i = 0; i < 3; i++, now += DAY) {
        assert_ok(tsdb_append_uint64(db, "t", "big", old - i + 2, expected[i]));
        assert_ok(tsdb_append(db, "t", "huge", old + i, DBL_MAX));
        assert_ok(tsdb_append(db, "t", "zero", old + i, i == 1 ? -0.0 : 0.0));
        assert_ok(tsdb_append(db, "t", "early", INT64_MIN + i, i));
        assert_ok(tsdb_commit(db));
        upkeep_finish(db);
    }
    upkeep_finish(db);
    assert_ok(tsdb_read(db, &(tsdb_selection){sizeof(tsdb_selection), .metrics = metrics, 3}, NULL, &cursor));
    assert_ok(tsdb_next(cursor, &rows));
    assert_int_equal(rows, 3);
    for (size_t row = 0; row < COUNT_OF(expected); row++)
        assert_int_equal(tsdb_column_at(cursor, 3)->large[row].low, expected[row]);
    tsdb_cursor_close(cursor);
    assert_true(aggregate_of("t", "huge:1d:mean", "max") == DBL_MAX);
    assert_true(signbit(aggregate_of("t", "zero:1d:min", "min")));
    assert_false(signbit(aggregate_of("t", "zero:1d:max", "max")));
    assert_int_equal(total_of("t", "early:1d:count", "sum"), 3);
}

static void warning_keep(void *kept, const char *message)
{
    (void)snprintf(kept, 100, "%s", message);
}

/* Writes a point each minute in the hour before START, and has it rolled up. Returns the warning, if any. */
static const char *minutes_roll(int first, int end, int64_t shift, double value)
{
    static char warning[100];

    database_reopen((tsdb_options){.log = warning_keep, .log_context = warning});
    *warning = '\0';
    for (int minute = first; minute < end; minute++)
        assert_ok(tsdb_append(db, "t", "m", START - HOUR + minute * MINUTE + shift, value));
    assert_ok(tsdb_commit(db));
    now += DAY;
    upkeep_finish(db);
    assert_int_equal(total_of("t", "m", "count"), 0);
    return warning;
}

static void assert_hour_has(uint64_t count, double mean, double max)
{
    assert_int_equal(total_of("t", "m:1h:count", "sum"), count);
    assert_true(aggregate_of("t", "m:1h:mean", "last") == mean);
    assert_true(aggregate_of("t", "m:1h:max", "last") == max);
}

static void points_replace_a_bucket_only_as_a_whole(void **state)
{
    (void)state;
    assert_ok(tsdb_set_rule(db, RULE(.nanoseconds = HOUR, ROLLUPS({HOUR, FOREVER}))));
    assert_string_equal(minutes_roll(0, 40, 0, 9), "");
    assert_int_equal(total_of("t", "m:1h:times", "count"), 2);
    assert_non_null(strstr(minutes_roll(30, 60, 0, 3), "10 points have times that were rolled up"));
    assert_hour_has(60, 7, 9);
    minutes_roll(59, 60, 0, 11);
    assert_hour_has(60, 7, 11);
    assert_true(aggregate_of("t", "m:1h:last", "last") == 11);
    assert_string_equal(minutes_roll(0, 60, 0, 2), "");
    assert_hour_has(60, 2, 2);
    minutes_roll(0, 60, 0, NAN);
    assert_int_equal(total_of("t", "m:1h:count", "sum"), 0);
    assert_true(isnan(aggregate_of("t", "m:1h:max", "max")));
    assert_string_equal(minutes_roll(10, 20, 1, 4), "");
    assert_hour_has(10, 4, 4);
}

/* The period is no whole number of nanoseconds. */
static void periodic_times_check(const char *tag, int64_t jitter)
{
    enum { POINTS = 3000, HOLE = 700 };
    unsigned short random[3] = {4, 5, 6};
    int64_t times[2 * POINTS];
    bool is_written[COUNT_OF(times)] = {false};
    uint64_t count = 0;
    double sum = 0;

    for (size_t i = 0; i < COUNT_OF(times); i++)
        times[i] = START - DAY + (int64_t)i * 16 * SECOND / 3 + nrand48(random) % (jitter + 1);
    /* Every other point comes first, but for one. Then stretches of all the points come, which overlap. */
    for (int round = 0; round < 20; round++) {
        const size_t first = round == 0 ? 0 : round == 1 ? HOLE : (size_t)nrand48(random) % (COUNT_OF(times) - 400);
        const size_t end = round == 0 ? COUNT_OF(times) : first + 1 + (size_t)nrand48(random) % (round % 2 ? 3 : 400);
        for (size_t i = first; i < end; i += round == 0 ? 2 : 1) {
            if (round == 0 && i == HOLE)
                continue;
            assert_ok(tsdb_append(db, tag, "m", times[i], (double)i));
            count += !is_written[i];
            sum += is_written[i] ? 0 : (double)i;
            is_written[i] = true;
        }
        assert_ok(tsdb_commit(db));
        now += DAY;
        upkeep_finish(db);
        assert_int_equal(total_of(tag, "m:1d:count", "sum"), count);
        assert_true(fabs(aggregate_of(tag, "m:1d:mean", "last") - sum / (double)count) < 1e-9);
        assert_true(round > 0 || total_of(tag, "m:1d:times", "count") < 10);
    }
    for (size_t i = 0; i < COUNT_OF(times); i++)
        assert_ok(tsdb_append(db, tag, "m", times[i], 1));
    assert_ok(tsdb_commit(db));
    now += DAY;
    upkeep_finish(db);
    assert_int_equal(total_of(tag, "m:1d:count", "sum"), COUNT_OF(times));
    assert_true(aggregate_of(tag, "m:1d:max", "max") == 1);
}

static void periodic_times_take_few_runs_and_still_tell_repeats(void **state)
{
    (void)state;
    assert_ok(tsdb_set_rule(db, RULE(.nanoseconds = HOUR, ROLLUPS({DAY, FOREVER}))));
    periodic_times_check("steady", 0);
    periodic_times_check("jittery", SECOND / 500);
}

/* The runs are spelled out as docs/format.md has them, since every later version must read them so. */
static void stored_runs_mean_what_the_format_says(void **state)
{
    const int64_t first = START - HOUR, millisecond = SECOND / 1000;
    const int64_t repeats[] = {0, 3 * MINUTE + 2 * millisecond, 7 * MINUTE - 2 * millisecond,
                               13 * MINUTE + 20 * SECOND};
    const int64_t others[] = {1, 4 * MINUTE + 2 * millisecond + 1, 16 * MINUTE + 40 * SECOND + 1};

    (void)state;
    assert_ok(tsdb_append(db, "t", "m:1h:count", first, 14));
    assert_ok(tsdb_append(db, "t", "m:1h:times", first, 1));
    assert_ok(tsdb_append(db, "t", "m:1h:times", first + 10 * MINUTE, 10.002));
    assert_ok(tsdb_append(db, "t", "m:1h:times", first + 20 * MINUTE, 3));
    for (size_t i = 0; i < COUNT_OF(repeats); i++)
        assert_ok(tsdb_append(db, "t", "m", first + repeats[i], 0));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_ok(tsdb_append(db, "t", "m", first + others[i], 0));
    assert_ok(tsdb_commit(db));
    now += DAY;
    assert_ok(tsdb_set_rule(db, RULE(.nanoseconds = HOUR, ROLLUPS({HOUR, FOREVER}))));
    upkeep_finish(db);
    assert_int_equal(total_of("t", "m:1h:count", "sum"), 14 + COUNT_OF(others));
}

static void a_bucket_without_its_times_takes_only_later_points(void **state)
{
    const char *const times = "m:1h:times";

    (void)state;
    assert_ok(tsdb_set_rule(db, RULE(.nanoseconds = HOUR, ROLLUPS({HOUR, FOREVER}))));
    minutes_roll(0, 40, 0, 9);
    assert_ok(tsdb_delete(db, &(tsdb_selection){sizeof(tsdb_selection), .metrics = &times, 1, .value = "<2"}));
    for (int round = 0; round < 2; round++) {
        assert_non_null(strstr(minutes_roll(0, 60, 0, 3), round ? "60 points" : "40 points"));
        assert_hour_has(60, 7, 9);
    }
}

/* ---- Others who write while rollups are made ----------------------------------------------------------------------
 */

enum { OLD_HOURS = 5000 };

/* Leaves a job half done, and gives another handle. */
static tsdb_db *job_pause(void)
{
    bool more;

    hours_append("t", "m", OLD_HOURS);
    now += DAY;
    database_reopen((tsdb_options){.memory_bytes = LEAST_MEMORY, .flags = TSDB_OPEN_NO_UPKEEP});
    upkeep_finish(db);
    assert_ok(tsdb_set_rule(db, RULE(.nanoseconds = DAY, ROLLUPS({DAY, FOREVER}))));
    assert_ok(tsdb_upkeep(db, &more));
    assert_int_equal(total_of("t", "m", "count"), OLD_HOURS);
    assert_true(counters_of(db).chunks_read > 0);
    return db_open((tsdb_options){.flags = TSDB_OPEN_NO_UPKEEP});
}

static void a_point_that_comes_meanwhile_waits_for_the_next_job(void **state)
{
    tsdb_db *other = job_pause();

    (void)state;
    assert_ok(tsdb_append(other, "t", "m", START - 100 * HOUR + 1, 0));
    assert_ok(tsdb_close(other));
    assert_counts_are(1, OLD_HOURS);
    now += DAY;
    assert_counts_are(0, OLD_HOURS + 1);
}

static void rival_jobs_count_each_point_once(void **state)
{
    tsdb_db *other = job_pause();

    (void)state;
    upkeep_finish(other);
    assert_ok(tsdb_close(other));
    assert_counts_are(0, OLD_HOURS);
}

static void a_rule_that_is_lengthened_meanwhile_keeps_its_points(void **state)
{
    tsdb_db *other = job_pause();

    (void)state;
    assert_ok(tsdb_retain(other, NULL, FOREVER));
    assert_ok(tsdb_close(other));
    assert_counts_are(OLD_HOURS, 0);
}

static void points_that_are_deleted_meanwhile_are_not_counted(void **state)
{
    tsdb_db *other = job_pause();

    (void)state;
    assert_ok(tsdb_delete(other, &(tsdb_selection){sizeof(tsdb_selection), .value = ">4000"}));
    assert_ok(tsdb_close(other));
    assert_counts_are(0, 4000);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        clocked_test(rollups_hold_every_point_once_however_late_or_often_it_comes),
        clocked_test(rollups_keep_extreme_values_exact),
        clocked_test(points_replace_a_bucket_only_as_a_whole),
        clocked_test(periodic_times_take_few_runs_and_still_tell_repeats),
        clocked_test(stored_runs_mean_what_the_format_says),
        clocked_test(a_bucket_without_its_times_takes_only_later_points),
        clocked_test(a_point_that_comes_meanwhile_waits_for_the_next_job),
        clocked_test(rival_jobs_count_each_point_once),
        clocked_test(a_rule_that_is_lengthened_meanwhile_keeps_its_points),
        clocked_test(points_that_are_deleted_meanwhile_are_not_counted),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
