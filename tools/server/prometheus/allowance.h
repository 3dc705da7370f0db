/* Counts the memory that one request takes. Here and in the files around, a call that returns false has answered. */
#ifndef TOOLS_SERVER_PROMETHEUS_ALLOWANCE_H
#define TOOLS_SERVER_PROMETHEUS_ALLOWANCE_H

#include "tools/server/exchange.h"

struct allowance {
    struct exchange *exchange;
    const char *remedy; /* for a request that needs too much */
    size_t taken, held;
    bool refused;
};

/* A request that would not fit in an idle server gets 413, since its client would repeat it for ever after a 503. */
bool allowance_take(struct allowance *allowance, size_t bytes);

/* Answers that the host has no memory, and returns false. */
bool allowance_fail(struct allowance *allowance);

#endif
