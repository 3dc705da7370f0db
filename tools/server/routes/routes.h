/* The server's routes, and the state that they share.
 *
 * To add a write protocol: give it a folder here, whose route parses the body into a batch between ingest_begin and
 * ingest_commit. Declare the route below, and list it in table.c. */
#ifndef TOOLS_SERVER_ROUTES_ROUTES_H
#define TOOLS_SERVER_ROUTES_ROUTES_H

#include "tools/server/http/context.h"

#include <tsdb.h>

/* A route finds this as `http->services`. */
struct services {
    tsdb_db *db;
    const char *path; /* of its folder */
    const char *gpu;  /* the name of the one in use, or NULL */
    struct ingest *ingest;
    struct active_series *active_series;
    atomic_uint_fast64_t rejected_data_points; /* of OTLP */
    atomic_bool has_backup;                    /* one is being made or sent */
    struct bucket_index *buckets;              /* of Prometheus's native histograms */
    int64_t lookback;                          /* of a PromQL query that names none; 0 for the library's */
    unsigned threads;                          /* that may format one answer */
};

/* The last one has no path. */
extern const struct route route_table[];

/* The paths of tsdb-cli's commands begin with this. */
#define COMMANDS_PATH "/api/v1/tsdb/"

/* The one file of a database that has just been copied, and the answer of the route of backup. */
#define BACKUP_FILE "data.mdb"

void influx_write_v1(struct http_context *http);
void influx_write_v2(struct http_context *http);
void influx_write_v3(struct http_context *http);
void influx_ready(struct http_context *http);
void influx_ping(struct http_context *http);
void influx_query(struct http_context *http);

void otlp_write(struct http_context *http);
void otlp_refuse(struct http_context *http, enum http_status status, const char *message);

void prometheus_write(struct http_context *http);
void prometheus_import(struct http_context *http);
void prometheus_read(struct http_context *http);
void prometheus_query(struct http_context *http);
void prometheus_query_range(struct http_context *http);
void prometheus_series(struct http_context *http);
void prometheus_labels(struct http_context *http);
void prometheus_label_values(struct http_context *http);
void prometheus_metadata(struct http_context *http);
void prometheus_exemplars(struct http_context *http);
void prometheus_rules(struct http_context *http);
void prometheus_alerts(struct http_context *http);
void prometheus_targets(struct http_context *http);
void prometheus_build_info(struct http_context *http);
void prometheus_ready(struct http_context *http);

void route_query(struct http_context *http);
void route_hist(struct http_context *http);
void route_series(struct http_context *http);
void route_labels(struct http_context *http);
void route_gaps(struct http_context *http);
void route_promql(struct http_context *http);

void route_page(struct http_context *http);
void route_usage(struct http_context *http);

void route_health(struct http_context *http);
void route_metrics(struct http_context *http);
void route_stats(struct http_context *http);
void route_backup(struct http_context *http);

/* Clients choose their behaviour by InfluxDB's major version, and 1.8 is the one that has both ways to write. */
#define INFLUX_VERSION "1.8.10"

#endif
