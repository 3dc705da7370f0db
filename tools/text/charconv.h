/* C entry points to the C++ library's exact conversions of numbers, which ignore the locale. */
#ifndef TOOLS_TEXT_CHARCONV_H
#define TOOLS_TEXT_CHARCONV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Returns how many bytes make up the number at the start of the text: 0 if there is none. */
size_t charconv_read(const char *text, size_t length, double *value, bool *in_range);

/* Writes the fewest digits that read back as `value`, with no terminator, and returns the length. */
size_t charconv_write(char *text, size_t capacity, double value, bool with_exponent);
size_t charconv_write_integer(char *text, size_t capacity, int64_t integer);

/* Likewise writes the integer high * 2^64 + low. */
size_t charconv_write_wide(char *text, size_t capacity, int64_t high, uint64_t low);

#ifdef __cplusplus
}
#endif

#endif
