/* Unsigned LEB128 numbers, for directories and indexes. */
#ifndef CODEC_FORMAT_VARINT_H
#define CODEC_FORMAT_VARINT_H

#include "codec_gpu/runtime/inline.h"

#define VARINT_MAX_BYTES 10

/* Returns the position after the number. */
static inline uint8_t *varint_put(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

struct varint_reader {
    const uint8_t *at;
    const uint8_t *end;
    bool invalid;
};

/* A number that is cut short, too long or above `limit` reads as 0 and marks the reader invalid. */
static inline uint64_t varint_get(struct varint_reader *reader, uint64_t limit)
{
    uint64_t value = 0;

    if (reader->at < reader->end && *reader->at < 0x80 && *reader->at <= limit)
        return *reader->at++;
    if (reader->end - reader->at >= 2 && reader->at[0] >= 0x80 && reader->at[1] < 0x80 &&
        reader->at[0] - 0x80U + reader->at[1] * 0x80U <= limit) {
        reader->at += 2;
        return reader->at[-2] - 0x80U + reader->at[-1] * 0x80U;
    }
    for (unsigned shift = 0; shift < 64 && reader->at < reader->end; shift += 7) {
        uint64_t byte = *reader->at++;
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80) {
            if (value <= limit && (shift < 63 || byte <= 1))
                return value;
            break;
        }
    }
    reader->invalid = true;
    return 0;
}

#endif
