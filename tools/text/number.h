/* Values to and from text, exactly and in any locale. */
#ifndef TOOLS_TEXT_NUMBER_H
#define TOOLS_TEXT_NUMBER_H

#include "tools/text/slice.h"

#include <float.h>
#include <stdint.h>
#include <tsdb.h>

/* The longest text, such as -0.0000012345678901234567, takes 25 bytes and a terminator. */
#define NUMBER_TEXT_BYTES 32
/* An integer of 128 bits takes 40. */
#define EXACT_TEXT_BYTES 48

/* The NaN by which Prometheus marks the end of a series. */
#define STALE_MARKER_BITS UINT64_C(0x7ff0000000000002)

static inline double number_of_bits(uint64_t bits)
{
    double value = 0;

    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline bool is_stale_marker(double value)
{
    uint64_t bits = 0;

    memcpy(&bits, &value, sizeof bits);
    return bits == STALE_MARKER_BITS;
}

/* A value as the library holds it: a double, or a large integer and the double nearest to that. */
struct number {
    double nearest;
    tsdb_integer large; /* 0 if the value is the double */
};

static inline bool integer_is_zero(tsdb_integer integer)
{
    return integer.low == 0 && integer.high == 0;
}

/* One row of a column. `large` may be NULL. */
static inline struct number number_at(const double *doubles, const tsdb_integer *large, size_t row)
{
    return (struct number){doubles[row], large ? large[row] : (tsdb_integer){0}};
}

/* Compares exactly, as == does doubles. */
bool numbers_are_equal(struct number a, struct number b);

enum number_reading {
    NUMBER_OK,
    NUMBER_MALFORMED,
    NUMBER_OUT_OF_RANGE,
    NUMBER_TOO_WIDE /* only where a format demands an integer */
};

/* Reads a decimal number, inf or nan, with an optional sign, that fills the text, as the nearest double. It also reads
 * the NaNs of number_format_exact. */
enum number_reading number_parse(struct slice text, double *value);

/* As number_parse, but digits alone, from -2^63 to 2^64 - 1, are that integer. */
enum number_reading number_parse_exact(struct slice text, struct number *number);

/* Adds up a word whose bytes are from 0 to 9, with the leading digit lowest. */
static inline uint32_t number_of_eight_digits(uint64_t digits)
{
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
    return (uint32_t)(digits * 10000 + (digits >> 32));
}

/* Reads the plain decimals that make up nearly all input, such as -12.5, with `mark` before the fraction. False for any
 * other text, which may still be a number. Eight bytes after the text can be read. */
static inline bool number_parse_plain(struct slice text, char mark, double *value)
{
    static const double powers[] = {1,   1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7, 1e8,
                                    1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16};
    const uint64_t ones = UINT64_MAX / 0xff;
    bool negative = text.bytes[0] == '-';
    size_t length = text.length - negative, places = 0;
    uint64_t whole = 0;

    if (length - 1 < sizeof whole) {
        /* The digits are shifted to the top of a word, and those before the mark are moved up to close its gap. */
        memcpy(&whole, text.bytes + negative, sizeof whole);
        whole = (whole ^ ones * '0') << (64 - 8 * length);
        uint64_t others = (whole | (whole + ones * (0x80 - 10))) & ones * 0x80;
        if (others != 0) {
            unsigned shift = (unsigned)__builtin_ctzll(others) - 7;
            if ((others & (others - 1)) != 0 || (char)(whole >> shift) != (mark ^ '0') || length == 1)
                return false;
            places = 7 - shift / 8;
            whole = (whole & (UINT64_MAX << 8 << shift)) | (whole & ~(UINT64_MAX << shift)) << 8;
        }
        whole = number_of_eight_digits(whole);
    } else if (length - 1 < sizeof powers / sizeof *powers) {
        bool marked = false;
        for (size_t i = negative; i < text.length; i++) {
            if (is_digit(text.bytes[i]))
                whole = whole * 10 + (uint64_t)(text.bytes[i] - '0');
            else if (text.bytes[i] != mark || marked)
                return false;
            places += marked;
            marked |= text.bytes[i] == mark;
        }
        if (whole >> DBL_MANT_DIG != 0)
            return false;
    } else {
        return false;
    }
    /* Both operands are exact, so the quotient is rounded once, and rightly. */
    double magnitude = (double)(int64_t)whole / powers[places];
    *value = negative ? -magnitude : magnitude;
    return true;
}

/* What is wrong with a number, worded to follow the quoted text. NULL if it has a value. */
const char *number_fault(enum number_reading reading);

/* Writes the shortest text that reads back as `value`, and returns its length. Every NaN is "nan". A double beyond
 * 2^53 has an exponent, so that it does not read back as an integer. */
size_t number_format(double value, char text[NUMBER_TEXT_BYTES]);

/* As number_format, but a large integer has all its digits, and a NaN other than the ordinary one shows its 64 bits:
 * nan(0x7ff0000000000002). */
size_t number_format_exact(struct number number, char text[EXACT_TEXT_BYTES]);

size_t integer_format(int64_t integer, char text[NUMBER_TEXT_BYTES]);

/* Reads a whole number that fills the text. One too large for 64 bits reads as UINT64_MAX. */
bool parse_count(struct slice text, uint64_t *count);

#endif
