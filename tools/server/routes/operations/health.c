/* /health: whether the server can store writes, in the form that InfluxDB 2's clients read. */
#include "tools/server/ingest/ingest.h"
#include "tools/server/routes/routes.h"
#include "tools/text/escape.h"

void route_health(struct http_context *http)
{
    struct problem cause, message = {"ready for queries and writes"};
    bool passes = ingest_is_healthy(http->services->ingest, &cause);
    struct buffer body = {0};

    if (!passes)
        problem_describe(&message, "writes fail: %s", cause.text);
    buffer_add_text(&body, "{\"name\":\"tsdb\",\"message\":");
    escape_json(&body, slice_of(message.text));
    buffer_add_format(&body, ",\"status\":\"%s\",\"checks\":[],\"version\":\"" TSDB_VERSION "\"}\n",
                      passes ? "pass" : "fail");
    http_add_header(http, "X-Influxdb-Version", INFLUX_VERSION);
    http_respond(http, passes ? HTTP_OK : HTTP_UNAVAILABLE, "application/json", &body);
}
