/* Checks a body's encoding and size before it decompresses it, and compresses answers. */
#include "tools/server/prometheus/envelope.h"

#include <snappy-c.h>
#include <stdlib.h>

/* Snappy's densest element is a copy of 64 bytes, which takes 3. */
#define EXPANSION_MAX 22

static bool refuse_block(struct exchange *exchange)
{
    exchange_refuse(exchange, HTTP_BAD_REQUEST, "the body is not a block of Snappy; the framed format is not taken");
    return false;
}

static bool measure(struct exchange *exchange, size_t *length)
{
    const char *encoding = exchange_header(exchange, "Content-Encoding");

    if (encoding && !slice_is_word(slice_trim(slice_of(encoding)), "snappy")) {
        exchange_refuse(exchange, HTTP_WRONG_TYPE, "this path takes only Content-Encoding: snappy");
        return false;
    }
    if (snappy_uncompressed_length(exchange->body.bytes, exchange->body.length, length) != SNAPPY_OK)
        return refuse_block(exchange);
    if (*length > exchange->limits->plain_bytes) {
        exchange_refuse(exchange, HTTP_TOO_LARGE,
                        "the body decompresses to %zu bytes, and the limit is %zu; send less at a time", *length,
                        exchange->limits->plain_bytes);
        return false;
    }
    return *length / EXPANSION_MAX <= exchange->body.length || refuse_block(exchange);
}

void *envelope_open(struct arena *arena, const ProtobufCMessageDescriptor *type)
{
    struct exchange *exchange = arena->allowance->exchange;
    void *message = NULL;
    size_t length = 0;

    if (!measure(exchange, &length) || !allowance_take(arena->allowance, length))
        return NULL;

    char *plain = malloc(length + 1);
    if (!plain)
        allowance_fail(arena->allowance);
    else if (snappy_uncompress(exchange->body.bytes, exchange->body.length, plain, &length) != SNAPPY_OK)
        refuse_block(exchange);
    else
        message = arena_unpack(arena, type, (struct slice){plain, length});
    free(plain);
    return message;
}

void envelope_send(struct allowance *allowance, struct slice message)
{
    struct buffer block = {0};
    size_t length = snappy_max_compressed_length(message.length);

    if (buffer_reserve(&block, length) &&
        snappy_compress(message.bytes, message.length, block.bytes, &length) == SNAPPY_OK) {
        block.length = length;
        exchange_add_header(allowance->exchange, "Content-Encoding", "snappy");
        exchange_answer(allowance->exchange, HTTP_OK, "application/x-protobuf", &block);
    } else {
        allowance_fail(allowance);
    }
    buffer_free(&block);
}
