/* Grows a buffer by doubling. */
#include "tools/text/buffer.h"

#include <stdint.h>
#include <stdlib.h>

/* Most messages and names fit without a second allocation. */
#define FIRST_CAPACITY 256

/* Always keeps one spare byte, for the terminator of buffer_text. */
static bool reserve(struct buffer *buffer, size_t extra)
{
    if (extra < buffer->capacity - buffer->length)
        return true;

    size_t capacity = FIRST_CAPACITY + 2 * (buffer->length + extra);
    char *bytes = extra < SIZE_MAX / 4 ? realloc(buffer->bytes, capacity) : NULL;
    if (!bytes) {
        buffer->failed = true;
        return false;
    }
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return true;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t length)
{
    if (length > 0 && reserve(buffer, length)) {
        memcpy(buffer->bytes + buffer->length, bytes, length);
        buffer->length += length;
    }
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_add_byte(struct buffer *buffer, char byte)
{
    if (reserve(buffer, 1))
        buffer->bytes[buffer->length++] = byte;
}

const char *buffer_text(struct buffer *buffer)
{
    if (buffer->failed || !buffer->bytes)
        return "";
    buffer->bytes[buffer->length] = '\0';
    return buffer->bytes;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
