/* Chooses between the CPU and the GPU, and falls back from one to the other. */
#include "engine/device.h"

#include "codec_gpu/runtime/gpu.h"
#include "engine/arguments.h"
#include "engine/database.h"

/* A GPU that failed, often for want of memory that another program holds, is tried again after this long. */
#define GPU_RETRY_SECONDS 60

/* For each kind of job: the rows that outweigh a running GPU's launches and copies, and the rows that one CPU thread
 * gets through while CUDA starts. */
static const struct {
    uint64_t least_rows;
    uint64_t rows_per_start;
} crossovers[] = {
    [JOB_ENCODE] = {100000, 2000000},
    [JOB_REDUCE] = {2000000, 100000000},
    [JOB_SORT] = {100000, 5000000},
    [JOB_READ] = {200000, 10000000},
};

static bool gpu_wanted(tsdb_db *db, struct job_size size)
{
    if (db->options.device != TSDB_DEVICE_AUTO)
        return db->options.device == TSDB_DEVICE_GPU;
    if (size.rows < crossovers[size.kind].least_rows ||
        (!gpu_running() && size.all_rows < crossovers[size.kind].rows_per_start * db->options.threads))
        return false;

    pthread_mutex_lock(&db->counters_lock);
    bool rested = clock_seconds() >= db->gpu_retry_time;
    pthread_mutex_unlock(&db->counters_lock);
    return rested;
}

void device_account(tsdb_db *db, const struct timing *timing)
{
    pthread_mutex_lock(&db->counters_lock);
    db->counters.allocate_seconds += timing->seconds[PHASE_ALLOCATE];
    db->counters.copy_in_seconds += timing->seconds[PHASE_COPY_IN];
    db->counters.run_seconds += timing->seconds[PHASE_RUN];
    db->counters.copy_out_seconds += timing->seconds[PHASE_COPY_OUT];
    db->counters.store_seconds += timing->seconds[PHASE_STORE];
    pthread_mutex_unlock(&db->counters_lock);
}

tsdb_status device_run(tsdb_db *db, struct job_size size, device_job job, void *context)
{
    struct timing timing = timing_start();
    enum backend backend = gpu_wanted(db, size) ? BACKEND_GPU : BACKEND_CPU;
    tsdb_status status = job(backend, context, &timing);
    bool gpu_failed = status == TSDB_GPU_FAILED;

    if (db->options.device == TSDB_DEVICE_AUTO && (gpu_failed || status == TSDB_NO_GPU)) {
        if (gpu_failed)
            database_warn(db, "redoing a job on the CPU");
        backend = BACKEND_CPU;
        status = job(backend, context, &timing);
    }
    timing_charge(&timing, PHASE_RUN);
    device_account(db, &timing);

    pthread_mutex_lock(&db->counters_lock);
    *(backend == BACKEND_GPU ? &db->counters.gpu_jobs : &db->counters.cpu_jobs) += status == TSDB_OK;
    if (gpu_failed)
        db->gpu_retry_time = timing.mark + GPU_RETRY_SECONDS;
    pthread_mutex_unlock(&db->counters_lock);
    return status;
}

const char *tsdb_backends(void)
{
    return gpu_built_in() ? "cpu, cuda" : "cpu";
}

tsdb_status tsdb_gpu_name(const char **name)
{
    REQUIRE(name);
    tsdb_status status = gpu_start();

    *name = status == TSDB_OK ? gpu_name() : NULL;
    return status;
}

tsdb_status tsdb_get_counters(tsdb_db *db, tsdb_counters *counters)
{
    REQUIRE(db && counters);
    tsdb_status status = database_check(db, ACCESS_READ);

    if (status == TSDB_OK) {
        pthread_mutex_lock(&db->counters_lock);
        db->counters.names_read = db->catalog.names_read;
        status = sized_write(counters, &db->counters, sizeof db->counters, "tsdb_counters");
        pthread_mutex_unlock(&db->counters_lock);
    }
    return status;
}
