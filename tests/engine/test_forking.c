/* A threaded program forks, as a daemon does, and its child commits and merges on the device under test. CUDA does not
 * survive a fork, so the parent never starts it. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/fixture.h"

#define SCRAPES 100
#define SCRAPE_ROWS 100
/* Turns a deadlock in the child into a failure. */
#define HANG_SECONDS 600

/* A sanitizer's allocator may stay locked in the child of a thread that is using it. */
#ifdef __SANITIZE_ADDRESS__
#define PARENT_IS_BUSY false
#else
#define PARENT_IS_BUSY true
#endif

static const char *const tags[] = {"a", "b", "c"};
static atomic_bool stopping;
static atomic_uint readers_started;
static int exit_code;

struct worker {
    pthread_t thread;
    const char *tag;
    tsdb_status status;
};

static double value_at(const char *tag, int64_t row)
{
    return (double)(row * tag[0] % 1009) / 10;
}

/* Opens and reads, so that the fork may come while the library holds any of its locks. */
static void *reader_run(void *argument)
{
    const tsdb_options options = {.size = sizeof options, .device = TSDB_DEVICE_CPU, .flags = TSDB_OPEN_READ_ONLY};
    struct worker *worker = argument;

    for (bool first = true; !atomic_load(&stopping); first = false) {
        tsdb_stats stats = {.size = sizeof stats};
        tsdb_db *own = NULL;

        if (worker->status == TSDB_OK && (first || PARENT_IS_BUSY)) {
            worker->status = tsdb_open("db", &options, &own);
            worker->status = worker->status ? worker->status : tsdb_get_stats(own, &stats);
            tsdb_close(own);
        }
        atomic_fetch_add(&readers_started, first);
        milliseconds_sleep(1);
    }
    return NULL;
}

static void *collector_run(void *argument)
{
    struct worker *worker = argument;

    for (int64_t row = 0; worker->status == TSDB_OK && row < (int64_t)SCRAPES * SCRAPE_ROWS; row++) {
        worker->status = tsdb_append(db, worker->tag, "m", row * SECOND, value_at(worker->tag, row));
        if (worker->status == TSDB_OK && row % SCRAPE_ROWS == SCRAPE_ROWS - 1)
            worker->status = tsdb_commit(db);
    }
    return NULL;
}

static void workers_start(struct worker *workers, void *(*run)(void *))
{
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        workers[i] = (struct worker){.tag = tags[i]};
        assert_int_equal(pthread_create(&workers[i].thread, NULL, run, &workers[i]), 0);
    }
}

static void workers_join(struct worker *workers)
{
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        pthread_join(workers[i].thread, NULL);
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        assert_ok(workers[i].status);
}

static void collect(void)
{
    struct worker collectors[COUNT_OF(tags)];
    bool gpu = test_device == TSDB_DEVICE_GPU;
    uint64_t before[2], after[2]; /* this thread's jobs on the CPU and on the GPU */

    tsdb_get_thread_jobs(&before[0], &before[1]);
    assert_int_not_equal(tsdb_commit(db), TSDB_OK);
    assert_error_says("fork");
    tsdb_close(db);
    db = db_open((tsdb_options){.flags = TSDB_OPEN_BACKGROUND});
    workers_start(collectors, collector_run);
    workers_join(collectors);
    assert_eventually(counters_of(db).merges > 0);

    /* No query has run yet, so the jobs that are not merges are commits. */
    tsdb_counters counters = counters_of(db);
    printf("%llu commits and %llu merges; %llu jobs on the GPU, %llu of them for merges\n",
           (unsigned long long)counters.commits, (unsigned long long)counters.merges,
           (unsigned long long)counters.gpu_jobs, (unsigned long long)counters.gpu_merge_jobs);
    assert_true(counters.commits >= SCRAPES && counters.merged_points > 0);
    assert_int_equal(gpu ? counters.cpu_jobs : counters.gpu_jobs + counters.gpu_merge_jobs, 0);
    assert_true(!gpu ||
                (counters.gpu_merge_jobs > 0 && counters.gpu_jobs >= counters.gpu_merge_jobs + counters.commits));
    tsdb_get_thread_jobs(&after[0], &after[1]);
    assert_memory_equal(after, before, sizeof after);

    assert_read_matches(db, &oracle, NULL);
    assert_grouping_matches(db, &oracle, NULL, (tsdb_grouping){.aggregates = EVERY_AGGREGATE, .every = "1h"});
    tsdb_get_thread_jobs(&after[0], &after[1]);
    assert_true(after[gpu] > before[gpu] && after[!gpu] == before[!gpu]);
    assert_ok(tsdb_close(db));
}

static int child_main(void *unused)
{
    (void)unused;
    alarm(HANG_SECONDS);
    setenv("CMOCKA_TEST_ABORT", "1", 1); /* A failure must end the child, and not return to its copy of the runner. */
    int code = harness_device_start();
    if (code == EXIT_SUCCESS)
        collect();
    (void)fflush(stdout);
    return code;
}

static void a_forked_child_commits_and_merges(void **state)
{
    static struct worker readers[COUNT_OF(tags)];

    (void)state;
    db = db_open((tsdb_options){.device = TSDB_DEVICE_CPU, .flags = TSDB_OPEN_BACKGROUND | TSDB_OPEN_NO_UPKEEP});
    both_append(db, &oracle, "parent", "m", 0, 1);
    assert_ok(tsdb_commit(db));
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        for (int64_t row = 0; row < (int64_t)SCRAPES * SCRAPE_ROWS; row++)
            oracle_add(&oracle, tags[i], "m", row * SECOND, value_at(tags[i], row));
    }
    assert_ok(tsdb_append(db, "parent", "m", 1, 2)); /* which the child inherits, and must not commit */
    workers_start(readers, reader_run);
    assert_eventually(atomic_load(&readers_started) == COUNT_OF(tags));

    (void)fflush(stdout);
    int status = child_run(child_main, NULL);
    atomic_store(&stopping, true);
    workers_join(readers);
    assert_true(WIFEXITED(status));
    exit_code = WEXITSTATUS(status);
    if (exit_code == EXIT_SKIPPED)
        skip();
    assert_int_equal(exit_code, EXIT_SUCCESS);

    assert_ok(tsdb_commit(db));
    oracle_add(&oracle, "parent", "m", 1, 2);
    assert_read_matches(db, &oracle, NULL);
    assert_sound(db);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_forked_child_commits_and_merges, scratch_enter, database_end),
    };

    harness_arguments(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL) ? EXIT_FAILURE : exit_code;
}
