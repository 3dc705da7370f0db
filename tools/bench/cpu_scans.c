/* Row Q8: count, sum, min and max by series on the CPU, beside DuckDB. */
#include "tools/bench/fleet.h"
#include "tools/bench/peer_duckdb.h"
#include "tools/bench/report.h"
#include "tools/bench/request.h"

#define FULL_POINTS UINT64_C(200000000)

static void cpu_measure(struct workload *workload)
{
    struct duckdb *peer = duckdb_new(workload);

    /* Both devices write the same bytes, so the settings' device may do the loading. */
    must(tsdb_close(workload_load(workload, peer ? duckdb_add : NULL, peer)));
    struct request request = {.db = scratch_handle(TSDB_DEVICE_CPU), .grouping = &series_totals};
    workload_verify(workload, request.db);
    double seconds = request_seconds(&request);
    scratch_close(request.db);

    report_rate((struct timed){"Q8", workload->name, "Q1 on the CPU", workload->points, seconds, "DuckDB",
                               peer ? duckdb_by_series_seconds(peer) : 0, "CPU",
                               peer ? NULL : "python3 lacks DuckDB or NumPy"});
    if (peer)
        duckdb_free(peer);
    workload_free(workload);
}

void cpu_scans_run(void)
{
    cpu_measure(fleet_new(FLEET_HOSTS, row_points(FULL_POINTS), LOAD_BATCH_SCRAPES));
    if (settings.corpus)
        cpu_measure(corpus_new(NULL, row_points(FULL_POINTS), LOAD_BATCH_POINTS));
}
