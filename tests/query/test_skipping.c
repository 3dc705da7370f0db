/* Queries skip the chunks of other bands of metrics, and the vectors whose bounds answer them. */
#include "tests/support/harness.h"

#include <stdio.h>

#include "engine/api/database.h"
#include "tests/support/fixture.h"
#include "tests/support/reader.h"
#include "tests/support/seal.h"

#define HOSTS 12
#define METRICS 300
#define SCRAPES 160

/* Commits after every `each` scrapes. The values are noise, so that few points fill many chunks. */
static void fleet_write(size_t each)
{
    static char names[METRICS][16];
    static uint32_t tags[METRICS], metrics[METRICS];
    static int64_t times[METRICS];
    static double values[METRICS];
    const char *list[METRICS];
    uint32_t hosts[HOSTS];

    random_seed(1);
    for (int i = 0; i < METRICS; i++) {
        (void)snprintf(names[i], sizeof names[i], "n%03d", i);
        list[i] = names[i];
    }
    assert_ok(tsdb_intern(db, TSDB_TAG, list, HOSTS, hosts));
    assert_ok(tsdb_intern(db, TSDB_METRIC, list, METRICS, metrics));
    for (size_t scrape = 0; scrape < SCRAPES; scrape++) {
        for (size_t host = 0; host < HOSTS; host++) {
            for (size_t i = 0; i < METRICS; i++) {
                tags[i] = hosts[host];
                times[i] = (int64_t)scrape * MINUTE;
                values[i] = (double)(random_bits() >> (i < METRICS / 2 ? 16 : 50));
                if (i == 7 || i == 290)
                    oracle_add(&oracle, names[host], names[i], times[i], values[i]);
            }
            assert_ok(tsdb_append_records(
                db, &(tsdb_records){sizeof(tsdb_records), METRICS, tags, metrics, times, values, NULL}));
        }
        if ((scrape + 1) % each == 0)
            assert_ok(tsdb_commit(db));
    }
}

static void one_metric_reads_a_tenth(void)
{
    static const char *const metrics[] = {"n007", "n290"};
    tsdb_stats stats = stats_of(db);

    assert_int_equal(stats.points, HOSTS * METRICS * SCRAPES);
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        const tsdb_selection selection = {
            .size = sizeof selection, .metrics = &metrics[i], .metric_count = 1, .flags = TSDB_SELECT_EXACT};
        uint64_t before = counters_of(db).chunks_read;
        assert_aggregates_match(db, &oracle, &selection, "tag,metric", 0);
        /* The bands are equal in bytes, and the second metric's short vectors make smaller chunks. */
        assert_in_range(counters_of(db).chunks_read - before, 1, stats.chunks / (i ? 5 : 10));
        assert_read_matches(db, &oracle, &selection);
        assert_reading_matches(db, &oracle, &selection, (tsdb_reading){.flags = TSDB_READ_LATEST});
    }
    assert_sound(db);
}

static void a_large_commit_is_cut_into_bands(void **state)
{
    (void)state;
    fleet_write(SCRAPES);
    one_metric_reads_a_tenth();
}

/* With this memory, a partition of the merge is a ninth of it. */
static void a_merge_in_small_partitions_is_cut_into_bands(void **state)
{
    (void)state;
    fleet_write(SCRAPES / 4);
    database_reopen((tsdb_options){.memory_bytes = 16 << 20});
    assert_ok(tsdb_compact(db, NULL, NULL));
    one_metric_reads_a_tenth();
}

static void extremes_match(void)
{
    const int64_t from = 100 * SECOND;

    for (int64_t width = 0; width <= HOUR; width += HOUR) {
        tsdb_grouping grouping = {.aggregates = "count,min,max", .every = width ? "1h" : NULL};
        assert_grouping_matches(db, &oracle, NULL, grouping);
        assert_grouping_matches(db, &oracle, &(tsdb_selection){.size = sizeof(tsdb_selection), .from = &from},
                                grouping);
    }
    assert_histogram_matches(db, &oracle, NULL, 10, NULL);
}

static void bounds_give_the_extremes_of_every_shape(void **state)
{
    const int64_t from = 1100 * SECOND, to = 1200 * SECOND;
    static char tags[VALUE_SHAPES][16];

    (void)state;
    random_seed(2);
    for (enum value_shape shape = 0; shape < VALUE_SHAPES; shape++) {
        (void)snprintf(tags[shape], sizeof tags[shape], "t%d", (int)shape);
        run_append((struct run){tags[shape], "m", 4200, 0, SECOND, TIMES_REGULAR, shape});
    }
    for (int64_t row = 0; row < 100; row++)
        both_append(db, &oracle, "nothing", "m", row, NAN);
    both_delete(db, &oracle, (tsdb_selection){.from = &from, .to = &to});
    at_each_stage(extremes_match);
}

static tsdb_status forgery_publish(void *context, const struct staging *staging, struct transaction *transaction,
                                   struct manifest *manifest)
{
    uint64_t sequence = manifest->next_sequence++;

    (void)context;
    return segment_store(transaction, manifest, (struct segment_header){sequence, sequence, sequence, false},
                         &staging->segments.items[0]);
}

/* A vector whose bounds were altered shows which answers come from them. Only the CPU uses them. */
static void a_check_finds_bounds_that_a_query_would_trust(void **state)
{
    uint64_t series[2] = {0, 0}, values[2] = {double_bits(10), double_bits(20)};
    int64_t times[2] = {5, 6};
    struct timing timing = timing_start();
    struct reader reader = {0};
    struct chunk_list chunks;
    struct chunk_header header;
    struct staging staging;

    (void)state;
    database_reopen((tsdb_options){.device = TSDB_DEVICE_CPU, .flags = TSDB_OPEN_NO_UPKEEP});
    assert_ok(tsdb_append(db, "t", "m", 0, 15));
    assert_ok(tsdb_commit(db));
    assert_ok(codec_encode(BACKEND_CPU, 1, &(struct columns){series, times, values, 2, NULL}, &chunks, &timing));
    struct chunk *chunk = chunks.items;
    memcpy(&header, chunk->bytes, sizeof header);
    uint8_t *range = chunk->bytes + header.directory_at * sizeof(uint32_t) + 3;
    assert_int_equal((*range)--, 10);
    chunk_seal(chunk->bytes, chunk->summary.bytes);
    chunk->summary.checksum = chunk_checksum(chunk->bytes, chunk->summary.bytes);
    staging_init(&staging, db->core.store);
    assert_ok(staging_commit(&staging, &chunks, forgery_publish, NULL));
    staging_free(&staging);
    chunk_list_free(&chunks);

    for (int decodes = 0; decodes < 2; decodes++) {
        assert_ok(tsdb_aggregate(
            db, NULL, &(tsdb_grouping){.size = sizeof(tsdb_grouping), .aggregates = decodes ? "max,sum" : "max"},
            &reader.cursor));
        assert_true(reader_next(&reader));
        assert_true(reader_double(&reader, 2) == 19 + decodes);
        assert_false(reader_next(&reader));
    }
    assert_status(tsdb_check("db", NULL), TSDB_DAMAGED);
    assert_error_says("differ from their bounds");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        database_test(a_large_commit_is_cut_into_bands),
        database_test(a_merge_in_small_partitions_is_cut_into_bands),
        database_test(bounds_give_the_extremes_of_every_shape),
        database_test(a_check_finds_bounds_that_a_query_would_trust),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
