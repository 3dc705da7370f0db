/* An import gives the same points and the same report however its text is cut into blocks and shared among threads. */
#include "tools/import/infer/inference.h"
#include "tools/import/input/file_name.h"
#include "tools/import/pipeline/importer.h"

#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Rows of some 25 bytes, so that most of a file lies beyond the sample and the decoder's first piece. */
#define ROWS 6000
#define SMALL_SAMPLE_BYTES 4096
#define EPOCH 1700000000

enum delivery { AS_FILE, AS_GZIP, AS_PIPE };

struct trial {
    struct import_plan plan;
    tsdb_db *db;
    struct buffer transcript;
    uint64_t patience; /* the points after which the watcher interrupts */
};

static int entry_remove(const char *path, const struct stat *file, int type, struct FTW *place)
{
    (void)file;
    (void)type;
    (void)place;
    return remove(path);
}

static void tree_remove(const char *path)
{
    (void)nftw(path, entry_remove, 8, FTW_DEPTH | FTW_PHYS);
}

static tsdb_status db_get(void *context, tsdb_db **db)
{
    struct trial *trial = context;

    /* So little memory makes several batches of each file. */
    tsdb_options options = {.size = sizeof options, .device = TSDB_DEVICE_CPU, .memory_bytes = 1 << 19};
    tsdb_status status = trial->db ? TSDB_OK : tsdb_open("db", &options, &trial->db);
    *db = trial->db;
    return status;
}

static bool watch(void *context, uint64_t bytes, uint64_t points)
{
    (void)bytes;
    return points < ((struct trial *)context)->patience;
}

static void lines_add(struct buffer *out, const struct buffer *lines)
{
    for (size_t at = 0; at < lines->length; at += strlen(lines->bytes + at) + 1)
        buffer_add_format(out, "%s\n", lines->bytes + at + (strncmp(lines->bytes + at, "gzip, ", 6) == 0 ? 6 : 0));
}

static void file_heard(void *context, const struct input *input, struct outcome *outcome,
                       const struct summary_sink *summary)
{
    struct buffer *out = &((struct trial *)context)->transcript;

    (void)input;
    (void)summary;
    if (outcome->status != IMPORT_OK) {
        buffer_add_format(out, "failed: %s\n", buffer_text(&outcome->failure));
        return;
    }
    buffer_add_format(out, "%" PRIu64 " points, %" PRIu64 " replaced, %" PRIu64 " rejected, %" PRIu64 " missing\n",
                      outcome->points, outcome->replaced, outcome->rejected, outcome->cells.missing);
    lines_add(out, &outcome->description);
    lines_add(out, &outcome->warnings);
}

static void commit_heard(void *context, uint64_t expired, uint64_t repeated)
{
    (void)context, (void)repeated;
    assert_int_equal(expired, 0);
}

/* With the ids, which must count up in the order that names first appear. */
static void points_transcribe(struct trial *trial)
{
    tsdb_cursor *cursor = NULL;
    size_t rows = 0;

    assert_int_equal(tsdb_read(trial->db, NULL, NULL, &cursor), TSDB_OK);
    do {
        assert_int_equal(tsdb_next(cursor, &rows), TSDB_OK);
        for (size_t i = 0; i < rows; i++) {
            uint32_t ids[] = {tsdb_column_at(cursor, 0)->ids[i], tsdb_column_at(cursor, 1)->ids[i]};
            const char *tag = NULL, *metric = NULL;

            assert_int_equal(tsdb_name(trial->db, TSDB_TAG, ids[0], &tag), TSDB_OK);
            assert_int_equal(tsdb_name(trial->db, TSDB_METRIC, ids[1], &metric), TSDB_OK);
            buffer_add_format(&trial->transcript, "<%s|%s|%" PRId64 "|%g> %u\n", tag, metric,
                              tsdb_column_at(cursor, 2)->integers[i] / UNIT_S - EPOCH,
                              tsdb_column_at(cursor, 3)->doubles[i], ids[1]);
        }
    } while (rows > 0);
    tsdb_cursor_close(cursor);
}

