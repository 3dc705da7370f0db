/* A full disk, which is a small tmpfs that only this process sees, and a read-only view of one. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/fixture.h"

#define VOLUME_OPTIONS "size=8m"
#define VOLUME_BYTES (8 << 20)
/* Of values that do not compress: 320 kB. */
#define ROWS 40000
/* A batch then holds 131,072 rows. */
#define LOAD_MEMORY (8 << 20)

static const char *const old[] = {"old"};

static bool text_write(const char *path, const char *text)
{
    int file = open(path, O_WRONLY | O_CLOEXEC);
    bool written = file >= 0 && write(file, text, strlen(text)) == (ssize_t)strlen(text);

    if (file >= 0)
        close(file);
    return written;
}

/* Only a process with one thread may do this, so it comes before CUDA starts. */
static bool namespace_enter(void)
{
    char users[64], groups[64];

    (void)snprintf(users, sizeof users, "%1$u %1$u 1", getuid());
    (void)snprintf(groups, sizeof groups, "%1$u %1$u 1", getgid());
    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && text_write("/proc/self/setgroups", "deny") &&
           text_write("/proc/self/uid_map", users) && text_write("/proc/self/gid_map", groups) &&
           mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0;
}

static int volume_begin(void **state)
{
    if (scratch_enter(state) != 0 || mkdir("volume", S_IRWXU) != 0 ||
        mount("tmpfs", "volume", "tmpfs", 0, VOLUME_OPTIONS) != 0 || chdir("volume") != 0)
        return -1;
    db = db_open((tsdb_options){0});
    return 0;
}

static int volume_end(void **state)
{
    tsdb_close(db);
    db = NULL;
    return chdir("..") != 0 || umount2("volume", MNT_DETACH) != 0 ? -1 : database_end(state);
}

/* Takes whatever space is left. */
static void volume_fill(void)
{
    static const char page[4096];
    int file = open("filler", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    size_t pages = 0;

    assert_true(file >= 0);
    while (write(file, page, sizeof page) > 0)
        assert_true(++pages <= VOLUME_BYTES / sizeof page);
    assert_int_equal(errno, ENOSPC);
    close(file);
}

/* Leaves the records in `waiting`, for the oracle to take once they are committed. */
static void noise_append(struct oracle *waiting, const char *tag, int64_t first, int64_t rows)
{
    for (int64_t row = 0; row < rows; row++)
        both_append(db, waiting, tag, "m", first + row, (double)random_bits());
}

static void points_check(void)
{
    assert_read_matches(db, &oracle, NULL);
    assert_aggregates_match(db, &oracle, NULL, "tag", 0);
}

static void writing_resumes_once_space_is_freed(void **state)
{
    const int64_t half = ROWS / 2;
    struct oracle waiting = {0};

    (void)state;
    noise_append(&oracle, "old", 0, ROWS);
    assert_ok(tsdb_commit(db));
    volume_fill();
    noise_append(&waiting, "new", 0, 10 * (int64_t)ROWS);
    assert_status(tsdb_commit(db), TSDB_FULL);
    assert_error_says("full");
    points_check();

    both_delete(db, &oracle, (tsdb_selection){.tags = old, .tag_count = 1, .to = &half});
    assert_read_matches(db, &oracle, &(tsdb_selection){.size = sizeof(tsdb_selection), .tags = old, .tag_count = 1});

    assert_int_equal(unlink("filler"), 0);
    noise_append(&waiting, "old", 0, 1);
    assert_ok(tsdb_commit(db));
    oracle_take(&oracle, &waiting);
    assert_read_matches(db, &oracle, NULL);
    assert_ok(tsdb_check("db", NULL));
}

static void a_database_that_fills_the_disk_recovers_by_deleting(void **state)
{
    int64_t end = 0;

    (void)state;
    for (int round = 0; round < 2; round++) {
        struct oracle waiting = {0};
        tsdb_status status = TSDB_OK;

        for (; status == TSDB_OK; end += ROWS) {
            assert_true(oracle.points.count * sizeof(double) < 2 * (size_t)VOLUME_BYTES);
            oracle_take(&oracle, &waiting);
            noise_append(&waiting, "old", end, ROWS);
            status = tsdb_commit(db);
        }
        assert_status(status, TSDB_FULL);
        assert_int_equal(stats_of(db).points, oracle.points.count);

        const int64_t bound = end - 2 * (int64_t)ROWS - ROWS / 2;
        both_delete(db, &oracle, (tsdb_selection){.to = &bound});
        upkeep_finish(db);
        assert_ok(tsdb_commit(db));
        oracle_take(&oracle, &waiting);
        points_check();
    }
    at_each_stage(points_check);
}

static void a_delete_reaches_the_records_that_wait_for_room(void **state)
{
    const int64_t half = ROWS / 2;
    char tag[] = "new ";
    const tsdb_selection deletes[] = {{0},
                                      {.to = &half},
                                      {.tags = old, .tag_count = 1},
                                      {.tags = (const char *[]){tag}, .tag_count = 1, .from = &half}};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(deletes); i++) {
        tag[sizeof tag - 2] = (char)('a' + i);
        noise_append(&oracle, "old", -1, 1);
        assert_ok(tsdb_commit(db));
        volume_fill();
        noise_append(&oracle, "old", 0, 4 * (int64_t)ROWS);
        noise_append(&oracle, tag, 0, ROWS);
        assert_status(tsdb_commit(db), TSDB_FULL);
        both_delete(db, &oracle, deletes[i]);

        assert_int_equal(unlink("filler"), 0);
        noise_append(&oracle, tag, 1, 1);
        assert_ok(tsdb_commit(db));
        points_check();
        both_delete(db, &oracle, (tsdb_selection){0});
        assert_ok(tsdb_compact(db, NULL, NULL));
    }
}

