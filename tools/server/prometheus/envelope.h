/* The Snappy block around each of Prometheus's messages. */
#ifndef TOOLS_SERVER_PROMETHEUS_ENVELOPE_H
#define TOOLS_SERVER_PROMETHEUS_ENVELOPE_H

#include "tools/server/prometheus/arena.h"

/* Prometheus's times are in milliseconds. */
#define NANOSECONDS_PER_MILLISECOND INT64_C(1000000)

/* Decompresses the request's body and unpacks it, as arena_unpack does. */
void *envelope_open(struct arena *arena, const ProtobufCMessageDescriptor *type);

/* Answers with the message, or with why it cannot. */
void envelope_send(struct allowance *allowance, struct slice message);

#endif