static void *text_write(void *context)
{
    const struct buffer *text = context;
    FILE *file = fopen("input", "we");

    if (file) {
        (void)fwrite(text->bytes, 1, text->length, file);
        (void)fclose(file);
    }
    return NULL;
}

static void rejects_transcribe(struct buffer *out)
{
    FILE *file = fopen("rejects", "re");

    assert_non_null(file);
    for (int byte = fgetc(file); byte != EOF; byte = fgetc(file))
        buffer_add_byte(out, (char)(byte ? byte : '0'));
    (void)fclose(file);
}

static struct buffer transcript_of(struct trial trial, struct buffer *text, enum delivery delivery)
{
    struct input input = {.path = "input", .stem = "stem"};
    struct listener listener = {&trial, watch, file_heard, commit_heard};
    struct db_sink *sink = db_sink_create(db_get, &trial);
    struct rejects rejects;
    struct problem problem;
    pthread_t writer = {0};

    if (delivery == AS_GZIP) {
        gzFile file = gzopen("input", "wb1");
        assert_int_equal(gzwrite(file, text->bytes, (unsigned)text->length), text->length);
        assert_int_equal(gzclose(file), Z_OK);
    } else if (delivery == AS_PIPE) {
        assert_int_equal(mkfifo("input", 0600), 0);
        assert_int_equal(pthread_create(&writer, NULL, text_write, text), 0);
    } else {
        text_write(text);
    }
    assert_int_equal(stat("input", &input.file), 0);
    assert_int_equal(rejects_open(&rejects, "rejects", &problem), IMPORT_OK);
    trial.plan.rejects = &rejects;
    trial.patience = trial.patience ? trial.patience : UINT64_MAX;
    assert_int_equal(import_inputs(&trial.plan, &input, 1, sink, &listener, &problem), IMPORT_OK);
    if (delivery == AS_PIPE)
        pthread_join(writer, NULL);

    db_sink_free(sink);
    rejects_close(&rejects);
    rejects_transcribe(&trial.transcript);
    if (trial.db)
        points_transcribe(&trial);
    assert_int_equal(tsdb_close(trial.db), TSDB_OK);
    tree_remove("db");
    unlink("input");
    return trial.transcript;
}

static struct tuning tuning_of(unsigned processors, size_t block_bytes)
{
    struct tuning tuning = tuning_for(processors);

    tuning.block_bytes = block_bytes;
    tuning.sample_bytes = SMALL_SAMPLE_BYTES;
    tuning.small_bytes = 0;
    tuning.name_bytes = 2048;
    return tuning;
}

static void assert_same_text(const char *found, const char *expected)
{
    size_t at = 0;

    while (found[at] && found[at] == expected[at])
        at++;
    if (found[at] != expected[at])
        fail_msg("at byte %zu:\n%.200s\ninstead of\n%.200s", at, found + at, expected + at);
}

/* Reads the text as a small file, on one thread, which must show each of the texts up to a NULL. Other tunings and ways
 * of delivery, up to `last`, must agree. It frees the text. */
static void expect(struct trial trial, struct buffer *text, enum delivery last, ...)
{
    static const struct {
        unsigned processors;
        size_t block_bytes;
    } cuts[] = {{2, 13}, {16, 97}, {1, 1000}, {46, 4099}};
    va_list shown;

    trial.plan.tuning = tuning_of(1, text->length + 1);
    trial.plan.tuning.small_bytes = SIZE_MAX;
    struct buffer expected = transcript_of(trial, text, AS_FILE);
    va_start(shown, last);
    for (const char *part = va_arg(shown, const char *); part; part = va_arg(shown, const char *))
        if (!strstr(buffer_text(&expected), part))
            fail_msg("no \"%s\" in\n%.1000s", part, buffer_text(&expected));
    va_end(shown);

    for (size_t i = 0; i < COUNT(cuts); i++)
        for (enum delivery delivery = AS_FILE; delivery <= (i == 0 ? AS_FILE : last); delivery++) {
            trial.plan.tuning = tuning_of(cuts[i].processors, cuts[i].block_bytes);
            struct buffer found = transcript_of(trial, text, delivery);
            assert_same_text(buffer_text(&found), buffer_text(&expected));
            buffer_free(&found);
        }
    buffer_free(&expected);
    buffer_free(text);
}

