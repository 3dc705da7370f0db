/* A run of bytes that somebody else owns, with no terminator. */
#ifndef TOOLS_TEXT_SLICE_H
#define TOOLS_TEXT_SLICE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

struct slice {
    const char *bytes;
    size_t length;
};

static inline struct slice slice_of(const char *text)
{
    return (struct slice){text, strlen(text)};
}

/* The bytes from `offset` on, which must not be past the end. */
static inline struct slice slice_from(struct slice text, size_t offset)
{
    return (struct slice){text.bytes + offset, text.length - offset};
}

static inline bool slices_are_equal(struct slice one, struct slice other)
{
    return one.length == other.length && (one.length == 0 || memcmp(one.bytes, other.bytes, one.length) == 0);
}

static inline bool slice_starts_with(struct slice text, const char *prefix)
{
    return text.length >= strlen(prefix) && memcmp(text.bytes, prefix, strlen(prefix)) == 0;
}

/* Whether the text is `word`, in any letter case. */
static inline bool slice_is_word(struct slice text, const char *word)
{
    return text.length == strlen(word) && strncasecmp(text.bytes, word, text.length) == 0;
}

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static inline struct slice slice_trim(struct slice text)
{
    while (text.length > 0 && is_blank(text.bytes[0]))
        text = slice_from(text, 1);
    while (text.length > 0 && is_blank(text.bytes[text.length - 1]))
        text.length--;
    return text;
}

/* The ending of a noun that follows this count. */
static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Orders texts bytewise, as strcmp does. */
static inline int slices_compare(struct slice a, struct slice b)
{
    size_t shared = a.length < b.length ? a.length : b.length;
    int order = shared > 0 ? memcmp(a.bytes, b.bytes, shared) : 0;

    return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}

#endif
