/* The readers of line protocol, Prometheus's text and Graphite's. */
#include "tests/support/harness.h"
#include "tools/import/infer/inference.h"
#include "tools/text/line_protocol.h"
#include "tools/text/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const int64_t five_seconds = 5 * SECOND;
static const struct import_options detecting = {.stem = "stem"}, in_ns = {.stem = "stem", .time_unit = UNIT_NS};

/* A copy with just the promised padding, which would change the reading if it were taken for text. */
static struct block block_of(const char *text, bool last)
{
    size_t length = strlen(text);
    char *copy = test_malloc(length + TEXT_PADDING);

    memset(mempcpy(copy, text, length), '7', TEXT_PADDING);
    return (struct block){{copy, length}, last};
}

static void block_free(struct block block)
{
    test_free((char *)block.text.bytes);
}

static void batch_show(const struct parsed_batch *batch, struct buffer *out)
{
    char value[EXACT_TEXT_BYTES];

    for (size_t i = 0; i < batch->count; i++) {
        number_format_exact(number_at(batch->values, batch->integers, i), value);
        buffer_add_format(out, "%s %s %" PRId64 " %s\n", name_index_at(&batch->names[TSDB_TAG], batch->tags[i]).bytes,
                          name_index_at(&batch->names[TSDB_METRIC], batch->metrics[i]).bytes, batch->times[i], value);
    }
    for (size_t i = 0; i < batch->fault_count; i++)
        buffer_add_format(out, "%s at %zu: %s\n", batch->faults[i].cut_short ? "torn" : "bad", batch->faults[i].column,
                          parsed_batch_fault_words(batch, &batch->faults[i]));
    if (batch->cells.missing + batch->cells.ignored > 0)
        buffer_add_format(out, "%" PRIu64 " missing, %" PRIu64 " ignored\n", batch->cells.missing,
                          batch->cells.ignored);
}

/* Shows the points, faults and counts of a block, or why it was refused. Returns the bytes that were taken. */
static size_t block_show(const struct inference *inference, struct import_options options, struct block block,
                         struct buffer *out)
{
    struct reader_request request = {.options = &options, .sample = block, .line = 1};
    struct reader *reader = NULL;
    struct parsed_batch batch = {0};
    struct problem problem;

    import_status status = inference->open(&request, &reader, &problem);
    if (status != IMPORT_OK) {
        assert_int_equal(status, IMPORT_BAD_FILE);
        buffer_add_format(out, "refused: %s\n", problem.text);
        return 0;
    }

    void *parser = inference->syntax->parser_create(reader);
    parsed_batch_begin(&batch, SIZE_MAX);
    block.text = slice_from(block.text, reader->start);
    assert_int_equal(inference->syntax->parse(reader, parser, block, &batch), IMPORT_OK);
    batch_show(&batch, out);

    size_t consumed = reader->start + batch.consumed;
    parsed_batch_free(&batch);
    inference->syntax->parser_free(parser);
    inference->syntax->close(reader);
    return consumed;
}

/* A star in `expected` stands for the rest of a line. */
static void assert_reads(const struct inference *inference, struct import_options options, const char *text,
                         const char *expected)
{
    struct block block = block_of(text, true);
    struct buffer out = {0};

    block_show(inference, options, block, &out);
    const char *got = buffer_text(&out), *wanted = expected;
    for (; *wanted == '*' || (*wanted != '\0' && *wanted == *got); wanted++)
        got += *wanted == '*' ? strcspn(got, "\n") : 1;
    if (*wanted != '\0' || *got != '\0')
        fail_msg("%.200s\ngave\n%.2000s\nnot\n%s", text, buffer_text(&out), expected);
    buffer_free(&out);
    block_free(block);
}

