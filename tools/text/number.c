/* Chooses the notation of a value, and tells large integers from doubles. */
#include "tools/text/number.h"

#include "tools/text/charconv.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* From here up, plain notation has few enough zeros to count by eye. */
#define PLAIN_LEAST 1e-6

/* Nine digits before the point and six after it make the 15 that a double always keeps. */
#define SHORT_LIMIT 1e9
#define SHORT_SCALE 1000000

/* What "nan" reads as: positive, quiet, and with no payload. */
#define ORDINARY_NAN_BITS UINT64_C(0x7ff8000000000000)
#define NAN_BITS_START "nan(0x"
#define NAN_BITS_DIGITS 16

/* Other programs put other things in the brackets, and those leave the NaN as it is. */
static void nan_read_bits(struct slice text, double *value)
{
    char digits[NAN_BITS_DIGITS + 1] = "";
    double exact = 0;

    if (text.length != strlen(NAN_BITS_START ")") + NAN_BITS_DIGITS || !slice_starts_with(text, NAN_BITS_START))
        return;
    memcpy(digits, text.bytes + strlen(NAN_BITS_START), NAN_BITS_DIGITS);

    uint64_t bits = strtoull(digits, NULL, 16);
    memcpy(&exact, &bits, sizeof exact);
    if (isnan(exact))
        *value = exact;
}

enum number_reading number_parse(struct slice text, double *value)
{
    bool in_range = true;

    if (text.length > 1 && text.bytes[0] == '+' && text.bytes[1] != '-')
        text = slice_from(text, 1);
    if (text.length == 0 || charconv_read(text.bytes, text.length, value, &in_range) != text.length)
        return NUMBER_MALFORMED;
    if (!in_range)
        return NUMBER_OUT_OF_RANGE;
    if (isnan(*value))
        nan_read_bits(text, value);
    return NUMBER_OK;
}

enum number_reading number_parse_exact(struct slice text, struct number *number)
{
    uint64_t magnitude = 0;

    *number = (struct number){0};
    enum number_reading reading = number_parse(text, &number->nearest);
    if (reading != NUMBER_OK || fabs(number->nearest) < (double)TSDB_DOUBLE_INTEGER_MAX)
        return reading;

    bool negative = text.bytes[0] == '-';
    for (size_t i = negative || text.bytes[0] == '+'; i < text.length; i++)
        if (!is_digit(text.bytes[i]) || __builtin_mul_overflow(magnitude, 10U, &magnitude) ||
            __builtin_add_overflow(magnitude, (unsigned)(text.bytes[i] - '0'), &magnitude))
            return NUMBER_OK;
    if (magnitude > TSDB_DOUBLE_INTEGER_MAX && (!negative || magnitude - 1 <= INT64_MAX))
        number->large = negative ? (tsdb_integer){-magnitude, -1} : (tsdb_integer){magnitude, 0};
    return NUMBER_OK;
}

/* A long double holds every double and every 64-bit integer. */
static long double number_widened(struct number number)
{
    _Static_assert(LDBL_MANT_DIG >= 64, "a long double holds 64 bits");
    return integer_is_zero(number.large) ? number.nearest : number.large.high * 0x1p64L + number.large.low;
}

bool numbers_are_equal(struct number a, struct number b)
{
    return number_widened(a) == number_widened(b);
}

const char *number_fault(enum number_reading reading)
{
    if (reading == NUMBER_MALFORMED)
        return "is not a number; write one such as -1.5, 2e-3, nan or inf";
    if (reading == NUMBER_OUT_OF_RANGE)
        return "is out of range; a double holds magnitudes from 5e-324 to 1.79e308";
    if (reading == NUMBER_TOO_WIDE)
        return "is out of range; an integer has 64 bits, so write a larger number without its suffix";
    return NULL;
}

/* Most readings have few decimals. No two decimals of up to 15 digits read as the same double, so one that reads back
 * is the shortest. Returns 0 for any other value. */
static size_t short_decimal_format(double value, char text[NUMBER_TEXT_BYTES])
{
    double magnitude = fabs(value);
    if (!(magnitude < SHORT_LIMIT))
        return 0;

    int64_t scaled = (int64_t)(magnitude * SHORT_SCALE + 0.5); /* NOLINT(bugprone-incorrect-roundings): checked next */
    if ((double)scaled / SHORT_SCALE != magnitude)
        return 0;

    size_t length = signbit(value) != 0;
    uint32_t fraction = (uint32_t)(scaled % SHORT_SCALE);
    text[0] = '-';
    length += charconv_write_integer(text + length, NUMBER_TEXT_BYTES - 1 - length, scaled / SHORT_SCALE);
    if (fraction != 0)
        text[length++] = '.';
    for (; fraction != 0; fraction = fraction * 10 % SHORT_SCALE)
        text[length++] = (char)('0' + fraction * 10 / SHORT_SCALE);
    return length;
}

size_t number_format(double value, char text[NUMBER_TEXT_BYTES])
{
    double magnitude = fabs(value);
    bool plain = magnitude == 0 || (magnitude >= PLAIN_LEAST && magnitude <= (double)TSDB_DOUBLE_INTEGER_MAX);
    size_t length = short_decimal_format(value, text);

    /* The sign of a computed NaN differs between processors, so it is not shown. */
    if (length == 0)
        length = charconv_write(text, NUMBER_TEXT_BYTES - 1, isnan(value) ? magnitude : value, !plain);
    text[length] = '\0';
    return length;
}

size_t number_format_exact(struct number number, char text[EXACT_TEXT_BYTES])
{
    uint64_t bits = 0;

    if (!integer_is_zero(number.large)) {
        size_t length = charconv_write_wide(text, EXACT_TEXT_BYTES - 1, number.large.high, number.large.low);
        text[length] = '\0';
        return length;
    }
    memcpy(&bits, &number.nearest, sizeof bits);
    if (!isnan(number.nearest) || bits == ORDINARY_NAN_BITS)
        return number_format(number.nearest, text);
    return (size_t)snprintf(text, NUMBER_TEXT_BYTES, NAN_BITS_START "%" PRIx64 ")", bits);
}

size_t integer_format(int64_t integer, char text[NUMBER_TEXT_BYTES])
{
    size_t length = charconv_write_integer(text, NUMBER_TEXT_BYTES - 1, integer);

    text[length] = '\0';
    return length;
}

bool parse_count(struct slice text, uint64_t *count)
{
    *count = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (!is_digit(text.bytes[i]))
            return false;
        *count = *count < UINT64_MAX / 10 ? *count * 10 + (uint64_t)(text.bytes[i] - '0') : UINT64_MAX;
    }
    return text.length > 0;
}
