/* Moves data between pageable memory and the GPU. Large copies go through pinned buffers on several threads, which is
 * up to nine times as fast as leaving them to the driver. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "codec_gpu/runtime/gpu_job.h"
#include "codec_gpu/runtime/integer.h"
#include "codec_gpu/runtime/threads.h"

/* Enough threads to fill the bus. */
#define COPIERS 16U
/* Below this, the driver's own staging is quicker than starting threads. */
#define DIRECT_BYTES (2 * STAGING_BYTES)
#define PIECES_PER_THREAD 2
#define FEW_BYTES 64

/* One thread's pinned buffers. They are made on first use and kept for the life of the process. */
struct copier {
    uint8_t *buffers;
    cudaStream_t streams[2];
    unsigned turn;
};

static pthread_mutex_t copiers_lock = PTHREAD_MUTEX_INITIALIZER;
static struct copier copiers[COPIERS];

/* Gives the copier's less recently used buffer, once its last copy is done. */
static codec_status copier_take(struct copier *copier, uint8_t **buffer, cudaStream_t *stream)
{
    unsigned turn = copier->turn++ % 2;
    cudaError_t error = cudaSuccess;

    if (!copier->buffers)
        error = cudaMallocHost((void **)&copier->buffers, 2 * STAGING_BYTES);
    if (!error && !copier->streams[turn])
        error = cudaStreamCreateWithFlags(&copier->streams[turn], cudaStreamNonBlocking);
    if (error)
        return gpu_failure(error, "pin memory");
    *buffer = copier->buffers + turn * STAGING_BYTES;
    *stream = copier->streams[turn];
    return gpu_failure(cudaStreamSynchronize(*stream), "copy");
}

static void copiers_run(struct gpu_job *job, size_t pieces, parallel_task task, void *context, enum phase phase)
{
    unsigned threads = threads_for(MIN(job->threads, COPIERS), pieces, PIECES_PER_THREAD);

    /* The copiers' streams are not ordered after the job's allocations and kernels. */
    if (!gpu_wait(job))
        return;
    pthread_mutex_lock(&copiers_lock);
    gpu_note(job, parallel_for(threads, pieces, task, context));
    for (unsigned i = 0; i < 2 * threads; i++) {
        if (copiers[i / 2].streams[i % 2])
            gpu_check(job, cudaStreamSynchronize(copiers[i / 2].streams[i % 2]), "copy");
    }
    pthread_mutex_unlock(&copiers_lock);
    timing_charge(job->timing, phase);
}

struct staged_upload {
    staging_fill fill;
    void *context;
};

static codec_status piece_upload(void *context, size_t index, unsigned worker)
{
    const struct staged_upload *upload = context;
    uint8_t *buffer = NULL;
    cudaStream_t stream = NULL;
    void *to = NULL;
    size_t bytes = 0;
    codec_status status = copier_take(&copiers[worker], &buffer, &stream);

    if (status == CODEC_OK)
        status = upload->fill(upload->context, index, buffer, &to, &bytes);
    return status ? status : gpu_failure(cudaMemcpyAsync(to, buffer, bytes, cudaMemcpyHostToDevice, stream), "copy");
}

void gpu_upload_staged(struct gpu_job *job, size_t pieces, staging_fill fill, void *context)
{
    struct staged_upload upload = {fill, context};

    copiers_run(job, pieces, piece_upload, &upload, PHASE_COPY_IN);
}

struct copy {
    uint8_t *to;
    const uint8_t *from;
    size_t bytes;
};

static size_t copy_pieces(const struct copy *copy)
{
    return (copy->bytes + STAGING_BYTES - 1) / STAGING_BYTES;
}

static struct copy copy_piece(const struct copy *copy, size_t index)
{
    size_t at = index * STAGING_BYTES;
    return (struct copy){copy->to + at, copy->from + at, MIN(copy->bytes - at, STAGING_BYTES)};
}

