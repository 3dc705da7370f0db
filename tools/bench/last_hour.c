/* Row Q9: the latency of reading one series' last hour, by name. */
#include <stdlib.h>

#include "codec_gpu/runtime/inline.h"
#include "tools/bench/fleet.h"
#include "tools/bench/report.h"
#include "tools/bench/request.h"
#include "tools/bench/scans.h"

/* Each repeat makes this many reads, so that the default nine give the thousand that a 99th percentile needs. */
#define READS_A_REPEAT ((size_t)112)
/* A prime: steps of this length visit every series once, and never a neighbour of the last. */
#define SERIES_STRIDE 7919

struct lookup {
    size_t series;
    char tag[WORKLOAD_NAME_BYTES], metric[WORKLOAD_NAME_BYTES];
    const char *tags[1], *metrics[1];
    size_t first_scrape, end_scrape;
    int64_t from;
    tsdb_selection selection;
    struct request request;
};

static void lookup_advance(struct lookup *lookup, const struct workload *fleet)
{
    lookup->series = (lookup->series + SERIES_STRIDE) % fleet->series_count;
    workload_name(TSDB_TAG, (uint32_t)(lookup->series / FLEET_METRICS), lookup->tag);
    workload_name(TSDB_METRIC, (uint32_t)(lookup->series % FLEET_METRICS), lookup->metric);
}

/* `values` has room for the whole series. */
static void lookup_check(const struct lookup *lookup, double *values)
{
    enum { TAG, METRIC, TIME, VALUE };
    size_t scrape = lookup->first_scrape;
    bool right = true;

    fleet_replay(lookup->series, lookup->end_scrape, values);
    for (struct rows rows = {.cursor = request_start(&lookup->request)}; right && rows_step(&rows); scrape++)
        right = scrape < lookup->end_scrape && rows_bits(&rows, TAG) == lookup->series / FLEET_METRICS &&
                rows_bits(&rows, METRIC) == lookup->series % FLEET_METRICS &&
                (int64_t)rows_bits(&rows, TIME) == fleet_time(scrape) && rows_number(&rows, VALUE) == values[scrape];
    if (!right || scrape != lookup->end_scrape)
        die("wrong points in the last hour of %s, %s", lookup->tag, lookup->metric);
}

void last_hour_measure(const struct workload *fleet)
{
    size_t scrapes = fleet_scrapes(fleet), reads = MIN(settings.repeats * READS_A_REPEAT, fleet->series_count / 2);
    double *values = must_allocate(scrapes, sizeof *values), *seconds = must_allocate(reads, sizeof *seconds);
    struct lookup lookup = {.tags = {lookup.tag}, .metrics = {lookup.metric}, .end_scrape = scrapes};

    lookup.first_scrape = scrapes - MIN(scrapes, HOUR_SCRAPES);
    lookup.from = fleet_time(lookup.first_scrape);
    lookup.selection =
        (tsdb_selection){sizeof lookup.selection, lookup.tags, 1, lookup.metrics, 1, .from = &lookup.from};
    lookup.request = (struct request){.db = scratch_handle(TSDB_DEVICE_AUTO), .selection = &lookup.selection};

    /* The series that are timed follow those that are checked, so that none of them has been read before. */
    for (size_t i = 0; i < reads; i++) {
        lookup_advance(&lookup, fleet);
        lookup_check(&lookup, values);
    }
    for (size_t i = 0; i < reads; i++) {
        lookup_advance(&lookup, fleet);
        seconds[i] = request_trial(&lookup.request);
    }
    double median = median_of(seconds, reads);
    const char *note = spelled("%zu series, %zu points of each; p99 %.3f ms", reads, scrapes - lookup.first_scrape,
                               seconds[reads * 99 / 100] * 1e3);
    report_milliseconds((struct timed){"Q9", fleet->name, "one series' last hour", fleet->points, median,
                                       .device = "auto", .note = note});
    must(tsdb_close(lookup.request.db));
    free(seconds);
    free(values);
}
