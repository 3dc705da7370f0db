/* Generates the golden database's points, with no arithmetic that could differ between machines. */
#include "tests/golden/contents.h"

#include "engine/core/integers.h"
#include "tests/support/decoders.h"
#include "tests/support/inspection.h"

#include <stdio.h>
#include <xxhash.h>

#define START (1700000000 * SECOND)
/* Longer than a key of LMDB's. */
#define LONG_NAME_BYTES 600
#define WEB "{dc=\"north\",host=\"web\"}"

uint64_t golden_digest(struct chunk chunk)
{
    struct columns rows;

    assert_int_equal(decoders_agree(&(struct chunk_list){.items = &chunk, .count = 1}, &rows), 0);
    uint64_t digest = XXH3_64bits(rows.series, rows.count * sizeof *rows.series);
    digest = XXH3_64bits_withSeed(rows.times, rows.count * sizeof *rows.times, digest);
    digest = XXH3_64bits_withSeed(rows.values, rows.count * sizeof *rows.values, digest);
    for (size_t row = 0; row < rows.count; row++) {
        if (remainder_at(rows.remainders, row) != 0)
            digest = XXH3_64bits_withSeed(&rows.remainders[row], sizeof *rows.remainders, digest + row);
    }
    columns_free(&rows);
    return digest;
}

struct players {
    tsdb_db *db;
    struct oracle *oracle;
};

static void add(struct players to, const char *tag, const char *metric, int64_t time, double value)
{
    if (to.db)
        assert_ok(tsdb_append(to.db, tag, metric, time, value));
    oracle_add(to.oracle, tag, metric, time, value);
}

static void commit(struct players to)
{
    if (to.db)
        assert_ok(tsdb_commit(to.db));
}

static void add_oddities(struct players to)
{
    /* -0, the least subnormal, both infinities, and Prometheus's stale marker. */
    static const uint64_t values[] = {UINT64_C(1) << 63, 1, UINT64_C(0x7ff) << 52, UINT64_C(0xfff) << 52,
                                      UINT64_C(0x7ff0000000000002)};
    static const int64_t times[] = {INT64_MIN, -1, 0, 1, INT64_MAX};
    static char long_name[LONG_NAME_BYTES + 1];

    memset(long_name, 'n', LONG_NAME_BYTES);
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        double value;
        memcpy(&value, &values[i], sizeof value);
        add(to,
            "K\xc3\xbc"
            "che",
            long_name, times[i], value);
    }
}

void golden_history(tsdb_db *db, struct oracle *oracle)
{
    const struct players to = {db, oracle};
    const int64_t from = START + 500 * MINUTE, until = START + 700 * MINUTE;
    const tsdb_selection deleted = {
        .size = sizeof deleted, .tags = (const char *[]){"cellar"}, .tag_count = 1, .from = &from, .to = &until};

    for (int64_t row = 0; row < 2500; row++) {
        add(to, "cellar", "temperature", START + row * MINUTE, (double)(row * row % 311) / 10);
        add(to, WEB, "requests", START + row * MINUTE, (double)(row * 17 + row % 5));
        if (row % 1000 == 999)
            commit(to);
    }
    add_oddities(to);
    if (db) {
        assert_ok(tsdb_retain(db, "requests", GOLDEN_RETENTION));
        assert_ok(tsdb_compact(db, NULL, NULL));
    }

    for (int64_t row = 0; row < 2500; row += 97)
        add(to, WEB, "requests", START + row * MINUTE, (double)-row);
    commit(to);
    oracle_delete(oracle, &deleted);
    if (db)
        assert_ok(tsdb_delete(db, &deleted));
    add(to, "cellar", "temperature", START + 600 * MINUTE, 11.5);
    add(to, "cellar", "humidity", START, 80);
    commit(to);
}

