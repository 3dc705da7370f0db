/* Fails each CUDA call in commits, merges and queries. A demanded GPU gives an error and then works again; `auto` logs
 * the failure and has the CPU answer. */
#include <inttypes.h>

#include "tests/faults/sweep.h"
#include "tests/faults/wrap_cuda.h"

/* With one thread, `auto` gives the GPU a batch of 12,000 points and a reduction of 750,000. An hour has 12 or more. */
#define HOURS 3000
#define LARGE_HOURS 100000
#define SMALL_CACHE (1 << 19)
/* The runs of the main sweep, and of each other. The slow suite has room for every call in the main one. */
#define MOST_RUNS 120
#define SAMPLE 4

static struct sweep_totals sweep_report(const char *what, struct sweep sweep)
{
    struct sweep_totals totals = sweep_run(sweep);

    print_message("%-24s %4" PRIu64 " calls, %4u struck, %4u failed, %4u logged\n", what, totals.calls, totals.struck,
                  totals.failed, totals.logged);
    assert_int_equal(gpu_allocations_held(), 0);
    assert_int_equal(gpu_events_held(), 0);
    return totals;
}

/* The others read too little for the GPU to pay. */
static bool suits_auto(const struct operation *operation)
{
    const struct question *question = operation->question;

    return !question || (question->kind != ASK_SERIES && question->kind != ASK_STATS && !question->reading.limit &&
                         !question->reading.flags);
}

static void cuda_calls_fail(void **state)
{
    const struct operation *operation = *state;
    struct specimen specimen = specimen_make(HOURS);
    struct sweep sweep = {operation,           &specimen,       {.device = TSDB_DEVICE_GPU, .threads = 1},
                          {.kind = CALL_CUDA}, TSDB_GPU_FAILED, test_rounds(MOST_RUNS)};
    long launches = gpu_launches();

    assert_true(sweep_report("one call", sweep).failed > 0);
    assert_true(gpu_launches() > launches);
    sweep.most = test_rounds(SAMPLE);
    sweep.fault.lasting = true;
    assert_true(sweep_report("all later calls", sweep).failed > 0);

    if (operation->question) {
        specimen_free(&specimen);
        specimen = specimen_make(LARGE_HOURS);
        sweep.options.gpu_cache_bytes = SMALL_CACHE;
        sweep.fault.lasting = false;
        sweep_report("one, with a small cache", sweep);
    }
    if (suits_auto(operation)) {
        sweep.options = (tsdb_options){.device = TSDB_DEVICE_AUTO, .threads = 1};
        sweep.fault.lasting = true;
        sweep.failure = TSDB_OK;
        /* Not every run logs: a call that only tidies up, once the answer is in, may fail unheard. */
        assert_true(sweep_report("all later, under auto", sweep).logged > 0);
    }
    specimen_free(&specimen);
}

static bool uses_the_gpu(const struct operation *operation)
{
    return operation->question ? !operation->question->about_names : operation->encodes;
}

/* Looking for the GPU starts CUDA, so `auto` has no such cost to weigh. */
int main(int argc, char **argv)
{
    harness_start(2 + (argc > 2), (char *[]){argv[0], "gpu", argc > 2 ? argv[2] : NULL});
    return sweep_tests_run("cuda", cuda_calls_fail, uses_the_gpu);
}
