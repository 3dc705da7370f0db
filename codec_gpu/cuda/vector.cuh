/* Decodes a vector's times, series and values into a warp's shared memory. CHECK is as for streams. */
#pragma once

#include "codec_gpu/cuda/stream.cuh"
#include "codec_gpu/format/vector.h"

/* The integers of a piece that ends in one stream. */
template <bool CHECK>
static __device__ __noinline__ bool integers_decode(bit_reader reader, uint32_t rows, uint64_t base, wide_rows &out)
{
    stream stream = stream_read(&reader, rows);
    __builtin_assume(__isShared(&out));
    if (!(stream.narrow ? narrow_decode<CHECK, true>(reader, stream, sums_within(out, rows))
                        : wide_decode<CHECK>(reader, stream, out)))
        return false;
    sums_convert(stream, out, [=](int64_t integer) { return base + integer; });
    return true;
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

/* Turns the decoded sums of numbers into their bits, and repairs those. */
template <bool CHECK>
DEVICE_INLINE bool numbers_finish(bit_reader &reader, const numbers &numbers, const stream &stream, wide_rows &bits)
{
    bool accepted = true;

    sums_convert(stream, bits, [&](int64_t integer) {
        accepted &= !CHECK || mapping_accepts(&numbers.mapping, integer);
        return mapping_decode(&numbers.mapping, integer);
    });
    if (CHECK && !__all_sync(WARP_ALL, accepted))
        return false;
#pragma unroll 1
    for (int exceptions = !numbers.has_corrections; exceptions <= (int)numbers.has_exceptions; exceptions++) {
        event_target target = {exceptions ? event_target::EXCEPTIONS : event_target::CORRECTIONS, 0, 0,
                               exceptions ? reader_number(&reader, 64) : 0, &bits};
        if (!events_decode<CHECK>(reader, stream.leaf.count, target))
            return false;
    }
    return true;
}

struct values_memory {
    wide_rows numbers;
    uint16_t indexes[VECTOR_ROWS];
};

/* The bits of a vector's values, under any scheme. */
struct decoded_values {
    values_memory &memory;
    bool through_dictionary = false;

    __device__ __forceinline__ uint64_t operator[](uint32_t row) const
    {
        return memory.numbers[through_dictionary ? memory.indexes[row] : row];
    }

    /* Indexes, if any, and then numbers: as a loop, so that the two share their code. */
    template <bool CHECK>
    __device__ __forceinline__ bool decode(const uint8_t *chunk, const vector &vector)
    {
        bit_reader reader = reader_open(chunk, vector.values_at, vector.values_end);
        uint32_t count = vector.rows;

        through_dictionary = vector.dictionary_at != 0;
        if (through_dictionary)
            piece_prefetch(chunk, vector.dictionary_at, vector.keys_at);
#pragma unroll 1
        for (bool indexing = through_dictionary;; indexing = false) {
            numbers numbers = indexing ? ::numbers{} : numbers_read(&reader);
            stream stream = stream_read(&reader, count);
            narrow_rows sums = sums_within(memory.numbers, count);

            if (CHECK && indexing && !stream.narrow)
                return false;
            if (!(stream.narrow ? narrow_decode<CHECK, true>(reader, stream, sums)
                                : wide_decode<CHECK>(reader, stream, memory.numbers)))
                return false;
            if (!indexing)
                return numbers_finish<CHECK>(reader, numbers, stream, memory.numbers);

            reader = dictionary_open(chunk, &vector, &count);
            auto within = [&](uint32_t row) { return (uint64_t)stream_value(&stream, sums[row]) < count; };
            if (CHECK && !warp_all(vector.rows, within))
                return false;
#pragma unroll 2
            WARP_FOR (row, vector.rows)
                memory.indexes[row] = (uint16_t)stream_value(&stream, sums[row]);
        }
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

    /* Whether the sums can be reduced as the codes are read: zigzagged first differences, or no codes at all. */
    __device__ __forceinline__ bool plain_differences() const
    {
        return !stream.has_events && ((stream.order == 1 && stream.zigzag) || stream.leaf.coding == LEAF_ZERO);
    }

    __device__ __forceinline__ double value(int32_t sum) const
    {
        return decimal_value(&mapping, stream_value(&stream, sum));
    }
};
