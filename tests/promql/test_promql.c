/* PromQL through tsdb.h: queries with fixed answers, on fresh, merged and changing data, and the limits of a request.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/harness.h"

#define PRINTED_BYTES 1024
/* Series of the metric `many`, which have the values from 1 to this. */
#define MANY 1000

static tsdb_db *db;

/* Each series has a value every ten seconds from 0. A _ is a gap, and a ! is a stale marker. */
static const char *const stored[][3] = {
    {"{\"room-id\"=\"a\"}", "air.co2", "400"},
    {"{\"room-id\"=\"é\\\"\"}", "air.co2", "500"},
    {"cellar", "hourly", "7"},
    {"roof", "ramp", "0 1 2 3 4 5 6 7 8 9 10 11 12"},
    {"roof", "ends", "1 2 ! _ 5"},
    {"roof", "counter", "_ _ _ 100 110 120 5 15"},
    {"roof", "young", "_ _ _ 1 11 21"},
    {"roof", "cancelling", "2 1e100 8 -1e100"},
    {"roof", "huge", "1.5e308 1.5e308 1.5e308 1.5e308"},
    {"roof", "far", "1000000000001 1000000000002 1000000000003"},
    {"{i=\"1\"}", "terms", "2 1.5e308"},
    {"{i=\"2\"}", "terms", "1e100 1.5e308"},
    {"{i=\"3\"}", "terms", "8 1.5e308"},
    {"{i=\"4\"}", "terms", "-1e100 1.5e308"},
    {"{g=\"x\",i=\"1\"}", "rank", "3"},
    {"{g=\"x\",i=\"2\"}", "rank", "nan"},
    {"{g=\"x\",i=\"3\"}", "rank", "5"},
    {"{g=\"y\",i=\"4\"}", "rank", "1"},
    {"{g=\"y\",i=\"5\"}", "rank", "4"},
    {"{A=\"1\"}", "order", "1"},
    {"{a=\"1\"}", "order", "2"},
    {"{a=\"1\",b=\"1\"}", "order", "3"},
    {"{a=\"1!\"}", "order", "4"},
    {"{__unit__=\"volt\",i=\"1\"}", "supply", "12"},
    {"roof", "odd", "nan nan 1 inf inf 0"},
    {"roof", "early", "1 !"},
    {"roof", "late", "_ 2"},
};

static int database_make(void **state)
{
    const uint64_t stale = UINT64_C(0x7ff0000000000002);

    assert_int_equal(scratch_enter(state), 0);
    db = db_open((tsdb_options){0});
    for (size_t i = 0; i < COUNT_OF(stored); i++) {
        int64_t time = 0;
        for (const char *word = stored[i][2]; word; word = strchr(word + 1, ' '), time += 10 * SECOND) {
            char first = word[*word == ' '];
            double value = strtod(word, NULL);
            if (first == '!')
                memcpy(&value, &stale, sizeof value);
            if (first != '_')
                assert_ok(tsdb_append(db, stored[i][0], stored[i][1], time, value));
        }
    }
    for (int i = 1; i <= MANY; i++) {
        char tag[16];
        (void)snprintf(tag, sizeof tag, "%d", i);
        assert_ok(tsdb_append(db, tag, "many", 0, i));
    }
    assert_ok(tsdb_append_uint64(db, "roof", "large", 0, UINT64_MAX));
    assert_ok(tsdb_append(db, "roof", "fine", 1, 1));
    assert_ok(tsdb_commit(db));
    return 0;
}

static int database_remove(void **state)
{
    assert_ok(tsdb_close(db));
    return scratch_leave(state);
}

/* Prints each series as its metric, its tag and its values, and those with their times if the result is a matrix. */
static tsdb_status ask(tsdb_promql_request request, char printed[PRINTED_BYTES])
{
    const char *previous = NULL;
    tsdb_promql_type type;
    tsdb_cursor *cursor;
    size_t rows;

    request.size = sizeof request;
    *printed = '\0';
    tsdb_status status = tsdb_promql(db, &request, &type, &cursor);
    if (status != TSDB_OK)
        return status;

    FILE *out = fmemopen(printed, PRINTED_BYTES, "w");
    while ((status = tsdb_next(cursor, &rows)) == TSDB_OK && rows > 0) {
        for (size_t row = 0; row < rows; row++) {
            const char *tag = tsdb_column_at(cursor, 0)->texts[row], *metric = tsdb_column_at(cursor, 1)->texts[row];
            if (tag != previous)
                (void)fprintf(out, "%s%s%s%s", previous ? "; " : "", metric, *metric ? " " : "", tag);
            previous = tag;
            (void)fprintf(out, " %.12g", tsdb_column_at(cursor, 3)->doubles[row]);
            if (type == TSDB_PROMQL_MATRIX)
                (void)fprintf(out, "@%.12g", (double)tsdb_column_at(cursor, 2)->integers[row] / 1e9);
        }
    }
    (void)fclose(out);
    tsdb_cursor_close(cursor);
    return status;
}

