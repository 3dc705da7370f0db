/* Loads that many threads feed in turn, and the count of the records that a load replaces itself. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "tests/support/inspection.h"
#include "tests/support/oracle.h"

/* A batch then holds 1,024 rows. */
#define SMALL_MEMORY (1 << 16)
#define ROWS 30000
#define MOST_TAGS 300
#define FEEDERS 5

/* Records cut into turns. A record's tag is its number in `tags` until its feeder interns it. */
struct feed {
    tsdb_load *load;
    uint32_t tags[ROWS], metrics[ROWS];
    int64_t times[ROWS];
    double values[ROWS];
    size_t starts[ROWS + 1], turns;
    uint64_t first_turn;
    atomic_size_t next;
    atomic_int status;
};

static struct feed feed;

static const struct shape {
    uint32_t tags, instants; /* 0 instants for times that rise */
    size_t most_in_turn;
    uint64_t memory_bytes;
} shapes[] = {
    {7, 0, 400, SMALL_MEMORY},          {3, 5000, 400, SMALL_MEMORY}, {MOST_TAGS, 60, 100, SMALL_MEMORY},
    {2, 40, 3000, SMALL_MEMORY},        {5, 3000, 2000, 1 << 19},     {5, 3000, 500, 0},
    {1, ROWS * 10, 1024, SMALL_MEMORY},
};

static void tag_name(uint32_t tag, char name[16])
{
    (void)snprintf(name, 16, "t%u", tag);
}

static tsdb_status turn_feed(size_t turn)
{
    size_t start = feed.starts[turn], end = feed.starts[turn + 1];
    tsdb_records records = {
        sizeof records,      end - start, feed.tags + start, feed.metrics + start, feed.times + start,
        feed.values + start, NULL};
    tsdb_status status = TSDB_OK;

    for (size_t row = start; status == TSDB_OK && row < end; row++) {
        char name[16];
        tag_name(feed.tags[row], name);
        status = tsdb_load_intern(feed.load, TSDB_TAG, name, &feed.tags[row]);
    }
    records.count = status == TSDB_OK ? records.count : 0;
    tsdb_status appended = tsdb_load_append_in_turn(feed.load, feed.first_turn + turn, &records);
    return status == TSDB_OK ? appended : status;
}

static void *feeder_run(void *argument)
{
    for (size_t turn; (turn = feed.next++) < feed.turns;)
        feed.status |= (int)turn_feed(turn);
    return argument;
}

/* Feeds random records of a shape, and returns how many of them a later one replaces. */
static uint64_t shape_feed(const struct shape *shape, struct oracle *oracle)
{
    static char names[MOST_TAGS][16]; /* the oracle keeps no copies */
    size_t instants = shape->instants ? shape->instants : ROWS;
    bool *seen = calloc(shape->tags * instants, sizeof *seen);
    pthread_t feeders[FEEDERS];
    uint64_t replaced = 0;
    uint32_t metric;

    assert_ok(tsdb_load_intern(feed.load, TSDB_METRIC, "m", &metric));
    for (size_t row = 0; row < ROWS; row++) {
        feed.tags[row] = (uint32_t)(random_bits() % (1 + shape->tags * row / ROWS));
        feed.metrics[row] = metric;
        feed.times[row] = (int64_t)(shape->instants ? random_bits() % instants : row);
        feed.values[row] = (double)(random_bits() % 100000);
        bool *cell = &seen[feed.tags[row] * instants + (size_t)feed.times[row]];
        replaced += *cell;
        *cell = true;
        tag_name(feed.tags[row], names[feed.tags[row]]);
        oracle_add(oracle, names[feed.tags[row]], "m", feed.times[row], feed.values[row]);
    }
    free(seen);
    for (feed.turns = 0; feed.starts[feed.turns] < ROWS; feed.turns++) {
        size_t end = feed.starts[feed.turns] + random_bits() % (shape->most_in_turn + 1);
        feed.starts[feed.turns + 1] = end < ROWS ? end : ROWS;
    }
    feed.next = 0;
    for (int i = 0; i < FEEDERS; i++)
        assert_int_equal(pthread_create(&feeders[i], NULL, feeder_run, NULL), 0);
    for (int i = 0; i < FEEDERS; i++)
        assert_int_equal(pthread_join(feeders[i], NULL), 0);
    assert_ok(feed.status);
    feed.first_turn += feed.turns;
    return replaced;
}

static void assert_replaced(tsdb_load *load, uint64_t expected)
{
    uint64_t count = UINT64_MAX;

    assert_ok(tsdb_load_replaced(load, &count));
    assert_int_equal(count, expected);
}

