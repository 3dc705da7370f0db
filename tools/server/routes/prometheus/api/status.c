/* The routes that clients probe. tsdb keeps no metadata, exemplars, rules, alerts or targets, so it lists none. */
#include "tools/server/routes/prometheus/api/result_json.h"
#include "tools/server/routes/routes.h"

/* Clients choose their syntax by Prometheus's version. From this one on, names may be any UTF-8. */
#define PROMETHEUS_VERSION "3.0.0"

static void text_send(struct http_context *http, const char *type, const char *text)
{
    struct buffer body = {0};

    buffer_add_text(&body, text);
    http_respond(http, HTTP_OK, type, &body);
}

void prometheus_metadata(struct http_context *http)
{
    text_send(http, API_TYPE, API_SUCCESS "{}" API_END);
}

void prometheus_exemplars(struct http_context *http)
{
    text_send(http, API_TYPE, API_SUCCESS "[]" API_END);
}

void prometheus_rules(struct http_context *http)
{
    text_send(http, API_TYPE, API_SUCCESS "{\"groups\":[]}" API_END);
}

void prometheus_alerts(struct http_context *http)
{
    text_send(http, API_TYPE, API_SUCCESS "{\"alerts\":[]}" API_END);
}

void prometheus_targets(struct http_context *http)
{
    text_send(http, API_TYPE, API_SUCCESS "{\"activeTargets\":[],\"droppedTargets\":[]}" API_END);
}

/* A member `features` would make Grafana take the server for Mimir. */
void prometheus_build_info(struct http_context *http)
{
    text_send(http, API_TYPE,
              API_SUCCESS "{\"version\":\"" PROMETHEUS_VERSION "\",\"revision\":\"tsdb " TSDB_VERSION
                          "\",\"branch\":\"\",\"buildUser\":\"\",\"buildDate\":\"\",\"goVersion\":\"\"}" API_END);
}

void prometheus_ready(struct http_context *http)
{
    text_send(http, "text/plain; charset=utf-8", "tsdb " TSDB_VERSION " is ready.\n");
}
