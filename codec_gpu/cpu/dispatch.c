/* Picks the variant of the vector codec at run time, and has the calls that go through it. */
#include "codec_gpu/cpu/vector_codec.h"
#include "codec_gpu/format/chunk.h"

#ifdef __x86_64__
static bool runs_avx2(void)
{
    /* Every processor with these three features also has LZCNT and POPCNT, which the variant uses too. */
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
}

/* Intel's processors have these features from Ice Lake on, and AMD's from Zen 4 on. */
static bool runs_avx512(void)
{
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512bitalg") &&
           __builtin_cpu_supports("avx512vpopcntdq");
}
#endif

size_t cpu_codec_variants(const struct cpu_codec *variants[CPU_VARIANTS])
{
    size_t count = 0;

    variants[count++] = &cpu_codec_portable;
#ifdef __x86_64__
    if (runs_avx2()) {
        variants[count++] = &cpu_codec_avx2;
        if (runs_avx512())
            variants[count++] = &cpu_codec_avx512;
    }
#endif
    return count;
}

const struct cpu_codec *cpu_codec(void)
{
    const struct cpu_codec *variants[CPU_VARIANTS];

    return variants[cpu_codec_variants(variants) - 1];
}

uint64_t chunk_checksum(const uint8_t *chunk, size_t bytes)
{
    return cpu_codec()->checksum(chunk, bytes - CHUNK_CHECKSUM_BYTES);
}

bool cpu_decode_vector(const struct cpu_codec *codec, const uint8_t *chunk, const struct vector *vector,
                       struct columns *rows)
{
    struct decoded_values values;
    uint64_t *series = rows->series + rows->count;

    if (!codec->decode_keys(chunk, vector, series, rows->times + rows->count) ||
        !codec->decode_values(chunk, vector, &values) ||
        (rows->remainders && !codec->decode_remainders(chunk, vector, rows->remainders + rows->count)))
        return false;
    for (uint32_t row = 0; !vector_is_mixed(vector) && row < vector->rows; row++)
        series[row] = vector->first_series;
    codec->values_to_bits(&values, vector->rows, rows->values + rows->count);
    rows->count += vector->rows;
    return true;
}
