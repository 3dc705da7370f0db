/* Row H2: Q1 over HTTP, as CSV, from the request's first byte to the answer's last. */
#include <math.h>
#include <stdlib.h>

#include "codec_gpu/runtime/timing.h"
#include "tools/bench/daemon.h"
#include "tools/bench/fleet.h"
#include "tools/bench/http_client.h"
#include "tools/bench/report.h"

#define FULL_POINTS UINT64_C(1000000000)

struct asking {
    const struct workload *fleet;
    struct client client;
};

/* Reads a number that has this text before it, and moves past both. */
static double number_after(const char **at, const char *before)
{
    char *end;

    if (strncmp(*at, before, strlen(before)) != 0)
        die("the server's answer has \"%.40s\" where \"%s\" should be", *at, before);
    double number = strtod(*at + strlen(before), &end);
    *at = end;
    return number;
}

static void answer_verify(const struct workload *fleet, const char *answer)
{
    static const char *const before[SERIES_COLUMNS] = {"\nhost-", ",metric-", ",", ",", ",", ","};
    struct series_check check = series_check_begin(fleet, "the server", SUM_TOLERANCE);

    for (const char *at = answer + strcspn(answer, "\n"); strcmp(at, "\n") != 0;) {
        double row[SERIES_COLUMNS];
        for (size_t i = 0; i < SERIES_COLUMNS; i++)
            row[i] = number_after(&at, before[i]);
        series_check_row(&check, row);
    }
    series_check_end(&check);
}

static double query_trial(void *context)
{
    struct asking *asking = context;
    double start = clock_seconds();
    const char *answer = client_get(&asking->client, "/api/v1/tsdb/query?agg=count,sum,min,max&by=tag,metric");
    double seconds = clock_seconds() - start;

    answer_verify(asking->fleet, answer);
    return seconds;
}

static void device_measure(const struct workload *fleet, const char *device)
{
    struct asking asking = {fleet, {.port = daemon_start_tsdb(scratch_folder(), device)}};
    double first = query_trial(&asking), repeated = median_within(INFINITY, query_trial, &asking);

    const char *note =
        spelled("%zu rows, %.2f MB of CSV", fleet->series_count, (double)asking.client.answer.length / 1e6);
    client_close(&asking.client);
    daemon_stop();
    report_milliseconds(
        (struct timed){"H2", fleet->name, spelled("first, --device %s", device), fleet->points, first, .note = note});
    report_milliseconds((struct timed){"H2", fleet->name, spelled("repeated, --device %s", device), fleet->points,
                                       repeated, .note = note});
}

void served_queries_run(void)
{
    struct workload *fleet = fleet_new(FLEET_HOSTS, row_points(FULL_POINTS), LOAD_BATCH_SCRAPES);
    tsdb_db *db = workload_load(fleet, NULL, NULL);

    /* The merges are finished first, so that the server is not merging while it is timed. */
    upkeep_finish(db);
    must(tsdb_close(db));
    if (settings.gpu) {
        device_measure(fleet, "gpu");
        device_measure(fleet, "auto");
    }
    device_measure(fleet, "cpu");
    scratch_remove();
    workload_free(fleet);
}