struct worked {
    tsdb_promql_request request;
    const char *answer;
};

#define AT(seconds, ...)                                                                                               \
    {                                                                                                                  \
        .start = (int64_t)((seconds)*1000) * 1000000, .text = __VA_ARGS__                                              \
    }
#define FROM(first, last, each, ...)                                                                                   \
    {                                                                                                                  \
        .start = (first)*SECOND, .end = (last)*SECOND, .step = (each)*SECOND, .text = __VA_ARGS__                      \
    }

static void answers_check(const struct worked *cases, size_t count)
{
    char printed[PRINTED_BYTES];

    for (size_t i = 0; i < count; i++) {
        if (ask(cases[i].request, printed) != TSDB_OK)
            fail_msg("%s: %s", cases[i].request.text, tsdb_last_error());
        if (strcmp(printed, cases[i].answer) != 0)
            fail_msg("%s gave \"%s\", not \"%s\"", cases[i].request.text, printed, cases[i].answer);
    }
}

static void every_stored_series_can_be_asked_for(void **state)
{
    static const struct worked cases[] = {
        {AT(0, "{'air.co2', 'room-id'='a'}"), "air.co2 {\"room-id\"=\"a\"} 400"},
        {AT(0, "sum by ('room-id') ({'air.co2', 'room-id'=~'.\"'})"), "{\"room-id\"=\"é\\\"\"} 500"},
        {AT(0, "hourly{tag='cellar'}"), "hourly cellar 7"},
        {AT(0, "label_replace(hourly, 'wo?', '$1', 'tag', '(.).*')"), "hourly {tag=\"cellar\",\"wo?\"=\"c\"} 7"},
        {AT(0, "supply * 2 and supply"), "{i=\"1\"} 24"},
        {AT(0, "large == bool 2^64"), "roof 1"},
        {AT(0, "{__name__='r*'}"), ""},
        {AT(0, "'a \"string\"'"), "a \"string\" 0"},
    };
    (void)state;
    answers_check(cases, COUNT_OF(cases));
}

static void windows_hold_their_end_but_not_their_start(void **state)
{
    static const struct worked cases[] = {
        {FROM(-1, 300, 1, "hourly and on () (vector(time() % 300) < 1 or vector(time()) > 298)"),
         "hourly cellar 7@0 7@299"},
        {AT(299.75, "hourly"), "hourly cellar 7"},
        {AT(3599, "hourly", .lookback = HOUR), "hourly cellar 7"},
        {AT(3600, "hourly", .lookback = HOUR), ""},
        {AT(3599, "last_over_time(hourly[1s:1s])", .lookback = HOUR), "hourly cellar 7"},
        {AT(0, "fine"), ""},
        {AT(300, "fine"), "fine roof 1"},
        {AT(40, "ramp[20s]"), "ramp roof 3@30 4@40"},
        {AT(40, "ramp[20s1ms] offset -10s"), "ramp roof 3@30 4@40 5@50"},
        {FROM(0, 45, 10, "ends"), "ends roof 1@0 2@10 5@40"},
        {AT(40, "ends[1m]"), "ends roof 1@0 2@10 5@40"},
        {AT(100, "ramp[75s:25s]"), "ramp roof 5@50 7@75 10@100"},
        {AT(101, "ramp[1m:25s] offset 2s"), "ramp roof 5@50 7@75"},
        {AT(121, "ramp[2m:]"), "ramp roof 6@60 12@120"},
        {AT(121, "ramp[1m:]", .subquery_step = 30 * SECOND), "ramp roof 9@90 12@120"},
        {AT(-1, "vector(time())[50s:25s]"), "{} -50@-50 -25@-25"},
        {FROM(15, 35, 20, "timestamp(ramp)"), "roof 10@15 30@35"},
        {FROM(15, 35, 20, "timestamp(ramp @ end())"), "roof 30@15 30@35"},
        {FROM(15, 35, 20, "timestamp(-ramp)"), "roof 15@15 35@35"},
        {FROM(0, 10, 10, "-{__name__=~'early|late'}"), "roof -1@0 -2@10"},
    };
    (void)state;
    answers_check(cases, COUNT_OF(cases));
}

