/* The reading of a stream of records, from the bytes to the records, however the bytes are cut into reads. */
#include "tools/import/formats/csv/long_table.h"
#include "tools/text/buffer.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Adds an entry to the transcript: a record as tag|metric|nanoseconds|value; or a problem in <> or, if fatal, []. */
static void transcribe(struct buffer *out, import_status status, const struct record *record,
                       const struct problem *problem)
{
    char entry[PROBLEM_BYTES + 2] = "";

    if (status == IMPORT_OK)
        (void)snprintf(entry, sizeof entry, "%.*s|%.*s|%" PRId64 "|%g;", (int)record->tag.length, record->tag.bytes,
                       (int)record->metric.length, record->metric.bytes, record->time, record->value.nearest);
    else if (status == IMPORT_BAD_ROW)
        (void)snprintf(entry, sizeof entry, "<%.*s>", (int)strcspn(problem->text, ":"), problem->text);
    else if (status == IMPORT_BAD_FILE)
        (void)snprintf(entry, sizeof entry, "[%.*s]", (int)strcspn(problem->text, ":;("), problem->text);
    buffer_add_text(out, entry);
}

/* The reader sees a file that grows by `piece` bytes whenever it has run out. */
static void expect_in_pieces(struct slice input, size_t piece, enum time_unit unit, const char *expected)
{
    int file = memfd_create("input", 0);
    struct buffer transcript = {0};
    struct long_table table;
    struct problem problem;
    struct record record;
    size_t written = 0;

    long_table_open(&table, file, unit);
    for (import_status status = IMPORT_AGAIN; status != IMPORT_END && status != IMPORT_BAD_FILE;) {
        if (status == IMPORT_AGAIN && table.rows.source.position == written) {
            size_t length = input.length - written < piece ? input.length - written : piece;
            assert_int_equal(pwrite(file, input.bytes + written, length, (off_t)written), length);
            written += length;
        }
        status = long_table_next(&table, &record, &problem);
        assert_int_not_equal(status, IMPORT_FAILED);
        transcribe(&transcript, status, &record, &problem);
    }
    assert_string_equal(buffer_text(&transcript), expected);

    buffer_free(&transcript);
    long_table_close(&table);
    close(file);
}

static void expect(struct slice input, enum time_unit unit, const char *expected)
{
    for (size_t piece = 1; piece <= input.length + 1; piece++)
        expect_in_pieces(input, piece, unit, expected);
}

