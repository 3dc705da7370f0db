/* Values, times, names and label sets to and from text. */
#include "engine/index/labels.h"
#include "tests/support/harness.h"
#include "tools/text/charconv.h"
#include "tools/text/escape.h"
#include "tools/text/label_set.h"
#include "tools/text/number.h"
#include "tools/text/timestamp.h"
#include "tools/text/utf8.h"
#include "tools/text/width.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

/* Odd, so that its multiples spread over all 64-bit numbers. */
#define STRIDE UINT64_C(0x9e3779b97f4a7c15)
#define SAMPLES 200000

static void values_print_short_and_plain(void **state)
{
    static const struct {
        double value;
        const char *text;
    } cases[] = {{0.3, "0.3"},
                 {0.1 + 0.2, "0.30000000000000004"},
                 {-0.0, "-0"},
                 {100000, "100000"},
                 {1e-6, "0.000001"},
                 {1e15, "1000000000000000"},
                 {1e19, "1e+19"},
                 {5e-324, "5e-324"},
                 {0x1p53, "9007199254740992"},
                 {0x1p53 + 2, "9.007199254740994e+15"},
                 {-INFINITY, "-inf"},
                 {-NAN, "nan"}};
    char text[NUMBER_TEXT_BYTES];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(number_format(cases[i].value, text), strlen(cases[i].text));
        assert_string_equal(text, cases[i].text);
    }
}

static void values_read_back_bit_for_bit(void **state)
{
    char text[NUMBER_TEXT_BYTES];

    (void)state;
    for (uint64_t i = 0, bits = 0; i < SAMPLES; i++, bits += STRIDE) {
        double value = 0, back = 0;
        memcpy(&value, &bits, sizeof value);
        if (isnan(value))
            continue;
        number_format(value, text);
        assert_int_equal(number_parse(slice_of(text), &back), NUMBER_OK);
        assert_memory_equal(&value, &back, sizeof value);
    }
}

static void doubtful_numbers_are_told_apart(void **state)
{
    static const struct {
        const char *text;
        enum number_reading reading;
    } cases[] = {{"+1.5E3", NUMBER_OK},           {"-Infinity", NUMBER_OK},  {"1e999", NUMBER_OUT_OF_RANGE},
                 {"1e-999", NUMBER_OUT_OF_RANGE}, {"", NUMBER_MALFORMED},    {"+-1", NUMBER_MALFORMED},
                 {"0x10", NUMBER_MALFORMED},      {"1,5", NUMBER_MALFORMED}, {"5%", NUMBER_MALFORMED}};
    double value = 0;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(number_parse(slice_of(cases[i].text), &value), cases[i].reading);
}

static void digits_that_fit_64_bits_are_an_integer(void **state)
{
    static const char *const cases[][2] = {{"9007199254740992", "9007199254740992"},
                                           {"9007199254740993", "9007199254740993"},
                                           {"+009007199254740994", "9007199254740994"},
                                           {"-9007199254740993", "-9007199254740993"},
                                           {"-9223372036854775808", "-9223372036854775808"},
                                           {"18446744073709551615", "18446744073709551615"},
                                           {"-9223372036854775809", "-9.223372036854776e+18"},
                                           {"18446744073709551616", "1.8446744073709552e+19"},
                                           {"9007199254740994.0", "9.007199254740994e+15"},
                                           {"1e18", "1e+18"},
                                           {"-0", "-0"},
                                           {"inf", "inf"}};
    char text[EXACT_TEXT_BYTES];
    struct number number;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(number_parse_exact(slice_of(cases[i][0]), &number), NUMBER_OK);
        assert_true(number.nearest == strtod(cases[i][0], NULL));
        assert_int_equal(number_format_exact(number, text), strlen(cases[i][1]));
        assert_string_equal(text, cases[i][1]);
    }
    number_format_exact((struct number){-0x1p127, {0, INT64_MIN}}, text);
    assert_string_equal(text, "-170141183460469231731687303715884105728");
    assert_true(numbers_are_equal((struct number){-0x1p63, {UINT64_C(1) << 63, -1}}, (struct number){-0x1p63, {0}}));
    assert_false(numbers_are_equal((struct number){0x1p64, {UINT64_MAX, 0}}, (struct number){0x1p64, {0}}));
}

