/* Writes the fields of Protocol Buffers. */
#ifndef TOOLS_SERVER_ROUTES_PROMETHEUS_PROTOBUF_WRITER_H
#define TOOLS_SERVER_ROUTES_PROMETHEUS_PROTOBUF_WRITER_H

#include "tools/text/buffer.h"

/* A field's key is its number times 8, plus its wire type. */
enum key {
    FIRST_VARINT = 1 * 8,
    FIRST_DOUBLE = 1 * 8 + 1,
    FIRST_BYTES = 1 * 8 + 2,
    SECOND_VARINT = 2 * 8,
    SECOND_BYTES = 2 * 8 + 2,
    THIRD_VARINT = 3 * 8,
    FOURTH_BYTES = 4 * 8 + 2
};

#define VARINT_BYTES_MAX 10

static inline size_t varint_put(char *out, uint64_t number)
{
    size_t length = 0;

    for (; number >= 0x80; number >>= 7)
        out[length++] = (char)(number | 0x80);
    out[length] = (char)number;
    return length + 1;
}

/* Of a key and a number. */
static inline size_t head_size(uint64_t number)
{
    char digits[VARINT_BYTES_MAX];

    return 1 + varint_put(digits, number);
}

/* With its key and its length. */
static inline size_t field_size(size_t content)
{
    return head_size(content) + content;
}

/* Adds a key and a number, which is a varint's value, or the length of the bytes that follow. */
static inline void field_begin(struct buffer *out, enum key key, uint64_t number)
{
    char head[1 + VARINT_BYTES_MAX] = {(char)key};

    buffer_add(out, head, 1 + varint_put(head + 1, number));
}

static inline void field_add(struct buffer *out, enum key key, struct slice content)
{
    field_begin(out, key, content.length);
    buffer_add(out, content.bytes, content.length);
}

#endif
