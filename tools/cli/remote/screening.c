/* Escapes text line by line, around the colours of a chart. */
#include "tools/cli/remote/screening.h"

#include "tools/text/escape.h"

/* Longer than any row, with its 16 longest names all spelled out. It bounds the memory that a server can take. */
#define LINE_BYTES_MAX ((size_t)4 << 20)

#define PLAIN_INK "\x1b[0;0m"
#define COLOUR_START "\x1b[0;38;5;"
#define COLOUR_DIGITS_MAX 3

/* The length of the change of ink at the start of the text, or 0. */
static size_t ink_length(struct slice text)
{
    size_t start = strlen(COLOUR_START), end = start;

    if (slice_starts_with(text, PLAIN_INK) || slice_starts_with(text, "\x1b[0;1m") ||
        slice_starts_with(text, "\x1b[0;2m"))
        return strlen(PLAIN_INK);
    if (!slice_starts_with(text, COLOUR_START))
        return 0;
    while (end < text.length && end < start + COLOUR_DIGITS_MAX && is_digit(text.bytes[end]))
        end++;
    return end > start && end < text.length && text.bytes[end] == 'm' ? end + 1 : 0;
}

static void pass(struct screening *screening, size_t length)
{
    struct buffer *pending = &screening->pending;
    struct slice text = {pending->bytes, length};
    size_t start = 0;

    if (length == 0)
        return;
    for (size_t at = 0; at < length; at++) {
        size_t kept = text.bytes[at] == '\n';
        if (text.bytes[at] == '\x1b' && screening->allows_colour && (kept = ink_length(slice_from(text, at))) > 0)
            screening->is_coloured = !slice_starts_with(slice_from(text, at), PLAIN_INK);
        if (kept > 0) {
            escape_terminal(&screening->safe, (struct slice){text.bytes + start, at - start});
            buffer_add(&screening->safe, text.bytes + at, kept);
            start = at + kept;
            at = start - 1;
        }
    }
    escape_terminal(&screening->safe, slice_from(text, start));
    pending->length -= length;
    memmove(pending->bytes, pending->bytes + length, pending->length);
}

void screening_add(struct screening *screening, struct slice text)
{
    struct buffer *pending = &screening->pending;
    const char *line_end = memrchr(text.bytes, '\n', text.length);

    buffer_add(pending, text.bytes, text.length);
    if (pending->failed)
        screening->safe.failed = true;
    else if (line_end)
        pass(screening, pending->length - (size_t)(text.bytes + text.length - line_end - 1));
    else if (pending->length > LINE_BYTES_MAX)
        pass(screening, pending->length);
}

void screening_end(struct screening *screening)
{
    pass(screening, screening->pending.length);
    if (screening->is_coloured)
        buffer_add_text(&screening->safe, PLAIN_INK);
}

void screening_free(struct screening *screening)
{
    buffer_free(&screening->pending);
    buffer_free(&screening->safe);
}
