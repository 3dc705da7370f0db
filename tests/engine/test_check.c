/* tsdb_check and tsdb_backup, on sound databases and on damaged ones. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/api/database.h"
#include "tests/support/reader.h"

#define PAGE 4096
#define DATA "db/data.mdb"

struct heard {
    unsigned problems, reports, cancel_at;
    double done;
    char text[1 << 17];
};

static struct heard heard;

static bool progress_hear(void *unused, double done)
{
    (void)unused;
    assert_true(done >= heard.done && done <= 1);
    heard.done = done;
    return ++heard.reports != heard.cancel_at;
}

static void problem_hear(void *unused, const char *message)
{
    size_t length = strlen(heard.text);

    (void)unused;
    heard.problems++;
    (void)snprintf(heard.text + length, sizeof heard.text - length, "%s\n", message);
}

static const tsdb_watch *watch_afresh(unsigned cancel_at)
{
    static const tsdb_watch watch = {sizeof watch, .progress = progress_hear, .problem = problem_hear};

    heard.problems = heard.reports = 0;
    heard.cancel_at = cancel_at;
    heard.done = 0;
    heard.text[0] = '\0';
    return &watch;
}

/* Of every name and point, as the public interface gives them. */
static uint64_t contents_digest(const char *path)
{
    struct reader reader = {0};
    tsdb_options options = {.size = sizeof options, .device = TSDB_DEVICE_CPU, .threads = 1};
    uint64_t digest = 0, bits;

    options.flags = TSDB_OPEN_READ_ONLY;
    assert_ok(tsdb_open(path, &options, &reader.db));
    assert_ok(tsdb_read(reader.db, NULL, NULL, &reader.cursor));
    while (reader_next(&reader)) {
        const char *tag = reader_name(&reader, 0);
        double value = reader_double(&reader, 3);
        memcpy(&bits, &value, sizeof bits);
        digest = digest * 31 + XXH3_64bits(tag, strlen(tag)) + bits + (uint64_t)reader_integer(&reader, 2);
    }
    assert_ok(tsdb_close(reader.db));
    return digest;
}

static void noise_append(tsdb_db *db, const char *tag, int64_t first, int count)
{
    for (int i = 0; i < count; i++)
        assert_ok(tsdb_append(db, tag, "noise", (first + i) * SECOND, (double)random_bits()));
}

/* Has branches, overflow pages, free pages, labels, a tombstone and a retention. */
static void database_make(void)
{
    tsdb_db *db = db_open((tsdb_options){.flags = TSDB_OPEN_NO_UPKEEP});
    char tag[64];

    random_seed(5);
    assert_ok(tsdb_append(db, "gone", "brief", 0, 1));
    assert_ok(tsdb_commit(db));
    assert_ok(tsdb_retain(db, "brief", DAY));
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < 10; i++) {
            (void)snprintf(tag, sizeof tag, "{dc=\"%d\",host=\"h%d\"}", i, round);
            noise_append(db, tag, 0, round % 8 ? 3 : 80);
        }
        assert_ok(tsdb_commit(db));
    }
    assert_ok(tsdb_delete(db, &(tsdb_selection){.size = sizeof(tsdb_selection), .match = "dc=\"3\""}));
    assert_ok(tsdb_close(db));
}

static uint8_t *file_load(size_t *size)
{
    int file = open(DATA, O_RDONLY);

    *size = (size_t)lseek(file, 0, SEEK_END);
    uint8_t *bytes = malloc(*size);
    assert_int_equal(pread(file, bytes, *size, 0), *size);
    close(file);
    return bytes;
}

static void file_patch(const uint8_t *bytes, size_t size, size_t offset)
{
    int file = open(DATA, O_WRONLY);

    assert_int_equal(pwrite(file, bytes, size, (off_t)offset), size);
    close(file);
}

static bool verdict_is_sound(uint64_t digest)
{
    tsdb_status status = tsdb_check("db", watch_afresh(0));

    if (status == TSDB_OK)
        assert_int_equal(contents_digest("db"), digest);
    else
        assert_status(status, TSDB_DAMAGED);
    assert_int_equal(heard.problems > 0, status != TSDB_OK);
    return status == TSDB_OK;
}

static void bit_flips_never_crash_it_or_pass_with_wrong_data(void **state)
{
    size_t size, sound = 0, rounds = test_rounds(4000);

    (void)state;
    database_make();
    uint64_t digest = contents_digest("db");
    uint8_t *bytes = file_load(&size);
    assert_true(verdict_is_sound(digest));
    for (size_t round = 0; round < rounds; round++) {
        size_t page = random_below(size / PAGE) * PAGE;
        /* Anywhere; in a page's header and first offsets; among its first nodes; in a meta page. */
        size_t places[] = {random_below(size), page + random_below(24), page + PAGE - 1 - random_below(120),
                           random_below(2) * PAGE + random_below(152)};
        size_t at = places[round % COUNT_OF(places)];
        uint8_t flipped = bytes[at] ^ (uint8_t)(1U << random_below(8));
        file_patch(&flipped, 1, at);
        sound += verdict_is_sound(digest);
        file_patch(bytes + at, 1, at);
    }
    assert_in_range(sound, 1, rounds * 3 / 4);
    free(bytes);
}

