/* Turns an expression and named options into a PromQL request. */
#ifndef TOOLS_REQUEST_PROMQL_H
#define TOOLS_REQUEST_PROMQL_H

#include "tools/request/values.h"

#define WITH_PROMQL                                                                                                    \
    (WITH(OPTION_AT) | WITH(OPTION_FROM) | WITH(OPTION_TO) | WITH(OPTION_STEP) | WITH(OPTION_LOOKBACK) |               \
     WITH(OPTION_TZ) | WITH(OPTION_LIMIT) | WITH(OPTION_PLOT))

/* A year. The tools end a query through its progress function, as they do any other. */
#define PROMQL_NO_TIMEOUT (INT64_C(365) * DAY_SECONDS * UNIT_S)

/* Rounds the clock's time up to a millisecond, so that a query sees what has just been written. */
static inline int64_t promql_now(int64_t now)
{
    return (now + UNIT_MS - 1) / UNIT_MS * UNIT_MS;
}

/* The text may be NULL, which is an error. */
tool_status promql_read(tsdb_promql_request *request, const char *text, const struct arguments *arguments,
                        struct time_reference reference, const struct channel *channel);

#endif
