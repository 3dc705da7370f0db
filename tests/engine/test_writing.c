/* Commits and loads: whole or not at all, in the right order, and with nothing lost to a failure. */
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "engine/api/database.h"
#include "tests/support/inspection.h"
#include "tests/support/oracle.h"

/* A batch then holds 1,024 rows. */
#define SMALL_MEMORY (1 << 16)
#define MOST_ROWS 5000

static uint32_t tags[MOST_ROWS], metrics[MOST_ROWS];
static int64_t times[MOST_ROWS];
static double values[MOST_ROWS];

static tsdb_records records_of(uint32_t tag, uint32_t metric, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tags[i] = tag;
        metrics[i] = metric;
        times[i] = (int64_t)i;
        values[i] = (double)random_bits();
    }
    return (tsdb_records){sizeof(tsdb_records), count, tags, metrics, times, values, NULL};
}

static tsdb_status load_fill(tsdb_load *load, const char *tag, size_t count)
{
    uint32_t tag_id, metric_id;
    tsdb_status status = tsdb_load_intern(load, TSDB_TAG, tag, &tag_id);

    if (status == TSDB_OK)
        status = tsdb_load_intern(load, TSDB_METRIC, "m", &metric_id);
    if (status != TSDB_OK)
        return status;
    tsdb_records records = records_of(tag_id, metric_id, count);
    return tsdb_load_append(load, &records);
}

static void oracle_add_filled(struct oracle *oracle, const char *tag, size_t count)
{
    for (size_t i = 0; i < count; i++)
        oracle_add(oracle, tag, "m", times[i], values[i]);
}

static void appends_are_unseen_until_a_commit_or_a_close(void **state)
{
    struct oracle oracle = {0};
    tsdb_db *db = db_open((tsdb_options){.memory_bytes = SMALL_MEMORY});

    (void)state;
    for (int64_t time = 0; time < 3000; time++)
        both_append(db, &oracle, "t", "m", time % 2000, (double)time);
    assert_true(records_in(db, TABLE_PENDING) > 0);
    assert_read_matches(db, &(struct oracle){0}, NULL);
    assert_ok(tsdb_close(db));

    db = db_open((tsdb_options){.flags = TSDB_OPEN_READ_ONLY});
    assert_read_matches(db, &oracle, NULL);
    assert_int_equal(records_in(db, TABLE_PENDING), 0);
    assert_status(tsdb_append(db, "t", "m", 0, 0), TSDB_READ_ONLY);
    assert_ok(tsdb_close(db));
    oracle_free(&oracle);
}

static void a_load_wins_by_when_it_commits(void **state)
{
    struct oracle oracle = {0};
    tsdb_db *db = db_open((tsdb_options){.memory_bytes = SMALL_MEMORY});
    tsdb_load *load;

    (void)state;
    assert_ok(tsdb_load_begin(db, &load));
    assert_ok(load_fill(load, "t", MOST_ROWS));
    both_append(db, &oracle, "t", "m", 7, -1);
    both_append(db, &oracle, "t", "m", MOST_ROWS, -2);
    assert_ok(tsdb_commit(db));
    assert_ok(tsdb_close(db_open((tsdb_options){0}))); /* which must not reclaim a live load's chunks */
    assert_read_matches(db, &oracle, NULL);

    assert_ok(tsdb_load_commit(load));
    oracle_add_filled(&oracle, "t", MOST_ROWS);
    assert_read_matches(db, &oracle, NULL);

    assert_ok(load_fill(load, "t", 10));
    assert_ok(tsdb_load_commit(load));
    oracle_add_filled(&oracle, "t", 10);
    assert_read_matches(db, &oracle, NULL);
    tsdb_load_close(load);
    assert_ok(tsdb_close(db));
    oracle_free(&oracle);
}

static void a_closed_load_leaves_nothing(void **state)
{
    tsdb_db *db = db_open((tsdb_options){.memory_bytes = SMALL_MEMORY});
    tsdb_load *load;

    (void)state;
    for (size_t rows = 50; rows <= MOST_ROWS; rows *= 100) {
        assert_ok(tsdb_load_begin(db, &load));
        assert_ok(load_fill(load, "t", rows));
        tsdb_load_close(load);
        assert_int_equal(records_in(db, TABLE_CHUNKS) + records_in(db, TABLE_PENDING) + records_in(db, TABLE_SEGMENTS),
                         0);
        assert_true(rows == MOST_ROWS || records_in(db, TABLE_NAMES) == 0);
    }
    assert_ok(tsdb_close(db));
}

