/* Reads and writes UTF-8, whatever the locale. */
#ifndef ENGINE_UTIL_UTF8_H
#define ENGINE_UTIL_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline bool utf8_continues(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static inline bool utf8_is_character(uint64_t point)
{
    return point <= 0x10ffff && (point < 0xd800 || point > 0xdfff);
}

/* Gives the character that starts a terminated string and returns its length, or 0 if it is malformed. */
static inline size_t utf8_get(const char *text, uint32_t *point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = 0;

    *point = (unsigned char)text[0];
    if (*point < 0x80)
        return 1;
    while (*point & 0x80U >> length)
        length++;
    if (length < 2 || length > 4)
        return 0;
    *point &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if (!utf8_continues(text[i]))
            return 0;
        *point = *point << 6 | ((unsigned char)text[i] & 0x3f);
    }
    return *point >= least[length] && utf8_is_character(*point) ? length : 0;
}

/* Writes a character, and returns its length. */
static inline size_t utf8_put(uint32_t point, char *out)
{
    static const uint8_t marks[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t length = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;

    for (size_t i = length - 1; i > 0; i--, point >>= 6)
        out[i] = (char)(0x80 | (point & 0x3f));
    out[0] = (char)(marks[length] | point);
    return length;
}

/* The length of the ASCII at the start of a text, rounded down to whole words. */
static inline size_t utf8_ascii_span(const char *text, size_t length)
{
    size_t span = 0;

    for (uint64_t word; span + sizeof word <= length; span += sizeof word) {
        memcpy(&word, text + span, sizeof word);
        if (word & 0x8080808080808080)
            break;
    }
    return span;
}

/* The bytes before a string's terminator or its first malformed character. */
static inline size_t utf8_valid_length(const char *text)
{
    size_t length = utf8_ascii_span(text, strlen(text)), step = 1;
    uint32_t point;

    while (step > 0 && text[length] != '\0') {
        step = utf8_get(text + length, &point);
        length += step;
    }
    return length;
}

#endif
