/* What names, matchers and keys mean, and which are refused. */
#include "query/select/matchers.h"
#include "tests/query/selecting.h"
#include "tests/support/reader.h"

static void assert_refused(tsdb_db *db, tsdb_selection wanted, const char *by, const char *reason)
{
    struct selection selection;

    assert_status(resolve(db, wanted, by, &selection), TSDB_INVALID);
    assert_error_says(reason);
    selection_free(&selection);
}

static void to_a_delete_a_stored_name_is_never_a_glob(void **state)
{
    static const char *const names[] = {"b", "a*", "ab", "a[1]", "aa"};
    const char *star = "a*", *any = "a?";
    tsdb_db *db = db_with_metrics();
    uint32_t ids[COUNT_OF(names)];
    size_t count;

    (void)state;
    assert_ok(tsdb_intern(db, TSDB_TAG, names, COUNT_OF(names), ids));
    assert_int_equal(tags_picked(db, (tsdb_selection){.tags = &star, .tag_count = 1}, NULL), 1);
    assert_int_equal(tags_picked(db, (tsdb_selection){.tags = &any, .tag_count = 1}, NULL), 3);
    assert_int_equal(tags_picked(db, (tsdb_selection){.tags = &any, .tag_count = 1, .flags = TSDB_SELECT_EXACT}, NULL),
                     0);

    assert_int_equal(tags_picked(db, (tsdb_selection){.tags = &star, .tag_count = 1, .flags = TSDB_SELECT_GLOBS}, NULL),
                     4);
    assert_ok(tsdb_complete(db, TSDB_TAG, "a", ids, 5, &count));
    assert_int_equal(count, 4);
    assert_ok(tsdb_complete(db, TSDB_TAG, "a[", ids, 5, &count));
    assert_true(count == 1 && ids[0] == 3);
    assert_ok(tsdb_complete(db, TSDB_TAG, "", ids, 2, &count));
    assert_int_equal(count, 2);

    assert_ok(tsdb_intern(db, TSDB_TAG, names, COUNT_OF(names), ids));
    assert_ok(tsdb_find(db, TSDB_TAG, "a**", ids, 3, &count));
    assert_int_equal(count, 4);
    assert_memory_equal(ids, ((uint32_t[]){1, 3, 4, 3}), 4 * sizeof *ids);
    assert_ok(tsdb_find(db, TSDB_TAG, "a\\[1]", ids, 1, &count));
    assert_true(count == 1 && ids[0] == 3);
    assert_ok(tsdb_find(db, TSDB_METRIC, "*", ids, 5, &count));
    assert_int_equal(count, 3);
    assert_memory_equal(ids, ((uint32_t[]){1, 2, 0}), 3 * sizeof *ids);
    for (const char *const *none = (const char *[]){"", "z*", "\xff*", NULL}; *none; none++) {
        assert_ok(tsdb_find(db, TSDB_TAG, *none, NULL, 0, &count));
        assert_int_equal(count, 0);
    }
    assert_status(tsdb_find(db, TSDB_TAG, "*", NULL, 1, &count), TSDB_INVALID);
    assert_ok(tsdb_close(db));
}

