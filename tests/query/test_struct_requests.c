/* A request given as structs must answer as its string form does, or as the oracle does where it has no such form. */
#include "tests/support/harness.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/fixture.h"

#define START (1698400000 * SECOND)
/* Enough that matchers on the metric go through the index, unless names have narrowed the metrics first. */
#define RARE_METRICS 40

static const char *const tags[] = {"{dc=\"b\",host=\"web1\"}", "{dc=\"a\",host=\"web2\"}", "{dc=\"a\",host=\"db\"}",
                                   "{host=\"q\\\"x\"}",        "{__name__=\"heat\"}",      "plain"};
static const char *const metrics[] = {"load", "heat", "heat_max", "{a=\"b\"}"};

static int points_begin(void **state)
{
    static char rare[RARE_METRICS][16];
    int failed = database_begin(state);

    random_seed(1);
    for (size_t series = 0; series < COUNT_OF(tags) * COUNT_OF(metrics); series++) {
        for (int64_t row = 0; row < 300; row++)
            both_append(db, &oracle, tags[series / COUNT_OF(metrics)], metrics[series % COUNT_OF(metrics)],
                        START + row * MINUTE, (double)random_below(1000) / 8);
    }
    for (int i = 0; i < RARE_METRICS; i++) {
        (void)snprintf(rare[i], sizeof rare[i], "rare%d", i);
        both_append(db, &oracle, "plain", rare[i], START, i);
    }
    assert_ok(tsdb_commit(db));
    return failed;
}

#define points_test(test) cmocka_unit_test_setup_teardown(test, points_begin, database_end)

static uint64_t read_digest(tsdb_selection selection)
{
    tsdb_cursor *cursor = NULL;

    selection.size = sizeof selection;
    assert_ok(tsdb_read(db, &selection, NULL, &cursor));
    uint64_t digest = cursor_digest(db, cursor);
    assert_int_not_equal(digest, 0);
    return digest;
}

static void matchers_select_as_their_text_does(void **state)
{
    static const struct {
        const char *text;
        tsdb_matcher matchers[2];
    } cases[] = {
        {"dc='a'", {{"dc", TSDB_MATCH_EQUAL, "a"}}},
        {"dc=''", {{"dc", TSDB_MATCH_EQUAL, ""}}},
        {"dc!='a'", {{"dc", TSDB_MATCH_NOT_EQUAL, "a"}}},
        {"host='q\"x'", {{"host", TSDB_MATCH_EQUAL, "q\"x"}}},
        {"tag=~'p.*'", {{"tag", TSDB_MATCH_REGEX, "p.*"}}},
        {"host=~`web\\d`,dc!~'b|c'", {{"dc", TSDB_MATCH_NOT_REGEX, "b|c"}, {"host", TSDB_MATCH_REGEX, "web\\d"}}},
    };
    const tsdb_grouping grouping = {sizeof grouping, .aggregates = "count"};
    tsdb_db *empty;

    (void)state;
    assert_ok(tsdb_open("empty", NULL, &empty));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const tsdb_selection text = {sizeof text, .match = cases[i].text};
        tsdb_selection structs = {sizeof structs, .matchers = cases[i].matchers,
                                  .matcher_count = cases[i].matchers[1].label ? 2 : 1};
        tsdb_partial parts[2], merged;

        assert_int_equal(read_digest(structs), read_digest(text));
        assert_int_not_equal(read_digest(structs), read_digest((tsdb_selection){0}));
        assert_ok(tsdb_partial_aggregate(db, &text, &grouping, &parts[0]));
        for (int same = 1; same >= 0; same--, structs.matcher_count--) {
            assert_ok(tsdb_partial_aggregate(empty, &structs, &grouping, &parts[1]));
            assert_status(tsdb_partial_merge(parts, 2, &merged), same ? TSDB_OK : TSDB_INVALID);
            tsdb_partial_free(&merged);
            tsdb_partial_free(&parts[1]);
        }
        tsdb_partial_free(&parts[0]);
    }
    assert_ok(tsdb_close(empty));
    assert_int_equal(
        read_digest((tsdb_selection){.match = "host!='db'", .matchers = cases[0].matchers, .matcher_count = 1}),
        read_digest((tsdb_selection){.tags = &tags[1], .tag_count = 1}));
    assert_int_equal(read_digest((tsdb_selection){.match = "__name__='heat'"}),
                     read_digest((tsdb_selection){.tags = &tags[4], .tag_count = 1}));
}

