/* Seeded random histories of writes and queries, against the oracle. */
#include <math.h>
#include <stdio.h>

#include "tests/support/oracle.h"
#include "tests/support/shapes.h"

#define TAGS 60
#define LONGEST_RUN 3000
#define STEPS 14

static const char *const metrics[] = {"wind", "PM2.5", "\xc3\xa9t\xc3\xa9", "a", "Z"};
static char tags[TAGS][8];

struct history {
    tsdb_db *db;
    struct oracle oracle;
    int64_t origin, step;
    size_t tags; /* in use: with few, writes overlap often */
};

/* Small budgets make every scan take many windows and batches. */
static void history_reopen(struct history *history)
{
    static const uint64_t memory[] = {0, 0, 1 << 16, 1 << 19}, cache[] = {0, 0, 1 << 14, 1 << 18};
    tsdb_options options = {0};

    options.memory_bytes = RANDOM_OF(memory);
    options.gpu_cache_bytes = RANDOM_OF(cache);
    options.threads = 1 + (unsigned)random_below(4);
    options.device = random_below(4) ? test_device : TSDB_DEVICE_CPU; /* Each device reads the other's chunks. */
    assert_ok(tsdb_close(history->db));
    history->db = db_open(options);
}

static int64_t random_time(const struct history *history)
{
    return history->origin + history->step * (int64_t)random_below((uint64_t)4 * LONGEST_RUN);
}

static void run_write(struct history *history, size_t rows)
{
    static int64_t times[LONGEST_RUN];
    static double values[LONGEST_RUN];
    const char *tag = tags[random_below(history->tags)], *metric = RANDOM_OF(metrics);
    int64_t first = random_time(history);
    bool backwards = random_below(5) == 0;

    times_fill(random_below(TIME_SHAPES), first, history->step, times, rows);
    values_fill(random_below(VALUE_SHAPES), values, rows);
    for (size_t i = 0; i < rows; i++)
        both_append(history->db, &history->oracle, tag, metric, times[backwards ? rows - 1 - i : i], values[i]);
}

static void history_write(struct history *history)
{
    uint64_t kind = random_below(4), count = 1 + random_below(kind == 0 ? 5 : kind == 1 ? 150 : 30);

    while (count-- > 0) {
        if (kind <= 1 || history->oracle.points.count == 0) {
            run_write(history, 1 + random_below(kind == 0 ? LONGEST_RUN : 40));
        } else { /* a late correction, or a point just beside an old one */
            struct point old = history->oracle.points.items[random_below(history->oracle.points.count)];
            both_append(history->db, &history->oracle, old.tag, old.metric, old.time + (kind == 3 && count % 2),
                        (double)count);
        }
    }
    assert_ok(tsdb_commit(history->db));
}

static void history_query(struct history *history)
{
    static const char *const groupings[] = {"tag,metric", "metric,tag", "tag", "metric", "none"};
    static const size_t bin_counts[] = {1, 7, 256, 5000};
    static const double ranges[][2] = {{-1000, 1000}, {0, 256}, {1e15, 1e15 + 1}, {-1e308, 1e308}, {0, 1e-320}};
    const char *some_tags[] = {tags[random_below(history->tags)], tags[random_below(history->tags)], "absent"};
    const char *some_metrics[] = {RANDOM_OF(metrics), RANDOM_OF(metrics)};
    const int64_t widths[] = {
        0, 0, 1, history->step, 7 * history->step + 1, 60 * history->step, 360 * history->step, INT64_MAX};
    int64_t from = random_time(history), to = from + (int64_t)random_below((uint64_t)history->step * 2 * LONGEST_RUN);
    tsdb_selection selection = {.size = sizeof selection, .tags = some_tags, .metrics = some_metrics};

    selection.tag_count = random_below(2) * random_below(4);
    selection.metric_count = random_below(2) * random_below(3);
    selection.from = random_below(3) ? NULL : &from;
    selection.to = random_below(3) ? NULL : &to;
    switch (random_below(6)) {
    case 0:
        assert_read_matches(history->db, &history->oracle, &selection);
        break;
    case 1:
        assert_series_match(history->db, &history->oracle, &selection);
        break;
    case 2: {
        const double *range = random_below(3) ? RANDOM_OF(ranges) : NULL;
        assert_histogram_matches(history->db, &history->oracle, &selection, RANDOM_OF(bin_counts), range);
        break;
    }
    default: {
        const char *by = RANDOM_OF(groupings);
        assert_aggregates_match(history->db, &history->oracle, &selection, by, RANDOM_OF(widths));
    }
    }
}

static void history_run(unsigned seed)
{
    static const int64_t origins[] = {0, -5000 * SECOND, 1700000000 * SECOND, INT64_MIN, INT64_MAX - 400000 * SECOND};
    static const int64_t steps[] = {1, 1000, 10 * SECOND};
    struct history history = {0};
    tsdb_stats stats = {.size = sizeof stats};

    random_seed(seed);
    history.origin = RANDOM_OF(origins);
    history.step = RANDOM_OF(steps);
    history.tags = random_below(2) ? 2 : TAGS;
    for (int step = 0; step < STEPS; step++) {
        if (step % 5 == 0)
            history_reopen(&history);
        history_write(&history);
        history_query(&history);
        history_query(&history);
    }
    assert_read_matches(history.db, &history.oracle, NULL);
    assert_ok(tsdb_get_stats(history.db, &stats));
    assert_int_equal(stats.points, history.oracle.points.count);

    assert_ok(tsdb_close(history.db));
    oracle_free(&history.oracle);
    tree_remove("db");
}

static void random_histories_match_the_oracle(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < test_rounds(40); seed++) {
        print_message("seed %u\n", seed);
        history_run(seed);
    }
}

/* One segment, so that all of it takes the fused path. */
static void every_shape_is_reduced_on_the_fused_path(void **state)
{
    enum { ROWS = 2500 };
    static const int64_t widths[] = {0, 3600 * SECOND, 600 * SECOND, 25 * SECOND, SECOND};
    static int64_t times[ROWS];
    static double values[ROWS];
    struct oracle oracle = {0};
    tsdb_db *db = db_open((tsdb_options){0});
    const int64_t from = 995 * SECOND, to = 20001 * SECOND;
    const tsdb_selection part = {.size = sizeof part, .from = &from, .to = &to};

    (void)state;
    for (unsigned i = 0; i < 2 * VALUE_SHAPES; i++) {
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

    for (unsigned i = 0; i < TAGS; i++)
        (void)snprintf(tags[i], sizeof tags[i], "t%u", i * 37 % 101);
    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
