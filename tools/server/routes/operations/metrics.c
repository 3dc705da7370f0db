/* The server's own state, in Prometheus's text. None of it costs a pass over the values. */
#include "tools/server/routes/routes.h"

#include "tools/server/ingest/ingest.h"
#include "tools/server/routes/operations/active_series.h"
#include "tools/server/routes/operations/process.h"
#include "tools/server/routes/prometheus/buckets.h"
#include "tools/text/escape.h"
#include "tools/text/number.h"
#include "tools/text/timestamp.h"

#include <math.h>
#include <sys/statvfs.h>

#define LATENCY "tsdb_http_request_duration_seconds"

struct figure {
    const char *name; /* a counter's ends in _total */
    const char *help;
    double value; /* NaN if it is not known, and the figure is then left out */
};

static const char *const route_kinds[ROUTE_KINDS] = {[ROUTE_OPEN] = "other",
                                                     [ROUTE_STATE] = "state",
                                                     [ROUTE_WRITE] = "write",
                                                     [ROUTE_QUERY] = "query",
                                                     [ROUTE_BACKUP] = "backup"};

static void heading_add(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_add_format(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* Ends the line that names a series. */
static void value_add(struct buffer *out, double value)
{
    char number[NUMBER_TEXT_BYTES];

    number_format(value, number);
    buffer_add_format(out, " %s\n", number);
}

static void figures_add(struct buffer *out, const struct figure *figures, size_t count)
{
    for (const struct figure *figure = figures; figure < figures + count; figure++) {
        if (isnan(figure->value))
            continue;
        heading_add(out, figure->name, strstr(figure->name, "_total") ? "counter" : "gauge", figure->help);
        buffer_add_text(out, figure->name);
        value_add(out, figure->value);
    }
}

static void responses_add(struct buffer *out, const struct http_counters *counters)
{
    static const int classes[] = {2, 4, 5};

    heading_add(out, "tsdb_http_requests_total", "counter",
                "Requests answered, by the kind of route and the class of status.");
    for (size_t kind = 0; kind < ROUTE_KINDS; kind++)
        for (size_t i = 0; i < sizeof classes / sizeof *classes; i++) {
            buffer_add_format(out, "tsdb_http_requests_total{code=\"%dxx\",route=\"%s\"}", classes[i],
                              route_kinds[kind]);
            value_add(out, (double)atomic_load(&counters->responses[kind][classes[i]]));
        }
}

static void latencies_add(struct buffer *out, const struct http_counters *counters)
{
    heading_add(out, LATENCY, "histogram", "From a request's headers to its answer's last byte.");
    for (size_t kind = 0; kind < ROUTE_KINDS; kind++) {
        double count = 0;

        for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
            count += (double)atomic_load(&counters->latencies[kind][i]);
            buffer_add_format(out, LATENCY "_bucket{route=\"%s\",le=\"", route_kinds[kind]);
            bound_format(out, latency_bounds[i]);
            buffer_add_text(out, "\"}");
            value_add(out, count);
        }
        buffer_add_format(out, LATENCY "_sum{route=\"%s\"}", route_kinds[kind]);
        value_add(out, (double)atomic_load(&counters->nanoseconds[kind]) / UNIT_S);
        buffer_add_format(out, LATENCY "_count{route=\"%s\"}", route_kinds[kind]);
        value_add(out, count);
    }
}

static void requests_add(struct buffer *out, const struct http_context *http)
{
    const struct http_counters *counters = http->counters;
    const struct ingest_counts ingest = ingest_counts(http->services->ingest);
    const struct figure figures[] = {
        {"tsdb_start_time_seconds", "When the server started.", counters->start_time},
        {"tsdb_connections", "Open now.", atomic_load(&counters->connections)},
        {"tsdb_queries", "Running now.", atomic_load(&counters->queries)},
        {"tsdb_writes_waiting", "Requests that wait for their commit.", (double)ingest.waiting},
        {"tsdb_held_bytes", "The memory of requests under way.", (double)atomic_load(&counters->held_bytes)},
        {"tsdb_received_bytes_total", "Of bodies, as sent.", (double)atomic_load(&counters->received_bytes)},
        {"tsdb_points_total", "Committed.", (double)ingest.points},
        {"tsdb_expired_points_total", "Left out as too old for the retention.", (double)ingest.expired},
        {"tsdb_rejected_data_points_total", "Of OTLP, whose partial success counts as 2xx.",
         (double)atomic_load(&http->services->rejected_data_points)},
        {"tsdb_skipped_fields_total", "Strings, exemplars and whatever else is no number.", (double)ingest.ignored},
        {"tsdb_commits_total", "Of one request or several.", (double)ingest.commits},
        {"tsdb_failed_commits_total", "Whose requests were refused.", (double)ingest.failed_commits},
    };

    figures_add(out, figures, sizeof figures / sizeof *figures);
    responses_add(out, counters);
    latencies_add(out, counters);
}

static void jobs_add(struct buffer *out, const char *gpu, const tsdb_counters *library)
{
    const struct figure figures[] = {
        {"tsdb_store_seconds_total", "Spent writing to disk.", library->store_seconds},
        {"tsdb_run_seconds_total", "Spent sorting, coding and reducing, on either device.", library->run_seconds},
        {"tsdb_chunks_read_total", "By queries.", (double)library->chunks_read},
        {"tsdb_merges_total", "Finished.", (double)library->merges},
        {"tsdb_merged_points_total", "Rewritten by merges.", (double)library->merged_points},
        {"tsdb_cpu_jobs_total", "Batches encoded and passes of queries, on the CPU.", (double)library->cpu_jobs},
        {"tsdb_gpu_jobs_total", "The same on the GPU.", (double)library->gpu_jobs},
        {"tsdb_gpu_merge_jobs_total", "Those that were steps of a merge.", (double)library->gpu_merge_jobs},
        {"tsdb_gpu_cache_bytes", "Of chunks in GPU memory.", (double)library->gpu_cache_bytes},
        {"tsdb_gpu_allocate_seconds_total", "Spent starting CUDA and getting memory.", library->allocate_seconds},
        {"tsdb_gpu_copy_in_seconds_total", "Spent copying to the GPU.", library->copy_in_seconds},
        {"tsdb_gpu_copy_out_seconds_total", "Spent copying from the GPU.", library->copy_out_seconds},
    };

    figures_add(out, figures, sizeof figures / sizeof *figures);
    heading_add(out, "tsdb_gpu_available", "gauge", "1 if the server found a GPU when it started, and may use it.");
    buffer_add_text(out, "tsdb_gpu_available{name=");
    escape_json(out, slice_of(gpu ? gpu : ""));
    buffer_add_byte(out, '}');
    value_add(out, gpu != NULL);
}

/* A database that cannot be measured is when the other figures are needed most, so it fails nothing. */
static void sizes_add(struct buffer *out, struct services *services)
{
    tsdb_stats sizes = {.size = sizeof sizes};
    struct statvfs disk;

    if (tsdb_get_sizes(services->db, &sizes) != TSDB_OK)
        return;

    const struct figure figures[] = {
        {"tsdb_file_bytes", "The size of the database.", (double)sizes.file_bytes},
        {"tsdb_chunk_bytes", "Of that, the points.", (double)sizes.chunk_bytes},
        {"tsdb_name_bytes", "Of that, the names.", (double)sizes.name_bytes},
        {"tsdb_index_bytes", "Of that, the indexes.", (double)sizes.index_bytes},
        {"tsdb_free_bytes", "Of that, what later writes will use.", (double)sizes.free_bytes},
        {"tsdb_disk_free_bytes", "By which the database can still grow.",
         statvfs(services->path, &disk) == 0 ? (double)disk.f_bavail * (double)disk.f_frsize : NAN},
        {"tsdb_segments", "Each commit adds one, until merges join them.", (double)sizes.segments},
        {"tsdb_chunks", "Stored.", (double)sizes.chunks},
        {"tsdb_tags", "The label sets that are stored.", (double)sizes.tags},
        {"tsdb_metrics", "The names of metrics that are stored.", (double)sizes.metrics},
        {"tsdb_active_series", "With a point in the last hour. Many are counted less often than they are scraped.",
         active_series_count(services->active_series)},
    };
    figures_add(out, figures, sizeof figures / sizeof *figures);
}

/* Under the names that Prometheus's client libraries use. */
static void process_add(struct buffer *out, double start_time)
{
    const struct process_usage usage = process_measure();
    const struct figure figures[] = {
        {"process_start_time_seconds", "When the server started.", start_time},
        {"process_cpu_seconds_total", "Of the user and the system.", usage.cpu_seconds},
        {"process_resident_memory_bytes", "With the database's pages, which the system can take back.",
         usage.resident_bytes},
        {"process_resident_memory_anon_bytes", "Without them.", usage.anonymous_bytes},
        {"process_virtual_memory_bytes", "Mostly address space for the database.", usage.virtual_bytes},
        {"process_threads", "One for each connection, and others.", usage.threads},
        {"process_open_fds", "File descriptors.", usage.descriptors},
        {"process_max_fds", "The limit on those.", usage.descriptors_max},
    };

    figures_add(out, figures, sizeof figures / sizeof *figures);
}

void route_metrics(struct http_context *http)
{
    tsdb_counters library = {.size = sizeof library};
    struct buffer out = {0};

    if (tsdb_get_counters(http->services->db, &library) != TSDB_OK) {
        http_error(http, HTTP_FAILED, "%s", tsdb_last_error());
        return;
    }
    heading_add(&out, "tsdb_build_info", "gauge", "Always 1.");
    buffer_add_format(&out, "tsdb_build_info{backends=\"%s\",version=\"%s\"} 1\n", tsdb_backends(), tsdb_version());
    requests_add(&out, http);
    jobs_add(&out, http->services->gpu, &library);
    sizes_add(&out, http->services);
    process_add(&out, http->counters->start_time);
    http_respond(http, HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", &out);
}
