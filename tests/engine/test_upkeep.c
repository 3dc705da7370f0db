/* What a handle does unasked: commits by size and by age, back-pressure, and merges. */
#include <malloc.h>

#include "engine/api/database.h"
#include "tests/support/fixture.h"

/* A few for each size of segment. */
#define FEW_SEGMENTS 32

static const char *const tags[] = {"a", "b", "c", "d", "e"};

static void points_check(void)
{
    assert_read_matches(db, &oracle, NULL);
    assert_stats_match(db, &oracle);
}

static void points_append(int64_t count)
{
    while (count-- > 0)
        both_append(db, &oracle, "t", "m", (int64_t)oracle.arrivals, (double)count);
}

static void an_append_commits_once_enough_records_wait(void **state)
{
    (void)state;
    database_reopen((tsdb_options){.commit_points = 100, .commit_milliseconds = DAY / 1000000});
    for (uint64_t round = 0; round < 3; round++) {
        points_append(99);
        assert_int_equal(stats_of(db).points, round * 100);
        points_append(1);
        assert_int_equal(counters_of(db).commits, round + 1);
        points_check();
    }
}

static void records_that_went_to_disk_count_as_waiting(void **state)
{
    (void)state;
    database_reopen((tsdb_options){.commit_points = 5000, .memory_bytes = LEAST_MEMORY});
    points_append(4999);
    assert_int_equal(stats_of(db).points, 0);
    points_append(1);
    points_check();
}

static void an_append_commits_once_the_oldest_record_has_waited(void **state)
{
    enum { AGE = 200 };

    (void)state;
    database_reopen((tsdb_options){.commit_milliseconds = AGE});
    points_append(1);
    uint64_t stored = stats_of(db).points;
    milliseconds_sleep(2 * AGE);
    assert_int_equal(stats_of(db).points, stored); /* No thread was asked for. */
    points_append(1);
    assert_in_range(stats_of(db).points, 1, 2);

    /* A trickle of newer records must not put the commit off. */
    uint64_t commits = counters_of(db).commits;
    assert_eventually((points_append(1), counters_of(db).commits > commits));
}

static void the_background_thread_commits_once_enough_records_wait(void **state)
{
    (void)state;
    database_reopen((tsdb_options){.commit_points = 100, .flags = TSDB_OPEN_BACKGROUND});
    for (uint64_t round = 0; round < 3; round++) {
        points_append(99);
        milliseconds_sleep(50);
        assert_int_equal(stats_of(db).points, round * 100);
        points_append(1);
        assert_eventually(stats_of(db).points > round * 100);
        points_check();
    }
}

static void the_background_thread_commits_a_record_that_has_waited(void **state)
{
    (void)state;
    database_reopen((tsdb_options){.commit_milliseconds = 20, .flags = TSDB_OPEN_BACKGROUND});
    for (uint64_t round = 0; round < 3; round++) {
        points_append(1);
        assert_eventually(stats_of(db).points > round);
        points_check();
    }
    database_reopen((tsdb_options){.commit_milliseconds = DAY / 1000000, .flags = TSDB_OPEN_BACKGROUND});
    points_append(1);
    milliseconds_sleep(50);
    assert_int_equal(counters_of(db).commits, 0);
    database_reopen((tsdb_options){0});
    points_check();
}

/* The sanitizers replace malloc, and keep their own count. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

static size_t heap_bytes(void)
{
    if (__sanitizer_get_current_allocated_bytes)
        return __sanitizer_get_current_allocated_bytes();
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* Copying records is far quicker than storing them, so a writer that never waited would pile up tens of megabytes. The
 * first calls let the device allocate what it keeps. */
