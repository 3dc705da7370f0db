/* Values to and from text, exactly and in any locale. */
#ifndef TOOLS_TEXT_NUMBER_H
#define TOOLS_TEXT_NUMBER_H

#include "tools/text/slice.h"

#include <stdint.h>

/* The longest text, such as -0.0000012345678901234567, takes 25 bytes and a terminator. */
#define NUMBER_TEXT_BYTES 32

enum number_reading {
    NUMBER_OK,
    NUMBER_ROUNDED, /* an integer that no double equals; the value is the nearest */
    NUMBER_MALFORMED,
    NUMBER_OUT_OF_RANGE
};

/* Reads a decimal number, inf or nan, with an optional sign, that fills the text. */
enum number_reading number_parse(struct slice text, double *value);

/* What is wrong with a number, worded to follow the quoted text. NULL if it has a value. */
const char *number_fault(enum number_reading reading);

/* Writes the shortest text that reads back as `value`, and returns its length. Every NaN is "nan". */
size_t number_format(double value, char text[NUMBER_TEXT_BYTES]);

size_t integer_format(int64_t integer, char text[NUMBER_TEXT_BYTES]);

#endif