static void a_lost_last_commit_is_noticed(void **state)
{
    enum { COMMIT_NUMBER_AT = 144 };
    size_t size;

    (void)state;
    database_make();
    for (int commit = 0; commit < 4; commit++) {
        tsdb_db *db = db_open((tsdb_options){.flags = TSDB_OPEN_NO_UPKEEP});
        noise_append(db, "gone", commit, 1);
        assert_ok(tsdb_close(db));
        uint8_t *bytes = file_load(&size);
        for (size_t bit = 0; bit < 16; bit++) {
            size_t at = bit / 8 * PAGE + COMMIT_NUMBER_AT;
            file_patch(&(uint8_t){bytes[at] ^ (uint8_t)(1U << bit % 8)}, 1, at);
            assert_status(tsdb_check("db", NULL), TSDB_DAMAGED);
            file_patch(bytes + at, 1, at);
        }
        free(bytes);
    }
}

static void cuts_and_misplaced_pages_never_crash_it_or_pass_with_wrong_data(void **state)
{
    static const uint8_t zeros[PAGE];
    size_t size, sound = 0, rounds = test_rounds(600);

    (void)state;
    database_make();
    uint64_t digest = contents_digest("db");
    uint8_t *bytes = file_load(&size);
    for (size_t round = 0; round < rounds; round++) {
        /* An older meta page in place of the newer one is just an older database. */
        size_t page = (2 + random_below(size / PAGE - 2)) * PAGE;
        if (round % 3 == 0)
            assert_int_equal(truncate(DATA, (off_t)(PAGE + random_below(size - PAGE))), 0);
        else
            file_patch(round % 3 == 1 ? zeros : bytes + random_below(size / PAGE) * PAGE, PAGE, page);
        sound += verdict_is_sound(digest);
        file_patch(bytes, size, 0);
    }
    assert_in_range(sound, 1, rounds / 2);
    free(bytes);
}

static void a_problem_names_its_series_and_times_and_stops_a_backup(void **state)
{
    tsdb_db *db = db_open((tsdb_options){0});
    size_t size;

    (void)state;
    noise_append(db, "pump", 60, 1000);
    assert_ok(tsdb_close(db));
    uint8_t *bytes = file_load(&size);
    size_t chunk = (size_t)((uint8_t *)memmem(bytes, size, CHUNK_MAGIC "\2", 4) - bytes);
    /* In the chunk, and then in the header of its first page. */
    const size_t places[] = {chunk + 100, chunk - 16};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        size_t at = places[i];
        file_patch(&(uint8_t){bytes[at] ^ 1}, 1, at);
        assert_status(tsdb_check("db", watch_afresh(0)), TSDB_DAMAGED);
        assert_non_null(strstr(heard.text, "1000 points of the series (pump, noise), from 1970-01-01T00:01:00Z to "
                                           "1970-01-01T00:17:39Z"));
        db = db_open((tsdb_options){.flags = TSDB_OPEN_READ_ONLY});
        assert_status(tsdb_backup(db, "copy", NULL), TSDB_DAMAGED);
        assert_int_not_equal(access("copy", F_OK), 0);
        assert_ok(tsdb_close(db));
        file_patch(bytes + at, 1, at);
    }
    free(bytes);
}