static void appends_wait_for_a_thread_that_is_behind(void **state)
{
    enum { MEMORY = 1 << 20, ROWS = 1000, WARM_CALLS = 300, CALLS = 1500 };
    static uint32_t ids[ROWS];
    static int64_t times[ROWS];
    static double values[ROWS];
    size_t warm = 0, peak = 0;

    (void)state;
    points_append(1);
    database_reopen((tsdb_options){.memory_bytes = MEMORY, .commit_points = ROWS, .flags = TSDB_OPEN_BACKGROUND});
    for (int64_t call = 0; call < CALLS; call++) {
        for (int64_t row = 0; row < ROWS; row++) {
            times[row] = call * ROWS + row;
            values[row] = (double)(times[row] % 1000);
        }
        assert_ok(tsdb_append_records(db, &(tsdb_records){sizeof(tsdb_records), ROWS, ids, ids, times, values, NULL}));
        if (call == WARM_CALLS) {
            assert_ok(tsdb_compact(db, NULL, NULL));
            warm = heap_bytes();
        }
        peak = call > WARM_CALLS ? MAX(peak, heap_bytes()) : 0;
    }
    print_message("the heap went from %zu to at most %zu bytes\n", warm, peak);
    assert_in_range(peak, 1, warm + 8 * (size_t)MEMORY);
    assert_ok(tsdb_commit(db));
    assert_int_equal(stats_of(db).points, CALLS * ROWS);
}

/* Gives the most segments that there were at once. */
static size_t scrapes_commit(uint64_t flags, int64_t scrapes)
{
    size_t most = 0;

    database_reopen((tsdb_options){.flags = flags});
    for (int64_t scrape = 0; scrape < scrapes; scrape++) {
        for (size_t i = 0; i < COUNT_OF(tags); i++)
            both_append(db, &oracle, tags[i], "m", scrape * SECOND, (double)random_below(100));
        assert_ok(tsdb_commit(db));
        most = MAX(most, records_in(db, TABLE_SEGMENTS));
    }
    print_message("at most %zu segments; %llu points rewritten\n", most,
                  (unsigned long long)counters_of(db).merged_points);
    return most;
}

static void segments_and_rewrites_stay_few(void)
{
    enum { SCRAPES = 1000 };

    assert_in_range(scrapes_commit(0, SCRAPES), 1, FEW_SEGMENTS);
    assert_in_range(counters_of(db).merged_points, 1, 12 * (SCRAPES * COUNT_OF(tags)));
    at_each_stage(points_check);
}

static void a_tiny_database_is_rewritten_only_a_few_times(void **state)
{
    (void)state;
    segments_and_rewrites_stay_few();
}

static void small_commits_are_rewritten_only_a_few_times(void **state)
{
    (void)state;
    run_append((struct run){"history", "m", 100000, 0, SECOND, TIMES_REGULAR, VALUES_RANDOM_BITS});
    segments_and_rewrites_stay_few();
}

static void commits_do_not_outrun_the_background_thread(void **state)
{
    (void)state;
    assert_in_range(scrapes_commit(TSDB_OPEN_BACKGROUND, 1000), 1, 8 * FEW_SEGMENTS);
    assert_eventually(records_in(db, TABLE_SEGMENTS) <= FEW_SEGMENTS);
    at_each_stage(points_check);
}

static void *step_take(void *status)
{
    *(tsdb_status *)status = tsdb_upkeep(db, &(bool){false});
    return NULL;
}

static bool upkeep_is_awaited(void)
{
    return pthread_mutex_trylock(&db->upkeep.turnstile) != 0 || pthread_mutex_unlock(&db->upkeep.turnstile) != 0;
}

/* This thread plays the background thread, which ends one step and at once begins the next. A commit that has to share
 * the work waits for the same lock as tsdb_upkeep does. */
static void a_waiter_goes_before_the_background_threads_next_step(void **state)
{
    (void)state;
    for (int round = 0; round < 10; round++) {
        tsdb_status status = TSDB_INVALID;
        pthread_t waiter;

        for (int commit = 0; commit < FEW_SEGMENTS; commit++) {
            points_append(1);
            assert_ok(tsdb_commit(db));
        }
        uint64_t before = counters_of(db).merges;
        upkeep_lock(&db->upkeep);
        assert_int_equal(pthread_create(&waiter, NULL, step_take, &status), 0);
        assert_eventually(upkeep_is_awaited());
        upkeep_unlock(&db->upkeep);
        upkeep_lock(&db->upkeep);
        uint64_t after = counters_of(db).merges;
        upkeep_unlock(&db->upkeep);
        pthread_join(waiter, NULL);
        assert_ok(status);
        assert_true(after > before);
    }
}

