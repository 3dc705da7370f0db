/* Converts between the integers of tsdb.h and the doubles and remainders that rows hold. */
#ifndef ENGINE_CORE_INTEGERS_H
#define ENGINE_CORE_INTEGERS_H

#include <tsdb.h>

#include "codec_gpu/format/large_integer.h"

static inline int128 integer_of_public(tsdb_integer integer)
{
    return integer.high * ((int128)1 << 64) + integer.low;
}

static inline tsdb_integer integer_to_public(uint64_t bits, int64_t remainder)
{
    int128 integer = integer_join(bits, remainder);

    return (tsdb_integer){(uint64_t)integer, (int64_t)(integer >> 64)};
}

#endif
