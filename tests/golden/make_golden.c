/* Writes the golden files of this build's format into the working directory: chunks.bin, and the database db. */
#include "tests/golden/contents.h"
#include "tests/support/samples.h"
#include "tests/support/schemes.h"

#include <stdio.h>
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

static void database_write(void **state)
{
    struct oracle oracle = {0};

    (void)state;
    assert_int_not_equal(access("db", F_OK), 0);
    tsdb_db *db = db_open((tsdb_options){.device = TSDB_DEVICE_CPU, .flags = TSDB_OPEN_NO_UPKEEP});
    golden_history(db, &oracle);
    golden_mappings(db, &oracle);
    assert_ok(tsdb_close(db));
    oracle_free(&oracle);
}

int main(void)
{
    const struct CMUnitTest steps[] = {cmocka_unit_test(chunks_write), cmocka_unit_test(database_write)};

    return cmocka_run_group_tests(steps, NULL, NULL);
}