static int load_and_die(void *unused)
{
    const tsdb_options options = {.size = sizeof options, .device = TSDB_DEVICE_CPU, .memory_bytes = SMALL_MEMORY};
    tsdb_db *db;
    tsdb_load *load;

    (void)unused;
    if (tsdb_open("db", &options, &db) || tsdb_append(db, "kept", "m", 1, 2) || tsdb_commit(db) ||
        tsdb_load_begin(db, &load) || load_fill(load, "lost", MOST_ROWS))
        return 1;
    return raise(SIGKILL);
}

static void a_killed_load_is_unseen_and_then_reclaimed(void **state)
{
    struct oracle oracle = {0};

    (void)state;
    assert_true(WIFSIGNALED(child_run(load_and_die, NULL)));
    oracle_add(&oracle, "kept", "m", 1, 2);
    tsdb_db *reader = db_open((tsdb_options){.flags = TSDB_OPEN_READ_ONLY});
    assert_read_matches(reader, &oracle, NULL);
    assert_true(records_in(reader, TABLE_CHUNKS) > 1);

    assert_ok(tsdb_close(db_open((tsdb_options){0})));
    assert_int_equal(records_in(reader, TABLE_CHUNKS), 1);
    assert_read_matches(reader, &oracle, NULL);
    assert_ok(tsdb_close(reader));
    oracle_free(&oracle);
}

static void an_unknown_id_fails_the_whole_call(void **state)
{
    tsdb_db *db = db_open((tsdb_options){.memory_bytes = SMALL_MEMORY});
    uint32_t id;

    (void)state;
    assert_ok(tsdb_intern(db, TSDB_TAG, (const char *[]){"t"}, 1, &id));
    assert_ok(tsdb_intern(db, TSDB_METRIC, (const char *[]){"m"}, 1, &id));
    for (size_t rows = 50; rows <= MOST_ROWS; rows *= 100) {
        tsdb_records records = records_of(0, 0, rows);
        metrics[rows - 1] = 1;
        assert_status(tsdb_append_records(db, &records), TSDB_INVALID);
        assert_error_says("no metric has id 1");
        metrics[rows - 1] = PROVISIONAL_ID;
        assert_status(tsdb_append_records(db, &records), TSDB_INVALID);
    }
    assert_ok(tsdb_commit(db));
    assert_int_equal(records_in(db, TABLE_CHUNKS), 0);
    assert_ok(tsdb_close(db));
}

static void a_failed_commit_keeps_its_records_for_the_next(void **state)
{
    struct oracle oracle = {0};
    struct rlimit usual, tight;
    tsdb_db *db = db_open((tsdb_options){0});

    (void)state;
    both_append(db, &oracle, "t", "m", -1, 1);
    assert_ok(tsdb_commit(db));
    for (int64_t time = 0; time < 50000; time++)
        assert_ok(tsdb_append(db, "t", "m", time, sqrt((double)time)));

    getrlimit(RLIMIT_FSIZE, &usual);
    tight = (struct rlimit){store_file_bytes(db->core.store) + 10000, usual.rlim_max};
    (void)signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tight);
    tsdb_status status = tsdb_commit(db);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_status(status, TSDB_FULL);
    assert_read_matches(db, &oracle, NULL);

    for (int64_t time = 0; time < 50000; time++)
        oracle_add(&oracle, "t", "m", time, sqrt((double)time));
    both_append(db, &oracle, "t", "m", 5, -5);
    assert_ok(tsdb_commit(db));
    assert_read_matches(db, &oracle, NULL);
    assert_ok(tsdb_close(db));
    oracle_free(&oracle);
}

