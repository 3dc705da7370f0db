/* Names go once their points have, and whoever still has their ids notices nothing. */
#include <pthread.h>
#include <stdio.h>

#include "engine/api/database.h"
#include "tests/support/fixture.h"

#define PODS 1500

static char pods[PODS][32];

static uint32_t id_of(tsdb_db *handle, tsdb_kind kind, const char *name)
{
    uint32_t id;

    assert_ok(tsdb_intern(handle, kind, &name, 1, &id));
    return id;
}

static bool is_stored(tsdb_kind kind, const char *name)
{
    tsdb_db *fresh = db_open((tsdb_options){.flags = TSDB_OPEN_READ_ONLY});
    bool stored = tsdb_lookup(fresh, kind, name, &(uint32_t){0}) == TSDB_OK;

    assert_ok(tsdb_close(fresh));
    return stored;
}

static void assert_named(tsdb_kind kind, uint32_t id, const char *expected)
{
    const char *name;

    assert_ok(tsdb_name(db, kind, id, &name));
    assert_string_equal(name, expected);
}

#define RECORD(tag, metric, time, value)                                                                               \
    (&(tsdb_records){sizeof(tsdb_records), 1, &(uint32_t){tag}, &(uint32_t){metric}, &(int64_t){time},                 \
                     &(double){value}, NULL})

/* Deletes and keeps up through another handle, which shares no names with `db`. NULL stands for all. */
static void others_delete(const char *tag)
{
    tsdb_db *other = db_open((tsdb_options){0});

    both_delete(other, &oracle, (tsdb_selection){.tags = &tag, .tag_count = tag != NULL, .flags = TSDB_SELECT_EXACT});
    upkeep_finish(other);
    assert_ok(tsdb_close(other));
}

static void pods_write(void)
{
    for (int pod = 0; pod < PODS; pod++) {
        (void)snprintf(pods[pod], sizeof pods[pod], "{node=\"n%d\",pod=\"p%d\"}", pod % 7, pod * 7919 % PODS);
        both_append(db, &oracle, pods[pod], pod % 5 ? "cpu" : "mem", pod, pod);
    }
    assert_ok(tsdb_commit(db));
}

static void survivors_check(void)
{
    size_t count, found;
    struct point *points = oracle_select(&oracle, NULL, &count);
    tsdb_cursor *cursor;

    assert_read_matches(db, &oracle, NULL);
    assert_series_match(db, &oracle, NULL);
    assert_grouping_matches(db, &oracle, NULL, (tsdb_grouping){.aggregates = "count,max", .by = "node,metric"});
    if (count > 1)
        assert_read_matches(db, &oracle,
                            &(tsdb_selection){sizeof(tsdb_selection),
                                              (const char *[]){points[0].tag, points[count - 1].tag}, .tag_count = 2});
    assert_ok(tsdb_list_series(db, &(tsdb_selection){sizeof(tsdb_selection), .match = "pod!='none'"}, &cursor));
    assert_int_equal(tsdb_rows_ready(cursor), count);
    tsdb_cursor_close(cursor);
    assert_ok(tsdb_find(db, TSDB_TAG, "*", NULL, 0, &found));
    assert_int_equal(found, count);
    assert_int_equal(stats_of(db).tags, count);
    assert_stats_match(db, &oracle);
    assert_sound(db);
    free(points);
}

/* Each pod has one point, so names and points come and go together. */
static void queries_are_right_among_gaps_in_the_ids(void **state)
{
    (void)state;
    pods_write();
    for (unsigned round = 0; round < test_rounds(6); round++) {
        const int64_t from = (int64_t)random_below(PODS), to = from + (int64_t)random_below(PODS / 2);
        both_delete(
            db, &oracle,
            (tsdb_selection){.metrics = (const char *[]){"cpu"}, .metric_count = round % 2, .from = &from, .to = &to});
        upkeep_finish(db);
        survivors_check();
        if (round % 3 == 2)
            database_reopen((tsdb_options){.flags = TSDB_OPEN_NO_UPKEEP});
        for (int pod = (int)random_below(40); pod < PODS; pod += 40)
            both_append(db, &oracle, pods[pod], pod % 5 ? "cpu" : "mem", pod, round);
        assert_ok(tsdb_commit(db));
        survivors_check();
    }
    assert_ok(tsdb_backup(db, "backup", NULL));
    assert_ok(tsdb_close(db));
    assert_ok(tsdb_salvage("backup", "salvaged", NULL));
    tree_remove("db");
    assert_int_equal(rename("salvaged", "db"), 0);
    db = db_open((tsdb_options){0});
    survivors_check();

    others_delete(NULL);
    survivors_check();
    assert_int_equal(records_in(db, TABLE_NAMES) + records_in(db, TABLE_NAME_HASHES), 0);
}