static void add_gzip_member(struct buffer *out, const char *text)
{
    unsigned char member[256];
    z_stream stream = {.next_in = (unsigned char *)text,
                       .avail_in = (uInt)strlen(text),
                       .next_out = member,
                       .avail_out = sizeof member};

    assert_int_equal(deflateInit2(&stream, 6, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    buffer_add(out, member, stream.total_out);
    deflateEnd(&stream);
}

static void spellings_of_one_table_read_alike(void **state)
{
    static const char *const spellings[] = {
        "a,m,1,7\nb,m,2,7.25\n",
        "a,m,1,7\rb,m,2,7.25",
        "\xef\xbb\xbftag,metric,time,value\r\na,m,1,7\r\nb,m,2,7.25\r\n",
        "\n\"VALUE\",Time,metric,tag\n\n7,1,m,a\n,,,\n  \n7.25,2,m,b\n\n",
        "\"a\",\"m\",\"1\",\"7\"\n b , \"m\" ,\t2, +7.25 ,,",
        ",tag,metric,time,value,\n0,a,m,1,7,\n1,b,m,2,7.25",
        "tag,metric,time,value\na,m,1,7\n\xef\xbb\xbfmetric,tag,time,value\nm,b,2,7.25\n",
        "a,m,1,7\nb,m,1970-01-01T00:00:00.000000002Z,7.25\n",
    };

    (void)state;
    for (size_t i = 0; i < COUNT(spellings); i++)
        expect(slice_of(spellings[i]), UNIT_NS, "a|m|1|7;b|m|2|7.25;");
}

static void rows_give_records_or_located_problems(void **state)
{
    static const struct {
        const char *input, *expected;
    } cases[] = {
        {"", ""},
        {"\"a,\"\"b\"\"\",\" c\r\nd\",1,1\r\nx,m,y,1", "a,\"b\"| c\r\nd|1|1;<line 3, column 3>"},
        {"'=a,''-b,1,1\n'c,5\" disk,1,1\ntag,value,1,1", "=a|'-b|1|1;'c|5\" disk|1|1;tag|value|1|1;"},
        {"a,m,1\na,m,1,2,5\n,m,1,1\na,\xb0,1,1",
         "<line 1, column 4><line 2, column 5><line 3, column 1><line 4, column 2>"},
        {"a,m,2,\na,m,3,NaN\na,m,4,NA", "<line 1, column 4>a|m|3|nan;<line 3, column 4>"},
        {"5\" disk,m,1,1\r\"a\rb\",m,2,2\rx", "5\" disk|m|1|1;a\rb|m|2|2;<line 3, column 2>"},
        {"a,\"m,1,1\nb,m,2,2\n", "<line 1>b|m|2|2;"},
        {"a,\"m,1,1\n\"b\",m,2,2\n", "<line 1>b|m|2|2;"},
        {"value,time,metric,tag\nx,1,m,a\n", "<line 2, column 1>"},
        {"metric,tag,timestamp,value\nm,a,1,1\n", "[line 1]"},
        {"tag,metric,time,value,value\na,m,1,1,2\n", "[line 1]"},
        {"PK\x03\x04t,a", "[this is a zip archive or an .xlsx workbook]"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++)
        expect(slice_of(cases[i].input), UNIT_NS, cases[i].expected);
}

static void each_row_finds_its_own_unit(void **state)
{
    (void)state;
    expect(slice_of("a,m,5,1\na,m,1700000000.5,2\na,m,1700000000000,3\na,m,@5,4"), UNIT_NONE,
           "<line 1, column 3>a|m|1700000000500000000|2;a|m|1700000000000000000|3;a|m|5000000000|4;");
}

static void nul_byte_ends_the_file(void **state)
{
    static const char input[] = "a,m,1,1\na,m,2,2\0\n";

    (void)state;
    expect((struct slice){input, sizeof input - 1}, UNIT_NS, "a|m|1|1;[line 2]");
}

static void gzip_members_join_and_must_be_whole(void **state)
{
    struct buffer archive = {0};

    (void)state;
    add_gzip_member(&archive, "a,m,1,1\nb,m");
    add_gzip_member(&archive, "");
    add_gzip_member(&archive, ",2,2");
    expect((struct slice){archive.bytes, archive.length}, UNIT_NS, "a|m|1|1;b|m|2|2;");
    expect((struct slice){archive.bytes, archive.length - 1}, UNIT_NS, "a|m|1|1;[the gzip data is truncated]");

    if (archive.bytes)
        archive.bytes[archive.length - 1] ^= 1;
    expect((struct slice){archive.bytes, archive.length}, UNIT_NS, "a|m|1|1;[the gzip data is damaged ]");
    buffer_free(&archive);
}

static void expect_padded(const char *start, char padding, size_t length, const char *end, const char *expected)
{
    struct buffer input = {0};

    buffer_add_text(&input, start);
    while (input.length < length)
        buffer_add_byte(&input, padding);
    buffer_add_text(&input, end);
    expect_in_pieces(slice_of(buffer_text(&input)), input.length, UNIT_NS, expected);
    buffer_free(&input);
}

static void limits_hold(void **state)
{
    (void)state;
    expect_padded("a,m,1,1", ' ', ROW_BYTES_MAX - 1, "\nb,m,2,2", "a|m|1|1;b|m|2|2;");
    expect_padded("a,m,1,1", ' ', 2 * ROW_BYTES_MAX, "\n",
                  "[line 1 is longer than the limit of 8 MiB, or a quote in it is never closed]");
    expect_padded("\"a,m,1,1", '\n', 2 * ROW_BYTES_MAX, "b,m,2,2",
                  "[line 1 is longer than the limit of 8 MiB, or a quote in it is never closed]");
    expect_padded("", ',', ROW_FIELDS_MAX, "\nb,m,2,2", "<line 1>b|m|2|2;");
    expect_padded("", 'a', 16385, ",m,1,1", "<line 1, column 1>");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_table_read_alike),   cmocka_unit_test(rows_give_records_or_located_problems),
        cmocka_unit_test(each_row_finds_its_own_unit),         cmocka_unit_test(nul_byte_ends_the_file),
        cmocka_unit_test(gzip_members_join_and_must_be_whole), cmocka_unit_test(limits_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
