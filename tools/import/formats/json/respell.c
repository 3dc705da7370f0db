/* Rewrites bare NaNs and infinities, and lone surrogates. */
#include "tools/import/formats/json/respell.h"

/* Returns the length of the NaN or the infinity that the text starts with, or 0. */
static size_t special_length(struct slice text)
{
    static const char *const specials[] = {"NaN", "nan", "Infinity", "Inf", "inf"};
    size_t sign = text.bytes[0] == '-' || text.bytes[0] == '+';

    if (sign == text.length || ((text.bytes[sign] | ' ') != 'n' && (text.bytes[sign] | ' ') != 'i'))
        return 0;
    for (size_t i = 0; i < sizeof specials / sizeof *specials; i++)
        if (slice_starts_with(slice_from(text, sign), specials[i]))
            return sign + strlen(specials[i]);
    return 0;
}

bool specials_quote(struct slice text, bool *in_string, struct buffer *out)
{
    size_t copied = 0;

    out->length = 0;
    for (size_t at = 0; at < text.length; at++) {
        size_t length = *in_string ? 0 : special_length(slice_from(text, at));

        if (length > 0) {
            buffer_add(out, text.bytes + copied, at - copied);
            buffer_add_format(out, "\"%.*s\"", (int)length, text.bytes + at);
            copied = at + length;
            at = copied - 1;
        } else if (text.bytes[at] == '"') {
            *in_string = !*in_string;
        } else if (*in_string && text.bytes[at] == '\\') {
            at++;
        }
    }
    buffer_add(out, text.bytes + copied, text.length - copied);
    return copied > 0 && !out->failed;
}

#define ESCAPE_LENGTH (sizeof "\\ud800" - 1)

/* `digits` are the hexadecimal digits that may follow "\ud". They tell a pair's first half from its second. */
static bool starts_with_surrogate(struct slice text, const char *digits)
{
    return text.length >= ESCAPE_LENGTH && (slice_starts_with(text, "\\ud") || slice_starts_with(text, "\\uD")) &&
           text.bytes[3] != '\0' && strchr(digits, text.bytes[3]);
}

struct slice surrogates_mark(struct slice line, struct buffer *copy)
{
    copy->length = 0;
    for (size_t at = 0; at < line.length; at += 2) {
        const char *backslash = memchr(line.bytes + at, '\\', line.length - at);
        if (!backslash)
            break;
        at = (size_t)(backslash - line.bytes);
        if (!starts_with_surrogate(slice_from(line, at), "89abAB") ||
            starts_with_surrogate(slice_from(line, at + ESCAPE_LENGTH), "cdefCDEF"))
            continue;
        if (copy->length == 0)
            buffer_add(copy, line.bytes, line.length);
        if (copy->length > 0)
            copy->bytes[at + 3] = 'c';
    }
    return copy->length > 0 ? (struct slice){copy->bytes, copy->length} : line;
}
