/* Row A: the queries that have no row of their own, and the cost of many groups. The CPU's answer is the oracle. */
#include "codec_gpu/runtime/inline.h"
#include "tools/bench/fleet.h"
#include "tools/bench/report.h"
#include "tools/bench/request.h"

#define FULL_POINTS UINT64_C(100000000)
#define SMALL_LIMIT 100
/* A query is not repeated once this many seconds have gone on it. */
#define ALLOWANCE 0.25
/* The relative difference allowed between two devices. A variance or an increase may cancel a few digits. */
#define DEVICES_TOLERANCE 1e-9
/* Directions nearly cancel where the values are no angles. */
#define ANGLES_TOLERANCE 1e-6

struct survey {
    const struct workload *fleet;
    tsdb_db *db, *oracle;
};

struct aggregates {
    const char *list;
    double tolerance;
};

static const struct aggregates further[] = {{"stddev", DEVICES_TOLERANCE},        {"first,last", 0},
                                            {"increase,rate", DEVICES_TOLERANCE}, {"delta,integral", DEVICES_TOLERANCE},
                                            {"circular_mean", ANGLES_TOLERANCE},  {"median,p99", 0}};
static const struct aggregates swept[] = {{"mean", DEVICES_TOLERANCE}, {"median", 0}};

/* These give from 1 to 10 million groups at the full size, by factors of about ten. Most of the groups come from the
 * keys, so that a series has many points in each bucket in all but the last. */
static const struct {
    const char *by;
    unsigned buckets; /* 0 for none */
} sweep[] = {{"none", 0}, {"none", 10},      {"metric", 10},     {"metric", 100},
             {"tag", 3},  {"tag,metric", 3}, {"tag,metric", 25}, {"tag,metric", 250}};

static void aggregate_measure(const struct survey *survey, struct aggregates aggregates, const char *by,
                              const char *every, const char *what)
{
    const tsdb_grouping grouping = {.size = sizeof grouping, .aggregates = aggregates.list, .by = by, .every = every};
    struct request request = {.db = survey->db, .grouping = &grouping};
    size_t groups = request_compare(&request, survey->oracle, aggregates.tolerance, what);

    const char *note = spelled("%zu group%s by %s%s%s", groups, groups == 1 ? "" : "s", by, every ? ", every " : "",
                               every ? every : "");
    report_rate((struct timed){"A", survey->fleet->name, what, survey->fleet->points,
                               median_within(ALLOWANCE, request_trial, &request), .note = note});
}

static void further_measure(const struct survey *survey, struct aggregates aggregates)
{
    aggregate_measure(survey, aggregates, "tag,metric", NULL, spelled("%s by series", aggregates.list));
    aggregate_measure(survey, aggregates, "none", NULL, spelled("%s overall", aggregates.list));
}

static void sweep_measure(const struct survey *survey, struct aggregates aggregates)
{
    size_t span = fleet_scrapes(survey->fleet) * SCRAPE_SECONDS;

    for (size_t i = 0; i < sizeof sweep / sizeof *sweep; i++) {
        const char *every = spelled("%zus", MAX(span / MAX(sweep[i].buckets, 1), SCRAPE_SECONDS));
        aggregate_measure(survey, aggregates, sweep[i].by, sweep[i].buckets ? every : NULL,
                          spelled("%s, sweep step %zu", aggregates.list, i + 1));
    }
}

static void read_measure(const struct survey *survey, tsdb_reading reading, size_t expected_rows, const char *what)
{
    struct request request = {.db = survey->db, .reading = &reading};

    if (request_compare(&request, survey->oracle, 0, what) != expected_rows)
        die("%s: the result does not have %zu rows", what, expected_rows);
    report_milliseconds((struct timed){"A", survey->fleet->name, what, survey->fleet->points,
                                       median_within(ALLOWANCE, request_trial, &request),
                                       .note = spelled("%zu rows", expected_rows)});
}

void aggregates_run(void)
{
    struct workload *fleet = fleet_new(FLEET_HOSTS, row_points(FULL_POINTS), LOAD_BATCH_SCRAPES);
    struct survey survey = {.fleet = fleet, .db = workload_load(fleet, NULL, NULL)};

    /* Without a GPU, the oracle is the CPU on one thread. */
    survey.oracle = scratch_handle_with((tsdb_options){.device = TSDB_DEVICE_CPU, .threads = settings.gpu ? 0 : 1});
    for (size_t i = 0; i < sizeof further / sizeof *further; i++)
        further_measure(&survey, further[i]);
    read_measure(&survey, (tsdb_reading){.size = sizeof(tsdb_reading), .flags = TSDB_READ_LATEST}, fleet->series_count,
                 "latest point of each series");
    read_measure(&survey, (tsdb_reading){.size = sizeof(tsdb_reading), .limit = SMALL_LIMIT}, SMALL_LIMIT,
                 "read with a limit");
    for (size_t i = 0; i < sizeof swept / sizeof *swept; i++)
        sweep_measure(&survey, swept[i]);
    must(tsdb_close(survey.oracle));
    scratch_close(survey.db);
    workload_free(fleet);
}
