/* Writes label sets. */
#include "tools/text/label_set.h"

#include <stdlib.h>

static int compare_names(const void *left, const void *right)
{
    struct slice a = ((const struct label *)left)->name, b = ((const struct label *)right)->name;
    size_t shared = a.length < b.length ? a.length : b.length;
    int order = shared > 0 ? memcmp(a.bytes, b.bytes, shared) : 0;

    return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}

static void add_quoted(struct buffer *out, struct slice text)
{
    buffer_add_byte(out, '"');
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.bytes[i];
        if (byte == '"' || byte == '\\' || byte == '\n')
            buffer_add_byte(out, '\\');
        buffer_add(out, byte == '\n' ? "n" : &byte, 1);
    }
    buffer_add_byte(out, '"');
}

static bool is_identifier(struct slice name)
{
    for (size_t i = 0; i < name.length; i++) {
        int lower = name.bytes[i] | ('a' - 'A');
        if (!(lower >= 'a' && lower <= 'z') && name.bytes[i] != '_' && !(i > 0 && is_digit(name.bytes[i])))
            return false;
    }
    return true;
}

const struct label *label_set_write(struct buffer *out, struct label *labels, size_t count)
{
    const struct label plain = {slice_of(PLAIN_LABEL), {0}}, *last = NULL;
    size_t filled = 0;

    if (count > 1)
        qsort(labels, count, sizeof *labels, compare_names);
    for (size_t i = 0; i < count; i++) {
        if (labels[i].name.length == 0 || (i > 0 && compare_names(&labels[i - 1], &labels[i]) == 0))
            return &labels[i];
        filled += labels[i].value.length > 0;
        last = labels[i].value.length > 0 ? &labels[i] : last;
    }
    /* A value that begins with a brace could read as a set itself. */
    if (filled == 1 && compare_names(last, &plain) == 0 && last->value.bytes[0] != '{') {
        buffer_add(out, last->value.bytes, last->value.length);
        return NULL;
    }
    buffer_add_byte(out, '{');
    for (size_t i = 0; i < count; i++) {
        if (labels[i].value.length == 0)
            continue;
        if (is_identifier(labels[i].name))
            buffer_add(out, labels[i].name.bytes, labels[i].name.length);
        else
            add_quoted(out, labels[i].name);
        buffer_add_byte(out, '=');
        add_quoted(out, labels[i].value);
        if (&labels[i] != last)
            buffer_add_byte(out, ',');
    }
    buffer_add_byte(out, '}');
    return NULL;
}
