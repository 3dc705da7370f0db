/* What passes between the layout and a back end's encoder: a plan of each vector's rows, and the pieces that are coded
 * from them. */
#ifndef CODEC_ENCODE_VECTOR_PLAN_H
#define CODEC_ENCODE_VECTOR_PLAN_H

#include "codec_gpu/format/bounds.h"
#include "codec_gpu/format/stream.h"
#include "codec_gpu/runtime/columns.h"
#include "codec_gpu/runtime/memory.h"

#define NO_VECTOR UINT32_MAX

/* Up to this many consecutive vectors of a series make a strip: they may share a dictionary, and tend to stay in one
 * chunk. */
#define STRIP_VECTORS 4

struct vector_plan {
    uint32_t first_row;
    uint32_t neighbour; /* an earlier plan of as many rows, which may well have the same times; or NO_VECTOR */
    uint16_t rows;
    uint8_t strip; /* the plans in the strip that this one starts, or 0 */
    bool mixed;
};

typedef LIST(struct vector_plan) vector_plan_list;

/* Some words of a back end's output. */
struct coded_piece {
    uint32_t at;
    uint32_t words; /* 0 if there is no such piece */
};

struct coded {
    uint64_t first_series, last_series;
    int64_t first_time, last_time;
    struct coded_piece times; /* none if they are the neighbour's */
    struct coded_piece keys, dictionary, values, remainders;
    struct value_bounds bounds;
    uint32_t bounds_form;

    /* What one stage leaves for the next. */
    uint32_t mapping_detail, denominator;
    uint8_t mapping_kind, exponent;
    uint16_t distinct;      /* an estimate of its distinct values */
    uint16_t lattice_words; /* the most that a lattice may take, or 0 if none is worth looking for */
    bool promising;         /* a dictionary is worth trying */
    uint8_t sharers;        /* how many vectors, from this one on, are to try one dictionary together; or 0 */
    bool follows;           /* it is one of those, but not the first */
};

/* The most that a piece takes: 64 bits and a gap for every row, and the headers. */
#define PIECE_MAX_WORDS(rows) (((rows) * (64 + ROWS_BITS) + 31) / 32 + 16)

/* The most words that a vector is coded to. A dictionary and its indexes are kept only if they are smaller than the
 * plain numbers. */
CODEC_INLINE size_t vector_plan_max_words(const struct vector_plan *plan, const struct columns *rows)
{
    return (3U + plan->mixed + (rows->remainders != NULL)) * (size_t)PIECE_MAX_WORDS(plan->rows);
}

/* Every vector goes through these stages in turn. On the GPU each is a launch of its own, which keeps the running code
 * small. */
enum encode_stage {
    STAGE_KEYS,
    STAGE_MAPPING,
    STAGE_NUMBERS,
    STAGE_LATTICE,
    STAGE_SHARING,
    STAGE_DICTIONARY,
    ENCODE_STAGES
};

/* Memory that a team uses too seldom to be worth a place in its workspace. */
struct encoder_scratch {
    uint64_t entries[VECTOR_ROWS];
    uint32_t indexes[STRIP_VECTORS][PIECE_MAX_WORDS(VECTOR_ROWS)];
    uint32_t piece[PIECE_MAX_WORDS(VECTOR_ROWS)];
};

/* A piece's size is known only at its end, so a team writes it to scratch and then claims a place in the output. */
struct encoder {
    struct columns rows;
    const struct vector_plan *plans;
    struct coded *coded;             /* one for each plan */
    struct encoder_scratch *scratch; /* the team's own */
    uint32_t *output;
    uint32_t *output_words; /* claimed so far */
};

#endif
