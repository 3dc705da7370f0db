/* The ways a double becomes an integer and comes back. Compile without contracted multiply-adds. */
#ifndef CODEC_FORMAT_MAPPING_H
#define CODEC_FORMAT_MAPPING_H

#include "codec_gpu/format/decimal.h"

enum mapping_kind {
    MAPPING_DECIMAL,         /* n / scale */
    MAPPING_DECIMAL_FLOAT32, /* n / scale, rounded to float32 */
    MAPPING_FLOAT32,         /* the ordered bits of a float32 */
    MAPPING_RAW,             /* the ordered bits of the double */
    MAPPING_RESCALED,        /* n / scale with two roundings, as in n * 0.001 or n / 1000 / 1000 */
    MAPPING_RATIO,           /* n / any denominator */
    MAPPING_ROUNDED_RATIO,   /* the same, rounded to some significant digits */
    MAPPING_FLOATING,        /* the nth decimal with a limited significand, as %g prints them */
    MAPPING_KINDS,
};

/* A value further than this many ULPs from its decimal is stored whole, as an exception. */
#define CORRECTION_LIMIT 1024

/* An integer that sorts as the double does, with -0 below +0 and NaNs beyond the infinities. */
CODEC_INLINE int64_t bits_to_ordered(uint64_t bits)
{
    return (int64_t)(bits ^ ((uint64_t)((int64_t)bits >> 63) >> 1));
}

CODEC_INLINE uint64_t ordered_to_bits(int64_t ordered)
{
    return (uint64_t)bits_to_ordered((uint64_t)ordered);
}

CODEC_INLINE uint32_t float_order_flip(uint32_t bits)
{
    return bits ^ ((uint32_t)((int32_t)bits >> 31) >> 1);
}

/* The ordered bits of the largest finite float32. Processors differ in what converting a NaN does to its payload. */
#define FLOAT32_LIMIT INT64_C(0x7f7fffff)

/* A rescaled decimal's detail is the exponent of its second division, or this if it is a product. */
#define RESCALED_PRODUCT 7

struct mapping {
    double scale;      /* by the exponent, or a ratio's denominator */
    double reciprocal; /* 1 / scale, rounded */
    uint32_t kind;
    uint32_t exponent;
    uint32_t detail; /* how a decimal is rescaled; a ratio's digits; a floating decimal's least full significand */
};

CODEC_INLINE struct mapping mapping_make(uint32_t kind, uint32_t exponent)
{
    struct mapping mapping = {exponent_scale(exponent), exponent_reciprocal(exponent), kind, exponent, 0};
    return mapping;
}

/* With a detail of 0, it gives the plain decimal. */
CODEC_INLINE struct mapping mapping_rescaled(uint32_t exponent, uint32_t detail)
{
    struct mapping mapping = mapping_make(detail ? MAPPING_RESCALED : MAPPING_DECIMAL, exponent);

    mapping.detail = detail;
    return mapping;
}

/* With 0 digits, it is not rounded. */
CODEC_INLINE struct mapping mapping_ratio(double denominator, uint32_t digits)
{
    uint32_t kind = digits ? MAPPING_ROUNDED_RATIO : MAPPING_RATIO;
    struct mapping mapping = {denominator, 1 / denominator, kind, 0, digits};
    return mapping;
}

CODEC_INLINE struct mapping mapping_floating(uint32_t exponent, uint32_t least_significand)
{
    struct mapping mapping = mapping_make(MAPPING_FLOATING, exponent);

    mapping.detail = least_significand;
    return mapping;
}

#define MAPPING_CASE(mapping, constant, statement)                                                                     \
    case constant:                                                                                                     \
        (mapping).kind = constant;                                                                                     \
        statement;                                                                                                     \
        break;
/* Runs a statement with the kind of a local mapping as a constant, which leaves its loops without branches. A ratio
 * becomes a decimal, whose arithmetic it shares, so the mapping must not be written out afterwards. */
