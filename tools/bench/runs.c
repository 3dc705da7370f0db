/* Row Q6: the general path's reduction by key, from GPU memory to GPU memory, on three of the fleet's metrics. */
#include "tools/bench/fleet.h"

#if TSDB_HAS_CUDA
#include "codec_gpu/runtime/threads.h"
#include "query/cuda/kernels.h"
#include "tools/bench/peer_thrust.h"
#include "tools/bench/report.h"

#define FULL_ROWS UINT64_C(136544000)
#define RUN_ROWS 60
/* Enough to keep every thread busy to the end. */
#define TALLY_TASKS 256

struct reduction {
    size_t run_count;
    struct truth *truths[THRUST_COLUMNS]; /* of each run, whose key is its number */
    struct timing timing;
    struct gpu_job job;
    struct keyed_columns rows, peer_sums;
    bool checking;
};

struct tally {
    const double *values;
    size_t count, run_count;
    struct truth *truths;
};

static codec_status part_tally(void *context, size_t task, unsigned worker)
{
    const struct tally *tally = context;
    size_t end = part_begin(tally->run_count, TALLY_TASKS, task + 1);

    (void)worker;
    for (size_t run = part_begin(tally->run_count, TALLY_TASKS, task); run < end; run++)
        tally->truths[run] = truth_of(tally->values + run * RUN_ROWS, MIN(RUN_ROWS, tally->count - run * RUN_ROWS));
    return CODEC_OK;
}

static struct truth *runs_tally(const double *values, size_t count, size_t run_count)
{
    struct tally tally = {values, count, run_count, must_allocate(run_count, sizeof *tally.truths)};

    must(parallel_for(threads_available(), TALLY_TASKS, part_tally, &tally));
    return tally.truths;
}

static void reduction_prepare(struct reduction *reduction, size_t scrapes)
{
    struct gpu_job *job = &reduction->job;
    size_t count = reduction->rows.count = scrapes * FLEET_HOSTS;
    size_t run_count = reduction->run_count = (count + RUN_ROWS - 1) / RUN_ROWS;
    uint64_t *keys = must_allocate(count, sizeof *keys);

    for (size_t row = 0; row < count; row++)
        keys[row] = row / RUN_ROWS;
    reduction->rows.keys = gpu_upload_new(job, keys, count, sizeof *keys);
    reduction->peer_sums.keys = gpu_alloc(job, run_count, sizeof *keys);
    free(keys);
    for (uint32_t i = 0; i < THRUST_COLUMNS; i++) {
        double *values = fleet_column(i, scrapes);
        reduction->truths[i] = runs_tally(values, count, run_count);
        reduction->rows.columns[i] = gpu_upload_new(job, values, count, sizeof *values);
        reduction->peer_sums.columns[i] = gpu_alloc(job, run_count, sizeof *values);
        free(values);
    }
    gpu_wait(job);
    must(job->status);
}

/* Gives a copy on the heap of an array with an element for each run. */
static void *runs_download(struct reduction *reduction, const void *elements, size_t element_size)
{
    void *copy = must_allocate(reduction->run_count, element_size);

    gpu_download(&reduction->job, copy, elements, reduction->run_count * element_size);
    must(reduction->job.status);
    return copy;
}

static void keys_check(struct reduction *reduction, const uint64_t *gpu_keys, size_t count, const char *whose)
{
    must(reduction->job.status);
    if (count != reduction->run_count)
        die("%s found %zu runs, not %zu", whose, count, reduction->run_count);
    uint64_t *keys = runs_download(reduction, gpu_keys, sizeof *keys);
    for (size_t run = 0; run < count; run++) {
        if (keys[run] != run)
            die("%s gave run %zu the wrong key", whose, run);
    }
    free(keys);
}

static void states_check(struct reduction *reduction, const struct gpu_states *found, const struct truth *truths)
{
    keys_check(reduction, found->cells, found->count, "tsdb");
    struct state *states = runs_download(reduction, found->states, sizeof *states);
    for (size_t run = 0; run < reduction->run_count; run++) {
        const struct state *state = &states[run];
        if (!truth_agrees(&truths[run], state->count, state->sum + state->error,
                          bits_double(ordered_to_bits(state->min)), bits_double(ordered_to_bits(state->max)),
                          SUM_TOLERANCE))
            die("tsdb reduced run %zu wrongly", run);
    }
    free(states);
}

static void peer_check(void *context)
{
    struct reduction *reduction = context;

    keys_check(reduction, reduction->peer_sums.keys, reduction->peer_sums.count, "Thrust");
    for (size_t i = 0; i < THRUST_COLUMNS; i++) {
        double *sums = runs_download(reduction, reduction->peer_sums.columns[i], sizeof *sums);
        for (size_t run = 0; run < reduction->run_count; run++) {
            if (!sum_agrees(sums[run], &reduction->truths[i][run], PEER_TOLERANCE))
                die("Thrust summed run %zu wrongly", run);
        }
        free(sums);
    }
}

static void reduction_run(void *context)
{
    struct reduction *reduction = context;
    struct gpu_job *job = &reduction->job;
    struct gpu_runs runs = gpu_runs_find(job, reduction->rows.keys, (uint32_t)reduction->rows.count);
    struct gpu_states states[THRUST_COLUMNS];

    for (size_t i = 0; i < THRUST_COLUMNS; i++)
        states[i] = gpu_runs_reduce(job, &runs, (const void *)reduction->rows.columns[i], MEASURE_VALUES);
    for (size_t i = 0; i < THRUST_COLUMNS; i++) {
        if (reduction->checking)
            states_check(reduction, &states[i], reduction->truths[i]);
        gpu_states_free(job, &states[i]);
    }
    gpu_runs_free(job, &runs);
    gpu_wait(job);
    must(job->status);
}

static void runs_measure(void)
{
    struct reduction reduction = {.timing = timing_start(), .checking = true};
    uint64_t rows = row_points(FULL_ROWS);

    if (rows > INT32_MAX)
        die("Q6 is run on up to 2^31 rows; ask for fewer --points");
    must(gpu_job_begin(&reduction.job, settings.threads, &reduction.timing));
    reduction_prepare(&reduction, MAX(rows / FLEET_HOSTS, 1));
    reduction_run(&reduction);
    reduction.checking = false;
    double seconds = median_seconds(reduction_run, &reduction);
    double peer_seconds =
        thrust_runs_seconds(&reduction.job, &reduction.rows, &reduction.peer_sums, peer_check, &reduction);
    report_rate((struct timed){"Q6", "fleet", "reduce by key, runs of 60", reduction.rows.count, seconds,
                               "Thrust reduce_by_key, sums only", peer_seconds, .note = "rows of three doubles"});
    must(gpu_job_end(&reduction.job));
    for (size_t i = 0; i < THRUST_COLUMNS; i++)
        free(reduction.truths[i]);
}
#endif

void runs_run(void)
{
    if (!settings.gpu)
        progress("skipped Q6, which times kernels and needs a GPU");
#if TSDB_HAS_CUDA
    else
        runs_measure();
#endif
}
