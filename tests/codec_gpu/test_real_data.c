/* Each set of real measurements in the folder TSDB_CORPUS comes back, from the same chunks on every back end. */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/batches.h"
#include "tests/support/harness.h"
#include "tools/import/formats/csv/long_table.h"
#include "tools/import/name_index.h"

static const char *folder;

static void set_read(const char *path, struct test_batch *batch)
{
    struct name_index tags = {0}, metrics = {0};
    struct long_table table;
    struct problem problem;
    struct record record;
    int file = open(path, O_RDONLY | O_CLOEXEC);

    assert_true(file >= 0);
    long_table_open(&table, file, UNIT_NS);
    import_status status = IMPORT_OK;
    while (status == IMPORT_OK || status == IMPORT_AGAIN) {
        uint32_t tag = 0, metric = 0;
        status = long_table_next(&table, &record, &problem);
        if (status != IMPORT_OK)
            continue;
        assert_true(name_index_add(&tags, record.tag, &tag) && name_index_add(&metrics, record.metric, &metric));
        batch_add_row(batch, series_key(tag, metric), record.time, double_bits(record.value.nearest));
    }
    if (status != IMPORT_END)
        fail_msg("%s: %s", path, problem.text);
    name_index_free(&metrics);
    name_index_free(&tags);
    long_table_close(&table);
    close(file);
}

static void every_set_comes_back(void **state)
{
    char pattern[PATH_MAX];
    glob_t files;

    (void)state;
    (void)snprintf(pattern, sizeof pattern, "%s/*.csv.gz", folder);
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        struct test_batch batch = {0};
        set_read(files.gl_pathv[i], &batch);
        print_message("%s: %zu rows\n", files.gl_pathv[i], batch.rows.count);
        assert_true(batch.rows.count > 0);
        struct chunk_list chunks = batch_round_trip(&batch);
        chunk_list_free(&chunks);
    }
    globfree(&files);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_set_comes_back)};

    harness_start(argc, argv);
    folder = getenv("TSDB_CORPUS");
    folder = folder && *folder ? folder : getenv("TSDB_DEFAULT_CORPUS");
    if (!folder || access(folder, F_OK) != 0) {
        puts("SKIPPED: TSDB_CORPUS does not name a folder");
        return EXIT_SKIPPED;
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
