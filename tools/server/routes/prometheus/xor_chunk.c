/* A chunk is its count in 16 bits, and then a stream of bits, highest first.
 *
 *     time    the first as a zigzag varint, the second as a varint of its interval, and the others as the change of
 *             the interval: 0 for none, or 10, 110, 1110 or 1111 and then 14, 17, 20 or 64 bits
 *     value   the first in 64 bits, and the others as the XOR with the one before: 0 for none, 10 and the bits at the
 *             same places as last time, or 11, the leading zeros in 5 bits, the width in 6, and the bits
 */
#include "tools/server/routes/prometheus/xor_chunk.h"

#include "tools/server/routes/prometheus/protobuf_writer.h"

#define COUNT_BITS 16
#define LEADING_BITS 5
#define WIDTH_BITS 6

/* Takes up to 32 bits, so that they fit beside those that are pending. */
static void short_put(struct xor_chunk *chunk, uint64_t bits, unsigned count)
{
    chunk->pending = chunk->pending << count | (bits & ((UINT64_C(1) << count) - 1));
    for (chunk->pending_bits += count; chunk->pending_bits >= 8; chunk->pending_bits -= 8)
        chunk->bytes[chunk->length++] = (char)(chunk->pending >> (chunk->pending_bits - 8));
}

static void bits_put(struct xor_chunk *chunk, uint64_t bits, unsigned count)
{
    if (count > 32)
        short_put(chunk, bits >> 32, count - 32);
    short_put(chunk, bits, count > 32 ? 32 : count);
}

static void interval_change_put(struct xor_chunk *chunk, int64_t change)
{
    static const unsigned widths[] = {14, 17, 20};

    short_put(chunk, change != 0, 1);
    for (size_t i = 0; change != 0 && i < sizeof widths / sizeof *widths; i++) {
        /* Unlike two's complement, a width holds its positive limit and not its negative one. */
        int64_t limit = INT64_C(1) << (widths[i] - 1);
        bool fits = change > -limit && change <= limit;
        short_put(chunk, !fits, 1);
        if (fits) {
            short_put(chunk, (uint64_t)change, widths[i]);
            return;
        }
    }
    if (change != 0)
        bits_put(chunk, (uint64_t)change, 64);
}

static void difference_put(struct xor_chunk *chunk, uint64_t difference)
{
    short_put(chunk, difference != 0, 1);
    if (difference == 0)
        return;

    unsigned leading = (unsigned)__builtin_clzll(difference), end = 64 - (unsigned)__builtin_ctzll(difference);
    bool fits = leading >= chunk->leading && end <= chunk->leading + chunk->width;
    short_put(chunk, !fits, 1);
    if (!fits) {
        chunk->leading = leading < 1U << LEADING_BITS ? leading : (1U << LEADING_BITS) - 1;
        chunk->width = end - chunk->leading;
        short_put(chunk, chunk->leading, LEADING_BITS);
        short_put(chunk, chunk->width, WIDTH_BITS); /* 64 is written as 0 */
    }
    bits_put(chunk, difference >> (64 - chunk->leading - chunk->width), chunk->width);
}

void xor_chunk_add(struct xor_chunk *chunk, int64_t time, uint64_t value)
{
    int64_t interval = time - chunk->last_time;

    /* Both varints start at a byte. */
    if (chunk->count == 0) {
        chunk->first_time = time;
        chunk->leading = chunk->width = 0;
        chunk->length = COUNT_BITS / 8;
        chunk->length += varint_put(chunk->bytes + chunk->length, (uint64_t)time << 1 ^ (uint64_t)(time >> 63));
        bits_put(chunk, value, 64);
    } else {
        if (chunk->count == 1)
            chunk->length += varint_put(chunk->bytes + chunk->length, (uint64_t)interval);
        else
            interval_change_put(chunk, interval - chunk->last_interval);
        difference_put(chunk, value ^ chunk->last_value);
    }
    chunk->count++;
    chunk->last_time = time;
    chunk->last_interval = interval;
    chunk->last_value = value;
}

struct slice xor_chunk_end(struct xor_chunk *chunk)
{
    short_put(chunk, 0, (8 - chunk->pending_bits) % 8);
    chunk->bytes[0] = (char)(chunk->count >> 8);
    chunk->bytes[1] = (char)chunk->count;
    chunk->count = 0;
    return (struct slice){chunk->bytes, chunk->length};
}
