/* Interning, what counts as a name or a label set, and the index of names. */
#include <stdio.h>
#include <string.h>

#include "engine/api/database.h"
#include "engine/index/inverted_index.h"
#include "engine/index/labels.h"
#include "engine/index/name_changes.h"
#include "tests/support/oracle.h"

static void assert_named(tsdb_db *db, tsdb_kind kind, uint32_t id, const char *expected)
{
    const char *name;
    uint32_t found;

    assert_ok(tsdb_name(db, kind, id, &name));
    assert_string_equal(name, expected);
    assert_ok(tsdb_lookup(db, kind, expected, &found));
    assert_int_equal(found, id);
}

static void ids_are_dense_durable_and_apart_for_each_kind(void **state)
{
    const char *names[] = {"b", "a", "b", "E:\\"}, *name;
    uint32_t ids[4];
    tsdb_db *db = db_open((tsdb_options){0}), *other = db_open((tsdb_options){0});

    (void)state;
    assert_ok(tsdb_intern(db, TSDB_TAG, names, 4, ids));
    assert_memory_equal(ids, ((uint32_t[]){0, 1, 0, 2}), sizeof ids);
    assert_ok(tsdb_intern(other, TSDB_METRIC, names + 1, 1, ids));
    assert_ok(tsdb_close(other));
    assert_ok(tsdb_close(db));

    db = db_open((tsdb_options){.flags = TSDB_OPEN_READ_ONLY});
    assert_named(db, TSDB_TAG, 2, "E:\\");
    assert_named(db, TSDB_METRIC, 0, "a");
    assert_status(tsdb_name(db, TSDB_METRIC, 1, &name), TSDB_NOT_FOUND);
    assert_status(tsdb_lookup(db, TSDB_METRIC, "b", ids), TSDB_NOT_FOUND);
    assert_status(tsdb_intern(db, TSDB_TAG, names, 1, ids), TSDB_READ_ONLY);
    assert_series_match(db, &(struct oracle){0}, NULL);
    assert_ok(tsdb_close(db));
}

static void the_longest_names_differ_by_their_last_byte(void **state)
{
    static char names[2][TSDB_NAME_MAX + 2];
    struct oracle oracle = {0};
    tsdb_db *db = db_open((tsdb_options){0});

    (void)state;
    for (int i = 0; i < 2; i++) {
        memset(names[i], 'x', TSDB_NAME_MAX);
        names[i][TSDB_NAME_MAX - 1] = (char)('b' - i);
        both_append(db, &oracle, names[i], names[i], 0, i);
    }
    assert_ok(tsdb_commit(db));
    assert_read_matches(db, &oracle, NULL);
    names[0][TSDB_NAME_MAX] = 'x';
    assert_status(tsdb_append(db, names[0], "m", 0, 0), TSDB_INVALID);
    assert_error_says("16384");
    assert_ok(tsdb_close(db));
    oracle_free(&oracle);
}

static void a_name_must_be_utf8(void **state)
{
    static const char *const refused[] = {NULL,   "",         "\xff",         "a\x80",
                                          "\xc3", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80"};
    tsdb_db *db = db_open((tsdb_options){0});
    uint32_t id;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_status(tsdb_append(db, "t", refused[i], 0, 0), TSDB_INVALID);
        assert_status(tsdb_intern(db, TSDB_TAG, &refused[i], 1, &id), TSDB_INVALID);
    }
    assert_ok(
        tsdb_intern(db, TSDB_TAG, (const char *[]){"\xc2\xb5g/m\xc2\xb3 \xe2\x82\xac \xf0\x9f\x8c\xa7\n"}, 1, &id));
    assert_int_equal(id, 0);
    assert_ok(tsdb_close(db));
}

