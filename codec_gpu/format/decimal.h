/* Decimal arithmetic on doubles, with the same bits on every processor. Compile without contracted multiply-adds. */
#ifndef CODEC_FORMAT_DECIMAL_H
#define CODEC_FORMAT_DECIMAL_H

#include "codec_gpu/runtime/integer.h"

/* 10^22 is the largest power of ten that a double holds exactly. */
#define DECIMAL_MAX_EXPONENT 22
/* The exponents from this one on stand for the scales 63 * 10^0, 63 * 10^1 and so on. Those hold thirds, sevenths and
 * ninths, which are common in rates and averages over a minute, an hour or a week. A stream's divisor takes out the
 * factors that go unused. */
#define FRACTION_FIRST_EXPONENT 23
#define FRACTION_MAX_EXPONENT 31
/* Below 2^51, adding ROUNDING_BIAS converts between integer and double, which AVX2 has no instruction for. */
#define DECIMAL_LIMIT (INT64_C(1) << 51)
#define ROUNDING_BIAS 6755399441055744.0 /* 1.5 * 2^52 */
/* Every decimal of this many digits has a double of its own. */
#define DECIMAL_MAX_DIGITS 15

/* Exponents and counts of digits. A GPU's registers have 32 bits, but a CPU's compiler vectorises best when these are
 * as wide as the doubles beside them. */
#ifdef __CUDA_ARCH__
typedef int32_t small_integer;
#else
typedef int64_t small_integer;
#endif

CODEC_INLINE uint64_t double_bits(double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof bits);
    return bits;
}

CODEC_INLINE double bits_double(uint64_t bits)
{
    double value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

/* These three are for magnitudes below DECIMAL_LIMIT. Ties round to even. */
CODEC_INLINE double integer_to_double(int64_t integer)
{
    return bits_double(double_bits(ROUNDING_BIAS) + (uint64_t)integer) - ROUNDING_BIAS;
}

CODEC_INLINE int64_t nearest_integer(double value)
{
    return (int64_t)(double_bits(value + ROUNDING_BIAS) - double_bits(ROUNDING_BIAS));
}

CODEC_INLINE double nearest_whole(double value)
{
    return value + ROUNDING_BIAS - ROUNDING_BIAS;
}

#define SCALES(X)                                                                                                      \
    X(1e0), X(1e1), X(1e2), X(1e3), X(1e4), X(1e5), X(1e6), X(1e7), X(1e8), X(1e9), X(1e10), X(1e11), X(1e12),         \
        X(1e13), X(1e14), X(1e15), X(1e16), X(1e17), X(1e18), X(1e19), X(1e20), X(1e21), X(1e22), X(63e0), X(63e1),    \
        X(63e2), X(63e3), X(63e4), X(63e5), X(63e6), X(63e7), X(63e8)
#define WITH_RECIPROCAL(power) (power), 1 / (power)

#ifdef __CUDA_ARCH__
static __constant__ double scales[] = {SCALES(WITH_RECIPROCAL)};
#else
static const double scales[] __attribute__((unused)) = {SCALES(WITH_RECIPROCAL)};
#endif

CODEC_INLINE double exponent_scale(small_integer exponent)
{
    return scales[2 * exponent];
}

CODEC_INLINE double exponent_reciprocal(small_integer exponent)
{
    return scales[2 * exponent + 1];
}

/* dividend / scale, correctly rounded. The scale is a whole number whose odd part is 5^22 at most. */
CODEC_INLINE double scale_divide(double dividend, double scale, double reciprocal)
{
#if defined(__CUDA_ARCH__) || defined(__FMA__)
    /* The remainder is exact, and the corrected quotient errs by under 2^-52.4 ULP before rounding. A true quotient
     * lies at least 2^-52.1 ULP (half a ULP over 5^22) from any rounding boundary, so this equals the division. */
    double quotient = dividend * reciprocal;
    return fma(fma(-quotient, scale, dividend), reciprocal, quotient);
#else
    (void)reciprocal;
    return dividend / scale;
#endif
}

/* A comparison of finite doubles, and a choice by one bit of a word. A compiler would turn the plain forms into
 * branches, which stop it from vectorising a loop. */
CODEC_INLINE small_integer is_below(double a, double b)
{
    return (small_integer)(double_bits(a - b) >> 63);
}

CODEC_INLINE double bit_select(int64_t word, int bit, double if_set, double if_clear)
{
    uint64_t mask = (uint64_t)((int64_t)((uint64_t)word << (63 - bit)) >> 63);

    return bits_double((double_bits(if_set) & mask) | (double_bits(if_clear) & ~mask));
}

/* These two are for an exponent that varies from row to row. AVX-512 makes the exact products faster than it loads
 * from a table. */
CODEC_INLINE double power_of_ten(small_integer exponent)
{
#if defined(__CUDA_ARCH__) || !defined(__AVX512F__)
    return exponent_scale(exponent);
#else
    return bit_select(exponent, 0, 1e1, 1) * bit_select(exponent, 1, 1e2, 1) *
           (bit_select(exponent, 2, 1e4, 1) * bit_select(exponent, 3, 1e8, 1)) * bit_select(exponent, 4, 1e16, 1);
#endif
}

CODEC_INLINE double power_divide(double dividend, small_integer exponent)
{
#ifdef __CUDA_ARCH__
    return scale_divide(dividend, exponent_scale(exponent), exponent_reciprocal(exponent));
#else
    return dividend / power_of_ten(exponent);
#endif
}

/* The whole part of log10(larger / smaller), or one more, from the binary exponents of two magnitudes. It is then
 * brought within 1 to DECIMAL_MAX_EXPONENT. */
CODEC_INLINE small_integer decades_estimate(double larger, double smaller)
{
    enum { LOG10_OF_2 = 1233, LOG10_SHIFT = 12 };
    small_integer doublings =
        (small_integer)(double_bits(larger) >> 52) - (small_integer)(double_bits(smaller) >> 52) + 1;

    return MAX(MIN(doublings * LOG10_OF_2 >> LOG10_SHIFT, DECIMAL_MAX_EXPONENT), 1);
}

/* The most places at which a magnitude has no more than so many digits, or 0. */
CODEC_INLINE small_integer places_for_digits(double magnitude, uint32_t digits)
{
    double limit = power_of_ten(digits);
    small_integer places = decades_estimate(limit, magnitude);

    return places - 1 + is_below(magnitude * power_of_ten(places), limit);
}

/* The fewest last digits that a magnitude must lose to be below a limit. */
CODEC_INLINE small_integer digits_beyond(double magnitude, double limit)
{
    small_integer digits = decades_estimate(magnitude * 10, limit);

    return digits - is_below(magnitude, limit * power_of_ten(digits - 1));
}

#endif
