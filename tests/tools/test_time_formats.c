/* The finding and reading of a table's time. */
#include "tests/tools/dated_table.h"
#include "tools/import/formats/time/folds.h"
#include "tools/import/formats/time/spelling.h"
#include "tools/import/infer/time/heading.h"
#include "tools/import/schema/describe.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define SECOND INT64_C(1000000000)
#define HOUR (3600 * SECOND)

static void transcribe(struct fixture *fixture, struct buffer *out)
{
    static const char *const faults[] = {"",     "malformed", "impossible", "zone", "range", "fine",
                                         "unit", "skipped",   "order",      "year", "date",  "midnight"};
    struct time_cache memory = {0};

    for (size_t row = 0; row < fixture->grid.rows; row++) {
        struct moment moment;
        char text[TIME_TEXT_BYTES];
        enum time_reading reading = time_format_read(&fixture->time, &memory, grid_row(&fixture->grid, row), &moment);

        buffer_add_text(out, row > 0 ? " " : "");
        if (reading == TIME_OK) {
            buffer_add(out, text, time_format(moment.time, UNIT_NONE, text) - 1);
            buffer_add_text(out, moment.repeat == HOUR ? "*" : "");
        } else {
            time_format_explain(&fixture->time, grid_row(&fixture->grid, row), reading, &fixture->problem);
            assert_non_null(strstr(fixture->problem.text, "the time "));
            buffer_add_format(out, "!%s", faults[reading]);
        }
    }
}

static bool holds(const struct example *example)
{
    struct fixture fixture;
    struct buffer out = {0};
    import_status status = example_find(&fixture, example, NULL);

    if (status == IMPORT_OK)
        transcribe(&fixture, &out);
    else
        buffer_add_text(&out, fixture.problem.text);

    bool is_right = example->expected[0] == '?'
                        ? status != IMPORT_OK && strstr(buffer_text(&out), example->expected + 2)
                        : strcmp(buffer_text(&out), example->expected) == 0;
    if (!is_right)
        print_error("%s\n    gives %s\n    not   %s\n", example->table, buffer_text(&out), example->expected);
    buffer_free(&out);
    tsdb_zone_close(fixture.zone);
    return is_right;
}

static void expect_all(const struct example *examples, size_t count)
{
    size_t wrong = 0;

    for (size_t i = 0; i < count; i++)
        wrong += !holds(&examples[i]);
    assert_int_equal(wrong, 0);
}