static codec_status piece_fill(void *context, size_t index, uint8_t *buffer, void **to, size_t *bytes)
{
    struct copy piece = copy_piece(context, index);

    memcpy(buffer, piece.from, piece.bytes);
    *to = piece.to;
    *bytes = piece.bytes;
    return CODEC_OK;
}

void gpu_upload(struct gpu_job *job, void *to, const void *from, size_t bytes)
{
    struct copy copy = {to, from, bytes};

    if (bytes > DIRECT_BYTES) {
        gpu_upload_staged(job, copy_pieces(&copy), piece_fill, &copy);
    } else if (gpu_ok(job) && bytes > 0) {
        timing_charge(job->timing, PHASE_RUN);
        gpu_check(job, cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, job->stream), "copy");
        timing_charge(job->timing, PHASE_COPY_IN);
    }
}

void *gpu_upload_new(struct gpu_job *job, const void *from, size_t count, size_t element_size)
{
    void *to = gpu_alloc(job, count, element_size);

    gpu_upload(job, to, from, count * element_size);
    return to;
}

static codec_status piece_download(void *context, size_t index, unsigned worker)
{
    struct copy piece = copy_piece(context, index);
    uint8_t *buffer = NULL;
    cudaStream_t stream = NULL;
    codec_status status = copier_take(&copiers[worker], &buffer, &stream);

    if (status == CODEC_OK)
        status = gpu_failure(cudaMemcpyAsync(buffer, piece.from, piece.bytes, cudaMemcpyDeviceToHost, stream), "copy");
    if (status == CODEC_OK)
        status = gpu_failure(cudaStreamSynchronize(stream), "copy");
    if (status == CODEC_OK && buffer)
        memcpy(piece.to, buffer, piece.bytes);
    return status;
}

bool gpu_download_direct(struct gpu_job *job, void *to, const void *from, size_t bytes)
{
    /* A few words are copied without a separate wait, and their time counts as part of the kernels before. */
    enum phase phase = bytes > 0 && bytes <= FEW_BYTES ? PHASE_RUN : PHASE_COPY_OUT;

    if ((phase == PHASE_RUN ? gpu_ok(job) : gpu_wait(job)) && bytes > 0 &&
        gpu_check(job, cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, job->stream), "run")) {
        gpu_check(job, cudaStreamSynchronize(job->stream), "run");
        timing_charge(job->timing, phase);
    }
    return gpu_ok(job);
}

bool gpu_download(struct gpu_job *job, void *to, const void *from, size_t bytes)
{
    struct copy copy = {to, from, bytes};

    if (bytes <= DIRECT_BYTES)
        return gpu_download_direct(job, to, from, bytes);
    copiers_run(job, copy_pieces(&copy), piece_download, &copy, PHASE_COPY_OUT);
    return gpu_ok(job);
}

/* The sizes of result that use the pinned buffer. The largest holds four million cells with one output. */
#define LANDING_LEAST_BYTES ((size_t)256 << 10)
#define LANDING_MOST_BYTES ((size_t)64 << 20)

static struct {
    atomic_bool lent;
    void *memory;
    size_t bytes, wanted;
} landing;

void *gpu_landing_take(size_t bytes)
{
    if (bytes < LANDING_LEAST_BYTES || bytes > LANDING_MOST_BYTES || atomic_exchange(&landing.lent, true))
        return NULL;
    /* Pinning costs more than one staged download, so the buffer grows only for the second result that needs it to. */
    if (bytes > landing.bytes && bytes <= landing.wanted) {
        (void)cudaFreeHost(landing.memory);
        landing.bytes = landing.wanted;
        if (cudaMallocHost(&landing.memory, landing.bytes) != cudaSuccess) {
            (void)cudaGetLastError();
            landing.memory = NULL;
            landing.bytes = 0;
        }
    }
    if (bytes <= landing.bytes)
        return landing.memory;
    landing.wanted = (size_t)1 << bit_length(bytes - 1);
    gpu_landing_return(NULL);
    return NULL;
}

void gpu_landing_return(void *memory)
{
    (void)memory;
    atomic_store(&landing.lent, false);
}