static void matchers_on_the_metric_select_as_its_names_do(void **state)
{
    static const struct {
        tsdb_match_op op;
        const char *value, *names[3];
    } cases[] = {
        {TSDB_MATCH_EQUAL, "heat", {"heat"}},
        {TSDB_MATCH_EQUAL, "{a=\"b\"}", {"{a=\"b\"}"}},
        {TSDB_MATCH_EQUAL, "", {"absent"}},
        {TSDB_MATCH_REGEX, "he.t.*", {"heat", "heat_max"}},
        {TSDB_MATCH_REGEX, "|load", {"load"}},
        {TSDB_MATCH_NOT_REGEX, "rare\\d+|heat", {"load", "heat_max", "{a=\"b\"}"}},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const tsdb_matcher matcher = {TSDB_METRIC_LABEL, cases[i].op, cases[i].value};
        tsdb_selection named = {sizeof named, .metrics = cases[i].names};

        while (named.metric_count < 3 && cases[i].names[named.metric_count])
            named.metric_count++;
        assert_read_matches(db, &oracle, &named);
        for (size_t listed = 0; listed <= COUNT_OF(metrics); listed += COUNT_OF(metrics))
            assert_int_equal(read_digest((tsdb_selection){
                                 .metrics = metrics, .metric_count = listed, .matchers = &matcher, .matcher_count = 1}),
                             read_digest(named));
    }

    const tsdb_matcher not_heat = {TSDB_METRIC_LABEL, TSDB_MATCH_NOT_EQUAL, "heat"};
    tsdb_selection selection = {sizeof selection, .metrics = metrics, .metric_count = 2, .matchers = &not_heat,
                                .matcher_count = 1};
    struct reader reader = {.db = db};
    assert_ok(tsdb_joint_histogram(db, &selection, NULL, &reader.cursor));
    assert_false(reader_next(&reader));

    assert_ok(tsdb_delete(db, &selection));
    oracle_delete(&oracle, &(tsdb_selection){.metrics = metrics, .metric_count = 1});
    assert_read_matches(db, &oracle, NULL);
}

static void bad_matchers_are_refused(void **state)
{
    static const struct {
        tsdb_matcher matcher;
        const char *error;
    } cases[] = {
        {{NULL, TSDB_MATCH_EQUAL, "a"}, "matcher 0 needs a label's name and a value"},
        {{"", TSDB_MATCH_EQUAL, "a"}, "matcher 0 needs"},
        {{"a", TSDB_MATCH_EQUAL, NULL}, "matcher 0 needs"},
        {{"a", (tsdb_match_op)4, "a"}, "unknown operator 4"},
        {{"a", TSDB_MATCH_EQUAL, "\xff"}, "not UTF-8"},
        {{"host", TSDB_MATCH_REGEX, "(a"}, "the matcher for host is invalid: this is not a regular expression"},
    };
    tsdb_selection selection = {sizeof selection, .matcher_count = 1};
    tsdb_matcher many[TSDB_MATCHERS_MAX];
    tsdb_cursor *cursor;

    (void)state;
    assert_status(tsdb_delete(db, &selection), TSDB_INVALID);
    assert_error_says("they are NULL");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        selection.matchers = &cases[i].matcher;
        assert_status(tsdb_series(db, &selection, &cursor), TSDB_INVALID);
        assert_error_says(cases[i].error);
    }
    for (size_t i = 0; i < COUNT_OF(many); i++)
        many[i] = (tsdb_matcher){i % 2 ? "a" : TSDB_METRIC_LABEL, TSDB_MATCH_NOT_EQUAL, "b"};
    selection = (tsdb_selection){sizeof selection, .matchers = many, .matcher_count = COUNT_OF(many)};
    assert_read_matches(db, &oracle, &selection);
    selection.match = "a=''";
    assert_status(tsdb_series(db, &selection, &cursor), TSDB_INVALID);
    assert_error_says("up to 64 matchers");
}

