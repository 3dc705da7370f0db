/* Times the Snappy kernels beside nvCOMP's, from GPU memory to GPU memory. */
#include <string.h>

#include "codec_gpu/snappy/kernels.h"
#include "tools/bench/bench.h"
#include "tools/bench/peer_nvcomp.h"
#include "tools/bench/report.h"
#include "tools/bench/snappy_rates.h"

struct run {
    struct gpu_job job;
    size_t count;
    struct snappy_block *blocks;
    uint8_t *plain, *slots, *decoded;
};

static void encode_run(void *context)
{
    struct run *run = context;

    gpu_snappy_encode(&run->job, run->blocks, run->count, run->plain, run->slots);
    gpu_wait(&run->job);
    must(run->job.status);
}

static void decode_run(void *context)
{
    struct run *run = context;

    gpu_snappy_decode(&run->job, run->blocks, run->count, run->slots, run->decoded);
    gpu_wait(&run->job);
    must(run->job.status);
}

/* Checks the decompressed bytes, and then clears them so that the next codec cannot pass with them. */
static void decoded_check(struct run *run, const struct snappy_sample *sample, const char *codec)
{
    uint8_t *bytes = must_allocate(sample->size, 1);

    gpu_download(&run->job, bytes, run->decoded, sample->size);
    gpu_check(&run->job, cudaMemsetAsync(run->decoded, 0xff, sample->size, run->job.stream), "clear memory");
    gpu_wait(&run->job);
    must(run->job.status);
    if (memcmp(bytes, sample->bytes, sample->size) != 0)
        die("%s did not give the bytes back", codec);
    free(bytes);
}

void snappy_rates_gpu(const struct snappy_sample *sample)
{
    struct timing timing = timing_start();
    struct run run = {.count = sample->size / SNAPPY_BLOCK_BYTES};
    struct snappy_block *blocks = must_allocate(run.count, sizeof *blocks);
    struct nvcomp_result peer = {0};
    double gigabytes = (double)sample->size / 1e9, packed_bytes = 0;

    for (size_t i = 0; i < run.count; i++)
        blocks[i] =
            (struct snappy_block){i * SNAPPY_BLOCK_BYTES, i * SNAPPY_SLOT_BYTES, .plain_bytes = SNAPPY_BLOCK_BYTES};
    must(gpu_job_begin(&run.job, settings.threads, &timing));
    run.blocks = gpu_upload_new(&run.job, blocks, run.count, sizeof *blocks);
    run.plain = gpu_alloc_zeros(&run.job, sample->size + SNAPPY_OVERREAD_BYTES, 1);
    run.slots = gpu_alloc(&run.job, run.count, SNAPPY_SLOT_BYTES);
    run.decoded = gpu_alloc_zeros(&run.job, sample->size, 1);
    gpu_upload(&run.job, run.plain, sample->bytes, sample->size);
    encode_run(&run);
    decode_run(&run);
    decoded_check(&run, sample, "tsdb");
    gpu_download(&run.job, blocks, run.blocks, run.count * sizeof *blocks);
    for (size_t i = 0; i < run.count; i++)
        packed_bytes += blocks[i].packed_bytes;
#if TSDB_HAS_NVCOMP
    peer = nvcomp_measure(NVCOMP_SNAPPY, (const uint64_t *)run.plain, sample->size / sizeof(uint64_t),
                          (uint64_t *)run.decoded);
    decoded_check(&run, sample, peer.name);
#endif

    const char *detail =
        spelled("to %.1f%%, which is %.3f of libsnappy's size", 100 * packed_bytes / (double)sample->size,
                packed_bytes / (double)sample->library_bytes);
    report((struct measurement){"C3", sample->name, "compress, kernel", 0, gigabytes / median_seconds(encode_run, &run),
                                "GB/s", peer.name, gigabytes / peer.encode_seconds, detail});
    report((struct measurement){"C3", sample->name, "decompress, kernel", 0,
                                gigabytes / median_seconds(decode_run, &run), "GB/s", peer.name,
                                gigabytes / peer.decode_seconds, NULL});
    free(blocks);
    must(gpu_job_end(&run.job));
}
