/* Row H1: the fleet as line protocol over HTTP, to tsdb-cli serve and to VictoriaMetrics. */
#include <stdlib.h>

#include "codec_gpu/runtime/timing.h"
#include "tools/bench/daemon.h"
#include "tools/bench/http_client.h"
#include "tools/bench/peer_victoria.h"
#include "tools/bench/report.h"

/* The text of this many points takes 2.2 GB of memory, and VictoriaMetrics needs over 20 s to receive it. */
#define FULL_POINTS UINT64_C(100000000)
/* A batch holds a whole number of bodies of either size, and enough of them for all threads. */
#define BATCH_SCRAPES 100

static const struct shape {
    size_t lines;
    bool gzipped;
    unsigned connections[2];
} shapes[] = {{5000, false, {4, CONNECTIONS_MAX}}, {1000, true, {CONNECTIONS_MAX}}};

struct outcome {
    struct delivery delivery;
    double commits, store_seconds, merged_points; /* by the last answer */
    uint64_t segments;                            /* when the server had ended */
    double merge_seconds;                         /* for its ending, and for the merges that it left */
    double cpu_seconds;                           /* with those */
    double bits;
};

/* The number that follows a word in a stored name. */
static uint32_t name_number(tsdb_db *db, tsdb_kind kind, uint32_t id, const char *word, uint32_t count)
{
    const char *name;

    must(tsdb_name(db, kind, id, &name));
    const char *found = strstr(name, word);
    unsigned long number = found ? strtoul(found + strlen(word), NULL, 10) : count;
    if (number >= count)
        die("the server stored the unknown name %s", name);
    return (uint32_t)number;
}

/* A view of the fleet under the server's ids, which depend on the order in which the requests arrived. */
struct renumbered {
    struct workload workload;
    const struct workload *fleet;
    tsdb_db *db;
};

static struct truth renumbered_truth(const struct workload *workload, uint32_t tag, uint32_t metric)
{
    const struct renumbered *own = (const struct renumbered *)workload;

    return own->fleet->truth(own->fleet, name_number(own->db, TSDB_TAG, tag, "host-", workload->tag_count),
                             name_number(own->db, TSDB_METRIC, metric, "metric-", workload->metric_count));
}

static double metric_find(const char *metrics, const char *line_start)
{
    const char *found = strstr(metrics, line_start);

    if (!found)
        die("the server's metrics lack%s", line_start);
    return strtod(found + strlen(line_start), NULL);
}

static void metrics_ask(unsigned port, struct outcome *outcome)
{
    struct client client = {.port = port};
    const char *metrics = client_get(&client, "/metrics");

    outcome->commits = metric_find(metrics, "\ntsdb_commits_total ");
    outcome->store_seconds = metric_find(metrics, "\ntsdb_store_seconds_total ");
    outcome->merged_points = metric_find(metrics, "\ntsdb_merged_points_total ");
    client_close(&client);
}

static struct outcome tsdb_outcome(const struct workload *fleet, const struct bodies *bodies, unsigned connections)
{
    unsigned port = daemon_start_tsdb(scratch_make(), settings.gpu ? "auto" : "cpu");
    struct outcome outcome = {.delivery = bodies_send(bodies, port, connections)};
    double start = clock_seconds();

    metrics_ask(port, &outcome);
    outcome.cpu_seconds = daemon_stop();
    outcome.merge_seconds = clock_seconds() - start;

    tsdb_db *db = scratch_handle(settings.gpu ? TSDB_DEVICE_AUTO : TSDB_DEVICE_CPU);
    outcome.segments = workload_stats(fleet, db).segments;
    clock_t cpu_start = clock();
    outcome.merge_seconds += upkeep_finish(db);
    outcome.cpu_seconds += (double)(clock() - cpu_start) / CLOCKS_PER_SEC;

    struct renumbered renumbered = {*fleet, fleet, db};
    tsdb_stats stats = workload_stats(fleet, db);
    renumbered.workload.truth = renumbered_truth;
    workload_verify(&renumbered.workload, db);
    outcome.bits = stats_bits(&stats);
    scratch_close(db);
    return outcome;
}

static void connections_measure(const struct workload *fleet, const struct shape *shape, const struct bodies *bodies,
                                unsigned connections)
{
    struct outcome own = tsdb_outcome(fleet, bodies, connections);
    struct delivery peer = victoria_delivery(fleet, bodies, connections);
    double millions = (double)fleet->points / 1e6;
    struct buffer detail = {0};

    const char *what = spelled("%zu lines%s, %u at once", shape->lines, shape->gzipped ? " gz" : "", connections);
    if (peer.seconds > 0)
        buffer_add_format(&detail, "its p99 %.0f ms, %.3g s of CPU. tsdb: ", peer.p99_seconds * 1e3, peer.cpu_seconds);
    buffer_add_format(&detail, "p99 %.0f ms, slowest %.0f ms, %.3g s of CPU; %zu requests, %u refusals, %.0f commits; ",
                      own.delivery.p99_seconds * 1e3, own.delivery.most_seconds * 1e3, own.cpu_seconds, bodies->count,
                      own.delivery.retries, own.commits);
    buffer_add_format(&detail, "last answer at %.3g s, with %.3g s on disk, %.1f rewrites a point and %llu segments; ",
                      own.delivery.seconds, own.store_seconds, own.merged_points / (double)fleet->points,
                      (unsigned long long)own.segments);
    buffer_add_format(&detail, "the rate counts %.3g s more to finish merging; %.2f bits a point", own.merge_seconds,
                      own.bits);
    report((struct measurement){"H1", fleet->name, what, fleet->points,
                                millions / (own.delivery.seconds + own.merge_seconds), "M/s", "VictoriaMetrics",
                                millions / peer.seconds, buffer_text(&detail)});
    buffer_free(&detail);
}

void served_writes_run(void)
{
    for (const struct shape *shape = shapes; shape < shapes + sizeof shapes / sizeof *shapes; shape++) {
        struct workload *fleet = fleet_new(FLEET_HOSTS, row_points(FULL_POINTS), BATCH_SCRAPES);
        struct bodies bodies = fleet_lines_make(fleet, shape->lines, shape->gzipped);

        for (size_t i = 0; i < 2 && shape->connections[i] > 0; i++)
            connections_measure(fleet, shape, &bodies, shape->connections[i]);
        bodies_free(&bodies);
        workload_free(fleet);
    }
}