static void times_are_read_in_every_form(void **state)
{
    const int64_t now = 1700000000 * SECOND;
    const struct {
        const char *text;
        int64_t time;
    } cases[] = {{"2023-11-14T22:13:20Z", now},
                 {"2023-11-15t07:13:20.5+09:00", now + SECOND / 2},
                 {"2023-11-14 18:43:20 -0330", now},
                 {"2023-11-14 22:13", now - 20 * SECOND},
                 {"2000-02-29", 951782400 * SECOND},
                 {"1677-09-21T00:12:43.145224192Z", INT64_MIN},
                 {"2262-04-11T23:47:16.854775807000Z", INT64_MAX},
                 {"now", now},
                 {"-1.5h", now - 5400 * SECOND},
                 {"-5ms", now - 5000000},
                 {"@-61", -61 * SECOND},
                 {"@-0.25", -SECOND / 4},
                 {"@5.000000001", 5 * SECOND + 1},
                 {"1700000000.123456789", now + 123456789},
                 {"1700000000000.5", now + 500000},
                 {"1700000000000000", now},
                 {"1700000000000000001", now + 1}};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t time = 0;
        assert_int_equal(time_parse_in_zone(slice_of(cases[i].text), UNIT_NONE, now, NULL, &time), TIME_OK);
        assert_int_equal(time, cases[i].time);
    }
}

static void doubtful_times_are_refused(void **state)
{
    static const struct {
        const char *text;
        enum time_reading reading;
    } cases[] = {{"", TIME_MALFORMED},
                 {"05/06/2021", TIME_MALFORMED},
                 {"1.7e9", TIME_MALFORMED},
                 {"-1M", TIME_MALFORMED},
                 {"2100-02-29", TIME_IMPOSSIBLE},
                 {"2024-01-01T24:00:00Z", TIME_IMPOSSIBLE},
                 {"2022-01-10 09:00:00 JST", TIME_UNKNOWN_ZONE},
                 {"2022-01-10 09:00 PM", TIME_UNKNOWN_ZONE},
                 {"0000-01-01", TIME_OUT_OF_RANGE},
                 {"1677-09-21T00:12:43.145224191Z", TIME_OUT_OF_RANGE},
                 {"@9223372036.854775808", TIME_OUT_OF_RANGE},
                 {"@18446744073709551617", TIME_OUT_OF_RANGE},
                 {"-99999999999999999999999w", TIME_OUT_OF_RANGE},
                 {"@1.0000000001", TIME_TOO_FINE},
                 {"1700000000000000000.5", TIME_TOO_FINE},
                 {"20240301", TIME_NEEDS_UNIT},
                 {"-1700000000", TIME_NEEDS_UNIT}};
    int64_t time = 0;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(time_parse_in_zone(slice_of(cases[i].text), UNIT_NONE, 0, NULL, &time), cases[i].reading);
}

static void times_print_at_the_edges(void **state)
{
    static const struct {
        int64_t time;
        enum time_unit unit;
        const char *text;
    } cases[] = {{INT64_MIN, UNIT_NONE, "1677-09-21T00:12:43.145224192Z"},
                 {INT64_MAX, UNIT_NONE, "2262-04-11T23:47:16.854775807Z"},
                 {-1, UNIT_NONE, "1969-12-31T23:59:59.999999999Z"},
                 {50000000, UNIT_NONE, "1970-01-01T00:00:00.05Z"},
                 {INT64_MIN, UNIT_NS, "-9223372036854775808"},
                 {-1, UNIT_S, "-1"}};
    char text[TIME_TEXT_BYTES];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(time_format(cases[i].time, cases[i].unit, text), strlen(cases[i].text));
        assert_string_equal(text, cases[i].text);
    }
}

