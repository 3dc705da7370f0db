/* The library's UTF-8 decoder, for slices, which have no terminator. */
#ifndef TOOLS_TEXT_UTF8_H
#define TOOLS_TEXT_UTF8_H

#include "engine/util/utf8.h"
#include "tools/text/slice.h"

#define UTF8_BYTES_MAX 4
#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Decodes the first character of a text that is not empty, and returns its length. If the bytes are not UTF-8, it
 * returns 0 and gives the first byte as the character. */
static inline size_t utf8_decode(struct slice text, uint32_t *character)
{
    char end[UTF8_BYTES_MAX] = "";
    bool may_overrun = text.length < UTF8_BYTES_MAX && (unsigned char)text.bytes[0] >= 0x80;
    size_t length = utf8_get(may_overrun ? memcpy(end, text.bytes, text.length) : text.bytes, character);

    if (length == 0)
        *character = (unsigned char)text.bytes[0];
    return length;
}

static inline bool utf8_is_valid(struct slice text)
{
    text = slice_from(text, utf8_ascii_span(text.bytes, text.length));
    for (size_t length = 0; text.length > 0; text = slice_from(text, length))
        if ((length = utf8_decode(text, &(uint32_t){0})) == 0)
            return false;
    return true;
}

#endif
