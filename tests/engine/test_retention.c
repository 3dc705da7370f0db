/* Retention: points go by the clock and by their metric's rule, and never in silence. */
#include <stdatomic.h>
#include <time.h>

#include "tests/support/fixture.h"

#define YEAR_2009 (1230768000 * SECOND)
#define YEAR_2099 (4070908800 * SECOND)

static int64_t now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_REALTIME, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static void points_check(void)
{
    assert_read_matches(db, &oracle, NULL);
    assert_series_match(db, &oracle, NULL);
    assert_stats_match(db, &oracle);
}

static void assert_retention_is(const char *metric, int64_t expected)
{
    int64_t span = INT64_MIN;

    assert_ok(tsdb_get_retention(db, metric, &span));
    assert_int_equal(span, expected);
}

static void age_goes_by_the_clock_and_not_by_the_newest_point(void **state)
{
    const int64_t times[] = {now() - DAY, YEAR_2099, now()};

    (void)state;
    assert_ok(tsdb_retain(db, NULL, 30 * DAY));
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        both_append(db, &oracle, "t", "m", times[i], (double)i);
        assert_ok(tsdb_commit(db));
        upkeep_finish(db);
    }
    assert_ok(tsdb_retain(db, NULL, 30 * DAY));
    at_each_stage(points_check);
    assert_int_equal(stats_of(db).points, COUNT_OF(times));
}

static void warning_count(void *count, const char *message)
{
    atomic_fetch_add((atomic_uint *)count, message[0] != '\0');
}

static void a_record_that_is_too_old_is_reported(void **state)
{
    static atomic_uint warnings;
    const int64_t old = YEAR_2009;
    tsdb_load *load;
    uint32_t tag, metric;

    (void)state;
    assert_ok(tsdb_retain(db, NULL, 7 * DAY));
    database_reopen((tsdb_options){.log = warning_count, .log_context = &warnings});
    both_append(db, &oracle, "t", "m", now(), 1);
    assert_ok(tsdb_append(db, "t", "m", old, 2));
    assert_ok(tsdb_commit(db));
    assert_int_equal(counters_of(db).expired_points, 1);
    assert_int_equal(atomic_load(&warnings), 1);

    assert_ok(tsdb_load_begin(db, &load));
    assert_ok(tsdb_load_intern(load, TSDB_TAG, "imported", &tag));
    assert_ok(tsdb_load_intern(load, TSDB_METRIC, "new", &metric));
    assert_ok(
        tsdb_load_append(load, &(tsdb_records){sizeof(tsdb_records), 1, &tag, &metric, &old, &(double){3}, NULL}));
    assert_ok(tsdb_load_commit(load));
    tsdb_load_close(load);
    assert_int_equal(counters_of(db).expired_points, 2);
    assert_true(atomic_load(&warnings) > 0);
    at_each_stage(points_check);
}

/* A point for each of the last 40 days, half a day from any bound. */
static void days_append(const char *metric, int64_t today)
{
    for (int64_t day = 0; day < 40; day++)
        both_append(db, &oracle, "t", metric, today - day * DAY - DAY / 2, (double)day);
}

static size_t oracle_expire(const char *metric, int64_t before)
{
    return oracle_delete(&oracle, &(tsdb_selection){.metrics = &metric, .metric_count = 1, .to = &before});
}

static void a_metrics_rule_wins_over_the_databases(void **state)
{
    static const struct {
        const char *metric;
        int64_t rule, days;
    } cases[] = {{"shorter", 3 * DAY, 3},
                 {"longer", 30 * DAY, 30},
                 {"forever", TSDB_RETAIN_FOREVER, 40},
                 {"default", TSDB_RETAIN_DEFAULT, 10}};
    const int64_t today = now();
    size_t expired = 0;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        days_append(cases[i].metric, today);
    assert_ok(tsdb_commit(db));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(tsdb_retain(db, cases[i].metric, cases[i].rule));
        oracle_expire(cases[i].metric, today - cases[i].days * DAY);
    }
    assert_ok(tsdb_retain(db, NULL, 10 * DAY));
    at_each_stage(points_check);

    /* The stored rules also hold for what is committed later, and for a metric that is new. */
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_retention_is(cases[i].metric, cases[i].rule);
        days_append(cases[i].metric, today + 1);
        expired += oracle_expire(cases[i].metric, today - cases[i].days * DAY);
    }
    days_append("new", today);
    expired += oracle_expire("new", today - 10 * DAY);
    assert_ok(tsdb_commit(db));
    assert_int_equal(counters_of(db).expired_points, expired);
    at_each_stage(points_check);

    assert_ok(tsdb_retain(db, "longer", TSDB_RETAIN_DEFAULT));
    oracle_expire("longer", today - 10 * DAY);
    at_each_stage(points_check);
}

