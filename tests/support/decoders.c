/* Compares the decoders. */
#include "tests/support/decoders.h"

#include "codec_gpu/cpu/vector_codec.h"
#include "tests/support/harness.h"
#include "tests/support/summaries.h"

#if TSDB_HAS_CUDA
#include "codec_gpu/cuda/resident.h"

static void gpu_agrees(const struct chunk_list *chunks, const bool *expected, const struct columns *rows)
{
    struct timing timing = timing_start();
    struct gpu_job job;
    bool *refused = array_new(chunks->count, sizeof *refused);
    uint64_t *values = array_new(rows->count, sizeof *values);

    gpu_job_begin(&job, 2, &timing);
    struct resident_list list = gpu_chunks_upload(&job, chunks, refused);
    assert_ok(job.status);
    assert_memory_equal(refused, expected, chunks->count * sizeof *refused);

    uint64_t *decoded = gpu_alloc_zeros(&job, list.rows, sizeof *decoded);
    gpu_decode_values(&job, &list, decoded);
    gpu_download(&job, values, decoded, rows->count * sizeof *values);
    assert_ok(gpu_job_end(&job));
    assert_int_equal(list.rows, rows->count);
    assert_memory_equal(values, rows->values, rows->count * sizeof *values);
    free(values);
    free(refused);
}
#endif

static void cpu_decode(const struct cpu_codec *codec, const struct chunk_list *chunks, bool *refused,
                       struct columns *rows)
{
    static struct vector vectors[CHUNK_MAX_VECTORS];
    size_t capacity = 0;

    *rows = (struct columns){0};
    assert_ok(columns_reserve(rows, &capacity, 1));
    assert_ok(columns_add_remainders(rows, capacity));
    for (size_t i = 0; i < chunks->count; i++) {
        const struct chunk_summary *summary = &chunks->items[i].summary;
        size_t before = rows->count;
        /* A copy of the exact size, at an odd address, shows any read that is out of bounds or assumes alignment. */
        uint8_t *memory = array_new(summary->bytes + 1U, 1),
                *chunk = memcpy(memory + 1, chunks->items[i].bytes, summary->bytes);

        refused[i] = chunk_read_expecting(chunk, summary->bytes, summary, vectors) != CODEC_OK;
        for (uint32_t v = 0; !refused[i] && v < summary->vectors; v++) {
            assert_ok(columns_reserve(rows, &capacity, rows->count + VECTOR_ROWS));
            refused[i] = !cpu_decode_vector(codec, chunk, &vectors[v], rows);
            assert_true(summary_agrees(codec, chunk, &vectors[v]));
        }
        rows->count = refused[i] ? before : rows->count;
        free(memory);
    }
}

size_t decoders_agree(const struct chunk_list *chunks, struct columns *rows)
{
    bool *refused = array_new(chunks->count, sizeof *refused), *also = array_new(chunks->count, sizeof *also);
    const struct cpu_codec *variants[CPU_VARIANTS];
    size_t variant_count = cpu_codec_variants(variants), count = 0;

    cpu_decode(variants[0], chunks, refused, rows);
    for (size_t i = 1; i < variant_count; i++) {
        struct columns other;
        cpu_decode(variants[i], chunks, also, &other);
        assert_memory_equal(refused, also, chunks->count * sizeof *refused);
        assert_memory_equal(rows->series, other.series, rows->count * sizeof *rows->series);
        assert_memory_equal(rows->times, other.times, rows->count * sizeof *rows->times);
        assert_memory_equal(rows->values, other.values, rows->count * sizeof *rows->values);
        assert_memory_equal(rows->remainders, other.remainders, rows->count * sizeof *rows->remainders);
        columns_free(&other);
    }
#if TSDB_HAS_CUDA
    if (test_device == TSDB_DEVICE_GPU)
        gpu_agrees(chunks, refused, rows);
#endif
    for (size_t i = 0; i < chunks->count; i++)
        count += refused[i];
    free(also);
    free(refused);
    return count;
}
