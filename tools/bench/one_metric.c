/* Row S3: how much of the file a cold query reads for one metric of all hosts, and what that layout costs one host. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "codec_gpu/runtime/inline.h"
#include "tools/bench/bench.h"
#include "tools/bench/fleet.h"
#include "tools/bench/report.h"
#include "tools/bench/request.h"
#include "tools/bench/scratch.h"

/* So many of the fleet's hosts make one host here. */
#define JOINED_HOSTS 30U
enum { METRICS = JOINED_HOSTS * FLEET_METRICS };
#define FULL_POINTS 144000000
#define FULL_SCRAPES 2400U
#define METRIC 123U

/* Commits each of the fleet's batches under the ids of the joined hosts. */
static void joined_write(struct workload *fleet, tsdb_db *db)
{
    struct workload joined = {.tag_count = fleet->tag_count / JOINED_HOSTS, .metric_count = METRICS};
    uint32_t *tags = must_allocate(fleet->batch_points, sizeof *tags);
    uint32_t *metrics = must_allocate(fleet->batch_points, sizeof *metrics);

    workload_intern(&joined, db);
    while (fleet->next(fleet)) {
        joined.batch = fleet->batch;
        joined.batch.tags = tags;
        joined.batch.metrics = metrics;
        for (size_t row = 0; row < fleet->batch.count; row++) {
            tags[row] = fleet->batch.tags[row] / JOINED_HOSTS;
            metrics[row] = fleet->batch.tags[row] % JOINED_HOSTS * FLEET_METRICS + fleet->batch.metrics[row];
        }
        workload_commit(&joined, db);
    }
    upkeep_finish(db);
    free(metrics);
    free(tags);
}

/* Gives the share of the closed database's pages that are in the page cache, and then evicts them. */
static double cached_share_evict(void)
{
    int file = open(spelled("%s/data.mdb", scratch_folder()), O_RDONLY | O_CLOEXEC);
    struct stat status;

    if (file < 0 || fstat(file, &status) != 0)
        die("cannot open the database's file");
    size_t bytes = (size_t)status.st_size, pages = bytes / (size_t)getpagesize(), cached = 0;
    unsigned char *resident = must_allocate(pages + 1, 1);
    void *map = mmap(NULL, bytes, PROT_READ, MAP_SHARED, file, 0);
    if (map == MAP_FAILED || mincore(map, bytes, resident) != 0)
        die("cannot tell which of the database's pages are cached");
    for (size_t page = 0; page < pages; page++)
        cached += resident[page] & 1;
    munmap(map, bytes);
    (void)posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    close(file);
    free(resident);
    return (double)cached / (double)pages;
}

static void answer_check(const struct request *request, const struct workload *fleet, size_t series)
{
    for (struct rows rows = {.cursor = request_start(request)}; rows_step(&rows); series--) {
        uint32_t tag = (uint32_t)rows_bits(&rows, 0), metric = (uint32_t)rows_bits(&rows, 1);
        struct truth truth = fleet->truth(fleet, tag * JOINED_HOSTS + metric / FLEET_METRICS, metric % FLEET_METRICS);
        if (!truth_agrees(&truth, rows_bits(&rows, 2), rows_number(&rows, 3), rows_number(&rows, 4),
                          rows_number(&rows, 5), SUM_TOLERANCE))
            die("wrong totals for tag %u, metric %u", tag, metric);
    }
    if (series != 0)
        die("the wrong number of series");
}

static void layout_measure(const struct workload *fleet, const char *layout)
{
    char metric[WORKLOAD_NAME_BYTES], tag[WORKLOAD_NAME_BYTES];
    uint32_t hosts = fleet->tag_count / JOINED_HOSTS;
    tsdb_selection selection = {.size = sizeof selection, .metrics = (const char *[]){metric}, .metric_count = 1};
    struct request request = {.selection = &selection, .grouping = &series_totals};

    workload_name(TSDB_METRIC, METRIC, metric);
    workload_name(TSDB_TAG, hosts / 2, tag);
    cached_share_evict();
    bool evicts = cached_share_evict() == 0;
    request.db = scratch_handle_with((tsdb_options){.device = TSDB_DEVICE_CPU, .flags = TSDB_OPEN_READ_ONLY});
    answer_check(&request, fleet, hosts);
    must(tsdb_close(request.db));
    if (evicts)
        report_on("CPU", (struct measurement){"S3", "fleet", spelled("one metric, %s", layout), fleet->points,
                                              100 * cached_share_evict(), .unit = "% read"});
    else
        progress("S3: the files in %s cannot be evicted from memory; name a disk with --dir", settings.directory);

    selection = (tsdb_selection){.size = sizeof selection, .tags = (const char *[]){tag}, .tag_count = 1};
    request.db = scratch_handle_with((tsdb_options){.device = TSDB_DEVICE_CPU, .flags = TSDB_OPEN_READ_ONLY});
    answer_check(&request, fleet, METRICS);
    report_milliseconds((struct timed){"S3", "fleet", spelled("one host, %s", layout), fleet->points,
                                       request_seconds(&request), .device = "CPU"});
    must(tsdb_close(request.db));
}

void one_metric_run(void)
{
    /* The row needs no GPU, so naming it is enough to get its full size. */
    uint64_t points = settings.rows && !settings.points ? FULL_POINTS : row_points(FULL_POINTS);
    uint64_t scrapes = settings.scrapes ? settings.scrapes : MIN(FULL_SCRAPES, MAX(points / METRICS / 4, 1U));
    uint32_t hosts = (uint32_t)MAX(points / scrapes / METRICS, 1U);

    for (int in_bulk = 1; in_bulk >= 0; in_bulk--) {
        struct workload *fleet =
            fleet_new(hosts * JOINED_HOSTS, hosts * scrapes * METRICS, in_bulk ? LOAD_BATCH_SCRAPES / 4 : 1);
        tsdb_db *db = scratch_open(TSDB_DEVICE_CPU);

        joined_write(fleet, db);
        must(tsdb_close(db));
        layout_measure(fleet, in_bulk ? "large commits" : "each scrape committed");
        db = scratch_handle(TSDB_DEVICE_CPU);
        must(tsdb_compact(db, NULL, NULL));
        must(tsdb_close(db));
        layout_measure(fleet, "then compacted");
        scratch_remove();
        workload_free(fleet);
    }
}
