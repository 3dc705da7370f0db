/* Row W1: appending arrays and committing them durably, from one thread and from several, merges included. */
#include <stdlib.h>

#include "codec_gpu/runtime/inline.h"
#include "codec_gpu/runtime/threads.h"
#include "codec_gpu/runtime/timing.h"
#include "tools/bench/fleet.h"
#include "tools/bench/report.h"

#define FULL_POINTS UINT64_C(1000000000)
#define COMMIT_SCRAPES 400U /* 16 million points */
/* A feed's commits are this many times smaller, so that their vectors are short and merges must rewrite them. */
#define FEED_SLICES 10U
/* A small run has smaller commits, so that each writer still gets about this many. */
#define WRITER_COMMITS 2U

struct commit {
    size_t count;
    int64_t *times;
    double *values;
};

struct writing {
    struct workload *fleet; /* its batch has the tags and metrics of every commit */
    struct commit *commits;
    size_t commit_count;
    size_t slices; /* that each of those is committed in */
    tsdb_load *loads[MAX_THREADS];
};

/* Makes all the points before any clock starts, at 16 bytes each. */
static void commits_make(struct writing *writing)
{
    struct workload *fleet = writing->fleet;
    struct workload_batch *batch = &fleet->batch;

    writing->commits = must_allocate(fleet->points / fleet->batch_points + 1, sizeof *writing->commits);
    while (fleet->next(fleet)) {
        writing->commits[writing->commit_count++] = (struct commit){batch->count, batch->times, batch->values};
        batch->times = must_allocate(fleet->batch_points, sizeof *batch->times);
        batch->values = must_allocate(fleet->batch_points, sizeof *batch->values);
    }
}

static codec_status commit_store(void *context, size_t index, unsigned worker)
{
    const struct writing *writing = context;
    const struct workload_batch *batch = &writing->fleet->batch;
    const struct commit *commit = &writing->commits[index / writing->slices];
    size_t first = part_begin(commit->count, writing->slices, index % writing->slices);
    const tsdb_records records = {.size = sizeof records,
                                  .count =
                                      part_begin(commit->count, writing->slices, index % writing->slices + 1) - first,
                                  .tags = batch->tags + first,
                                  .metrics = batch->metrics + first,
                                  .times = commit->times + first,
                                  .values = commit->values + first};
    tsdb_status status = tsdb_load_append(writing->loads[worker], &records);

    if (status == TSDB_OK)
        status = tsdb_load_commit(writing->loads[worker]);
    return (codec_status)status;
}

static void writers_measure(struct writing *writing, unsigned writers, size_t slices)
{
    const struct workload *fleet = writing->fleet;
    tsdb_db *db = scratch_open(settings_device());
    tsdb_counters counters = {.size = sizeof counters};
    tsdb_stats sizes = {.size = sizeof sizes};
    size_t commits = writing->commit_count * slices;

    writing->slices = slices;
    workload_intern(fleet, db);
    double start = clock_seconds();
    for (unsigned i = 0; i < writers; i++)
        must(tsdb_load_begin(db, &writing->loads[i]));
    must(parallel_for(writers, commits, commit_store, writing));
    for (unsigned i = 0; i < writers; i++)
        tsdb_load_close(writing->loads[i]);
    must(tsdb_get_sizes(db, &sizes));
    double upkeep_seconds = upkeep_finish(db), seconds = clock_seconds() - start;

    must(tsdb_get_counters(db, &counters));
    db = scratch_reopen(db);
    workload_verify(fleet, db);
    scratch_close(db);

    const char *detail =
        spelled("one run of %zu commits, %.2f s, the last %.2f for upkeep, from %llu segments; %.3g M points merged; "
                "over all writers: "
                "allocate %.2f, copy in %.2f, run %.2f, copy out %.2f, store %.2f",
                commits, seconds, upkeep_seconds, (unsigned long long)sizes.segments,
                (double)counters.merged_points / 1e6, counters.allocate_seconds, counters.copy_in_seconds,
                counters.run_seconds, counters.copy_out_seconds, counters.store_seconds);
    report((struct measurement){
        "W1", fleet->name,
        spelled("%s; %u writer%s", slices > 1 ? "feed, merge" : "append, commit", writers, writers == 1 ? "" : "s"),
        fleet->points, (double)fleet->points / seconds / 1e6, "M/s", .detail = detail});
}

void writes_run(void)
{
    uint64_t points = row_points(FULL_POINTS), share = points / FLEET_SERIES / settings.writers / WRITER_COMMITS;
    struct writing writing = {.fleet = fleet_new(FLEET_HOSTS, points, (uint32_t)MIN(MAX(share, 1), COMMIT_SCRAPES))};

    commits_make(&writing);
    for (size_t slices = 1; slices <= FEED_SLICES; slices *= FEED_SLICES) {
        writers_measure(&writing, 1, slices);
        if (settings.writers > 1)
            writers_measure(&writing, settings.writers, slices);
    }
    for (size_t i = 0; i < writing.commit_count; i++) {
        free(writing.commits[i].times);
        free(writing.commits[i].values);
    }
    free(writing.commits);
    workload_free(writing.fleet);
}
