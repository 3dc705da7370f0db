/* The rules that LMDB leaves to its user. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/internal.h"
#include "tests/support/harness.h"

#define MIB ((uint64_t)1 << 20)

static const struct store_options reading = {.format = 1};
static const struct store_options writing = {.create = true, .format = 1, .manifest = {(const uint8_t *)"manifest", 8}};

static struct store *store_with(struct store_options options, uint64_t map_bytes)
{
    struct store *store;

    options.map_bytes = map_bytes;
    assert_int_equal(store_open("db", &options, &store), STORE_OK);
    return store;
}

static void assert_refused(const char *path, const struct store_options *options, store_status status,
                           const char *words)
{
    struct store *store;

    assert_int_equal(store_open(path, options, &store), status);
    assert_null(store);
    if (!strstr(store_error(), words))
        fail_msg("\"%s\" lacks \"%s\"", store_error(), words);
}

/* Commits 64 KiB records under the keys from `first`. */
static store_status records_put(struct store *store, uint64_t first, uint64_t count)
{
    static const uint8_t filler[65500];
    struct transaction transaction;
    store_status status = store_begin(store, ACCESS_WRITE, &transaction);

    for (uint64_t key = first; status == STORE_OK && key < first + count; key++)
        status = store_put(&transaction, TABLE_SEGMENTS, key, (struct bytes){filler, sizeof filler});
    if (status == STORE_OK)
        status = store_commit(&transaction);
    store_abort(&transaction);
    return status;
}

static store_status record_get(struct store *store, enum table table, uint64_t key)
{
    struct transaction transaction;
    struct bytes value;
    store_status status = store_begin(store, ACCESS_READ, &transaction);

    if (status == STORE_OK)
        status = store_get(&transaction, table, key, &value);
    store_abort(&transaction);
    return status;
}

static void file_write(const char *path, size_t size)
{
    int file = open(path, O_WRONLY | O_CREAT, 0666);

    for (size_t i = 0; i < size; i++)
        assert_int_equal(write(file, "x", 1), 1);
    close(file);
}

static void a_read_creates_nothing(void **state)
{
    (void)state;
    assert_refused("db", &reading, STORE_NOT_FOUND, "no database at db");
    assert_int_not_equal(access("db", F_OK), 0);
    mkdir("db", 0777);
    assert_refused("db", &reading, STORE_NOT_FOUND, "empty");
    assert_int_equal(rmdir("db"), 0);
    assert_refused("missing/db", &writing, STORE_IO, "No such file");
}

static void foreign_things_are_refused_and_left_alone(void **state)
{
    MDB_env *environment;

    (void)state;
    file_write("file", 10);
    assert_refused("file", &writing, STORE_FOREIGN, "directory");
    mkdir("papers", 0777);
    file_write("papers/notes", 10);
    assert_refused("papers", &writing, STORE_FOREIGN, "other files");
    mkdir("text", 0777);
    file_write("text/data.mdb", 10000);
    assert_refused("text", &writing, STORE_FOREIGN, "not a tsdb database");
    mkdir("lmdb", 0777);
    mdb_env_create(&environment);
    assert_int_equal(mdb_env_open(environment, "lmdb", MDB_NOLOCK, 0666), 0);
    mdb_env_close(environment);
    assert_refused("lmdb", &writing, STORE_FOREIGN, "not one of tsdb's");

    assert_true(unlink("papers/notes") == 0 && unlink("text/data.mdb") == 0 && unlink("lmdb/data.mdb") == 0);
    assert_true(rmdir("papers") == 0 && rmdir("text") == 0 && rmdir("lmdb") == 0);
}

static void a_newer_format_is_refused_by_number(void **state)
{
    struct store_options newer = writing;

    (void)state;
    newer.format = 2;
    store_close(store_with(newer, 0));
    assert_refused("db", &writing, STORE_NEWER_FORMAT, "format 2");
}

static void a_truncated_file_is_refused(void **state)
{
    struct store *store = store_with(writing, 0);

    (void)state;
    assert_int_equal(records_put(store, 0, 10), STORE_OK);
    off_t size = (off_t)store_file_bytes(store);
    store_close(store);
    assert_int_equal(truncate("db/data.mdb", size - 4096), 0);
    assert_refused("db", &writing, STORE_DAMAGED, "was cut");
    assert_int_equal(truncate("db/data.mdb", 0), 0);
    assert_refused("db", &writing, STORE_DAMAGED, "empty");
}

static void a_half_made_database_is_made_again(void **state)
{
    (void)state;
    mkdir("db", 0777);
    file_write("db/" NEW_DATA_FILE, 100);
    struct store *store = store_with(writing, 0);
    assert_int_equal(record_get(store, TABLE_META, META_MANIFEST), STORE_OK);
    store_close(store);
}

