/* The public calls that compress and decompress Snappy streams. */
#include "codec_gpu/snappy/frames.h"
#include "engine/core/arguments.h"
#include "engine/core/device.h"
#include "engine/core/options.h"

/* The most input in one job. It bounds a call's memory on either device, and still gives the GPU a thousand warps. */
#define JOB_BYTES ((size_t)64 << 20)

static_assert(TSDB_SNAPPY_FRAME_MAX == SNAPPY_FRAME_BYTES_MAX && TSDB_SNAPPY_BLOCK_MAX == SNAPPY_BLOCK_BYTES,
              "the header gives the limits");
static_assert(sizeof(struct snappy_place) == sizeof((tsdb_snappy_stream){0}.state), "the caller keeps the place");

struct tsdb_snappy {
    tsdb_options options;
    struct devices devices;

    pthread_mutex_t spares_lock;
    struct spare_scratch *spares; /* as many as calls have run at once */
};

struct spare_scratch {
    struct snappy_scratch room;
    struct spare_scratch *next;
};

struct snappy_job {
    unsigned threads;
    struct snappy_scratch *room;
    struct snappy_flow flow;
    struct snappy_plan plan;
};

tsdb_status tsdb_snappy_open(const tsdb_options *options, tsdb_snappy **snappy)
{
    REQUIRE(snappy);
    tsdb_options own;
    tsdb_status status = options_read(options, &own);

    *snappy = status == TSDB_OK ? calloc(1, sizeof **snappy) : NULL;
    if (!*snappy)
        return status == TSDB_OK ? FAIL_NO_MEMORY() : status;
    (*snappy)->options = own;
    devices_init(&(*snappy)->devices, &(*snappy)->options);
    pthread_mutex_init(&(*snappy)->spares_lock, NULL);
    return TSDB_OK;
}

void tsdb_snappy_close(tsdb_snappy *snappy)
{
    if (!snappy)
        return;
    for (struct spare_scratch *spare = snappy->spares, *next = NULL; spare; spare = next) {
        next = spare->next;
        snappy_scratch_free(&spare->room);
        free(spare);
    }
    pthread_mutex_destroy(&snappy->spares_lock);
    devices_free(&snappy->devices);
    free(snappy);
}

static struct spare_scratch *scratch_take(tsdb_snappy *snappy)
{
    pthread_mutex_lock(&snappy->spares_lock);
    struct spare_scratch *spare = snappy->spares;
    snappy->spares = spare ? spare->next : NULL;
    pthread_mutex_unlock(&snappy->spares_lock);
    return spare ? spare : calloc(1, sizeof *spare);
}

static void scratch_return(tsdb_snappy *snappy, struct spare_scratch *spare)
{
    pthread_mutex_lock(&snappy->spares_lock);
    spare->next = snappy->spares;
    snappy->spares = spare;
    pthread_mutex_unlock(&snappy->spares_lock);
}

size_t tsdb_snappy_bound(size_t bytes)
{
    return snappy_bound(bytes);
}

static tsdb_status compress_on(enum backend backend, void *context, struct timing *timing)
{
    struct snappy_job *job = context;

    return snappy_frames_write(backend, job->threads, job->room, &job->flow, timing);
}

static tsdb_status stream_compress(tsdb_snappy *snappy, struct snappy_job *job, uint64_t flags,
                                   struct snappy_place *place)
{
    tsdb_status status = flags & TSDB_SNAPPY_FIRST ? snappy_open_write(&job->flow) : TSDB_OK;

    (void)place;
    for (size_t left = job->flow.in_bytes, size = 0; status == TSDB_OK && left > 0; left -= size) {
        job->flow.in_bytes = size = MIN(left, JOB_BYTES);
        status = device_run(&snappy->devices, (struct job_size){JOB_COMPRESS, size, left, 0}, compress_on, job);
    }
    if (status == TSDB_OK && (flags & TSDB_SNAPPY_LAST))
        status = snappy_close_write(&job->flow);
    return status;
}

