/* The Snappy block around each of Prometheus's messages. */
#ifndef TOOLS_SERVER_ROUTES_PROMETHEUS_SNAPPY_BODY_H
#define TOOLS_SERVER_ROUTES_PROMETHEUS_SNAPPY_BODY_H

#include "tools/server/routes/prometheus/arena.h"

/* Prometheus's times are in milliseconds. */
#define NANOSECONDS_PER_MILLISECOND INT64_C(1000000)

static inline int64_t millisecond_of(int64_t time)
{
    return time / NANOSECONDS_PER_MILLISECOND - (time % NANOSECONDS_PER_MILLISECOND < 0);
}

/* Decompresses the request's body and unpacks it, as arena_unpack does. */
void *snappy_body_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type);

/* Answers with the message, or with why it cannot. */
void snappy_body_send(struct memory_budget *budget, struct slice message);

#endif