/* The answer must be the same by way of a partial result. */
static uint64_t grouping_digest(tsdb_grouping grouping)
{
    tsdb_cursor *cursor = NULL;
    tsdb_partial partial;

    grouping.size = sizeof grouping;
    assert_ok(tsdb_aggregate(db, NULL, &grouping, &cursor));
    uint64_t digest = cursor_digest(db, cursor);
    assert_int_not_equal(digest, 0);
    assert_ok(tsdb_partial_aggregate(db, NULL, &grouping, &partial));
    assert_ok(tsdb_partial_answer(&partial, &cursor));
    tsdb_partial_free(&partial);
    assert_int_equal(cursor_digest(db, cursor), digest);
    return digest;
}

static void aggregates_keys_and_widths_answer_as_their_texts_do(void **state)
{
    static const tsdb_key keys[] = {{TSDB_KEY_LABEL, "dc"}, {TSDB_KEY_METRIC, NULL}, {TSDB_KEY_TAG, NULL}};
    static const char *const lists[] = {"none", "dc", "dc,metric", "dc,metric,tag"};
    static const double shares[] = {0, 0.001, 0.25, 0.5, 1};
    tsdb_aggregate_spec specs[TSDB_AGGREGATE_QUANTILE + COUNT_OF(shares)] = {{0}};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        specs[i].kind = (tsdb_aggregate_kind)(i < TSDB_AGGREGATE_QUANTILE ? i : TSDB_AGGREGATE_QUANTILE);
        specs[i].share = i < TSDB_AGGREGATE_QUANTILE ? 0 : shares[i - TSDB_AGGREGATE_QUANTILE];
    }
    for (size_t i = 0; i < 2 * COUNT_OF(lists); i++) {
        tsdb_grouping text = {.aggregates =
                                  "count,sum,min,max,mean,stddev,first,last,increase,rate,p0,p0.1,p25,p50,p100",
                              .by = lists[i / 2],
                              .every = i % 2 ? "7m" : NULL};
        tsdb_grouping structs = {.aggregate_specs = specs,
                                 .aggregate_count = COUNT_OF(specs),
                                 .keys = keys,
                                 .key_count = i / 2,
                                 .width = i % 2 ? 7 * MINUTE : 0};
        assert_int_equal(grouping_digest(structs), grouping_digest(text));
    }
}

static void a_share_is_used_whole_and_named_to_twelve_decimals(void **state)
{
    const tsdb_aggregate_spec third = {TSDB_AGGREGATE_QUANTILE, 1.0 / 3};
    const tsdb_grouping grouping = {sizeof grouping, .aggregate_specs = &third, .aggregate_count = 1, .by = "none"};
    struct reader reader = {.db = db};

    (void)state;
    for (int i = 0; i < 4; i++)
        assert_ok(tsdb_append(db, "a", "b", i, i * 1e6));
    assert_ok(tsdb_commit(db));
    assert_ok(tsdb_aggregate(db, NULL, &grouping, &reader.cursor));
    assert_column(&reader, 0, "p33.333333333333", TSDB_TYPE_RESULT);
    assert_true(reader_next(&reader) && reader_double(&reader, 0) == 1e6);
    assert_false(reader_next(&reader));
    grouping_digest(grouping);
}

static void origins_check(void)
{
    static const int64_t origins[] = {1, -1, START + 17 * SECOND, INT64_MIN, INT64_MAX};
    static const int64_t widths[] = {HOUR, 7 * MINUTE + 1, INT64_MAX};
    const tsdb_selection selection = {sizeof selection, .tags = tags, .tag_count = 3};

    for (size_t i = 0; i < 2 * COUNT_OF(origins) * COUNT_OF(widths); i++)
        assert_grouping_matches(db, &oracle, &selection,
                                (tsdb_grouping){.aggregates = EVERY_AGGREGATE,
                                                .by = "dc,metric",
                                                .width = widths[i % COUNT_OF(widths)],
                                                .origin = origins[i % COUNT_OF(origins)],
                                                .closed = i % 2 ? "right" : NULL,
                                                .fill = i % 4 ? NULL : "linear"});
}

static void buckets_start_at_any_origin(void **state)
{
    (void)state;
    at_each_budget(origins_check);
}