#define MAPPING_SWITCH(mapping, statement)                                                                             \
    switch ((mapping).kind) {                                                                                          \
    default:                                                                                                           \
        MAPPING_CASE(mapping, MAPPING_DECIMAL, statement)                                                              \
        MAPPING_CASE(mapping, MAPPING_DECIMAL_FLOAT32, statement)                                                      \
        MAPPING_CASE(mapping, MAPPING_FLOAT32, statement)                                                              \
        MAPPING_CASE(mapping, MAPPING_RAW, statement)                                                                  \
        MAPPING_CASE(mapping, MAPPING_RESCALED, statement)                                                             \
        MAPPING_CASE(mapping, MAPPING_ROUNDED_RATIO, statement)                                                        \
        MAPPING_CASE(mapping, MAPPING_FLOATING, statement)                                                             \
    }

/* Whether the integers are the bits of floating-point numbers. */
CODEC_INLINE bool mapping_is_binary(const struct mapping *mapping)
{
    return mapping->kind == MAPPING_FLOAT32 || mapping->kind == MAPPING_RAW;
}

CODEC_INLINE bool mapping_is_ratio(const struct mapping *mapping)
{
    return mapping->kind == MAPPING_RATIO || mapping->kind == MAPPING_ROUNDED_RATIO;
}

/* Whether the values are integer / scale to within rounding, so that decimal_value gives them. */
CODEC_INLINE bool mapping_is_decimal(const struct mapping *mapping)
{
    return mapping->kind == MAPPING_DECIMAL || mapping->kind == MAPPING_RESCALED;
}

/* A floating decimal's integers count through the significands from 0 to ten times the least full one. Then they count
 * through the full ones again and again, each time with one more zero after them. */
struct floating_decimal {
    double significand;
    double whole; /* with its zeros */
};

CODEC_INLINE struct floating_decimal floating_decimal(const struct mapping *mapping, int64_t integer)
{
    double ordinal = fabs(integer_to_double(integer)), least = mapping->detail, decade = 9 * least;
    /* The zeros, or one fewer. Even an integer that is not accepted must stay within the table of scales. */
    small_integer zeros =
        (small_integer)MIN(MAX(nearest_integer(ordinal * (1 / decade) - 10.0 / 9), 0), DECIMAL_MAX_EXPONENT - 1);
    struct floating_decimal decimal;

    zeros += 1 - is_below(ordinal - integer_to_double(zeros) * decade, 10 * least);
    decimal.significand = ordinal - integer_to_double(zeros) * decade;
    decimal.whole = decimal.significand * power_of_ten(zeros);
    return decimal;
}

/* Whether the mapping gives a value to this integer. */
CODEC_INLINE bool mapping_accepts(const struct mapping *mapping, int64_t integer)
{
    if (mapping_is_binary(mapping))
        return mapping->kind == MAPPING_RAW || (integer >= -FLOAT32_LIMIT - 1 && integer <= FLOAT32_LIMIT);

    return (integer > -DECIMAL_LIMIT) & (integer < DECIMAL_LIMIT) &
           (mapping->kind != MAPPING_FLOATING || floating_decimal(mapping, integer).whole < (double)DECIMAL_LIMIT);
}

CODEC_INLINE double quotient_value(const struct mapping *mapping, int64_t integer)
{
    return scale_divide(integer_to_double(integer), mapping->scale, mapping->reciprocal);
}

CODEC_INLINE double rescaled_value(const struct mapping *mapping, int64_t integer)
{
    if (mapping->detail == RESCALED_PRODUCT)
        return integer_to_double(integer) * mapping->reciprocal;

    return power_divide(power_divide(integer_to_double(integer), mapping->exponent - mapping->detail), mapping->detail);
}

CODEC_INLINE double decimal_value(const struct mapping *mapping, int64_t integer)
{
    return mapping->kind == MAPPING_RESCALED ? rescaled_value(mapping, integer) : quotient_value(mapping, integer);
}

