/* Codes single vectors on the CPU. One body is compiled for any processor and again for AVX2. */
#ifndef CODEC_CPU_VECTOR_CODEC_H
#define CODEC_CPU_VECTOR_CODEC_H

#include "codec_gpu/encode/draft.h"
#include "codec_gpu/format/vector.h"

struct workspace;

/* Vector instructions may write this many elements past the last row. */
#define ROWS_SLACK 8

/* A vector's values in the cheapest form that a query can reduce. */
struct decoded_values {
    /* If set, row i is decimal_value(mapping, stream_value(stream, sums[i])), which rises with the sum. */
    bool narrow_decimal;
    struct mapping mapping;
    struct stream stream;
    int32_t sums[VECTOR_ROWS + ROWS_SLACK];
    uint64_t bits[VECTOR_ROWS]; /* otherwise */
};

/* The decoders trust nothing in the pieces, and return false if those are impossible. Outputs have room for
 * VECTOR_ROWS. */
struct cpu_codec {
    const char *name;
    /* Encodes the strip that starts at draft `first`. */
    void (*encode)(struct workspace *space, const struct encoder *encoder, uint32_t first);
    /* Fills `series` only for a mixed vector. */
    bool (*decode_keys)(const uint8_t *chunk, const struct vector *vector, uint64_t *series, int64_t *times);
    bool (*decode_values)(const uint8_t *chunk, const struct vector *vector, struct decoded_values *values);
    /* Gives the doubles' bits, whatever form the values were decoded to. */
    void (*values_to_bits)(const struct decoded_values *values, uint32_t rows, uint64_t *bits);
};

extern const struct cpu_codec cpu_codec_portable;
extern const struct cpu_codec cpu_codec_avx2;

/* The fastest variant that this processor runs. */
const struct cpu_codec *cpu_codec(void);

/* Decodes all three columns, appending to `rows`, which has room for VECTOR_ROWS more. */
bool cpu_decode_vector(const struct cpu_codec *codec, const uint8_t *chunk, const struct vector *vector,
                       struct columns *rows);

#endif