static const struct trial strict = {0}, lenient = {.plan.skip_bad = true};

static void long_rows_add(struct buffer *text, int from, int count, const char *ending)
{
    for (int i = from; i < from + count; i++)
        buffer_add_format(text, "tag%d,m%d,%d,%d%s", i % 7, i / 50, EPOCH + i, i, ending);
}

static void later_rows_win_across_blocks(void **state)
{
    struct buffer text = {0};

    (void)state;
    for (int i = 0; i < ROWS; i++)
        buffer_add_format(&text, "tag,m%d,%d,%d\r\n", i % 2, EPOCH + i % 100, i);
    expect(strict, &text, AS_PIPE, "6000 points, 5900 replaced, 0 rejected", "<tag|m1|99|5999>", NULL);
}

static void quoted_line_endings_are_not_rows(void **state)
{
    struct buffer text = {0};

    (void)state;
    buffer_add_text(&text, "tag,metric,time,value\n");
    for (int i = 0; i < ROWS / 2; i++)
        buffer_add_format(&text, i % 3 ? "\"a\nghost,m,1700000000,1\n\",m,%d,%d\n" : "b,m,%d,%d\n", EPOCH + i, i);
    buffer_add_text(&text, "b,m,never,1\n");
    expect(lenient, &text, AS_PIPE, "3000 points, 0 replaced, 1 rejected", "line 7002, column 3", NULL);
}

static void bad_rows_keep_their_lines_and_order(void **state)
{
    struct buffer text = {0};

    (void)state;
    long_rows_add(&text, 0, ROWS, "\n");
    for (int i = 0; i < 1500; i++)
        buffer_add_format(&text, "unseen,unseen,%d,x%d\n", EPOCH, i);
    long_rows_add(&text, ROWS, 100, "\n");
    buffer_add_text(&text, "a,\"m,1700000000,1\n");
    long_rows_add(&text, ROWS + 100, 100, "\n");
    expect(lenient, &text, AS_PIPE, "6200 points, 0 replaced, 1501 rejected", "line 6005, column 4",
           "x1499\na,\"m,1700000000,1\n<", "<tag1|m120|6000|6000> 120", NULL);
}

static void late_bad_row_stores_nothing(void **state)
{
    struct buffer text = {0};

    (void)state;
    long_rows_add(&text, 0, ROWS, "\n");
    buffer_add_text(&text, "a,m,1700000000,x\n");
    long_rows_add(&text, ROWS, 1000, "\n");
    expect(strict, &text, AS_PIPE, "failed: line 6001, column 4", NULL);
}

static void tables_follow_each_other(void **state)
{
    struct buffer text = {0};

    (void)state;
    for (int table = 0, row = 0; table < 30; table++) {
        buffer_add_format(&text, "time,left%d,right%d\n", table, table);
        for (int end = row + (table % 10 == 0 ? ROWS : 3); row < end; row++)
            buffer_add_format(&text, "%d,%d.5,\n", EPOCH + row, row);
    }
    expect(strict, &text, AS_PIPE, "18081 points, 0 replaced, 0 rejected, 18081 missing", "30 tables in all",
           "<stem|left29|18080|18080.5> 29", NULL);
}

