/* Reads the words and quoted strings of a label set, a list of matchers or keys, or PromQL, and reports errors by their
 * column. */
#ifndef ENGINE_INDEX_SCANNER_H
#define ENGINE_INDEX_SCANNER_H

#include "engine/core/status.h"

struct scanner {
    const char *what; /* names the text in messages */
    const char *start;
    const char *at;
    char *out; /* where the next word or string goes */

    /* For PromQL, which has comments from a # to the end of the line, and its own form of messages. */
    bool has_comments;
    tsdb_status (*report)(const struct scanner *scanner, const char *problem);
    void *context;
};

/* The bytes that the words and strings of a text need. No escape is shorter than what it stands for, and each word
 * gains a terminator. */
static inline size_t scanner_room(size_t length)
{
    return 2 * (length + 1);
}

/* Checks that the text is UTF-8. `storage` has that room, or is NULL if there was no memory for it. */
tsdb_status scanner_start(struct scanner *scanner, const char *what, const char *text, char *storage);

/* Skips spaces, and gives the character after them. */
char scanner_peek(struct scanner *scanner);

/* Skips spaces, and then `token` if it is next. */
bool scanner_take(struct scanner *scanner, const char *token);

bool scanner_at_string(struct scanner *scanner);

/* Reads a string in double, single or back quotes. The first two have Go's escapes, as in PromQL. */
tsdb_status scanner_string(struct scanner *scanner, const char **text);

/* The same for a label's name, which cannot be empty. */
tsdb_status scanner_quoted_label(struct scanner *scanner, const char **label);

/* Reads a label's name, with or without quotes. */
tsdb_status scanner_label(struct scanner *scanner, const char **label);

/* Reads the next `length` bytes as they are. */
const char *scanner_word(struct scanner *scanner, size_t length);

/* Fails with the column, counted in characters from 1, of the place that the scanner has reached. */
tsdb_status scanner_fail(const struct scanner *scanner, const char *problem);

#endif