/* The counter has five samples, from 30 s to 70 s, and gains 35 over them. */
static void rates_extrapolate_to_near_edges(void **state)
{
    static const struct worked cases[] = {
        {AT(75, "increase(counter[50s])"), "roof 43.75"},  /* 35 * (5 + 40 + 5) / 40 */
        {AT(80, "increase(counter[60s])"), "roof 52.5"},   /* 35 * (10 + 40 + 10) / 40 */
        {AT(82, "increase(counter[54s])"), "roof 41.125"}, /* 35 * (2 + 40 + half a spacing) / 40 */
        {AT(70, "rate(counter[100s])"), "roof 0.39375"},   /* 35 * (half a spacing + 40) / 40 / 100 */
        {AT(70, "delta(counter[50s])"), "roof -106.25"},   /* -85 * (10 + 40) / 40 */
        {AT(50, "increase(young[30s])"), "roof 21"},       /* it was 0 a second before its first sample */
        {AT(50, "delta(young[30s])"), "roof 30"},
        {AT(60, "irate(counter[1m])"), "roof 0.5"},
        {AT(30, "rate(counter[1m])"), ""},
        {AT(120, "predict_linear(ramp[1m] offset 1m, 80)"), "roof 20"},
    };
    (void)state;
    answers_check(cases, COUNT_OF(cases));
}

static void sums_lose_no_small_terms(void **state)
{
    static const struct worked cases[] = {
        {AT(0, "sum(terms)"), "{} 10"},
        {AT(0, "avg(terms)"), "{} 2.5"},
        {AT(10, "sum(terms)"), "{} inf"},
        {AT(10, "avg(terms)"), "{} 1.5e+308"},
        {FROM(30, 50, 10, "sum_over_time(cancelling[45s])"), "roof 10@30 10@40 8@50"},
        {FROM(10, 30, 10, "avg_over_time(cancelling[1m])"), "roof 5e+99@10 3.33333333333e+99@20 2.5@30"},
        {AT(30, "avg_over_time(huge[1m])"), "roof 1.5e+308"},
        {AT(30, "stddev_over_time(huge[1m])"), "roof 0"},
        {AT(20, "stdvar_over_time(far[1m])"), "roof 0.666666666667"},
        {AT(20, "deriv(far[1m])"), "roof 0.1"},
    };
    (void)state;
    answers_check(cases, COUNT_OF(cases));
}

/* Random queries meet these too seldom. */
static void rare_values_follow_the_rules(void **state)
{
    static const struct worked cases[] = {
        {AT(50, "changes(odd[1m])"), "roof 3"},
        {AT(50, "resets(odd[1m])"), "roof 1"},
        {AT(50, "min_over_time(odd[1m])"), "roof 0"},
        {AT(50, "quantile_over_time(0.5, odd[1m])"), "roof 0.5"},
        {AT(50, "clamp(ramp, 2, 2)"), "roof 2"},
        {AT(50, "clamp(ramp, 3, 2)"), ""},
        {AT(50, "round(-ramp / 2)"), "roof -2"},
        {AT(50, "count_values('v', vector(2^70))"), "{v=\"1180591620717411300000\"} 1"},
        {AT(50, "absent(nothing{a='1', b='2', b='3', c=~'4'})"), "{a=\"1\"} 1"},
    };
    (void)state;
    answers_check(cases, COUNT_OF(cases));
}

static void large_groups_and_matrices_are_whole(void **state)
{
    static const struct worked cases[] = {
        {AT(0, "sum(many)"), "{} 500500"},
        {AT(0, "avg(many * 1e305)"), "{} 5.005e+307"},
        {AT(0, "stdvar(many)"), "{} 83333.25"}, /* (1000^2 - 1) / 12 */
        {AT(0, "quantile(0.25, many)"), "{} 250.75"},
        {AT(0, "topk(2, many)"), "many 1000 1000; many 999 999"},
        {AT(0, "count(topk(70, ceil(many / 100)))"), "{} 70"}, /* of a hundred that tie */
        {AT(0, "sum(bottomk(170, ceil(many / 100)))"), "{} 240"},
        {FROM(0, 299, 1, "many == 600 + 400 * time()"), "many 1000 1000@1; many 600 600@0"},
    };
    (void)state;
    answers_check(cases, COUNT_OF(cases));
}

