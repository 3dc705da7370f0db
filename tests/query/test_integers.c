/* Integers of 64 bits come back exactly, and so do their extremes, ends, sums, deltas and increases. */
#include "tests/support/harness.h"

#include <stdio.h>
#include <string.h>

#include "engine/core/integers.h"
#include "query/ops/aggregates/outputs.h"
#include "tests/support/fixture.h"
#include "tests/support/reader.h"

#define TAGS 12
#define SLOTS 3000
#define TWO_53 ((int128)1 << 53)
#define TWO_63 ((int128)1 << 63)

enum { SUM, LEAST, MOST, FIRST, LAST, DELTA, INCREASE, EXACT_AGGREGATES };
#define EXACT_NAMES "sum,min,max,first,last,delta,increase"

/* The oracle: the integer of each tag at each second. */
static struct held {
    bool present;
    int128 integer;
} slots[TAGS][SLOTS];

static const char *tag_name(size_t tag)
{
    static char name[32];

    (void)snprintf(name, sizeof name, "t%02zu", tag);
    return name;
}

static void integer_append(tsdb_db *to, const char *tag, int64_t time, int128 integer)
{
    assert_ok(integer < 0 ? tsdb_append_int64(to, tag, "m", time, (int64_t)integer)
                          : tsdb_append_uint64(to, tag, "m", time, (uint64_t)integer));
}

static void assert_integer(const struct reader *reader, size_t place, int128 expected)
{
    const tsdb_column *column = tsdb_column_at(reader->cursor, place);
    int128 large = column->large ? integer_of_public(column->large[reader->row]) : 0;

    assert_true(column->doubles[reader->row] == (double)expected);
    assert_true(large == (expected > TWO_53 || expected < -TWO_53 ? expected : 0));
}

/* Each tag has integers of one kind. Those of kind 3 are all small, though their sums are not. */
static int128 integer_draw(size_t tag, size_t slot)
{
    static const int128 edges[] = {
        0,          1,          -1,     TWO_53,      TWO_53 + 1,     -TWO_53,        -TWO_53 - 1,
        TWO_63 - 1, TWO_63 + 1, TWO_63, -TWO_63 + 1, 2 * TWO_63 - 1, 2 * TWO_63 - 2, -TWO_63};

    switch (tag % 6) {
    case 0:
        return RANDOM_OF(edges);
    case 1:
        return TWO_63 + (int128)(slot % 1100) * 3 + random_below(3);
    case 2:
        return (int64_t)random_bits();
    case 3:
        return (int128)random_below((uint64_t)TWO_53) * (random_below(9) ? 1 : -1);
    case 4:
        return random_below(100) ? (int128)slot : (int128)random_bits();
    default:
        return 2 * TWO_63 - 1 - random_below(3);
    }
}

static void slot_write(tsdb_db *to, size_t tag, size_t slot)
{
    slots[tag][slot] = (struct held){true, integer_draw(tag, slot)};
    integer_append(to, tag_name(tag), (int64_t)slot * SECOND, slots[tag][slot].integer);
}

/* Long runs, short ones that share vectors, overwrites within a commit and across commits, and a delete. */
static void history_write(void)
{
    const int64_t from = 1500 * SECOND, to = 1600 * SECOND;

    random_seed(1);
    memset(slots, 0, sizeof slots);
    for (size_t i = 0; i < (size_t)TAGS / 2 * SLOTS; i++)
        slot_write(db, i % (TAGS / 2), i / (TAGS / 2));
    for (int commit = 0; commit < 4; commit++) {
        for (int i = 0; i < 150; i++)
            slot_write(db, random_below(TAGS), random_below(commit % 2 ? SLOTS : 40));
        assert_ok(tsdb_commit(db));
    }
    assert_ok(tsdb_delete(db, &(tsdb_selection){.size = sizeof(tsdb_selection), .from = &from, .to = &to}));
    for (size_t tag = 0; tag < TAGS; tag++)
        memset(&slots[tag][from / SECOND], 0, (size_t)((to - from) / SECOND) * sizeof **slots);
}

static void points_match(uint64_t flags)
{
    struct reader reader = {.db = db};

    assert_ok(tsdb_read(db, NULL, &(tsdb_reading){sizeof(tsdb_reading), .flags = flags}, &reader.cursor));
    for (size_t tag = 0; tag < TAGS; tag++) {
        size_t last = SLOTS - 1;
        while (!slots[tag][last].present)
            last--;
        for (size_t slot = flags ? last : 0; slot <= last; slot++) {
            if (!slots[tag][slot].present)
                continue;
            assert_true(reader_next(&reader));
            assert_int_equal(reader_integer(&reader, 2), slot * SECOND);
            assert_integer(&reader, 3, slots[tag][slot].integer);
        }
    }
    assert_false(reader_next(&reader));
}