static void names_with_one_hash_stay_apart(void **state)
{
    tsdb_db *db = db_open((tsdb_options){0});
    struct transaction transaction;
    uint32_t id;

    (void)state;
    assert_ok(tsdb_intern(db, TSDB_TAG, (const char *[]){"first"}, 1, &id));
    assert_ok(store_begin(db->core.store, ACCESS_WRITE, &transaction));
    assert_ok(store_put(&transaction, TABLE_NAME_HASHES, XXH3_64bits("second", 6) >> 2,
                        (struct bytes){(uint8_t *)&id, sizeof id}));
    assert_ok(store_commit(&transaction));
    assert_ok(tsdb_intern(db, TSDB_TAG, (const char *[]){"second"}, 1, &id));
    assert_named(db, TSDB_TAG, 0, "first");
    assert_named(db, TSDB_TAG, 1, "second");
    assert_ok(tsdb_close(db));
}

static void only_canonical_text_is_a_label_set(void **state)
{
    static const struct {
        const char *tag, *label, *value;
    } sets[] = {
        {"{}", "tag", ""},
        {"{B=\"1\",_=\"2\",a=\"3\",a0=\"4\"}", "a", "3"},
        {"{a=\"\\\\\\\"\\n\t,}\"}", "a", "\\\"\n\t,}"},
        {"{a=\"1\",\"a.b\"=\"2\",b=\"3\"}", "a.b", "2"},
        {"{\"1\\\"\"=\"é\"}", "1\"", "é"},
    };
    static const char *const plain[] = {
        "north",
        "{",
        "{a}",
        "{a=1}",
        "{a=\"\"}",
        "{a=\"1\",}",
        "{a=\"1\"} ",
        "{a=\"1\"",
        "{ a=\"1\"}",
        "{a='1'}",
        "{a=\"\\t\"}",
        "{a=\"\n\"}",
        "{\"a\"=\"1\"}",
        "{1a=\"1\"}",
        "{\"\"=\"1\"}",
        "m{a=\"1\"}",
        "{a=\"\\",
        "{b=\"1\",a=\"2\"}",
        "{a=\"1\",a=\"2\"}",
        "{a=\"1\"b=\"2\"}",
    };
    struct labels labels;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        labels_parse((struct bytes){(const uint8_t *)sets[i].tag, strlen(sets[i].tag)}, &labels);
        assert_true(labels.is_set);
        assert_string_equal(labels_value(&labels, sets[i].label), sets[i].value);
    }
    for (size_t i = 0; i < COUNT_OF(plain); i++) {
        labels_parse((struct bytes){(const uint8_t *)plain[i], strlen(plain[i])}, &labels);
        assert_int_equal(labels.count, 1);
        assert_string_equal(labels_value(&labels, "tag"), plain[i]);
    }
}

static void label_sets_are_built_split_and_normalized(void **state)
{
    static const char *const cases[][2] = {
        {"{b=\"1\", a=\"2\"}", "{a=\"2\",b=\"1\"}"},
        {"{\"a\"='\"\\t\n',}", "{a=\"\\\"\t\\n\"}"},
        {"{a=\"\"}", "{}"},
        {"{ 'a.b'=`\\` }", "{\"a.b\"=\"\\\\\"}"},
        {"{tag='{ }'}", "{tag=\"{ }\"}"},
        {"north", "north"},
        {"{a=1}", "{a=1}"},
        {"{a='1',a='2'}", "{a='1',a='2'}"},
        {"{a='',b='',c='',d", "{a='',b='',c='',d"},
        {"{,}", "{,}"},
    };
    char tag[64];
    tsdb_label *labels;
    size_t count;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(tsdb_tag_normalize(cases[i][0], tag, sizeof tag));
        assert_string_equal(tag, cases[i][1]);
        assert_ok(tsdb_tag_split(cases[i][0], &labels, &count));
        assert_ok(tsdb_tag_build(labels, count, tag, strlen(cases[i][1]) + 1));
        assert_string_equal(tag, cases[i][1]);
        assert_status(tsdb_tag_build(labels, count, tag, strlen(cases[i][1])), TSDB_TOO_SMALL);
        tsdb_labels_free(labels);
    }
    assert_ok(tsdb_tag_split("{b='\\n',a='x'}", &labels, &count));
    assert_true(count == 2 && strcmp(labels[0].name, "a") == 0 && strcmp(labels[1].value, "\n") == 0);
    tsdb_labels_free(labels);
    assert_status(tsdb_tag_build((tsdb_label[]){{"a", "1"}, {"a", ""}}, 2, tag, sizeof tag), TSDB_INVALID);
    assert_status(tsdb_tag_build((tsdb_label[]){{"", "1"}}, 1, tag, sizeof tag), TSDB_INVALID);
    assert_status(tsdb_tag_build((tsdb_label[]){{"a", "\xff"}}, 1, tag, sizeof tag), TSDB_INVALID);
}

