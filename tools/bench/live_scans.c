/* Rows Q10 and S2: Q1 on a database as a collector leaves it, the same after compaction, and the file's size then. */
#include "codec_gpu/runtime/inline.h"
#include "codec_gpu/runtime/timing.h"
#include "tools/bench/fleet.h"
#include "tools/bench/report.h"
#include "tools/bench/request.h"

#define FULL_SCRAPES (UINT64_C(12) * HOUR_SCRAPES)
/* At most this many further commits are made, each followed by a timed query. */
#define FURTHER_COMMITS 5U
/* A query is not repeated once this many seconds have gone on it. */
#define ALLOWANCE 2.0
/* With fewer bytes of chunks than this, LMDB's own pages make S2's ratio misleading. */
#define LEAST_CHUNK_BYTES 100000000

struct live {
    struct workload *fleet;
    tsdb_db *feeder; /* stays open, as a collector's would, while other handles query on the settings' device */
    unsigned further_commits;
};

static struct request query_open(void)
{
    return (struct request){.db = scratch_handle(settings_device()), .grouping = &series_totals};
}

static double scrape_commit(const struct live *live)
{
    live->fleet->next(live->fleet);
    double start = clock_seconds();
    workload_commit(live->fleet, live->feeder);
    return clock_seconds() - start;
}

/* Reports the seconds of a stage, with what the feeder has merged since `before`. */
static void stage_report(const struct live *live, const char *what, double seconds, const tsdb_counters *before)
{
    tsdb_counters now = {.size = sizeof now};

    must(tsdb_get_counters(live->feeder, &now));
    const char *detail =
        spelled("%llu commits; %llu merges rewrote %.4g M points, with %llu steps on the GPU",
                (unsigned long long)(now.commits - before->commits), (unsigned long long)(now.merges - before->merges),
                (double)(now.merged_points - before->merged_points) / 1e6,
                (unsigned long long)(now.gpu_merge_jobs - before->gpu_merge_jobs));
    report((struct measurement){"Q10", live->fleet->name, what, live->fleet->points, seconds, "s", .detail = detail});
}

static void size_report(const struct live *live, const char *what, const tsdb_stats *stats)
{
    const char *detail = spelled("%llu segments, %llu chunks, a file of %.1f MB", (unsigned long long)stats->segments,
                                 (unsigned long long)stats->chunks, (double)stats->file_bytes / 1e6);
    report((struct measurement){"Q10", live->fleet->name, what, stats->points, stats_bits(stats), "bits",
                                .detail = detail});
}

/* Returns the time of the resident query. It is timed last, so that it sees the same points as the query after
 * compaction. */
static double uncompacted_measure(const struct live *live, double feeding_seconds)
{
    const struct workload *fleet = live->fleet;
    struct request request = query_open();
    double seconds[FURTHER_COMMITS];

    workload_verify(fleet, request.db);
    must(tsdb_close(request.db));
    stage_report(live, "feeding, a scrape a commit", feeding_seconds, &(tsdb_counters){0});

    request = query_open();
    report_rate((struct timed){"Q10", fleet->name, "Q1 through a fresh handle", fleet->points, request_trial(&request),
                               .note = "one run"});
    for (unsigned i = 0; i < live->further_commits; i++) {
        scrape_commit(live);
        seconds[i] = request_trial(&request);
    }
    workload_verify(fleet, request.db);
    report_rate((struct timed){"Q10", fleet->name, "Q1 just after a commit", fleet->points,
                               .seconds = median_of(seconds, live->further_commits)});

    double resident_seconds = median_within(ALLOWANCE, request_trial, &request);
    tsdb_stats stats = workload_stats(fleet, request.db);
    size_report(live, "size, not compacted", &stats);
    must(tsdb_close(request.db));
    return resident_seconds;
}

static void file_report(const struct live *live, const tsdb_stats *stats, bool shrunk)
{
    const char *detail = spelled("%.1f MB over %.1f MB%s%s", (double)stats->file_bytes / 1e6,
                                 (double)stats->chunk_bytes / 1e6, shrunk ? "" : "; the file was not shrunk",
                                 stats->chunk_bytes > LEAST_CHUNK_BYTES ? "" : "; too small to judge");
    report((struct measurement){"S2", live->fleet->name, "file over chunks, compacted", stats->points,
                                (double)stats->file_bytes / (double)stats->chunk_bytes, "x", .detail = detail});
}

/* Compacts and measures again. The file shrinks only if the feeder is the only open handle. */
static void compacted_measure(const struct live *live, double uncompacted_seconds)
{
    const struct workload *fleet = live->fleet;
    tsdb_counters before = {.size = sizeof before};
    bool shrunk;

    must(tsdb_get_counters(live->feeder, &before));
    double start = clock_seconds();
    must(tsdb_compact(live->feeder, NULL, &shrunk));
    double seconds = clock_seconds() - start;

    struct request request = query_open();
    workload_verify(fleet, request.db);
    tsdb_stats stats = workload_stats(fleet, request.db);
    if (row_wanted("Q10")) {
        stage_report(live, "compaction", seconds, &before);
        size_report(live, "size, compacted", &stats);
        report_rate((struct timed){"Q10", fleet->name, "Q1, not compacted", fleet->points, uncompacted_seconds,
                                   .peer = "Q1, compacted",
                                   .peer_seconds = median_within(ALLOWANCE, request_trial, &request)});
    }
    if (row_wanted("S2"))
        file_report(live, &stats, shrunk);
    must(tsdb_close(request.db));
}

void live_scans_run(void)
{
    size_t scrapes = row_scrapes(FULL_SCRAPES, FLEET_SERIES, settings.gpu);
    struct live live = {.further_commits = MIN(settings.repeats, FURTHER_COMMITS)};
    double feeding_seconds = 0;

    live.fleet = late_fleet_new(scrapes + live.further_commits);
    live.feeder = scratch_open(TSDB_DEVICE_AUTO);
    workload_intern(live.fleet, live.feeder);
    for (size_t scrape = 0; scrape < scrapes; scrape++)
        feeding_seconds += scrape_commit(&live);
    compacted_measure(&live, row_wanted("Q10") ? uncompacted_measure(&live, feeding_seconds) : 0);
    scratch_close(live.feeder);
    workload_free(live.fleet);
}
