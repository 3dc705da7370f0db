/* Holds a request's memory in steps, up to its share. */
#include "tools/server/prometheus/allowance.h"

/* Spares a call on the server's shared count for each series. */
#define STEP_BYTES ((size_t)64 << 10)

bool allowance_take(struct allowance *allowance, size_t bytes)
{
    /* The other half is for its body, and for other requests. */
    size_t share = allowance->exchange->limits->held_bytes / 2;

    if (allowance->refused)
        return false;
    if (bytes > share - allowance->taken) {
        exchange_refuse(allowance->exchange, HTTP_TOO_LARGE, "this request needs more than %zu bytes of memory; %s",
                        share, allowance->remedy);
        allowance->refused = true;
        return false;
    }
    allowance->taken += bytes;
    if (allowance->taken > allowance->held) {
        size_t step = allowance->taken - allowance->held + STEP_BYTES;
        allowance->refused = !exchange_hold(allowance->exchange, step);
        allowance->held += step;
    }
    return !allowance->refused;
}

bool allowance_fail(struct allowance *allowance)
{
    if (!allowance->refused)
        exchange_refuse(allowance->exchange, HTTP_UNAVAILABLE, "the server is out of memory");
    allowance->refused = true;
    return false;
}