#define RANKS(query) "label_replace(" query ", 'g', '', '', '') + 0"

static void series_come_in_order(void **state)
{
    static const struct worked cases[] = {
        {FROM(0, 0, 1, "sort_desc(order)"),
         "order {A=\"1\"} 1@0; order {a=\"1\"} 2@0; order {a=\"1\",b=\"1\"} 3@0; order {a=\"1!\"} 4@0"},
        {AT(0, "sort(max by (i) (rank))"), "{i=\"4\"} 1; {i=\"1\"} 3; {i=\"5\"} 4; {i=\"3\"} 5; {i=\"2\"} nan"},
        {AT(0, "sort_desc(max by (i) (rank))"), "{i=\"3\"} 5; {i=\"5\"} 4; {i=\"1\"} 3; {i=\"4\"} 1; {i=\"2\"} nan"},
        {AT(0, "topk(3, max by (i) (rank))"), "{i=\"3\"} 5; {i=\"5\"} 4; {i=\"1\"} 3"},
        {AT(0, "bottomk(2, max by (i) (rank))"), "{i=\"4\"} 1; {i=\"1\"} 3"},
        {AT(0, RANKS("topk by (g) (3, rank)")), "{i=\"3\"} 5; {i=\"1\"} 3; {i=\"2\"} nan; {i=\"5\"} 4; {i=\"4\"} 1"},
        {AT(0, "sort_desc(rank > 3) * on () group_left vector(-1)"), "{g=\"x\",i=\"3\"} -5; {g=\"y\",i=\"5\"} -4"},
        {AT(0, RANKS("sort(rank > 0)")), "{i=\"4\"} 1; {i=\"1\"} 3; {i=\"5\"} 4; {i=\"3\"} 5"},
    };
    (void)state;
    answers_check(cases, COUNT_OF(cases));
}

static void failures_point_at_their_place(void **state)
{
    static const struct {
        const char *text;
        tsdb_status status;
        size_t place;
        const char *words;
    } cases[] = {
        {"1 +\n rate(ramp)", TSDB_INVALID, 10, "2:7: rate needs a range vector"},
        {"1 + (hourly * on () rank)", TSDB_UNANSWERABLE, 12, "1:13: "},
        {"rank > on () hourly", TSDB_UNANSWERABLE, 5, "group_left"},
        {"1 + abs({__name__=~'ramp|ends'})", TSDB_UNANSWERABLE, 4, "same labels"},
        {"count_values('', ramp)", TSDB_UNANSWERABLE, 13, "cannot be empty"},
        {"label_join(ramp, 'a', '', '')", TSDB_UNANSWERABLE, 26, "cannot be empty"},
        {"histogram_sum(hourly * on () rank)", TSDB_UNANSWERABLE, 21, "on the right"},
        {"rank < on () group_left (i) vector(0)", TSDB_UNANSWERABLE, 5, "same labels"},
        {"label_replace(ramp, 'a', '', 'b', '(')", TSDB_UNANSWERABLE, 34, "not a regular expression"},
    };
    char printed[PRINTED_BYTES];
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t place = SIZE_MAX;
        assert_status(ask((tsdb_promql_request){.text = cases[i].text, .error_at = &place}, printed), cases[i].status);
        assert_error_says(cases[i].words);
        assert_int_equal(place, cases[i].place);
    }
}

static void requests_past_a_limit_are_refused(void **state)
{
    static const struct {
        tsdb_promql_request request;
        tsdb_status status;
    } cases[] = {
        {{.text = NULL}, TSDB_INVALID},
        {FROM(1, 0, 1, "1"), TSDB_INVALID},
        {FROM(0, 1, -1, "1"), TSDB_INVALID},
        {FROM(0, 1, 1, "ramp[1m]"), TSDB_INVALID},
        {FROM(0, 1, 1, "'a'"), TSDB_INVALID},
        {AT(0, "ramp", .lookback = -1), TSDB_INVALID},
        {FROM(0, TSDB_PROMQL_STEPS_MAX, 1, "1"), TSDB_INVALID},
        {{.text = "1", .start = INT64_MIN, .end = INT64_MAX, .step = 1}, TSDB_INVALID},
        {AT(0, "count_over_time(ramp[1y:1ms])"), TSDB_UNANSWERABLE},
        {AT(0, "topk(NaN, ramp)"), TSDB_UNANSWERABLE},
        {{.text = "ramp offset -1s", .start = INT64_MAX}, TSDB_INVALID},
        {AT(0, "rate(ramp[200y:1y] offset 200y)"), TSDB_INVALID},
    };
    char printed[PRINTED_BYTES];
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (ask(cases[i].request, printed) != cases[i].status)
            fail_msg("case %zu: %s %s", i, printed, tsdb_last_error());
    }
}

