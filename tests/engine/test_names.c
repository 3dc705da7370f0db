/* Interning, and what counts as a name. */
#include <string.h>

#include "engine/database.h"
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
    assert_ok(store_begin(db->store, ACCESS_WRITE, &transaction));
    assert_ok(store_put(&transaction, TABLE_NAME_HASHES, name_hash("second", 6) >> 2,
                        (struct bytes){(uint8_t *)&id, sizeof id}));
    assert_ok(store_commit(&transaction));
    assert_ok(tsdb_intern(db, TSDB_TAG, (const char *[]){"second"}, 1, &id));
    assert_named(db, TSDB_TAG, 0, "first");
    assert_named(db, TSDB_TAG, 1, "second");
    assert_ok(tsdb_close(db));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(ids_are_dense_durable_and_apart_for_each_kind),
        scratch_test(the_longest_names_differ_by_their_last_byte),
        scratch_test(a_name_must_be_utf8),
        scratch_test(names_with_one_hash_stay_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