static void matchers_read_as_in_prometheus(void **state)
{
    static const char *const names[] = {
        "{a=\"x\"}", "{a=\"x\\ny\",b=\"\\\"\\\\\"}", "{\"a b\"=\"é\",tag=\"north\"}", "north", "{b=\"1\";a=\"x\"}",
        "{}"};
    static const struct {
        const char *match, *picked;
    } cases[] = {
        {"", "012345"},        {" { } ", "012345"},   {"a=\"x\"", "0"},         {" {\ta = 'x' ,\n} ", "0"},
        {"a!=`x`", "12345"},   {"a=\"\"", "2345"},    {"a!=''", "01"},          {"a=~'x'", "0"},
        {"a=~'x.y'", "1"},     {"a=~'x|'", "02345"},  {"a!~'x.*'", "2345"},     {"a=~'.*'", "012345"},
        {"a!~'.*'", ""},       {"a=~'.+',b=''", "0"}, {"a='x\\ny'", "1"},       {"b=`\"\\`", "1"},
        {"a='\\x78'", "0"},    {"a='\\170'", "0"},    {"'a b'='\\u00e9'", "2"}, {"\"a b\"=~'.'", "2"},
        {"a=~'(?i)X'", "0"},   {"tag='north'", "23"}, {"tag=~'.*a=.*'", "4"},   {"tag=''", "015"},
        {"a=~'x$\\\\ny'", ""}, {"a='x',a='y'", ""},
    };
    tsdb_db *db = db_with_metrics();
    uint32_t ids[COUNT_OF(names)];
    char filler[TEXT_BYTES];

    (void)state;
    assert_ok(tsdb_intern(db, TSDB_TAG, names, COUNT_OF(names), ids));
    /* First the names are few enough to be read, and then the index is used. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < COUNT_OF(cases); i++) {
            struct selection selection;
            uint64_t group_id;
            assert_ok(resolve(db, (tsdb_selection){.match = cases[i].match}, "none", &selection));
            for (uint32_t id = 0; id < COUNT_OF(names); id++) {
                bool picked = !selection.empty && filter_group(&selection.filter, series_key(id, 0), &group_id);
                if (picked != (strchr(cases[i].picked, (int)('0' + id)) != NULL))
                    fail_msg("%s on %s", cases[i].match, names[id]);
            }
            selection_free(&selection);
        }
        for (int i = 0; i < 58; i++) {
            FORMAT(filler, "{z=\"%d\"}", i);
            tag_add(db, filler);
        }
    }
    assert_ok(tsdb_close(db));
}

static void bad_selections_are_refused_even_when_empty(void **state)
{
    static const struct {
        const char *match, *by, *reason;
    } cases[] = {
        {"host", NULL, "column 5: expected ="},
        {"host=a", NULL, "column 6: expected a string"},
        {"host=='a'", NULL, "column 6"},
        {"a='é' b='c'", NULL, "column 7: expected a comma"},
        {"a='b", NULL, "column 3: this string has no closing"},
        {"a='b\\", NULL, "column 5: unknown escape"},
        {"{a='b'", NULL, "column 7: expected a comma or }"},
        {"{a='b'}x", NULL, "column 8"},
        {"a='b',,", NULL, "column 7: expected a label"},
        {"1a='b'", NULL, "column 1"},
        {"''='b'", NULL, "cannot be empty"},
        {"a=~'\\d'", NULL, "column 5: unknown escape"},
        {"a='\\x00'", NULL, "no character"},
        {"a='\\ud800'", NULL, "no character"},
        {"a='\\xff'", NULL, "not UTF-8"},
        {"a='\xff'", NULL, "column 4: this is not UTF-8"},
        {"a=~'(b'", NULL, "column 4: this is not a regular expression: missing )"},
        {"a=~'b)|(c'", NULL, "not a regular expression"},
        {"a=~`(?=a)`", NULL, "not a regular expression"},
        {NULL, "", "column 1"},
        {NULL, "dc,", "column 4"},
        {NULL, "dc host", "column 4: expected a comma"},
        {NULL, "dc,time", "time cannot be a key"},
        {NULL, "dc, 'dc'", "dc is listed twice"},
        {NULL, "none,tag", "none alone"},
        {NULL, "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q", "up to 16 keys"},
    };
    char many[5 * (TSDB_MATCHERS_MAX + 1) + 1] = "";
    const int64_t early = 1, late = 2;
    tsdb_db *db = db_open((tsdb_options){0});

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(db, (tsdb_selection){.match = cases[i].match}, cases[i].by, cases[i].reason);
    for (size_t i = 0; i + 1 < sizeof many; i++)
        many[i] = "a='',"[i % 5];
    assert_refused(db, (tsdb_selection){.match = many}, NULL, "up to 64 matchers");
    assert_refused(db, (tsdb_selection){.flags = 16}, NULL, "unknown flag");
    assert_refused(db, (tsdb_selection){.flags = TSDB_SELECT_EXACT | TSDB_SELECT_GLOBS}, NULL, "contradicts");
    assert_refused(db, (tsdb_selection){.from = &late, .to = &early}, NULL, "ends before");
    assert_refused(db, (tsdb_selection){.metrics = (const char *[]){"*", NULL}, .metric_count = 2}, NULL, "metric 1");
    selection_free(&(struct selection){0});
    assert_ok(tsdb_close(db));
}

static void any_regex_is_quick_and_only_a_huge_one_is_refused(void **state)
{
    static char name[TSDB_NAME_MAX + 1], list[200000];
    tsdb_db *db = db_with_metrics();

    (void)state;
    tag_add(db, memset(name, 'a', TSDB_NAME_MAX));
    tag_add(db, "h-19999");
    assert_int_equal(tags_picked(db, (tsdb_selection){.match = "tag=~'(a|b)*'"}, NULL), 1);
    assert_int_equal(tags_picked(db, (tsdb_selection){.match = "tag=~'(a|aa)+[bc]'"}, NULL), 0);
    assert_int_equal(tags_picked(db, (tsdb_selection){.match = "tag=~`[\\w-.]+`"}, NULL), 2);
    assert_int_equal(tags_picked(db, (tsdb_selection){.match = "tag=~'([a-z0-9]+-?)+9'"}, NULL), 1);
    assert_refused(db, (tsdb_selection){.match = "tag=~`\\pL{1000}\\pL{1000}\\pL{1000}`"}, NULL, "too large");

    for (const char *separator = "-."; *separator; separator++) {
        size_t length = (size_t)snprintf(list, sizeof list, "tag=~'(");
        for (int i = 0; i < 20000; i++)
            length +=
                (size_t)snprintf(list + length, sizeof list - length, i < 19999 ? "h%c%d|" : "h%c%d)'", *separator, i);
        assert_int_equal(tags_picked(db, (tsdb_selection){.match = list}, NULL), 1);
    }
    assert_ok(tsdb_close(db));
}

static void a_search_gives_its_first_group_or_its_match(void **state)
{
    static const struct {
        const char *pattern;
        size_t offset, length;
    } cases[] = {{"[0-9]+", 3, 2}, {"/(.)(.)", 3, 1}, {"(x)?a", 0, 0}};
    tsdb_regex *regex;
    size_t span[2];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(tsdb_regex_open(cases[i].pattern, strlen(cases[i].pattern), &regex));
        assert_ok(tsdb_regex_search(regex, "a\xff/123", 5, span));
        assert_true(span[0] == cases[i].offset && span[1] == cases[i].length);
        assert_status(tsdb_regex_search(regex, "-", 1, span), TSDB_NOT_FOUND);
        tsdb_regex_close(regex);
    }
}

static void aggregates_group_by_label(void **state)
{
    static const char *const tags[] = {"{dc=\"b\",host=\"1\"}", "{dc=\"a\",host=\"2\"}", "{dc=\"b\",host=\"3\"}",
                                       "plain", "{dc=\"a\",host=\"x\"}"};
    static const struct {
        const char *dc;
        double sum;
    } rows[] = {{"", 8}, {"a", 2}, {"b", 5}};
    const tsdb_selection wanted = {.size = sizeof wanted, .match = "host!='x'"};
    const tsdb_grouping grouping = {.size = sizeof grouping, .aggregates = "sum", .by = "dc,metric"};
    struct reader reader = {.db = db_open((tsdb_options){0})};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        assert_ok(tsdb_append(reader.db, tags[i], "m", 0, 1 << i));
    assert_ok(tsdb_commit(reader.db));
    assert_ok(tsdb_aggregate(reader.db, &wanted, &grouping, &reader.cursor));
    assert_string_equal(tsdb_column_at(reader.cursor, 0)->name, "dc");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_true(reader_next(&reader));
        assert_string_equal(tsdb_column_at(reader.cursor, 0)->texts[reader.row], rows[i].dc);
        assert_true(reader_double(&reader, 2) == rows[i].sum);
    }
    assert_false(reader_next(&reader));
    assert_ok(tsdb_close(reader.db));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        scratch_test(to_a_delete_a_stored_name_is_never_a_glob),
        scratch_test(matchers_read_as_in_prometheus),
        scratch_test(bad_selections_are_refused_even_when_empty),
        scratch_test(any_regex_is_quick_and_only_a_huge_one_is_refused),
        scratch_test(a_search_gives_its_first_group_or_its_match),
        scratch_test(aggregates_group_by_label),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
