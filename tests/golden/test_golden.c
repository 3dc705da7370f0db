/* What each format stored reads the same in this build, and what a later format stores is left alone. */
#include "tests/golden/contents.h"
#include "tests/golden/files.h"
#include "tests/support/fixture.h"
#include "tests/support/schemes.h"

static void chunks_decode_as_they_did(const char *name, unsigned expected_schemes)
{
    static struct vector vectors[CHUNK_MAX_VECTORS];
    struct file file = golden_read(name);
    struct golden_entry entry;
    unsigned schemes = 0;
    bool mixed = false, shared_times = false, shared_dictionary = false;

    for (size_t at = 0; at < file.size; at += sizeof entry + entry.bytes) {
        struct chunk chunk = {.bytes = file.bytes + at + sizeof entry};

        memcpy(&entry, file.bytes + at, sizeof entry);
        assert_ok(chunk_read(chunk.bytes, entry.bytes, vectors, &chunk.summary));
        assert_int_equal(golden_digest(chunk), entry.digest);
        for (uint32_t i = 0; i < chunk.summary.vectors; i++) {
            schemes |= schemes_of(chunk.bytes, &vectors[i]);
            mixed |= vector_is_mixed(&vectors[i]);
            shared_times |= i > 0 && vectors[i].times_at == vectors[0].times_at;
            shared_dictionary |=
                i > 0 && vectors[i].dictionary_at && vectors[i].dictionary_at == vectors[0].dictionary_at;
        }
    }
    assert_int_equal(schemes, expected_schemes);
    assert_true(mixed && shared_times && shared_dictionary);
    free(file.bytes);
}

static void chunks_of_every_scheme_decode_as_they_did(void **state)
{
    (void)state;
    chunks_decode_as_they_did("format-1/chunks.bin", FORMAT_1_SCHEMES);
    chunks_decode_as_they_did("format-2/chunks.bin", EVERY_SCHEME);
}

static void history_is_there(void)
{
    int64_t retention = 0;
    size_t count = 0;

    assert_read_matches(db, &oracle, NULL);
    assert_series_match(db, &oracle, NULL);
    assert_aggregates_match(db, &oracle, &(tsdb_selection){sizeof(tsdb_selection), .value = ">=5,<20"}, "tag", 0);
    assert_grouping_matches(db, &oracle, NULL, (tsdb_grouping){.aggregates = "count,min,max,last", .by = "dc"});
    assert_ok(tsdb_find(db, TSDB_METRIC, "temp*", NULL, 0, &count));
    assert_int_equal(count, 1);
    assert_ok(tsdb_get_retention(db, "requests", &retention));
    assert_int_equal(retention, GOLDEN_RETENTION);
}

static void format_1_opens_whole_and_takes_more(void **state)
{
    struct file file = golden_install("format-1/data.mdb");

    (void)state;
    assert_ok(tsdb_check("db", NULL));
    golden_history(NULL, &oracle);
    database_reopen((tsdb_options){.flags = TSDB_OPEN_READ_ONLY});
    history_is_there();
    database_reopen((tsdb_options){.flags = TSDB_OPEN_NO_UPKEEP});
    history_is_there();
    struct file read = file_load("db/data.mdb");
    assert_int_equal(read.size, file.size);
    assert_memory_equal(read.bytes, file.bytes, file.size);
    free(read.bytes);
    free(file.bytes);

    /* Another handle's first write upgrades it under this one. */
    tsdb_db *other = db_open((tsdb_options){.flags = TSDB_OPEN_NO_UPKEEP});
    both_append(other, &oracle, "cellar", "humidity", 1, 76);
    assert_int_equal(format_of(db), 1);
    assert_ok(tsdb_commit(other));
    assert_int_equal(format_of(db), 2);
    assert_int_equal(counters_of(other).merged_points, 0);
    assert_ok(tsdb_close(other));
    history_is_there();
    both_append(db, &oracle, "cellar", "humidity", 0, 75);
    both_append(db, &oracle, "attic", "wind", 0, 3);
    golden_mappings(db, &oracle);
    both_delete(db, &oracle, (tsdb_selection){.value = ">10,<12"});
    at_each_stage(history_is_there);
}

static void all_is_there(void)
{
    history_is_there();
    golden_integers_check(db);
}

static void opens_whole_and_takes_more(const char *name)
{
    free(golden_install(name).bytes);
    assert_ok(tsdb_check("db", NULL));
    golden_history(NULL, &oracle);
    golden_mappings(NULL, &oracle);
    golden_integers(NULL, &oracle);
    database_reopen((tsdb_options){.flags = TSDB_OPEN_NO_UPKEEP});
    assert_int_equal(format_of(db), 2);
    all_is_there();
    both_append(db, &oracle, "attic", "wind", 0, 3);
    at_each_stage(all_is_there);
}

static void format_2_opens_whole_and_takes_more(void **state)
{
    (void)state;
    opens_whole_and_takes_more("format-2/data.mdb");
}

static void chunks_of_both_versions_open_together(void **state)
{
    (void)state;
    opens_whole_and_takes_more("format-2/mixed.mdb");
}

static void removed_names_and_a_series_index_read_back(void **state)
{
    (void)state;
    free(golden_install("format-2/churn.mdb").bytes);
    golden_churn(false, &oracle);
    db = db_open((tsdb_options){.flags = TSDB_OPEN_READ_ONLY});
    golden_churn_check(db, &oracle);
    assert_sound(db);
}

static void a_newer_format_is_named_and_left_untouched(void **state)
{
    struct store *store = NULL;

    (void)state;
    assert_int_equal(
        store_open("db",
                   &(struct store_options){.create = true, .format = 1000, .manifest = {(const uint8_t *)"later", 5}},
                   &store),
        STORE_OK);
    store_close(store);
    struct file before = file_load("db/data.mdb");

    for (uint64_t flags = 0; flags <= TSDB_OPEN_READ_ONLY; flags++) {
        assert_status(tsdb_open("db", &(tsdb_options){.size = sizeof(tsdb_options), .flags = flags}, &db),
                      TSDB_NEWER_FORMAT);
        assert_error_says("format 1000");
    }
    assert_status(tsdb_check("db", NULL), TSDB_NEWER_FORMAT);

    struct file after = file_load("db/data.mdb");
    assert_int_equal(after.size, before.size);
    assert_memory_equal(after.bytes, before.bytes, before.size);
    free(after.bytes);
    free(before.bytes);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunks_of_every_scheme_decode_as_they_did),
        cmocka_unit_test_setup_teardown(format_1_opens_whole_and_takes_more, scratch_enter, database_end),
        cmocka_unit_test_setup_teardown(format_2_opens_whole_and_takes_more, scratch_enter, database_end),
        cmocka_unit_test_setup_teardown(chunks_of_both_versions_open_together, scratch_enter, database_end),
        cmocka_unit_test_setup_teardown(removed_names_and_a_series_index_read_back, scratch_enter, database_end),
        scratch_test(a_newer_format_is_named_and_left_untouched),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
