/* Times the codec's kernels beside nvCOMP's, and the phases of a whole encoding and decoding. */
#include <stdio.h>

#include "codec_gpu/cuda/encode_vectors.h"
#include "codec_gpu/cuda/packed_upload.h"
#include "codec_gpu/cuda/resident.h"
#include "tools/bench/bench.h"
#include "tools/bench/codec_rates.h"
#include "tools/bench/peer_nvcomp.h"
#include "tools/bench/report.h"

struct run {
    const struct codec_sample *sample;
    size_t repeats, points;
    struct timing timing;
    struct gpu_job job;
    struct columns rows;       /* the sample, in GPU memory */
    struct resident_list list; /* its chunks, `repeats` times */
    uint64_t *decoded, *downloaded;
    struct nvcomp_result peers[NVCOMP_CODECS];
    int peer_count;
};

static void decoded_clear(struct run *run)
{
    gpu_check(&run->job, cudaMemsetAsync(run->decoded, 0xff, run->points * sizeof(uint64_t), run->job.stream),
              "clear memory");
    gpu_wait(&run->job);
}

static void decoded_check(struct run *run, const uint64_t *expected, const char *codec)
{
    size_t count = run->sample->rows.count;

    for (size_t i = 0; i < run->repeats; i++) {
        gpu_download(&run->job, run->downloaded, run->decoded + i * count, count * sizeof *expected);
        must(run->job.status);
        if (memcmp(run->downloaded, expected, count * sizeof *expected) != 0)
            die("%s did not give the values back", codec);
    }
}

static void peers_measure(struct run *run)
{
#if TSDB_HAS_NVCOMP
    size_t count = run->sample->rows.count;
    uint64_t *values = gpu_alloc(&run->job, run->points, sizeof *values);

    for (size_t i = 0; values && i < run->repeats; i++)
        gpu_copy(&run->job, values + i * count, run->rows.values, count * sizeof *values);
    for (; run->peer_count < NVCOMP_CODECS; run->peer_count++) {
        decoded_clear(run);
        must(run->job.status);
        run->peers[run->peer_count] = nvcomp_measure(run->peer_count, values, run->points, run->decoded);
        decoded_check(run, run->sample->rows.values, run->peers[run->peer_count].name);
    }
    gpu_free(&run->job, values);
#else
    (void)run;
    progress("built without nvCOMP; name its folder in CMAKE_PREFIX_PATH to compare with it");
#endif
}

static void kernel_report(const struct run *run, bool decoding, double seconds)
{
    double billions = (double)run->points / 1e9;

    for (int i = 0; i < MAX(run->peer_count, 1); i++) {
        const struct nvcomp_result *peer = &run->peers[i];
        char detail[32];
        (void)snprintf(detail, sizeof detail, "at %.1f bits a value", peer->bits);
        report((struct measurement){
            decoding ? "C1" : "C2", "corpus", decoding ? "decode values, kernels" : "encode columns, kernels",
            run->points, billions / seconds, "G/s", peer->name,
            billions / (decoding ? peer->decode_seconds : peer->encode_seconds), peer->name ? detail : NULL});
    }
}

static void phases_report(const char *row, const char *what, size_t points, const struct timing *timing)
{
    const double *seconds = timing->seconds;
    double total = seconds[PHASE_ALLOCATE] + seconds[PHASE_COPY_IN] + seconds[PHASE_RUN] + seconds[PHASE_COPY_OUT];

    const char *detail =
        spelled("one run, ms: allocate %.1f, copy in %.1f, run %.1f, copy out %.1f", seconds[PHASE_ALLOCATE] * 1e3,
                seconds[PHASE_COPY_IN] * 1e3, seconds[PHASE_RUN] * 1e3, seconds[PHASE_COPY_OUT] * 1e3);
    report((struct measurement){row, "corpus", what, points, (double)points / total / 1e9, "G/s", .detail = detail});
}

