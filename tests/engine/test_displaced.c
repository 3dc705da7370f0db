/* Files that are moved, replaced or made by another LMDB. No write may succeed that a restart would not find. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/fixture.h"

static bool lmdb_is_later;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
char *__real_mdb_version(int *major, int *minor, int *patch);

char *__wrap_mdb_version(int *major, int *minor, int *patch)
{
    char *text = __real_mdb_version(major, minor, patch);

    if (lmdb_is_later) {
        *major = 1;
        *minor = *patch = 0;
    }
    return text;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static int folder_replace(void)
{
    return rename("real", "aside") | rename("copy", "real");
}

static int folder_remove(void)
{
    tree_remove("real");
    return 0;
}

static int data_file_replace(void)
{
    return rename("copy/data.mdb", "real/data.mdb");
}

static int lock_file_remove(void)
{
    return unlink("real/lock.mdb");
}

static int link_turn(void)
{
    return unlink("db") | symlink("copy", "db");
}

static void writes_to_displaced_files_are_refused(void **state)
{
    int (*const changes[])(void) = {folder_replace, folder_remove, data_file_replace, lock_file_remove, link_turn};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        assert_int_equal(mkdir("real", S_IRWXU) | symlink("real", "db"), 0);
        db = db_open((tsdb_options){0});
        assert_ok(tsdb_append(db, "t", "m", 1, 1));
        assert_ok(tsdb_commit(db));
        assert_ok(tsdb_backup(db, "copy", NULL));
        assert_int_equal(changes[i](), 0);

        assert_status(tsdb_delete(db, NULL), TSDB_IO);
        assert_status(tsdb_retain(db, NULL, DAY), TSDB_IO);
        assert_ok(tsdb_append(db, "t", "m", 2, 2));
        assert_status(tsdb_commit(db), TSDB_IO);
        assert_error_says("moved, removed or replaced");
        assert_int_equal(stats_of(db).points, 1);
        assert_status(tsdb_close(db), TSDB_IO);
        for (const char *const *name = (const char *const[]){"db", "real", "copy", "aside", NULL}; *name; name++)
            tree_remove(*name);
    }
}

static void records_wait_until_the_folder_is_back(void **state)
{
    (void)state;
    assert_int_equal(rename("db", "aside"), 0);
    both_append(db, &oracle, "t", "m", 1, 1);
    assert_status(tsdb_commit(db), TSDB_IO);
    assert_int_equal(rename("aside", "db"), 0);
    database_reopen((tsdb_options){0});
    assert_read_matches(db, &oracle, NULL);
}

static void a_later_lmdb_is_named(void **state)
{
    /* The start of LMDB 1.0's first page: its number, its commit, its flags, the magic number and the version. */
    const uint32_t page[1024] = {[4] = 8 << 16, [6] = 0xBEEFC0DE, [7] = 3};

    (void)state;
    lmdb_is_later = true;
    assert_status(tsdb_open("db", NULL, &db), TSDB_IO);
    assert_error_says("LMDB 1.0.0");
    assert_int_equal(access("db", F_OK), -1);
    lmdb_is_later = false;

    int file = mkdir("db", S_IRWXU) == 0 ? open("db/data.mdb", O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR) : -1;
    assert_true(file >= 0 && write(file, page, sizeof page) == sizeof page && close(file) == 0);
    assert_status(tsdb_open("db", NULL, &db), TSDB_FOREIGN);
    assert_error_says("LMDB 1.0");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        scratch_test(writes_to_displaced_files_are_refused),
        database_test(records_wait_until_the_folder_is_back),
        scratch_test(a_later_lmdb_is_named),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
