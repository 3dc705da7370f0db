/* Reads the parameters of Prometheus's HTTP API. Each call leaves its output as it is if the parameter is missing or
 * empty, and answers 400 before it returns false. */
#ifndef TOOLS_SERVER_ROUTES_PROMETHEUS_API_PARAMETERS_H
#define TOOLS_SERVER_ROUTES_PROMETHEUS_API_PARAMETERS_H

#include "tools/server/http/context.h"

/* Refuses a parameter that is missing or empty. */
bool api_require(struct http_context *http, const char *name);

/* Reads Unix seconds or RFC 3339, as a whole millisecond. With `clamps`, a time outside tsdb's range is the least or
 * the greatest int64_t. */
bool api_read_time(struct http_context *http, const char *name, bool clamps, int64_t *time);

/* Reads seconds, or a duration such as 1h30m. */
bool api_read_duration(struct http_context *http, const char *name, int64_t *duration);

/* Applies `timeout` to the request, and reads `limit`. Without a limit, or with 0, that is UINT64_MAX. */
bool api_read_limits(struct http_context *http, uint64_t *limit);

/* Adds the label's name that the path holds, with any U__ escaping undone. */
bool api_read_label_name(struct http_context *http, struct buffer *name);

#endif
