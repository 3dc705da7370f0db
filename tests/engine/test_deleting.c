/* Deletes: what they take, what they leave, and that they last. */
#include <signal.h>
#include <sys/wait.h>

#include "tests/support/fixture.h"

static void listings_check(void)
{
    assert_read_matches(db, &oracle, NULL);
    assert_reading_matches(db, &oracle, NULL, (tsdb_reading){.flags = TSDB_READ_LATEST});
    assert_series_match(db, &oracle, NULL);
    assert_grouping_matches(db, &oracle, NULL, (tsdb_grouping){.aggregates = "count,last"});
    assert_stats_match(db, &oracle);
}

static int delete_and_die(void *unused)
{
    const tsdb_options options = {.size = sizeof options, .device = TSDB_DEVICE_CPU, .flags = TSDB_OPEN_NO_UPKEEP};
    tsdb_db *own;

    (void)unused;
    if (tsdb_open("db", &options, &own) || tsdb_append(own, "t", "m", 1, 1) || tsdb_append(own, "t", "m", 3, 3) ||
        tsdb_commit(own) || tsdb_delete(own, NULL))
        return 1;
    return raise(SIGKILL);
}

static void a_delete_survives_a_kill_and_spares_the_next_point(void **state)
{
    (void)state;
    int status = child_run(delete_and_die, NULL);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    database_reopen((tsdb_options){.flags = TSDB_OPEN_NO_UPKEEP});
    both_append(db, &oracle, "t", "m", 2, 2);
    at_each_stage(listings_check);
    assert_int_equal(stats_of(db).points, 1);
}

static void a_delete_takes_its_own_handles_appends_and_no_others(void **state)
{
    tsdb_db *other = db_open((tsdb_options){.flags = TSDB_OPEN_NO_UPKEEP});

    (void)state;
    both_append(db, &oracle, "gone", "m", 1, 1);
    both_append(db, &oracle, "kept", "m", 1, 2);
    assert_ok(tsdb_append(other, "gone", "m", 2, 3));
    both_delete(db, &oracle, (tsdb_selection){.tags = (const char *[]){"gone"}, .tag_count = 1});
    listings_check();
    assert_ok(tsdb_close(other));
    oracle_add(&oracle, "gone", "m", 2, 3);
    at_each_stage(listings_check);
}

static void a_range_includes_its_start_and_not_its_end(void **state)
{
    static const int64_t times[] = {INT64_MIN, INT64_MIN + 1, -1, 0, 1, INT64_MAX - 1, INT64_MAX};
    const int64_t *bounds[][2] = {{NULL, &times[0]},      {&times[3], &times[3]}, {NULL, &times[1]},
                                  {&times[2], &times[4]}, {&times[6], NULL},      {&times[0], &times[6]}};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        for (size_t row = 0; row < COUNT_OF(times); row++)
            both_append(db, &oracle, "t", "m", times[row], (double)i);
        both_delete(db, &oracle, (tsdb_selection){.from = bounds[i][0], .to = bounds[i][1]});
        at_each_stage(listings_check);
    }
}

static void a_delete_that_names_nothing_stored_takes_nothing(void **state)
{
    const char *const absent[] = {"absent*"}, *const glob[] = {"t*"};
    const tsdb_selection selections[] = {{.tags = absent, .tag_count = 1},
                                         {.metrics = absent, .metric_count = 1},
                                         {.match = "host=\"absent\""},
                                         {.tags = glob, .tag_count = 1, .flags = TSDB_SELECT_EXACT}};

    (void)state;
    both_append(db, &oracle, "t", "m", 1, 1);
    for (size_t i = 0; i < COUNT_OF(selections); i++) {
        tsdb_selection selection = selections[i];
        selection.size = sizeof selection;
        assert_ok(tsdb_delete(db, &selection));
    }
    assert_status(tsdb_delete(db, &(tsdb_selection){.size = sizeof(tsdb_selection), .match = "host=~\"(\""}),
                  TSDB_INVALID);
    database_reopen((tsdb_options){.flags = TSDB_OPEN_READ_ONLY});
    assert_status(tsdb_delete(db, NULL), TSDB_READ_ONLY);
    listings_check();
}

