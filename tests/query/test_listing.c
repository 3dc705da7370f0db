/* Series, metrics, labels and values are listed if and only if they have a point in the selection. */
#include <stdio.h>

#include "engine/api/database.h"
#include "tests/support/fixture.h"

#define HOSTS 40
#define METRICS 3
/* Of values that do not compress, enough for a series index. */
#define ROWS 1800

static char hosts[HOSTS][32];
static const char *const metrics[METRICS] = {"a", "b", "c"};

/* `expected` has the rows of the one column, each followed by a space. */
static void assert_lists(tsdb_cursor *cursor, const char *expected)
{
    char found[256] = "";

    for (struct reader reader = {.db = db, .cursor = cursor}; reader_next(&reader);)
        (void)snprintf(found + strlen(found), sizeof found - strlen(found), "%s ", reader_name(&reader, 0));
    assert_string_equal(found, expected);
}

static void assert_names(tsdb_selection selection, const char *labels, const char *hosts_found,
                         const char *metrics_found)
{
    tsdb_cursor *cursor;

    selection.size = sizeof selection;
    assert_ok(tsdb_list_labels(db, &selection, &cursor));
    assert_lists(cursor, labels);
    assert_ok(tsdb_list_label_values(db, &selection, "host", &cursor));
    assert_lists(cursor, hosts_found);
    assert_ok(tsdb_list_metrics(db, &selection, &cursor));
    assert_lists(cursor, metrics_found);
}

static void labels_check(void)
{
    const int64_t two = 2, three = 3;
    tsdb_cursor *cursor;

    assert_names((tsdb_selection){0}, "dc host tag time ", "a b ", "cpu mem ");
    assert_names((tsdb_selection){.match = "dc='x'"}, "dc host ", "b ", "cpu ");
    assert_names((tsdb_selection){.metrics = (const char *[]){"m*"}, .metric_count = 1}, "host tag time ", "a ",
                 "mem ");
    assert_names((tsdb_selection){.from = &two, .to = &three}, "tag ", "", "mem ");
    assert_names((tsdb_selection){.match = "host='gone'"}, "", "", "");
    assert_ok(tsdb_list_label_values(db, NULL, "tag", &cursor));
    assert_lists(cursor, "plain ");
    assert_ok(tsdb_list_label_values(db, NULL, "time", &cursor));
    assert_lists(cursor, "noon ");
    assert_status(tsdb_list_label_values(db, NULL, "", &cursor), TSDB_INVALID);
}

static void labels_and_values_are_those_of_series_with_points(void **state)
{
    (void)state;
    assert_names((tsdb_selection){0}, "", "", "");
    assert_ok(tsdb_append(db, "{host='gone',rack='r'}", "disk", 1, 0));
    assert_ok(tsdb_append(db, "{host='b',dc='x'}", "cpu", 1, 0));
    assert_ok(tsdb_append(db, "{host='b',dc='x'}", "cpu", 3, 0));
    assert_ok(tsdb_append(db, "{host='b',dc='y'}", "cpu", 1, 0));
    assert_ok(tsdb_append(db, "{host='a',time='noon'}", "mem", 1, 0));
    assert_ok(tsdb_append(db, "plain", "mem", 2, 0));
    assert_ok(tsdb_delete(db, &(tsdb_selection){.size = sizeof(tsdb_selection), .match = "rack='r'"}));
    assert_ok(tsdb_intern(db, TSDB_TAG, (const char *[]){"{host='unused',zone='z'}"}, 1, &(uint32_t){0}));
    at_each_stage(labels_check);
}

/* Each host has its own times, and lacks one metric or none. */
static void fleet_write_from(int64_t start)
{
    for (int host = 0; host < HOSTS; host++) {
        (void)snprintf(hosts[host], sizeof hosts[host], "{host=\"%02d\"}", host);
        for (int metric = 0; metric < METRICS; metric++) {
            for (int64_t row = 0; metric != host % 8 && row < ROWS; row++)
                both_append(db, &oracle, hosts[host], metrics[metric], start + row * 10 + host * INT64_C(1000),
                            (double)random_bits());
        }
    }
    assert_ok(tsdb_commit(db));
}

static void fleet_write(void)
{
    fleet_write_from(0);
}

static tsdb_selection selection_random(int64_t times[2], const char **tag)
{
    times[0] = (int64_t)random_below(HOSTS * 1000 + ROWS * 10);
    times[1] = times[0] + (int64_t)random_below(random_below(2) ? 12 : 20000);
    *tag = RANDOM_OF(hosts);
    return (tsdb_selection){.size = sizeof(tsdb_selection),
                            .tags = tag,
                            .tag_count = random_below(2),
                            .metrics = &RANDOM_OF(metrics),
                            .metric_count = random_below(2),
                            .from = random_below(4) ? &times[0] : NULL,
                            .to = &times[1]};
}

static uint64_t chunks_to_list(const tsdb_selection *selection)
{
    uint64_t before = counters_of(db).chunks_read;
    tsdb_cursor *cursor;

    assert_ok(tsdb_list_series(db, selection, &cursor));
    tsdb_cursor_close(cursor);
    return counters_of(db).chunks_read - before;
}

