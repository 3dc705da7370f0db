/* What marks a file as a wide table that export wrote, so that import reads the same points back. */
#ifndef TOOLS_TEXT_WIDE_EXPORT_H
#define TOOLS_TEXT_WIDE_EXPORT_H

#include "tools/text/buffer.h"

/* The name of the second column, and how each of its cells begins, as in UTC+01:00. */
#define EXPORT_OFFSET_COLUMN "utc_offset"
#define EXPORT_OFFSET_START "UTC"
#define EXPORT_HEADER_START "time," EXPORT_OFFSET_COLUMN ","

/* Stands between a tag and a metric in a column's name. See TSDB_READ_WIDE. */
#define WIDE_SEPARATOR "::"

/* The length of a name up to its first separator outside quotes. */
static inline size_t wide_name_part_length(struct slice name)
{
    const bool is_quoted = slice_starts_with(name, "\"");
    size_t at = 0;

    for (bool is_open = false;
         at < name.length && (is_open || !slice_starts_with(slice_from(name, at), WIDE_SEPARATOR)); at++)
        is_open ^= is_quoted && name.bytes[at] == '"';
    return at;
}

static inline bool wide_name_has_tag(struct slice name)
{
    const size_t length = wide_name_part_length(name);

    return length > 0 && length + strlen(WIDE_SEPARATOR) < name.length;
}

/* Gives a part of a name without its quotes, which it may write into the buffer. */
static inline struct slice wide_name_unquote(struct slice part, struct buffer *text)
{
    if (part.length < 2 || part.bytes[0] != '"' || part.bytes[part.length - 1] != '"')
        return part;
    text->length = 0;
    for (size_t at = 1; at + 1 < part.length; at += 1 + (part.bytes[at] == '"'))
        buffer_add_byte(text, part.bytes[at]);
    return (struct slice){buffer_text(text), text->length};
}

#endif
