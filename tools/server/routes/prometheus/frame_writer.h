/* Writes series as the frames of a streamed answer to a remote read. */
#ifndef TOOLS_SERVER_ROUTES_PROMETHEUS_FRAME_WRITER_H
#define TOOLS_SERVER_ROUTES_PROMETHEUS_FRAME_WRITER_H

#include "tools/server/routes/prometheus/read_response.h"
#include "tools/server/routes/prometheus/xor_chunk.h"

/* Set the response and zero the rest. Set the query and the series before a series' first sample. A want of memory is
 * noted in `out`. */
struct frame_writer {
    const struct read_response *response;
    size_t query; /* its place in the request */
    const struct read_series *series;

    struct buffer chunks; /* of the current frame */
    struct xor_chunk chunk;
    bool has_sample; /* that waits, since a later one may have the same time */
    int64_t millisecond;
    uint64_t bits;
};

/* Times must not fall, and of equal ones the last is kept. */
void frame_writer_add(struct frame_writer *writer, int64_t millisecond, uint64_t bits, struct buffer *out);

/* A series without samples gets no frame. */
void frame_writer_end_series(struct frame_writer *writer, struct buffer *out);

#endif
