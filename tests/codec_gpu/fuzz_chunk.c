/* The libFuzzer target: whatever a chunk holds, the CPU's decoders stay within it and agree with each other. */
#include <stdio.h>
#include <stdlib.h>

#include "codec_gpu/cpu/vector_codec.h"
#include "tests/support/seal.h"
#include "tests/support/summaries.h"

#define CHECK(condition) check(condition, #condition)

static void check(bool condition, const char *text)
{
    if (!condition) {
        (void)fprintf(stderr, "fuzz_chunk: this does not hold: %s\n", text);
        abort();
    }
}

/* Returns whether the vector is accepted. */
static bool variants_agree(const uint8_t *chunk, const struct vector *vector)
{
    /* Separate arrays, so that the sanitizer guards the end of each. */
    uint64_t series[VECTOR_ROWS], values[VECTOR_ROWS], other_series[VECTOR_ROWS], other_values[VECTOR_ROWS];
    int64_t times[VECTOR_ROWS], other_times[VECTOR_ROWS], remainders[VECTOR_ROWS], other_remainders[VECTOR_ROWS];
    struct columns portable = {series, times, values, 0, remainders};
    const struct cpu_codec *variants[CPU_VARIANTS];
    size_t variant_count = cpu_codec_variants(variants);
    bool accepted = cpu_decode_vector(variants[0], chunk, vector, &portable);

    for (size_t i = 1; i < variant_count; i++) {
        struct columns other = {other_series, other_times, other_values, 0, other_remainders};
        CHECK(cpu_decode_vector(variants[i], chunk, vector, &other) == accepted);
        if (accepted) {
            CHECK(portable.count == vector->rows && other.count == vector->rows);
            CHECK(memcmp(series, other_series, vector->rows * sizeof *series) == 0);
            CHECK(memcmp(times, other_times, vector->rows * sizeof *times) == 0);
            CHECK(memcmp(values, other_values, vector->rows * sizeof *values) == 0);
            CHECK(memcmp(remainders, other_remainders, vector->rows * sizeof *remainders) == 0);
        }
    }
    for (size_t i = 0; i < variant_count; i++)
        CHECK(summary_agrees(variants[i], chunk, vector));
    return accepted;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct vector vectors[CHUNK_MAX_VECTORS];
    static struct value_bounds bounds[CHUNK_MAX_VECTORS];
    struct chunk_summary summary;

    if (size == 0)
        return 0;
    uint8_t *chunk = malloc(size);
    CHECK(chunk != NULL);
    memcpy(chunk, data, size);
    chunk_seal(chunk, size);

    bool accepted = chunk_read(chunk, size, vectors, &summary) == CODEC_OK;
    if (accepted && chunk_read_bounds(chunk, &summary, bounds))
        CHECK(bounds[summary.vectors - 1].nans <= VECTOR_ROWS);
    for (uint32_t i = 0; accepted && i < summary.vectors; i++)
        accepted = variants_agree(chunk, &vectors[i]);
    free(chunk);
    return 0;
}
