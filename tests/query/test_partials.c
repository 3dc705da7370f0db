/* Partial results of several databases must merge to the answer of one that has all of their points. */
#include "tests/support/harness.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "codec_gpu/format/mapping.h"
#include "tests/support/fixture.h"

/* The last stays empty. */
#define SHARDS 4
#define TAGS 7
#define START (1698400000 * SECOND) /* two days before Berlin's clocks go back */

static tsdb_db *shards[SHARDS];
static const char *const metrics[] = {"heat", "load", "wild"};

static double value_draw(size_t metric)
{
    static const double wild[] = {NAN, INFINITY, -0.0, 1e308, 1e308, 5, 6, 7, 8, 9, 10, 11};

    return metric == 2 ? RANDOM_OF(wild) : (metric == 0 ? 1e9 : 0) + (double)random_below(1000) / 8;
}

/* Tags are first written against their order, so that their ids and their names disagree. */
static int shards_begin(void **state)
{
    char text[64];
    uint32_t ids[COUNT_OF(metrics)];
    int failed = database_begin(state);

    random_seed(1);
    assert_ok(tsdb_intern(db, TSDB_METRIC, metrics, COUNT_OF(metrics), ids));
    for (size_t i = 0; i < SHARDS; i++) {
        (void)snprintf(text, sizeof text, "shard%zu", i);
        assert_ok(tsdb_open(text,
                            &(tsdb_options){sizeof(tsdb_options), test_device, .memory_bytes = i ? 0 : LEAST_MEMORY},
                            &shards[i]));
        assert_ok(tsdb_intern(shards[i], TSDB_METRIC, metrics, COUNT_OF(metrics), ids));
    }
    for (size_t tag = 0; tag < TAGS; tag++) {
        (void)snprintf(text, sizeof text, "{dc=\"%zu\",host=\"%zu\"}", (TAGS - tag) / 3, TAGS - tag);
        for (int64_t step = (int64_t)tag % 2 * 50; step < 1500; step += random_below(50) ? 1 : 40)
            for (size_t metric = 0; metric < COUNT_OF(metrics); metric++) {
                double value = value_draw(metric);
                assert_ok(tsdb_append(db, text, metrics[metric], START + step * 5 * MINUTE, value));
                assert_ok(
                    tsdb_append(shards[tag % (SHARDS - 1)], text, metrics[metric], START + step * 5 * MINUTE, value));
            }
    }
    assert_ok(tsdb_commit(db));
    for (size_t i = 0; i < SHARDS; i++)
        assert_ok(tsdb_commit(shards[i]));
    return failed;
}

static int shards_end(void **state)
{
    for (size_t i = 0; i < SHARDS; i++)
        assert_ok(tsdb_close(shards[i]));
    return database_end(state);
}

#define shards_test(test) cmocka_unit_test_setup_teardown(test, shards_begin, shards_end)

static void assert_same_cell(const tsdb_column *own, size_t row, const tsdb_column *merged, size_t merged_row)
{
    const char *name = own->texts ? own->texts[row] : NULL;

    if (own->ids)
        assert_ok(tsdb_name(db, own->type == TSDB_TYPE_TAG ? TSDB_TAG : TSDB_METRIC, own->ids[row], &name));
    if (name) {
        assert_string_equal(merged->texts[merged_row], name);
    } else if (own->integers) {
        assert_int_equal(merged->integers[merged_row], own->integers[row]);
    } else {
        double a = own->doubles[row], b = merged->doubles[merged_row];
        bool may_round = strstr("sum circular_mean stddev increase rate delta integral", own->name);
        if (double_bits(a) != double_bits(b) && !(may_round && fabs(a - b) <= 1e-12 * fabs(a)))
            fail_msg("%s is %.17g, and merged %.17g", own->name, a, b);
    }
}

/* Takes over both, and gives the number of rows. */
static size_t assert_same_answer(tsdb_cursor *own, tsdb_partial partial)
{
    tsdb_cursor *merged = NULL;
    size_t rows = 0, merged_rows = 0, merged_row = 0, total = 0;
    uint64_t outside[2][3];

    assert_ok(tsdb_partial_answer(&partial, &merged));
    tsdb_partial_free(&partial);
    assert_int_equal(tsdb_column_count(merged), tsdb_column_count(own));
    for (size_t i = 0; i < tsdb_column_count(own); i++)
        assert_string_equal(tsdb_column_at(merged, i)->name, tsdb_column_at(own, i)->name);
    for (assert_ok(tsdb_next(own, &rows)); rows > 0; assert_ok(tsdb_next(own, &rows))) {
        for (size_t row = 0; row < rows; row++, merged_row++, total++) {
            if (merged_row == merged_rows) {
                assert_ok(tsdb_next(merged, &merged_rows));
                assert_true(merged_rows > (merged_row = 0));
            }
            for (size_t i = 0; i < tsdb_column_count(own); i++)
                assert_same_cell(tsdb_column_at(own, i), row, tsdb_column_at(merged, i), merged_row);
        }
    }
    assert_int_equal(merged_row, merged_rows);
    assert_ok(tsdb_next(merged, &merged_rows));
    assert_int_equal(merged_rows, 0);
    tsdb_histogram_outside(own, &outside[0][0], &outside[0][1], &outside[0][2]);
    tsdb_histogram_outside(merged, &outside[1][0], &outside[1][1], &outside[1][2]);
    assert_memory_equal(outside[0], outside[1], sizeof outside[0]);
    tsdb_cursor_close(own);
    tsdb_cursor_close(merged);
    return total;
}