static void results_past_a_limit_are_refused(void **state)
{
    tsdb_promql_request request = FROM(0, 999, 1, "many", .lookback = HOUR, .size = sizeof request);
    tsdb_db *small = db_open((tsdb_options){.memory_bytes = 65536});
    char text[TSDB_NAME_MAX + 64], printed[PRINTED_BYTES];
    tsdb_cursor *cursor;
    (void)state;

    assert_ok(tsdb_promql(small, &request, NULL, &cursor));
    tsdb_cursor_close(cursor);
    request.end += SECOND;
    assert_status(tsdb_promql(small, &request, NULL, &cursor), TSDB_UNANSWERABLE);
    assert_error_says("over 1000000 values");
    assert_ok(tsdb_close(small));

    (void)snprintf(text, sizeof text, "label_join(ramp, 'a', '%*s', 'tag', 'tag')", TSDB_NAME_MAX, "");
    assert_status(ask((tsdb_promql_request){.text = text}, printed), TSDB_UNANSWERABLE);
    assert_error_says("a label of over");
}

static void wrong_parts_are_refused(void **state)
{
    tsdb_promql_request request = {.size = sizeof request, .text = "sum(rank)"};
    tsdb_partial parts[2];
    tsdb_cursor *cursor;
    (void)state;

    assert_ok(tsdb_partial_promql(db, &request, parts));
    parts[1] = parts[0];
    assert_status(tsdb_promql_answer(&request, parts, 2, NULL, &cursor), TSDB_INVALID);
    assert_error_says("the same series");
    for (char *byte = (char *)parts->data; byte < (const char *)parts->data + parts->bytes; byte++) {
        *byte ^= 1;
        assert_status(tsdb_promql_answer(&request, parts, 1, NULL, &cursor), TSDB_DAMAGED);
        *byte ^= 1;
    }
    request.start = 1;
    assert_status(tsdb_promql_answer(&request, parts, 1, NULL, &cursor), TSDB_INVALID);
    assert_error_says("another request");
    tsdb_partial_free(parts);
}

static void deepest_query_is_answered(void **state)
{
    char text[8 * TSDB_PROMQL_DEPTH_MAX] = "hourly", *end = text + strlen(text);
    (void)state;

    for (int i = 1; i < TSDB_PROMQL_DEPTH_MAX; i++)
        end = stpcpy(end, "+hourly");
    answers_check(&(struct worked){{.text = text}, "cellar 1792"}, 1);
}

static bool countdown(void *context, double done)
{
    assert_true(done >= 0 && done <= 1);
    return (*(unsigned *)context)-- > 0;
}

static void query_stops_when_cancelled_or_late(void **state)
{
    tsdb_promql_request request = FROM(0, 120, 60, "sum(rate(ramp[1m])) + max(max_over_time(ends[1m:10s]))");
    char printed[PRINTED_BYTES];
    unsigned allowed = 0, left = 0;
    (void)state;

    request.progress = countdown;
    request.progress_context = &left;
    for (tsdb_status status; (status = ask(request, printed)) != TSDB_OK; left = ++allowed)
        assert_status(status, TSDB_CANCELLED);
    assert_true(allowed > 0);
    assert_string_equal(printed, "{} 5.1@60 5.1@120");

    request.progress = NULL;
    request.timeout = 1;
    assert_status(ask(request, printed), TSDB_CANCELLED);
    assert_error_says("time");

    /* The limit holds while regular expressions are compiled, so the fault at the end is never reached. */
    request.text = "ramp{a=~'b+'} +";
    assert_status(ask(request, printed), TSDB_CANCELLED);
}

