/* For tests of small inputs. Each is checked before and after merging, and after reopening. */
#ifndef TESTS_QUERY_EDGES_H
#define TESTS_QUERY_EDGES_H

#include <string.h>

#include "tests/support/fixture.h"

#define COMMIT INT64_MIN /* in place of a second */
#define SAMPLES(...) (const struct sample[]){__VA_ARGS__}, COUNT_OF(((const struct sample[]){__VA_ARGS__}))

struct sample {
    int64_t second;
    double value;
};

static inline void names_check(void)
{
    assert_read_matches(db, &oracle, NULL);
    assert_series_match(db, &oracle, NULL);
}

static inline void points_check(void)
{
    names_check();
    assert_aggregates_match(db, &oracle, NULL, "tag,metric", 0);
}

static inline void aggregates_check(void)
{
    points_check();
    assert_grouping_matches(db, &oracle, NULL, (tsdb_grouping){.aggregates = EVERY_AGGREGATE});
}

/* A lone segment has nothing to merge with. So every other point is then written again, which sends all through a
 * merge. */
static inline void assert_all_comes_back(void (*check)(void))
{
    assert_ok(tsdb_commit(db));
    if (stats_of(db).segments == 1) {
        check();
        for (size_t i = 0, count = oracle.points.count; i < count; i += 2) {
            struct point point = oracle.points.items[i];
            assert_ok(tsdb_append(db, point.tag, point.metric, point.time, point.value));
        }
    }
    at_each_stage(check);
}

static inline void samples_write(const char *tag, const struct sample *samples, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (samples[i].second == COMMIT)
            assert_ok(tsdb_commit(db));
        else
            both_append(db, &oracle, tag, "m", samples[i].second * SECOND, samples[i].value);
    }
    assert_all_comes_back(aggregates_check);
}

static inline double aggregate_of(const char *tag, const char *aggregate)
{
    const tsdb_selection selection = {.size = sizeof selection, .tags = &tag, .tag_count = 1};
    const tsdb_grouping grouping = {.size = sizeof grouping, .aggregates = aggregate, .by = "none"};
    struct reader reader = {.db = db};

    assert_ok(tsdb_aggregate(db, &selection, &grouping, &reader.cursor));
    assert_true(reader_next(&reader));
    double result = strcmp(aggregate, "count") == 0 ? (double)reader_integer(&reader, 0) : reader_double(&reader, 0);
    assert_false(reader_next(&reader));
    return result;
}

#endif
