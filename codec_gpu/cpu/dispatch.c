/* Picks the variant of the vector codec at run time. */
#include "codec_gpu/cpu/vector_codec.h"

const struct cpu_codec *cpu_codec(void)
{
#ifdef __x86_64__
    /* Every processor with these three also has LZCNT and POPCNT, which the variant uses too. */
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma"))
        return &cpu_codec_avx2;
#endif
    return &cpu_codec_portable;
}

bool cpu_decode_vector(const struct cpu_codec *codec, const uint8_t *chunk, const struct vector *vector,
                       struct columns *rows)
{
    struct decoded_values values;
    uint64_t *series = rows->series + rows->count;

    if (!codec->decode_keys(chunk, vector, series, rows->times + rows->count) ||
        !codec->decode_values(chunk, vector, &values))
        return false;
    for (uint32_t row = 0; !vector_is_mixed(vector) && row < vector->rows; row++)
        series[row] = vector->first_series;
    codec->values_to_bits(&values, vector->rows, rows->values + rows->count);
    rows->count += vector->rows;
    return true;
}