/* In two levels, as a tree of machines would. Frees the parts. */
static tsdb_status parts_merge(tsdb_partial parts[SHARDS], tsdb_partial *merged)
{
    tsdb_partial upper[2] = {parts[0]};
    tsdb_status status = tsdb_partial_merge(parts + 1, SHARDS - 1, &upper[1]);

    if (status == TSDB_OK)
        status = tsdb_partial_merge(upper, 2, merged);
    tsdb_partial_free(&upper[1]);
    for (size_t i = 0; i < SHARDS; i++)
        tsdb_partial_free(&parts[i]);
    return status;
}

static tsdb_status shards_aggregate(const tsdb_selection *selection, const tsdb_grouping *grouping,
                                    tsdb_partial *merged)
{
    tsdb_partial parts[SHARDS];

    for (size_t i = 0; i < SHARDS; i++)
        assert_ok(tsdb_partial_aggregate(shards[i], selection, grouping, &parts[i]));
    return parts_merge(parts, merged);
}

static void aggregates_merge_for_every_grouping_and_fill(void **state)
{
    static const char *const keys[] = {"tag,metric", "metric,host", "metric", "dc,metric", "none", "absent"};
    static const char *const lists[] = {
        "mean",  "max,count,sum,min",      "stddev,last",  "rate,increase", "first,count,rate,stddev",
        "delta", "integral,circular_mean", EVERY_AGGREGATE};
    static const char *const spans[] = {NULL, "1h", "7m", "1d", "1mo"}, *const fills[] = {NULL, "null", "zero",
                                                                                          "previous", "linear"};
    static const char *const cycles[] = {NULL, "hour", "month,weekday"};
    const int64_t from = START - 7 * HOUR + 1, to = START + 4 * DAY + 17;
    size_t rows = 0;

    (void)state;
    for (unsigned round = 0; round < 10 + test_rounds(200); round++) {
        size_t key = random_below(COUNT_OF(keys));
        tsdb_selection selection = {sizeof selection, .from = random_below(2) ? &from : NULL,
                                    .to = random_below(2) ? &to : NULL,
                                    .match = round % 10 == 9 ? "host=\"none\"" : NULL};
        tsdb_grouping grouping = {sizeof grouping, lists[random_below(COUNT_OF(lists) - (key > 1))], keys[key],
                                  .every = RANDOM_OF(spans)};
        tsdb_cursor *cursor = NULL;
        tsdb_partial merged;

        /* Whether huge values of both signs overflow depends on the order in which they are added. */
        selection.metrics = metrics;
        selection.metric_count =
            strstr(grouping.aggregates, "delta") || strstr(grouping.aggregates, "integral") ? 2 : 0;
        if (!grouping.every && random_below(2)) {
            grouping.width = 50 * MINUTE;
            grouping.origin = (int64_t)random_bits();
            grouping.closed = random_below(2) ? "right" : NULL;
            grouping.fill = RANDOM_OF(fills);
        }
        grouping.flags = key > 1 && random_below(3) == 0 ? TSDB_GROUP_WITHOUT : 0;
        if (!grouping.every && !grouping.width && (!strstr(grouping.aggregates, "rate") || key == 0)) {
            grouping.cycle = RANDOM_OF(cycles);
            grouping.zone = "Europe/Berlin";
        }
        grouping.offset = (grouping.every || grouping.cycle) && random_below(2) ? "-20m" : NULL;
        if (grouping.every) {
            grouping.zone = random_below(2) ? "Europe/Berlin" : NULL;
            grouping.closed = random_below(2) ? "right" : NULL;
            grouping.fill = RANDOM_OF(fills);
        }
        grouping.fill_limit = grouping.fill && random_below(2) ? "2h" : NULL;
        assert_ok(tsdb_aggregate(db, &selection, &grouping, &cursor));
        assert_ok(shards_aggregate(&selection, &grouping, &merged));
        rows += assert_same_answer(cursor, merged);
    }
    assert_true(rows > 0);
}

