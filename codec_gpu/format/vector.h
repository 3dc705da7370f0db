/* A vector: where its pieces lie in a chunk, and the headers of its dictionary and its series keys. */
#ifndef CODEC_FORMAT_VECTOR_H
#define CODEC_FORMAT_VECTOR_H

#include "codec_gpu/format/numbers.h"
#include "codec_gpu/format/series.h"
#include "codec_gpu/format/time_base.h"

/* What a chunk's directory says of one vector. Positions count words from the start of the chunk. */
struct vector {
    uint64_t first_series;
    uint64_t last_series; /* differs from the first only in a mixed vector */
    int64_t first_time;   /* the earliest */
    int64_t last_time;    /* the latest */
    uint16_t rows;
    uint16_t times_at, times_end;
    uint16_t keys_at; /* up to values_at; empty unless mixed */
    uint16_t values_at, values_end;
    uint16_t dictionary_at; /* 0 if there is none. It ends before keys_at, and may serve several vectors. */
    uint16_t traits;        /* `enum vector_trait` */
};

/* The directory gives the last of these, and a scan on the CPU notes the one before. The GPU notes the others when it
 * verifies the vector. */
enum vector_trait {
    TRAIT_REGULAR_TIMES = 1,   /* evenly spaced */
    TRAIT_NARROW_DECIMAL = 2,  /* the values are one narrow stream of exact decimals */
    TRAIT_PLAIN_CODES = 4,     /* and that stream has no events, and zigzagged codes of order 0 or 1, or no codes */
    TRAIT_TAME_DICTIONARY = 8, /* its dictionary ascends, and has no NaN and no magnitude beyond TAME_LIMIT */
    TRAIT_RISING = 16,         /* but for repairs, the values are one narrow stream, and never fall as its sums rise */
    TRAIT_NANS = 32,           /* some value is a NaN */
    TRAIT_STRADDLES = 0x4000,  /* its bounds do not tell whether its rows pass the value filter */
    TRAIT_REMAINDERS = 0x8000, /* it has large integers, and their remainders follow its values */
};

/* Values up to this magnitude cannot overflow in any sum of one vector. */
#define TAME_LIMIT 0x1p900

CODEC_INLINE bool vector_is_mixed(const struct vector *vector)
{
    return vector->first_series != vector->last_series;
}

/* The distance between a single-series vector's times if their header shows them evenly spaced, else 0. */
CODEC_INLINE uint64_t vector_time_step(const uint8_t *chunk, const struct vector *vector)
{
    struct bit_reader reader = reader_open(chunk, vector->times_at, vector->times_end);
    struct stream stream = stream_read(&reader, vector->rows);
    uint64_t span = time_offset(vector->first_time, vector->last_time), step = stream.divisor * (uint64_t)stream.step;
    bool even = reader_sound(&reader) && stream_is_regular(&stream) && stream.first == 0 && vector->rows > 1 &&
                span % (vector->rows - 1U) == 0 && span / (vector->rows - 1U) == step;
    bool overflows = stream.narrow && magnitude(stream.step) >= (uint64_t)NARROW_LIMIT / vector->rows;

    return even && !overflows ? step : 0;
}

/* Whether two single-series vectors are seen to have the same times, without decoding those. */
CODEC_INLINE bool vectors_share_times(const uint8_t *chunk, const struct vector *vector, const uint8_t *other_chunk,
                                      const struct vector *other)
{
    uint32_t words = (uint32_t)(vector->times_end - vector->times_at);

    if (vector->first_time != other->first_time || vector->last_time != other->last_time ||
        vector->rows != other->rows || words != (uint32_t)(other->times_end - other->times_at))
        return false;
    for (uint32_t i = 0; (chunk != other_chunk || vector->times_at != other->times_at) && i < words; i++) {
        if (word_load(chunk, vector->times_at + i) != word_load(other_chunk, other->times_at + i))
            return false;
    }
    return true;
}

/* A dictionary is a count of entries and then the entries as numbers. The values that use it are a narrow stream of
 * indexes. Without a dictionary they are numbers themselves. */
CODEC_INLINE struct bit_reader dictionary_open(const uint8_t *chunk, const struct vector *vector, uint32_t *entries)
{
    struct bit_reader reader = reader_open(chunk, vector->dictionary_at, vector->keys_at);

    *entries = reader_field(&reader, ROWS_BITS) + 1;
    return reader;
}

CODEC_INLINE struct key_grid key_grid_read(struct bit_reader *reader)
{
    uint64_t first_metric = reader_sized_number(reader);
    uint64_t further_metrics = reader_sized_number(reader);
    struct key_grid grid = {(further_metrics & UINT32_MAX) + 1, (uint32_t)first_metric};

    reader_require(reader, first_metric <= UINT32_MAX && further_metrics <= UINT32_MAX - first_metric);
    return grid;
}

#endif
