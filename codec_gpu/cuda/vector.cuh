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
    stream.first = (int64_t)(base + (uint64_t)stream.first);
    if (!stream.narrow)
        return wide_decode<CHECK>(reader, stream, false, out);
    if (!narrow_decode<CHECK>(reader, stream, sums_within(out, rows)))
        return false;
    sums_convert(stream, out, [](int64_t integer, uint32_t) { return (uint64_t)integer; });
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
    return integers_decode<CHECK>(remainders_open(&in_global(*chunk), &vector), vector.rows, 0, remainders);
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

/* Turns the decoded sums of numbers into their bits. Returns whether the mapping accepts this lane's integers. The
 * forms that real data takes have loops of their own, without branches. */
template <bool CHECK>
DEVICE_INLINE bool numbers_convert(const numbers &numbers, bool on_lattice, const stream &stream, values_memory &memory)
{
    const uint32_t kind = numbers.mapping.kind;

    if (!CHECK && !on_lattice) {
        if (kind == MAPPING_DECIMAL || kind == MAPPING_RATIO)
            return kind_convert<CHECK, MAPPING_DECIMAL>(numbers, false, stream, memory);
        if (kind == MAPPING_FLOATING)
            return kind_convert<CHECK, MAPPING_FLOATING>(numbers, false, stream, memory);
        if (kind == MAPPING_FLOAT32)
            return kind_convert<CHECK, MAPPING_FLOAT32>(numbers, false, stream, memory);
        if (kind == MAPPING_ROUNDED_RATIO && stream.narrow)
            return kind_convert<CHECK, MAPPING_ROUNDED_RATIO>(numbers, false, stream, memory);
    } else if (!CHECK && stream.narrow) {
        if (kind == MAPPING_DECIMAL)
            return kind_convert<CHECK, MAPPING_DECIMAL>(numbers, true, stream, memory);
        if (kind == MAPPING_FLOATING)
            return kind_convert<CHECK, MAPPING_FLOATING>(numbers, true, stream, memory);
    }
    return kind_convert<CHECK, MAPPING_KINDS>(numbers, on_lattice, stream, memory);
}

template <bool CHECK>
DEVICE_INLINE bool numbers_repair(bit_reader &reader, const numbers &numbers, uint32_t count, wide_rows &bits)
{
#pragma unroll 1
    for (int exceptions = !numbers.has_corrections; exceptions <= (int)numbers.has_exceptions; exceptions++) {
        const uint64_t base = exceptions ? reader_number(&reader, 64) : 0;
        auto repair = [&](uint32_t row, uint64_t amount) {
            bits[row] = exceptions ? base + amount : correction_apply(bits[row], amount);
        };
        if (!events_apply<CHECK>(reader, count, repair))
            return false;
    }
    return true;
}

/* Decodes a dictionary's indexes or a lattice's points, whose header was just read. They must lie below `limit`. */
template <bool CHECK>
DEVICE_INLINE bool indexes_decode(bit_reader &reader, const stream &stream, const uint16_t *skips, uint32_t limit,
                                  values_memory &memory)
{
    const uint32_t rows = stream.leaf.count;
    const narrow_rows sums = sums_within(memory.numbers, rows);
    auto pair = [&](int32_t low, int32_t high) {
        return __byte_perm((uint32_t)stream_value(&stream, low), (uint32_t)stream_value(&stream, high), 0x5410);
    };

    if ((CHECK && !stream.narrow) || !narrow_decode<CHECK>(reader, stream, sums, skips))
        return false;
    if (CHECK && !warp_all(rows, [&](uint32_t row) { return (uint64_t)stream_value(&stream, sums[row]) < limit; }))
        return false;
#pragma unroll 1
    WARP_FOR (group, (rows + 3) / 4) {
        int4 four = sums.four(group);
        reinterpret_cast<uint2 *>(memory.indexes)[group] = {pair(four.x, four.y), pair(four.z, four.w)};
    }
    return true;
}

/* Decodes numbers to their bits. `skips` are those of their first stream. A dictionary's leave the indexes alone. */
template <bool CHECK>
DEVICE_INLINE bool numbers_decode(bit_reader reader, uint32_t count, const uint16_t *skips, bool of_dictionary,
                                  values_memory &memory)
{
    const numbers numbers = numbers_read(&reader);
    stream stream = stream_read(&reader, count);

    if (CHECK && numbers.on_lattice && of_dictionary)
        return false;
    if (numbers.on_lattice && !of_dictionary) {
        if (!indexes_decode<CHECK>(reader, stream, skips, LATTICE_POINTS, memory))
            return false;
        stream = stream_read(&reader, count);
        skips = nullptr;
    }
    const bool raw = !stream.narrow && !numbers.on_lattice && numbers.mapping.kind == MAPPING_RAW;
    if (!(stream.narrow ? narrow_decode<CHECK>(reader, stream, sums_within(memory.numbers, count), skips)
                        : wide_decode<CHECK>(reader, stream, raw, memory.numbers, skips)))
        return false;
    const bool accepted = raw || numbers_convert<CHECK>(numbers, numbers.on_lattice && !of_dictionary, stream, memory);
    return (!CHECK || __all_sync(WARP_ALL, accepted)) && numbers_repair<CHECK>(reader, numbers, count, memory.numbers);
}

/* The headers of a vector's values, as far as their first stream. The mapping is that of narrow decimals. */
struct decimals_header {
    bit_reader reader;
    struct mapping mapping;
    struct stream stream;
    bool narrow_decimals = false, rising = false;

    __device__ __forceinline__ decimals_header(const uint8_t *chunk, const vector &vector)
        : reader(reader_open(chunk, vector.values_at, vector.values_end))
    {
        numbers numbers = vector.dictionary_at ? ::numbers{} : numbers_read(&reader);

        mapping = numbers.mapping;
        stream = stream_read(&reader, vector.rows);
        narrow_decimals = !vector.dictionary_at && numbers_are_narrow_decimals(&numbers, &stream);
        /* Within these limits no narrow sum's integer wraps around. */
        rising = !vector.dictionary_at && !numbers.on_lattice && mapping.kind != MAPPING_RAW && stream.narrow &&
                 stream.divisor <= UINT32_MAX && magnitude(stream.first) < DECIMAL_LIMIT;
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

    template <bool CHECK>
    __device__ __forceinline__ bool decode(const uint8_t *chunk, const resident_vector &entry)
    {
        const vector &vector = in_global(entry).vector;
        const uint16_t *skips = CHECK ? nullptr : entry.skips;
        bit_reader reader = reader_open(chunk, vector.values_at, vector.values_end);

        numbers_count = vector.rows;
        through_dictionary = vector.dictionary_at != 0;
        if (through_dictionary) {
            piece_prefetch(chunk, vector.dictionary_at, vector.keys_at);
            decimals_header header = CHECK ? decimals_header(chunk, vector)
                                           : decimals_header(chunk, entry.header, vector.values_end, vector.rows);
            reader = dictionary_open(chunk, &vector, &numbers_count);
            if (!indexes_decode<CHECK>(header.reader, header.stream, skips, numbers_count, memory))
                return false;
            skips = nullptr;
        }
        return numbers_decode<CHECK>(reader, numbers_count, skips, through_dictionary, memory);
    }
};
