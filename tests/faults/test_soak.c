/* Lives as a collector does, for a long time and with many series, and watches the file and the heap. It runs only with
 * TSDB_SOAK=1. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "codec_gpu/runtime/memory.h"
#include "tests/faults/sheet.h"
#include "tests/faults/wrap_heap.h"
#include "tests/support/inspection.h"
#include "tests/support/reader.h"

#define COMMITS 100000
#define QUARTERS 4
#define HOSTS 25
#define METRICS 8
#define SCRAPE_SECONDS 10
/* A third of a quarter, so that the first quarter already reaches the steady state. */
#define RETENTION DAY
/* How far the last quarter may exceed the second. Merges fall differently in each. */
#define GROWTH_ALLOWED 1.15

#define MANY_SERIES INT64_C(1000000)
#define MANY_SCRAPES 10
#define MANY_HEAP_BYTES 1000000000

/* Moves the clocks on to the next scrape, and gives its time. */
static int64_t scrape_await(void)
{
    struct timespec now;

    seconds_skipped += SCRAPE_SECONDS;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * SECOND;
}

static void scrape_append(tsdb_db *db, unsigned hosts, unsigned metrics, int64_t time)
{
    static const char *const names[METRICS] = {"cpu", "memory", "load", "disk", "sent", "received", "errors", "uptime"};
    char tag[96];

    for (unsigned host = 0; host < hosts; host++) {
        (void)snprintf(tag, sizeof tag, "{dc=\"dc%u\",host=\"web-%07u.example.org\",job=\"node\"}", host % 10, host);
        for (unsigned metric = 0; metric < metrics; metric++)
            assert_ok(tsdb_append(db, tag, names[metric], time, (double)random_below(1000) / 10));
    }
}

static int doubles_compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

struct quarter {
    double file_bytes, heap_peak;
};

static struct quarter quarter_live(tsdb_db *db, int number)
{
    enum { EACH = COMMITS / QUARTERS };
    static double milliseconds[EACH];
    struct stat file;

    heap_peak = heap_bytes;
    for (int i = 0; i < EACH; i++) {
        scrape_append(db, HOSTS, METRICS, scrape_await());
        double start = true_seconds();
        assert_ok(tsdb_commit(db));
        milliseconds[i] = 1e3 * (true_seconds() - start);
    }
    assert_int_equal(stat("db/data.mdb", &file), 0);
    struct quarter quarter = {(double)file.st_size, (double)heap_peak};
    double held = (double)heap_bytes;
    tsdb_stats stats = stats_of(db);
    qsort(milliseconds, EACH, sizeof *milliseconds, doubles_compare);
    print_message("quarter %d: file %.2f MB, heap %.2f MB (peak %.2f), %" PRIu64 " points in %" PRIu64
                  " segments, commit p50 %.3f p99 %.3f most %.1f ms\n",
                  number + 1, quarter.file_bytes / 1e6, held / 1e6, quarter.heap_peak / 1e6, stats.points,
                  stats.segments, milliseconds[EACH / 2], milliseconds[EACH * 99 / 100], milliseconds[EACH - 1]);

    /* The clock also runs by itself, so the span holds somewhat fewer scrapes than it has room for. */
    uint64_t room = (uint64_t)(RETENTION / SECOND / SCRAPE_SECONDS) * HOSTS * METRICS;
    assert_in_range(stats.points, room * 9 / 10, room * 17 / 16);
    return quarter;
}

static void file_and_heap_level_off(void **state)
{
    tsdb_db *db = db_open((tsdb_options){0});
    struct quarter quarters[QUARTERS];

    (void)state;
    assert_ok(tsdb_retain(db, NULL, RETENTION));
    for (int i = 0; i < QUARTERS; i++)
        quarters[i] = quarter_live(db, i);
    assert_ok(tsdb_close(db));
    assert_ok(tsdb_check("db", NULL));
    assert_true(quarters[QUARTERS - 1].file_bytes <= GROWTH_ALLOWED * quarters[1].file_bytes);
    assert_true(quarters[QUARTERS - 1].heap_peak <= GROWTH_ALLOWED * quarters[1].heap_peak);
}

static void stage_end(const char *stage, double *start)
{
    print_message("%-20s %6.2f s, heap %4.0f MB at the peak and %4.0f MB after\n", stage, true_seconds() - *start,
                  (double)heap_peak / 1e6, (double)heap_bytes / 1e6);
    assert_true(heap_peak <= MANY_HEAP_BYTES);
    heap_peak = heap_bytes;
    *start = true_seconds();
}

static void assert_counts(tsdb_db *db, const char *by, int64_t groups, int64_t each)
{
    tsdb_grouping grouping = {.size = sizeof grouping, .aggregates = "count,mean", .by = by};
    struct reader reader = {.db = db};
    int64_t found = 0;

    assert_ok(tsdb_aggregate(db, NULL, &grouping, &reader.cursor));
    for (size_t column = tsdb_column_count(reader.cursor) - 2; reader_next(&reader); found++)
        assert_int_equal(reader_integer(&reader, column), each);
    assert_int_equal(found, groups);
}

/* Each series has a tag of its own, which is the costliest way to have so many. */
static void million_series_fit_the_heap(void **state)
{
    tsdb_db *db = db_open((tsdb_options){0});
    double start = true_seconds();

    (void)state;
    heap_peak = heap_bytes;
    for (int scrape = 0; scrape < MANY_SCRAPES; scrape++) {
        scrape_append(db, MANY_SERIES, 1, scrape_await());
        assert_ok(tsdb_commit(db));
        if (scrape == 0 || scrape == MANY_SCRAPES - 1)
            stage_end(scrape ? "the other scrapes" : "the first scrape", &start);
    }
    assert_ok(upkeep_exhaust(db));
    stage_end("upkeep", &start);
    assert_counts(db, "tag,metric", MANY_SERIES, MANY_SCRAPES);
    assert_counts(db, "dc", 10, MANY_SERIES / 10 * MANY_SCRAPES);
    stage_end("queries", &start);
    assert_ok(tsdb_delete(db, &(tsdb_selection){.size = sizeof(tsdb_selection), .match = "dc=~\"dc[0-2]\""}));
    assert_counts(db, "dc", 7, MANY_SERIES / 10 * MANY_SCRAPES);
    stage_end("delete and query", &start);
    assert_ok(tsdb_compact(db, NULL, NULL));
    stage_end("compaction", &start);
    assert_counts(db, "tag", MANY_SERIES / 10 * 7, MANY_SCRAPES);
    assert_int_equal(stats_of(db).series, MANY_SERIES / 10 * 7);
    assert_ok(tsdb_close(db));
    assert_ok(tsdb_check("db", NULL));
    stage_end("queries and check", &start);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {scratch_test(file_and_heap_level_off),
                                       scratch_test(million_series_fit_the_heap)};
    const char *wanted = getenv("TSDB_SOAK");

    if (!wanted || strcmp(wanted, "1") != 0) {
        printf("SKIPPED: the soak takes minutes; set TSDB_SOAK=1\n");
        return EXIT_SKIPPED;
    }
    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