static void a_delete_by_value_fails_if_it_would_take_a_record_that_waits(void **state)
{
    const tsdb_selection negative = {.size = sizeof negative, .value = "=-1"};

    (void)state;
    both_append(db, &oracle, "old", "m", -2, -2);
    both_append(db, &oracle, "old", "m", -1, 5);
    assert_ok(tsdb_commit(db));
    volume_fill();
    noise_append(&oracle, "old", 0, 4 * (int64_t)ROWS);
    both_append(db, &oracle, "old", "m", -1, -1);
    assert_status(tsdb_delete(db, &negative), TSDB_FULL);
    assert_error_says("may have these values");
    both_delete(db, &oracle, (tsdb_selection){.value = "=-2"});

    assert_int_equal(unlink("filler"), 0);
    both_delete(db, &oracle, negative);
    points_check();
}

static void a_delete_takes_all_of_a_waiting_commit_that_is_on_disk_or_fails(void **state)
{
    const int64_t half = ROWS / 2;

    (void)state;
    database_reopen((tsdb_options){.memory_bytes = LOAD_MEMORY});
    noise_append(&oracle, "old", 0, 6 * (int64_t)ROWS);
    assert_true(records_in(db, TABLE_PENDING) > 0);
    volume_fill();
    assert_status(tsdb_delete(db, &(tsdb_selection){sizeof(tsdb_selection), .to = &half}), TSDB_FULL);
    assert_error_says("waits for room");
    both_delete(db, &oracle, (tsdb_selection){0});

    assert_int_equal(unlink("filler"), 0);
    assert_ok(tsdb_commit(db));
    assert_int_equal(stats_of(db).points, 0);
    assert_sound(db);
}

