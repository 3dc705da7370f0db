/* The server's own state, in Prometheus's text. None of it costs a pass over the data. */
#include "tools/server/routes/routes.h"

#include "tools/server/ingest/ingest.h"
#include "tools/text/number.h"

struct figure {
    const char *name; /* a counter's ends in _total */
    const char *help;
    double value;
};

static void heading_add(struct buffer *out, const char *name, const char *help)
{
    buffer_add_format(out, "# HELP tsdb_%s %s\n# TYPE tsdb_%s %s\n", name, help, name,
                      strstr(name, "_total") ? "counter" : "gauge");
}

static void responses_add(struct buffer *out, const struct http_counters *counters)
{
    static const char *const kinds[ROUTE_KINDS] = {
        [ROUTE_OPEN] = "other", [ROUTE_STATE] = "state", [ROUTE_WRITE] = "write", [ROUTE_QUERY] = "query"};
    static const int classes[] = {2, 4, 5};

    heading_add(out, "http_requests_total", "Requests answered, by the kind of route and the class of status.");
    for (size_t kind = 0; kind < ROUTE_KINDS; kind++)
        for (size_t i = 0; i < sizeof classes / sizeof *classes; i++)
            buffer_add_format(out, "tsdb_http_requests_total{code=\"%dxx\",route=\"%s\"} %llu\n", classes[i],
                              kinds[kind], (unsigned long long)atomic_load(&counters->responses[kind][classes[i]]));
}

void route_metrics(struct http_context *http)
{
    const struct http_counters *counters = http->counters;
    struct ingest_counts ingest = ingest_counts(http->services->ingest);
    tsdb_counters library = {.size = sizeof library};
    struct buffer out = {0};
    char number[NUMBER_TEXT_BYTES];

    if (tsdb_get_counters(http->services->db, &library) != TSDB_OK) {
        http_error(http, HTTP_FAILED, "%s", tsdb_last_error());
        return;
    }
    const struct figure figures[] = {
        {"start_time_seconds", "When the server started.", counters->start_time},
        {"connections", "Open now.", atomic_load(&counters->connections)},
        {"queries", "Running now.", atomic_load(&counters->queries)},
        {"writes_waiting", "Requests that wait for their commit.", (double)ingest.waiting},
        {"held_bytes", "The memory of requests under way.", (double)atomic_load(&counters->held_bytes)},
        {"received_bytes_total", "Of bodies, as sent.", (double)atomic_load(&counters->received_bytes)},
        {"points_total", "Committed.", (double)ingest.points},
        {"expired_points_total", "Left out as too old for the retention.", (double)ingest.expired},
        {"skipped_fields_total", "Strings, exemplars and whatever else is no number.", (double)ingest.ignored},
        {"commits_total", "Of one request or several.", (double)ingest.commits},
        {"failed_commits_total", "Whose requests were refused.", (double)ingest.failed_commits},
        {"store_seconds_total", "Spent writing to disk.", library.store_seconds},
        {"merges_total", "Finished.", (double)library.merges},
        {"merged_points_total", "Rewritten by merges.", (double)library.merged_points},
        {"cpu_jobs_total", "Batches encoded and passes of queries, on the CPU.", (double)library.cpu_jobs},
        {"gpu_jobs_total", "The same on the GPU.", (double)library.gpu_jobs},
        {"gpu_cache_bytes", "Of chunks in GPU memory.", (double)library.gpu_cache_bytes},
    };
    heading_add(&out, "build_info", "Always 1.");
    buffer_add_format(&out, "tsdb_build_info{backends=\"%s\",version=\"%s\"} 1\n", tsdb_backends(), tsdb_version());
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++) {
        heading_add(&out, figures[i].name, figures[i].help);
        number_format(figures[i].value, number);
        buffer_add_format(&out, "tsdb_%s %s\n", figures[i].name, number);
    }
    responses_add(&out, counters);
    http_respond(http, HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", &out);
}