/* The options of most examples are left out. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define DAY "2021-06-25T00:00:00"
#define MINUTE "2021-06-25T15:04:00"
#define FULL "2021-06-25T15:04:05"

static const char *const spellings[][2] = {{"2021-06-25T15:04:05Z", FULL},
                                           {"2021-06-25_15-04-05", FULL},
                                           {"2021/6/25 15:4:5", FULL},
                                           {"2021.06.25. 15:04", MINUTE},
                                           {"2021:06:25 15:04:05", FULL},
                                           {"2021-06-25-15.04.05.250000", FULL ".25"},
                                           {"25/06/2021 15:04", MINUTE},
                                           {"6/25/2021, 3:04:05\u202fPM", FULL},
                                           {"25.06.2021, 15:04 Uhr", MINUTE},
                                           {"25.06.21 15.04.05", FULL},
                                           {"25. 6. 2021 15:04", MINUTE},
                                           {"06/25/21 03:04:05\u00a0p.\u00a0m.", FULL},
                                           {"25-Jun-21 15:04", MINUTE},
                                           {"25JUN2021:15:04:05", FULL},
                                           {"25JUN21:15:04:05", FULL},
                                           {"25 June 2021 at 3:04 pm", MINUTE},
                                           {"Friday, June 25th, 2021 3:04 P.M.", MINUTE},
                                           {"June 25, 2021 at 03:04PM", MINUTE},
                                           {"Fri Jun 25 15:04:05 2021", FULL},
                                           {"Fri Jun 25 17:04:05 CEST 2021", FULL},
                                           {"Fri Jun 25 10:04:05 -0500 2021", FULL},
                                           {"Fri, 25 Jun 2021 17:04:05 +0200", FULL},
                                           {"[25/Jun/2021:17:04:05 +0200]", FULL},
                                           {"Fri Jun 25 2021 17:04:05 GMT+0200 (Central European Summer Time)", FULL},
                                           {"2021年6月25日", DAY},
                                           {"2021年6月25日(金) 15時04分05秒", FULL},
                                           {"2021/6/25 下午 03:04:05", FULL},
                                           {"2021. 6. 25. 오후 3:04:05", FULL},
                                           {"25 de junio de 2021 15h04", MINUTE},
                                           {"vendredi 25 juin 2021 à 15 h 04", MINUTE},
                                           {"mar. 22 juin 2021", "2021-06-22T00:00:00"},
                                           {"25. MÄRZ 2021", "2021-03-25T00:00:00"},
                                           {"25 июня 2021 г.", DAY},
                                           {"15:04:05 25/06/2021", FULL},
                                           {"3:04 PM 6/25/2021", MINUTE},
                                           {"6/25/2021 3 PM", "2021-06-25T15:00:00"},
                                           {"2021-06-25 15:04:05,5", FULL ".5"},
                                           {"2021-06-25 15:04:05:125", FULL ".125"},
                                           {"2021-06-24 24:00", DAY},
                                           {"6/25/2021 12:00:00 AM", DAY},
                                           {"6/25/2021 12:00 PM", "2021-06-25T12:00:00"},
                                           {"2021-06", "2021-06-01T00:00:00"},
                                           {"Jun 2021", "2021-06-01T00:00:00"},
                                           {"2021-176T15:04", MINUTE},
                                           {"2021-06-25 17:04:05+02", FULL},
                                           {"2021-06-25 20:34:05 +05:30", FULL},
                                           {"2021-06-25 17:04:05 GMT+2", FULL},
                                           {"2021-06-25 15:04:05 +0000 UTC", FULL},
                                           {"2021-06-25 17:04:05 +0200 CEST", FULL},
                                           {"2021-06-25T17:04:05+02:00[Europe/Berlin]", FULL},
                                           {"2021-06-25T17:04:05[Europe/Berlin]", FULL},
                                           {"2021-06-25T10:04-05:00", MINUTE},
                                           {"2021-06-26 00:04:05 JST", FULL},
                                           {"2021-06-25 10:04:05 \u221205:00", FULL},
                                           {"20210625T150405Z", FULL},
                                           {"20210625:1504", MINUTE},
                                           {"20210625", DAY},
                                           {"202106251504", MINUTE},
                                           {"20210625150405", FULL},
                                           {"20210625150405123", FULL ".123"},
                                           {"2021-06-25 15:04:05.30000000000000004", FULL ".3"},
                                           {"2021-06-25 15:04:04.9999999999999", FULL},
                                           {"1624633445", FULL},
                                           {"1624633445.123456789", FULL ".123456789"},
                                           {"1624633445000,5", FULL ".0005"},
                                           {"1.624633445123E+12", FULL ".123"},
                                           {"1.7e9", "2023-11-14T22:13:20"},
                                           {"1624633445000000001", FULL ".000000001"},
                                           {"1624633445.1229999065", FULL ".122999907"},
                                           {"/Date(1624633445000+0200)/", FULL},
                                           {"1624633445.", FULL},
                                           {"@-1.5", "1969-12-31T23:59:58.5"},
                                           {"44372.62783564815", FULL}};

static void every_spelling_is_read(void **state)
{
    size_t wrong = 0;

    (void)state;
    for (size_t i = 0; i < COUNT(spellings); i++) {
        char table[256], expected[128];
        (void)snprintf(table, sizeof table, "time;%s;%s", spellings[i][0], spellings[i][0]);
        (void)snprintf(expected, sizeof expected, "%s %s", spellings[i][1], spellings[i][1]);
        wrong += !holds(&(struct example){table, expected});
    }
    assert_int_equal(wrong, 0);
}

static void bad_rows_fail_alone(void **state)
{
    static const char *const rows[][2] = {{"2021-02-29 10:00", "impossible"},
                                          {"2021-06-25 24:00:01", "impossible"},
                                          {"2021-06-25 13:00 AM", "impossible"},
                                          {"2021-06-25 23:59:60", "impossible"},
                                          {"2021-06-25 15:", "malformed"},
                                          {"2021-06-25 1", "malformed"},
                                          {"2021-06-25 15:04 - 16:04", "malformed"},
                                          {"2021-06-25 15:04:05:5", "malformed"},
                                          {"", "malformed"},
                                          {"2021-06-25 15:04:05 sharp", "malformed"},
                                          {"2021-06-25 15:04:05 CST", "zone"},
                                          {"2021-06-25 15:04 XYZT", "zone"},
                                          {"2021-06-25 15:04 Europe/Atlantis", "zone"},
                                          {"2021-06-25 15:04:05.1234567891", "fine"},
                                          {"0000-01-01", "range"},
                                          {"2263-01-01", "range"},
                                          {"05/06/2021", "order"},
                                          {"Jun 25 15:04:05", "year"},
                                          {"15:04:05", "date"},
                                          {"12.5", "unit"}};
    size_t wrong = 0;

    (void)state;
    for (size_t i = 0; i < COUNT(rows); i++) {
        char table[256], expected[128];
        (void)snprintf(table, sizeof table, "v|time;1|%s;2|" FULL ";3|" FULL, rows[i][0]);
        (void)snprintf(expected, sizeof expected, "!%s " FULL " " FULL, rows[i][1]);
        wrong += !holds(&(struct example){table, expected});
    }
    assert_int_equal(wrong, 0);
}

static void only_times_look_like_times(void **state)
{
    static const char *const times[] = {"18.00.00", "3:04 pm", "12h30", "31/02/2021", "2021-06", "20210625T1504", "@5"};
    static const char *const others[] = {
        "",    "20210625", "2021.06",  "1.2.3",    "192.168.1.1",       "10.10.10.10",
        "May", "1:2",      "40-50-60", "1,234,56", "sensor-1",          "T1",
        "12h", "2A",       "1234-05",  "5 a",      "00:1a:2b:3c:4d:5e", "12:34:56:78:90:12",
        "24h"};

    (void)state;
    for (size_t i = 0; i < COUNT(times); i++)
        if (!looks_like_time(slice_of(times[i])))
            fail_msg("%s", times[i]);
    for (size_t i = 0; i < COUNT(others); i++)
        if (looks_like_time(slice_of(others[i])))
            fail_msg("%s", others[i]);
    assert_true(names_time(slice_of("UTCTime")) && names_time(slice_of("MESS_DATUM")) && names_time(slice_of("#YY")));
    assert_false(names_time(slice_of("T")) || names_time(slice_of("candidate")) || names_time(slice_of("rain (mm)")));
}

static const struct example split_times[] = {
    {"Date|Time|v;25/06/2021|15.04.05|1", FULL},
    {"v|Uhrzeit|Datum;1|15:04|25.06.2021", MINUTE},
    {"Date|Time|AM/PM|v;6/25/2021|3:04:05|PM|1", FULL},
    {"Date|Time|Time (Fract. Sec);6/25/2021|15:04:05|0.25", FULL ".25"},
    {"Date|Time;2021-06-25 00:00:00|1899-12-30 15:04:05", FULL},
    {"Date|Time;2021-06-25|15:04:05;2021-06-25 01:00|15:04:05;2021-06-25|;2021-06-25|15:04",
     FULL " !malformed !malformed " MINUTE},
    {"date|time|ms|v;2021-06-25|15:04:05|5|1;2021-06-25|15:04:05|505|1", FULL ".005 " FULL ".505"},
    {"time|ms;2021-06-25 15:04:00|23;2021-06-25 15:04:05|31", MINUTE " " FULL},
    {"secs|nsecs|v;1624633445|5|1", FULL ".000000005"},
    {"UTC_DATE|UTC_TIME|LST_DATE|LST_TIME;20210625|1504|20210625|0904", MINUTE},
    {"Date|Time (local)|Date (UTC)|Time (UTC);2021-06-25|09:04|2021-06-25|15:04", MINUTE},
    {"date|time;2021-06-25|5;2021-06-25|150405", "2021-06-25T00:00:05 " FULL},
    {"date|hour|v;2021-06-24|23|1;2021-06-24|24|1", "2021-06-24T23:00:00 " DAY},
    {"Date|Time;44372|0.62783564815", FULL},
    {"Date|Time;25.06.2021|15.04", MINUTE},
    {"Date|Time;25.06.2021|15.00;25.06.2021|15.50", "? --time-format"},
    {"Date|Time|v;2021-06-25|noon|1", "? 'noon'"},
    {"Date|Sunrise|Time of max gust;2021-06-25|04:43|15:04;2021-06-26|04:44|11:00", DAY " 2021-06-26T00:00:00"},
    {"Date|hours;2021-06-25|7;2021-06-26|9", DAY " 2021-06-26T00:00:00"},
    {"start_date|end_time|start_time;2021-06-25|16:00|15:04", MINUTE},
    {"YY|MM|DD|hh|mm|DPD;2021|06|25|15|04|7", MINUTE, .units = "yr|mo|dy|hr|mn|sec"},
    {"yy|mm|dd|hh|mm|ss;21|6|25|15|4|5.5", FULL ".5"},
    {"|||;2021|6|25|15", "2021-06-25T15:00:00", .units = "yr|mo|dy|hr"},
    {"Tag|Monat|Jahr|Stunde|Minute;25|Juni|2021|15|4", MINUTE},
    {"Year|Month|Day|Hour|rain|min;2021|6|25|15|0|12", "2021-06-25T15:00:00", .units = "||||mm|"},
    {"Year|Month|Day|Time;2021|6|25|15:04", MINUTE},
    {"year|month|v;2021|6|1", "2021-06-01T00:00:00"},
    {"year|month|day;2021|6|Fri", "? 'Fri'"},
    {"Year|v;2020|1;2021|2", "2020-01-01T00:00:00 2021-01-01T00:00:00"},
    {"Year|Day of Year|Hour_Minute;2021|176|1504;2021|366|0", MINUTE " !impossible"},
    {"year|doy;2021|176.5", "2021-06-25T12:00:00"},
    {";2021|06|25|15|04|21;2021|06|25|15|05|22", MINUTE " 2021-06-25T15:05:00"},
    {";2021|6|25|15|7;2021|6|26|12|9", DAY " 2021-06-26T00:00:00"},
    {";101|2021|176|1504|2.5;101|2021|176|1505|2.5", MINUTE " 2021-06-25T15:05:00"},
    {";2021-06-25|17:04:05|+0200|1.5", FULL},
    {";2021-06-25|0|1.5;2021-06-25|18|1.5", DAY " 2021-06-25T18:00:00"},
    {";2021-06-25|1|1.5;2021-06-25|2|1.5", DAY " " DAY},
    {";2021-06-25|15:04:05|-10|1.5", FULL},
    {";Fri|Jun|25|17:04:05|CEST|2021|1.5", FULL},
    {";25|Jun|2021|3:04|PM|1.5", MINUTE},
    {"a|b|c|d|e;25|6|2021|15|4", MINUTE, {.time_columns = "c,b,a,d,e"}},
    {"a|b|c;25|6|2021", DAY, {.time_columns = "a,b,c"}},
    {"a|b;15:04|2021-06-25", MINUTE, {.time_columns = "a,b"}},
    {"Date|Time;2021-06-25|15:04", DAY, {.time_columns = "date"}},
    {"a|b;2021-06-25|pear", "? --time-format", {.time_columns = "a,b"}},
    {"Date|Hour Ending|v;2021-06-25|1|5", "2021-06-25T01:00:00"},
    {"DATE|START TIME|END TIME;2021-06-25|15:04|16:00", MINUTE},
    {"Date|Time;2021-06-25|35;2021-06-26|122", "? '35'"},
    {"date|hour|min|max;2021-06-25|15|3|7", "2021-06-25T15:00:00"},
    {"time|sec;2021-06-25 15:04|3", MINUTE},
    {"time|shift;2021-06-25 00:00:00|PM;" FULL "|PM", DAY " " FULL},
    {"time|room;2021-06-25 00:00:00|a;2021-06-25 00:00:00|b", DAY " " DAY},
    {"time|pollutant;2021-06-25 03:04|PM", "2021-06-25T03:04:00"},
    {"year|week|v;2021|6|1", "? weeks"},
    {"Date|Time|v", ""},
    {"a|b", "? --time"}};

static void parts_are_put_together(void **state)
{
    (void)state;
    expect_all(split_times, COUNT(split_times));
}

static void the_time_of_the_sample_is_preferred(void **state)
{
    static const struct example examples[] = {{"_start|_stop|_time;" DAY "Z|" MINUTE "Z|" FULL "Z", FULL},
                                              {"created_at|measured;" DAY "Z|" FULL, FULL},
                                              {"end|start;" FULL "|" MINUTE, MINUTE},
                                              {"local_time|time_utc;2021-06-25 17:04:05|" FULL, FULL},
                                              {"date|timestamp;2021-06-25|" FULL, FULL},
                                              {"time|timestamp;2021-06-25 15:04|" FULL, FULL},
                                              {"sunrise_time|time;1624590000|" FULL, FULL},
                                              {"millis|stored;5|" MINUTE ";1005|" FULL, MINUTE " " FULL},
                                              {"serial|v|ts;1234567890|1|1624633445", FULL},
                                              {"x|v;1624633440|1;1624633445|1", MINUTE " " FULL},
                                              {";a|1624633440;a|1624633445", MINUTE " " FULL},
                                              {"id|v;1624633440|1;1624633445|1", "? no column"},
                                              {"v|pressure;1|1624633440;2|1624633445", "? no column"},
                                              {"time|calibration date;1|2020-01-01;2|2020-01-01", "? --time-unit"},
                                              {"time|v;junk|1;" FULL "|2", "!malformed " FULL},
                                              {"Date Time 1|a|Date Time 2|b;" FULL "|1|" MINUTE "|2", "? --time"},
                                              {"time|a|time|b;" FULL "|1|" FULL "|2", FULL},
                                              {"a|b;1|2", DAY, .at = "2021-06-25"}};

    (void)state;
    expect_all(examples, COUNT(examples));
}

static void numbers_are_read_or_refused(void **state)
{
    static const struct example examples[] = {
        {"time;1624633440;1624633445;1624633445000;7", MINUTE " " FULL " !unit !unit"},
        {"time;1700000000000", "!range", {.time_unit = UNIT_S}},
        {"time;5;-1", "1970-01-01T00:00:00.005 1969-12-31T23:59:59.999", {.time_unit = UNIT_MS}},
        {"time;1624633445;@5;" MINUTE, FULL " 1970-01-01T00:00:05 " MINUTE},
        {"time;1624633445.1234567891", "!fine"},
        {"time;1.62463E+12;1.62463E+12", "? rounded"},
        {"time_ms;1624633445", FULL},
        {"Time (s);0;1", "? --time-unit"},
        {"millis|v;400000000|1;400001000|1", "? --time-unit"},
        {"Time (s);0;5.5", MINUTE " " FULL ".5", .at = MINUTE},
        {"t|v;0|1;5000|1", MINUTE " " FULL, {.time_unit = UNIT_MS}, .at = MINUTE},
        {"time;1624633445", FULL, {.time_unit = UNIT_S}, .at = MINUTE},
        {"MESS_DATUM;2021062515", "2021-06-25T15:00:00"},
        {"time;2021062423;2021062500", "2021-06-24T23:00:00 " DAY},
        {"time;2021062514;2021062515", "? %Y%m%d%H"},
        {"time;2106251504;2106251505", "? %y%m%d%H%M"},
        {"epoch;2021062515", "2034-01-16T22:15:15"},
        {"date;44372", DAY},
        {"time;43200;43201", "? %J"},
        {"time;44372", DAY, {.time_format = "%J"}},
        {"time;15:04", "? --at"},
        {"time;15:04;15:04:05", MINUTE " " FULL, .at = "2021-06-25"},
        {"time;17:04", MINUTE, .at = "2021-06-24T22:00:00Z", .zone = "Europe/Berlin"},
        {"time;23:59;00:01", "? midnight", .at = "2021-06-25"},
        {"time;08:00;20:00;09:00", "? midnight", .at = "2021-06-25"},
        {"elapsed;00:00:05;24:00:05", FULL " 2021-06-26T15:04:05", .at = MINUTE}};

    (void)state;
    expect_all(examples, COUNT(examples));
}

static void the_order_of_dates_is_never_guessed(void **state)
{
    static const struct example examples[] = {
        {"d;05/06/2021;06/06/2021", "? --date-order dmy or mdy"},
        {"d;05/06/2021 1:00 PM", "? '05/06/2021 1:00 PM'"},
        {"d;05/06/2021", "2021-05-06T00:00:00", {.date_order = ORDER_MDY}},
        {"d;05/06/2021;25/06/2021", "2021-06-05T00:00:00 " DAY},
        {"d;25/06/2021;25/06/2021;06/25/2021", DAY " " DAY " !impossible"},
        {"d;25/06/2021;06/25/2021", "? --date-order"},
        {"Date (MM/DD/YYYY);05/06/2021;25/06/2021", "2021-05-06T00:00:00 !impossible"},
        {"Datum;05/06/21", "2021-06-05T00:00:00", .units = "TT/MM/JJ"},
        {"date;05/06/21", "2005-06-21T00:00:00", .preamble = "Date format: yy/mm/dd\n"},
        {"d;05.06.2021", "2021-06-05T00:00:00"},
        {"d;05.06.2021;06.25.2021", "2021-05-06T00:00:00 " DAY},
        {"d;25/06/21", "? dmy or ymd"},
        {"d;24/06/21;25/06/21", "2021-06-24T00:00:00 " DAY},
        {"d;21-06-24;21-06-25", "2021-06-24T00:00:00 " DAY},
        {"d;21.06.24;21.06.25", "2021-06-24T00:00:00 " DAY},
        {"d;01/01/19;01/01/20;01/01/21", "? --date-order"},
        {"d;01/12/20;01/01/21", "? --date-order"},
        {"d;06/06/2021", "2021-06-06T00:00:00"},
        {"d;2021-06-25;Jun 25 2021", DAY " " DAY, {.date_order = ORDER_DMY}}};

    (void)state;
    expect_all(examples, COUNT(examples));
}

static void later_rows_and_earlier_tables_settle_the_order(void **state)
{
    static const char padded[][24] = {"06/07/2021", "13/07/2021"};
    struct slice open = slice_of(padded[0]), plain = slice_of(padded[1]);
    struct fixture first, second;
    struct time_cache memory = {0};
    struct moment moment;

    (void)state;
    assert_int_equal(example_find(&first, &(struct example){"d;06/06/2021"}, NULL), IMPORT_OK);
    assert_true(first.time.is_provisional);
    assert_int_equal(time_format_read(&first.time, &memory, &open, &moment), TIME_NEEDS_ORDER);

    assert_int_equal(example_find(&first, &(struct example){"d;05/06/2021"}, NULL), IMPORT_AMBIGUOUS);
    assert_false(time_format_disambiguate(&first.time, &open));
    assert_true(time_format_disambiguate(&first.time, &plain));
    assert_int_equal(first.time.proven_order, ORDER_DMY);

    assert_int_equal(example_find(&second, &(struct example){"d;05/06/2021"}, &first.time), IMPORT_OK);
    assert_int_equal(second.time.ordering.orders, ORDER_DMY);
}

#define LOCAL "2021-06-25 17:04:05"

static void zones_are_applied_or_refused(void **state)
{
    static const struct example examples[] = {
        {"Date Time, GMT+02:00;" LOCAL ";" FULL "Z", FULL " " FULL},
        {"Date Time, GMT-08:00;" LOCAL ";" FULL "Z", FULL " " FULL, .zone = "Europe/Berlin"},
        {"Date|Time (CEST);2021-06-25|17:04:05", FULL},
        {"Time (Europe/Berlin);" LOCAL, FULL},
        {"time;" LOCAL, FULL, .units = "UTC+2"},
        {"time-1;" FULL, FULL},
        {"Time (PST);" LOCAL, "? --tz"},
        {"Time (CET/CEST);" LOCAL, "? --tz"},
        {"time;" LOCAL, FULL, .preamble = "Logger 7\r\n# Timezone: UTC+2\r\n"},
        {"time;" LOCAL, FULL, .preamble = "\"Time zone\",\"+02:00\"\n"},
        {"time;" LOCAL, FULL, .preamble = "UTC offset: 2\n"},
        {"time;" LOCAL, FULL, .preamble = "lat,utc_offset_seconds,timezone\n52.5,7200,Europe/Berlin\n\n"},
        {"time;" LOCAL, FULL, .preamble = "All times are in GMT+2.\n"},
        {"time;" FULL, FULL, .preamble = "Export time: 2021-07-01 12:00 UTC\nZone: 3\nOffset: 2\n"},
        {"time;" LOCAL, "? --tz", .preamble = "Export time: 2021-07-01 12:00 CEST\n"},
        {"time;" LOCAL, "? --tz", .preamble = "Initialized: 2021-06-01 12:00:00 (UTC-6)\n"},
        {"time;" LOCAL, "? --tz", .preamble = "Pond, GMT+2\n"},
        {"period;" LOCAL "+02:00/2021-06-25 18:04:05+02:00", FULL},
        {"time;" LOCAL, "? --tz", .preamble = "Time zone: (UTC+01:00) Amsterdam, Berlin\n"},
        {"time;" LOCAL, "? --tz", .preamble = "Time zone: Pacific\n"},
        {"datetime|tz_cd;2021-06-25 11:04:05|EDT;" LOCAL "|CDT", FULL " !zone"},
        {"time|v|timezone;" LOCAL "|1|Europe/Berlin", FULL},
        {"time|utc_offset;" LOCAL "|120;" LOCAL "|7200;" LOCAL "|+2", FULL " " FULL " " FULL},
        {"time|zone|offset|tz|time_offset;" FULL "|2|1|1|60", FULL},
        {"time|zone;" FULL "|WEST;" FULL "|EAST", FULL " " FULL},
        {"time|Time Zone;" LOCAL "|Central", "!zone"},
        {"time|Time Zone;" LOCAL "|Central", FULL, .zone = "Europe/Berlin"},
        {"Time (Eastern Time);" LOCAL, "? --tz"},
        {"time;2021-11-07 01:30 CDT;2021-11-07 01:30 CST;2021-11-07 01:30 IST",
         "2021-11-07T06:30:00 2021-11-07T07:30:00 !zone", .zone = "America/Chicago"},
        {"time;2023-10-29 01:59:59;2023-10-29 02:30:00;2023-10-29 03:00:00;2023-03-26 02:30:00",
         "2023-10-28T23:59:59 2023-10-29T00:30:00* 2023-10-29T02:00:00 !skipped", .zone = "Europe/Berlin"},
        {"date;2018-11-04", "2018-11-04T03:00:00", .zone = "America/Sao_Paulo"},
        {"time;2021-06-25 10:00-11:00;2021-06-25 11:00-12:00", "? interval"}};

    (void)state;
    expect_all(examples, COUNT(examples));
}

static void patterns_are_followed(void **state)
{
    static const struct example examples[] = {
        {"v|x;1|250621150405", FULL, {.time_format = "%d%m%y%H%M%S"}},
        {"a|b|v;176/2021|03:04:05.5 pm|1", FULL ".5", {.time_format = "%j/%Y %I:%M:%S.%f %p"}},
        {"a|b;17:04:05 +0200|Fri 25 June 2021", FULL, {.time_columns = "b,a", .time_format = "%a %e %B %Y %T %z"}},
        {"x;" FULL ".5;" FULL ";2021-06-25", FULL ".5 " FULL " !malformed", {.time_format = "%FT%T.%f"}},
        {"x;" FULL "Z", FULL, {.time_format = "%FT%TZ"}, .zone = "+02:00"},
        {"x;/Date(1624633445)%", FULL, {.time_format = "/Date(%s)%%"}},
        {"Date|Time;250621|15:04", MINUTE, {.time_format = "%d%m%y"}},
        {"x;Jun-21", "2021-06-01T00:00:00", {.time_format = "%b-%y"}},
        {"x;1", "? %Q", {.time_format = "%Y%Q"}},
        {"x;1", "? twice", {.time_format = "%Y-%m-%d %H:%m"}},
        {"x;1", "? %p", {.time_format = "%F %I:%M"}},
        {"x;1", "? no column matches", {.time_format = "%F"}},
        {"x;1", "? '1' does not match", {.time_columns = "x", .time_format = "%F"}}};

    (void)state;
    expect_all(examples, COUNT(examples));
}

static void other_times_are_covered_and_the_choice_is_told(void **state)
{
    static const struct example example = {
        "time|dt|updated|timezone|weekday|hour|uptime|response_time|firmware|bytes;" FULL "Z|1624633445|" DAY
        "|7200|Fri|15|500000000|12|10.11.12|1524633445"};
    struct fixture fixture;
    struct buffer out = {0};

    (void)state;
    assert_int_equal(example_find(&fixture, &example, NULL), IMPORT_OK);
    for (size_t column = 1; column < fixture.grid.width; column++)
        buffer_add_byte(&out, column_repeats_time(&fixture.time, &fixture.grid, column) ? 'y' : 'n');
    assert_string_equal(buffer_text(&out), "yyyyynnnn");

    out.length = 0;
    assert_int_equal(example_find(&fixture, &(struct example){"Date|Time;25/06/2021|15:04"}, NULL), IMPORT_OK);
    time_format_describe(&fixture.time, fixture.grid.names, &out);
    assert_string_equal(buffer_text(&out), "time in 'Date' and 'Time' (day first, UTC)");
    buffer_free(&out);
}

static void repeated_hours_follow_the_order_of_the_file(void **state)
{
    /* Minutes into the fold, with a year between hundreds; and which rows are in the later pass. */
    static const struct {
        int64_t minutes[5];
        uint64_t keys[5];
        bool descending, repeats;
        const char *later;
    } cases[] = {{{30, 45, 30, 45, 50}, {0}, false, false, "nnyyy"},
                 {{0, 0, 100, 100, 200}, {0}, false, false, "nynyn"},
                 {{0, 0, 59, 0, 0}, {0}, false, true, "nnnyy"},
                 {{45, 30, 45, 30, 0}, {0}, true, false, "yynnn"},
                 {{30, 30, 45, 30, 40}, {1, 2, 1, 1, 2}, false, false, "nnnyn"}};

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct folds folds = {0};
        for (size_t row = 0; row < 5; row++) {
            int64_t minutes = cases[i].minutes[row], time = 0;
            /* The fold starts at half past, as it does in Adelaide. */
            struct moment moment = {minutes / 100 * 8760 * HOUR + (30 + minutes % 100) * 60 * SECOND, HOUR};
            assert_true(folds_choose(&folds, cases[i].keys[row], moment, cases[i].descending, cases[i].repeats, &time));
            assert_int_equal(time, moment.time + (cases[i].later[row] == 'y' ? HOUR : 0));
        }
        folds_free(&folds);
    }
}

static uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return *seed >> 33;
}

/* Tables of spellings, names and numbers, mixed and damaged at random, either fail with a reason or can be read. */
static void any_table_is_read_or_refused(void **state)
{
    static const char *const names[] = {"",    "",     "time", "Date",     "year", "mm",
                                        "day", "hour", "ms",   "timezone", "v",    "doy"};
    static const char *const cells[] = {"",      "2021", "6",     "25",   "0.5",      "1504",
                                        "15:04", "PM",   "-0500", "1e99", "05/06/21", "366"};
    uint64_t seed = 2;
    size_t found = 0;

    (void)state;
    for (size_t round = 0; round < 20000; round++) {
        size_t width = 1 + next_random(&seed) % 5, rows = next_random(&seed) % 3;
        struct buffer table = {0}, out = {0};
        struct fixture fixture;

        for (size_t i = 0; i < width * (rows + 1); i++) {
            uint64_t pick = next_random(&seed);
            const char *text = i < width         ? names[pick % COUNT(names)]
                               : pick / 1000 % 3 ? cells[pick % COUNT(cells)]
                                                 : spellings[pick % COUNT(spellings)][0];
            size_t length = next_random(&seed) % 8 ? strlen(text) : pick % (strlen(text) + 1);
            buffer_add(&table, text, length);
            buffer_add_byte(&table, (i + 1) % width ? '|' : ';');
        }

        struct example example = {buffer_text(&table), .at = round % 5 ? NULL : MINUTE};
        example.options.time_columns = round % 7 == 0 && width > 2 ? "3,1,2" : NULL;
        if (example_find(&fixture, &example, NULL) == IMPORT_OK) {
            found++;
            transcribe(&fixture, &out);
            time_format_describe(&fixture.time, fixture.grid.names, &out);
            for (size_t i = 0; i < fixture.time.column_count; i++)
                assert_false(column_repeats_time(&fixture.time, &fixture.grid, fixture.time.columns[i]));
        } else if (!strstr(fixture.problem.text, "the time") && !strstr(fixture.problem.text, "--")) {
            fail_msg("%s: %s", example.table, fixture.problem.text);
        }
        buffer_free(&table);
        buffer_free(&out);
    }
    assert_true(found > 5000);
}

