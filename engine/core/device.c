/* Chooses between the CPU and the GPU, and falls back from one to the other. */
#include "engine/core/device.h"

#include "codec_gpu/runtime/gpu.h"
#include "engine/core/options.h"

/* A GPU that failed, often for want of memory that another program holds, is tried again after this long. */
#define GPU_RETRY_SECONDS 60

/* The time that starting CUDA takes, with the first job's loading of kernels and pinning of buffers. */
#define START_SECONDS 0.25

/* Bringing a chunk into the GPU's cache, for each of its rows. */
#define UPLOAD_NS 0.05

/* What jobs cost, from rows X and C3 of tsdb-bench on Hopper GPUs with 16 cores. Those of PromQL are
 * estimated from the dashboards in docs/performance.md. */
static const struct {
    double serial_ns, parallel_ns; /* for each row on the CPU: the part that threads do not share, and the rest */
    double gpu_ns;                 /* for each row, with its upload unless that is to the cache */
    double gpu_fixed_ns;           /* less what starting the CPU's threads takes */
    double gpu_parallel_ns;        /* for each row, where the threads that copy are what limits the GPU */
} costs[] = {
    [JOB_ENCODE] = {1.6, 25, 0.85, 250e3, 0},
    [JOB_REDUCE] = {0.06, 0.45, 0.003, 100e3, 0},
    [JOB_SORT] = {0.6, 8.3, 0.07, 300e3, 0},
    [JOB_WINDOWS] = {0.02, 2.5, 0.02, 100e3, 0},
    [JOB_READ] = {3.6, 2.3, 2.3, 200e3, 0},
    [JOB_COMPRESS] = {0.065, 1.44, 0.075, 1600e3, 0.54},
    [JOB_DECOMPRESS] = {0.027, 0.96, 0.065, 800e3, 0.56},
};

static _Thread_local uint64_t thread_cpu_jobs, thread_gpu_jobs;

void tsdb_get_thread_jobs(uint64_t *cpu_jobs, uint64_t *gpu_jobs)
{
    if (cpu_jobs)
        *cpu_jobs = thread_cpu_jobs;
    if (gpu_jobs)
        *gpu_jobs = thread_gpu_jobs;
}

void devices_init(struct devices *devices, const tsdb_options *options)
{
    *devices = (struct devices){.options = options};
    pthread_mutex_init(&devices->lock, NULL);
}

void devices_free(struct devices *devices)
{
    pthread_mutex_destroy(&devices->lock);
}

/* The seconds that the GPU would save on a job. It is negative if the CPU is quicker. */
static double gpu_saving(const struct devices *devices, enum job_kind kind, uint64_t rows)
{
    double each = costs[kind].serial_ns +
                  (costs[kind].parallel_ns - costs[kind].gpu_parallel_ns) / devices->options->threads -
                  costs[kind].gpu_ns;
    return ((double)rows * each - costs[kind].gpu_fixed_ns) * 1e-9;
}

/* Starting CUDA and filling the cache serve later jobs too. Each is done if the work in hand repays it, or if earlier
 * jobs on the CPU have together lost that much time. */
static bool gpu_wanted(struct devices *devices, struct job_size size)
{
    if (devices->options->device != TSDB_DEVICE_AUTO)
        return devices->options->device == TSDB_DEVICE_GPU;
    const double saving = gpu_saving(devices, size.kind, size.rows),
                 upload = (double)size.uncached_rows * UPLOAD_NS * 1e-9;
    if (saving <= 0)
        return false;

    pthread_mutex_lock(&devices->lock);
    const bool is_running = gpu_running();
    double *forgone = is_running ? &devices->uncached_seconds : &devices->forgone_seconds;
    bool repaid = is_running ? *forgone + saving >= upload
                             : size.all_rows != NEVER_START &&
                                   *forgone + gpu_saving(devices, size.kind, size.all_rows) >=
                                       START_SECONDS + upload * (double)size.all_rows / (double)size.rows;
    bool wanted = clock_seconds() >= devices->gpu_retry_time && repaid;
    *forgone += !wanted ? saving : is_running ? MIN(saving - upload, 0.0) : 0;
    pthread_mutex_unlock(&devices->lock);
    return wanted;
}