/* The second round overwrites committed points, which do not count. */
static void later_turns_win_and_what_they_replace_is_counted(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct oracle oracle = {0};
        tsdb_db *db = db_open((tsdb_options){.memory_bytes = shapes[i].memory_bytes});
        assert_ok(tsdb_load_begin(db, &feed.load));
        feed.first_turn = 0;
        for (int round = 0; round < 2; round++) {
            uint64_t replaced = shape_feed(&shapes[i], &oracle);
            assert_replaced(feed.load, replaced);
            assert_replaced(feed.load, replaced);
            assert_ok(tsdb_load_commit(feed.load));
            assert_replaced(feed.load, 0);
            assert_read_matches(db, &oracle, NULL);
        }
        tsdb_load_close(feed.load);
        for (bool more = true; more;) /* A running merge has pending chunks too. */
            assert_ok(tsdb_upkeep(db, &more));
        assert_int_equal(records_in(db, TABLE_PENDING), 0);
        assert_ok(tsdb_close(db));
        oracle_free(&oracle);
        tree_remove("db");
    }
}

static void a_failed_turn_adds_nothing_and_passes(void **state)
{
    struct oracle oracle = {0};
    tsdb_db *db = db_open((tsdb_options){0});
    tsdb_load *load;
    uint32_t tag, metric, unknown = 9;
    int64_t time = 5;
    double value = 1;
    tsdb_records good = {sizeof good, 1, &tag, &metric, &time, &value, NULL}, bad = good;

    (void)state;
    bad.metrics = &unknown;
    assert_ok(tsdb_load_begin(db, &load));
    assert_ok(tsdb_load_intern(load, TSDB_TAG, "t", &tag));
    assert_ok(tsdb_load_intern(load, TSDB_METRIC, "m", &metric));
    assert_status(tsdb_load_append_in_turn(load, 0, &bad), TSDB_INVALID);
    assert_status(tsdb_load_append_in_turn(load, 1, NULL), TSDB_INVALID);
    assert_status(tsdb_load_append_in_turn(load, 1, &good), TSDB_INVALID);
    assert_ok(tsdb_load_append_in_turn(load, 2, &good));
    assert_replaced(load, 0);

    /* Counting has encoded the first record, and the next still wins over it. */
    value = 2;
    assert_ok(tsdb_load_append(load, &good));
    assert_replaced(load, 1);
    value = 3;
    assert_ok(tsdb_load_append_in_turn(load, 3, &good));
    assert_ok(tsdb_load_commit(load));
    oracle_add(&oracle, "t", "m", time, value);
    assert_read_matches(db, &oracle, NULL);
    tsdb_load_close(load);
    assert_ok(tsdb_close(db));
    oracle_free(&oracle);
}

/* So many series make short vectors, which upkeep would otherwise rewrite. */
static void a_bulk_load_is_not_merged_by_its_own_commit(void **state)
{
    enum { BATCH_ROWS = 1 << 20, BATCHES = 9, SERIES = 16384 };
    tsdb_db *db = db_open((tsdb_options){.memory_bytes = (uint64_t)BATCH_ROWS * 64});
    tsdb_records records = {sizeof records, SERIES, feed.tags, feed.metrics, feed.times, feed.values, NULL};
    tsdb_counters counters = {.size = sizeof counters};
    tsdb_load *load;
    bool more;

    (void)state;
    assert_ok(tsdb_load_begin(db, &load));
    for (uint32_t i = 0; i < SERIES; i++) {
        char name[16];
        tag_name(i, name);
        assert_ok(tsdb_load_intern(load, TSDB_TAG, name, &feed.tags[i]));
        assert_ok(tsdb_load_intern(load, TSDB_METRIC, "m", &feed.metrics[i]));
        feed.values[i] = i;
    }
    for (uint64_t turn = 0; turn < (uint64_t)BATCHES * BATCH_ROWS / SERIES; turn++) {
        for (size_t i = 0; i < SERIES; i++)
            feed.times[i] = (int64_t)turn;
        assert_ok(tsdb_load_append_in_turn(load, turn, &records));
    }
    assert_ok(tsdb_load_commit(load));
    tsdb_load_close(load);
    assert_ok(tsdb_get_counters(db, &counters));
    assert_int_equal(counters.merged_points, 0);
    assert_int_equal(records_in(db, TABLE_SEGMENTS), BATCHES);
    assert_ok(tsdb_upkeep(db, &more));
    assert_true(more);
    assert_ok(tsdb_close(db));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        scratch_test(later_turns_win_and_what_they_replace_is_counted),
        scratch_test(a_failed_turn_adds_nothing_and_passes),
        scratch_test(a_bulk_load_is_not_merged_by_its_own_commit),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