static void late_byte_settles_the_encoding(void **state)
{
    static const struct {
        const char *first, *second, *shown;
    } cases[] = {{"\xb0\x43", "\x80\x81", "<\xe2\x82\xac\xc2\x81|m|1|2>"},
                 {"\xc2\xb0\x43", "\xb0\x46", "line 9002, column 1"}};

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct buffer text = {0};

        long_rows_add(&text, 0, ROWS, "\n");
        buffer_add_format(&text, "%s,m,%d,1\n", cases[i].first, EPOCH);
        long_rows_add(&text, ROWS, ROWS / 2, "\n");
        buffer_add_format(&text, "%s,m,%d,2\n", cases[i].second, EPOCH + 1);
        long_rows_add(&text, 2 * ROWS, 500, "\n");
        expect(lenient, &text, AS_GZIP, "<\xc2\xb0\x43|m|0|1>", cases[i].shown, NULL);
    }
}

static void padding_and_a_torn_line_end_a_file(void **state)
{
    struct buffer text = {0};

    (void)state;
    long_rows_add(&text, 0, ROWS, "\r");
    buffer_add_text(&text, "\x1a");
    expect(strict, &text, AS_PIPE, "6000 points, 0 replaced, 0 rejected", "lines end in CR", "Ctrl-Z", NULL);

    long_rows_add(&text, 0, ROWS, "\n");
    buffer_add_text(&text, "tag1,m1,17000");
    for (int i = 0; i < 70000; i++)
        buffer_add_byte(&text, '\0');
    expect(strict, &text, AS_PIPE, "6000 points, 0 replaced, 1 rejected", "torn; skipped line 6001", "NUL bytes", NULL);

    long_rows_add(&text, 0, ROWS, "\n");
    buffer_add_text(&text, "a,m,1700000000,2");
    expect(strict, &text, AS_PIPE, "6001 points", "may be cut", NULL);
}

static void zeros_inside_a_file_spoil_one_row(void **state)
{
    struct buffer text = {0};

    (void)state;
    long_rows_add(&text, 0, ROWS, "\n");
    for (int i = 0; i < 5000; i++)
        buffer_add_byte(&text, '\0');
    long_rows_add(&text, ROWS, 1000, "\n");
    expect(lenient, &text, AS_PIPE, "6999 points, 0 replaced, 1 rejected", "line 6001", NULL);
}

static void dated_rows_add(struct buffer *text)
{
    buffer_add_text(text, "date,level\n");
    for (int i = 0; i < ROWS; i++)
        buffer_add_format(text, "02/01/2024 %02d:%02d:%02d,%d\n", i / 3600, i / 60 % 60, i % 60, i);
}

static void late_date_settles_the_order(void **state)
{
    struct buffer text = {0};

    (void)state;
    dated_rows_add(&text);
    expect(strict, &text, AS_PIPE, "failed: ", "--date-order", NULL);

    dated_rows_add(&text);
    buffer_add_text(&text, "13/01/2024 00:00:00,-1\n");

    struct trial forgetful = {.plan.tuning = tuning_of(2, 1000)};
    forgetful.plan.tuning.hold_bytes = text.length / 2;
    struct buffer found = transcript_of(forgetful, &text, AS_PIPE);
    assert_non_null(strstr(buffer_text(&found), "--date-order"));
    buffer_free(&found);
    expect(strict, &text, AS_PIPE, "6001 points", "<stem|level|4153600|0>", NULL);
}

static void late_sensor_starts_the_file_again(void **state)
{
    struct buffer text = {0};

    (void)state;
    buffer_add_text(&text, "time,where,level\n");
    for (int i = 0; i < 2 * ROWS; i++)
        buffer_add_format(&text, "%d,%s,%s\n", EPOCH + i % ROWS, i < ROWS ? "attic" : "cellar",
                          i == 4000 ? "1,2" : "1");

    struct trial piped = {.plan = {.skip_bad = true, .tuning = tuning_of(2, 1000)}};
    struct buffer found = transcript_of(piped, &text, AS_PIPE);
    assert_non_null(strstr(buffer_text(&found), "failed: line 6002"));
    assert_null(strchr(buffer_text(&found), '<'));
    buffer_free(&found);
    expect(lenient, &text, AS_GZIP, "11999 points, 0 replaced, 1 rejected", NULL);
}