static void a_changed_record_fails_its_checksum(void **state)
{
    (void)state;
    store_close(store_with(writing, 0));
    int file = open("db/data.mdb", O_RDWR);
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    char *map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    *(char *)memmem(map, size, "manifest", 8) = 'M';
    munmap(map, size);
    close(file);

    struct store *store = store_with(reading, 0);
    assert_int_equal(record_get(store, TABLE_META, META_MANIFEST), STORE_DAMAGED);
    store_close(store);
}

static void a_second_open_shares_the_environment(void **state)
{
    struct store *first = store_with(writing, 0), *second;

    (void)state;
    assert_int_equal(symlink("db", "alias"), 0);
    assert_int_equal(store_open("alias", &reading, &second), STORE_OK);
    assert_ptr_equal(first, second);
    store_close(first);
    assert_int_equal(records_put(second, 0, 1), STORE_OK);
    store_close(second);
}

static int reopen_and_grow(void *inherited)
{
    struct store *own;

    if (records_put(inherited, 0, 1) != STORE_INVALID || store_open("db", &writing, &own) != STORE_OK ||
        own == inherited)
        return 1;
    store_close(inherited);
    return records_put(own, 0, 64);
}

static void a_child_reopens_and_the_parent_follows_its_larger_map(void **state)
{
    struct store *store = store_with(writing, MIB);

    (void)state;
    assert_int_equal(child_run(reopen_and_grow, store), 0);
    assert_int_equal(record_get(store, TABLE_SEGMENTS, 63), STORE_OK);
    store_close(store);
}

static int read_and_die(void *unused)
{
    struct store *store;
    struct transaction transaction;

    (void)unused;
    return store_open("db", &reading, &store) || store_begin(store, ACCESS_READ, &transaction) || raise(SIGKILL);
}

static void a_killed_reader_does_not_hold_back_space(void **state)
{
    struct store *store = store_with(writing, 0);

    (void)state;
    assert_int_equal(child_run(read_and_die, NULL), SIGKILL);
    for (int round = 0; round < 100; round++)
        assert_int_equal(records_put(store, 0, 1), STORE_OK);
    assert_in_range(store_file_bytes(store), 1, MIB);
    store_close(store);
}

static int open_without_streams(void *unused)
{
    struct store *store;
    int data;

    (void)unused;
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        close(stream);
    if (store_open("db", &writing, &store) != STORE_OK || mdb_env_get_fd(store->environment, &data) != 0)
        return 1;
    for (int stream = 0; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) != -1)
            return 2;
    }
    return fcntl(data, F_GETFD) == FD_CLOEXEC ? 0 : 3;
}

static void files_never_become_standard_streams_or_outlive_exec(void **state)
{
    (void)state;
    assert_int_equal(child_run(open_without_streams, NULL), 0);
}

static void a_map_too_large_for_the_address_space_is_made_smaller(void **state)
{
    struct store *store = store_with(writing, (uint64_t)1 << 60);

    (void)state;
    assert_int_equal(records_put(store, 0, 1), STORE_OK);
    store_close(store);
}

static void the_load_lock_is_had_alone_only_when_nobody_shares_it(void **state)
{
    struct store *store = store_with(writing, 0);
    int shared, alone;

    (void)state;
    assert_int_equal(store_lock_loads(store, LOAD_LOCK_SHARE, &shared), STORE_OK);
    assert_int_equal(store_lock_loads(store, LOAD_LOCK_TRY_ALONE, &alone), STORE_OK);
    assert_true(shared >= 0 && alone < 0);
    close(shared);
    assert_int_equal(store_lock_loads(store, LOAD_LOCK_TRY_ALONE, &alone), STORE_OK);
    assert_true(alone >= 0);
    close(alone);
    store_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_read_creates_nothing),
        scratch_test(foreign_things_are_refused_and_left_alone),
        scratch_test(a_newer_format_is_refused_by_number),
        scratch_test(a_truncated_file_is_refused),
        scratch_test(a_half_made_database_is_made_again),
        scratch_test(a_changed_record_fails_its_checksum),
        scratch_test(a_second_open_shares_the_environment),
        scratch_test(a_child_reopens_and_the_parent_follows_its_larger_map),
        scratch_test(a_killed_reader_does_not_hold_back_space),
        scratch_test(files_never_become_standard_streams_or_outlive_exec),
        scratch_test(a_map_too_large_for_the_address_space_is_made_smaller),
        scratch_test(the_load_lock_is_had_alone_only_when_nobody_shares_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
