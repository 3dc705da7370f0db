/* Fails each allocation, each start of a thread and each call on a file, in each operation. */
#include <errno.h>
#include <inttypes.h>

#include "tests/faults/snappy_sweep.h"

/* Enough for a write to spill twice with the least memory. */
#define HOURS 200
/* Enough for several threads to share a job. */
#define PARALLEL_HOURS 3000
/* The runs of a sweep that mostly repeats another. The slow suite has room for ten times as many. */
#define SAMPLE 64
/* Enough for three threads to share. */
#define SNAPPY_BLOCKS 24

static struct sweep_totals sweep_report(const char *what, struct sweep sweep)
{
    sweep.options.device = TSDB_DEVICE_CPU;
    sweep.options.threads = sweep.options.threads ? sweep.options.threads : 1;
    struct sweep_totals totals = sweep_run(sweep);
    if (totals.calls > 0)
        print_message("%-28s %4" PRIu64 " calls, %4u struck, %4u failed\n", what, totals.calls, totals.struck,
                      totals.failed);
    return totals;
}

static void allocations_fail(void **state)
{
    struct specimen specimen = specimen_make(HOURS);
    struct sweep sweep = {*state, &specimen, .fault.kind = CALL_ALLOCATION, .failure = TSDB_NO_MEMORY};

    assert_true(sweep_report("one allocation", sweep).failed > 0);
    sweep.fault.lasting = true;
    sweep.most = test_rounds(SAMPLE);
    assert_true(sweep_report("all later allocations", sweep).failed > 0);
    if (sweep.operation->question) {
        sweep.fault.lasting = false;
        sweep.options.memory_bytes = 1 << 16;
        sweep_report("one, with the least memory", sweep);
    }
    specimen_free(&specimen);
}

static void file_calls_fail(void **state)
{
    static const struct {
        const char *name;
        int effect;
        tsdb_status failure;
        bool lasting;
    } cases[] = {
        {"one EIO", EIO, TSDB_IO, false},
        {"EIO from then on", EIO, TSDB_IO, true},
        {"one ENOSPC", ENOSPC, TSDB_FULL, false},
        {"ENOSPC from then on", ENOSPC, TSDB_FULL, true},
        {"one short write", EFFECT_SHORT_WRITE, TSDB_IO, false},
    };
    struct specimen specimen = specimen_make(HOURS);

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct fault fault = {CALL_FILE, cases[i].effect, cases[i].lasting};
        struct sweep sweep = {*state, &specimen, .fault = fault, .failure = cases[i].failure};
        struct sweep_totals totals = sweep_report(cases[i].name, sweep);
        /* This also shows that the wrappers reach into LMDB. */
        assert_true(totals.failed > 0 || sweep.operation->change == CHANGE_NONE);
    }
    specimen_free(&specimen);
}

/* A job makes do with the threads that it gets. Only a background thread is a promise. */
static void threads_fail(void **state)
{
    const struct operation *operation = *state;
    struct specimen specimen = specimen_make(operation->start == START_OPEN ? PARALLEL_HOURS : HOURS);
    struct sweep sweep = {operation,
                          &specimen,
                          {.threads = 3},
                          {CALL_THREAD, .lasting = true},
                          operation->start == START_OPEN ? TSDB_OK : TSDB_NO_MEMORY,
                          0};
    struct sweep_totals totals = sweep_report("all later threads", sweep);

    assert_true(totals.struck > 0 || operation->question);
    specimen_free(&specimen);
}

static void snappy_calls_fail(enum snappy_call call, unsigned least_failures)
{
    const size_t bytes = (size_t)SNAPPY_BLOCKS * TSDB_SNAPPY_BLOCK_MAX;
    struct sweep sweep = {.options.device = TSDB_DEVICE_CPU, .fault.kind = CALL_ALLOCATION, .failure = TSDB_NO_MEMORY};

    for (sweep.options.threads = 1; sweep.options.threads <= 3; sweep.options.threads += 2) {
        sweep.fault.lasting = false;
        assert_true(snappy_sweep_run(sweep, call, bytes).failed >= least_failures);
        sweep.fault.lasting = true;
        assert_true(snappy_sweep_run(sweep, call, bytes).failed >= least_failures);
    }
    sweep.fault.kind = CALL_THREAD;
    sweep.failure = TSDB_OK;
    assert_true(snappy_sweep_run(sweep, call, bytes).struck > 0);
}

/* libsnappy allocates for each block, so this also shows that its allocations fail. */
static void snappy_compress_fails(void **state)
{
    (void)state;
    snappy_calls_fail(SNAPPY_CALL_COMPRESS, SNAPPY_BLOCKS);
}

static void snappy_decompress_fails(void **state)
{
    (void)state;
    snappy_calls_fail(SNAPPY_CALL_DECOMPRESS, 1);
}

static bool uses_files(const struct operation *operation)
{
    return !operation->question || operation->question->grouping.zone;
}

static bool uses_threads(const struct operation *operation)
{
    if (operation->question)
        return !operation->question->about_names;
    return operation->encodes || (operation->keeps_up && operation->start == START_CLOSED);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest snappy[] = {cmocka_unit_test(snappy_compress_fails),
                                        cmocka_unit_test(snappy_decompress_fails)};

    harness_start(argc, argv);
    return cmocka_run_group_tests(snappy, NULL, NULL) + sweep_tests_run("allocations", allocations_fail, NULL) +
               sweep_tests_run("files", file_calls_fail, uses_files) +
               sweep_tests_run("threads", threads_fail, uses_threads) !=
           0;
}
