/* Gathers one variant of the vector codec. The build compiles this file once for each that CPU_VARIANT names. */
#define XXH_INLINE_ALL /* The shared library is built for the oldest processors. */
#include <xxhash.h>

#include "codec_gpu/cpu/id_extents.h"
#include "codec_gpu/cpu/keys_decode.h"
#include "codec_gpu/cpu/values_decode.h"
#include "codec_gpu/encode/vector_encode.h"

static void encode(struct workspace *space, const struct encoder *encoder, uint32_t first)
{
    for (enum encode_stage stage = 0; stage < ENCODE_STAGES; stage++) {
        for (uint32_t i = 0; i < encoder->plans[first].strip; i++) {
            if (stage_takes(encoder, stage, first + i))
                vector_plan_encode(space, encoder, stage, first + i);
        }
    }
}

static uint64_t checksum(const uint8_t *bytes, size_t count)
{
    return XXH3_64bits(bytes, count);
}

#define TABLE_OF(variant) JOINED(cpu_codec_, variant)
#define JOINED(prefix, variant) prefix##variant
#define NAME_OF(variant) QUOTED(variant)
#define QUOTED(variant) #variant

const struct cpu_codec TABLE_OF(CPU_VARIANT) = {
    .name = NAME_OF(CPU_VARIANT),
    .encode = encode,
    .decode_keys = decode_keys,
    .decode_remainders = decode_remainders,
    .decode_values = decode_values,
    .summarize_values = summarize_values,
    .values_to_bits = values_to_bits,
    .sums_summarize = sums_summarize,
    .sums_summarize_within = sums_summarize_within,
    .doubles_keep = doubles_keep,
    .doubles_summarize = doubles_summarize,
    .checksum = checksum,
    .series_box = series_box,
    .ids_greatest = ids_greatest,
};