struct cell {
    int128 values[EXACT_AGGREGATES];
    size_t count, deltas, first_slot, last_slot;
    const struct held *latest; /* that was added */
    size_t latest_tag;
};

static void cell_add(struct cell *cell, size_t tag, size_t slot)
{
    int128 own = slots[tag][slot].integer, *values = cell->values;
    bool fresh = cell->count++ == 0;

    values[SUM] += own;
    values[DELTA] += !fresh && cell->latest_tag == tag ? own - cell->latest->integer : 0;
    cell->latest = &slots[tag][slot];
    cell->latest_tag = tag;
    values[LEAST] = fresh || own < values[LEAST] ? own : values[LEAST];
    values[MOST] = fresh || own > values[MOST] ? own : values[MOST];
    if (fresh || slot < cell->first_slot || (slot == cell->first_slot && own < values[FIRST]))
        values[FIRST] = own, cell->first_slot = slot;
    if (fresh || slot > cell->last_slot || (slot == cell->last_slot && own > values[LAST]))
        values[LAST] = own, cell->last_slot = slot;
    while (slot-- > 0 && !slots[tag][slot].present)
        continue;
    if (slot < SLOTS) {
        int128 before = slots[tag][slot].integer;
        values[INCREASE] += own >= 0 && own < before && (before - own) * 8 >= before ? own : own - before;
        cell->deltas++;
    }
}

struct question {
    size_t first_tag, tags; /* one tag, or all */
    size_t group_tags;
    size_t from, width; /* in slots */
    size_t aggregates;  /* the first so many */
};

static void answer_matches(tsdb_cursor *cursor, struct question question)
{
    struct reader reader = {.db = db, .cursor = cursor};
    size_t first_column = tsdb_column_count(cursor) - question.aggregates;

    for (size_t group = question.first_tag; group < question.first_tag + question.tags; group += question.group_tags) {
        for (size_t start = 0; start < SLOTS; start += question.width) {
            struct cell cell = {0};
            for (size_t i = 0; i < question.group_tags * question.width; i++) {
                size_t tag = group + i / question.width, slot = start + i % question.width;
                if (slot >= question.from && slots[tag][slot].present)
                    cell_add(&cell, tag, slot);
            }
            if (cell.count > 0)
                assert_true(reader_next(&reader));
            for (size_t i = 0;
                 cell.count > 0 && i < question.aggregates - (question.aggregates > INCREASE && !cell.deltas); i++)
                assert_integer(&reader, first_column + i, cell.values[i]);
        }
    }
    assert_false(reader_next(&reader));
}

static void aggregates_match(struct question question)
{
    const char *tag = tag_name(question.first_tag);
    const int64_t from = (int64_t)question.from * SECOND;
    const tsdb_selection selection = {
        .size = sizeof selection, .tags = &tag, .tag_count = question.tags == 1, .from = &from};
    const tsdb_grouping grouping = {.size = sizeof grouping,
                                    .aggregates = question.aggregates == EXACT_AGGREGATES ? EXACT_NAMES : "sum,min,max",
                                    .by = question.group_tags == 1 ? "tag" : "none",
                                    .width = (int64_t)question.width * SECOND};
    tsdb_cursor *cursor;

    assert_ok(tsdb_aggregate(db, &selection, &grouping, &cursor));
    answer_matches(cursor, question);
}

static void everything_matches(void)
{
    points_match(0);
    points_match(TSDB_READ_LATEST);
    for (size_t aggregates = FIRST; aggregates <= EXACT_AGGREGATES; aggregates += EXACT_AGGREGATES - FIRST) {
        aggregates_match((struct question){0, TAGS, 1, 0, SLOTS, aggregates});
        aggregates_match((struct question){0, TAGS, TAGS, 0, SLOTS, aggregates});
        aggregates_match((struct question){0, TAGS, 1, 2100, 3, aggregates});
        aggregates_match((struct question){0, TAGS, TAGS, 37, 500, aggregates});
        aggregates_match((struct question){3, 1, 1, 0, SLOTS, aggregates});
        aggregates_match((struct question){3, 1, 1, 0, 100, aggregates});
    }
    assert_ok(tsdb_check("db", NULL));
}

