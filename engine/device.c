/* Chooses between the CPU and the GPU, and falls back from one to the other. */
#include "engine/device.h"

#include "codec_gpu/runtime/gpu.h"
#include "engine/arguments.h"
#include "engine/database.h"

/* A GPU that failed, often for want of memory that another program holds, is tried again after this long. */
#define GPU_RETRY_SECONDS 60

/* Starting CUDA, with the first job's loading of kernels and pinning of buffers. */
#define START_SECONDS 0.25

/* What jobs cost, from row X of tsdb-bench on the machine in docs/performance.md. */
static const struct {
    double serial_ns, parallel_ns; /* for each row on the CPU: the part that threads do not share, and the rest */
    double gpu_ns;                 /* for each row, with its upload */
    double gpu_fixed_ns;
} costs[] = {
    [JOB_ENCODE] = {3.5, 37, 1.3, 450e3},
    [JOB_REDUCE] = {0.09, 0.57, 0.06, 450e3},
    [JOB_SORT] = {0.55, 8.3, 0.29, 700e3},
    [JOB_READ] = {3.2, 8.6, 3.9, 400e3},
};

/* Negative if the CPU is quicker. */
static double gpu_saving(const tsdb_db *db, enum job_kind kind, uint64_t rows)
{
    double each = costs[kind].serial_ns + costs[kind].parallel_ns / db->options.threads - costs[kind].gpu_ns;
    return ((double)rows * each - costs[kind].gpu_fixed_ns) * 1e-9;
}

/* CUDA starts for work that repays that at once, or when the handle has already lost as much time for want of it. */
static bool gpu_wanted(tsdb_db *db, struct job_size size)
{
    if (db->options.device != TSDB_DEVICE_AUTO)
        return db->options.device == TSDB_DEVICE_GPU;
    double saving = gpu_saving(db, size.kind, size.rows);
    if (saving <= 0)
        return false;

    pthread_mutex_lock(&db->counters_lock);
    bool repaid =
        size.all_rows != NEVER_START && db->forgone_seconds + gpu_saving(db, size.kind, size.all_rows) >= START_SECONDS;
    bool wanted = clock_seconds() >= db->gpu_retry_time && (gpu_running() || repaid);
    db->forgone_seconds += wanted ? 0 : saving;
    pthread_mutex_unlock(&db->counters_lock);
    return wanted;
}

void device_start_if_due(tsdb_db *db)
{
    pthread_mutex_lock(&db->counters_lock);
    bool due = !db->gpu_start_tried && db->forgone_seconds >= START_SECONDS;
    db->gpu_start_tried |= due;
    pthread_mutex_unlock(&db->counters_lock);
    if (due) {
        struct timing timing = timing_start();
        (void)gpu_start();
        timing_charge(&timing, PHASE_ALLOCATE);
        device_account(db, &timing);
    }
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

struct encoding {
    struct encoding_room *room;
    const struct columns *rows;
    unsigned threads;
    struct chunk_list *chunks;
    enum backend *backend;
};

static tsdb_status encode_on(enum backend backend, void *context, struct timing *timing)
{
    struct encoding *encoding = context;

    *encoding->backend = backend;
    return codec_encode_in(encoding->room, backend, encoding->threads, encoding->rows, encoding->chunks, timing);
}

tsdb_status device_encode(tsdb_db *db, struct encoding_room *room, const struct columns *rows, uint64_t all_rows,
                          struct chunk_list *chunks, enum backend *backend)
{
    struct encoding encoding = {room, rows, db->options.threads, chunks, backend};

    *chunks = (struct chunk_list){0};
    *backend = BACKEND_CPU;
    return rows->count ? device_run(db, (struct job_size){JOB_ENCODE, rows->count, all_rows}, encode_on, &encoding)
                       : TSDB_OK;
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