static void quantiles_of_a_divided_group_and_different_questions_are_refused(void **state)
{
    tsdb_grouping grouping = {sizeof grouping, "median", .by = "metric"};
    tsdb_partial parts[2], merged = {0};

    (void)state;
    assert_status(shards_aggregate(NULL, &grouping, &merged), TSDB_INVALID);
    assert_error_says("exact quantiles");
    assert_ok(tsdb_partial_aggregate(shards[0], NULL, &grouping, &parts[0]));
    grouping.aggregates = "p51";
    assert_ok(tsdb_partial_aggregate(shards[SHARDS - 1], NULL, &grouping, &parts[1]));
    assert_status(tsdb_partial_merge(parts, 2, &merged), TSDB_INVALID);
    assert_error_says("different questions");
    assert_status(tsdb_partial_histogram(db, NULL, NULL, &parts[0], &merged), TSDB_INVALID);
    tsdb_partial_free(&parts[0]);
    tsdb_partial_free(&parts[1]);
}

/* Merges the counts of the first two shards, which may select differently. */
static tsdb_status selections_merge(tsdb_selection first, tsdb_selection second)
{
    const tsdb_grouping grouping = {sizeof grouping, "count", .by = "none"};
    tsdb_partial parts[2], merged = {0};

    first.size = second.size = sizeof first;
    assert_ok(tsdb_partial_aggregate(shards[0], &first, &grouping, &parts[0]));
    assert_ok(tsdb_partial_aggregate(shards[1], &second, &grouping, &parts[1]));
    tsdb_status status = tsdb_partial_merge(parts, 2, &merged);
    tsdb_partial_free(&merged);
    tsdb_partial_free(&parts[0]);
    tsdb_partial_free(&parts[1]);
    return status;
}

static tsdb_status pair_merge(const char *tag, const char *other_tag, uint64_t flags)
{
    return selections_merge((tsdb_selection){.tags = &tag, .tag_count = 1, .flags = flags},
                            (tsdb_selection){.tags = &other_tag, .tag_count = 1, .flags = flags});
}

static void parts_that_repeat_or_select_other_names_are_refused(void **state)
{
    const tsdb_grouping grouping = {sizeof grouping, "count", .by = "none"};
    tsdb_partial parts[2], merged = {0};

    (void)state;
    assert_ok(shards_aggregate(NULL, &grouping, &parts[0]));
    assert_ok(tsdb_partial_aggregate(shards[1], NULL, &grouping, &parts[1]));
    assert_status(tsdb_partial_merge(parts, 2, &merged), TSDB_INVALID);
    assert_error_says("the same points");
    tsdb_partial_free(&parts[0]);
    tsdb_partial_free(&parts[1]);

    const tsdb_selection filtered = {.value = ">=0,<50,!=7"};
    assert_ok(selections_merge(filtered, (tsdb_selection){.value = "!= 7.0, < 5e1, >= -0"}));
    assert_status(selections_merge(filtered, (tsdb_selection){.value = ">0,<50,!=7"}), TSDB_INVALID);
    assert_status(selections_merge(filtered, (tsdb_selection){0}), TSDB_INVALID);
    assert_ok(pair_merge("{*", "{*", 0));
    assert_status(pair_merge("{*", "{dc*", 0), TSDB_INVALID);
    assert_error_says("different questions");
    assert_ok(tsdb_append(shards[0], "{*", "heat", START, 1));
    assert_ok(tsdb_commit(shards[0]));
    assert_status(pair_merge("{*", "{*", 0), TSDB_INVALID);
    assert_error_says("took for a glob");
    assert_ok(pair_merge("{*", "{*", TSDB_SELECT_EXACT));
    assert_ok(pair_merge("{*", "{*", TSDB_SELECT_GLOBS));
}

static void two_buckets_with_one_start_are_refused(void **state)
{
    tsdb_grouping grouping = {sizeof grouping, "count", .every = "1ns", .closed = "right"};
    tsdb_partial partial;

    (void)state;
    assert_ok(tsdb_append(db, "early", "heat", INT64_MIN + 1, 1));
    assert_ok(tsdb_commit(db));
    assert_status(tsdb_partial_aggregate(db, NULL, &grouping, &partial), TSDB_INVALID);
    assert_error_says("earliest time");
    grouping.every = "1h";
    assert_ok(tsdb_partial_aggregate(db, NULL, &grouping, &partial));
    tsdb_partial_free(&partial);
}

static tsdb_partial shards_count(const tsdb_selection *selection, const tsdb_joint_binning *joint,
                                 const tsdb_binning *single, const tsdb_partial *survey)
{
    tsdb_partial parts[SHARDS], merged;

    for (size_t i = 0; i < SHARDS; i++)
        assert_ok(joint ? tsdb_partial_joint_histogram(shards[i], selection, joint, survey, &parts[i])
                        : tsdb_partial_histogram(shards[i], selection, single, survey, &parts[i]));
    assert_ok(parts_merge(parts, &merged));
    return merged;
}