CODEC_INLINE double rounded_ratio_value(const struct mapping *mapping, int64_t integer)
{
    double quotient = quotient_value(mapping, integer);
    small_integer places = places_for_digits(fabs(quotient), mapping->detail);

    return power_divide(nearest_whole(quotient * power_of_ten(places)), places);
}

CODEC_INLINE double floating_value(const struct mapping *mapping, int64_t integer)
{
    double value = scale_divide(floating_decimal(mapping, integer).whole, mapping->scale, mapping->reciprocal);

    return bits_double(double_bits(value) | ((uint64_t)integer >> 63 << 63));
}

/* The bits of the double that an accepted integer stands for. */
CODEC_INLINE uint64_t mapping_decode(const struct mapping *mapping, int64_t integer)
{
    if (mapping_is_decimal(mapping) || mapping->kind == MAPPING_RATIO)
        return double_bits(decimal_value(mapping, integer));
    if (mapping->kind == MAPPING_DECIMAL_FLOAT32)
        return double_bits((double)(float)quotient_value(mapping, integer));
    if (mapping->kind == MAPPING_RAW)
        return ordered_to_bits(integer);
    if (mapping->kind == MAPPING_ROUNDED_RATIO)
        return double_bits(rounded_ratio_value(mapping, integer));
    if (mapping->kind == MAPPING_FLOATING)
        return double_bits(floating_value(mapping, integer));

    uint32_t bits = float_order_flip((uint32_t)integer);
    float single;
    memcpy(&single, &bits, sizeof single);
    return double_bits((double)single);
}

/* The integer of the floating decimal nearest to a value that is already scaled. */
CODEC_INLINE int64_t floating_nearest(const struct mapping *mapping, double scaled)
{
    double least = mapping->detail;
    small_integer zeros = digits_beyond(fabs(scaled), 10 * least);
    double ordinal = nearest_whole(power_divide(fabs(scaled), zeros)) + integer_to_double(zeros) * (9 * least);

    return nearest_integer(copysign(ordinal, scaled));
}

/* Finds the accepted integer nearest to a value. Without one, returns false and leaves `integer` as it is. A lattice's
 * decoder does this too, so it is part of the format. */
CODEC_INLINE bool mapping_encode(const struct mapping *mapping, uint64_t bits, int64_t *integer)
{
    double value = bits_double(bits);

    if (!mapping_is_binary(mapping)) {
        bool floating = mapping->kind == MAPPING_FLOATING;
        double scaled = value * mapping->scale;
        /* Rounding to few digits can add up to a half. */
        bool fits = fabs(scaled) < (double)(floating ? DECIMAL_LIMIT / 2 : DECIMAL_LIMIT - 1);
        int64_t nearest = floating ? floating_nearest(mapping, scaled) : nearest_integer(scaled);
        *integer = fits ? nearest : *integer;
        return fits;
    }
    if (mapping->kind == MAPPING_RAW) {
        *integer = bits_to_ordered(bits);
        return true;
    }

    bool fits = fabs(value) <= 3.4028234663852886e38;
    float single = (float)bits_double(bits & (0 - (uint64_t)fits));
    uint32_t single_bits;
    memcpy(&single_bits, &single, sizeof single_bits);
    int64_t nearest = (int32_t)float_order_flip(single_bits);
    *integer = fits ? nearest : *integer;
    return fits;
}

/* What must be added to the decoded bits to restore the value, zigzagged: 0 proves that the integer is exact. */
CODEC_INLINE uint64_t mapping_error(const struct mapping *mapping, uint64_t bits, int64_t integer)
{
    return zigzag_encode((int64_t)(bits - mapping_decode(mapping, integer)));
}

CODEC_INLINE bool error_is_exception(uint64_t error)
{
    return error > 2 * (uint64_t)CORRECTION_LIMIT;
}

#endif
