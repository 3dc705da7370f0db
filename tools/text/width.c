/* Measures and shortens text, whatever the locale. */
#include "tools/text/width.h"

#include "tools/text/escape.h"
#include "tools/text/utf8.h"

#include <utf8proc.h>

#define ELLIPSIS "…"

/* Room for a letter with a few accents. It bounds a name of nothing but accents, which take no columns. */
#define BYTES_PER_COLUMN 8

size_t text_width(struct slice text)
{
    uint32_t character = 0;
    size_t width = 0;

    while (text.length > 0) {
        size_t length = (unsigned char)text.bytes[0] < 0x80 ? 0 : utf8_decode(text, &character);
        width += length > 0 ? (size_t)utf8proc_charwidth((utf8proc_int32_t)character) : 1;
        text = slice_from(text, length > 0 ? length : 1);
    }
    return width;
}

/* The longest start or end of valid UTF-8 that fits. */
static struct slice fitting_part(struct slice text, size_t columns, bool from_end)
{
    struct slice part = {text.bytes, 0};

    for (size_t length = 1; length <= text.length && length <= columns * BYTES_PER_COLUMN; length++) {
        size_t cut = from_end ? text.length - length : length;
        struct slice longer = from_end ? slice_from(text, cut) : (struct slice){text.bytes, cut};
        if (cut < text.length && utf8_continues(text.bytes[cut]))
            continue;
        if (text_width(longer) > columns)
            break;
        part = longer;
    }
    return part;
}

size_t text_add_fitted(struct buffer *out, const char *name, size_t columns)
{
    struct buffer escaped = {0};

    escape_terminal(&escaped, slice_of(name));
    struct slice text = slice_of(buffer_text(&escaped));
    size_t width = text_width(text);
    if (width <= columns && text.length <= columns * BYTES_PER_COLUMN) {
        buffer_add(out, text.bytes, text.length);
    } else if (columns > 0) {
        struct slice start = fitting_part(text, columns / 2, false);
        struct slice end = fitting_part(slice_from(text, start.length), (columns - 1) / 2, true);
        buffer_add(out, start.bytes, start.length);
        buffer_add_text(out, ELLIPSIS);
        buffer_add(out, end.bytes, end.length);
        width = text_width(start) + 1 + text_width(end);
    } else {
        width = 0;
    }
    out->failed |= escaped.failed;
    buffer_free(&escaped);
    return width;
}