static tsdb_status decompress_on(enum backend backend, void *context, struct timing *timing)
{
    struct snappy_job *job = context;

    return snappy_frames_read(backend, &job->plan, &job->flow, timing);
}

static tsdb_status stream_decompress(tsdb_snappy *snappy, struct snappy_job *job, uint64_t flags,
                                     struct snappy_place *place)
{
    struct snappy_plan *plan = &job->plan;
    size_t room = job->flow.room;
    tsdb_status status = TSDB_OK;

    do {
        status = snappy_frames_plan(job->room, *place, &job->flow, JOB_BYTES, plan);
        plan->batch.threads = job->threads;

        struct job_size size = {JOB_DECOMPRESS, plan->batch.plain_bytes, plan->batch.plain_bytes, 0};
        if (status == TSDB_OK)
            status = plan->batch.count > 0 ? device_run(&snappy->devices, size, decompress_on, job)
                                           : decompress_on(BACKEND_CPU, job, NULL);
        *place = plan->end;
    } while (status == TSDB_OK && plan->batch.packed_bytes > 0 && !plan->lacks_room);

    if (status == TSDB_OK && plan->lacks_room && job->flow.room == room)
        return FAIL(TSDB_TOO_SMALL, "the next frame needs more room than %zu bytes; TSDB_SNAPPY_BLOCK_MAX is enough",
                    room);
    if (status == TSDB_OK && !plan->lacks_room && (flags & TSDB_SNAPPY_LAST))
        status = snappy_end_check(*place, job->flow.in_bytes);
    return status;
}

typedef tsdb_status (*stream_step)(tsdb_snappy *snappy, struct snappy_job *job, uint64_t flags,
                                   struct snappy_place *place);

/* Works on a copy, so that a failure leaves the caller's stream as it was. */
static tsdb_status stream_advance(tsdb_snappy *snappy, tsdb_snappy_stream *given, stream_step step)
{
    tsdb_snappy_stream stream;
    struct snappy_place place;
    tsdb_status status = sized_read(&stream, sizeof stream, given, "tsdb_snappy_stream");

    if (status != TSDB_OK)
        return status;
    if (given->size < sizeof stream || (stream.flags & ~(uint64_t)(TSDB_SNAPPY_FIRST | TSDB_SNAPPY_LAST)) ||
        (!stream.in && stream.in_bytes > 0) || !stream.out)
        return FAIL(TSDB_INVALID, "tsdb_snappy_stream has a wrong size or an unknown flag, or lacks a buffer");

    struct spare_scratch *spare = scratch_take(snappy);
    if (!spare)
        return FAIL_NO_MEMORY();
    struct snappy_job job = {snappy->options.threads, &spare->room,
                             .flow = {stream.in, stream.in_bytes, stream.out, stream.room}};
    memcpy(&place, stream.state, sizeof place);
    status = step(snappy, &job, stream.flags, &place);
    scratch_return(snappy, spare);
    if (status != TSDB_OK)
        return status;
    given->in = job.flow.in;
    given->in_bytes = job.flow.in_bytes;
    given->out = job.flow.out;
    given->room = job.flow.room;
    memcpy(given->state, &place, sizeof place);
    return TSDB_OK;
}

tsdb_status tsdb_snappy_compress(tsdb_snappy *snappy, tsdb_snappy_stream *stream)
{
    REQUIRE(snappy && stream);
    return stream_advance(snappy, stream, stream_compress);
}

tsdb_status tsdb_snappy_decompress(tsdb_snappy *snappy, tsdb_snappy_stream *stream)
{
    REQUIRE(snappy && stream);
    return stream_advance(snappy, stream, stream_decompress);
}

tsdb_status tsdb_snappy_get_counters(tsdb_snappy *snappy, tsdb_counters *counters)
{
    REQUIRE(snappy && counters);
    pthread_mutex_lock(&snappy->devices.lock);
    tsdb_status status =
        sized_write(counters, &snappy->devices.counters, sizeof snappy->devices.counters, "tsdb_counters");
    pthread_mutex_unlock(&snappy->devices.lock);
    return status;
}