static void a_held_id_gets_its_name_back(void **state)
{
    const uint32_t tag = id_of(db, TSDB_TAG, "{b='1', a='2'}"), metric = id_of(db, TSDB_METRIC, "m");

    (void)state;
    for (int round = 0; round < 3; round++) {
        if (round == 1)
            assert_ok(tsdb_append_records(db, RECORD(tag, metric, 1, round)));
        others_delete(NULL);
        assert_false(is_stored(TSDB_TAG, "{a='2',b='1'}") || is_stored(TSDB_METRIC, "m"));
        assert_named(TSDB_TAG, tag, "{a=\"2\",b=\"1\"}");
        if (round == 2)
            assert_int_equal(id_of(db, TSDB_TAG, "{b='1', a='2'}"), tag);
        if (round != 1)
            assert_ok(tsdb_append_records(db, RECORD(tag, metric, 1, round)));
        assert_ok(tsdb_commit(db));
        oracle_add(&oracle, "{a=\"2\",b=\"1\"}", "m", 1, round);
        assert_read_matches(db, &oracle, NULL);
        assert_int_equal(id_of(db, TSDB_METRIC, "m"), metric);
        assert_sound(db);
    }
}

static void a_held_id_follows_its_name_to_a_new_id(void **state)
{
    const uint32_t old = id_of(db, TSDB_TAG, "x"), metric = id_of(db, TSDB_METRIC, "m");
    tsdb_db *other = db_open((tsdb_options){0});

    (void)state;
    others_delete(NULL);
    both_append(other, &oracle, "y", "n", 1, 1);
    both_append(other, &oracle, "x", "m", 1, 2);
    assert_ok(tsdb_close(other));
    const uint32_t new = id_of(db, TSDB_TAG, "x");
    assert_int_not_equal(new, old);
    for (int i = 0; i < 4; i++) {
        assert_ok(tsdb_append_records(db, RECORD(i % 3 ? new : old, metric, i / 2, 10 + i)));
        oracle_add(&oracle, "x", "m", i / 2, 10 + i);
    }
    assert_ok(tsdb_commit(db));
    assert_named(TSDB_TAG, old, "x");
    assert_read_matches(db, &oracle, NULL);
    assert_sound(db);
}

static void an_id_from_a_closed_cursor_is_held_and_one_of_an_earlier_run_is_refused(void **state)
{
    struct reader reader = {0};

    (void)state;
    both_append(db, &oracle, "unseen", "m", 1, 1);
    both_append(db, &oracle, "seen", "m", 1, 1);
    database_reopen((tsdb_options){0});
    assert_ok(tsdb_read(db, NULL, &(tsdb_reading){.size = sizeof(tsdb_reading), .limit = 1}, &reader.cursor));
    assert_true(reader_next(&reader));
    const uint32_t seen = tsdb_column_at(reader.cursor, 0)->ids[0];
    tsdb_cursor_close(reader.cursor);
    others_delete(NULL);

    assert_named(TSDB_TAG, seen, "seen");
    assert_named(TSDB_TAG, 0, "");
    assert_status(tsdb_name(db, TSDB_TAG, 2, &(const char *){NULL}), TSDB_NOT_FOUND);
    assert_status(tsdb_append_records(db, RECORD(0, 0, 1, 1)), TSDB_INVALID);
    assert_ok(tsdb_append_records(db, RECORD(seen, 0, 2, 2)));
    oracle_add(&oracle, "seen", "m", 2, 2);
    assert_ok(tsdb_commit(db));
    assert_read_matches(db, &oracle, NULL);
}

