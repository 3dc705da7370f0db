/* Real scrapes from the folder TSDB_CORPUS, committed one at a time, end up about as small as in one load. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/fixture.h"
#include "tools/import/formats/csv/long_table.h"

/* The most that the scrapes may take, in percent of the one load. */
#define MERGED_PERCENT 150
#define COMPACTED_PERCENT 105

static int file;
static LIST(char *) names;

/* Gives a copy that lasts. The file names its series in the same order in each scrape, so the search resumes. */
static const char *name_keep(struct slice name, size_t *place)
{
    for (size_t tried = 0; tried < names.count; tried++, *place = (*place + 1) % names.count) {
        if (strlen(names.items[*place]) == name.length && memcmp(names.items[*place], name.bytes, name.length) == 0)
            return names.items[*place];
    }
    assert_ok(LIST_PUSH(&names, strndup(name.bytes, name.length)));
    return names.items[names.count - 1];
}

static void scrapes_read(void)
{
    struct long_table table;
    struct problem problem;
    struct record record;
    size_t tag_place = 0, metric_place = 0;

    long_table_open(&table, file, UNIT_NS);
    import_status status = IMPORT_OK;
    while (status == IMPORT_OK || status == IMPORT_AGAIN) {
        status = long_table_next(&table, &record, &problem);
        if (status != IMPORT_OK)
            continue;
        const char *tag = name_keep(record.tag, &tag_place);
        oracle_add(&oracle, tag, name_keep(record.metric, &metric_place), record.time, record.value.nearest);
    }
    if (status != IMPORT_END)
        fail_msg("%s", problem.text);
    long_table_close(&table);
}

static void assert_size_within(const char *stage, uint64_t bulk_bytes, uint64_t percent)
{
    tsdb_stats stats = stats_of(db);

    print_message("%s: %llu bytes in %llu segments, %.3f times the load\n", stage,
                  (unsigned long long)stats.chunk_bytes, (unsigned long long)stats.segments,
                  (double)stats.chunk_bytes / (double)bulk_bytes);
    assert_read_matches(db, &oracle, NULL);
    assert_in_range(stats.chunk_bytes, 1, bulk_bytes * percent / 100);
}

static void a_commit_for_each_scrape_costs_little_space(void **state)
{
    (void)state;
    scrapes_read();
    oracle_append_to(&oracle, db);
    assert_ok(tsdb_commit(db));
    uint64_t bulk_bytes = stats_of(db).chunk_bytes;
    assert_ok(tsdb_close(db));
    tree_remove("db");

    db = db_open((tsdb_options){0});
    for (size_t i = 0; i < oracle.points.count; i++) {
        const struct point *point = &oracle.points.items[i];
        assert_ok(tsdb_append(db, point->tag, point->metric, point->time, point->value));
        if (i + 1 == oracle.points.count || point[1].time != point->time)
            assert_ok(tsdb_commit(db));
    }
    print_message("%llu commits; loaded at once, %llu bytes\n", (unsigned long long)counters_of(db).commits,
                  (unsigned long long)bulk_bytes);
    assert_true(counters_of(db).commits >= 1000);
    assert_size_within("merged", bulk_bytes, MERGED_PERCENT);
    assert_ok(tsdb_compact(db, NULL, NULL));
    assert_size_within("compacted", bulk_bytes, COMPACTED_PERCENT);
    assert_sound(db);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {database_test(a_commit_for_each_scrape_costs_little_space)};
    const char *folder = getenv("TSDB_CORPUS");
    char path[PATH_MAX];

    harness_start(argc, argv);
    folder = folder && *folder ? folder : getenv("TSDB_DEFAULT_CORPUS");
    (void)snprintf(path, sizeof path, "%s/node_exporter.csv.gz", folder ? folder : "");
    file = folder ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0) {
        puts("SKIPPED: TSDB_CORPUS does not name a folder with node_exporter.csv.gz");
        return EXIT_SKIPPED;
    }
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    while (names.count > 0)
        free(names.items[--names.count]);
    free(names.items);
    close(file);
    return failures;
}