static void wrong_records_with_right_checksums_are_found(void **state)
{
    static const uint64_t one = 1;
    static const struct {
        enum table table;
        bool deletes;
        uint64_t key;
        const char *words;
    } cases[] = {
        {TABLE_CHUNKS, true, 3, "is missing"},
        {TABLE_CHUNKS, false, 1000, "belongs to no segment"},
        {TABLE_PENDING, false, 3, "as pending"},
        {TABLE_SEGMENTS, true, 5, "segments are not"},
        {TABLE_NAMES, true, 7, "tag 7 is missing"},
        {TABLE_NAME_HASHES, true, 0, "the hash of name"},
        {TABLE_NAME_HASHES, false, 1, "in place of"},
        {TABLE_NAME_INDEX, true, 1, "name index record"},
        {TABLE_META, false, META_RETENTION, "retention"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct transaction transaction;
        struct bytes record = {(const uint8_t *)&one, sizeof one};
        uint64_t key = cases[i].key;
        database_make();
        tsdb_db *db = db_open((tsdb_options){.flags = TSDB_OPEN_NO_UPKEEP});
        assert_ok(store_begin(db->core.store, ACCESS_WRITE, &transaction));
        if (cases[i].deletes)
            assert_ok(store_get_from(&transaction, cases[i].table, &key, &record));
        assert_ok(cases[i].deletes ? store_delete(&transaction, cases[i].table, key)
                                   : store_put(&transaction, cases[i].table, key, record));
        assert_ok(store_commit(&transaction));
        assert_status(tsdb_check("db", NULL), TSDB_DAMAGED);
        assert_error_says(cases[i].words);
        (void)tsdb_close(db);
        tree_remove("db");
    }
}

static void a_backup_is_whole_or_absent_and_has_no_pending_chunks(void **state)
{
    static uint32_t ids[5000];
    static int64_t times[COUNT_OF(ids)];
    static double values[COUNT_OF(ids)];
    struct transaction transaction;
    struct bytes record;
    struct store *copy;
    struct stat file;
    tsdb_load *load;

    (void)state;
    database_make();
    assert_int_equal(chmod(DATA, 0600), 0);
    tsdb_db *db = db_open((tsdb_options){.memory_bytes = 1 << 16, .flags = TSDB_OPEN_NO_UPKEEP});
    assert_ok(tsdb_retain(db, "brief", TSDB_RETAIN_FOREVER));
    assert_ok(tsdb_load_begin(db, &load));
    assert_ok(
        tsdb_load_append(load, &(tsdb_records){sizeof(tsdb_records), COUNT_OF(ids), ids, ids, times, values, NULL}));
    assert_ok(store_begin(db->core.store, ACCESS_READ, &transaction));
    assert_ok(store_get_from(&transaction, TABLE_PENDING, &(uint64_t){0}, &record));
    store_abort(&transaction);

    tsdb_status status;
    for (unsigned at = 1; (status = tsdb_backup(db, "copy", watch_afresh(at))) == TSDB_CANCELLED; at++)
        assert_int_not_equal(access("copy", F_OK), 0);
    assert_ok(status);
    assert_true(heard.done == 1 && heard.reports > 10);
    assert_status(tsdb_backup(db, "copy", NULL), TSDB_INVALID);
    assert_status(tsdb_backup(db, "db", NULL), TSDB_INVALID);
    assert_status(tsdb_backup(db, ".", NULL), TSDB_INVALID);
    assert_ok(tsdb_check("copy", NULL));
    assert_int_equal(contents_digest("copy"), contents_digest("db"));
    assert_true(stat("copy/data.mdb", &file) == 0 && (file.st_mode & 0777) == 0600);

    assert_ok(store_open("copy", &(struct store_options){.format = DATABASE_FORMAT_WRITTEN}, &copy));
    assert_ok(store_begin(copy, ACCESS_READ, &transaction));
    assert_status(store_get_from(&transaction, TABLE_PENDING, &(uint64_t){0}, &record), STORE_NOT_FOUND);
    store_abort(&transaction);
    store_close(copy);
    tsdb_load_close(load);
    assert_ok(tsdb_close(db));
}

static atomic_bool writer_done;

static void *churn(void *db)
{
    tsdb_status status = TSDB_OK;

    for (int64_t round = 0; status == TSDB_OK && round < 300; round++) {
        for (int64_t i = 0; status == TSDB_OK && i < 1 + round % 7 * 500; i++)
            status = tsdb_append(db, "busy", "noise", round * 1000 + i, (double)random_bits());
        if (status == TSDB_OK)
            status = round % 50 == 49 ? tsdb_delete(db, NULL) : tsdb_commit(db);
    }
    writer_done = true;
    return status == TSDB_OK ? db : NULL;
}

static void a_database_in_use_is_sound(void **state)
{
    tsdb_db *db = db_open((tsdb_options){0});
    pthread_t writer;
    void *result;

    (void)state;
    assert_ok(tsdb_check("db", NULL));
    assert_int_equal(pthread_create(&writer, NULL, churn, db), 0);
    for (unsigned round = 0; !writer_done; round++) {
        assert_ok(tsdb_check("db", NULL));
        if (round % 8 == 0) {
            assert_ok(tsdb_backup(db, "copy", NULL));
            assert_ok(tsdb_check("copy", NULL));
            tree_remove("copy");
        }
    }
    pthread_join(writer, &result);
    assert_non_null(result);
    assert_ok(tsdb_compact(db, NULL, NULL));
    assert_ok(tsdb_check("db", NULL));
    assert_ok(tsdb_close(db));
    assert_status(tsdb_check("nowhere", NULL), TSDB_NOT_FOUND);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        scratch_test(bit_flips_never_crash_it_or_pass_with_wrong_data),
        scratch_test(a_lost_last_commit_is_noticed),
        scratch_test(cuts_and_misplaced_pages_never_crash_it_or_pass_with_wrong_data),
        scratch_test(a_problem_names_its_series_and_times_and_stops_a_backup),
        scratch_test(wrong_records_with_right_checksums_are_found),
        scratch_test(a_backup_is_whole_or_absent_and_has_no_pending_chunks),
        scratch_test(a_database_in_use_is_sound),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