static void snapshots_and_waiting_cursors_keep_their_names(void **state)
{
    tsdb_selection then = {.size = sizeof then};
    struct reader reader = {0};
    size_t count;

    (void)state;
    pods_write();
    database_reopen((tsdb_options){.memory_bytes = LEAST_MEMORY, .flags = TSDB_OPEN_NO_UPKEEP});
    assert_ok(tsdb_snapshot_open(db, &then.snapshot));
    assert_ok(tsdb_read(reader.db = db, NULL, NULL, &reader.cursor));
    assert_ok(tsdb_delete(db, NULL));
    upkeep_finish(db);
    assert_series_match(db, &oracle, &then);
    tsdb_snapshot_close(then.snapshot);
    upkeep_finish(db);
    struct point *points = oracle_select(&oracle, NULL, &count);
    for (size_t i = 0; i < count; i++)
        assert_next_point_is(&reader, &points[i]);
    assert_false(reader_next(&reader));
    upkeep_finish(db);
    assert_int_equal(stats_of(db).tags, 0);
    free(points);
}

/* The load's records are on disk, in memory, and encoded. */
static void uncommitted_records_keep_their_names(void **state)
{
    struct oracle waiting = {0};
    tsdb_load *load;
    uint32_t tag, metric;

    (void)state;
    pods_write();
    database_reopen((tsdb_options){.memory_bytes = LEAST_MEMORY, .flags = TSDB_OPEN_NO_UPKEEP});
    assert_ok(tsdb_load_begin(db, &load));
    assert_ok(tsdb_load_intern(load, TSDB_METRIC, "cpu", &metric));
    for (int pod = 0; pod < PODS; pod++) {
        assert_ok(tsdb_load_intern(load, TSDB_TAG, pods[pod], &tag));
        assert_ok(tsdb_load_append(load, RECORD(tag, metric, -1, pod)));
        oracle_add(&waiting, pods[pod], "cpu", -1, pod);
    }
    others_delete(NULL);
    assert_in_range(stats_of(db).tags, 1, PODS - 1);
    assert_ok(tsdb_load_replaced(load, &(uint64_t){0}));
    others_delete(NULL);
    assert_ok(tsdb_load_commit(load));
    oracle_take(&oracle, &waiting);
    survivors_check();

    others_delete(NULL);
    assert_int_equal(stats_of(db).tags, 0);
    assert_ok(tsdb_load_append(load, RECORD(tag, metric, 0, 0)));
    assert_ok(tsdb_load_commit(load));
    oracle_add(&oracle, pods[PODS - 1], "cpu", 0, 0);
    survivors_check();
    tsdb_load_close(load);
    oracle_free(&waiting);
}

static void rules_marks_and_names_since_the_last_delete_stay(void **state)
{
    (void)state;
    id_of(db, TSDB_TAG, "early");
    id_of(db, TSDB_TAG, TSDB_LASTING_PREFIX "mark");
    assert_ok(tsdb_compact(db, NULL, NULL));
    assert_true(is_stored(TSDB_TAG, "early"));
    assert_ok(tsdb_retain(db, "ruled", DAY));
    id_of(db, TSDB_TAG, "late");
    assert_ok(tsdb_compact(db, NULL, NULL));
    assert_false(is_stored(TSDB_TAG, "early"));
    assert_true(is_stored(TSDB_TAG, "late") && is_stored(TSDB_TAG, TSDB_LASTING_PREFIX "mark") &&
                is_stored(TSDB_METRIC, "ruled"));
    assert_sound(db);
}

