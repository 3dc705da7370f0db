/* Which points go, by rules with matchers or rollups and by the cap. */
#include <string.h>

#include "codec_gpu/runtime/inline.h"
#include "tests/engine/clocked.h"

/* ---- Rules --------------------------------------------------------------------------------------------------------
 */

static void rollups_go_only_by_their_own_span(void **state)
{
    (void)state;
    hours_append("t", "m", 240);
    assert_ok(tsdb_set_rule(db, RULE(.nanoseconds = DAY, ROLLUPS({HOUR, 5 * DAY}, {DAY, FOREVER}))));
    assert_counts_are(24, 216);
    assert_int_equal(total_of("t", "m:1h:count", "sum"), 96);

    /* A change of the span alone keeps the rollups. */
    now += DAY;
    assert_ok(tsdb_retain(db, NULL, HOUR));
    assert_counts_are(0, 240);
    assert_ok(tsdb_set_rule(db, RULE(.nanoseconds = HOUR, .rollups = &(tsdb_rollup){0})));
    now += 100 * DAY;
    assert_counts_are(0, 240);
    assert_int_equal(total_of("t", "m:1h:count", "sum"), 96);
    assert_ok(tsdb_retain(db, "m:1d:count", DAY));
    assert_counts_are(0, 0);
}

static void the_longest_rule_that_selects_a_series_wins(void **state)
{
    static const char *const test = "{env=\"test\"}", *const live = "{env=\"live\"}";
    const struct {
        const char *tag, *metric;
        uint64_t hours, later_hours; /* the second once the first two rules have gone */
    } cases[] = {{test, "cpu", 3, 10}, {test, "go_gc", 5, 5},  {test, "energy", 40, 40},
                 {test, "disk", 3, 2}, {live, "cpu", 10, 10},  {live, "go_gc", 5, 5},
                 {live, "disk", 2, 2}, {live, "rare", 20, 10}, {"plain", "rare", 10, 10}};
    uint64_t counted = 0;

    (void)state;
    assert_ok(tsdb_set_rule(db, RULE(.match = "env=\"test\"", .nanoseconds = 3 * HOUR)));
    assert_ok(tsdb_set_rule(db, RULE(.match = "env=\"live\",__name__=\"rare\"", .nanoseconds = 20 * HOUR)));
    assert_ok(tsdb_set_rule(db, RULE(.match = "{__name__=~\"go_.*\"}", .nanoseconds = 5 * HOUR)));
    assert_ok(tsdb_retain(db, "energy", FOREVER));
    assert_ok(tsdb_retain(db, "disk", 2 * HOUR));
    now -= HOUR;
    upkeep_finish(db);
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT_OF(cases); i++)
            hours_append(cases[i].tag, cases[i].metric, 40);
        now = START;
        if (round == 0) {
            assert_ok(tsdb_count_expiring(db, RULE(.nanoseconds = 10 * HOUR), &counted));
            assert_ok(tsdb_retain(db, NULL, 10 * HOUR));
        } else {
            assert_ok(tsdb_set_rule(db, RULE(.match = "{ env='test' }", .nanoseconds = TSDB_RETAIN_DEFAULT)));
            assert_ok(tsdb_set_rule(
                db, RULE(.match = "__name__=\"rare\", env=\"live\"", .nanoseconds = TSDB_RETAIN_DEFAULT)));
        }
        for (size_t i = 0; i < COUNT_OF(cases); i++)
            assert_int_equal(total_of(cases[i].tag, cases[i].metric, "count"),
                             round ? cases[i].later_hours : cases[i].hours);
    }
    assert_int_equal(counted, 2 * 30);
}

static void a_rename_into_a_shorter_rule_is_refused(void **state)
{
    tsdb_renaming renaming = {sizeof renaming, .labels = &(tsdb_label){"env", "test"}, .label_count = 1};

    (void)state;
    hours_append("t", "m", 10);
    assert_ok(tsdb_set_rule(db, RULE(.match = "env=\"test\"", .nanoseconds = HOUR)));
    assert_status(tsdb_rename(db, NULL, &renaming, NULL), TSDB_INVALID);
    assert_int_equal(total_of("t", "m", "count"), 10);
    renaming.flags = TSDB_RENAME_SHORTER_RETENTION;
    assert_ok(tsdb_rename(db, NULL, &renaming, NULL));
}

