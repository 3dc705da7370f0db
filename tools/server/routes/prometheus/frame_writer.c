/* A frame is its message's length as a varint, that message's CRC-32C with the highest byte first, and the message.
 *
 *     message  1: series            2: the query's place
 *     series   1: label, repeated   2: chunk, repeated
 *     chunk    1: first time        2: last time          3: encoding   4: bytes
 */
#include "tools/server/routes/prometheus/frame_writer.h"

#include "tools/server/routes/prometheus/protobuf_writer.h"

#include <endian.h>
#include <pthread.h>

/* Prometheus takes frames of up to 50 MB, and takes each for a series of its own. So a series is split only beyond this
 * size, which is at least 1.7 million samples. */
#define FRAME_BYTES ((size_t)32 << 20)

#define ENCODING_XOR 1
#define CASTAGNOLI_REVERSED 0x82f63b78U

static uint32_t crc_table[256];

static void crc_table_fill(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        crc_table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            crc_table[byte] = crc_table[byte] >> 1 ^ (crc_table[byte] & 1 ? CASTAGNOLI_REVERSED : 0);
    }
}

static uint32_t crc_of(const char *bytes, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint32_t crc = UINT32_MAX;

    pthread_once(&once, crc_table_fill);
    for (size_t i = 0; i < length; i++)
        crc = crc >> 8 ^ crc_table[(crc ^ (uint8_t)bytes[i]) & 0xff];
    return ~crc;
}

static void frame_end(struct frame_writer *writer, struct buffer *out)
{
    size_t series = read_response_pack_labels(writer->response, writer->series, NULL) + writer->chunks.length;
    size_t message = field_size(series) + head_size(writer->query);
    char head[VARINT_BYTES_MAX + sizeof(uint32_t)] = "";

    buffer_add(out, head, varint_put(head, message) + sizeof(uint32_t));
    field_begin(out, FIRST_BYTES, series);
    read_response_pack_labels(writer->response, writer->series, out);
    buffer_add(out, writer->chunks.bytes, writer->chunks.length);
    field_begin(out, SECOND_VARINT, writer->query);
    writer->chunks.length = 0;
    if (out->failed)
        return;

    char *start = out->bytes + out->length - message;
    uint32_t crc = htobe32(crc_of(start, message));
    memcpy(start - sizeof crc, &crc, sizeof crc);
}

static void chunk_end(struct frame_writer *writer, struct buffer *out)
{
    struct slice bytes = xor_chunk_end(&writer->chunk);
    uint64_t first = (uint64_t)writer->chunk.first_time, last = (uint64_t)writer->chunk.last_time;
    struct buffer *chunks = &writer->chunks;

    field_begin(chunks, SECOND_BYTES,
                head_size(first) + head_size(last) + head_size(ENCODING_XOR) + field_size(bytes.length));
    field_begin(chunks, FIRST_VARINT, first);
    field_begin(chunks, SECOND_VARINT, last);
    field_begin(chunks, THIRD_VARINT, ENCODING_XOR);
    field_add(chunks, FOURTH_BYTES, bytes);
    out->failed |= chunks->failed;
}

static void waiting_sample_add(struct frame_writer *writer, struct buffer *out)
{
    if (writer->chunk.count == XOR_CHUNK_SAMPLES) {
        chunk_end(writer, out);
        if (writer->chunks.length + XOR_CHUNK_BYTES >= FRAME_BYTES)
            frame_end(writer, out);
    }
    xor_chunk_add(&writer->chunk, writer->millisecond, writer->bits);
}

void frame_writer_add(struct frame_writer *writer, int64_t millisecond, uint64_t bits, struct buffer *out)
{
    if (writer->has_sample && millisecond != writer->millisecond)
        waiting_sample_add(writer, out);
    writer->has_sample = true;
    writer->millisecond = millisecond;
    writer->bits = bits;
}

void frame_writer_end_series(struct frame_writer *writer, struct buffer *out)
{
    if (!writer->has_sample)
        return;
    writer->has_sample = false;
    waiting_sample_add(writer, out);
    chunk_end(writer, out);
    frame_end(writer, out);
}