/* A snapshot after each commit stands for those that a running merge opens. */
static void *backlog_commit(void *status)
{
    tsdb_status *own = status;

    for (int64_t time = 0; *own == TSDB_OK && time < INT64_C(9) * FEW_SEGMENTS; time++) {
        tsdb_snapshot *snapshot = NULL;
        if ((*own = tsdb_append(db, "fast", "m", time, 1)) == TSDB_OK && (*own = tsdb_commit(db)) == TSDB_OK)
            *own = tsdb_snapshot_open(db, &snapshot);
        tsdb_snapshot_close(snapshot);
    }
    return NULL;
}

/* This thread plays a writer whose commit is followed by a long merge. */
static void commits_do_not_outrun_another_writers_merge(void **state)
{
    tsdb_status status = TSDB_OK;
    pthread_t writer;

    (void)state;
    database_reopen((tsdb_options){0});
    upkeep_lock(&db->upkeep);
    assert_int_equal(pthread_create(&writer, NULL, backlog_commit, &status), 0);
    assert_eventually(upkeep_is_awaited());
    size_t segments = records_in(db, TABLE_SEGMENTS);
    upkeep_unlock(&db->upkeep);
    pthread_join(writer, NULL);
    assert_ok(status);
    assert_int_equal(segments, 8 * FEW_SEGMENTS + 1);
    assert_in_range(records_in(db, TABLE_SEGMENTS), 1, FEW_SEGMENTS);
}

static void upkeep_can_be_left_to_another_handle(void **state)
{
    (void)state;
    assert_int_equal(scrapes_commit(TSDB_OPEN_NO_UPKEEP, 100), 100);
    tsdb_db *keeper = db_open((tsdb_options){.flags = TSDB_OPEN_BACKGROUND});
    assert_eventually(records_in(db, TABLE_SEGMENTS) <= FEW_SEGMENTS);
    assert_ok(tsdb_close(keeper));
    assert_int_equal(counters_of(db).merges, 0);
    at_each_stage(points_check);
}

static bool cancel_once_begun(void *context, double done)
{
    (void)context, (void)done;
    return counters_of(db).merged_points == 0;
}

static void a_cancelled_compaction_leaves_nothing(void **state)
{
    const tsdb_watch watch = {.size = sizeof watch, .progress = cancel_once_begun};

    (void)state;
    for (int i = 0; i < 2; i++) {
        run_append((struct run){"t", "m", 10000, i, 2, TIMES_REGULAR, VALUES_WALK});
        database_reopen((tsdb_options){.memory_bytes = LEAST_MEMORY, .flags = TSDB_OPEN_NO_UPKEEP});
    }
    assert_status(tsdb_compact(db, &watch, NULL), TSDB_CANCELLED);
    assert_sound(db);
    at_each_stage(points_check);
}

/* Tombstones lie between the segments, and at the edges of the rounds. */
static void a_compaction_of_many_segments_goes_in_rounds(void **state)
{
    (void)state;
    for (int64_t commit = 0; commit < 300; commit++) {
        const int64_t from = commit / 2, to = from + 1;
        both_append(db, &oracle, "t", "m", commit, 1);
        both_append(db, &oracle, "t", "m", commit / 3, (double)commit);
        if (commit % 3 == 0)
            both_delete(db, &oracle, (tsdb_selection){.from = &from, .to = &to});
        assert_ok(tsdb_commit(db));
    }
    assert_ok(tsdb_compact(db, NULL, NULL));
    assert_true(counters_of(db).merges > 1);
    at_each_stage(points_check);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        database_test(an_append_commits_once_enough_records_wait),
        database_test(records_that_went_to_disk_count_as_waiting),
        database_test(an_append_commits_once_the_oldest_record_has_waited),
        database_test(the_background_thread_commits_once_enough_records_wait),
        database_test(the_background_thread_commits_a_record_that_has_waited),
        database_test(appends_wait_for_a_thread_that_is_behind),
        database_test(a_tiny_database_is_rewritten_only_a_few_times),
        database_test(small_commits_are_rewritten_only_a_few_times),
        database_test(commits_do_not_outrun_the_background_thread),
        database_test(a_waiter_goes_before_the_background_threads_next_step),
        database_test(upkeep_can_be_left_to_another_handle),
        database_test(a_cancelled_compaction_leaves_nothing),
        database_test(commits_do_not_outrun_another_writers_merge),
        database_test(a_compaction_of_many_segments_goes_in_rounds),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
