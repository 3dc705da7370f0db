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
        for (uint32_t i = 0; i < encoder->drafts[first].strip; i++)
            draft_encode(space, encoder, stage, first + i);
    }
}

static uint64_t checksum(const uint8_t *bytes, size_t count)
{
    return XXH3_64bits(bytes, count);
}

#define VARIANT_TABLE(variant) VARIANT_TABLE_NAMED(variant)
#define VARIANT_TABLE_NAMED(variant)                                                                                   \
    const struct cpu_codec cpu_codec_##variant = {#variant,       encode,         decode_keys,       decode_values,    \
                                                  values_to_bits, sums_summarize, doubles_summarize, checksum,         \
                                                  series_box,     ids_greatest}

VARIANT_TABLE(CPU_VARIANT);