static void a_backup_names_the_limit_on_file_size(void **state)
{
    struct rlimit limit, lower;

    (void)state;
    noise_append(&oracle, "old", 0, ROWS);
    assert_ok(tsdb_commit(db));
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    for (rlim_t bytes = 1024; bytes < ROWS * sizeof(double) / 2; bytes = 3 * bytes + 1024) {
        lower = (struct rlimit){bytes, limit.rlim_max};
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &lower), 0);
        tsdb_status status = tsdb_backup(db, "copy", NULL);
        assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
        assert_status(status, TSDB_FULL);
        assert_error_says("limit on file size");
        assert_int_equal(access("copy", F_OK), -1);
    }
}

static int rules_set_twice(void *unused)
{
    tsdb_db *writer = NULL;

    (void)unused;
    return tsdb_open("db", &(tsdb_options){sizeof(tsdb_options), .device = TSDB_DEVICE_CPU}, &writer) ||
           tsdb_retain(writer, NULL, TSDB_RETAIN_FOREVER) || tsdb_retain(writer, NULL, TSDB_RETAIN_FOREVER);
}

static bool commit_elsewhere(void *unused, double done)
{
    return done > 0 || child_run(rules_set_twice, unused) == 0;
}

/* A container often sees its neighbour's database through a read-only mount. */
static void a_reader_without_locks_notices_a_writer(void **state)
{
    tsdb_db *reader;
    tsdb_cursor *cursor;

    (void)state;
    noise_append(&oracle, "old", 0, ROWS);
    assert_ok(tsdb_close(db));
    db = NULL;
    assert_int_equal(mkdir("view", S_IRWXU) | mount("db", "view", NULL, MS_BIND, NULL) |
                         mount(NULL, "view", NULL, MS_REMOUNT | MS_BIND | MS_RDONLY, NULL),
                     0);
    assert_ok(
        tsdb_open("view", &(tsdb_options){sizeof(tsdb_options), test_device, .flags = TSDB_OPEN_READ_ONLY}, &reader));
    assert_read_matches(reader, &oracle, NULL);
    assert_status(
        tsdb_read(reader, &(tsdb_selection){sizeof(tsdb_selection), .progress = commit_elsewhere}, NULL, &cursor),
        TSDB_IO);
    assert_error_says("read-only mount");
    assert_read_matches(reader, &oracle, NULL);
    assert_ok(tsdb_close(reader));
}

/* As when the CLI comes to the rescue of a collector, while something else takes all the space that there is. */
static void a_full_disk_can_be_opened_and_deleted_from_again_and_again(void **state)
{
    (void)state;
    noise_append(&oracle, "old", 0, ROWS);
    assert_ok(tsdb_close(db));
    db = NULL;
    for (int64_t bound = ROWS / 8; bound < ROWS; bound += ROWS / 8) {
        volume_fill();
        database_reopen((tsdb_options){0});
        both_delete(db, &oracle, (tsdb_selection){.to = &bound});
        points_check();
    }
    assert_int_equal(unlink("filler"), 0);
    at_each_stage(points_check);
}

static void a_compaction_or_backup_without_room_changes_nothing(void **state)
{
    (void)state;
    for (int64_t i = 0; i < 2; i++) {
        database_reopen((tsdb_options){.flags = TSDB_OPEN_NO_UPKEEP});
        for (int64_t row = 0; row < 3 * (int64_t)ROWS; row++)
            both_append(db, &oracle, "old", "m", 2 * row + i, (double)random_bits());
    }
    assert_ok(tsdb_commit(db));
    volume_fill();
    assert_status(tsdb_compact(db, NULL, NULL), TSDB_FULL);
    assert_status(tsdb_backup(db, "copy", NULL), TSDB_FULL);
    assert_int_equal(access("copy/data.mdb", F_OK), -1);
    assert_read_matches(db, &oracle, NULL);

    assert_int_equal(unlink("filler"), 0);
    assert_ok(tsdb_compact(db, NULL, NULL));
    assert_read_matches(db, &oracle, NULL);
    assert_sound(db);
}