static void a_time_is_found_in_a_wide_and_sparse_grid(void **state)
{
    enum { WIDTH = 32768, ROWS = 40 };
    static const char padded[][32] = {"", "21.5", FULL, "junk"};
    struct slice *cells = calloc((size_t)WIDTH * (ROWS + 1), sizeof *cells);
    struct grid grid = {WIDTH, ROWS, cells + WIDTH, cells, cells, cells, {"", 0}, .is_sparse = true};
    struct time_format format;
    struct problem problem;

    (void)state;
    assert_non_null(cells);
    for (size_t i = 0; i < (size_t)WIDTH * (ROWS + 1); i++)
        cells[i] = slice_of(padded[i >= WIDTH && i % 7 == 0]);
    for (size_t row = 1; row <= ROWS; row++)
        cells[row * WIDTH + WIDTH - 2] = slice_of(padded[row < ROWS / 2 ? 3 : 2]);
    cells[WIDTH + 5] = slice_of(padded[2]);
    assert_int_equal(time_format_infer(&format, &grid, &(struct import_options){0}, NULL, &problem), IMPORT_OK);
    assert_int_equal(format.columns[0], WIDTH - 2);
    free(cells);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_spelling_is_read),
                                       cmocka_unit_test(bad_rows_fail_alone),
                                       cmocka_unit_test(only_times_look_like_times),
                                       cmocka_unit_test(parts_are_put_together),
                                       cmocka_unit_test(the_time_of_the_sample_is_preferred),
                                       cmocka_unit_test(numbers_are_read_or_refused),
                                       cmocka_unit_test(the_order_of_dates_is_never_guessed),
                                       cmocka_unit_test(later_rows_and_earlier_tables_settle_the_order),
                                       cmocka_unit_test(zones_are_applied_or_refused),
                                       cmocka_unit_test(patterns_are_followed),
                                       cmocka_unit_test(other_times_are_covered_and_the_choice_is_told),
                                       cmocka_unit_test(repeated_hours_follow_the_order_of_the_file),
                                       cmocka_unit_test(any_table_is_read_or_refused),
                                       cmocka_unit_test(a_time_is_found_in_a_wide_and_sparse_grid)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
