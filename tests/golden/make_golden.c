/* Writes the golden files of this build's format into the working directory, which must be empty. */
#include "tests/golden/contents.h"
#include "tests/golden/files.h"
#include "tests/support/samples.h"
#include "tests/support/schemes.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Takes each sample that shows a scheme in a layout for the first time. */
static void chunks_write(void **state)
{
    static struct vector vectors[CHUNK_MAX_VECTORS];
    unsigned seen[SAMPLE_LAYOUTS] = {0};
    FILE *file = fopen("chunks.bin", "wbx");

    (void)state;
    assert_non_null(file);
    for (unsigned number = 0; number < SAMPLE_COUNT; number++) {
        struct chunk_list sample = sample_encode(number);
        struct chunk chunk = sample.items[0];
        unsigned *schemes = &seen[number / VALUE_SHAPES], before = *schemes;

        assert_ok(chunk_read_expecting(chunk.bytes, chunk.summary.bytes, &chunk.summary, vectors));
        for (uint32_t i = 0; i < chunk.summary.vectors; i++)
            *schemes |= schemes_of(chunk.bytes, &vectors[i]);
        if (*schemes != before) {
            struct golden_entry entry = {chunk.summary.bytes, golden_digest(chunk)};
            assert_int_equal(fwrite(&entry, sizeof entry, 1, file), 1);
            assert_int_equal(fwrite(chunk.bytes, entry.bytes, 1, file), 1);
        }
        chunk_list_free(&sample);
    }
    assert_int_equal(fclose(file), 0);
}

/* Keeps the file of the database "db" under a name, and moves the rest of that out of the way. */
static void database_keep(const char *name)
{
    char rest[] = "rest-XXXXXX";

    assert_int_equal(link("db/data.mdb", name), 0);
    assert_non_null(mkdtemp(rest));
    assert_int_equal(rename("db", rest), 0);
}

static void databases_write(void **state)
{
    struct oracle oracle = {0};

    (void)state;
    assert_int_not_equal(access("db", F_OK), 0);
    for (int mixed = 0; mixed < 2; mixed++) {
        if (mixed)
            free(golden_install("format-1/data.mdb").bytes);
        tsdb_db *db = db_open((tsdb_options){.device = TSDB_DEVICE_CPU, .flags = TSDB_OPEN_NO_UPKEEP});
        if (!mixed)
            golden_history(db, &oracle);
        golden_mappings(db, &oracle);
        golden_integers(db, &oracle);
        assert_ok(tsdb_close(db));
        database_keep(mixed ? "mixed.mdb" : "data.mdb");
    }
    golden_churn(true, &oracle);
    database_keep("churn.mdb");
    oracle_free(&oracle);
}

int main(void)
{
    const struct CMUnitTest steps[] = {cmocka_unit_test(chunks_write), cmocka_unit_test(databases_write)};

    return cmocka_run_group_tests(steps, NULL, NULL);
}