/* In the order in which they are listed. No point is nearly old enough for them. */
#define LONG_SPAN (70000 * DAY)
#define GOLDEN_CAP UINT64_C(5000000000)
static const tsdb_rollup golden_rollups[] = {{5 * MINUTE, LONG_SPAN + DAY}, {DAY, TSDB_RETAIN_FOREVER}};
static const tsdb_rule golden_rules[] = {
    {sizeof(tsdb_rule), "ohms", NULL, TSDB_RETAIN_FOREVER, NULL, 0},
    {sizeof(tsdb_rule), NULL, "pod=~\"1.*\",__name__!=\"amps\"", LONG_SPAN - DAY, golden_rollups + 1, 1},
    {sizeof(tsdb_rule), NULL, NULL, LONG_SPAN, golden_rollups, 2},
};

static void rule_compare(void *count, const tsdb_rule *rule)
{
    assert_true(*(size_t *)count < COUNT_OF(golden_rules));
    const tsdb_rule *expected = &golden_rules[(*(size_t *)count)++];

    assert_string_equal(rule->metric ? rule->metric : "", expected->metric ? expected->metric : "");
    assert_string_equal(rule->match ? rule->match : "", expected->match ? expected->match : "");
    assert_int_equal(rule->nanoseconds, expected->nanoseconds);
    assert_int_equal(rule->rollup_count, expected->rollup_count);
    if (expected->rollups)
        assert_memory_equal(rule->rollups, expected->rollups, rule->rollup_count * sizeof *rule->rollups);
}

void golden_churn(bool writes, struct oracle *oracle)
{
    enum { PODS = 130, KEPT_POD = 100, SERIES = 5, ROWS = 4096 };
    static const char *const metrics[SERIES] = {"volts", "amps", "watts", "hertz", "ohms"};
    static const double readings[] = {2, 7, 0x1p60, 0x1p61, 1};
    const tsdb_selection by_value = {.size = sizeof by_value,
                                     .tags = (const char *[]){"pod1"},
                                     .tag_count = 1,
                                     .value = ">1,!=7,<=1152921504606846977"};
    /* With the least memory each vector gets a chunk, so few points make enough chunks for a series index. */
    tsdb_db *writer = writes ? db_open((tsdb_options){.memory_bytes = 1 << 16, .flags = TSDB_OPEN_NO_UPKEEP}) : NULL;
    const struct players to = {writer, oracle};
    char pod[32];

    for (int i = 0; writer && i < PODS; i++) {
        (void)snprintf(pod, sizeof pod, i == 1 ? "pod[%d]" : "{pod=\"%d\"}", i);
        assert_ok(tsdb_append(writer, pod, "gone", START, i));
    }
    add(to, "pod1", "volts", START, 1);
    add(to, "{pod=\"100\"}", "volts", START, KEPT_POD);
    for (int64_t row = 0; row < (int64_t)SERIES * ROWS; row++)
        add(to, "meter", metrics[row / ROWS], START + (row % ROWS + row / ROWS / 3) * MINUTE, (double)(row % 7));
    if (writer) {
        assert_ok(tsdb_delete(
            writer,
            &(tsdb_selection){.size = sizeof(tsdb_selection), .metrics = (const char *[]){"gone"}, .metric_count = 1}));
        assert_ok(tsdb_compact(writer, NULL, NULL));
    }
    for (size_t i = 0; i < COUNT_OF(readings); i++)
        add(to, "pod1", "volts", START + (int64_t)i, readings[i]);
    oracle_delete(oracle, &by_value);
    for (size_t i = 0; writer && i < COUNT_OF(golden_rules); i++)
        assert_ok(tsdb_set_rule(writer, &golden_rules[i]));
    if (writer) {
        assert_ok(tsdb_set_cap(writer, GOLDEN_CAP));
        assert_ok(tsdb_delete(writer, &by_value));
    }
    assert_ok(tsdb_close(writer));
}

