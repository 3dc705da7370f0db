/* Retention under a clock that leaps. The linker's --wrap lets the tests move the clock and the machine's uptime. */
#include <string.h>
#include <sys/sysinfo.h>
#include <time.h>

#include "codec_gpu/runtime/inline.h"
#include "tests/support/fixture.h"

#define SPAN (30 * DAY)
#define YEAR (365 * DAY)
#define START (20000 * DAY)

static int64_t now, uptime;
static unsigned warnings;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
int __real_clock_gettime(clockid_t clock, struct timespec *time);

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    *time = (struct timespec){.tv_sec = now / SECOND};
    return clock == CLOCK_REALTIME ? 0 : __real_clock_gettime(clock, time);
}

int __wrap_sysinfo(struct sysinfo *system)
{
    system->uptime = uptime / SECOND;
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void warning_count(void *context, const char *message)
{
    (void)context;
    warnings += strstr(message, "leap of the clock") != NULL;
}

static void time_pass(int64_t span)
{
    now += span;
    uptime += span;
}

/* As a program that opens the database for one point. Returns how many points there then are. */
static uint64_t point_insert(int64_t time)
{
    database_reopen((tsdb_options){.log = warning_count});
    assert_ok(tsdb_append(db, "t", "m", time, 1));
    assert_ok(tsdb_commit(db));
    upkeep_finish(db);
    return stats_of(db).points;
}

/* Five points, from 1 to 29 days old. */
static int history_begin(void **state)
{
    now = START;
    uptime = DAY;
    warnings = 0;
    int result = database_begin(state);
    assert_ok(tsdb_retain(db, NULL, SPAN));
    for (int64_t age = 1; age < 30; age += 7)
        point_insert(now - age * DAY);
    return result;
}

static void writes_under_a_wrong_clock_remove_nothing(void **state)
{
    const int64_t leaps[] = {4 * DAY, SPAN + DAY, YEAR, 100 * YEAR, -START + DAY, 2 * YEAR};
    uint64_t points = 5;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(leaps); i++) {
        warnings = 0;
        now = START + leaps[i];
        uptime = i % 2 ? MINUTE : uptime;
        assert_int_equal(point_insert(START + (int64_t)points), points + 1);
        assert_true(leaps[i] < 0 || warnings > 0);
        assert_ok(tsdb_compact(db, NULL, NULL));
        now = START;
        warnings = 0;
        assert_int_equal(point_insert(START + (int64_t)points + 1), points + 2);
        assert_int_equal(warnings, 0);
        points += 2;
    }
    time_pass(2 * DAY);
    assert_int_equal(point_insert(now), points);
}

static void one_wrong_clock_after_another_removes_nothing(void **state)
{
    (void)state;
    for (uint64_t years = 1; years <= 3; years++) {
        now += YEAR;
        assert_int_equal(point_insert(now), 5 + years);
    }
}

static void setting_the_rule_follows_the_clock(void **state)
{
    (void)state;
    now += YEAR;
    assert_int_equal(point_insert(now), 6);
    assert_ok(tsdb_retain(db, "other", TSDB_RETAIN_FOREVER));
    assert_int_equal(stats_of(db).points, 6);
    assert_ok(tsdb_retain(db, NULL, SPAN));
    assert_int_equal(stats_of(db).points, 1);
}

static void an_idle_year_on_a_running_machine_is_no_leap(void **state)
{
    (void)state;
    time_pass(YEAR);
    assert_int_equal(point_insert(now), 1);
    assert_int_equal(warnings, 0);
}

static void points_go_on_ageing_after_a_year_switched_off(void **state)
{
    (void)state;
    now += YEAR;
    uptime = 0;
    for (uint64_t day = 0; day < 70; day++, time_pass(DAY)) {
        uint64_t old = day < 30 ? (29 - day) / 7 + 1 : 0;
        assert_int_equal(point_insert(now), old + MIN(day, 30U) + 1);
    }
}

static void a_machine_that_is_seldom_on_still_removes_points(void **state)
{
    (void)state;
    for (int month = 0; month < 60; month++) {
        now += SPAN;
        uptime = MINUTE;
        assert_in_range(point_insert(now), 1, 20);
    }
}

#define history_test(test) cmocka_unit_test_setup_teardown(test, history_begin, database_end)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        history_test(writes_under_a_wrong_clock_remove_nothing),
        history_test(one_wrong_clock_after_another_removes_nothing),
        history_test(setting_the_rule_follows_the_clock),
        history_test(an_idle_year_on_a_running_machine_is_no_leap),
        history_test(points_go_on_ageing_after_a_year_switched_off),
        history_test(a_machine_that_is_seldom_on_still_removes_points),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
