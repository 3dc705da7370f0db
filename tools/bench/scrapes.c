/* Row W2: a collector's commits of one point for each series, on the CPU, merges included, beside plain LMDB. */
#include <stdlib.h>

#include "codec_gpu/runtime/timing.h"
#include "tools/bench/fleet.h"
#include "tools/bench/peer_lmdb.h"
#include "tools/bench/report.h"

#define HOSTS 1000U
#define SERIES ((uint64_t)HOSTS * FLEET_METRICS)
#define FULL_SCRAPES 2000U

struct collection {
    size_t scrapes;
    double *commit_seconds; /* for each scrape, its append included */
    double seconds, upkeep_seconds;
    tsdb_counters counters;
    tsdb_stats stats;
};

static void collection_run(struct collection *run)
{
    struct workload *fleet = fleet_new(HOSTS, run->scrapes * SERIES, 1);
    tsdb_db *db = scratch_open(TSDB_DEVICE_CPU);

    workload_intern(fleet, db);
    for (size_t scrape = 0; fleet->next(fleet); scrape++) {
        double start = clock_seconds();
        workload_commit(fleet, db);
        run->commit_seconds[scrape] = clock_seconds() - start;
        run->seconds += run->commit_seconds[scrape];
    }
    run->upkeep_seconds = upkeep_finish(db);
    run->seconds += run->upkeep_seconds;
    run->counters.size = sizeof run->counters;
    must(tsdb_get_counters(db, &run->counters));
    must(tsdb_close(db));

    db = scratch_handle(TSDB_DEVICE_CPU);
    workload_verify(fleet, db);
    run->stats = workload_stats(fleet, db);
    scratch_close(db);
    workload_free(fleet);
}

static void collection_report(struct collection *run, double peer_seconds)
{
    uint64_t points = run->scrapes * SERIES;
    double median = median_of(run->commit_seconds, run->scrapes);
    const struct {
        const char *what;
        double seconds;
    } commits[] = {{"median commit", median},
                   {"p99 commit", run->commit_seconds[(run->scrapes * 99 + 99) / 100 - 1]},
                   {"slowest commit", run->commit_seconds[run->scrapes - 1]}};

    const char *detail =
        spelled("one run of %zu commits, %.2f s, the last %.2f for upkeep: run %.2f, store %.2f", run->scrapes,
                run->seconds, run->upkeep_seconds, run->counters.run_seconds, run->counters.store_seconds);
    report_on("CPU",
              (struct measurement){"W2", "fleet", "commit each scrape", points, (double)points / run->seconds / 1e6,
                                   "M/s", "LMDB with MDB_APPEND", (double)points / peer_seconds / 1e6, detail});
    for (size_t i = 0; i < sizeof commits / sizeof *commits; i++)
        report_milliseconds(
            (struct timed){"W2", "fleet", commits[i].what, points, commits[i].seconds, .device = "CPU"});
    detail =
        spelled("%llu segments; %llu merges rewrote each point %.2f times", (unsigned long long)run->stats.segments,
                (unsigned long long)run->counters.merges, (double)run->counters.merged_points / (double)points);
    report_on("CPU", (struct measurement){"W2", "fleet", "size at the end", points, stats_bits(&run->stats), "bits",
                                          .detail = detail});
}

void scrapes_run(void)
{
    /* The row needs no GPU, so naming it is enough to get its full size. */
    struct collection run = {.scrapes = row_scrapes(FULL_SCRAPES, SERIES, settings.gpu || settings.rows)};

    run.commit_seconds = must_allocate(run.scrapes, sizeof *run.commit_seconds);
    collection_run(&run);
    collection_report(&run, lmdb_collect_seconds(HOSTS, run.scrapes));
    free(run.commit_seconds);
}