static void points_and_aggregates_are_exact_at_each_stage(void **state)
{
    (void)state;
    history_write();
    at_each_stage(everything_matches);
}

static void points_and_aggregates_are_exact_in_the_least_memory(void **state)
{
    (void)state;
    database_reopen((tsdb_options){.memory_bytes = LEAST_MEMORY});
    history_write();
    everything_matches();
}

/* The second database has only small integers, and so plain states. */
static void partial_results_merge_exactly(void **state)
{
    tsdb_grouping grouping = {.size = sizeof grouping, .by = "none"};
    tsdb_db *shards[2] = {db, NULL};

    (void)state;
    random_seed(2);
    memset(slots, 0, sizeof slots);
    assert_ok(tsdb_open("other", &(tsdb_options){.size = sizeof(tsdb_options), .device = test_device}, &shards[1]));
    for (size_t i = 0; i < (size_t)TAGS * 200; i++)
        slot_write(shards[i % 6 == 3], i % TAGS, i / TAGS);
    for (size_t aggregates = FIRST; aggregates <= EXACT_AGGREGATES; aggregates += EXACT_AGGREGATES - FIRST) {
        tsdb_partial parts[2], merged;
        tsdb_cursor *cursor;
        grouping.aggregates = aggregates == EXACT_AGGREGATES ? EXACT_NAMES : "sum,min,max";
        for (size_t i = 0; i < 2; i++) {
            assert_ok(tsdb_commit(shards[i]));
            assert_ok(tsdb_partial_aggregate(shards[i], NULL, &grouping, &parts[i]));
        }
        assert_ok(tsdb_partial_merge(parts, 2, &merged));
        assert_ok(tsdb_partial_answer(&merged, &cursor));
        answer_matches(cursor, (struct question){0, TAGS, TAGS, 0, SLOTS, aggregates});
        tsdb_partial_free(&merged);
        tsdb_partial_free(&parts[0]);
        tsdb_partial_free(&parts[1]);
    }
    assert_ok(tsdb_close(shards[1]));
}

static void a_series_mixes_integers_and_doubles(void **state)
{
    const uint32_t ids[5] = {0};
    const int64_t times[] = {0, 1, 2, 3, 4};
    const double values[] = {0.5, 7, 0x1p60, NAN, 7};
    const tsdb_integer integers[] = {{0, 0}, {(UINT64_C(1) << 60) + 1, 0}, {0, 0}, {0, 0}, {(uint64_t)-3, -1}};
    struct reader reader = {.db = db};

    (void)state;
    integer_append(db, "t", 2, UINT64_MAX);
    assert_ok(tsdb_commit(db));
    assert_ok(tsdb_append_records(db, &(tsdb_records){sizeof(tsdb_records), 5, ids, ids, times, values, integers}));
    assert_ok(tsdb_commit(db));
    assert_ok(tsdb_read(db, NULL, NULL, &reader.cursor));
    for (size_t row = 0; row < COUNT_OF(times); row++) {
        assert_true(reader_next(&reader));
        const tsdb_column *column = tsdb_column_at(reader.cursor, 3);
        assert_int_equal(double_bits(column->doubles[row]), double_bits(row == 1   ? 0x1p60
                                                                        : row == 4 ? -3
                                                                                   : values[row]));
        assert_true(integer_of_public(column->large[row]) == (row == 1 ? integer_of_public(integers[1]) : 0));
    }
    assert_false(reader_next(&reader));

    assert_ok(tsdb_aggregate(
        db, NULL, &(tsdb_grouping){.size = sizeof(tsdb_grouping), .aggregates = "median,max,min", .by = "none"},
        &reader.cursor));
    assert_true(reader_next(&reader));
    assert_true(reader_double(&reader, 0) == 0x1p59);
    assert_integer(&reader, 1, integer_of_public(integers[1]));
    assert_integer(&reader, 2, -3);
    assert_false(reader_next(&reader));
}

