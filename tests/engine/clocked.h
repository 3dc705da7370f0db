/* What the tests of rules and of rollups share. The linker's --wrap lets them move the clock, so only one file of a
 * program may include this. */
#ifndef TESTS_ENGINE_CLOCKED_H
#define TESTS_ENGINE_CLOCKED_H

#include <math.h>
#include <sys/sysinfo.h>
#include <time.h>

#include "tests/support/fixture.h"

#define START (20000 * DAY)
#define FOREVER TSDB_RETAIN_FOREVER
#define ROLLUPS(...)                                                                                                   \
    .rollups = (const tsdb_rollup[]){__VA_ARGS__},                                                                     \
    .rollup_count = sizeof((const tsdb_rollup[]){__VA_ARGS__}) / sizeof(tsdb_rollup)
#define RULE(...) (&(const tsdb_rule){.size = sizeof(tsdb_rule), __VA_ARGS__})

static int64_t now;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
int __real_clock_gettime(clockid_t clock, struct timespec *time);

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    *time = (struct timespec){.tv_sec = now / SECOND};
    return clock == CLOCK_REALTIME ? 0 : __real_clock_gettime(clock, time);
}

int __wrap_sysinfo(struct sysinfo *system)
{
    system->uptime = (now - START + DAY) / SECOND;
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static inline int clock_begin(void **state)
{
    now = START;
    return database_begin(state);
}

#define clocked_test(test) cmocka_unit_test_setup_teardown(test, clock_begin, database_end)

/* An aggregate of one metric's points, or NaN if it has none. */
static inline double aggregate_of(const char *tag, const char *metric, const char *aggregate)
{
    const tsdb_selection selection = {sizeof selection, &tag, tag != NULL, &metric, 1, .flags = TSDB_SELECT_EXACT};
    const tsdb_grouping grouping = {sizeof grouping, aggregate, .by = "none"};
    tsdb_cursor *cursor;
    size_t rows;

    assert_ok(tsdb_aggregate(db, &selection, &grouping, &cursor));
    assert_ok(tsdb_next(cursor, &rows));
    const tsdb_column *column = tsdb_column_at(cursor, 0);
    double result = rows == 0 ? NAN : column->doubles ? column->doubles[0] : (double)column->integers[0];
    tsdb_cursor_close(cursor);
    return result;
}

static inline uint64_t total_of(const char *tag, const char *metric, const char *aggregate)
{
    double total = aggregate_of(tag, metric, aggregate);

    return isnan(total) ? 0 : (uint64_t)total;
}

static inline void hours_append(const char *tag, const char *metric, int hours)
{
    for (int hour = 1; hour <= hours; hour++)
        assert_ok(tsdb_append(db, tag, metric, START - hour * HOUR, hour));
    assert_ok(tsdb_commit(db));
}

static inline void assert_counts_are(uint64_t raw, uint64_t rolled)
{
    upkeep_finish(db);
    assert_int_equal(total_of("t", "m", "count"), raw);
    assert_int_equal(total_of("t", "m:1d:count", "sum"), rolled);
}

#endif
