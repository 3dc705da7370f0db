/* Bytes that grow as they are added. A zeroed buffer is empty. */
#ifndef TOOLS_TEXT_BUFFER_H
#define TOOLS_TEXT_BUFFER_H

#include "tools/text/slice.h"

struct buffer {
    char *bytes;
    size_t length;
    size_t capacity;
    bool failed; /* an addition was dropped for want of memory; it stays set, so one check serves many additions */
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t length);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_byte(struct buffer *buffer, char byte);

/* The contents as a string, valid until the next addition. It is empty if the buffer has failed. */
const char *buffer_text(struct buffer *buffer);

void buffer_free(struct buffer *buffer);

#endif
