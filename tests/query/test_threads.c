/* The CPU's general path, on enough rows for several tasks: it agrees with the oracle, whatever the threads. */
#include <string.h>

#include "tests/support/fixture.h"

#define ROWS 70000

static const char *const metrics[] = {"x", "y"};

/* Two long series, written again in part, and then short ones, which share vectors. */
static void overlaps_write(void)
{
    static const char *const tags[] = {"b", "c", "d"};

    random_seed(1);
    for (int64_t stride = 1; stride <= 3; stride += 2) {
        for (int64_t row = 0; row < ROWS; row += stride) {
            bool left_alone = stride > 1 && row / 5000 % 4 == 1; /* for the fused path, between general rows */
            for (size_t i = 0; !left_alone && i < COUNT_OF(metrics); i++)
                both_append(db, &oracle, "a", metrics[i], row * SECOND, (double)random_bits() * 0x1p-60);
        }
        assert_ok(tsdb_commit(db));
    }
    for (int64_t row = 0; row < 300; row++)
        both_append(db, &oracle, RANDOM_OF(tags), RANDOM_OF(metrics), row / 4 * SECOND, (double)random_below(16));
}

static uint64_t grouping_digest(tsdb_grouping grouping)
{
    tsdb_cursor *cursor;
    uint64_t digest = 0;
    size_t rows;

    grouping.size = sizeof grouping;
    assert_ok(tsdb_aggregate(db, NULL, &grouping, &cursor));
    do {
        assert_ok(tsdb_next(cursor, &rows));
        for (size_t i = 0; i < tsdb_column_count(cursor); i++) {
            const double *doubles = tsdb_column_at(cursor, i)->doubles;
            for (size_t row = 0; doubles && row < rows; row++) {
                uint64_t bits;
                memcpy(&bits, &doubles[row], sizeof bits);
                digest = digest * 31 + bits;
            }
        }
    } while (rows > 0);
    tsdb_cursor_close(cursor);
    return digest;
}

static void aggregates_have_the_same_bits_on_any_number_of_threads(void **state)
{
    static const tsdb_grouping groupings[] = {{.aggregates = EVERY_AGGREGATE},
                                              {.aggregates = "sum,stddev,median,increase", .by = "none", .every = "3s"},
                                              {.aggregates = "mean", .by = "tag", .every = "2500ms"}};

    (void)state;
    overlaps_write();
    for (size_t i = 0; i < COUNT_OF(groupings); i++) {
        database_reopen((tsdb_options){.threads = 1, .flags = TSDB_OPEN_NO_UPKEEP});
        uint64_t digest = grouping_digest(groupings[i]);
        database_reopen((tsdb_options){.threads = 5, .flags = TSDB_OPEN_NO_UPKEEP});
        assert_int_equal(grouping_digest(groupings[i]), digest);
        assert_grouping_matches(db, &oracle, NULL, groupings[i]);
    }
}

static void threads_share_reads_and_histograms(void **state)
{
    const tsdb_selection both = {.size = sizeof both, .metrics = metrics, .metric_count = COUNT_OF(metrics)};
    const size_t dense[] = {10, 10}, sparse[] = {2000, 2000};

    (void)state;
    overlaps_write();
    database_reopen((tsdb_options){.threads = 5, .flags = TSDB_OPEN_NO_UPKEEP});
    assert_read_matches(db, &oracle, NULL);
    assert_histogram_matches(db, &oracle, NULL, 50, NULL);
    assert_int_equal(assert_joint_matches(db, &oracle, &both, (tsdb_joint_binning){.bins = dense}), 100);
    assert_true(assert_joint_matches(db, &oracle, &both, (tsdb_joint_binning){.bins = sparse}) > ROWS / 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        database_test(aggregates_have_the_same_bits_on_any_number_of_threads),
        database_test(threads_share_reads_and_histograms),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
