/* Row X: each kind of job on each device at rising sizes, from which engine/core/device.c takes its crossovers. */
#include <math.h>

#include "codec_gpu/runtime/inline.h"
#include "codec_gpu/runtime/timing.h"
#include "tools/bench/fleet.h"
#include "tools/bench/report.h"
#include "tools/bench/request.h"

#define FULL_POINTS UINT64_C(100000000)
/* A fleet grows by hosts first, so that even the smallest has nearly full vectors. */
#define HOST_POINTS (UINT64_C(1000) * FLEET_METRICS)
/* Two limits in seconds keep the row short. A job is not repeated once ALLOWANCE has gone on it, and is left out if its
 * time at the previous size predicts more than LONGEST_JOB. */
#define ALLOWANCE 0.05
#define LONGEST_JOB 0.75

static const uint64_t sizes[] = {10000, 100000, 300000, 1000000, 3000000, 10000000, 30000000, FULL_POINTS};
#define SIZES (sizeof sizes / sizeof *sizes)

enum job { AGGREGATE, MEDIAN, READ, ENCODE, JOBS };
static const char *const job_names[JOBS] = {"count,sum,min,max by series", "median by series", "read",
                                            "commit, less storing"};

/* The ways to run a job. CPU_ALL is the oracle of the others. GPU_FRESH uses a new handle, which has no chunks in GPU
 * memory, though CUDA is running. */
enum way { CPU_ALL, CPU_ONE, GPU_CACHED, GPU_FRESH, WAYS };
static const char *const way_names[WAYS] = {"cpu", "cpu_1_thread", "gpu_cached", "gpu_fresh"};

struct crossovers {
    size_t size; /* the index of the current one */
    struct workload *fleet;
    enum job job;
    enum way way;
    tsdb_db *db;
    uint64_t digest; /* of the oracle's answer to the current job */
    double seconds[JOBS][SIZES][WAYS];
};

/* Reopens the database for the current way. Merges are off, since they are no part of any job that is timed here. */
static void handle_renew(struct crossovers *run)
{
    must(tsdb_close(run->db));
    run->db = scratch_handle_with((tsdb_options){.device = run->way >= GPU_CACHED ? TSDB_DEVICE_GPU : TSDB_DEVICE_CPU,
                                                 .threads = run->way == CPU_ONE ? 1 : settings.threads,
                                                 .memory_bytes = run->job == ENCODE ? LOAD_MEMORY_BYTES : 0,
                                                 .flags = TSDB_OPEN_NO_UPKEEP});
}

static struct request job_request(const struct crossovers *run)
{
    static const tsdb_grouping medians = {.size = sizeof medians, .aggregates = "median"};
    static const tsdb_grouping *const groupings[JOBS] = {[AGGREGATE] = &series_totals, [MEDIAN] = &medians};

    return (struct request){.db = run->db, .grouping = groupings[run->job]};
}

static double commit_seconds(const struct crossovers *run)
{
    tsdb_counters before = {.size = sizeof before}, after = before;

    workload_append(run->fleet, run->db);
    must(tsdb_get_counters(run->db, &before));
    double start = clock_seconds();
    must(tsdb_commit(run->db));
    double seconds = clock_seconds() - start;
    must(tsdb_get_counters(run->db, &after));
    return seconds - (after.store_seconds - before.store_seconds);
}

static double job_trial(void *context)
{
    struct crossovers *run = context;

    if (run->way == GPU_FRESH)
        handle_renew(run);
    if (run->job == ENCODE)
        return commit_seconds(run);
    struct request request = job_request(run);
    return request_trial(&request);
}

/* Runs the job once, which also warms the handle. */
static void job_check(struct crossovers *run)
{
    if (run->job == ENCODE)
        workload_commit(run->fleet, run->db);
    if (run->job == ENCODE || run->job == AGGREGATE) {
        workload_verify(run->fleet, run->db);
        return;
    }
    struct request request = job_request(run);
    uint64_t digest = request_digest(&request);
    if (run->way == CPU_ALL)
        run->digest = digest;
    if (digest != run->digest)
        die("%s of %llu points: %s and %s differ", job_names[run->job], (unsigned long long)run->fleet->points,
            way_names[run->way], way_names[CPU_ALL]);
}

