/* Answers a remote read with the type STREAMED_XOR_CHUNKS, in memory that does not grow with its samples. */
#ifndef TOOLS_SERVER_ROUTES_PROMETHEUS_READ_STREAM_H
#define TOOLS_SERVER_ROUTES_PROMETHEUS_READ_STREAM_H

#include "tools/server/routes/prometheus/read_query.h"

/* Takes over the reading, whose arena holds the request. */
void read_stream_send(struct remote_read *reading, const Wire__Read *request);

#endif