static void impossible_rules_are_refused(void **state)
{
    const tsdb_rule *const rules[] = {
        RULE(.metric = "m", .match = "a=\"b\"", .nanoseconds = DAY),
        RULE(.match = "{}", .nanoseconds = DAY),
        RULE(.match = "a=~\"(\"", .nanoseconds = DAY),
        RULE(.nanoseconds = DAY, .rollup_count = 1),
        RULE(.nanoseconds = DAY, ROLLUPS({0, FOREVER})),
        RULE(.nanoseconds = DAY, ROLLUPS({SECOND + 1, FOREVER})),
        RULE(.nanoseconds = DAY, ROLLUPS({400 * DAY, FOREVER})),
        RULE(.nanoseconds = DAY, ROLLUPS({HOUR, -1})),
        RULE(.nanoseconds = DAY, ROLLUPS({2 * HOUR, FOREVER}, {3 * HOUR, FOREVER})),
        RULE(.nanoseconds = DAY, ROLLUPS({HOUR, 0}, {2 * HOUR, 0}, {4 * HOUR, 0}, {8 * HOUR, 0}, {DAY, 0})),
    };

    (void)state;
    hours_append("t", "m", 100);
    for (size_t i = 0; i < sizeof rules / sizeof(void *); i++) {
        assert_status(tsdb_set_rule(db, rules[i]), TSDB_INVALID);
        assert_status(tsdb_count_expiring(db, rules[i], &(uint64_t){0}), TSDB_INVALID);
    }
    assert_status(tsdb_set_cap(db, TSDB_CAP_LEAST - 1), TSDB_INVALID);
    assert_counts_are(100, 0);
}

/* ---- The cap ------------------------------------------------------------------------------------------------------
 */

/* Each row takes about 8 bytes. */
static void noise_append(const char *metric, size_t rows, int64_t first)
{
    run_append((struct run){"t", metric, rows, first, SECOND, TIMES_REGULAR, VALUES_RANDOM_BITS});
    assert_ok(tsdb_commit(db));
}

static void the_cap_removes_just_enough_of_the_oldest_points(void **state)
{
    enum { ROWS = 200000, SPARED = 40000 };
    const int64_t first = START - ROWS * SECOND;

    (void)state;
    noise_append("kept", SPARED, first - SPARED * SECOND);
    noise_append("m", ROWS, first);
    const uint64_t kept = total_of("t", "kept", "count"), all = total_of("t", "m", "count");
    assert_ok(tsdb_retain(db, "kept", FOREVER));
    assert_ok(tsdb_set_rule(db, RULE(.metric = "m", .nanoseconds = 100 * DAY, ROLLUPS({600 * SECOND, FOREVER}))));
    assert_ok(tsdb_set_cap(db, TSDB_CAP_LEAST));
    upkeep_finish(db);
    assert_in_range(stats_of(db).chunk_bytes, TSDB_CAP_LEAST * 7 / 8, TSDB_CAP_LEAST);
    assert_int_equal(total_of("t", "kept", "count"), kept);
    const uint64_t latest = total_of("t", "m", "count");
    assert_int_equal(latest + total_of("t", "m:10m:count", "sum"), all);

    /* Old points that come later go before any newer one, and only as far as they must. */
    noise_append("imported", SPARED, first - 10 * DAY);
    upkeep_finish(db);
    assert_in_range(stats_of(db).chunk_bytes, TSDB_CAP_LEAST * 7 / 8, TSDB_CAP_LEAST);
    assert_in_range(total_of("t", "m", "count"), latest * 9 / 10, latest);
}

static void cap_warning_count(void *count, const char *message)
{
    *(unsigned *)count += strstr(message, "over its cap") != NULL;
}

static void the_cap_leaves_the_latest_points_and_says_so(void **state)
{
    static unsigned warnings;
    enum { ROWS = 150000 };

    (void)state;
    database_reopen((tsdb_options){.log = cap_warning_count, .log_context = &warnings, .flags = TSDB_OPEN_NO_UPKEEP});
    noise_append("kept", ROWS, START - 10 * DAY);
    noise_append("m", ROWS, START - 5 * DAY);
    assert_ok(tsdb_retain(db, "kept", FOREVER));
    assert_ok(tsdb_set_cap(db, TSDB_CAP_LEAST));
    upkeep_finish(db);
    upkeep_finish(db);
    assert_int_equal(warnings, 1);
    assert_in_range(total_of("t", "m", "count"), TSDB_CAP_LEAST / 4 / 9, TSDB_CAP_LEAST / 3 / 8);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        clocked_test(rollups_go_only_by_their_own_span),
        clocked_test(the_longest_rule_that_selects_a_series_wins),
        clocked_test(a_rename_into_a_shorter_rule_is_refused),
        clocked_test(impossible_rules_are_refused),
        clocked_test(the_cap_removes_just_enough_of_the_oldest_points),
        clocked_test(the_cap_leaves_the_latest_points_and_says_so),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
