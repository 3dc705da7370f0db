/* Decodes a vector's times, series and values into a warp's shared memory. CHECK is as for streams. */
#pragma once

#include "codec_gpu/cuda/resident.h"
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
    sums_convert(stream, out, [=](int64_t integer, uint32_t) { return base + integer; });
    return true;
}

template <bool CHECK>
DEVICE_INLINE bool times_decode(const uint8_t *chunk, const vector &vector, wide_rows &times)
{
    return integers_decode<CHECK>(reader_open(chunk, vector.times_at, vector.times_end), vector.rows, vector.first_time,
                                  times);
}

/* For a vector with TRAIT_REMAINDERS. Each still needs remainder_of_stored. */
template <bool CHECK>
DEVICE_INLINE bool remainders_decode(const uint8_t *chunk, const vector &vector, wide_rows &remainders)
{
    return integers_decode<CHECK>(remainders_open(chunk, &vector), vector.rows, 0, remainders);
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

struct values_memory {
    wide_rows numbers;
    uint16_t indexes[VECTOR_ROWS]; /* into a dictionary, or the points of a lattice */
};

/* Converts under one kind of mapping, which is a constant unless it is MAPPING_KINDS. */
template <bool CHECK, uint32_t KIND>
DEVICE_INLINE bool kind_convert(numbers numbers, bool on_lattice, const stream &stream, values_memory &memory)
{
    bool accepted = true;

    if (KIND != MAPPING_KINDS)
        numbers.mapping.kind = KIND;
    sums_convert(stream, memory.numbers, [&](uint64_t integer, uint32_t row) {
        if (on_lattice)
            integer += lattice_integer(&numbers.lattice, &numbers.mapping, memory.indexes[row]);
        accepted &= !CHECK || row >= stream.leaf.count || mapping_accepts(&numbers.mapping, integer);
        return mapping_decode(&numbers.mapping, integer);
    });
    return accepted;
}

/* As numbers_convert, for any numbers. It reads their header again, so that the kernels keep no more of it in registers
 * than the common mappings need. */
template <bool CHECK>
static __device__ __noinline__ bool any_numbers_convert(const uint8_t *chunk, uint32_t header_at, int64_t first,
                                                        uint64_t divisor, uint32_t rows, bool narrow,
                                                        values_memory &memory)
{
    __builtin_assume(__isShared(&memory));
    bit_reader reader = {chunk, header_at, UINT32_MAX, false};
    const numbers numbers = numbers_read(&reader);
    const uint32_t kind = numbers.mapping.kind;
    stream stream = {first, divisor};

    stream.narrow = narrow;
    stream.leaf.count = rows;
    /* The forms that real data takes have loops of their own, without branches. */
    if (!CHECK && narrow && numbers.on_lattice) {
        if (kind == MAPPING_DECIMAL)
            return kind_convert<CHECK, MAPPING_DECIMAL>(numbers, true, stream, memory);
        if (kind == MAPPING_FLOATING)
            return kind_convert<CHECK, MAPPING_FLOATING>(numbers, true, stream, memory);
    } else if (!CHECK && narrow) {
        if (kind == MAPPING_FLOATING)
            return kind_convert<CHECK, MAPPING_FLOATING>(numbers, false, stream, memory);
        if (kind == MAPPING_ROUNDED_RATIO)
            return kind_convert<CHECK, MAPPING_ROUNDED_RATIO>(numbers, false, stream, memory);
        if (kind == MAPPING_RESCALED)
            return kind_convert<CHECK, MAPPING_RESCALED>(numbers, false, stream, memory);
        if (kind == MAPPING_RATIO)
            return kind_convert<CHECK, MAPPING_RATIO>(numbers, false, stream, memory);
    }
    return kind_convert<CHECK, MAPPING_KINDS>(numbers, numbers.on_lattice, stream, memory);
}

/* Turns the decoded sums of numbers into their bits. Returns whether the mapping accepts this lane's integers. */
template <bool CHECK>
DEVICE_INLINE bool numbers_convert(const uint8_t *chunk, uint32_t header_at, const numbers &numbers,
                                   const stream &stream, values_memory &memory)
{
    const mapping mapping = mapping_make(numbers.mapping.kind % (MAPPING_RAW + 1), numbers.mapping.exponent);

    if (CHECK || numbers.on_lattice || numbers.mapping.kind > MAPPING_RAW)
        return any_numbers_convert<CHECK>(chunk, header_at, stream.first, stream.divisor, stream.leaf.count,
                                          stream.narrow, memory);
    /* The commonest kind has a loop of its own, which is half as long. */
    if (stream.narrow && mapping.kind == MAPPING_DECIMAL)
        sums_convert(stream, memory.numbers,
                     [&](int64_t integer, uint32_t) { return double_bits(quotient_value(&mapping, integer)); });
    else
        sums_convert(stream, memory.numbers,
                     [&](int64_t integer, uint32_t) { return mapping_decode(&mapping, integer); });
    return true;
}

template <bool CHECK>
DEVICE_INLINE bool numbers_repair(bit_reader &reader, const numbers &numbers, const stream &stream, wide_rows &bits)
{
#pragma unroll 1
    for (int exceptions = !numbers.has_corrections; exceptions <= (int)numbers.has_exceptions; exceptions++) {
        event_target target = {exceptions ? event_target::EXCEPTIONS : event_target::CORRECTIONS, 0, 0,
                               exceptions ? reader_number(&reader, 64) : 0, &bits};
        if (!events_decode<CHECK>(reader, stream.leaf.count, target))
            return false;
    }
    return true;
}

/* The headers of a vector's values, read as if they were narrow decimals or, with a dictionary, its indexes. */
struct decimals_header {
    bit_reader reader;
    struct mapping mapping;
    struct stream stream;
    bool narrow_decimals = false;

    __device__ __forceinline__ decimals_header(const uint8_t *chunk, const vector &vector)
        : reader(reader_open(chunk, vector.values_at, vector.values_end))
    {
        numbers numbers = vector.dictionary_at ? ::numbers{} : numbers_read(&reader);

        mapping = numbers.mapping;
        stream = stream_read(&reader, vector.rows);
        narrow_decimals = !vector.dictionary_at && numbers_are_narrow_decimals(&numbers, &stream);
    }

    __device__ __forceinline__ narrow_header packed() const
    {
        const leaf &leaf = stream.leaf;
        uint32_t unary_at = leaf.coding >= LEAF_RICE ? leaf.unary_at : leaf.low_at;

        return {stream.first,
                stream.divisor,
                (uint32_t)stream.step,
                unary_at,
                (reader.at - leaf.low_at) << 16 | (leaf.low_at - unary_at),
                mapping.detail << 29 | mapping.exponent << 24 | (leaf.unary_at - leaf.selectors_at) << 16 |
                    leaf.width << 8 | leaf.selector_bits << 6 | stream.has_events << 5 | stream.zigzag << 4 |
                    stream.order << 2 | leaf.coding};
    }

    /* For a verified vector. */
    __device__ __forceinline__ decimals_header(const uint8_t *chunk, const narrow_header packed, uint32_t values_end,
                                               uint32_t rows)
    {
        uint32_t fields = packed.fields, low_at = packed.unary_at + (packed.lengths & 0xffff);

        reader = {chunk, low_at + (packed.lengths >> 16), values_end * 32, false};
        mapping = mapping_rescaled(fields >> 24 & 31, fields >> 29);
        stream = {packed.first,
                  packed.divisor,
                  (int32_t)packed.step,
                  fields >> 2 & 3,
                  true,
                  (fields & 16) != 0,
                  (fields & 32) != 0,
                  {fields & 3, rows, fields >> 8 & 255, fields >> 6 & 3, 0, packed.unary_at - (fields >> 16 & 255),
                   packed.unary_at, low_at}};
    }

    /* Whether the sums can be reduced as the codes are read. */
    __device__ __forceinline__ bool plain_codes() const
    {
        return !stream.has_events && ((stream.order <= 1 && stream.zigzag) || stream.leaf.coding == LEAF_ZERO);
    }

    /* What decimal_value gives, in the form that takes the fewest registers. */
    __device__ __forceinline__ double value(int32_t sum) const
    {
        double whole = integer_to_double(stream_value(&stream, sum));

        if (mapping.detail == RESCALED_PRODUCT)
            return whole * mapping.reciprocal;
        double quotient = power_divide(whole, mapping.exponent - mapping.detail);
        return mapping.detail ? power_divide(quotient, mapping.detail) : quotient;
    }

    /* The value of a plain decimal. That of a rescaled one may differ from this by its roundings. */
    __device__ __forceinline__ double quotient(int32_t sum) const
    {
        return quotient_value(&mapping, stream_value(&stream, sum));
    }

    /* Calls visit(f), where f(sum) is value(sum), so that many values share one test for rescaling. */
    template <class Visit>
    __device__ __forceinline__ auto with_values(Visit visit) const
    {
        if (__builtin_expect(mapping.detail != 0, false))
            return visit([&](int32_t sum) { return value(sum); });
        return visit([&](int32_t sum) { return quotient(sum); });
    }
};

/* The bits of a vector's values, under any scheme. */
struct decoded_values {
    values_memory &memory;
    bool through_dictionary = false;
    uint32_t numbers_count = 0;

    __device__ __forceinline__ uint64_t operator[](uint32_t row) const
    {
        return memory.numbers[through_dictionary ? memory.indexes[row] : row];
    }

    __device__ __forceinline__ void indexes_keep(const stream &stream, narrow_rows sums, uint32_t rows)
    {
        auto pair = [&](int32_t low, int32_t high) {
            return __byte_perm((uint32_t)stream_value(&stream, low), (uint32_t)stream_value(&stream, high), 0x5410);
        };
#pragma unroll 1
        WARP_FOR (group, (rows + 3) / 4) {
            int4 four = sums.four(group);
            reinterpret_cast<uint2 *>(memory.indexes)[group] = {pair(four.x, four.y), pair(four.z, four.w)};
        }
    }

    /* Decodes a dictionary's indexes or a lattice's points, if there are any, and then the other stream. It is a loop
     * so that the two share their code. */
    template <bool CHECK>
    __device__ __forceinline__ bool decode(const uint8_t *chunk, const resident_vector &entry)
    {
        const vector &vector = entry.vector;
        bit_reader reader = reader_open(chunk, vector.values_at, vector.values_end);
        numbers numbers = {};
        uint32_t header_at = 0;

        numbers_count = vector.rows;
        through_dictionary = vector.dictionary_at != 0;
        if (through_dictionary)
            piece_prefetch(chunk, vector.dictionary_at, vector.keys_at);
#pragma unroll 1
        for (bool first = true;; first = false) {
            const uint32_t count = numbers_count;
            narrow_rows sums = sums_within(memory.numbers, count);
            stream stream;

            if (first != through_dictionary) {
                header_at = reader.at;
                numbers = numbers_read(&reader);
            }
            const bool indexing = first && (through_dictionary || numbers.on_lattice);
            const bool parsed = first && through_dictionary && !CHECK;
            if (parsed) {
                decimals_header known(chunk, entry.header, vector.values_end, count);
                reader = known.reader;
                stream = known.stream;
            } else {
                stream = stream_read(&reader, count);
            }
            if (CHECK && ((indexing && !stream.narrow) || (through_dictionary && numbers.on_lattice)))
                return false;
            const uint16_t *skips = parsed ? entry.skips : nullptr;
            if (!(stream.narrow ? narrow_decode<CHECK, true>(reader, stream, sums, skips)
                                : wide_decode<CHECK>(reader, stream, memory.numbers)))
                return false;
            if (!indexing) {
                bool accepted = numbers_convert<CHECK>(chunk, header_at, numbers, stream, memory);
                return (!CHECK || __all_sync(WARP_ALL, accepted)) &&
                       numbers_repair<CHECK>(reader, numbers, stream, memory.numbers);
            }

            if (through_dictionary)
                reader = dictionary_open(chunk, &vector, &numbers_count);
            const uint32_t limit = through_dictionary ? numbers_count : LATTICE_POINTS;
            if (CHECK &&
                !warp_all(count, [&](uint32_t row) { return (uint64_t)stream_value(&stream, sums[row]) < limit; }))
                return false;
            indexes_keep(stream, sums, count);
        }
    }
};