bool device_expects_gpu(const struct devices *devices, struct job_size size)
{
    if (devices->options->device != TSDB_DEVICE_AUTO)
        return devices->options->device == TSDB_DEVICE_GPU;
    return gpu_running() && gpu_saving(devices, size.kind, size.rows) > 0;
}

void device_start_if_due(struct devices *devices)
{
    pthread_mutex_lock(&devices->lock);
    bool due = !devices->gpu_start_tried && devices->forgone_seconds >= START_SECONDS;
    devices->gpu_start_tried |= due;
    pthread_mutex_unlock(&devices->lock);
    if (due) {
        struct timing timing = timing_start();
        (void)gpu_start();
        timing_charge(&timing, PHASE_ALLOCATE);
        device_account(devices, &timing);
    }
}

void device_account(struct devices *devices, const struct timing *timing)
{
    pthread_mutex_lock(&devices->lock);
    devices->counters.allocate_seconds += timing->seconds[PHASE_ALLOCATE];
    devices->counters.copy_in_seconds += timing->seconds[PHASE_COPY_IN];
    devices->counters.run_seconds += timing->seconds[PHASE_RUN];
    devices->counters.copy_out_seconds += timing->seconds[PHASE_COPY_OUT];
    devices->counters.store_seconds += timing->seconds[PHASE_STORE];
    pthread_mutex_unlock(&devices->lock);
}

tsdb_status device_run(struct devices *devices, struct job_size size, device_job job, void *context)
{
    struct timing timing = timing_start();
    enum backend backend = gpu_wanted(devices, size) ? BACKEND_GPU : BACKEND_CPU;
    tsdb_status status = job(backend, context, &timing);

    for (size_t limit = SIZE_MAX; status == TSDB_GPU_FAILED && gpu_make_room(&limit);)
        status = job(backend, context, &timing);
    bool gpu_failed = status == TSDB_GPU_FAILED;
    if (devices->options->device == TSDB_DEVICE_AUTO && (gpu_failed || status == TSDB_NO_GPU)) {
        if (gpu_failed)
            options_warn(devices->options, "redoing a job on the CPU");
        backend = BACKEND_CPU;
        status = job(backend, context, &timing);
    }
    timing_charge(&timing, PHASE_RUN);
    device_account(devices, &timing);
    *(backend == BACKEND_GPU ? &thread_gpu_jobs : &thread_cpu_jobs) += status == TSDB_OK;

    pthread_mutex_lock(&devices->lock);
    *(backend == BACKEND_GPU ? &devices->counters.gpu_jobs : &devices->counters.cpu_jobs) += status == TSDB_OK;
    if (gpu_failed)
        devices->gpu_retry_time = timing.mark + GPU_RETRY_SECONDS;
    pthread_mutex_unlock(&devices->lock);
    return status;
}

struct encoding {
    struct encode_scratch *scratch;
    const struct columns *rows;
    unsigned threads;
    struct chunk_list *chunks;
    enum backend *backend;
};

static tsdb_status encode_on(enum backend backend, void *context, struct timing *timing)
{
    struct encoding *encoding = context;

    *encoding->backend = backend;
    return codec_encode_in(encoding->scratch, backend, encoding->threads, encoding->rows, encoding->chunks, timing);
}

tsdb_status device_encode(struct devices *devices, struct encode_scratch *scratch, const struct columns *rows,
                          uint64_t all_rows, struct chunk_list *chunks, enum backend *backend)
{
    struct encoding encoding = {scratch, rows, devices->options->threads, chunks, backend};

    *chunks = (struct chunk_list){0};
    *backend = BACKEND_CPU;
    return rows->count
               ? device_run(devices, (struct job_size){JOB_ENCODE, rows->count, all_rows, 0}, encode_on, &encoding)
               : TSDB_OK;
}
