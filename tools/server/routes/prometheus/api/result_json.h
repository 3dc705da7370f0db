/* Writes the result of a PromQL query as Prometheus's JSON. */
#ifndef TOOLS_SERVER_ROUTES_PROMETHEUS_API_RESULT_JSON_H
#define TOOLS_SERVER_ROUTES_PROMETHEUS_API_RESULT_JSON_H

#include "tools/server/http/context.h"

#include <tsdb.h>

/* Every answer of the API but an error is this, its data, and one of the two ends. */
#define API_TYPE "application/json"
#define API_SUCCESS "{\"status\":\"success\",\"data\":"
#define API_END "}"
#define API_END_TRUNCATED ",\"warnings\":[\"results truncated due to limit\"]}"

/* Answers with up to `limit` of the cursor's series, and closes it. */
void result_json_send(struct http_context *http, const tsdb_promql_request *request, tsdb_promql_type type,
                      tsdb_cursor *cursor, uint64_t limit);

#endif
