/* Finds the place from the error's own words, which are all that a server sends. */
#include "tools/cli/invocation/caret.h"

#include "tools/text/escape.h"
#include "tools/text/scan.h"
#include "tools/text/utf8.h"
#include "tools/text/width.h"

#include <stdio.h>

/* The bytes that are shown of a long line, so that it does not wrap and leave the caret under another part. */
#define BEFORE_BYTES 44
#define SHOWN_BYTES 70
#define CUT_MARK "..."

/* Moves an offset back to the start of its character. */
static size_t character_start(struct slice line, size_t offset)
{
    while (offset > 0 && offset < line.length && utf8_continues(line.bytes[offset]))
        offset--;
    return offset < line.length ? offset : line.length;
}

void caret_print(const char *text, const char *error)
{
    struct slice words = slice_of(error);
    struct decimal number, column;

    if (!take_whole(&words, &number) || !take(&words, ':') || !take_whole(&words, &column) || !take_text(&words, ": "))
        return;
    for (uint64_t i = 1; i < number.whole && strchr(text, '\n'); i++)
        text = strchr(text, '\n') + 1;

    const struct slice line = {text, strcspn(text, "\n")};
    size_t place = 0;
    for (uint64_t characters = 0; place < line.length; place++)
        if (!utf8_continues(text[place]) && ++characters >= column.whole)
            break;

    size_t first = line.length > SHOWN_BYTES && place > BEFORE_BYTES ? character_start(line, place - BEFORE_BYTES) : 0;
    size_t end = character_start(line, first + SHOWN_BYTES);
    struct buffer shown = {0};

    buffer_add_text(&shown, first > 0 ? CUT_MARK : "");
    escape_terminal(&shown, (struct slice){text + first, place - first});

    int indent = (int)text_width(slice_of(buffer_text(&shown)));
    escape_terminal(&shown, (struct slice){text + place, end - place});
    (void)fprintf(stderr, "  %s%s\n  %*s^\n", buffer_text(&shown), end < line.length ? CUT_MARK : "", indent, "");
    buffer_free(&shown);
}
