/* Globs, matchers and keys: against a plain list of the tags and their labels, and for how few names they read. */
#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "engine/term_index.h"
#include "query/select/glob.h"
#include "query/select/matchers.h"
#include "query/selection.h"
#include "tests/support/oracle.h"

#define TEXT_BYTES 160
#define LABELS 4

static const char *const label_names[LABELS] = {"dc", "host", "os.name", "tag"};
static const char *const metric_names[] = {"mem", "cpu", "disk"};

/* A tag, and the labels that it was made from. */
struct model {
    char name[TEXT_BYTES];
    char values[LABELS][24];
};

#define FORMAT(buffer, ...) assert_true(snprintf(buffer, sizeof(buffer), __VA_ARGS__) < (int)sizeof(buffer))

static void text_add(char *text, const char *more)
{
    size_t length = strlen(text);

    assert_true(length + strlen(more) < TEXT_BYTES);
    memcpy(text + length, more, strlen(more) + 1);
}

static void pieces_add(char *text, const char *const *pieces, size_t count, uint64_t most)
{
    for (uint64_t left = random_below(most + 1); left > 0; left--)
        text_add(text, pieces[random_below(count)]);
}

static uint32_t tag_add(tsdb_db *db, const char *name)
{
    uint32_t id;

    assert_ok(tsdb_intern(db, TSDB_TAG, &name, 1, &id));
    return id;
}

static tsdb_db *db_with_metrics(void)
{
    tsdb_db *db = db_open((tsdb_options){0});
    uint32_t ids[COUNT_OF(metric_names)];

    assert_ok(tsdb_intern(db, TSDB_METRIC, metric_names, COUNT_OF(metric_names), ids));
    return db;
}

static tsdb_status resolve(tsdb_db *db, tsdb_selection wanted, const char *by, struct selection *selection)
{
    struct snapshot snapshot = {0};

    assert_ok(snapshot_open(db, &snapshot));
    tsdb_status status = selection_resolve(&snapshot, &wanted, by, selection);
    snapshot_close(&snapshot);
    return status;
}

static uint32_t tags_picked(tsdb_db *db, tsdb_selection wanted, const char *by)
{
    struct selection selection;

    assert_ok(resolve(db, wanted, by, &selection));
    uint32_t count = selection.empty ? 0 : selection.filter.tags.count;
    selection_free(&selection);
    return count;
}

static void assert_refused(tsdb_db *db, tsdb_selection wanted, const char *by, const char *reason)
{
    struct selection selection;

    assert_status(resolve(db, wanted, by, &selection), TSDB_INVALID);
    assert_error_says(reason);
    selection_free(&selection);
}

static uint64_t names_read(tsdb_db *db)
{
    tsdb_counters counters = {.size = sizeof counters};

    assert_ok(tsdb_get_counters(db, &counters));
    return counters.names_read;
}

/* ---- Globs ------------------------------------------------------------------------------------------------------- */

static bool glob_fits(const char *pattern, const char *name)
{
    struct glob glob;

    assert_ok(glob_compile(pattern, &glob));
    bool fits = glob_matches(&glob, name, strlen(name));
    assert_true(!fits || strncmp(name, glob_prefix(&glob), strlen(glob_prefix(&glob))) == 0);
    glob_free(&glob);
    return fits;
}

