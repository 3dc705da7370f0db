/* Seeded random histories of writes and queries, against the oracle. */
#include <stdio.h>

#include "tests/support/history.h"
#include "tests/support/shapes.h"

#define STEPS 14

static void history_run(unsigned seed)
{
    struct history history = history_begin(seed);

    for (int step = 0; step < STEPS; step++) {
        struct oracle records = {0};

        if (step % 5 == 0) {
            tsdb_options options = history_options();
            options.flags = seed % 2 ? 0 : TSDB_OPEN_NO_UPKEEP;
            assert_ok(tsdb_close(history.db));
            history.db = db_open(options);
        }
        history_draw(&history, &records);
        oracle_append_to(&records, history.db);
        assert_ok(tsdb_commit(history.db));
        oracle_take(&history.oracle, &records);
        if (random_below(6) == 0)
            both_delete(history.db, &history.oracle, (tsdb_selection){.value = history_comparisons(&history)});
        history_query(&history);
        history_query(&history);
    }
    assert_read_matches(history.db, &history.oracle, NULL);
    assert_stats_match(history.db, &history.oracle);

    assert_ok(tsdb_close(history.db));
    oracle_free(&history.oracle);
    tree_remove("db");
}

static void random_histories_match_the_oracle(void **state)
{
    (void)state;
    for (unsigned round = 0; round < test_rounds(40); round++)
        history_run(history_seed(round));
}

/* One segment, so that all of it takes the fused path. */
static void every_shape_is_reduced_on_the_fused_path(void **state)
{
    enum { ROWS = 2500 };
    static const int64_t widths[] = {0, 3600 * SECOND, 600 * SECOND, 25 * SECOND, SECOND};
    static char tags[2 * VALUE_SHAPES][8];
    static int64_t times[ROWS];
    static double values[ROWS];
    struct oracle oracle = {0};
    tsdb_db *db = db_open((tsdb_options){0});
    const int64_t from = 995 * SECOND, to = 20001 * SECOND;
    const tsdb_selection part = {.size = sizeof part, .from = &from, .to = &to};

    (void)state;
    for (unsigned i = 0; i < 2 * VALUE_SHAPES; i++) {
        (void)snprintf(tags[i], sizeof tags[i], "t%u", i);
        times_fill(i / 2 % TIME_SHAPES * (i % 2), 0, 10 * SECOND, times, ROWS);
        values_fill(i / 2, values, ROWS);
        for (size_t row = 0; row < ROWS - i; row++)
            both_append(db, &oracle, tags[i], "m", times[row], values[row]);
    }
    assert_ok(tsdb_commit(db));
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        assert_aggregates_match(db, &oracle, NULL, "tag", widths[i]);
        assert_aggregates_match(db, &oracle, &part, "tag", widths[i]);
    }
    for (unsigned i = 0; i < 2 * VALUE_SHAPES; i++) {
        tsdb_selection one = i % 2 ? part : (tsdb_selection){.size = sizeof one};
        one.tags = (const char *[]){tags[i]};
        one.tag_count = 1;
        assert_histogram_matches(db, &oracle, &one, 100, NULL);
        assert_histogram_matches(db, &oracle, &one, 2000, (const double[]){-1000, 1000});
    }
    assert_ok(tsdb_close(db));
    oracle_free(&oracle);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_shape_is_reduced_on_the_fused_path),
        scratch_test(random_histories_match_the_oracle),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
