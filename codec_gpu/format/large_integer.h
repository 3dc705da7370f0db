/* An integer beyond 2^53 in magnitude is held as the nearest double and a remainder, so that all work that need not be
 * exact sees only doubles. */
#ifndef CODEC_FORMAT_LARGE_INTEGER_H
#define CODEC_FORMAT_LARGE_INTEGER_H

#include "codec_gpu/format/mapping.h"

/* Doubles hold every integer up to this magnitude. */
#define EXACT_LIMIT 0x1p53

/* A row's remainder is 0 if its value is the double. For a large integer it is odd: twice the distance from the double
 * to the integer, plus 1. Of rows with equal doubles, remainders sort as the values do. */
CODEC_INLINE int64_t remainder_make(int64_t distance)
{
    return 2 * distance + 1;
}

CODEC_INLINE int64_t remainder_distance(int64_t remainder)
{
    return remainder >> 1;
}

/* The decoders cut a stored remainder to 16 bits, which every valid one fits, so that no sum of them can overflow. */
CODEC_INLINE int64_t remainder_of_stored(uint64_t integer)
{
    return (int16_t)integer;
}

#ifndef __CUDACC__

__extension__ typedef __int128 int128;

/* Gives the bits of the double nearest to an integer, and returns the remainder. */
static inline int64_t integer_split(int128 integer, uint64_t *bits)
{
    const int128 limit = (int128)EXACT_LIMIT;
    double nearest = integer == (int64_t)integer ? (double)(int64_t)integer : (double)integer;

    *bits = double_bits(nearest);
    return integer >= -limit && integer <= limit ? 0 : remainder_make((int64_t)(integer - (int128)nearest));
}

/* The large integer that a double and a remainder stand for, or 0 if they stand for none. */
static inline int128 integer_join(uint64_t bits, int64_t remainder)
{
    double nearest = bits_double(bits);

    return remainder && fabs(nearest) < 0x1p126 ? (int128)nearest + remainder_distance(remainder) : 0;
}

static inline bool integer_is_storable(int128 integer)
{
    return integer >= INT64_MIN && integer <= (int128)UINT64_MAX;
}

#endif

#endif
