/* Takes a batch of Snappy blocks to the GPU, and the result back. */
#include "codec_gpu/snappy/kernels.h"

static uint8_t *input_upload(struct gpu_job *job, const uint8_t *bytes, size_t size)
{
    uint8_t *uploaded = gpu_alloc(job, size + SNAPPY_OVERREAD_BYTES, 1);

    /* Zeros after the input keep the compressor's choices from depending on what the memory held. */
    if (gpu_ok(job))
        gpu_check(job, cudaMemsetAsync(uploaded + size, 0, SNAPPY_OVERREAD_BYTES, job->stream), "clear memory");
    gpu_upload(job, uploaded, bytes, size);
    return uploaded;
}

static void batch_compress(struct gpu_job *job, struct snappy_batch *batch, const uint8_t *plain, uint8_t *packed,
                           size_t room)
{
    size_t list_bytes = batch->count * sizeof *batch->blocks;
    const uint8_t *input = input_upload(job, plain, batch->plain_bytes);
    struct snappy_block *blocks = gpu_upload_new(job, batch->blocks, batch->count, sizeof *blocks);
    uint8_t *slots = gpu_alloc(job, batch->count, SNAPPY_SLOT_BYTES);

    gpu_snappy_encode(job, blocks, batch->count, input, slots);
    if (!gpu_download(job, batch->blocks, blocks, list_bytes) || !gpu_note(job, snappy_batch_place(batch, room)))
        return;

    uint8_t *output = gpu_alloc(job, batch->packed_bytes, 1);
    gpu_upload(job, blocks, batch->blocks, list_bytes);
    gpu_snappy_gather(job, blocks, batch->count, input, slots, output);
    gpu_download(job, packed, output, batch->packed_bytes);
}

codec_status gpu_snappy_compress(struct snappy_batch *batch, const uint8_t *plain, uint8_t *packed, size_t room,
                                 struct timing *timing)
{
    struct gpu_job job;

    if (gpu_job_begin(&job, batch->threads, timing) == CODEC_OK)
        batch_compress(&job, batch, plain, packed, room);
    return gpu_job_end(&job);
}

static void batch_decompress(struct gpu_job *job, struct snappy_batch *batch, const uint8_t *packed, uint8_t *plain)
{
    const uint8_t *input = input_upload(job, packed, batch->packed_bytes);
    struct snappy_block *blocks = gpu_upload_new(job, batch->blocks, batch->count, sizeof *blocks);
    /* A bad block leaves its place unwritten, and must not hand on what another job left there. */
    uint8_t *output = gpu_alloc_zeros(job, batch->plain_bytes + 1, 1);

    gpu_snappy_decode(job, blocks, batch->count, input, output);
    gpu_download(job, plain, output, batch->plain_bytes);
    gpu_download(job, batch->blocks, blocks, batch->count * sizeof *blocks);
}

codec_status gpu_snappy_decompress(struct snappy_batch *batch, const uint8_t *packed, uint8_t *plain,
                                   struct timing *timing)
{
    struct gpu_job job;

    if (gpu_job_begin(&job, batch->threads, timing) == CODEC_OK)
        batch_decompress(&job, batch, packed, plain);
    return gpu_job_end(&job);
}