static void decode_run(void *context)
{
    struct run *run = context;

    gpu_decode_values(&run->job, &run->list, run->decoded);
    gpu_wait(&run->job);
    must(run->job.status);
}

static struct resident_list chunks_upload(struct run *run, size_t repeats)
{
    const struct chunk_list *chunks = &run->sample->chunks;
    struct chunk_list all = {.items = must_allocate(repeats * chunks->count, sizeof *all.items)};
    bool *refused = must_allocate(repeats * chunks->count, sizeof *refused);

    for (; all.count < repeats * chunks->count; all.count += chunks->count)
        memcpy(all.items + all.count, chunks->items, chunks->count * sizeof *all.items);
    struct resident_list list = gpu_chunks_upload(&run->job, &all, refused);
    must(run->job.status);
    if (list.count != all.count)
        die("the GPU refused a chunk that the CPU had encoded");
    free(refused);
    free(all.items);
    return list;
}

static void decode_measure(struct run *run)
{
    run->list = chunks_upload(run, run->repeats);
    decoded_clear(run);
    decode_run(run);
    decoded_check(run, run->sample->values, "tsdb");
    kernel_report(run, true, median_seconds(decode_run, run));

    decoded_clear(run);
    run->timing = timing_start();
    run->list = chunks_upload(run, 1);
    decode_run(run);
    gpu_download(&run->job, run->downloaded, run->decoded, run->list.rows * sizeof *run->decoded);
    must(run->job.status);
    if (memcmp(run->downloaded, run->sample->values, run->list.rows * sizeof *run->decoded) != 0)
        die("tsdb did not give the values back");
    phases_report("C1", "verify and decode, to host", run->list.rows, &run->timing);
}

/* From sorted columns to coded vectors, both in GPU memory. The host's cutting of runs into vectors is included. */
static void encode_run(void *context)
{
    struct run *run = context;

    for (size_t i = 0; i < run->repeats; i++) {
        vector_plan_list drafts = {0};
        struct gpu_coded coded = gpu_encode_sorted(&run->job, &run->rows, &drafts);
        must(run->job.status);
        gpu_free(&run->job, coded.words);
        gpu_free(&run->job, coded.coded);
        free(drafts.items);
    }
}

static struct timing encode_checked(const struct codec_sample *sample)
{
    struct timing timing = timing_start();
    struct chunk_list chunks;

    must(codec_encode(BACKEND_GPU, settings.threads, &sample->rows, &chunks, &timing));
    for (size_t i = 0; i < sample->chunks.count; i++) {
        const struct chunk *expected = &sample->chunks.items[i];
        if (chunks.count != sample->chunks.count || chunks.items[i].summary.bytes != expected->summary.bytes ||
            memcmp(chunks.items[i].bytes, expected->bytes, expected->summary.bytes) != 0)
            die("the GPU and the CPU wrote different chunks");
    }
    chunk_list_free(&chunks);
    return timing;
}

static void encode_measure(struct run *run)
{
    encode_checked(run->sample);
    kernel_report(run, false, median_seconds(encode_run, run));
    struct timing timing = encode_checked(run->sample);
    phases_report("C2", "host rows to host chunks", run->sample->rows.count, &timing);
}

void codec_rates_gpu(const struct codec_sample *sample, size_t repeats)
{
    size_t count = sample->rows.count;
    struct run run = {.sample = sample, .repeats = repeats, .points = repeats * count, .timing = timing_start()};

    must(gpu_job_begin(&run.job, settings.threads, &run.timing));
    run.rows = gpu_upload_columns(&run.job, &sample->rows);
    run.decoded = gpu_alloc(&run.job, run.points, sizeof *run.decoded);
    run.downloaded = must_allocate(count, sizeof *run.downloaded);
    must(run.job.status);

    peers_measure(&run);
    if (row_wanted("C1"))
        decode_measure(&run);
    if (row_wanted("C2"))
        encode_measure(&run);
    free(run.downloaded);
    must(gpu_job_end(&run.job));
}
