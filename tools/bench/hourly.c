/* Rows Q2 and Q3: the fleet by the hour. */
#include <stdlib.h>

#include "codec_gpu/runtime/inline.h"
#include "codec_gpu/runtime/threads.h"
#include "tools/bench/fleet.h"
#include "tools/bench/report.h"
#include "tools/bench/request.h"
#include "tools/bench/scans.h"

#define MEANS_POINTS (UINT64_C(12) * HOUR_SCRAPES * FLEET_HOSTS * FLEET_METRICS)

struct hours {
    size_t scrapes, count;
    struct truth *truths; /* by series, then hour */
    double *values;       /* room for a series, for each worker */
};

static codec_status series_tally(void *context, size_t series, unsigned worker)
{
    const struct hours *hours = context;
    double *values = hours->values + worker * hours->scrapes;

    fleet_replay(series, hours->scrapes, values);
    for (size_t hour = 0; hour < hours->count; hour++) {
        size_t begin = hour * HOUR_SCRAPES, end = MIN(begin + HOUR_SCRAPES, hours->scrapes);
        hours->truths[series * hours->count + hour] = truth_of(values + begin, end - begin);
    }
    return CODEC_OK;
}

static struct hours hours_tally(const struct workload *fleet)
{
    unsigned threads = threads_available();
    struct hours hours = {.scrapes = fleet_scrapes(fleet)};

    hours.count = (hours.scrapes + HOUR_SCRAPES - 1) / HOUR_SCRAPES;
    hours.truths = must_allocate(fleet->series_count * hours.count, sizeof *hours.truths);
    hours.values = must_allocate(threads * hours.scrapes, sizeof *hours.values);
    must(parallel_for(threads, fleet->series_count, series_tally, &hours));
    free(hours.values);
    hours.values = NULL;
    return hours;
}

/* Returns the expected aggregates for a row of a result that lists each series' hours in order, or NULL if the row's
 * time is wrong. */
static const struct truth *hour_truth(const struct hours *hours, size_t series, size_t row, int64_t time)
{
    size_t hour = row % hours->count;

    return time == fleet_time(hour * HOUR_SCRAPES) ? &hours->truths[series * hours->count + hour] : NULL;
}

static void totals_check(const struct workload *fleet, const struct request *request)
{
    enum { METRIC, TIME, COUNT, SUM, MIN, MAX };
    struct hours hours = hours_tally(fleet);
    size_t groups = FLEET_METRICS * hours.count, done = 0;
    struct rows rows = {.cursor = request_start(request)};

    /* Merges every host's aggregates into the first host's, which then hold the totals by metric and hour. */
    for (size_t i = groups; i < fleet->series_count * hours.count; i++)
        truth_merge(&hours.truths[i % groups], hours.truths[i]);
    for (; rows_step(&rows); done++) {
        const struct truth *truth = hour_truth(&hours, rows_bits(&rows, METRIC), done, (int64_t)rows_bits(&rows, TIME));
        if (!truth || !truth_agrees(truth, rows_bits(&rows, COUNT), rows_number(&rows, SUM), rows_number(&rows, MIN),
                                    rows_number(&rows, MAX), SUM_TOLERANCE))
            die("wrong aggregates by metric and hour in row %zu", done);
    }
    if (done != groups)
        die("there are %zu groups by metric and hour, not %zu", done, groups);
    free(hours.truths);
}

void hourly_totals_measure(const struct workload *fleet, tsdb_db *db, struct peer_time peer)
{
    const tsdb_grouping grouping = {
        .size = sizeof grouping, .aggregates = "count,sum,min,max", .by = "metric", .every = "1h"};
    struct request request = {.db = db, .grouping = &grouping};

    totals_check(fleet, &request);
    report_rate((struct timed){"Q2", fleet->name, "the same by metric and hour", fleet->points,
                               request_seconds(&request), .peer = peer.name, .peer_seconds = peer.seconds});
}

/* Returns the number of groups. */
static size_t means_check(const struct workload *fleet, const struct request *request)
{
    enum { TAG, METRIC, TIME, MEAN };
    struct hours hours = hours_tally(fleet);
    size_t groups = fleet->series_count * hours.count, done = 0;
    struct rows rows = {.cursor = request_start(request)};

    for (; rows_step(&rows); done++) {
        size_t series = rows_bits(&rows, TAG) * FLEET_METRICS + rows_bits(&rows, METRIC);
        const struct truth *truth = hour_truth(&hours, series, done, (int64_t)rows_bits(&rows, TIME));
        if (!truth || !sum_agrees((long double)rows_number(&rows, MEAN) * truth->count, truth, SUM_TOLERANCE))
            die("wrong mean by series and hour in row %zu", done);
    }
    if (done != groups)
        die("there are %zu groups by series and hour, not %zu", done, groups);
    free(hours.truths);
    return groups;
}

void hourly_means_run(void)
{
    const tsdb_grouping grouping = {.size = sizeof grouping, .aggregates = "mean", .every = "1h"};
    struct workload *fleet = fleet_new(FLEET_HOSTS, row_points(MEANS_POINTS), LOAD_BATCH_SCRAPES);
    struct request request = {.db = workload_load(fleet, NULL, NULL), .grouping = &grouping};

    report_milliseconds((struct timed){"Q3", fleet->name, "mean by series and hour", fleet->points,
                                       request_seconds(&request),
                                       .note = spelled("%zu groups", means_check(fleet, &request))});
    scratch_close(request.db);
    workload_free(fleet);
}
