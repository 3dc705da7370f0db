/* Codes single vectors on the CPU. One body is compiled for any processor, for AVX2 and for AVX-512. */
#ifndef CODEC_CPU_VECTOR_CODEC_H
#define CODEC_CPU_VECTOR_CODEC_H

#include "codec_gpu/encode/vector_plan.h"
#include "codec_gpu/format/value_interval.h"
#include "codec_gpu/format/vector.h"

struct workspace;

/* Vector instructions may read and write this many elements past the last row. */
#define ROWS_SLACK 16
/* Keeps the widest register within one cache line. */
#define ROWS_ALIGNED __attribute__((aligned(64)))

/* The total and the extremes of some sums of a narrow stream. */
struct sums_summary {
    int64_t total;
    int32_t least, most;
};

/* Doubles are dealt in turn to this many sums, whatever the size of a register, so that all variants round alike. */
#define SUM_STRANDS 8

struct doubles_summary {
    double sums[SUM_STRANDS], errors[SUM_STRANDS]; /* the second holds what rounding dropped from the first */
    int64_t least, most;                           /* as ordered bits; INT64_MAX and INT64_MIN if none counts */
    uint64_t count;
};

/* A vector's values in the cheapest form that a query can reduce. */
struct decoded_values {
    /* If set, row i is decimal_value(mapping, stream_value(stream, sums[i])), which rises with the sum. */
    bool narrow_decimal;
    struct mapping mapping;
    struct stream stream;
    uint32_t rows;
    struct sums_summary summary; /* of all the sums */
    int32_t sums[VECTOR_ROWS + ROWS_SLACK];
    uint64_t bits[VECTOR_ROWS + ROWS_SLACK]; /* otherwise */
};

/* The least and the greatest tag and metric among some series. */
struct id_box {
    uint32_t first_tag, last_tag, first_metric, last_metric;
};

static inline struct id_box id_box_union(struct id_box a, struct id_box b)
{
    return (struct id_box){MIN(a.first_tag, b.first_tag), MAX(a.last_tag, b.last_tag),
                           MIN(a.first_metric, b.first_metric), MAX(a.last_metric, b.last_metric)};
}

/* The decoders trust nothing in the pieces, and return false if those are impossible. Outputs have room for
 * VECTOR_ROWS. */
struct cpu_codec {
    const char *name;
    /* Encodes the strip that starts at plan `first`. */
    void (*encode)(struct workspace *space, const struct encoder *encoder, uint32_t first);
    /* Fills `series` only for a mixed vector. */
    bool (*decode_keys)(const uint8_t *chunk, const struct vector *vector, uint64_t *series, int64_t *times);
    /* Gives zeros for a vector that has none. */
    bool (*decode_remainders)(const uint8_t *chunk, const struct vector *vector, int64_t *remainders);
    bool (*decode_values)(const uint8_t *chunk, const struct vector *vector, struct decoded_values *values);
    /* The same, but narrow decimals get only their summary, and no sums. */
    bool (*summarize_values)(const uint8_t *chunk, const struct vector *vector, struct decoded_values *values);
    /* Gives the doubles' bits, whatever form the values were decoded to. */
    void (*values_to_bits)(const struct decoded_values *values, uint32_t rows, uint64_t *bits);
    /* These four take 1 to VECTOR_ROWS rows, which ROWS_SLACK more must follow. */
    struct sums_summary (*sums_summarize)(const int32_t *sums, uint32_t count);
    /* Takes only the sums in an interval, and replaces the count by theirs. */
    struct sums_summary (*sums_summarize_within)(const int32_t *sums, uint32_t *count, struct sum_interval interval);
    /* Copies the doubles in an interval to room for ROWS_SLACK more than all, and returns how many. */
    uint32_t (*doubles_keep)(const uint64_t *bits, uint32_t count, const struct value_interval *interval,
                             uint64_t *kept);
    /* Skips NaNs and magnitudes above `limit`, which is DBL_MAX or an infinity, and sums the rest times `scale`. */
    void (*doubles_summarize)(const uint64_t *bits, uint32_t count, double limit, double scale,
                              struct doubles_summary *summary);
    /* XXH3, in 64 bits. */
    uint64_t (*checksum)(const uint8_t *bytes, size_t count);

    struct id_box (*series_box)(const uint64_t *series, size_t count);
    void (*ids_greatest)(const uint32_t *ids, size_t count, uint32_t *as_unsigned, int32_t *as_signed);
};

extern const struct cpu_codec cpu_codec_portable;
extern const struct cpu_codec cpu_codec_avx2;
extern const struct cpu_codec cpu_codec_avx512;

#define CPU_VARIANTS 3

/* Lists the variants that this processor runs, from the portable one to the fastest, and returns how many. */
size_t cpu_codec_variants(const struct cpu_codec *variants[CPU_VARIANTS]);

/* The fastest variant that this processor runs. */
const struct cpu_codec *cpu_codec(void);

/* Decodes all the columns that `rows` has, and appends to them. They have room for VECTOR_ROWS more. */
bool cpu_decode_vector(const struct cpu_codec *codec, const uint8_t *chunk, const struct vector *vector,
                       struct columns *rows);

#endif
