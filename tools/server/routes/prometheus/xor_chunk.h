/* Encodes samples as one of Prometheus's XOR chunks: Gorilla's coding, with times in milliseconds. */
#ifndef TOOLS_SERVER_ROUTES_PROMETHEUS_XOR_CHUNK_H
#define TOOLS_SERVER_ROUTES_PROMETHEUS_XOR_CHUNK_H

#include "tools/text/slice.h"

/* As many as Prometheus aims for. A reader that seeks decodes a chunk from its start. */
#define XOR_CHUNK_SAMPLES 120
/* A time takes 68 bits at most, and a value 77. The first two samples' varints and the count fit in what is spare. */
#define XOR_CHUNK_BYTES ((size_t)XOR_CHUNK_SAMPLES * 19)

/* A zeroed one is empty. */
struct xor_chunk {
    unsigned count;
    int64_t first_time, last_time, last_interval;
    uint64_t last_value;
    unsigned leading, width; /* of the bits that were last written for a value; the width is 0 before any */

    uint64_t pending; /* its low bits are not yet in `bytes` */
    unsigned pending_bits;
    size_t length;
    char bytes[XOR_CHUNK_BYTES];
};

/* Times must rise, and the chunk must have room. The value is a double's bits. */
void xor_chunk_add(struct xor_chunk *chunk, int64_t time, uint64_t value);

/* Gives the bytes of a chunk that has samples. They and its times last until the next sample, which begins a new one.
 */
struct slice xor_chunk_end(struct xor_chunk *chunk);

#endif