static bool way_affordable(const struct crossovers *run)
{
    size_t size = run->size;

    return size == 0 ||
           run->seconds[run->job][size - 1][run->way] * (double)sizes[size] / (double)sizes[size - 1] <= LONGEST_JOB;
}

/* A commit gets a database of its own. A query finds the fleet in the scratch database. */
static double way_seconds(struct crossovers *run)
{
    if (run->job == ENCODE) {
        run->db = scratch_open(settings_device());
        workload_intern(run->fleet, run->db);
    }
    handle_renew(run);
    job_check(run);
    double seconds = median_within(ALLOWANCE, job_trial, run);
    if (run->job == ENCODE)
        scratch_close(run->db);
    return seconds;
}

static void job_measure(struct crossovers *run, enum job job)
{
    run->job = job;
    for (run->way = 0; run->way < (settings.gpu ? WAYS : GPU_CACHED); run->way++) {
        /* The oracle has to run, however long it takes. */
        if (way_affordable(run) || (run->way == CPU_ALL && job != ENCODE))
            run->seconds[job][run->size][run->way] = way_seconds(run);
    }
}

static struct workload *fleet_sized(uint64_t points)
{
    return fleet_new((uint32_t)MIN(points / HOST_POINTS, FLEET_HOSTS), points, LOAD_BATCH_SCRAPES);
}

static void size_measure(struct crossovers *run)
{
    struct workload *fleet = run->fleet = fleet_sized(sizes[run->size]);

    /* A job is one batch, so a fleet of several has no figure for encoding. */
    if (fleet->next(fleet) && fleet->batch.count == fleet->points)
        job_measure(run, ENCODE);
    run->db = scratch_open_to_load();
    workload_intern(fleet, run->db);
    do
        workload_commit(fleet, run->db);
    while (fleet->next(fleet));
    for (enum job job = AGGREGATE; job < ENCODE; job++)
        job_measure(run, job);
    scratch_close(run->db);
    workload_free(fleet);
}

/* A process's first job of each kind also loads its kernels, and the very first pins buffers. */
static void start_measure(void)
{
    struct crossovers run = {
        .fleet = fleet_sized(sizes[0]), .way = GPU_CACHED, .db = scratch_open(settings_device()), .job = ENCODE};
    double seconds[JOBS];

    workload_intern(run.fleet, run.db);
    run.fleet->next(run.fleet);
    seconds[ENCODE] = job_trial(&run);
    for (run.job = AGGREGATE; run.job < ENCODE; run.job++)
        seconds[run.job] = job_trial(&run);
    const char *note =
        spelled("then the first commit %.1f ms, aggregate %.1f, median %.1f, read %.1f", seconds[ENCODE] * 1e3,
                seconds[AGGREGATE] * 1e3, seconds[MEDIAN] * 1e3, seconds[READ] * 1e3);
    report_milliseconds((struct timed){"X", run.fleet->name, "start CUDA (one run)", run.fleet->points,
                                       settings.gpu_start_seconds, .note = note});
    scratch_close(run.db);
    workload_free(run.fleet);
}

void crossovers_run(void)
{
    const struct grid grid = {"X", "fleet", way_names, WAYS};
    uint64_t most = MAX(row_points(FULL_POINTS), sizes[0]);
    struct crossovers run = {0};

    for (size_t i = 0; i < JOBS * SIZES * WAYS; i++)
        run.seconds[i / WAYS / SIZES][i / WAYS % SIZES][i % WAYS] = NAN;
    if (settings.gpu)
        start_measure();
    for (; run.size < SIZES && sizes[run.size] <= most; run.size++)
        size_measure(&run);
    report_grid_begin(&grid);
    for (size_t job = 0; job < JOBS; job++) {
        for (size_t size = 0; size < run.size; size++)
            report_grid_line(&grid, job_names[job], sizes[size], run.seconds[job][size]);
    }
}