static void globs_go_by_code_point_and_forgive_their_syntax(void **state)
{
    static const struct {
        const char *pattern, *fitting, *other;
    } cases[] = {
        {"?g", "µg", "µµg"},    {"*??", "a€", "€"},     {"[α-ω]", "λ", "Λ"},     {"[!€]", "µ", "€"},
        {"[a-z]", "b", "B"},    {"a*b", "a/\n.b", "a"}, {"\\*", "*", "a"},       {"[]a]", "]", "b"},
        {"[^]]", "a", "]"},     {"[a-]", "-", "b"},     {"[a\\-z]", "-", "b"},   {"[\\]]", "]", "\\"},
        {"a[b*", "a[bc", "ab"}, {"*:\\", "E:\\", "E:"}, {"{a,b}", "{a,b}", "a"}, {"*[a]bc", "abbabc", "abcb"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (!glob_fits(cases[i].pattern, cases[i].fitting) || glob_fits(cases[i].pattern, cases[i].other))
            fail_msg("%s", cases[i].pattern);
    }
}

static void globs_agree_with_fnmatch_on_ascii(void **state)
{
    static const char *const pieces[] = {"a", "b", "ab", "*", "*", "?", "[ab]", "[!a]", "[a-c]", "\\*", "\\a", "]"};
    static const char *const letters[] = {"a", "a", "b", "b", "c", "*", "]"};

    (void)state;
    for (unsigned round = test_rounds(50000); round > 0; round--) {
        char pattern[TEXT_BYTES] = "", name[TEXT_BYTES] = "";
        pieces_add(pattern, pieces, COUNT_OF(pieces), 6);
        pieces_add(name, letters, COUNT_OF(letters), 7);
        if (glob_fits(pattern, name) != (fnmatch(pattern, name, 0) == 0))
            fail_msg("%s on %s", pattern, name);
    }
}

/* A matcher that tried every way to split this name would never end. */
static void many_stars_do_not_explode(void **state)
{
    static char name[TSDB_NAME_MAX + 1], pattern[403];

    (void)state;
    memset(name, 'a', TSDB_NAME_MAX);
    for (size_t i = 0; i < 400; i++)
        pattern[i] = "*a*?"[i % 4];
    assert_true(glob_fits(pattern, name));
    pattern[400] = 'b';
    name[0] = 'b';
    assert_false(glob_fits(pattern, name));
}

static void a_stored_name_is_never_a_glob(void **state)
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

/* ---- Matchers ---------------------------------------------------------------------------------------------------- */

static void matchers_read_as_in_prometheus(void **state)
{
    static const char *const names[] = {
        "{a=\"x\"}", "{a=\"x\\ny\",b=\"\\\"\\\\\"}", "{\"a b\"=\"é\",tag=\"north\"}", "north", "{b=\"1\",a=\"x\"}",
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
            uint64_t slot;
            assert_ok(resolve(db, (tsdb_selection){.match = cases[i].match}, "none", &selection));
            for (uint32_t id = 0; id < COUNT_OF(names); id++) {
                bool picked = !selection.empty && filter_slot(&selection.filter, series_key(id, 0), &slot);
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
        {"a=~'(b'", NULL, "column 4: this is not a regular expression: missing closing"},
        {"a=~'b)|(c'", NULL, "not a regular expression"},
        {"a=~`\\C`", NULL, "not a regular expression"},
        {NULL, "", "column 1"},
        {NULL, "dc,", "column 4"},
        {NULL, "dc host", "column 4: expected a comma"},
        {NULL, "dc,time", "time cannot be a key"},
        {NULL, "dc, 'dc'", "dc is listed twice"},
        {NULL, "none,tag", "none alone"},
        {NULL, "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q", "up to 16 keys"},
    };
    char many[5 * (MATCHERS_MAX + 1) + 1] = "";
    const int64_t early = 1, late = 2;
    tsdb_db *db = db_open((tsdb_options){0});

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(db, (tsdb_selection){.match = cases[i].match}, cases[i].by, cases[i].reason);
    for (size_t i = 0; i + 1 < sizeof many; i++)
        many[i] = "a='',"[i % 5];
    assert_refused(db, (tsdb_selection){.match = many}, NULL, "up to 64 matchers");
    assert_refused(db, (tsdb_selection){.flags = 2}, NULL, "unknown flag");
    assert_refused(db, (tsdb_selection){.from = &late, .to = &early}, NULL, "ends before");
    assert_refused(db, (tsdb_selection){.metrics = (const char *[]){"*", NULL}, .metric_count = 2}, NULL, "metric 1");
    selection_free(&(struct selection){0});
    assert_ok(tsdb_close(db));
}

static void a_costly_regex_is_refused_and_a_long_list_is_not(void **state)
{
    static char name[TSDB_NAME_MAX + 1], list[200000] = "tag=~'(";
    tsdb_db *db = db_with_metrics();

    (void)state;
    tag_add(db, memset(name, 'a', TSDB_NAME_MAX));
    tag_add(db, "h19999");
    assert_int_equal(tags_picked(db, (tsdb_selection){.match = "tag=~'(a|b)*'"}, NULL), 1);
    assert_refused(db, (tsdb_selection){.match = "tag=~'(a|aa)+[bc]'"}, NULL,
                   "matcher on tag: the regular expression is too");

    size_t length = strlen(list);
    for (int i = 0; i < 20000; i++)
        length += (size_t)snprintf(list + length, sizeof list - length, i < 19999 ? "h%d|" : "h%d)'", i);
    assert_int_equal(tags_picked(db, (tsdb_selection){.match = list}, NULL), 1);
    assert_ok(tsdb_close(db));
}

static void needles_never_change_what_a_regex_matches(void **state)
{
    static const char *const pieces[] = {
        "a",        "a",  "b", "é", "|", "|", "(",   ")",  "(?:", "(?i)", "*",   "?",   "+",     "{0}",          "{",
        ".",        ".*", "^", "$", "[", "]", "[|]", "\\", "\\|", "\\.",  "\\Q", "\\E", "(?#|)", "[[:alpha:]|]", "\\c",
        "(*ACCEPT)"};
    static const char *const values[] = {"",   "a", "b",  "A",   "é",  "aa", "ab", "ba",  "aé", "|",
                                         "a|", ".", "a.", "a\n", "a{", "]",  "$",  "aab", "|a", "("};

    (void)state;
    for (unsigned round = test_rounds(60000); round > 0; round--) {
        char pattern[TEXT_BYTES] = "";
        bool grouped = random_below(4) == 0, expected;
        struct needles needles;
        struct regex *regex;

        text_add(pattern, grouped ? "(" : "");
        pieces_add(pattern, pieces, COUNT_OF(pieces), 6);
        text_add(pattern, grouped ? ")" : "");
        assert_ok(needles_of_regex(pattern, &needles));
        bool valid = regex_compile(pattern, &regex) == TSDB_OK;
        if (needles.certain && !valid)
            fail_msg("%s is invalid", pattern);
        for (size_t i = 0; valid && i < COUNT_OF(values); i++) {
            assert_ok(regex_matches(regex, values[i], &expected));
            if (needles_cover(&needles, values[i]) ? needles.certain && !expected : expected)
                fail_msg("%s on %s", pattern, values[i]);
        }
        regex_free(regex);
        needles_free(&needles);
    }
}

/* ---- Random selections ------------------------------------------------------------------------------------------- */

static void model_make(struct model *model)
{
    *model = (struct model){0};
    if (random_below(8) == 0) {
        FORMAT(model->name, "h%u", (unsigned)random_below(5000));
        FORMAT(model->values[3], "%s", model->name);
        return;
    }

    static const int spreads[LABELS] = {3, 700, 12, 20};
    text_add(model->name, "{");
    for (int i = 0; i < LABELS; i++) {
        char label[TEXT_BYTES];
        if (random_below(i == 3 ? 2 : 6) == 0)
            continue;
        FORMAT(model->values[i], "h%u", (unsigned)random_below((uint64_t)spreads[i]));
        FORMAT(label, i == 2 ? "%s\"%s\"=\"%s\"" : "%s%s=\"%s\"", model->name[1] ? "," : "", label_names[i],
               model->values[i]);
        text_add(model->name, label);
    }
    text_add(model->name, "}");
}

/* Interns some more tags in one call, and returns how many there are. */
static uint32_t models_grow(tsdb_db *db, struct model *models, uint32_t count, size_t more)
{
    const char **names = calloc(more, sizeof *names);
    uint32_t *ids = calloc(more, sizeof *ids), first = count;

    for (size_t i = 0; i < more; i++) {
        model_make(&models[first + i]);
        names[i] = models[first + i].name;
    }
    assert_ok(tsdb_intern(db, TSDB_TAG, names, more, ids));
    for (size_t i = 0; i < more; i++) {
        if (ids[i] == count)
            models[count++] = models[first + i];
    }
    free(ids);
    free(names);
    return count;
}

/* Makes up matchers, and clears the flags of the tags that fail them. */
static void matchers_make(const struct model *models, uint32_t count, bool *wanted, char *match)
{
    static const char *const texts[] = {"", "h1", "h2", "h11", "h345", "x"};
    static const char *const regexes[] = {"",    ".*",  ".+",  "h1.*",   "h1|h2|h33", "(h1|h2.*)",
                                          "h1|", ".*1", "h1?", "h.[05]", "h34[0-9]",  "(h1.)?"};

    for (uint64_t left = random_below(4); left > 0; left--) {
        size_t label = random_below(LABELS);
        bool is_regex = random_below(2), negated = random_below(3) == 0, fits;
        const char *text = is_regex ? RANDOM_OF(regexes) : RANDOM_OF(texts);
        char matcher[TEXT_BYTES];
        struct regex *regex;

        FORMAT(matcher, "'%s'%s'%s',", label_names[label],
               is_regex  ? negated ? "!~" : "=~"
               : negated ? "!="
                         : "=",
               text);
        text_add(match, matcher);
        assert_ok(regex_compile(text, &regex));
        for (uint32_t id = 0; id < count; id++) {
            assert_ok(regex_matches(regex, models[id].values[label], &fits));
            wanted[id] &= fits != negated;
        }
        regex_free(regex);
    }
}

static void keys_make(char *by)
{
    const char *keys[] = {"tag", "metric", "dc", "host", "os.name", "absent"};

    keys[0] = random_below(4) ? keys[0] : "'tag'";
    for (size_t i = 0, count = random_below(5); i < count; i++) {
        size_t pick = i + random_below(COUNT_OF(keys) - i);
        text_add(by, i > 0 ? "," : "");
        text_add(by, keys[pick]);
        keys[pick] = keys[i];
    }
    text_add(by, *by ? "" : "none");
}

struct row {
    uint64_t slot;
    char keys[TEXT_BYTES]; /* joined by a byte that sorts below any other */
};

static void row_check(const struct selection *selection, const struct model *models, uint64_t series, struct row *row)
{
    const struct model *model = &models[series_tag(series)];

    row->keys[0] = '\0';
    for (unsigned key = 0; key < selection->key_count; key++) {
        const char *expected = "", *text;
        uint32_t id;
        if (selection_key_type(selection, key) == TSDB_TYPE_LABEL) {
            for (size_t label = 0; label < LABELS; label++)
                expected =
                    strcmp(selection_key_name(selection, key), label_names[label]) ? expected : model->values[label];
            selection_unfold_labels(selection, key, &row->slot, 1, &text);
            assert_string_equal(text, expected);
        } else {
            bool is_tag = selection_key_type(selection, key) == TSDB_TYPE_TAG;
            selection_unfold_ids(selection, key, &row->slot, 1, &id);
            assert_int_equal(id, is_tag ? series_tag(series) : series_metric(series));
            expected = is_tag ? model->name : metric_names[id];
        }
        text_add(row->keys, expected);
        text_add(row->keys, "\x01");
    }
}

static int by_slot(const void *left, const void *right)
{
    uint64_t a = ((const struct row *)left)->slot, b = ((const struct row *)right)->slot;
    return (a > b) - (a < b);
}

static void selection_check(const struct selection *selection, const struct model *models, uint32_t count,
                            const bool *wanted, const char *metric)
{
    struct row *rows = calloc(count * COUNT_OF(metric_names) + 1, sizeof *rows), *row = rows;

    for (uint32_t tag = 0; tag < count; tag++) {
        for (uint32_t id = 0; id < COUNT_OF(metric_names); id++) {
            bool picked = !selection->empty && filter_slot(&selection->filter, series_key(tag, id), &row->slot);
            assert_int_equal(picked, wanted[tag] && fnmatch(metric, metric_names[id], 0) == 0);
            if (picked)
                row_check(selection, models, series_key(tag, id), row++);
        }
    }
    assert_int_equal(selection->empty, row == rows);
    qsort(rows, (size_t)(row - rows), sizeof *rows, by_slot);
    for (const struct row *next = rows + 1; next < row; next++) {
        int order = strcmp(next[-1].keys, next->keys);
        assert_true(next[-1].slot == next->slot ? order == 0 : order < 0);
    }
    free(rows);
}

static void random_selection_check(struct snapshot *snapshot, const struct model *models, uint32_t count)
{
    static const char *const globs[] = {"*", "h1*", "{dc=\"h1\",host=\"h2*", "*\"h3?\"*", "*[05]", "{*", "x*"};
    static const char *const metric_globs[] = {"*", "cpu", "???"};
    const char *tags[3], *metric = RANDOM_OF(metric_globs);
    char match[TEXT_BYTES] = "", by[TEXT_BYTES] = "";
    const tsdb_selection asked = {.tags = tags,
                                  .tag_count = random_below(2) * random_below(4),
                                  .metrics = &metric,
                                  .metric_count = 1,
                                  .match = match};
    bool *wanted = calloc(count + 1, sizeof *wanted);
    struct selection selection;

    memset(wanted, asked.tag_count == 0, count);
    for (size_t i = 0; i < asked.tag_count; i++) {
        tags[i] = random_below(2) ? RANDOM_OF(globs) : models[random_below(count)].name;
        for (uint32_t id = 0; id < count; id++)
            wanted[id] |= fnmatch(tags[i], models[id].name, 0) == 0;
    }
    matchers_make(models, count, wanted, match);
    keys_make(by);
    assert_ok(selection_resolve(snapshot, &asked, by, &selection));
    memset(match, 0, sizeof match);
    memset(by, 0, sizeof by);
    selection_check(&selection, models, count, wanted, metric);
    selection_free(&selection);
    free(wanted);
}

static void selections_agree_with_a_list_as_it_grows(void **state)
{
    enum { STEPS = 30, MOST_AT_ONCE = 600 };
    struct model *models = calloc((size_t)STEPS * MOST_AT_ONCE, sizeof *models);
    tsdb_db *db = db_with_metrics();
    uint32_t count = models_grow(db, models, 0, 1);

    (void)state;
    for (unsigned step = 1; step < STEPS; step++) {
        struct snapshot before = {0}, after = {0};
        uint32_t earlier = count;

        assert_ok(snapshot_open(db, &before));
        count = models_grow(db, models, count, 1 + random_below(step < 4 || step % 2 ? 4 : MOST_AT_ONCE));
        assert_ok(snapshot_open(db, &after));
        for (unsigned round = test_rounds(12); round > 0; round--) {
            bool old = random_below(4) == 0;
            random_selection_check(old ? &before : &after, models, old ? earlier : count);
        }
        snapshot_close(&after);
        snapshot_close(&before);
    }
    assert_ok(tsdb_close(db));
    free(models);
}

/* ---- Many names, and long ones ----------------------------------------------------------------------------------- */

#define FLEET (SPAN_MAX_NAMES + 30000)

static void fleet_write(void)
{
    char(*texts)[64] = calloc(FLEET, sizeof *texts);
    const char **names = calloc(FLEET, sizeof *names);
    uint32_t *ids = calloc(FLEET, sizeof *ids);
    tsdb_db *db = db_with_metrics();

    for (uint32_t i = 0; i < FLEET; i++) {
        uint32_t host = i * 7919 % FLEET;
        FORMAT(texts[i], "{dc=\"d%u\",host=\"web%05u\",job=\"node\"}", host % 4, host);
        names[i] = texts[i];
    }
    assert_ok(tsdb_intern(db, TSDB_TAG, names, FLEET, ids));
    assert_ok(tsdb_close(db));
    free(ids);
    free(names);
    free(texts);
}

static void a_fresh_handle_reads_few_of_many_names(void **state)
{
    static const struct {
        const char *tag, *match, *by;
        uint32_t picked;
    } cases[] = {
        {"{dc=\"d1\",host=\"web00001\",job=\"node\"}", NULL, NULL, 1},
        {"nothing", NULL, NULL, 0},
        {"{dc=\"d0\",host=\"web123*", NULL, NULL, 25},
        {"{dc=\"d0\",host=\"web123*", "host=~'.*0'", "host", 5},
        {NULL, "host='web54321'", NULL, 1},
        {NULL, "job='node',dc='d1',host='web54321'", "dc,metric,host", 1},
        {NULL, "host!~'.*[1-9]',host=~'web543..',dc!='d1',rack=''", NULL, 10},
        {NULL, "host=~'^(web00001|web44444|web9000.)$'", NULL, 12},
        {NULL, "host=~'.*7',rack='r1'", NULL, 0},
        {NULL, "tag='north'", NULL, 0},
        {NULL, "dc=~'.*[12]',host=~'.*'", "dc", FLEET / 2},
        {NULL, NULL, "job,dc", FLEET},
    };

    (void)state;
    fleet_write();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tsdb_db *db = db_open((tsdb_options){.flags = TSDB_OPEN_READ_ONLY});
        const tsdb_selection wanted = {
            .tags = &cases[i].tag, .tag_count = cases[i].tag != NULL, .match = cases[i].match};
        assert_int_equal(tags_picked(db, wanted, cases[i].by), cases[i].picked);
        assert_in_range(names_read(db), cases[i].picked > 0, FLEET / 10);
        assert_ok(tsdb_close(db));
    }
}

static void all_names_are_ranked_once(void **state)
{
    const char *previous = "", *name;
    uint32_t *ids = calloc(FLEET + 2, sizeof *ids);
    size_t count;

    (void)state;
    fleet_write();
    tsdb_db *db = db_open((tsdb_options){0});
    assert_int_equal(tags_picked(db, (tsdb_selection){0}, NULL), FLEET);
    uint64_t first = names_read(db);
    assert_in_range(first, FLEET, FLEET + FLEET / 10);
    assert_int_equal(tags_picked(db, (tsdb_selection){0}, NULL), FLEET);
    assert_int_equal(names_read(db), first);

    tag_add(db, "{dc=\"d2\"}");
    tag_add(db, "a");
    assert_ok(tsdb_find(db, TSDB_TAG, "*", ids, FLEET + 2, &count));
    assert_in_range(names_read(db) - first, 1, 500);
    assert_int_equal(count, FLEET + 2);
    for (size_t i = 0; i < count; i++, previous = name) {
        assert_ok(tsdb_name(db, TSDB_TAG, ids[i], &name));
        assert_true(strcmp(previous, name) < 0);
    }
    assert_ok(tsdb_close(db));
    free(ids);
}

static void names_that_differ_only_at_their_end_are_told_apart(void **state)
{
    enum { NAMES = 1024, SHARED = TSDB_NAME_MAX - 10 };
    static char shared[SHARED + 1], texts[NAMES][TSDB_NAME_MAX + 1], pattern[TSDB_NAME_MAX + 16];
    const char *names[NAMES], *glob = pattern;
    uint32_t ids[NAMES];
    tsdb_db *db = db_with_metrics();

    (void)state;
    memset(shared, 'x', SHARED);
    for (int i = 0; i < NAMES; i++) {
        FORMAT(texts[i], "{a=\"%s%04d\"}", shared, i * 77 % NAMES);
        names[i] = texts[i];
    }
    assert_ok(tsdb_intern(db, TSDB_TAG, names, NAMES, ids));
    FORMAT(pattern, "{a=\"%s012*", shared);
    assert_int_equal(tags_picked(db, (tsdb_selection){.tags = &glob, .tag_count = 1}, NULL), 10);
    FORMAT(pattern, "a='%s0512'", shared);
    assert_int_equal(tags_picked(db, (tsdb_selection){.match = pattern}, "a"), 1);
    FORMAT(pattern, "a!~'%s10.*'", shared);
    assert_int_equal(tags_picked(db, (tsdb_selection){.match = pattern}, "a"), 1000);
    FORMAT(pattern, "a='%s0123456789'", shared);
    assert_int_equal(tags_picked(db, (tsdb_selection){.match = pattern}, NULL), 0);
    assert_ok(tsdb_close(db));
}

/* ---- Through the public calls ------------------------------------------------------------------------------------ */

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

/* Adds names and lists them. Returns the handle if every list was in order. */
static void *names_add_and_list(void *db)
{
    enum { ROUNDS = 40, ROOM = 256 };
    bool right = true;

    for (int round = 0; right && round < ROUNDS; round++) {
        char text[TEXT_BYTES];
        const char *name = text, *previous = "";
        uint32_t ids[ROOM];
        size_t count = 0;

        (void)snprintf(text, sizeof text, "%d %p", round * 7 % ROUNDS, (void *)text);
        right = tsdb_intern(db, TSDB_TAG, &name, 1, ids) == TSDB_OK &&
                tsdb_find(db, TSDB_TAG, "*", ids, ROOM, &count) == TSDB_OK && count > (size_t)round;
        for (size_t i = 0; right && i < count; i++, previous = name)
            right = tsdb_name(db, TSDB_TAG, ids[i], &name) == TSDB_OK && strcmp(previous, name) < 0;
    }
    return right ? db : NULL;
}

static void threads_share_rankings_while_names_arrive(void **state)
{
    tsdb_db *db = db_open((tsdb_options){0});
    pthread_t threads[4];
    void *results[COUNT_OF(threads)];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, names_add_and_list, db), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_join(threads[i], &results[i]), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_non_null(results[i]);
    assert_ok(tsdb_close(db));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        scratch_test(globs_go_by_code_point_and_forgive_their_syntax),
        scratch_test(globs_agree_with_fnmatch_on_ascii),
        scratch_test(many_stars_do_not_explode),
        scratch_test(a_stored_name_is_never_a_glob),
        scratch_test(matchers_read_as_in_prometheus),
        scratch_test(bad_selections_are_refused_even_when_empty),
        scratch_test(a_costly_regex_is_refused_and_a_long_list_is_not),
        scratch_test(needles_never_change_what_a_regex_matches),
        scratch_test(selections_agree_with_a_list_as_it_grows),
        scratch_test(a_fresh_handle_reads_few_of_many_names),
        scratch_test(all_names_are_ranked_once),
        scratch_test(names_that_differ_only_at_their_end_are_told_apart),
        scratch_test(aggregates_group_by_label),
        scratch_test(threads_share_rankings_while_names_arrive),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