static void histograms_take_a_width_and_an_origin(void **state)
{
    const tsdb_selection selection = {sizeof selection, .metrics = metrics, .metric_count = 2};
    const tsdb_binning single[] = {{sizeof *single, .every = "1h", .zone = "+00:20"},
                                   {sizeof *single, .width = HOUR, .origin = -20 * MINUTE}};
    const tsdb_joint_binning joint[] = {{sizeof *joint, .every = "1h", .zone = "+00:20"},
                                        {sizeof *joint, .width = HOUR, .origin = -20 * MINUTE}};
    uint64_t digests[2][3];

    (void)state;
    for (size_t form = 0; form < 2; form++) {
        tsdb_cursor *cursors[3];
        tsdb_partial survey, counts;

        assert_ok(tsdb_histogram(db, &selection, &single[form], &cursors[0]));
        assert_ok(tsdb_joint_histogram(db, &selection, &joint[form], &cursors[1]));
        assert_ok(tsdb_partial_histogram(db, &selection, &single[form], NULL, &survey));
        assert_ok(tsdb_partial_histogram(db, &selection, &single[form], &survey, &counts));
        assert_ok(tsdb_partial_answer(&counts, &cursors[2]));
        for (size_t i = 0; i < 3; i++)
            assert_int_not_equal(digests[form][i] = cursor_digest(db, cursors[i]), 0);
        tsdb_partial_free(&survey);
        tsdb_partial_free(&counts);
    }
    assert_memory_equal(digests[0], digests[1], sizeof digests[0]);
}

/* Each case lists what is left of each of `tags`. */
static void without_groups_by_what_is_left_of_the_tags(void **state)
{
    static const struct {
        const char *by;
        bool keeps_metric;
        const char *left[COUNT_OF(tags)];
    } cases[] = {
        {"host", true, {"{dc=\"b\"}", "{dc=\"a\"}", "{dc=\"a\"}", "{}", "{__name__=\"heat\"}", "plain"}},
        {"metric,dc,host,time", false, {"{}", "{}", "{}", "{}", "{__name__=\"heat\"}", "plain"}},
        {"'tag',__name__,host,metric", false, {"{dc=\"b\"}", "{dc=\"a\"}", "{dc=\"a\"}", "{}", "{}", "{}"}},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const tsdb_grouping grouping = {sizeof grouping, "count,sum", cases[i].by, .flags = TSDB_GROUP_WITHOUT};
        const size_t keys = 1 + cases[i].keeps_metric;
        struct reader reader = {.db = db};
        size_t count, seen = 0;
        struct point *points = oracle_select(&oracle, NULL, &count), before = {.tag = "", .metric = ""};

        assert_ok(tsdb_aggregate(db, NULL, &grouping, &reader.cursor));
        assert_column(&reader, 0, "tag", TSDB_TYPE_LABEL);
        for (size_t place = 0; place < count; place++) {
            size_t tag = 0;
            while (strcmp(tags[tag], points[place].tag) != 0)
                tag++;
            points[place].tag = cases[i].left[tag];
            points[place].metric = cases[i].keeps_metric ? points[place].metric : "";
        }
        while (reader_next(&reader)) {
            struct point group = {.tag = reader_name(&reader, 0), .metric = keys > 1 ? reader_name(&reader, 1) : ""};
            size_t members = 0;
            double sum = 0;
            for (size_t place = 0; place < count; place++) {
                members += series_compare(&points[place], &group) == 0;
                sum += series_compare(&points[place], &group) == 0 ? points[place].value : 0;
            }
            assert_true(series_compare(&before, &group) < 0 && reader_double(&reader, keys + 1) == sum);
            assert_int_equal(reader_integer(&reader, keys), members);
            before = group;
            seen += members;
        }
        assert_int_equal(seen, count);
        grouping_digest(grouping);
        free(points);
    }
    assert_int_equal(grouping_digest((tsdb_grouping){.aggregates = "sum,rate", .flags = TSDB_GROUP_WITHOUT}),
                     grouping_digest((tsdb_grouping){.aggregates = "sum,rate"}));
    assert_int_equal(
        grouping_digest((tsdb_grouping){
            .aggregates = "sum", .keys = &(tsdb_key){TSDB_KEY_TAG, NULL}, .key_count = 1, .flags = TSDB_GROUP_WITHOUT}),
        grouping_digest((tsdb_grouping){.aggregates = "sum", .by = "metric"}));
}