void golden_churn_check(tsdb_db *db, struct oracle *oracle)
{
    const tsdb_selection removed = {
        .size = sizeof removed, .tags = (const char *[]){"pod[1]"}, .tag_count = 1, .flags = TSDB_SELECT_AS_DELETE};
    const tsdb_selection meter = {.size = sizeof meter, .tags = (const char *[]){"meter"}, .tag_count = 1};
    uint64_t chunks_read = counters_of(db).chunks_read, cap = 0;
    size_t rules = 0;
    tsdb_cursor *cursor;

    assert_ok(tsdb_list_series(db, &meter, &cursor));
    assert_int_equal(tsdb_rows_ready(cursor), 5);
    assert_int_equal(counters_of(db).chunks_read, chunks_read);
    tsdb_cursor_close(cursor);
    assert_status(tsdb_lookup(db, TSDB_METRIC, "gone", &(uint32_t){0}), TSDB_NOT_FOUND);
    assert_series_match(db, oracle, &removed);
    assert_ok(tsdb_list_rules(db, rule_compare, &rules));
    assert_int_equal(rules, COUNT_OF(golden_rules));
    assert_ok(tsdb_get_cap(db, &cap));
    assert_int_equal(cap, GOLDEN_CAP);
    assert_series_match(db, oracle, NULL);
    assert_read_matches(db, oracle, NULL);
}

void golden_mappings(tsdb_db *db, struct oracle *oracle)
{
    static const double powers[] = {1, 10, 100, 1000, 10000};
    const struct players to = {db, oracle};

    for (int64_t row = 0; row < 300; row++) {
        const int64_t time = START + row * MINUTE, count = 1000 + (row * row * row * 7919 + row * 31) % 8999;
        const int64_t mean_digits = (count * INT64_C(2000000000000) / 21 + 1) / 2;

        add(to, "bench", "product", time, (double)count * 0.001);
        add(to, "bench", "quotient", time, (double)count / 1000 / 1000);
        add(to, "bench", "ratio", time, (double)count / 29);
        add(to, "bench", "mean", time, count < 2100 ? 100 : (double)mean_digits / 1e12);
        add(to, "bench", "printed", time, (double)count / powers[row % 5]);
        add(to, "bench", "converted", time, (double)(count % 700 - 300) * 0.0047851562987654321);
    }
    commit(to);
}

#define INTEGER_ROWS 200

/* These lie around 2^53, and near both ends of the integers. */
static int128 integer_at(int64_t row)
{
    const int128 ends[] = {((int128)1 << 53) + INTEGER_ROWS / 2, (int128)INT64_MIN + INTEGER_ROWS, UINT64_MAX};

    return ends[row % 3] - row;
}

void golden_integers(tsdb_db *db, struct oracle *oracle)
{
    for (int64_t row = 0; row < INTEGER_ROWS; row++) {
        const int128 integer = integer_at(row);

        if (db)
            assert_ok(integer < 0 ? tsdb_append_int64(db, "switch", "octets", START + row, (int64_t)integer)
                                  : tsdb_append_uint64(db, "switch", "octets", START + row, (uint64_t)integer));
        oracle_add(oracle, "switch", "octets", START + row, (double)integer);
    }
    commit((struct players){db, oracle});
}

void golden_integers_check(tsdb_db *db)
{
    const tsdb_selection octets = {.size = sizeof octets, .metrics = (const char *[]){"octets"}, .metric_count = 1};
    struct reader reader = {.db = db};

    assert_ok(tsdb_read(db, &octets, NULL, &reader.cursor));
    for (int64_t row = 0; row < INTEGER_ROWS; row++) {
        assert_true(reader_next(&reader));
        const tsdb_column *values = tsdb_column_at(reader.cursor, 3);
        const int128 large = values->large ? integer_of_public(values->large[reader.row]) : 0;
        assert_true((large ? large : (int128)values->doubles[reader.row]) == integer_at(row));
    }
    tsdb_cursor_close(reader.cursor);
}