static void a_removed_name_is_still_no_glob_to_a_delete(void **state)
{
    const tsdb_selection disk = {.size = sizeof disk, .tags = (const char *[]){"disk[0]"}, .tag_count = 1};

    (void)state;
    both_append(db, &oracle, "disk0", "m", 1, 1);
    for (int round = 0; round < 2; round++) {
        assert_ok(tsdb_append(db, "disk[0]", "m", 1, 1));
        assert_ok(tsdb_delete(db, &disk));
        upkeep_finish(db);
        assert_false(is_stored(TSDB_TAG, "disk[0]"));
        assert_ok(tsdb_delete(db, &disk));
        assert_read_matches(db, &oracle, NULL);
        assert_sound(db);
    }
    assert_ok(tsdb_close(db));
    assert_ok(tsdb_salvage("db", "copy", NULL));
    assert_ok(tsdb_open("copy", NULL, &db));
    assert_ok(tsdb_delete(db, &disk));
    assert_read_matches(db, &oracle, NULL);
}

static void a_salvage_without_the_index_keeps_the_gaps(void **state)
{
    const int64_t from = 100, to = 900;
    struct transaction transaction;

    (void)state;
    pods_write();
    both_delete(db, &oracle, (tsdb_selection){.from = &from, .to = &to});
    upkeep_finish(db);
    assert_ok(store_begin(db->core.store, ACCESS_WRITE, &transaction));
    assert_ok(store_delete(&transaction, TABLE_NAME_INDEX, 0));
    assert_ok(store_commit(&transaction));
    assert_status(tsdb_check("db", NULL), TSDB_DAMAGED);
    assert_ok(tsdb_close(db));
    assert_ok(tsdb_salvage("db", "copy", NULL));
    tree_remove("db");
    assert_int_equal(rename("copy", "db"), 0);
    db = db_open((tsdb_options){0});
    survivors_check();
}

static void waiting_records_outlast_the_periods_of_their_ids(void **state)
{
    uint64_t period = tsdb_hold_names(db), first = period;
    static char names[PODS][24];
    const char *list[PODS];
    uint32_t ids[PODS];

    (void)state;
    assert_ok(tsdb_append_records(db, RECORD(id_of(db, TSDB_TAG, "waits"), id_of(db, TSDB_METRIC, "m"), 1, 1)));
    for (int round = 0; round < 8; round++) {
        for (int i = 0; i < PODS; i++)
            (void)snprintf((char *)(list[i] = names[i]), sizeof names[i], "%d-%d", round, i);
        assert_ok(tsdb_intern(db, TSDB_TAG, list, PODS, ids));
        id_of(db, TSDB_METRIC, "n");
        others_delete(NULL);
        tsdb_release_names(db, period);
        period = tsdb_hold_names(db);
        if (round == 4) {
            assert_int_equal(period, first + 1);
            oracle_add(&oracle, "waits", "m", 1, 1);
            assert_ok(tsdb_commit(db));
            assert_read_matches(db, &oracle, NULL);
        }
    }
    assert_true(period > first + 2);
    tsdb_release_names(db, period);
}

/* Once, removes every name that has no points, and tries to let several periods pass. */
static bool names_churn(void *churned, double done)
{
    static char names[PODS][24];
    const char *list[PODS];
    uint32_t ids[PODS];

    (void)done;
    for (int round = 0; !*(bool *)churned && round < 4; round++) {
        uint64_t period = tsdb_hold_names(db);
        for (int i = 0; i < PODS; i++)
            (void)snprintf((char *)(list[i] = names[i]), sizeof names[i], "%d-%d", round, i);
        assert_ok(tsdb_intern(db, TSDB_TAG, list, PODS, ids));
        others_delete(names[0]);
        id_of(db, TSDB_TAG, "a");
        tsdb_release_names(db, period);
    }
    assert_false(is_stored(TSDB_METRIC, "new"));
    *(bool *)churned = true;
    return true;
}

static void a_rename_outlasts_the_periods_of_its_ids(void **state)
{
    bool churned = false;
    const tsdb_selection all = {sizeof all, .progress = names_churn, .progress_context = &churned};

    (void)state;
    assert_ok(tsdb_append(db, "a", "old", 1, 1));
    id_of(db, TSDB_METRIC, "new");
    assert_ok(tsdb_rename(db, &all, &(tsdb_renaming){sizeof(tsdb_renaming), .metric = "new"}, NULL));
    assert_true(churned);
    oracle_add(&oracle, "a", "new", 1, 1);
    assert_read_matches(db, &oracle, NULL);
    assert_sound(db);
}