static void parts_with_other_origins_or_left_out_labels_are_refused(void **state)
{
    const tsdb_grouping first = {sizeof first, "count", "host", .width = HOUR, .flags = TSDB_GROUP_WITHOUT};
    tsdb_grouping others[] = {first, first, first};

    (void)state;
    others[0].by = "dc";
    others[1].origin = 1;
    others[2].width = DAY;
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        tsdb_partial parts[2], merged;
        assert_ok(tsdb_partial_aggregate(db, NULL, &first, &parts[0]));
        assert_ok(tsdb_partial_aggregate(db, NULL, &others[i], &parts[1]));
        assert_status(tsdb_partial_merge(parts, 2, &merged), TSDB_INVALID);
        assert_error_says("different questions");
        tsdb_partial_free(&parts[0]);
        tsdb_partial_free(&parts[1]);
    }
}

#define SPECS(count, ...) .aggregate_specs = (tsdb_aggregate_spec[]){__VA_ARGS__}, .aggregate_count = (count)
#define KEYS(count, ...) .aggregates = "sum", .keys = (tsdb_key[]){__VA_ARGS__}, .key_count = (count)

static void bad_groupings_are_refused(void **state)
{
    struct {
        tsdb_grouping grouping;
        const char *error;
    } cases[] = {
        {{.aggregate_count = 1}, "counts 1 aggregates, but they are NULL"},
        {{SPECS(1, {TSDB_AGGREGATE_SUM, 0}), .aggregates = "sum"}, "not both"},
        {{SPECS(1, {(tsdb_aggregate_kind)-1, 0})}, "aggregate 0 has the unknown kind -1"},
        {{SPECS(1, {TSDB_AGGREGATE_SUM, 0.5})}, "only a quantile"},
        {{SPECS(1, {TSDB_AGGREGATE_QUANTILE, 95})}, "from 0 to 1"},
        {{SPECS(1, {TSDB_AGGREGATE_QUANTILE, NAN})}, "from 0 to 1"},
        {{SPECS(2, {TSDB_AGGREGATE_QUANTILE, 0.999}, {TSDB_AGGREGATE_QUANTILE, 0.999})}, "p99.9 is listed twice"},
        {{.aggregates = "sum", .key_count = 1}, "counts 1 keys, but they are NULL"},
        {{KEYS(1, {TSDB_KEY_TAG, NULL}), .by = "tag"}, "not both"},
        {{KEYS(1, {(tsdb_key_kind)3, NULL})}, "key 0 has the unknown kind 3"},
        {{KEYS(1, {TSDB_KEY_TAG, "host"})}, "must be a TSDB_KEY_LABEL"},
        {{KEYS(1, {TSDB_KEY_LABEL, NULL})}, "needs a label's name"},
        {{KEYS(1, {TSDB_KEY_LABEL, "\xff"})}, "UTF-8"},
        {{KEYS(1, {TSDB_KEY_LABEL, "time"})}, "time cannot be a key"},
        {{KEYS(2, {TSDB_KEY_LABEL, "a"}, {TSDB_KEY_LABEL, "a"})}, "listed twice"},
        {{.aggregates = "sum", .width = -1}, "at least 1 ns"},
        {{.aggregates = "sum", .every = "1h", .origin = 1}, "need a width"},
        {{.aggregates = "sum", .width = 1, .every = "1h"}, "not both"},
        {{.aggregates = "sum", .width = 1, .zone = "UTC"}, "not both"},
        {{.aggregates = "sum", .flags = 4}, "unknown flag"},
    };
    tsdb_cursor *cursor;
    tsdb_partial partial;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cases[i].grouping.size = sizeof(tsdb_grouping);
        assert_status(tsdb_aggregate(db, NULL, &cases[i].grouping, &cursor), TSDB_INVALID);
        assert_error_says(cases[i].error);
        assert_status(tsdb_partial_aggregate(db, NULL, &cases[i].grouping, &partial), TSDB_INVALID);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        points_test(matchers_select_as_their_text_does),
        points_test(matchers_on_the_metric_select_as_its_names_do),
        points_test(bad_matchers_are_refused),
        points_test(aggregates_keys_and_widths_answer_as_their_texts_do),
        database_test(a_share_is_used_whole_and_named_to_twelve_decimals),
        points_test(buckets_start_at_any_origin),
        points_test(histograms_take_a_width_and_an_origin),
        points_test(without_groups_by_what_is_left_of_the_tags),
        points_test(parts_with_other_origins_or_left_out_labels_are_refused),
        database_test(bad_groupings_are_refused),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
