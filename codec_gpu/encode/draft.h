/* What passes between the layout and a back end's encoder: the rows of each vector, and the pieces made of them. */
#ifndef CODEC_ENCODE_DRAFT_H
#define CODEC_ENCODE_DRAFT_H

#include "codec_gpu/format/stream.h"
#include "codec_gpu/runtime/columns.h"
#include "codec_gpu/runtime/memory.h"

#define NO_DRAFT UINT32_MAX

struct draft {
    uint32_t first_row;
    uint32_t neighbour; /* an earlier draft of as many rows, which may well have the same times; or NO_DRAFT */
    uint16_t rows;
    bool mixed;
};

typedef LIST(struct draft) draft_list;

/* A coded vector. Its pieces lie one after another: times, keys, values. */
struct coded {
    uint64_t first_series, last_series;
    int64_t first_time, last_time;
    uint64_t first_word;  /* in the back end's output */
    uint16_t times_words; /* 0 if the times are the neighbour's */
    uint16_t keys_words;
    uint16_t values_words;
};

/* The most that a piece of one stream takes: 64 bits and a gap for every row, and the headers. */
CODEC_INLINE uint32_t piece_max_words(uint32_t rows)
{
    return (rows * (64 + ROWS_BITS) + 31) / 32 + 16;
}

/* Room for three pieces and for one attempt at a smaller one. */
#define DRAFT_SCRATCH_WORDS (4 * (VECTOR_ROWS * (64 + ROWS_BITS) / 32 + 16))

CODEC_INLINE uint32_t coded_words(const struct coded *coded)
{
    return (uint32_t)coded->times_words + coded->keys_words + coded->values_words;
}

#endif