static void every_day_agrees_with_the_c_library_and_reads_back(void **state)
{
    /* A second short of a day, so that the time of day varies too. */
    const time_t step = 86399;
    char text[TIME_TEXT_BYTES], expected[TIME_TEXT_BYTES];

    (void)state;
    for (time_t seconds = INT64_MIN / SECOND; seconds <= INT64_MAX / SECOND; seconds += step) {
        struct tm fields;
        int64_t back = 0;
        assert_true(strftime(expected, sizeof expected, "%FT%TZ", gmtime_r(&seconds, &fields)) > 0);
        time_format(seconds * SECOND, UNIT_NONE, text);
        assert_string_equal(text, expected);
        assert_int_equal(time_parse_in_zone(slice_of(text), UNIT_NONE, 0, NULL, &back), TIME_OK);
        assert_int_equal(back, seconds * SECOND);
    }
}

static int32_t fixed_offset(const void *rules, int64_t seconds)
{
    (void)seconds;
    return *(const int32_t *)rules;
}

static int64_t fixed_instant(const void *rules, int64_t reading)
{
    return reading - *(const int32_t *)rules;
}

static void times_print_with_an_offset_and_read_back(void **state)
{
    static const struct {
        int64_t time;
        int32_t offset;
        const char *text;
    } cases[] = {{0, 0, "1970-01-01T00:00:00Z"},
                 {0, 19800, "1970-01-01T05:30:00+05:30"},
                 {SECOND / 2, -1800, "1969-12-31T23:30:00.5-00:30"},
                 {0, 3208, "1970-01-01T00:00:00Z"},
                 {INT64_MAX, 7200, "2262-04-12T01:47:16.854775807+02:00"},
                 {INT64_MIN, -3600, "1677-09-20T23:12:43.145224192-01:00"}};
    char text[TIME_TEXT_BYTES];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int32_t offset = cases[i].offset;
        const struct zone zone = {"fixed", &offset, fixed_offset, fixed_instant};
        int64_t back = 0;
        assert_int_equal(time_format_in_zone(cases[i].time, &zone, text), strlen(cases[i].text));
        assert_string_equal(text, cases[i].text);
        assert_int_equal(time_parse_in_zone(slice_of(text), UNIT_NONE, 0, &zone, &back), TIME_OK);
        assert_int_equal(back, cases[i].time);
    }
}

static void only_times_without_an_offset_are_in_the_zone(void **state)
{
    static const struct {
        const char *text;
        int64_t time;
    } cases[] = {{"1970-01-02", 79200 * SECOND},
                 {"1970-01-01 02:00:01.5", 3 * SECOND / 2},
                 {"1970-01-01 00:00 UTC", 0},
                 {"@5", 5 * SECOND},
                 {"-1s", -SECOND},
                 {"2262-04-12 01:47:16.854775807", INT64_MAX}};
    int32_t offset = 7200;
    const struct zone zone = {"fixed", &offset, fixed_offset, fixed_instant};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t time = 0;
        assert_int_equal(time_parse_in_zone(slice_of(cases[i].text), UNIT_NONE, 0, &zone, &time), TIME_OK);
        assert_int_equal(time, cases[i].time);
    }
}

static void long_names_lose_their_middle(void **state)
{
    static const struct {
        const char *name;
        size_t columns;
        const char *text;
        size_t width;
    } cases[] = {{"kitchen", 7, "kitchen", 7},    {"kitchen", 6, "kit…en", 6},     {"kitchen", 1, "…", 1},
                 {"kitchen", 0, "", 0},           {"温度温度温度", 7, "温…度", 5}, {"a\n", 3, "a\\n", 3},
                 {"e\xcc\x81", 1, "e\xcc\x81", 1}};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer out = {0};
        assert_int_equal(text_add_fitted(&out, cases[i].name, cases[i].columns), cases[i].width);
        assert_string_equal(buffer_text(&out), cases[i].text);
        buffer_free(&out);
    }
}

