/* Decodes a vector's series, times and remainders on the CPU. */
#ifndef CODEC_CPU_KEYS_DECODE_H
#define CODEC_CPU_KEYS_DECODE_H

#include "codec_gpu/cpu/stream_decode.h"
#include "codec_gpu/format/chunk.h"

static bool series_decode(const uint8_t *chunk, const struct vector *vector, uint64_t *series)
{
    struct bit_reader reader = reader_open(chunk, vector->keys_at, vector->values_at);
    struct key_grid grid = key_grid_read(&reader);
    struct stream stream = stream_read(&reader, vector->rows);

    if (!stream_decode(&reader, &stream, vector->rows, series))
        return false;
    for (uint32_t row = 0; row < vector->rows; row++)
        series[row] = key_expand(grid, series[row]);
    return series[0] == vector->first_series && series[vector->rows - 1] == vector->last_series;
}

/* Whether the rows ascend strictly by series and time, and span exactly the times that the directory states. */
static bool keys_in_order(const struct vector *vector, const uint64_t *series, const uint64_t *offsets)
{
    uint32_t rows = vector->rows;
    uint64_t least = offsets[0], most = offsets[rows - 1], disorder = 0;

    if (vector_is_mixed(vector)) {
        most = offsets[0];
        for (uint32_t row = 1; row < rows; row++) {
            disorder |=
                series[row] < series[row - 1] || (series[row] == series[row - 1] && offsets[row] <= offsets[row - 1]);
            least = MIN(least, offsets[row]);
            most = MAX(most, offsets[row]);
        }
    } else {
        for (uint32_t row = 1; row < rows; row++)
            disorder |= offsets[row] <= offsets[row - 1];
    }
    return !disorder && least == 0 && most == time_offset(vector->first_time, vector->last_time);
}

static bool decode_keys(const uint8_t *chunk, const struct vector *vector, uint64_t *series, int64_t *times)
{
    struct bit_reader reader = reader_open(chunk, vector->times_at, vector->times_end);
    struct stream stream = stream_read(&reader, vector->rows);
    uint64_t *offsets = (uint64_t *)times;
    int64_t first_time = vector->first_time;

    if (!stream_decode(&reader, &stream, vector->rows, offsets) ||
        (vector_is_mixed(vector) && !series_decode(chunk, vector, series)) || !keys_in_order(vector, series, offsets))
        return false;
    for (uint32_t row = 0; row < vector->rows; row++)
        times[row] = time_at_offset(first_time, offsets[row]);
    return true;
}

static bool decode_remainders(const uint8_t *chunk, const struct vector *vector, int64_t *remainders)
{
    if (!(vector->traits & TRAIT_REMAINDERS)) {
        memset(remainders, 0, vector->rows * sizeof *remainders);
        return true;
    }
    struct bit_reader reader = remainders_open(chunk, vector);
    struct stream stream = stream_read(&reader, vector->rows);

    if (!stream_decode(&reader, &stream, vector->rows, (uint64_t *)remainders))
        return false;
    for (uint32_t row = 0; row < vector->rows; row++)
        remainders[row] = remainder_of_stored((uint64_t)remainders[row]);
    return true;
}

#endif