static void query_sees_its_snapshot(void **state)
{
    struct worked worked = {AT(0, "count({__name__=~'hourly|added'})"), "{} 1"};
    (void)state;

    assert_ok(tsdb_snapshot_open(db, &worked.request.snapshot));
    assert_ok(tsdb_append(db, "cellar", "added", 0, 1));
    assert_ok(tsdb_commit(db));
    answers_check(&worked, 1);
    tsdb_snapshot_close(worked.request.snapshot);
    answers_check(&(struct worked){{.text = worked.request.text}, "{} 2"}, 1);
}

/* A merge keeps the chunks of the long commits, and joins the short ones between them into vectors with gaps. */
static void merged_commits_stay_in_order(void **state)
{
    static const struct worked cases[] = {
        {AT(30000, "count_over_time(merged[1d])"), "a 21680; b 21680"},
        {AT(30000, "resets(merged[1d])"), "a 0; b 0"},
        {AT(7000, "count_over_time(merged[3000s])"), "a 3000; b 3000"},
    };
    int64_t second = 0;
    (void)state;

    for (int commit = 0; commit < 8; commit++) {
        for (const int64_t end = second + (commit % 2 ? 5120 : 300); second < end; second++) {
            const double value =
                (double)second + (double)((uint64_t)(second * second) * UINT64_C(0x9e3779b97f4a7c15)) * 0x1p-65;
            assert_ok(tsdb_append(db, "a", "merged", second * SECOND, value));
            assert_ok(tsdb_append(db, "b", "merged", second * SECOND, value / 3));
        }
        assert_ok(tsdb_commit(db));
    }
    answers_check(cases, COUNT_OF(cases));
}

static void pod_commit(const char *pod, int64_t seconds)
{
    assert_ok(tsdb_append(db, pod, "pods", seconds * SECOND, 1));
    assert_ok(tsdb_commit(db));
}

/* The handle keeps a selector's series, and their labels, from one query to the next. */
static void repeated_selector_follows_commits_and_deletes(void **state)
{
    struct worked worked = {AT(0, "sum without () (pods)"), NULL}, held = worked;
    (void)state;

    pod_commit("{pod=\"a\"}", 0);
    pod_commit("{pod=\"z\"}", 86400);
    worked.answer = "{pod=\"a\"} 1";
    answers_check(&worked, 1);
    answers_check(&(struct worked){AT(86400, worked.request.text), "{pod=\"z\"} 1"}, 1);

    pod_commit("{pod=\"b\"}", 0);
    pod_commit("{pod=\"z\"}", 0);
    held.answer = worked.answer = "{pod=\"a\"} 1; {pod=\"b\"} 1; {pod=\"z\"} 1";
    answers_check(&worked, 1);

    /* A snapshot still has a series that a later list lacks, and a later query does without its removed name. */
    for (int with_snapshot = 1; with_snapshot >= 0; with_snapshot--) {
        if (with_snapshot)
            assert_ok(tsdb_snapshot_open(db, &held.request.snapshot));
        assert_ok(tsdb_delete(
            db, &(tsdb_selection){.size = sizeof(tsdb_selection), .match = with_snapshot ? "pod=\"a\"" : "pod=\"b\""}));
        assert_ok(tsdb_compact(db, NULL, NULL));
        worked.answer = with_snapshot ? "{pod=\"b\"} 1; {pod=\"z\"} 1" : "{pod=\"z\"} 1";
        answers_check(&worked, 1);
        if (with_snapshot) {
            answers_check(&held, 1);
            answers_check(&worked, 1);
            tsdb_snapshot_close(held.request.snapshot);
        }
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_stored_series_can_be_asked_for),
        cmocka_unit_test(windows_hold_their_end_but_not_their_start),
        cmocka_unit_test(rates_extrapolate_to_near_edges),
        cmocka_unit_test(sums_lose_no_small_terms),
        cmocka_unit_test(rare_values_follow_the_rules),
        cmocka_unit_test(large_groups_and_matrices_are_whole),
        cmocka_unit_test(series_come_in_order),
        cmocka_unit_test(failures_point_at_their_place),
        cmocka_unit_test(requests_past_a_limit_are_refused),
        cmocka_unit_test(results_past_a_limit_are_refused),
        cmocka_unit_test(wrong_parts_are_refused),
        cmocka_unit_test(deepest_query_is_answered),
        cmocka_unit_test(query_stops_when_cancelled_or_late),
        cmocka_unit_test(query_sees_its_snapshot),
        cmocka_unit_test(merged_commits_stay_in_order),
        cmocka_unit_test(repeated_selector_follows_commits_and_deletes),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, database_make, database_remove);
}