static bool sweeps_while_encoding;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
void __real_snapshots_expire(struct snapshots *snapshots);

/* A writer calls this between encoding a batch and storing it. */
void __wrap_snapshots_expire(struct snapshots *snapshots)
{
    if (sweeps_while_encoding && snapshots == &db->snapshots)
        others_delete(NULL);
    __real_snapshots_expire(snapshots);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void a_batch_whose_names_go_while_it_is_encoded_is_encoded_again(void **state)
{
    (void)state;
    assert_ok(tsdb_append(db, "x", "m", 1, 1));
    sweeps_while_encoding = true;
    assert_ok(tsdb_commit(db));
    sweeps_while_encoding = false;
    assert_int_equal(counters_of(db).cpu_jobs + counters_of(db).gpu_jobs, 2);
    oracle_add(&oracle, "x", "m", 1, 1);
    assert_read_matches(db, &oracle, NULL);
    assert_sound(db);
}

static atomic_bool stopping;

/* Deletes the points before time 0, removes their names, and stores some of those again under new ids. */
static void *sweeper_run(void *handle)
{
    const int64_t zero = 0;
    bool more, sound = true;

    while (sound && !stopping)
        sound = tsdb_delete(handle, &(tsdb_selection){.size = sizeof(tsdb_selection), .to = &zero}) == TSDB_OK &&
                tsdb_upkeep(handle, &more) == TSDB_OK &&
                tsdb_intern(handle, TSDB_TAG, (const char *[]){pods[counters_of(handle).merges % 64]}, 1,
                            &(uint32_t){0}) == TSDB_OK;
    return sound ? handle : NULL;
}

/* Each tag's values are its number, so that a point under a wrong name shows. */
static void commits_race_with_sweeps(void **state)
{
    enum { TAGS = 64 };
    tsdb_db *other = db_open((tsdb_options){0});
    uint32_t ids[TAGS], metric = id_of(db, TSDB_METRIC, "m");
    pthread_t sweeper;
    void *result;

    (void)state;
    for (int i = 0; i < TAGS; i++) {
        (void)snprintf(pods[i], sizeof pods[i], "%d", i);
        ids[i] = id_of(db, TSDB_TAG, pods[i]);
    }
    assert_int_equal(pthread_create(&sweeper, NULL, sweeper_run, other), 0);
    for (unsigned round = 0; round < test_rounds(TAGS); round++) {
        const uint32_t kept = round % TAGS, passing = (uint32_t)random_below(TAGS);
        for (int64_t time = -2000; time < 0; time++)
            assert_ok(tsdb_append(db, pods[passing], "n", time, passing));
        assert_ok(tsdb_append_records(db, RECORD(ids[kept], metric, round, kept)));
        oracle_add(&oracle, pods[kept], "m", round, kept);
        assert_ok(tsdb_commit(db));
    }
    stopping = true;
    assert_int_equal(pthread_join(sweeper, &result), 0);
    assert_non_null(result);
    assert_ok(tsdb_close(other));
    assert_read_matches(db, &oracle, &(tsdb_selection){.size = sizeof(tsdb_selection), .from = &(int64_t){0}});
    assert_ok(tsdb_check("db", NULL));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        database_test(queries_are_right_among_gaps_in_the_ids),
        database_test(a_held_id_gets_its_name_back),
        database_test(a_held_id_follows_its_name_to_a_new_id),
        database_test(an_id_from_a_closed_cursor_is_held_and_one_of_an_earlier_run_is_refused),
        database_test(snapshots_and_waiting_cursors_keep_their_names),
        database_test(uncommitted_records_keep_their_names),
        database_test(rules_marks_and_names_since_the_last_delete_stay),
        database_test(a_removed_name_is_still_no_glob_to_a_delete),
        database_test(a_salvage_without_the_index_keeps_the_gaps),
        database_test(waiting_records_outlast_the_periods_of_their_ids),
        database_test(a_rename_outlasts_the_periods_of_its_ids),
        database_test(a_batch_whose_names_go_while_it_is_encoded_is_encoded_again),
        database_test(commits_race_with_sweeps),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