static void the_series_index_answers_as_the_points_do(void **state)
{
    int64_t times[2];
    const char *tag;

    (void)state;
    fleet_write();
    uint64_t index_bytes = stats_of(db).index_bytes;
    format_lower(db);
    upkeep_finish(db);
    assert_int_equal(format_of(db), 1);
    assert_true(chunks_to_list(NULL) > 0);
    assert_series_match(db, &oracle, NULL);
    assert_ok(tsdb_probe(db, 1));
    upkeep_finish(db);
    assert_int_equal(chunks_to_list(NULL), 0);
    assert_in_range(stats_of(db).index_bytes - index_bytes, 1, stats_of(db).chunk_bytes / 1000);
    assert_sound(db);

    for (unsigned round = 0; round < test_rounds(30); round++) {
        tsdb_selection selection = selection_random(times, &tag);
        if (round % 5 == 4 && selection.tag_count + selection.metric_count > 0) {
            both_delete(db, &oracle, selection);
            assert_series_match(db, &oracle, NULL);
        }
        assert_series_match(db, &oracle, &selection);
    }
    upkeep_finish(db);
    assert_series_match(db, &oracle, NULL);
    both_delete(db, &oracle, (tsdb_selection){0});
    upkeep_finish(db);
    assert_int_equal(records_in(db, TABLE_NAMES), 0);
    assert_sound(db);
}

/* The first two segments have the same series, of which the first has only some in the selected times. */
static void a_later_segment_gives_the_series_that_an_earlier_one_lacks(void **state)
{
    const int64_t from = HOSTS * INT64_C(1000), later = 100 * from;

    (void)state;
    fleet_write();
    fleet_write_from(later);
    both_append(db, &oracle, "newcomer", "a", 2 * later, 1);
    fleet_write_from(2 * later);
    upkeep_finish(db);
    assert_int_equal(stats_of(db).segments, 3);
    assert_int_equal(chunks_to_list(NULL), 0);
    assert_series_match(db, &oracle, NULL);
    assert_series_match(db, &oracle,
                        &(tsdb_selection){.size = sizeof(tsdb_selection), .from = &from, .to = &(int64_t){2 * later}});
}

static void a_snapshot_does_not_take_a_later_index_for_its_own(void **state)
{
    tsdb_selection then = {.size = sizeof then};

    (void)state;
    fleet_write();
    upkeep_finish(db);
    assert_ok(tsdb_snapshot_open(db, &then.snapshot));
    assert_ok(tsdb_delete(db, &(tsdb_selection){.size = sizeof then, .match = "host='07'"}));
    upkeep_finish(db);
    assert_int_equal(chunks_to_list(NULL), 0);
    assert_series_match(db, &oracle, &then);
    tsdb_snapshot_close(then.snapshot);
}

/* Once, commits and indexes a segment that has a point of the series that is being renamed. */
static bool fleet_interpose(void *one_host, double done)
{
    (void)done;
    if (stats_of(db).tags > 1)
        return true;
    both_append(db, &oracle, "old", "a", 5, 2);
    fleet_write();
    upkeep_finish(db);
    assert_int_equal(chunks_to_list(one_host), 0);
    return true;
}

static void a_segment_that_a_rename_postpones_is_indexed_again(void **state)
{
    tsdb_selection one_host = {sizeof one_host, .match = "host='07'"};
    const tsdb_selection old = {sizeof old, (const char *[]){"old"}, 1, .progress = fleet_interpose,
                                .progress_context = &one_host};

    (void)state;
    database_reopen((tsdb_options){.flags = TSDB_OPEN_NO_UPKEEP});
    assert_ok(tsdb_append(db, "old", "a", 5, 1));
    assert_ok(tsdb_rename(db, &old, &(tsdb_renaming){sizeof(tsdb_renaming), .tag = "new"}, NULL));
    oracle_add(&oracle, "new", "a", 5, 1);
    assert_true(chunks_to_list(&one_host) > 0);
    assert_series_match(db, &oracle, NULL);
    assert_sound(db);
    upkeep_finish(db);
    assert_int_equal(chunks_to_list(&one_host), 0);
    assert_series_match(db, &oracle, NULL);
    assert_sound(db);
}

static void a_wrong_index_is_found_and_a_salvage_does_without_it(void **state)
{
    /* One series of tag 0 and metric 0, at time 0. */
    static const uint8_t block[5];
    struct transaction transaction;

    (void)state;
    fleet_write();
    upkeep_finish(db);
    assert_ok(store_begin(db->core.store, ACCESS_WRITE, &transaction));
    assert_ok(store_put(&transaction, TABLE_NAMES, SERIES_INDEX_KEYS + 1, (struct bytes){block, sizeof block}));
    assert_ok(store_commit(&transaction));
    assert_status(tsdb_check("db", NULL), TSDB_DAMAGED);
    assert_error_says("series index");

    assert_ok(tsdb_close(db));
    assert_ok(tsdb_salvage("db", "copy", NULL));
    tree_remove("db");
    assert_int_equal(rename("copy", "db"), 0);
    db = db_open((tsdb_options){0});
    upkeep_finish(db);
    assert_int_equal(chunks_to_list(NULL), 0);
    assert_series_match(db, &oracle, NULL);
    assert_sound(db);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        database_test(labels_and_values_are_those_of_series_with_points),
        database_test(the_series_index_answers_as_the_points_do),
        database_test(a_later_segment_gives_the_series_that_an_earlier_one_lacks),
        database_test(a_snapshot_does_not_take_a_later_index_for_its_own),
        database_test(a_segment_that_a_rename_postpones_is_indexed_again),
        database_test(a_wrong_index_is_found_and_a_salvage_does_without_it),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