static void interruption_stores_nothing(void **state)
{
    struct buffer text = {0};

    (void)state;
    long_rows_add(&text, 0, 2 * ROWS, "\n");
    for (enum delivery delivery = AS_FILE; delivery <= AS_PIPE; delivery++) {
        struct buffer found =
            transcript_of((struct trial){.plan.tuning = tuning_of(8, 500), .patience = ROWS}, &text, delivery);
        assert_string_equal(buffer_text(&found), "failed: interrupted\n");
        buffer_free(&found);
    }
    buffer_free(&text);
}

static void expect_long_row(const char *start, char filler, size_t length, const char *shown)
{
    struct buffer text = {0};

    long_rows_add(&text, 0, ROWS, "\n");
    buffer_add_text(&text, start);
    for (size_t i = strlen(start); i < length - 1; i++)
        buffer_add_byte(&text, (char)(i % 100 == 99 ? filler : ' '));
    buffer_add_text(&text, "\nb,m,1700000000,2\n");
    for (enum delivery delivery = AS_FILE; delivery <= AS_GZIP; delivery++) {
        struct buffer found =
            transcript_of((struct trial){.plan = {.skip_bad = true, .tuning = tuning_of(2, 300000)}}, &text, delivery);
        assert_non_null(strstr(buffer_text(&found), shown));
        buffer_free(&found);
    }
    buffer_free(&text);
}

static void row_limit_holds_to_the_byte(void **state)
{
    (void)state;
    expect_long_row("a,m,1700000000,1", ' ', ROW_BYTES_MAX, "6002 points");
    expect_long_row("a,m,1700000000,1", ' ', ROW_BYTES_MAX + 1, "failed: line 6001 is longer than the limit of 8 MiB");
    expect_long_row("a,\"m,1700000000,1", '\n', ROW_BYTES_MAX + (1 << 20), "6001 points, 0 replaced, 1 rejected");
}

static void names_give_stems(void **state)
{
    static const struct {
        const char *path, *stem;
        bool is_data;
    } cases[] = {{"a/b.c/pump.2024.CSV.gz", "pump.2024", true},
                 {"x.log.1", "x", true},
                 {"x.log-2024-03-01.zst", "x", true},
                 {"room7.jsonl", "room7", true},
                 {"README.txt", "README", false},
                 {"changes.csv", "changes", true},
                 {"dump.bin.gz", "dump.bin", false},
                 {"x.log1", "x.log1", false},
                 {"a.csv/2024", "2024", false},
                 {".csv", ".csv", false}};

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct slice stem = file_name_stem(cases[i].path);
        assert_int_equal(stem.length, strlen(cases[i].stem));
        assert_memory_equal(stem.bytes, cases[i].stem, stem.length);
        assert_int_equal(file_name_suggests_data(cases[i].path), cases[i].is_data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(later_rows_win_across_blocks),
        cmocka_unit_test(quoted_line_endings_are_not_rows),
        cmocka_unit_test(bad_rows_keep_their_lines_and_order),
        cmocka_unit_test(late_bad_row_stores_nothing),
        cmocka_unit_test(tables_follow_each_other),
        cmocka_unit_test(late_byte_settles_the_encoding),
        cmocka_unit_test(padding_and_a_torn_line_end_a_file),
        cmocka_unit_test(zeros_inside_a_file_spoil_one_row),
        cmocka_unit_test(late_date_settles_the_order),
        cmocka_unit_test(late_sensor_starts_the_file_again),
        cmocka_unit_test(interruption_stores_nothing),
        cmocka_unit_test(row_limit_holds_to_the_byte),
        cmocka_unit_test(names_give_stems),
    };
    const char *parent = getenv("TMPDIR");
    char *folder = NULL;

    (void)signal(SIGPIPE, SIG_IGN);
    if (asprintf(&folder, "%s/tsdb-pipeline-XXXXXX", parent ? parent : "/tmp") < 0 || !mkdtemp(folder) ||
        chdir(folder) != 0)
        return 1;

    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    tree_remove(folder);
    free(folder);
    return failures;
}
