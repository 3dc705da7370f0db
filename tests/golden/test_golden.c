/* What format 1 stored reads the same in this build, and what a later format stores is left alone. */
#include "tests/golden/contents.h"
#include "tests/support/fixture.h"
#include "tests/support/schemes.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

struct file {
    uint8_t *bytes;
    size_t size;
};

static struct file file_read(const char *path)
{
    struct stat status;
    FILE *stream = fopen(path, "rb");

    assert_non_null(stream);
    assert_int_equal(fstat(fileno(stream), &status), 0);
    struct file file = {array_new((size_t)status.st_size, 1), (size_t)status.st_size};
    assert_int_equal(fread(file.bytes, file.size, 1, stream), 1);
    assert_int_equal(fclose(stream), 0);
    return file;
}

/* TSDB_GOLDEN finds the files for a build that was copied from another machine. */
static struct file golden_read(const char *name)
{
    const char *folder = getenv("TSDB_GOLDEN");
    char path[PATH_MAX];

    (void)snprintf(path, sizeof path, "%s/format-1/%s", folder ? folder : GOLDEN_FOLDER, name);
    return file_read(path);
}

static void chunks_of_every_scheme_decode_as_they_did(void **state)
{
    static struct vector vectors[CHUNK_MAX_VECTORS];
    struct file file = golden_read("chunks.bin");
    struct golden_entry entry;
    unsigned schemes = 0;
    bool mixed = false, shared_times = false, shared_dictionary = false;

    (void)state;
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
    assert_int_equal(schemes, FORMAT_1_SCHEMES);
    assert_true(mixed && shared_times && shared_dictionary);
    free(file.bytes);
}

static void history_is_there(void)
{
    int64_t retention = 0;
    size_t count = 0;

    assert_read_matches(db, &oracle, NULL);
    assert_series_match(db, &oracle, NULL);
    assert_grouping_matches(db, &oracle, NULL, (tsdb_grouping){.aggregates = "count,min,max,last", .by = "dc"});
    assert_ok(tsdb_find(db, TSDB_METRIC, "temp*", NULL, 0, &count));
    assert_int_equal(count, 1);
    assert_ok(tsdb_get_retention(db, "requests", &retention));
    assert_int_equal(retention, GOLDEN_RETENTION);
}

static void the_database_opens_whole_and_takes_more(void **state)
{
    struct file file = golden_read("data.mdb");

    (void)state;
    assert_int_equal(mkdir("db", 0777), 0);
    FILE *copy = fopen("db/data.mdb", "wb");
    assert_non_null(copy);
    assert_int_equal(fwrite(file.bytes, file.size, 1, copy), 1);
    assert_int_equal(fclose(copy), 0);
    assert_ok(tsdb_check("db", NULL));

    golden_history(NULL, &oracle);
    database_reopen((tsdb_options){.flags = TSDB_OPEN_READ_ONLY});
    history_is_there();
    database_reopen((tsdb_options){.flags = TSDB_OPEN_NO_UPKEEP});
    history_is_there();
    struct file read = file_read("db/data.mdb");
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
    at_each_stage(history_is_there);
}

static void removed_names_and_a_series_index_read_back(void **state)
{
    (void)state;
    golden_churn(true, &oracle);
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
    struct file before = file_read("db/data.mdb");

    for (uint64_t flags = 0; flags <= TSDB_OPEN_READ_ONLY; flags++) {
        assert_status(tsdb_open("db", &(tsdb_options){.size = sizeof(tsdb_options), .flags = flags}, &db),
                      TSDB_NEWER_FORMAT);
        assert_error_says("format 1000");
    }
    assert_status(tsdb_check("db", NULL), TSDB_NEWER_FORMAT);

    struct file after = file_read("db/data.mdb");
    assert_int_equal(after.size, before.size);
    assert_memory_equal(after.bytes, before.bytes, before.size);
    free(after.bytes);
    free(before.bytes);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chunks_of_every_scheme_decode_as_they_did),
        cmocka_unit_test_setup_teardown(the_database_opens_whole_and_takes_more, scratch_enter, database_end),
        cmocka_unit_test_setup_teardown(removed_names_and_a_series_index_read_back, scratch_enter, database_end),
        scratch_test(a_newer_format_is_named_and_left_untouched),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
