/* Rows Q0, Q1 and Q4: scans of every point, through the public interface. */
#include <stdio.h>
#include <stdlib.h>

#include "codec_gpu/runtime/timing.h"
#include "tools/bench/peer_cub.h"
#include "tools/bench/report.h"

#define FULL_POINTS UINT64_C(2000000000)
#define BINS 256
/* A commit of this many scrapes gives each of the fleet's series one full vector. */
#define BATCH_SCRAPES 1024
#define BATCH_POINTS 40960000
#define LOAD_MEMORY_BYTES (UINT64_C(3) << 30)

#if TSDB_HAS_CUDA
#define WITH_PEER(scan, call) ((scan)->peer ? (call) : 0)
#else
#define WITH_PEER(scan, call) 0
#endif

struct scan {
    struct workload *workload;
    tsdb_db *db;
    struct peer *peer;
    struct truth total;
    tsdb_grouping grouping;
    double range[2];
};

static tsdb_cursor *aggregate_start(const struct scan *scan)
{
    tsdb_cursor *cursor;

    must(tsdb_aggregate(scan->db, NULL, &scan->grouping, &cursor));
    return cursor;
}

static tsdb_cursor *histogram_start(const struct scan *scan)
{
    const tsdb_binning binning = {.size = sizeof binning, .bins = BINS, .range = scan->range};
    tsdb_cursor *cursor;

    must(tsdb_histogram(scan->db, NULL, &binning, &cursor));
    return cursor;
}

static void cursor_drain(tsdb_cursor *cursor)
{
    for (size_t rows = 1; rows > 0;)
        must(tsdb_next(cursor, &rows));
    tsdb_cursor_close(cursor);
}

static void aggregate_run(void *scan)
{
    cursor_drain(aggregate_start(scan));
}

static void histogram_run(void *scan)
{
    cursor_drain(histogram_start(scan));
}

static void scan_report(const struct scan *scan, const char *row, const char *what, double seconds, const char *peer,
                        double peer_seconds)
{
    double billions = (double)scan->workload->points / 1e9;
    char detail[32];

    (void)snprintf(detail, sizeof detail, "%.2f ms", seconds * 1e3);
    report((struct measurement){row, scan->workload->name, what, scan->workload->points, billions / seconds, "G/s",
                                peer_seconds > 0 ? peer : NULL, peer_seconds > 0 ? billions / peer_seconds : 0,
                                detail});
}

static void sum_measure(struct scan *scan)
{
    size_t rows;

    scan->grouping = (tsdb_grouping){.size = sizeof scan->grouping, .aggregates = "sum", .by = "none"};
    tsdb_cursor *cursor = aggregate_start(scan);
    must(tsdb_next(cursor, &rows));
    if (rows != 1 || !sum_agrees(tsdb_column_at(cursor, 0)->doubles[0], &scan->total, SUM_TOLERANCE))
        die("wrong sum of %s", scan->workload->name);
    tsdb_cursor_close(cursor);
    scan_report(scan, "Q0", "sum", median_seconds(aggregate_run, scan), "CUB Sum",
                WITH_PEER(scan, peer_sum_seconds(scan->peer)));
}

static void by_series_measure(struct scan *scan)
{
    scan->grouping = (tsdb_grouping){.size = sizeof scan->grouping, .aggregates = "count,sum,min,max"};
    workload_verify(scan->workload, scan->db);
    scan_report(scan, "Q1", "count,sum,min,max by series", median_seconds(aggregate_run, scan),
                "CUB ReduceByKey, sum only", WITH_PEER(scan, peer_sum_by_series_seconds(scan->peer)));

    /* A new handle has nothing in GPU memory, and reads the file from the page cache. */
    scan->db = scratch_reopen(scan->db);
    double start = clock_seconds();
    aggregate_run(scan);
    scan_report(scan, "Q1", "the same, cold (one run)", clock_seconds() - start, NULL, 0);
}

static void histogram_measure(struct scan *scan)
{
    uint64_t expected[BINS] = {0};
    double lo = scan->range[0] = scan->total.min, hi = scan->range[1] = scan->total.max;
    size_t rows;

    for (size_t i = 0; i < scan->workload->occurrence_count; i++) {
        struct occurrence one = scan->workload->occurrence(scan->workload, i);
        int bin = 0;
        for (int step = BINS / 2; step > 0; step /= 2)
            bin += lo + (hi - lo) * (bin + step) / BINS <= one.value ? step : 0;
        expected[bin] += one.count;
    }
    tsdb_cursor *cursor = histogram_start(scan);
    must(tsdb_next(cursor, &rows));
    for (size_t bin = 0; bin < BINS; bin++) {
        if (rows != BINS || (uint64_t)tsdb_column_at(cursor, 2)->integers[bin] != expected[bin])
            die("wrong count in bin %zu of %s", bin, scan->workload->name);
    }
    tsdb_cursor_close(cursor);
    scan_report(scan, "Q4", "histogram of 256 bins", median_seconds(histogram_run, scan), "CUB HistogramEven",
                WITH_PEER(scan, peer_histogram_seconds(scan->peer, BINS, scan->range)));
}

static void scan_load(struct scan *scan)
{
    struct workload *workload = scan->workload;
    tsdb_stats stats = {.size = sizeof stats};

    scan->db = scratch_open(LOAD_MEMORY_BYTES);
    workload_intern(workload, scan->db);
    while (workload->next(workload)) {
        workload_commit(workload, scan->db);
#if TSDB_HAS_CUDA
        if (settings.gpu)
            peer_add(scan->peer = scan->peer ? scan->peer : peer_new(workload));
#endif
    }
    scan->db = scratch_reopen(scan->db);
    scan->total = workload_total(workload);
    must(tsdb_get_stats(scan->db, &stats));
    progress("loaded %s at %.2f bits a point", workload->name, 8.0 * (double)stats.chunk_bytes / (double)stats.points);
}

static void workload_scan(struct workload *workload)
{
    struct scan scan = {.workload = workload};

    scan_load(&scan);
    if (row_wanted("Q0"))
        sum_measure(&scan);
    if (row_wanted("Q1"))
        by_series_measure(&scan);
    if (row_wanted("Q4"))
        histogram_measure(&scan);
#if TSDB_HAS_CUDA
    if (scan.peer)
        peer_free(scan.peer);
#endif
    scratch_close(scan.db);
    workload_free(workload);
}

void scans_run(void)
{
    if (!row_wanted("Q0") && !row_wanted("Q1") && !row_wanted("Q4"))
        return;
    workload_scan(fleet_new(row_points(FULL_POINTS), BATCH_SCRAPES));
    if (settings.corpus)
        workload_scan(corpus_new(row_points(FULL_POINTS), BATCH_POINTS));
}
