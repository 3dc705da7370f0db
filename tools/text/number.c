/* Chooses the notation of a value, and notices integers that lose digits. */
#include "tools/text/number.h"

#include "tools/text/charconv.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

/* Every integer of smaller magnitude is a double. */
#define EXACT_INTEGER_LIMIT 0x1p53

/* Between these, plain notation has few enough zeros to count by eye, and no digits beyond a double's precision. */
#define PLAIN_LEAST 1e-6
#define PLAIN_LIMIT 1e16

static bool is_rounded_integer(struct slice text, double value)
{
    char exact[DBL_MAX_10_EXP + 2];

    if (!isfinite(value) || fabs(value) < EXACT_INTEGER_LIMIT)
        return false;
    while (text.bytes[0] == '-' || text.bytes[0] == '0')
        text = slice_from(text, 1);
    for (size_t i = 0; i < text.length; i++)
        if (!is_digit(text.bytes[i]))
            return false;
    (void)snprintf(exact, sizeof exact, "%.0f", fabs(value));
    return !slice_is_word(text, exact);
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
    return is_rounded_integer(text, *value) ? NUMBER_ROUNDED : NUMBER_OK;
}

const char *number_fault(enum number_reading reading)
{
    if (reading == NUMBER_MALFORMED)
        return "is not a number; write one such as -1.5, 2e-3, nan or inf";
    if (reading == NUMBER_OUT_OF_RANGE)
        return "is out of range; a double holds magnitudes from 5e-324 to 1.79e308";
    return NULL;
}

size_t number_format(double value, char text[NUMBER_TEXT_BYTES])
{
    double magnitude = fabs(value);
    bool plain = magnitude == 0 || (magnitude >= PLAIN_LEAST && magnitude < PLAIN_LIMIT);

    /* The sign of a computed NaN differs between processors, so it is not shown. */
    size_t length = charconv_write(text, NUMBER_TEXT_BYTES - 1, isnan(value) ? magnitude : value, !plain);
    text[length] = '\0';
    return length;
}

size_t integer_format(int64_t integer, char text[NUMBER_TEXT_BYTES])
{
    size_t length = charconv_write_integer(text, NUMBER_TEXT_BYTES - 1, integer);

    text[length] = '\0';
    return length;
}