static void spellings_share_an_id_and_must_fit_in_canonical_form(void **state)
{
    static char growing[TSDB_NAME_MAX] = "{a='";
    tsdb_db *db = db_open((tsdb_options){0});
    tsdb_load *load;
    uint32_t ids[3];

    (void)state;
    assert_ok(tsdb_intern(db, TSDB_TAG, (const char *[]){"{b='1',a='2'}", "{a='2', b='1'}"}, 2, ids));
    assert_ok(tsdb_lookup(db, TSDB_TAG, "{ b=\"1\",a=\"2\"}", &ids[2]));
    assert_memory_equal(ids, ((uint32_t[]){0, 0, 0}), sizeof ids);
    assert_named(db, TSDB_TAG, 0, "{a=\"2\",b=\"1\"}");
    assert_ok(tsdb_intern(db, TSDB_METRIC, (const char *[]){"{b='1',a='2'}"}, 1, ids));
    assert_named(db, TSDB_METRIC, 0, "{b='1',a='2'}");

    memcpy((char *)memset(growing + 4, '"', TSDB_NAME_MAX / 2) + TSDB_NAME_MAX / 2, "'}", 3);
    assert_ok(tsdb_load_begin(db, &load));
    assert_status(tsdb_load_intern(load, TSDB_TAG, growing, ids), TSDB_INVALID);
    assert_status(tsdb_intern(db, TSDB_TAG, (const char *[]){growing}, 1, ids), TSDB_INVALID);
    assert_error_says("16384");
    tsdb_load_close(load);
    assert_ok(tsdb_close(db));
}

/* Stores the first tag as it is, which format 1 allows and no call does. */
static void first_tag_plant(tsdb_db *db, const char *tag)
{
    assert_ok(names_append(db->core.store, TSDB_TAG, &tag, 1));
}

static void a_database_that_stores_two_spellings_keeps_both(void **state)
{
    static const char *const tags[] = {"{b=\"1\",a=\"2\"}", "{a=\"2\",b=\"1\"}"};
    struct oracle oracle = {0};
    tsdb_db *db = db_open((tsdb_options){0});

    (void)state;
    first_tag_plant(db, tags[0]);
    for (uint32_t i = 0; i < 2; i++) {
        both_append(db, &oracle, tags[i], "m", 0, i);
        assert_ok(tsdb_commit(db));
        assert_named(db, TSDB_TAG, i, tags[i]);
        assert_read_matches(db, &oracle, &(tsdb_selection){sizeof(tsdb_selection), &tags[i], .tag_count = 1});
    }
    assert_read_matches(db, &oracle, NULL);
    assert_ok(tsdb_close(db));
    assert_ok(tsdb_check("db", NULL));
    oracle_free(&oracle);
}

#define HOSTS 1500

static tsdb_db *db_with_hosts(size_t most_at_once)
{
    static char texts[HOSTS][40];
    const char *names[HOSTS];
    uint32_t ids[HOSTS];
    tsdb_db *db = db_open((tsdb_options){0});

    for (int i = 0; i < HOSTS; i++) {
        (void)snprintf(texts[i], sizeof texts[i], "{dc=\"%d\",host=\"%d\"}", i % 3, i * 77 % HOSTS);
        names[i] = texts[i];
    }
    for (size_t done = 0, share; done < HOSTS; done += share) {
        share = most_at_once < HOSTS ? 1 + random_below(MIN(most_at_once, HOSTS - done)) : HOSTS;
        assert_ok(tsdb_intern(db, TSDB_TAG, names + done, share, ids));
    }
    return db;
}

