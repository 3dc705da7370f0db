/* The routes that evaluate PromQL: query and query_range. */
#include "tools/request/promql.h"
#include "tools/server/routes/prometheus/api/parameters.h"
#include "tools/server/routes/prometheus/api/result_json.h"
#include "tools/server/routes/prometheus/library_calls.h"
#include "tools/server/routes/routes.h"
#include "tools/text/clock.h"
#include "tools/text/scan.h"

/* Prometheus's limit, which Grafana keeps to when it chooses a step. */
#define STEPS_MAX 11000

/* After a restart, vmalert asks in MetricsQL for default_rollup(ALERTS_FOR_STATE{...}[3600s]), whatever its data
 * source. In PromQL that is the selector with the window as its lookback, so that a stale marker still ends an alert.
 */
static void alert_state_translate(tsdb_promql_request *request, struct buffer *selector)
{
    struct slice text = slice_of(request->text);
    const char *window = strrchr(request->text, '[');
    size_t length = window ? strcspn(window, "]") : 0;

    if (!window || !take_text(&text, "default_rollup(") || !slice_starts_with(text, "ALERTS_FOR_STATE{") ||
        strcmp(window + length, "])") != 0 ||
        !duration_parse((struct slice){window + 1, length - 1}, &request->lookback))
        return;
    buffer_add(selector, text.bytes, (size_t)(window - text.bytes));
    request->text = buffer_text(selector);
}

/* Takes a request that has its times. */
static void evaluate(struct http_context *http, tsdb_promql_request request)
{
    tsdb_promql_type type = TSDB_PROMQL_VECTOR;
    tsdb_cursor *cursor = NULL;
    struct buffer selector = {0};
    uint64_t limit = 0;

    if (!api_require(http, "query") || !api_read_limits(http, &limit) ||
        !api_read_duration(http, "lookback_delta", &request.lookback))
        return;
    request.size = sizeof request;
    request.text = http_parameter(http, "query");
    alert_state_translate(&request, &selector);
    request.lookback = request.lookback > 0 ? request.lookback : http->services->lookback;
    request.timeout = PROMQL_NO_TIMEOUT;
    request.progress = call_keeps_going;
    request.progress_context = http;
    if (selector.failed)
        call_fail(http, TSDB_NO_MEMORY, "the server is out of memory");
    else if (call_succeeded(http, tsdb_promql(http->services->db, &request, &type, &cursor)))
        result_json_send(http, &request, type, cursor, limit);
    buffer_free(&selector);
}

void prometheus_query(struct http_context *http)
{
    int64_t time = promql_now(clock_now());

    if (http_check_form(http) && api_read_time(http, "time", false, &time))
        evaluate(http, (tsdb_promql_request){.start = time, .end = time});
}

void prometheus_query_range(struct http_context *http)
{
    tsdb_promql_request request = {0};

    if (!http_check_form(http) || !api_require(http, "start") || !api_require(http, "end") ||
        !api_require(http, "step") || !api_read_time(http, "start", false, &request.start) ||
        !api_read_time(http, "end", false, &request.end) || !api_read_duration(http, "step", &request.step))
        return;

    /* Prometheus evaluates at whole milliseconds. */
    request.step -= request.step % UNIT_MS;
    if (request.end < request.start)
        http_error(http, HTTP_BAD_REQUEST, "invalid parameter \"end\": it is before the start");
    else if (request.step == 0)
        http_error(http, HTTP_BAD_REQUEST, "invalid parameter \"step\": it must be at least a millisecond");
    else if (((uint64_t)request.end - (uint64_t)request.start) / (uint64_t)request.step > STEPS_MAX)
        http_error(http, HTTP_BAD_REQUEST, "the range has more than %d steps, which is the limit; give a longer step",
                   STEPS_MAX);
    else
        evaluate(http, request);
}