static void names_stay_text(void **state)
{
    static const struct {
        void (*escape)(struct buffer *, struct slice);
        const char *name, *text;
    } cases[] = {{escape_csv, "PM2.5", "PM2.5"},
                 {escape_csv, "=A1", "'=A1"},
                 {escape_csv, "'=A1", "''=A1"},
                 {escape_csv, "'tis", "'tis"},
                 {escape_csv, "@a,\"b\"", "\"'@a,\"\"b\"\"\""},
                 {escape_csv, "a ", "\"a \""},
                 {escape_json, "a\"\\\n\x01\xff°", "\"a\\\"\\\\\\n\\u0001\\ufffd°\""},
                 {escape_xml, "<a&'\x01\xef\xbf\xbf\xff°", "&#60;a&#38;&#39;\\x01\\uffff\\xff°"},
                 {escape_terminal, "E:\\\t\x1b\xc2\x9b\xff°", "E:\\\\t\\x1b\\u009b\\xff°"}};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buffer out = {0};
        cases[i].escape(&out, slice_of(cases[i].name));
        assert_string_equal(buffer_text(&out), cases[i].text);
        buffer_free(&out);
    }
}

static void only_strict_utf8_is_valid(void **state)
{
    static const char *const invalid[] = {"\x80", "\xc0\xaf", "\xe2\x82", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xb0 C"};

    (void)state;
    assert_true(utf8_is_valid(slice_of("a°€\xf4\x8f\xbf\xbf")));
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        assert_false(utf8_is_valid(slice_of(invalid[i])));
}

static void plain_numbers_agree_with_the_full_parser(void **state)
{
    static const char others[] = "..,,--+e /:\xb0";
    unsigned taken = 0;

    (void)state;
    random_seed(1);
    for (unsigned round = 0; round < SAMPLES; round++) {
        char text[NUMBER_TEXT_BYTES], mark = round % 2 ? '.' : ',';
        size_t length = random_below(20), digits = 0, marks = 0;
        double plain = 0, full = 0;

        for (size_t i = 0; i < sizeof text; i++)
            text[i] = (char)(random_below(8) ? '0' + (int)random_below(10) : RANDOM_OF(others));
        bool read = number_parse_plain((struct slice){text, length}, mark, &plain), negative = text[0] == '-';
        for (size_t i = 0; i < length; i++) {
            digits += is_digit(text[i]);
            marks += text[i] == mark;
            text[i] = (char)(text[i] == mark ? '.' : text[i]);
        }

        bool is_plain = digits > 0 && marks <= 1 && negative + digits + marks == length;
        assert_true(read ? is_plain : !is_plain || digits > DBL_DIG);
        if (read) {
            assert_int_equal(number_parse((struct slice){text, length}, &full), NUMBER_OK);
            assert_memory_equal(&plain, &full, sizeof full);
            taken++;
        }
    }
    assert_true(taken > SAMPLES / 4);
}

static void short_decimals_print_as_the_standard_library_prints_them(void **state)
{
    char ours[NUMBER_TEXT_BYTES], theirs[NUMBER_TEXT_BYTES];

    (void)state;
    random_seed(2);
    for (unsigned round = 0; round < SAMPLES; round++) {
        double value = (double)(random_bits() >> (12 + random_below(52))) / pow(10, (double)random_below(7));
        value = value > 1 && round % 3 == 0 ? nextafter(value, 0) : value;
        value = round % 2 ? -value : value;
        theirs[charconv_write(theirs, sizeof theirs - 1, value, false)] = '\0';
        number_format(value, ours);
        assert_string_equal(ours, theirs);
    }
}

static void every_nan_reads_back_bit_for_bit(void **state)
{
    char text[EXACT_TEXT_BYTES];
    double value = 0, back = 0;

    (void)state;
    random_seed(3);
    for (unsigned round = 0; round < SAMPLES / 100; round++) {
        uint64_t bits = random_bits() << 63 | UINT64_C(0x7ff) << 52 | random_bits() >> (12 + random_below(52));
        memcpy(&value, &bits, sizeof value);
        assert_int_equal(
            number_parse((struct slice){text, number_format_exact((struct number){.nearest = value}, text)}, &back),
            NUMBER_OK);
        assert_memory_equal(&value, &back, sizeof value);
    }
    assert_int_equal(number_parse(slice_of("nan(0x3ff0000000000000)"), &value), NUMBER_OK);
    assert_true(isnan(value));
    number_format_exact((struct number){.nearest = NAN}, text);
    assert_string_equal(text, "nan");
}

static void assert_labels_agree(const struct labels *theirs, struct buffer *found)
{
    struct label *ours = (struct label *)found->bytes;
    const char *text = theirs->texts;
    struct buffer again = {0};
    tsdb_label labels[8];
    char built[256];

    assert_true(theirs->count <= COUNT_OF(labels));
    assert_int_equal(found->length / sizeof *ours, theirs->count);
    for (size_t i = 0; i < 2 * theirs->count; i++, text += strlen(text) + 1) {
        struct slice part = i % 2 ? ours[i / 2].value : ours[i / 2].name;
        assert_int_equal(part.length, strlen(text));
        assert_memory_equal(part.bytes, text, part.length);
        *(i % 2 ? &labels[i / 2].value : &labels[i / 2].name) = text;
    }
    assert_null(label_set_write(&again, ours, theirs->count));
    assert_ok(tsdb_tag_build(labels, theirs->count, built, sizeof built));
    assert_string_equal(buffer_text(&again), built);
    buffer_free(&again);
}

static void label_sets_read_as_the_library_reads_them(void **state)
{
    static const char *const names[] = {"a", "b", "tag", "_1", "1", "\"a\"", "\"a.b\"", "\"\\n\"", "\"\"", "\"=\""};
    static const char *const values[] = {"x", "\\\\", "\\\"", "\\n", "{}", ",", "\xc3\xa9", "", "\\t", "\n"};
    static struct labels theirs;
    struct buffer tag = {0}, labels = {0}, texts = {0};
    unsigned sets = 0;

    (void)state;
    random_seed(4);
    for (unsigned round = 0; round < SAMPLES / 10; round++) {
        tag.length = 0;
        buffer_add_byte(&tag, '{');
        for (size_t i = 0, count = random_below(4); i < count; i++)
            buffer_add_format(&tag, "%s%s=\"%s\"", i > 0 ? "," : "", RANDOM_OF(names), RANDOM_OF(values));
        buffer_add_text(&tag, round % 16 ? "}" : "}}");
        if (round % 5 == 0)
            tag.bytes[random_below(tag.length)] = "{}\",=\\ a"[random_below(8)];
        tag.length = round % 7 ? tag.length : 1 + random_below(tag.length);

        struct slice text = slice_of(buffer_text(&tag));
        /* A tag that was cut within a character is no name. */
        if (!utf8_is_valid(text))
            continue;
        labels_parse((struct bytes){(const uint8_t *)text.bytes, text.length}, &theirs);
        assert_true(label_set_read(text, &labels, &texts));
        assert_labels_agree(&theirs, &labels);
        sets += theirs.is_set && theirs.count > 1;
    }
    assert_true(sets > 100);
    buffer_free(&tag);
    buffer_free(&labels);
    buffer_free(&texts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_print_short_and_plain),
        cmocka_unit_test(values_read_back_bit_for_bit),
        cmocka_unit_test(doubtful_numbers_are_told_apart),
        cmocka_unit_test(digits_that_fit_64_bits_are_an_integer),
        cmocka_unit_test(times_are_read_in_every_form),
        cmocka_unit_test(doubtful_times_are_refused),
        cmocka_unit_test(times_print_at_the_edges),
        cmocka_unit_test(every_day_agrees_with_the_c_library_and_reads_back),
        cmocka_unit_test(times_print_with_an_offset_and_read_back),
        cmocka_unit_test(only_times_without_an_offset_are_in_the_zone),
        cmocka_unit_test(long_names_lose_their_middle),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(only_strict_utf8_is_valid),
        cmocka_unit_test(plain_numbers_agree_with_the_full_parser),
        cmocka_unit_test(short_decimals_print_as_the_standard_library_prints_them),
        cmocka_unit_test(every_nan_reads_back_bit_for_bit),
        cmocka_unit_test(label_sets_read_as_the_library_reads_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