static uint64_t index_digest(tsdb_db *db)
{
    struct transaction transaction;
    struct bytes record;
    uint64_t digest = 0;

    assert_ok(store_begin(db->core.store, ACCESS_READ, &transaction));
    for (uint64_t key = 0; store_get_from(&transaction, TABLE_NAME_INDEX, &key, &record) == STORE_OK; key++)
        digest = digest * 31 + key + XXH3_64bits((const char *)record.data, record.size);
    store_abort(&transaction);
    assert_ok(tsdb_close(db));
    tree_remove("db");
    return digest;
}

static void the_index_is_the_same_however_names_arrive(void **state)
{
    uint64_t at_once = index_digest(db_with_hosts(HOSTS));

    (void)state;
    assert_int_not_equal(at_once, 0);
    assert_int_equal(index_digest(db_with_hosts(40)), at_once);
    assert_int_equal(index_digest(db_with_hosts(700)), at_once);
}

/* The records have valid checksums, so only the reader's own checks stand in their way. */
static void a_malformed_index_is_damage(void **state)
{
#define RECORD(text)                                                                                                   \
    {                                                                                                                  \
        (const uint8_t *)(text), sizeof(text) - 1                                                                      \
    }
    static const struct {
        uint32_t number;
        struct bytes record;
    } cases[] = {
        {0, RECORD("\2\0\0\0\1\0\0")},              /* a short header */
        {0, RECORD("\3\0\0\0\1\0\0\0")},            /* of another span */
        {0, RECORD("\2\0\0\0\2\0\0\0")},            /* with a block too many */
        {1, RECORD("")},                            /* no terms */
        {1, RECORD("\1\1a\1\0\0\1b\1\1")},          /* a first term that shares a byte */
        {1, RECORD("\0\1a\1\0\0\7b\1\1")},          /* a term beyond the block */
        {1, RECORD("\0\1a\1\0\0\1b\1\2")},          /* an id beyond the span */
        {1, RECORD("\0\1a\1\0\0\1b\1\0")},          /* an id twice */
        {1, RECORD("\0\1a\1\0")},                   /* a name too few */
        {1, RECORD("\0\1a\1\0\0\1b\1\1\0\1c\1\1")}, /* a name too many */
    };
    struct transaction transaction;
    uint32_t ids[2];
    size_t count;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tsdb_db *db = db_open((tsdb_options){0});
        assert_ok(tsdb_intern(db, TSDB_TAG, (const char *[]){"a", "b"}, 2, ids));
        assert_ok(store_begin(db->core.store, ACCESS_WRITE, &transaction));
        assert_ok(store_put(&transaction, TABLE_NAME_INDEX, id_range_key(TSDB_TAG, id_range_at(0, 2), cases[i].number),
                            cases[i].record));
        assert_ok(store_commit(&transaction));
        assert_status(tsdb_find(db, TSDB_TAG, "*", ids, 2, &count), TSDB_DAMAGED);
        assert_ok(tsdb_close(db));
        tree_remove("db");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(ids_are_dense_durable_and_apart_for_each_kind),
        scratch_test(the_longest_names_differ_by_their_last_byte),
        scratch_test(a_name_must_be_utf8),
        scratch_test(names_with_one_hash_stay_apart),
        scratch_test(only_canonical_text_is_a_label_set),
        scratch_test(label_sets_are_built_split_and_normalized),
        scratch_test(spellings_share_an_id_and_must_fit_in_canonical_form),
        scratch_test(a_database_that_stores_two_spellings_keeps_both),
        scratch_test(the_index_is_the_same_however_names_arrive),
        scratch_test(a_malformed_index_is_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
