/* The header of an array of doubles, as docs/format.md specifies it. */
#ifndef CODEC_FORMAT_NUMBERS_H
#define CODEC_FORMAT_NUMBERS_H

#include "codec_gpu/format/mapping.h"
#include "codec_gpu/format/stream.h"

/* A mapping's code is a kind and an exponent. The two binary kinds need no exponent, so their other codes stand for the
 * kinds that two bits cannot hold, and for a lattice. */
#define MAPPING_KIND_BITS 2
#define MAPPING_EXPONENT_BITS 5
#define MAPPING_CODE_BITS (MAPPING_KIND_BITS + MAPPING_EXPONENT_BITS)
#define LATTICE_CODE (MAPPING_FLOAT32 << MAPPING_EXPONENT_BITS | 1)
#define NUMBERS_FIELD_BITS (MAPPING_CODE_BITS + 2)
#define RESCALED_DETAIL_BITS 3

CODEC_INLINE uint32_t mapping_code(uint32_t kind, uint32_t exponent)
{
    return kind <= MAPPING_RAW ? kind << MAPPING_EXPONENT_BITS | exponent
                               : MAPPING_RAW << MAPPING_EXPONENT_BITS | (kind - MAPPING_RAW);
}

/* Reads the parameters that follow a code, if it has any. */
CODEC_INLINE struct mapping mapping_read(struct bit_reader *reader, uint32_t code)
{
    uint32_t exponent = fields_pop(&code, MAPPING_EXPONENT_BITS), kind = MAPPING_RAW + exponent;

    if (code < MAPPING_FLOAT32 || exponent == 0)
        return mapping_make(code, exponent);

    reader_require(reader, code == MAPPING_RAW && kind < MAPPING_KINDS);
    uint32_t field = kind == MAPPING_RATIO ? 0 : reader_field(reader, MAPPING_EXPONENT_BITS);
    if (kind == MAPPING_ROUNDED_RATIO)
        reader_require(reader, field > 0 && field <= DECIMAL_MAX_DIGITS);
    reader_require(reader, field <= DECIMAL_MAX_EXPONENT);
    if (kind == MAPPING_RESCALED) {
        uint32_t detail = reader_field(reader, RESCALED_DETAIL_BITS);
        reader_require(reader, detail == RESCALED_PRODUCT || (detail > 0 && detail < field));
        return mapping_rescaled(field, detail);
    }
    uint64_t number = reader_sized_number(reader);
    reader_require(reader, number > 0 && number <= UINT32_MAX);
    return kind == MAPPING_FLOATING ? mapping_floating(field, (uint32_t)number)
                                    : mapping_ratio((uint32_t)number, field);
}

/* A lattice's points are numbered from 0 to below this, so that the GPU keeps them as it does a dictionary's indexes.
 */
#define LATTICE_POINTS 65536
/* With a step and an offset up to this magnitude, no point overflows. */
#define LATTICE_LIMIT 0x1p900

/* Evenly spaced values, such as a converter gives. */
struct lattice {
    double step, offset;
    int32_t origin; /* the steps from the offset to point 0 */
};

/* The mapping's integer that is nearest to a point of the lattice, or 0 if there is none. */
CODEC_INLINE int64_t lattice_integer(const struct lattice *lattice, const struct mapping *mapping, int64_t point)
{
    double value = integer_to_double(lattice->origin + point) * lattice->step + lattice->offset;
    int64_t integer = 0;

    mapping_encode(mapping, double_bits(value), &integer);
    return integer;
}

/* An array of doubles: a stream of mapped integers, then events that correct some, then events that replace some. On a
 * lattice, a stream of points comes first, and the other stream has what to add to each point's integer. */
struct numbers {
    struct mapping mapping;
    struct lattice lattice;
    bool on_lattice;
    bool has_corrections;
    bool has_exceptions;
};

CODEC_INLINE struct numbers numbers_read(struct bit_reader *reader)
{
    struct numbers numbers;
    struct lattice lattice = {0, 0, 0};
    uint32_t fields = reader_field(reader, NUMBERS_FIELD_BITS);

    numbers.has_exceptions = fields_pop(&fields, 1);
    numbers.has_corrections = fields_pop(&fields, 1);
    numbers.on_lattice = fields == LATTICE_CODE;
    if (numbers.on_lattice) {
        lattice.step = bits_double(reader_number(reader, 64));
        lattice.offset = bits_double(reader_number(reader, 64));
        lattice.origin = (int32_t)reader_field(reader, 32);
        reader_require(reader, fabs(lattice.step) <= LATTICE_LIMIT && fabs(lattice.offset) <= LATTICE_LIMIT);
        fields = reader_field(reader, MAPPING_CODE_BITS);
    }
    numbers.lattice = lattice;
    numbers.mapping = mapping_read(reader, fields);
    return numbers;
}

CODEC_INLINE uint64_t correction_apply(uint64_t bits, uint64_t amount)
{
    return bits + (uint64_t)zigzag_decode(amount + 1);
}

CODEC_INLINE bool numbers_are_narrow_decimals(const struct numbers *numbers, const struct stream *stream)
{
    return mapping_is_decimal(&numbers->mapping) && stream->narrow && !numbers->on_lattice &&
           !numbers->has_corrections && !numbers->has_exceptions;
}

/* Whether a narrow stream's sums, which span `least` to `most`, map to decimals without wrapping. Then the values
 * rise with the sums, and a query may reduce the sums and scale once. */
CODEC_INLINE bool narrow_decimals_fit(const struct stream *stream, const struct mapping *mapping, int64_t least,
                                      int64_t most)
{
    uint64_t reach = MAX(magnitude(least), magnitude(most));

    return mapping_accepts(mapping, stream->first) && bit_length(stream->divisor) + bit_length(reach) <= 62 &&
           mapping_accepts(mapping, stream_value(stream, least)) &&
           mapping_accepts(mapping, stream_value(stream, most));
}

#endif