/* Leaves most of the volume to a load's pending chunks, and the rest to the filler. */
static tsdb_load *load_fill_the_volume(tsdb_db *handle)
{
    static uint32_t ids[ROWS];
    static int64_t times[ROWS];
    static double values[ROWS];
    tsdb_load *load;

    assert_ok(tsdb_load_begin(handle, &load));
    for (int64_t call = 0; call < 16; call++) {
        for (int64_t row = 0; row < ROWS; row++) {
            times[row] = call * ROWS + row;
            values[row] = (double)random_bits();
        }
        assert_ok(tsdb_load_append(load, &(tsdb_records){sizeof(tsdb_records), ROWS, ids, ids, times, values, NULL}));
    }
    volume_fill();
    return load;
}

static int load_and_die(void *unused)
{
    (void)unused;
    setenv("CMOCKA_TEST_ABORT", "1", 1); /* A failure must end the child, and not return to its copy of the runner. */
    load_fill_the_volume(db_open((tsdb_options){.device = TSDB_DEVICE_CPU, .memory_bytes = LOAD_MEMORY}));
    return raise(SIGKILL);
}

static void an_unfinished_load_gives_its_space_back(bool killed)
{
    assert_ok(tsdb_intern(db, TSDB_TAG, old, 1, &(uint32_t){0}));
    assert_ok(tsdb_intern(db, TSDB_METRIC, old, 1, &(uint32_t){0}));
    database_reopen((tsdb_options){.memory_bytes = LOAD_MEMORY});
    if (killed) {
        assert_int_equal(child_run(load_and_die, NULL), SIGKILL);
        database_reopen((tsdb_options){0});
    } else {
        tsdb_load_close(load_fill_the_volume(db));
    }
    assert_sound(db);
    noise_append(&oracle, "new", 0, 4 * (int64_t)ROWS);
    assert_ok(tsdb_commit(db));
    points_check();
}

static void a_discarded_load_gives_its_space_back(void **state)
{
    (void)state;
    an_unfinished_load_gives_its_space_back(false);
}

static void a_killed_load_gives_its_space_back(void **state)
{
    (void)state;
    an_unfinished_load_gives_its_space_back(true);
}

static void a_full_disk_of_format_1_can_be_deleted_from(void **state)
{
    (void)state;
    noise_append(&oracle, "old", 0, ROWS);
    noise_append(&oracle, "new", 0, ROWS);
    assert_ok(tsdb_compact(db, NULL, NULL));
    format_lower(db);
    volume_fill();
    database_reopen((tsdb_options){0});
    points_check();
    assert_int_equal(format_of(db), 1);
    both_delete(db, &oracle, (tsdb_selection){.tags = old, .tag_count = 1});
    assert_int_equal(format_of(db), 2);
    points_check();
    assert_ok(tsdb_check("db", NULL));
}

#define volume_test(test) cmocka_unit_test_setup_teardown(test, volume_begin, volume_end)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        volume_test(writing_resumes_once_space_is_freed),
        volume_test(a_database_that_fills_the_disk_recovers_by_deleting),
        volume_test(a_delete_reaches_the_records_that_wait_for_room),
        volume_test(a_delete_by_value_fails_if_it_would_take_a_record_that_waits),
        volume_test(a_delete_takes_all_of_a_waiting_commit_that_is_on_disk_or_fails),
        volume_test(a_backup_names_the_limit_on_file_size),
        volume_test(a_reader_without_locks_notices_a_writer),
        volume_test(a_full_disk_can_be_opened_and_deleted_from_again_and_again),
        volume_test(a_full_disk_of_format_1_can_be_deleted_from),
        volume_test(a_compaction_or_backup_without_room_changes_nothing),
        volume_test(a_discarded_load_gives_its_space_back),
        volume_test(a_killed_load_gives_its_space_back),
    };

    if (!namespace_enter()) {
        printf("SKIPPED: this system allows no private mounts: %s\n", strerror(errno));
        return EXIT_SKIPPED;
    }
    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