static void series_without_points_leave_the_listings(void **state)
{
    static const char *const tags[] = {"long", "short", "in pieces", "kept"};
    const int64_t middle = 700 * SECOND;
    uint32_t before, after;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        run_append((struct run){tags[i], "m", i == 1 ? 3 : 2100, 0, SECOND, TIMES_REGULAR, VALUES_WALK});
        run_append((struct run){tags[i], "n", 3, 0, SECOND, TIMES_REGULAR, VALUES_WALK});
    }
    both_delete(db, &oracle, (tsdb_selection){.tags = tags, .tag_count = 2});
    both_delete(db, &oracle, (tsdb_selection){.tags = tags + 2, .tag_count = 1, .to = &middle});
    both_delete(db, &oracle, (tsdb_selection){.tags = tags + 2, .tag_count = 1, .from = &middle});
    assert_ok(tsdb_lookup(db, TSDB_TAG, "long", &before));
    at_each_stage(listings_check);
    assert_int_equal(stats_of(db).series, 2);
    assert_status(tsdb_lookup(db, TSDB_TAG, "long", &after), TSDB_NOT_FOUND);

    both_append(db, &oracle, "long", "m", 0, 1);
    at_each_stage(listings_check);
    assert_ok(tsdb_lookup(db, TSDB_TAG, "long", &after));
    assert_true(after > before);

    both_delete(db, &oracle, (tsdb_selection){0});
    at_each_stage(listings_check);
    assert_int_equal(stats_of(db).segments + stats_of(db).chunks, 0);
}

/* Leaves a large segment, and enough small ones for a merge that leaves it out. Each overwrites some of its points, a
 * good value by a bad one or the reverse. */
static void overwrites_commit(void)
{
    enum { ROWS = 20000, COMMITS = 8, EACH = 300 };

    for (int64_t time = 0; time < ROWS; time++)
        both_append(db, &oracle, "t", "m", time, time % 5 ? (double)random_bits() : -999);
    assert_ok(tsdb_compact(db, NULL, NULL));
    database_reopen((tsdb_options){.memory_bytes = LEAST_MEMORY, .flags = TSDB_OPEN_NO_UPKEEP});
    for (int64_t row = 0; row < (int64_t)COMMITS * EACH; row++) {
        both_append(db, &oracle, "t", "m", 3 * row, row % 2 ? 1 : -999);
        if (row % EACH == EACH - 1)
            assert_ok(tsdb_commit(db));
    }
}

/* A handle of its own knows no dead rows yet. */
static void fresh_read_check(const char *path)
{
    tsdb_db *fresh;

    assert_ok(
        tsdb_open(path, &(tsdb_options){sizeof(tsdb_options), test_device, .flags = TSDB_OPEN_READ_ONLY}, &fresh));
    assert_read_matches(fresh, &oracle, NULL);
    assert_ok(tsdb_close(fresh));
}

static void a_delete_by_value_brings_back_no_overwritten_point(void **state)
{
    const tsdb_selection bad = {.value = "=-999"};

    (void)state;
    for (int is_merging = 0; is_merging < 2; is_merging++) {
        bool more;

        both_delete(db, &oracle, (tsdb_selection){0});
        overwrites_commit();
        const tsdb_counters before = counters_of(db);
        while (is_merging && counters_of(db).merged_points == before.merged_points)
            assert_ok(tsdb_upkeep(db, &more));
        assert_int_equal(counters_of(db).merges, before.merges);
        both_delete(db, &oracle, bad);
        both_append(db, &oracle, "t", "m", 1, -999);
        assert_ok(tsdb_commit(db));

        assert_ok(tsdb_salvage("db", "copy", NULL));
        fresh_read_check("copy");
        tree_remove("copy");
        upkeep_finish(db);
        fresh_read_check("db");
        listings_check();
        assert_in_range(stats_of(db).segments, 1, 3);
    }
}

/* Each round leaves the one before to be freed, so without reuse the file would grow by a round every time. */
static void deleted_space_is_reused(void **state)
{
    enum { ROWS = 40000, SETTLED = 6, ROUNDS = 16 };
    uint64_t settled_bytes = 0;

    (void)state;
    for (int64_t round = 0; round < ROUNDS; round++) {
        const int64_t start = round * ROWS;
        run_append((struct run){"t", "m", ROWS, start, 1, TIMES_REGULAR, VALUES_RANDOM_BITS});
        both_delete(db, &oracle, (tsdb_selection){.to = &start});
        upkeep_finish(db);
        assert_in_range(stats_of(db).chunk_bytes, ROWS * sizeof(double), ROWS * sizeof(double) * 3 / 2);
        settled_bytes = round == SETTLED ? stats_of(db).file_bytes : settled_bytes;
    }
    assert_in_range(stats_of(db).file_bytes, 1, settled_bytes + ROWS * sizeof(double));
    assert_read_matches(db, &oracle, NULL);
    assert_sound(db);

    bool shrunk = false;
    both_delete(db, &oracle, (tsdb_selection){0});
    assert_ok(tsdb_compact(db, NULL, &shrunk));
    assert_true(shrunk);
    assert_in_range(stats_of(db).file_bytes, 1, ROWS * sizeof(double) / 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        database_test(a_delete_survives_a_kill_and_spares_the_next_point),
        database_test(a_delete_takes_its_own_handles_appends_and_no_others),
        database_test(a_range_includes_its_start_and_not_its_end),
        database_test(a_delete_that_names_nothing_stored_takes_nothing),
        database_test(series_without_points_leave_the_listings),
        database_test(a_delete_by_value_brings_back_no_overwritten_point),
        database_test(deleted_space_is_reused),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