static void a_fill_repeats_a_large_integer_only_from_the_previous_bucket(void **state)
{
    static const char *const fills[] = {"previous", "linear", "zero", "null"};
    struct reader reader = {.db = db};

    (void)state;
    integer_append(db, "t", 0, TWO_63 + 1);
    integer_append(db, "t", 2, TWO_63 + 5001);
    assert_ok(tsdb_commit(db));
    for (size_t i = 0; i < COUNT_OF(fills); i++) {
        assert_ok(tsdb_aggregate(
            db, NULL,
            &(tsdb_grouping){
                .size = sizeof(tsdb_grouping), .aggregates = "max", .by = "none", .width = 1, .fill = fills[i]},
            &reader.cursor));
        assert_true(reader_next(&reader) && reader_next(&reader));
        assert_true(integer_of_public(tsdb_column_at(reader.cursor, 1)->large[1]) == (i == 0 ? TWO_63 + 1 : 0));
        assert_true(reader_next(&reader));
        assert_integer(&reader, 1, TWO_63 + 5001);
        assert_false(reader_next(&reader));
    }
}

/* The first pair falls by exactly an eighth, and the second by one less. Their doubles are the same. */
static void a_restart_is_judged_by_the_exact_fall(void **state)
{
    struct reader reader = {.db = db};

    (void)state;
    for (int tag = 0; tag < 2; tag++) {
        integer_append(db, tag_name((size_t)tag), 0, TWO_63 + 8);
        integer_append(db, tag_name((size_t)tag), 1, (TWO_63 + 8) / 8 * 7 + tag);
    }
    assert_ok(tsdb_commit(db));
    assert_ok(tsdb_aggregate(db, NULL, &(tsdb_grouping){.size = sizeof(tsdb_grouping), .aggregates = "increase"},
                             &reader.cursor));
    assert_true(reader_next(&reader));
    assert_integer(&reader, 2, (TWO_63 + 8) / 8 * 7);
    assert_true(reader_next(&reader));
    assert_integer(&reader, 2, 1 - (TWO_63 + 8) / 8);
    assert_false(reader_next(&reader));
}

/* Without care, the rounding errors of so many additions would themselves be rounded. */
static void sums_stay_exact_through_many_merges(void **state)
{
    const int128 each = (int128)UINT64_MAX * 1000003;
    double sum = 0, error = 0;
    uint64_t bits;

    (void)state;
    int64_t remainder = integer_split(each, &bits);
    for (int i = 0; i < 1000000; i++)
        compensated_merge(&sum, &error, bits_double(bits), (double)remainder_distance(remainder));
    assert_true(integer_join(double_bits(sum + error), sum_remainder(sum, error)) == each * 1000000);
}

static void integers_that_share_a_double_clash(void **state)
{
    const uint32_t id = 0;
    const int64_t time = 0;
    tsdb_clashes clashes = {.size = sizeof clashes};
    tsdb_load *load;

    (void)state;
    integer_append(db, "t", time, UINT64_MAX);
    assert_ok(tsdb_commit(db));
    assert_ok(tsdb_load_begin_checked(db, &load));
    for (uint64_t turn = 0; turn < 2; turn++) {
        const tsdb_integer integer = {UINT64_MAX - turn, 0};
        assert_ok(tsdb_load_append_in_turn(load, turn,
                                           &(tsdb_records){sizeof(tsdb_records), 1, &id, &id, &time, NULL, &integer}));
        assert_status(tsdb_load_commit_checked(load, &clashes), turn ? TSDB_CLASH : TSDB_OK);
    }
    assert_int_equal(clashes.old_integer.low, UINT64_MAX);
    assert_int_equal(clashes.new_integer.low, UINT64_MAX - 1);
    tsdb_load_close(load);
}

static void integers_beyond_64_bits_are_refused(void **state)
{
    static const tsdb_integer beyond[] = {{0, 1}, {INT64_MAX, -1}, {0, INT64_MIN}};
    const uint32_t id = 0;
    const int64_t time = 0;

    (void)state;
    integer_append(db, "t", time, 1);
    assert_ok(tsdb_commit(db));
    for (size_t i = 0; i < COUNT_OF(beyond); i++) {
        assert_status(
            tsdb_append_records(db, &(tsdb_records){sizeof(tsdb_records), 1, &id, &id, &time, NULL, &beyond[i]}),
            TSDB_INVALID);
        assert_error_says("2^64");
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        database_test(points_and_aggregates_are_exact_at_each_stage),
        database_test(points_and_aggregates_are_exact_in_the_least_memory),
        database_test(partial_results_merge_exactly),
        database_test(a_series_mixes_integers_and_doubles),
        database_test(a_fill_repeats_a_large_integer_only_from_the_previous_bucket),
        database_test(a_restart_is_judged_by_the_exact_fall),
        cmocka_unit_test(sums_stay_exact_through_many_merges),
        database_test(integers_that_share_a_double_clash),
        database_test(integers_beyond_64_bits_are_refused),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