static void histograms_merge_with_given_ranges_and_with_surveyed_ones(void **state)
{
    const double ranges[] = {1e9 + 10, 1e9 + 100, NAN, NAN, 5, 10};
    const int64_t never = START - DAY;

    (void)state;
    for (unsigned kind = 0; kind < 3 * 2 * 2 * 2; kind++) {
        size_t axes = 1 + kind % 3, bins[] = {kind % 4 ? 20 : 3000, 7, 900};
        bool has_ranges = kind / 3 % 2;
        tsdb_selection selection = {sizeof selection, .metrics = metrics, .metric_count = axes,
                                    .to = kind >= 12 ? &never : NULL};
        tsdb_joint_binning joint = {sizeof joint, bins, has_ranges ? ranges : NULL,
                                    .every = kind / 6 % 2 ? "1h" : NULL};
        tsdb_binning single = {sizeof single, bins[0], joint.ranges, .every = joint.every};
        tsdb_partial merged = shards_count(&selection, axes > 1 ? &joint : NULL, &single, NULL);
        tsdb_cursor *cursor = NULL;

        if (!has_ranges || axes > 1) {
            tsdb_partial survey = merged;
            assert_status(tsdb_partial_answer(&survey, &cursor), TSDB_INVALID);
            merged = shards_count(&selection, axes > 1 ? &joint : NULL, &single, &survey);
            tsdb_partial_free(&survey);
        }
        assert_ok(axes > 1 ? tsdb_joint_histogram(db, &selection, &joint, &cursor)
                           : tsdb_histogram(db, &selection, &single, &cursor));
        assert_true(assert_same_answer(cursor, merged) > 0 || kind >= 12);
    }
}

/* Whatever it holds must read, or fail, within its own memory. */
static void forgery_try(const uint8_t *bytes, size_t size, tsdb_partial other)
{
    tsdb_partial parts[] = {{bytes, size}, other}, merged = {0};
    tsdb_cursor *cursor = NULL;

    (void)tsdb_partial_merge(parts, 2, &merged);
    tsdb_partial_free(&merged);
    tsdb_status status = tsdb_partial_answer(parts, &cursor);
    for (size_t batches = 0, rows = 1; status == TSDB_OK && rows > 0 && batches < 3; batches++)
        status = tsdb_next(cursor, &rows);
    tsdb_cursor_close(cursor);
}

static void damaged_bytes_are_refused_and_forged_ones_do_no_harm(void **state)
{
    tsdb_grouping grouping = {sizeof grouping, "last,mean", "dc", "2d", .fill = "linear"};
    tsdb_partial partials[4]; /* of one shard, and then the same of another */
    tsdb_cursor *cursor = NULL;

    (void)state;
    for (size_t i = 0; i < 2; i++) {
        assert_ok(tsdb_partial_aggregate(shards[1 + i], NULL, &grouping, &partials[2 * i]));
        assert_ok(tsdb_partial_histogram(shards[1 + i], NULL,
                                         &(tsdb_binning){sizeof(tsdb_binning), 3, .range = (double[]){0, 9}}, NULL,
                                         &partials[2 * i + 1]));
    }
    for (tsdb_partial *partial = partials; partial < partials + 2; partial++) {
        size_t body = partial->bytes - sizeof(uint64_t);
        uint8_t *copy = malloc(partial->bytes);

        for (size_t at = 0; at < partial->bytes; at++) {
            memcpy(copy, partial->data, partial->bytes);
            assert_status(tsdb_partial_answer(&(tsdb_partial){copy, at}, &cursor), TSDB_DAMAGED);
            copy[at] ^= (uint8_t)(2 << random_below(7));
            tsdb_status of_version =
                at == 8 && copy[at] < ((const uint8_t *)partial->data)[at] ? TSDB_INVALID : TSDB_NEWER_FORMAT;
            assert_status(tsdb_partial_answer(&(tsdb_partial){copy, partial->bytes}, &cursor),
                          at / 8 == 1 ? of_version : TSDB_DAMAGED);
            memcpy(copy + body, &(uint64_t){XXH3_64bits(copy, body)}, sizeof(uint64_t));
            forgery_try(copy, partial->bytes, partial[2]);
        }
        free(copy);
        tsdb_partial_free(partial);
        tsdb_partial_free(partial + 2);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        shards_test(aggregates_merge_for_every_grouping_and_fill),
        shards_test(quantiles_of_a_divided_group_and_different_questions_are_refused),
        shards_test(parts_that_repeat_or_select_other_names_are_refused),
        shards_test(two_buckets_with_one_start_are_refused),
        shards_test(histograms_merge_with_given_ranges_and_with_surveyed_ones),
        shards_test(damaged_bytes_are_refused_and_forged_ones_do_no_harm),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