static void a_commit_too_large_for_one_transaction_is_one_segment(void **state)
{
    enum { ROWS = 4400000 }; /* of 8 bytes: over 512 chunks */
    tsdb_db *db = db_open((tsdb_options){0});
    tsdb_stats stats = {.size = sizeof stats};
    tsdb_load *load;
    uint32_t id;

    (void)state;
    assert_ok(tsdb_load_begin(db, &load));
    assert_ok(tsdb_load_intern(load, TSDB_TAG, "t", &id));
    assert_ok(tsdb_load_intern(load, TSDB_METRIC, "m", &id));
    for (int64_t done = 0; done < ROWS; done += MOST_ROWS) {
        tsdb_records records = records_of(id, id, MOST_ROWS);
        for (int64_t i = 0; i < MOST_ROWS; i++) {
            times[i] = done + i;
            values[i] = bits_double(random_bits());
        }
        assert_ok(tsdb_load_append(load, &records));
    }
    assert_ok(tsdb_load_commit(load));
    assert_ok(tsdb_get_stats(db, &stats));
    assert_true(stats.points == ROWS && stats.segments == 1 && stats.chunks > 512);
    assert_int_equal(records_in(db, TABLE_CHUNKS), stats.chunks);
    assert_int_equal(records_in(db, TABLE_PENDING), 0);
    tsdb_load_close(load);
    assert_ok(tsdb_close(db));
}

struct appender {
    tsdb_db *db;
    const char *tag;
    tsdb_status status;
};

static void *appender_run(void *argument)
{
    struct appender *appender = argument;

    for (int64_t i = 0; appender->status == TSDB_OK && i < MOST_ROWS; i++) {
        appender->status = tsdb_append(appender->db, appender->tag, "m", i % 3000, (double)i);
        if (appender->status == TSDB_OK && i % 1700 == 0)
            appender->status = tsdb_commit(appender->db);
    }
    return NULL;
}

static void threads_append_and_commit_through_two_handles(void **state)
{
    static const char *const names[] = {"a", "b", "c", "d"};
    tsdb_db *handles[] = {db_open((tsdb_options){.memory_bytes = SMALL_MEMORY}), db_open((tsdb_options){0})};
    struct appender appenders[COUNT_OF(names)];
    pthread_t threads[COUNT_OF(names)];
    struct oracle oracle = {0};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        appenders[i] = (struct appender){handles[i == 0], names[i], TSDB_OK};
        assert_int_equal(pthread_create(&threads[i], NULL, appender_run, &appenders[i]), 0);
        for (int64_t row = 0; row < MOST_ROWS; row++)
            oracle_add(&oracle, names[i], "m", row % 3000, (double)row);
    }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        pthread_join(threads[i], NULL);
        assert_ok(appenders[i].status);
    }
    assert_ok(tsdb_close(handles[0]));
    assert_ok(tsdb_commit(handles[1]));
    assert_read_matches(handles[1], &oracle, NULL);
    assert_ok(tsdb_close(handles[1]));
    oracle_free(&oracle);
}

static void a_lost_segment_is_noticed(void **state)
{
    tsdb_db *db = db_open((tsdb_options){.flags = TSDB_OPEN_NO_UPKEEP});
    struct transaction transaction;
    tsdb_cursor *cursor;

    (void)state;
    assert_ok(tsdb_append(db, "t", "m", 0, 0));
    assert_ok(tsdb_commit(db));
    assert_ok(store_begin(db->core.store, ACCESS_WRITE, &transaction));
    assert_ok(store_delete(&transaction, TABLE_SEGMENTS, 0));
    assert_ok(store_commit(&transaction));
    assert_status(tsdb_read(db, NULL, NULL, &cursor), TSDB_DAMAGED);
    assert_ok(tsdb_close(db));
}

static void structs_of_other_versions_are_understood(void **state)
{
    struct {
        tsdb_options known;
        uint64_t newer;
    } options = {{.size = sizeof options}, 1};
    tsdb_counters older = {.size = offsetof(tsdb_counters, cpu_jobs), .cpu_jobs = 99};
    tsdb_db *db;

    (void)state;
    assert_status(tsdb_open("db", &options.known, &db), TSDB_INVALID);
    options.newer = 0;
    assert_ok(tsdb_open("db", &options.known, &db));
    assert_ok(tsdb_get_counters(db, &older));
    assert_int_equal(older.cpu_jobs, 99);
    assert_ok(tsdb_close(db));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        scratch_test(appends_are_unseen_until_a_commit_or_a_close),
        scratch_test(a_load_wins_by_when_it_commits),
        scratch_test(a_closed_load_leaves_nothing),
        scratch_test(a_killed_load_is_unseen_and_then_reclaimed),
        scratch_test(an_unknown_id_fails_the_whole_call),
        scratch_test(a_failed_commit_keeps_its_records_for_the_next),
        scratch_test(a_commit_too_large_for_one_transaction_is_one_segment),
        scratch_test(threads_append_and_commit_through_two_handles),
        scratch_test(a_lost_segment_is_noticed),
        scratch_test(structs_of_other_versions_are_understood),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
