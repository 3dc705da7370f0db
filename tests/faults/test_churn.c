/* Short-lived series under retention hold the file and the heap flat. TSDB_CHURN_SERIES says how many pass through. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tests/faults/wrap_heap.h"
#include "tests/support/inspection.h"
#include "tests/support/reader.h"

#define USUAL_SERIES 18000
#define QUARTERS 4
#define SCRAPE_SECONDS 60
#define MOST_NEW_PODS 10000
#define LEAST_SCRAPES 120
#define RETAINED_SCRAPES 10
/* How far the last quarter may exceed the second. Merges, sweeps and the index's ranges fall differently in each. */
#define GROWTH_ALLOWED 1.25

struct churn {
    tsdb_db *db;
    bool by_ids;
    uint32_t new_pods, next_pod;
    char (*texts)[160];
    const char **names;
    uint32_t *tags, *metrics;
    int64_t *times;
    double *values;
};

/* Each pod is in two scrapes. One tag lives for ever, so that old ids stay in use. */
static void scrape_commit(struct churn *churn)
{
    const uint32_t count = 2 * churn->new_pods + 1;
    struct timespec now;

    seconds_skipped += SCRAPE_SECONDS;
    clock_gettime(CLOCK_REALTIME, &now);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t pod = i == 0 ? 0 : churn->next_pod + i;
        (void)snprintf(churn->texts[i], sizeof *churn->texts,
                       "{image=\"sha256:%096u\",job=\"api\",node=\"n%u\",pod=\"api-%08x\"}", pod % 3, pod % 100,
                       pod * UINT32_C(2654435761));
        churn->names[i] = churn->texts[i];
        churn->times[i] = now.tv_sec * SECOND;
        if (!churn->by_ids)
            assert_ok(tsdb_append(churn->db, churn->names[i], "cpu", churn->times[i], 0));
    }
    if (churn->by_ids) {
        uint64_t period = tsdb_hold_names(churn->db);
        assert_ok(tsdb_intern(churn->db, TSDB_METRIC, (const char *[]){"cpu"}, 1, churn->metrics));
        assert_ok(tsdb_intern(churn->db, TSDB_TAG, churn->names, count, churn->tags));
        assert_ok(tsdb_append_records(churn->db, &(tsdb_records){sizeof(tsdb_records), count, churn->tags,
                                                                 churn->metrics, churn->times, churn->values, NULL}));
        tsdb_release_names(churn->db, period);
    }
    assert_ok(tsdb_commit(churn->db));
    churn->next_pod += churn->new_pods;
}

static void nodes_query(const struct churn *churn)
{
    const tsdb_grouping by_node = {.size = sizeof by_node, .aggregates = "count", .by = "node"};
    struct reader reader = {.db = churn->db};
    int64_t points = 0;

    assert_ok(tsdb_aggregate(churn->db, NULL, &by_node, &reader.cursor));
    while (reader_next(&reader))
        points += reader_integer(&reader, 1);
    assert_in_range(points, 1, (RETAINED_SCRAPES + 1) * (2 * churn->new_pods + 1));
}

static void file_and_heap_stay_flat(bool by_ids)
{
    const char *wanted = getenv("TSDB_CHURN_SERIES");
    const uint32_t series = wanted ? (uint32_t)strtoul(wanted, NULL, 10) : USUAL_SERIES;
    const uint32_t new_pods = series / LEAST_SCRAPES < MOST_NEW_PODS ? series / LEAST_SCRAPES : MOST_NEW_PODS;
    const size_t count = 2 * (size_t)new_pods + 1;
    struct churn churn = {db_open((tsdb_options){0}),
                          by_ids,
                          new_pods,
                          0,
                          calloc(count, sizeof *churn.texts),
                          calloc(count, sizeof(char *)),
                          calloc(count, sizeof(uint32_t)),
                          calloc(count, sizeof(uint32_t)),
                          calloc(count, sizeof(int64_t)),
                          calloc(count, sizeof(double))};
    double files[QUARTERS], heaps[QUARTERS];

    assert_ok(tsdb_retain(churn.db, NULL, SECOND * SCRAPE_SECONDS * RETAINED_SCRAPES));
    for (uint32_t quarter = 0; quarter < QUARTERS; quarter++) {
        double start = true_seconds();
        heaps[quarter] = 0;
        while (churn.next_pod < (uint64_t)series * (quarter + 1) / QUARTERS) {
            scrape_commit(&churn);
            heaps[quarter] = (double)heap_bytes > heaps[quarter] ? (double)heap_bytes : heaps[quarter];
        }
        nodes_query(&churn);
        tsdb_stats stats = stats_of(churn.db);
        files[quarter] = (double)stats.file_bytes;
        print_message("%8u series: file %.1f MB, heap between commits %.1f MB at most, %" PRIu64 " tags, %.1f s\n",
                      churn.next_pod, files[quarter] / 1e6, heaps[quarter] / 1e6, stats.tags, true_seconds() - start);
        assert_in_range(stats.tags, stats.series, 2 * stats.series);
    }
    assert_ok(tsdb_close(churn.db));
    assert_ok(tsdb_check("db", NULL));
    assert_true(files[QUARTERS - 1] <= GROWTH_ALLOWED * files[1]);
    assert_true(heaps[QUARTERS - 1] <= GROWTH_ALLOWED * heaps[1]);
    free(churn.texts);
    free((void *)churn.names);
    free(churn.tags);
    free(churn.metrics);
    free(churn.times);
    free(churn.values);
}

static void appended_by_name(void **state)
{
    (void)state;
    file_and_heap_stay_flat(false);
}

static void appended_by_held_ids(void **state)
{
    (void)state;
    file_and_heap_stay_flat(true);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {scratch_test(appended_by_name), scratch_test(appended_by_held_ids)};

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