static void assert_each_reads(const struct inference *inference, struct import_options options,
                              const char *const cases[][2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_reads(inference, options, cases[i][0], cases[i][1]);
}

static void line_protocol_gives_labels_and_every_type(void **state)
{
    static const char *const cases[][2] = {
        {"cpu,host=b,dc=a user=1.5,idle=-2e3 7",
         "{dc=\"a\",host=\"b\"} cpu_user 7 1.5\n{dc=\"a\",host=\"b\"} cpu_idle 7 -2000\n"},
        {"# note \"\r\n\r\n  m  v=1  -7 \r\nm,tag=k v=2 8\r\n", "{} m_v -7 1\nk m_v 8 2\n"},
        {"m a=t,b=FALSE,c=-3i,d=4u 1", "{} m_a 1 1\n{} m_b 1 0\n{} m_c 1 -3\n{} m_d 1 4\n"},
        {"m a=9007199254740993i,b=18446744073709551615u,c=-9223372036854775808i,d=9007199254740993,e=1i 1",
         "{} m_a 1 9007199254740993\n{} m_b 1 18446744073709551615\n{} m_c 1 -9223372036854775808\n"
         "{} m_d 1 9007199254740992\n{} m_e 1 1\n"},
        {"m a=9007199254740993i,b=18446744073709551616u 1\nm a=1 2",
         "{} m_a 2 1\nbad at 25: the value '18446744073709551616u' is out of range*\n"},
        {"a\\ b\\,c,k\\=\\ =v\\,\\\\x\" f\\ \\=\"=1 1", "{\"k= \"=\"v,\\\\\\\\x\\\"\"} a b,c_f =\" 1 1\n"},
        {"m a=1,s=\"x, y=2 \\\" \\\\\",b=2 1", "{} m_a 1 1\n{} m_b 1 2\n0 missing, 1 ignored\n"},
        {"m s=\"\nm v=9 9\n\",v=1 1\nm v=2 2", "{} m_v 1 1\n{} m_v 2 2\n0 missing, 1 ignored\n"},
        {"m v=1 9223372036854775807\nm v=2 -9223372036854775808",
         "{} m_v 9223372036854775807 1\n{} m_v -9223372036854775808 2\n"},
        {"# DDL\nCREATE DATABASE d WITH NAME autogen\n# DML\nm v=1 1\n", "{} m_v 1 1\n"},
        {"tsdb_metric v=1 1", "{_measurement=\"tsdb_metric\"} tsdb_metric_v 1 1\n"},
        /* What came next before is only a guess. */
        {"m v=1 1\nm v=2 2\nm vv=3 3\nmm v=4 4\nm,a=b v=5 5",
         "{} m_v 1 1\n{} m_v 2 2\n{} m_vv 3 3\n{} mm_v 4 4\n{a=\"b\"} m_v 5 5\n"}};

    (void)state;
    assert_each_reads(&infer_influx, in_ns, cases, COUNT_OF(cases));
}

/* The names are those that InfluxDB 1.6.7 gives for the same lines. */
static void line_protocol_unescapes_as_influxdb_does(void **state)
{
    static const char *const cases[][2] = {
        {"k\\=v f=1 1\nk\\\"v f=2 1\nk\\v f=3 1", "{} k=v_f 1 1\n{} k\"v_f 1 2\n{} k\\v_f 1 3\n"},
        {"m a\\\"b=1,a\\\\\"b=2,a\\\\b=3 1", "{} m_a\"b 1 1\n{} m_a\\\"b 1 2\n{} m_a\\\\b 1 3\n"},
        {"m,t=a\\\"b f=1 1", "{t=\"a\\\\\\\"b\"} m_f 1 1\n"},
        {"m,t=a\\\nb f=1 1\nm f=2 2", "{t=\"a\\\\\\nb\"} m_f 1 1\n{} m_f 2 2\n"},
        {"m\\\nn s=\"x\ny\",f\\\n\\\ng=1 1", "{} m\\\nn_f\\\n\\\ng 1 1\n0 missing, 1 ignored\n"},
        {"m,t=a\\\\\nb f=1 1", "{} b_f 1 1\nbad at 8: the line has no fields*\n"},
        {"m f=1 1\\\nm g=2 2\n", "bad at 7: the time '1\\\n*\n"},
        {"k\\\\=v f=1 1\nk\\\\,v f=1 1\n", "bad at 1: the measurement*\nbad at 1: the measurement*\n"}};
    struct block block = block_of("m f=1 1\nm,t=a\\\n", false);
    struct buffer out = {0};

    (void)state;
    assert_each_reads(&infer_influx, in_ns, cases, COUNT_OF(cases));
    assert_int_equal(block_show(&infer_influx, in_ns, block, &out), strlen("m f=1 1\n"));
    block_free(block);
    buffer_free(&out);
}

static void line_protocol_keeps_apart_what_influxdb_does(void **state)
{
    static const char *const cases[][2] = {
        {"disk_io read=1 1\ndisk io_read=2 1", "{_measurement=\"disk_io\"} disk_io_read 1 1\n{} disk_io_read 1 2\n"},
        {"_a b=1 1\na_ b=2 1\na _b=3 1", "{} _a_b 1 1\n{_measurement=\"a_\"} a__b 1 2\n{} a__b 1 3\n"},
        {"m,db=a,exported_db=b,_rp=c,dbs=d,exported_x=e v=1 1",
         "{dbs=\"d\",exported__rp=\"c\",exported_db=\"a\",exported_exported_db=\"b\",exported_x=\"e\"} m_v 1 1\n"},
        {"# CONTEXT-DATABASE: a\n# CONTEXT-RETENTION-POLICY:autogen\nm v=1 1", "{db=\"a\"} m_v 1 1\n"},
        {EXPORT_COMMENT_START "ns" EXPORT_COMMENT_END "\nm,db=a v=1 1", "{db=\"a\"} m_v 1 1\n"}};

    (void)state;
    assert_each_reads(&infer_influx, in_ns, cases, COUNT_OF(cases));
}

static void a_bad_line_is_dropped_whole_and_alone(void **state)
{
    static const char *const cases[][2] = {
        {"m a=1,s=\"x\",b=oops 1\nm v=2 2\n", "{} m_v 2 2\nbad at 15: the value 'oops' is not a number*\n"},
        {"m v=1.5i 1\nm v=-1u 1\nm v=1e999 1\nm v= 1\n", "bad at 5: *\nbad at 5: *\nbad at 5: *\nbad at 5: *\n"},
        {"m,a=1,a=2 v=1 1\nm,a= v=1 1\n,a=1 v=1 1\n",
         "bad at 1: the label 'a' comes twice*\nbad at 3: *\nbad at 1: *\n"},
        {"m,a=\xff v=1 1\n", "bad at 1: the tag *\n"},
        {"m\nm v 1\nm v=1, 1\nm v=1 1 2\nm v=1 9223372036854775808\n",
         "bad at 2: *\nbad at 3: *\nbad at 7: *\nbad at 7: *\nbad at 7: the time '9223372036854775808', in ns, is "
         "out*\n"},
        {"m s=\"torn\nm v=1 1\nm s=\"x\",v=2 2\n",
         "{} m_v 1 1\n{} m_v 2 2\nbad at 5: the string has no closing quote\n0 missing, 1 ignored\n"},
        {"m,a= s=\"\nm v=9 9\n\" 1\n", "bad at 3: *\n"},
        {"m v=1 1\nm v=2", "{} m_v 1 1\ntorn at 6: the line has no time; give one with --at*\n"},
        {"m v=1 1\nm v=x 2", "{} m_v 1 1\nbad at 5: *\n"}};

    (void)state;
    assert_each_reads(&infer_influx, in_ns, cases, COUNT_OF(cases));
}

static void an_open_string_waits_for_the_next_block_up_to_the_limit(void **state)
{
    struct buffer text = {0}, out = {0};

    (void)state;
    buffer_add_text(&text, "m v=1 1\nm v=2,s=\"a\n");
    struct block block = block_of(buffer_text(&text), false);
    assert_int_equal(block_show(&infer_influx, in_ns, block, &out), strlen("m v=1 1\n"));
    assert_string_equal(buffer_text(&out), "{} m_v 1 1\n");
    block_free(block);

    buffer_add_format(&text, "#%*s\n", (int)ROW_BYTES_MAX, "");
    block = block_of(buffer_text(&text), false);
    assert_int_equal(block_show(&infer_influx, in_ns, block, &out), text.length);
    assert_non_null(strstr(buffer_text(&out), "no closing quote"));
    block_free(block);
    buffer_free(&text);
    buffer_free(&out);
}

static void prometheus_gives_every_form_of_a_series(void **state)
{
    static const char *const cases[][2] = {
        {"# HELP a x\na:b{z=\"1\", y = \"\\\\ \\\" \\n} #\",} +Inf 1", "{y=\"\\\\ \\\" \\n} #\",z=\"1\"} a:b 1 inf\n"},
        {"{\"a.b\",\"c d\"=\"\xc3\xa9\"} 1 1\n{e=\"\",__name__=\"f\"} -1e3 2",
         "{\"c d\"=\"\xc3\xa9\"} a.b 1 1\n{} f 2 -1000\n"},
        {"a 1 1\na 2 2\na {b=\"c\"}\t3 3\na{} 4 4", "{} a 1 1\n{} a 2 2\n{b=\"c\"} a 3 3\n{} a 4 4\n"},
        {"a 1 1 # {trace=\"x\"} 9 9\na NaN 2\n", "{} a 1 1\n1 missing, 0 ignored\n"},
        {"a{\"b\"} 1 1\n{c=\"d\"} 1 1\na{b=c} 1 1\na{b=\"c 1 1\na-b 1 1\na 1 1 1\na\n",
         "bad at 3: the line names its metric twice*\nbad at 1: the metric '' is empty*\nbad at 5: *\n"
         "bad at 5: the quote is not closed\nbad at 2: *\nbad at 6: *\nbad at 2: the value is missing\n"}};

    (void)state;
    assert_each_reads(&infer_prometheus, in_ns, cases, COUNT_OF(cases));
}

static void a_dump_has_the_escapes_of_go_and_a_scrape_has_not(void **state)
{
    static const char *const cases[][2] = {
        {"{A=\"\\t\\r\\a\\x7f\", __name__=\"m\\u00a0\", b=\"\\\\t\\\"\\n\\u200b\\U000e0001\"} 1 1",
         "{A=\"\t\r\a\x7f\",b=\"\\\\t\\\"\\n\xe2\x80\x8b\xf3\xa0\x80\x81\"} m\xc2\xa0 1 1\n"},
        {"m{a=\"\\t\"} 1 1\n{\"m\",a=\"\\t\"} 2 2", "{a=\"\\\\t\"} m 1 1\n{a=\"\\\\t\"} m 2 2\n"},
        {"{__name__=\"\\q\"} 1 1\n{__name__=\"\\u12\"} 1 1\n{__name__=\"\\U00110000\"} 1 1\n",
         "bad at 13: a dump has no such escape*\nbad at 14: a dump*\nbad at 22: a dump*\n"},
        {"{__name__=\"\\xe9\"} 1 1\n{__name__=\"\\ud800\"} 1 1\n", "bad at 1: the metric*\nbad at 1: the metric*\n"}};

    (void)state;
    assert_each_reads(&infer_prometheus, in_ns, cases, COUNT_OF(cases));
}

static void graphite_gives_paths_and_their_labels(void **state)
{
    struct import_options options = {.stem = "stem", .at = &five_seconds};

    (void)state;
    assert_reads(&infer_graphite, options, "a.b 1.5 1700000000\r\na.b;z=1;y=x=2 2 1700000000.25\nc 3 -1\nc;d 4 -1\n",
                 "{} a.b 1700000000000000000 1.5\n{y=\"x=2\",z=\"1\"} a.b 1700000000250000000 2\n{} c 5000000000 3\n"
                 "bad at 3: 'd' is not a label*\n");
}

static void one_unit_holds_for_a_whole_file(void **state)
{
    static const char *const cases[][2] = {
        {"a 1 1700000000123", "{} a 1700000000123000000 1\n"},
        {"a 1 1700000000.123456789\na 2 1.700000000123456788e+09\na 3 17e8",
         "{} a 1700000000123456789 1\n{} a 1700000000123456788 2\n{} a 1700000000000000000 3\n"},
        {"a 1 1700000000123\n# EOF\n", "{} a 1700000000123000000 1\n"},
        {"a 1 12\na 2 -5e-1\n# EOF\n", "{} a 12000000000 1\n{} a -500000000 2\n"},
        {"a 1 +17e8\na 2 0.00000000000000000000000000000000000000017e49\na 3 1700000000,5\n",
         "{} a 1700000000000000000 1\n{} a 1700000000000000000 2\nbad at 5: the time '1700000000,5' is not*\n"},
        {"a 1 12\n", "refused: no one unit puts the times, such as '12', in 1980-2100; give --time-unit*\n"},
        {"a 1 1700000000000\na 2 1700000000\n", "refused: no one unit*\n"},
        {"a 1 1700000000\na 2 1700000000000\na 3 1700000000001\n",
         "{} a 1700000000000000000 2\n{} a 1700000000001000000 3\nbad at 5: the time '1700000000' is outside*\n"},
        {"a 1 1700000000000\na 2 17000", "{} a 1700000000000000000 1\ntorn at 5: *\n"},
        {"a 1 1700000000.0000000001\n", "bad at 5: the time '1700000000.0000000001', in s, is finer*\n"},
        {"a 1\nb 2\n# EOF\n", "refused: the lines have no times; give theirs with --at*\n"}};

    (void)state;
    assert_each_reads(&infer_prometheus, detecting, cases, COUNT_OF(cases));
    assert_reads(&infer_influx, detecting, EXPORT_COMMENT_START "ms" EXPORT_COMMENT_END "\ntsdb_metric v=1 3\n",
                 "{} v 3000000 1\n");
    assert_reads(&infer_influx, detecting, "# INFLUXDB EXPORT: all\nm v=1 3\n", "{} m_v 3 1\n");
}

static void the_end_of_a_long_file_can_settle_its_unit(void **state)
{
    struct block sample = block_of("a 1 12\n", false), end = block_of("a 2 13\n# EOF\n", true);
    struct reader_request request = {.options = &detecting, .sample = sample, .line = 1};
    struct reader *reader = NULL;
    struct problem problem;
    struct buffer words = {0};

    (void)state;
    assert_int_equal(infer_prometheus.open(&request, &reader, &problem), IMPORT_AMBIGUOUS);
    assert_int_equal(infer_prometheus.disambiguate(reader, sample, &problem), IMPORT_AMBIGUOUS);
    assert_non_null(strstr(problem.text, "--time-unit"));
    assert_int_equal(infer_prometheus.disambiguate(reader, end, &problem), IMPORT_OK);
    syntax_prometheus.describe(reader, &words);
    assert_string_equal(buffer_text(&words), "Prometheus text, times in s");
    syntax_prometheus.close(reader);
    buffer_free(&words);
    block_free(sample);
    block_free(end);
}

static void options_add_a_tag_a_time_and_missing_values(void **state)
{
    static const char *const missing[] = {"-999", "none"};
    struct import_options options = {
        .stem = "stem", .tag = "t", .at = &five_seconds, .missing = missing, .missing_count = 2, .keep_nan = true};

    (void)state;
    assert_reads(&infer_influx, options, "m a=-999i,b=none,c=nan\nm,k=v a=-999.0,b=1\nm,tag=u a=1\n",
                 "t m_c 5000000000 nan\n{k=\"v\",tag=\"t\"} m_b 5000000000 1\n"
                 "bad at 1: the line has a label 'tag' already*\n3 missing, 0 ignored\n");
}

/* As a server does: a reader from no sample, and one parser for many bodies. The names outgrow what it remembers. */
static void a_parser_outlasts_its_memory_of_series(void **state)
{
    enum { SERIES = 5000, PADDING = 15000 };
    struct reader_request request = {.options = &in_ns, .line = 1};
    struct reader *reader = NULL;
    struct problem problem;
    struct parsed_batch batch = {0};
    static char line[PADDING + 2 * TEXT_PADDING];

    (void)state;
    assert_int_equal(infer_influx.open(&request, &reader, &problem), IMPORT_OK);
    void *parser = syntax_influx.parser_create(reader);
    for (unsigned i = 0; i < 2 * SERIES; i++) {
        int length = snprintf(line, sizeof line, "m%u,k=%0*u v=1 1\n", i % 2, PADDING, i % SERIES);
        parsed_batch_begin(&batch, 1);
        assert_int_equal(syntax_influx.parse(reader, parser, (struct block){{line, (size_t)length}, true}, &batch),
                         IMPORT_OK);
        assert_int_equal(batch.count, 1);
        assert_int_equal(batch.tags[0], i % SERIES);
        assert_int_equal(batch.metrics[0], i % 2);
    }
    parsed_batch_begin(&batch, 1);
    int length = snprintf(line, sizeof line, "m v=x 1\n");
    assert_int_equal(syntax_influx.parse(reader, parser, (struct block){{line, (size_t)length}, true}, &batch),
                     IMPORT_OK);
    assert_int_equal(batch.fault_count, 1);
    assert_null(strstr(parsed_batch_fault_words(&batch, batch.faults), "--na"));
    parsed_batch_free(&batch);
    syntax_influx.parser_free(parser);
    syntax_influx.close(reader);
}

static void each_format_claims_its_own_and_no_table(void **state)
{
    static const struct inference *const inferences[] = {&infer_influx, &infer_prometheus, &infer_graphite, NULL};
    static const struct {
        const struct inference *inference;
        const char *text;
    } cases[] = {{&infer_influx, "# note\nnot a line\nm,a=b v=1 1700000000\nm v=2 1700000001\n"},
                 {&infer_influx, "m v=1\n"},
                 {&infer_influx, "1w,a=b v=1 1700000000\n"},
                 {&infer_influx, "# DDL\nCREATE DATABASE d\n# DML\nm v=1 5\n"},
                 {&infer_influx, EXPORT_COMMENT_START "ns" EXPORT_COMMENT_END "\n"},
                 {&infer_prometheus, "# TYPE up gauge\nup 1\n"},
                 {&infer_prometheus, "not a line\nup{a=\"b.c\"} 1 1700000000\nup 2 1700000000\n"},
                 {&infer_prometheus, "node_load1 0.5 1700000000000\n"},
                 {&infer_prometheus, "up 1 5\n# EOF\n"},
                 {&infer_graphite, "# note\n000\na.b.c 1 1700000000\nup 1 1700000000\nbad line\n"},
                 {&infer_graphite, "a;b=c 1 1700000000\n"},
                 {&infer_graphite, "10.0.0.1.load 1 -1\n"},
                 {NULL, ""},
                 {NULL, "# only a note\n"},
                 {NULL, "2021-01-01 12.5 1700000000\n"},
                 {NULL, "01.02.2021 12.5 1700000000\n"},
                 {NULL, "1.5 12.5 1700000000\n"},
                 {NULL, "2021-01-01T00:00:00Z temp=21.5\n"},
                 {NULL, "2021-01-01,a=1 b=2\n"},
                 {NULL, "name,note\na,b=1 c=2\na,b=1 c=3\n"},
                 {NULL, "name low high\nname 1 2\nother_name 3 4\n"},
                 {NULL, "name value time\na.b 1 1700000000\na.c 1 1700000000\n"},
                 {NULL, "name value time\na_b 1 1700000000\na_c 1 1700000000\n"},
                 {NULL, "# TYPE value time\nkitchen 1 1700000000\n"},
                 {NULL, "a.b\t1\t1700000000\n"},
                 {NULL, "a_b   1  1700000000\n"},
                 {NULL, "a.b,c 1 1700000000\n"},
                 {NULL, "a.b,1,1700000000\n"},
                 {NULL, "{\"a\":1,\"time\":1700000000}\n"},
                 {NULL, "level=info n=1 1700000000\n"}};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct block block = block_of(cases[i].text, true);
        for (size_t s = 0; inferences[s]; s++)
            if (inferences[s]->recognise(block) != (inferences[s] == cases[i].inference))
                fail_msg("syntax %zu misjudges\n%s", s, cases[i].text);
        block_free(block);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(line_protocol_gives_labels_and_every_type),
                                       cmocka_unit_test(line_protocol_unescapes_as_influxdb_does),
                                       cmocka_unit_test(line_protocol_keeps_apart_what_influxdb_does),
                                       cmocka_unit_test(a_bad_line_is_dropped_whole_and_alone),
                                       cmocka_unit_test(an_open_string_waits_for_the_next_block_up_to_the_limit),
                                       cmocka_unit_test(prometheus_gives_every_form_of_a_series),
                                       cmocka_unit_test(a_dump_has_the_escapes_of_go_and_a_scrape_has_not),
                                       cmocka_unit_test(graphite_gives_paths_and_their_labels),
                                       cmocka_unit_test(one_unit_holds_for_a_whole_file),
                                       cmocka_unit_test(the_end_of_a_long_file_can_settle_its_unit),
                                       cmocka_unit_test(options_add_a_tag_a_time_and_missing_values),
                                       cmocka_unit_test(a_parser_outlasts_its_memory_of_series),
                                       cmocka_unit_test(each_format_claims_its_own_and_no_table)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