static void a_longer_rule_brings_nothing_back_and_admits_old_records(void **state)
{
    const int64_t today = now();

    (void)state;
    days_append("m", today);
    assert_ok(tsdb_commit(db));
    assert_ok(tsdb_retain(db, NULL, 5 * DAY));
    oracle_expire("m", today - 5 * DAY);
    assert_ok(tsdb_retain(db, NULL, TSDB_RETAIN_FOREVER));
    both_append(db, &oracle, "t", "m", YEAR_2009, 1);
    at_each_stage(points_check);
}

static void a_rule_holds_for_handles_that_were_open_before_it(void **state)
{
    tsdb_db *other = db_open((tsdb_options){0});

    (void)state;
    both_append(db, &oracle, "t", "m", now(), 1);
    assert_ok(tsdb_commit(db));
    assert_ok(tsdb_retain(other, "not yet written", DAY));
    assert_ok(tsdb_close(other));
    assert_ok(tsdb_append(db, "t", "not yet written", YEAR_2009, 2));
    both_append(db, &oracle, "t", "m", YEAR_2009, 3);
    assert_ok(tsdb_commit(db));
    assert_int_equal(counters_of(db).expired_points, 1);
    at_each_stage(points_check);
}

static void rules_are_checked_and_stored(void **state)
{
    (void)state;
    both_append(db, &oracle, "t", "m", 0, 1);
    assert_ok(tsdb_commit(db));
    assert_status(tsdb_retain(db, NULL, SECOND - 1), TSDB_INVALID);
    assert_status(tsdb_retain(db, "m", -2), TSDB_INVALID);
    assert_retention_is(NULL, TSDB_RETAIN_FOREVER);
    assert_retention_is("m", TSDB_RETAIN_DEFAULT);
    assert_retention_is("absent", TSDB_RETAIN_DEFAULT);
    assert_ok(tsdb_retain(db, NULL, INT64_MAX));
    database_reopen((tsdb_options){.flags = TSDB_OPEN_READ_ONLY});
    assert_status(tsdb_retain(db, NULL, DAY), TSDB_READ_ONLY);
    assert_retention_is(NULL, INT64_MAX);
    points_check();
}

/* However slow the machine is, the point must not go before its time. */
static bool has_expired(int64_t due, bool by_hand)
{
    if (by_hand)
        upkeep_finish(db);
    bool gone = stats_of(db).points == oracle.points.count;
    assert_true(!gone || now() >= due);
    return gone;
}

static void expiry_await(uint64_t flags)
{
    database_reopen((tsdb_options){.flags = flags});
    assert_ok(tsdb_retain(db, NULL, SECOND));
    assert_ok(tsdb_retain(db, "slow", DAY));

    const int64_t written = now();
    assert_ok(tsdb_append(db, "t", "fast", written, 1));
    both_append(db, &oracle, "t", "slow", written, 2);
    both_append(db, &oracle, "u", "fast", YEAR_2099, 3);
    assert_ok(tsdb_commit(db));
    assert_eventually(has_expired(written + SECOND, flags != TSDB_OPEN_BACKGROUND));
    at_each_stage(points_check);
}

static void upkeep_expires_points_as_time_passes(void **state)
{
    (void)state;
    expiry_await(TSDB_OPEN_NO_UPKEEP);
}

static void the_background_thread_expires_points_unasked(void **state)
{
    (void)state;
    expiry_await(TSDB_OPEN_BACKGROUND);
}

static void expired_chunks_are_dropped_without_rewriting_the_rest(void **state)
{
    enum { ROWS = 100000 };
    const int64_t today = now(), half = ROWS / 2 * HOUR;

    (void)state;
    run_append((struct run){"t", "m", ROWS, today - ROWS * HOUR + HOUR / 2, HOUR, TIMES_REGULAR, VALUES_RANDOM_BITS});
    assert_ok(tsdb_commit(db));
    uint64_t bytes = stats_of(db).chunk_bytes;
    assert_ok(tsdb_retain(db, NULL, half));
    assert_int_equal(oracle_expire("m", today - half), ROWS / 2);
    upkeep_finish(db);
    assert_in_range(stats_of(db).chunk_bytes, 1, bytes * 2 / 3);
    assert_in_range(counters_of(db).merged_points, 0, ROWS / 4);
    at_each_stage(points_check);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        database_test(age_goes_by_the_clock_and_not_by_the_newest_point),
        database_test(a_record_that_is_too_old_is_reported),
        database_test(a_metrics_rule_wins_over_the_databases),
        database_test(a_longer_rule_brings_nothing_back_and_admits_old_records),
        database_test(a_rule_holds_for_handles_that_were_open_before_it),
        database_test(rules_are_checked_and_stored),
        database_test(upkeep_expires_points_as_time_passes),
        database_test(the_background_thread_expires_points_unasked),
        database_test(expired_chunks_are_dropped_without_rewriting_the_rest),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
