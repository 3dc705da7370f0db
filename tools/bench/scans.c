/* Rows Q0, Q1, Q4 and Q7: scans of every point, through the public interface. Q2, Q5 and Q9 use the same load. */
#include "tools/bench/scans.h"

#include "codec_gpu/runtime/inline.h"
#include "codec_gpu/runtime/timing.h"
#include "tools/bench/fleet.h"
#include "tools/bench/peer_cub.h"
#include "tools/bench/report.h"
#include "tools/bench/request.h"

#define FULL_POINTS UINT64_C(2000000000)
#define SET_POINTS UINT64_C(400000000)
#define BINS 256
/* Q7 is repeated at most this often, since each fresh handle uploads the whole database again. */
#define FRESH_HANDLES 5U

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
};

static void scan_report(const struct scan *scan, const char *row, const char *what, double seconds, const char *peer,
                        double peer_seconds)
{
    report_rate((struct timed){row, scan->workload->name, what, scan->workload->points, seconds, .peer = peer,
                               .peer_seconds = peer_seconds});
}

static void sum_measure(const struct scan *scan)
{
    const tsdb_grouping grouping = {.size = sizeof grouping, .aggregates = "sum", .by = "none"};
    struct request request = {.db = scan->db, .grouping = &grouping};
    tsdb_cursor *cursor = request_start(&request);

    if (rows_next(cursor) != 1 || !sum_agrees(tsdb_column_at(cursor, 0)->doubles[0], &scan->total, SUM_TOLERANCE))
        die("wrong sum of %s", scan->workload->name);
    tsdb_cursor_close(cursor);
    scan_report(scan, "Q0", "sum", request_seconds(&request), "CUB Sum", WITH_PEER(scan, peer_sum_seconds(scan->peer)));
}

static void by_series_measure(const struct scan *scan, struct peer_time peer)
{
    struct request request = {.db = scan->db, .grouping = &series_totals};

    workload_verify(scan->workload, scan->db);
    scan_report(scan, "Q1", "count,sum,min,max by series", request_seconds(&request), peer.name, peer.seconds);
}

/* A new handle has nothing in GPU memory, and reads the file from the page cache. */
static void cold_measure(struct scan *scan)
{
    unsigned handles = MIN(settings.repeats, FRESH_HANDLES);
    double seconds[FRESH_HANDLES];

    scan->db = scratch_reopen(scan->db);
    workload_verify(scan->workload, scan->db);
    for (unsigned i = 0; i < handles; i++) {
        scan->db = scratch_reopen(scan->db);
        seconds[i] = request_trial(&(struct request){.db = scan->db, .grouping = &series_totals});
    }
    scan_report(scan, "Q7", "Q1 through a fresh handle", median_of(seconds, handles), NULL, 0);
}

static void histogram_measure(const struct scan *scan)
{
    const double lo = scan->total.min, hi = scan->total.max, range[] = {lo, hi};
    const tsdb_binning binning = {.size = sizeof binning, .bins = BINS, .range = range};
    struct request request = {.db = scan->db, .binning = &binning};
    uint64_t expected[BINS] = {0};

    for (size_t i = 0; i < scan->workload->occurrence_count; i++) {
        struct occurrence one = scan->workload->occurrence(scan->workload, i);
        int bin = 0;
        for (int step = BINS / 2; step > 0; step /= 2)
            bin += lo + (hi - lo) * (bin + step) / BINS <= one.value ? step : 0;
        expected[bin] += one.count;
    }
    tsdb_cursor *cursor = request_start(&request);
    size_t rows = rows_next(cursor);
    for (size_t bin = 0; bin < BINS; bin++) {
        if (rows != BINS || (uint64_t)tsdb_column_at(cursor, 2)->integers[bin] != expected[bin])
            die("wrong count in bin %zu of %s", bin, scan->workload->name);
    }
    tsdb_cursor_close(cursor);
    scan_report(scan, "Q4", "histogram of 256 bins", request_seconds(&request), "CUB HistogramEven",
                WITH_PEER(scan, peer_histogram_seconds(scan->peer, BINS, range)));
}

/* Copies the current batch to the GPU for CUB, if one of the wanted rows has CUB as its peer. */
static void batch_share(void *context)
{
#if TSDB_HAS_CUDA
    struct scan *scan = context;

    if (settings.gpu && row_wanted("Q0,Q1,Q2,Q4"))
        peer_add(scan->peer = scan->peer ? scan->peer : peer_new(scan->workload));
#else
    (void)context;
#endif
}

static void scan_load(struct scan *scan)
{
    tsdb_stats stats = {.size = sizeof stats};
    double start = clock_seconds();

    scan->db = workload_load(scan->workload, batch_share, scan);
    double seconds = clock_seconds() - start;
    scan->total = workload_total(scan->workload);
    must(tsdb_get_stats(scan->db, &stats));
    progress("loaded %s in %.1f s: %llu segments, %.2f bits a point", scan->workload->name, seconds,
             (unsigned long long)stats.segments, stats_bits(&stats));
}

static void workload_scan(struct workload *workload, bool is_fleet)
{
    struct scan scan = {.workload = workload};
    bool hourly = is_fleet && row_wanted("Q2");
    struct peer_time by_series_peer = {0};

    scan_load(&scan);
    if (row_wanted("Q0"))
        sum_measure(&scan);
#if TSDB_HAS_CUDA
    if (scan.peer && (row_wanted("Q1") || hourly))
        by_series_peer = peer_sum_by_series_time(scan.peer);
#endif
    if (row_wanted("Q1"))
        by_series_measure(&scan, by_series_peer);
    if (hourly)
        hourly_totals_measure(workload, scan.db, by_series_peer);
    if (row_wanted("Q4"))
        histogram_measure(&scan);
#if TSDB_HAS_CUDA
    if (scan.peer)
        peer_free(scan.peer);
#endif
    if (is_fleet && row_wanted("Q5"))
        joint_measure(workload, scan.db);
    if (row_wanted("Q7"))
        cold_measure(&scan);
    if (is_fleet && row_wanted("Q9"))
        last_hour_measure(workload);
    scratch_close(scan.db);
    workload_free(workload);
}

static bool workload_wanted(const char *name)
{
    return settings.workload ? strcmp(settings.workload, name) == 0 : strcmp(name, "sets") != 0;
}

void scans_run(void)
{
    if (workload_wanted("fleet"))
        workload_scan(fleet_new(FLEET_HOSTS, row_points(FULL_POINTS), LOAD_BATCH_SCRAPES), true);
    if (!settings.corpus || !row_wanted("Q0,Q1,Q4,Q7"))
        return;
    if (workload_wanted("corpus"))
        workload_scan(corpus_new(NULL, row_points(FULL_POINTS), LOAD_BATCH_POINTS), false);
    for (size_t i = 0; workload_wanted("sets") && i < corpus_get()->sets.count; i++)
        workload_scan(corpus_new(&corpus_get()->sets.items[i], row_points(SET_POINTS), LOAD_BATCH_POINTS), false);
}
