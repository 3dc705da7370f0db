/* Decodes a vector's times, series and values into a warp's shared memory. CHECK is as for streams. */
#pragma once

#include "codec_gpu/cuda/stream.cuh"
#include "codec_gpu/format/vector.h"

/* The integers of a piece that ends in one stream. */
template <bool CHECK>
static __device__ __noinline__ bool integers_decode(bit_reader reader, uint32_t rows, uint64_t base, wide_rows &out)
{
    stream stream = stream_read(&reader, rows);
    return stream_decode<CHECK>(reader, stream, out, [=](int64_t integer) { return base + integer; });
}

template <bool CHECK>
DEVICE_INLINE bool times_decode(const uint8_t *chunk, const vector &vector, wide_rows &times)
{
    return integers_decode<CHECK>(reader_open(chunk, vector.times_at, vector.times_end), vector.rows, vector.first_time,
                                  times);
}

/* For a mixed vector. */
template <bool CHECK>
DEVICE_INLINE bool series_decode(const uint8_t *chunk, const vector &vector, wide_rows &series)
{
    bit_reader reader = reader_open(chunk, vector.keys_at, vector.values_at);
    key_grid grid = key_grid_read(&reader);

    if (!integers_decode<CHECK>(reader, vector.rows, 0, series))
        return false;
    WARP_FOR (row, vector.rows)
        series[row] = key_expand(grid, series[row]);
    __syncwarp();
    return true;
}

template <bool CHECK>
DEVICE_INLINE bool numbers_decode(bit_reader &reader, uint32_t count, wide_rows &bits)
{
    numbers numbers = numbers_read(&reader);
    stream stream = stream_read(&reader, count);
    bool accepted = true;
    auto convert = [&](int64_t integer) {
        accepted &= !CHECK || mapping_accepts(&numbers.mapping, integer);
        return mapping_decode(&numbers.mapping, integer);
    };

    if (!stream_decode<CHECK>(reader, stream, bits, convert) || (CHECK && !__all_sync(WARP_ALL, accepted)))
        return false;
#pragma unroll 1
    for (int exceptions = !numbers.has_corrections; exceptions <= (int)numbers.has_exceptions; exceptions++) {
        uint64_t base = exceptions ? reader_number(&reader, 64) : 0;
        auto repair = [&](uint32_t row, uint64_t amount) {
            bits[row] = exceptions ? base + amount : correction_apply(bits[row], amount);
        };
        if (!events_decode<CHECK>(reader, count, repair))
            return false;
    }
    return true;
}

struct values_memory {
    wide_rows numbers;
    int4 indexes[VECTOR_ROWS / 4];
};

/* The bits of a vector's values, under any scheme. */
struct decoded_values {
    values_memory &memory;
    narrow_rows indexes;
    uint32_t first_index = 0, index_step = 0;
    bool through_dictionary = false;

    __device__ __forceinline__ decoded_values(values_memory &room, uint32_t rows)
        : memory(room), indexes(room.indexes, rows)
    {
    }

    __device__ __forceinline__ uint64_t operator[](uint32_t row) const
    {
        return memory.numbers[through_dictionary ? first_index + index_step * indexes[row] : row];
    }

    template <bool CHECK>
    __device__ __forceinline__ bool decode(const uint8_t *chunk, const vector &vector)
    {
        bit_reader reader = reader_open(chunk, vector.values_at, vector.values_end);
        uint32_t count = vector.rows;

        through_dictionary = vector.dictionary_at != 0;
        if (through_dictionary) {
            bit_reader entries = dictionary_open(chunk, &vector, &count);
            stream stream = stream_read(&reader, vector.rows);
            if ((CHECK && !stream.narrow) || !narrow_decode<CHECK>(reader, stream, indexes))
                return false;
            auto within = [&](uint32_t row) { return (uint64_t)stream_value(&stream, indexes[row]) < count; };
            if (CHECK && !warp_all(vector.rows, within))
                return false;
            first_index = (uint32_t)stream.first;
            index_step = (uint32_t)stream.divisor;
            reader = entries;
        }
        return numbers_decode<CHECK>(reader, count, memory.numbers);
    }
};

/* The headers of a vector's values, read as if they were narrow decimals. */
struct decimals_header {
    bit_reader reader;
    struct mapping mapping;
    struct stream stream;
    bool narrow_decimals;

    __device__ __forceinline__ decimals_header(const uint8_t *chunk, uint32_t values_at, uint32_t values_end,
                                               uint32_t rows)
        : reader(reader_open(chunk, values_at, values_end))
    {
        numbers numbers = numbers_read(&reader);

        mapping = numbers.mapping;
        stream = stream_read(&reader, rows);
        narrow_decimals = numbers_are_narrow_decimals(&numbers, &stream);
    }

    __device__ __forceinline__ double value(int32_t sum) const
    {
        return decimal_value(&mapping, stream_value(&stream, sum));
    }
};
