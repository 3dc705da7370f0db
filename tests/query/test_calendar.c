/* Time zones against the C library, zone files of every kind, and the buckets of a span. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "query/calendar/span.h"
#include "tests/support/harness.h"
#include "tests/support/oracle_buckets.h"

#define YEAR_SECONDS INT64_C(31556952)

/* Between them they have changes at midnight and just after, of half an hour and of a whole day, negative daylight
 * time, and rules with hours below 0 and beyond 24. */
static tsdb_status span_parse(const char *every, const char *zone, const char *closed, struct span *span)
{
    return span_read(&(tsdb_grouping){.every = every, .zone = zone, .closed = closed}, span);
}

static const char *const zones[] = {"Europe/Berlin",
                                    "Europe/Dublin",
                                    "America/Sao_Paulo",
                                    "America/Havana",
                                    "America/St_Johns",
                                    "America/Nuuk",
                                    "Asia/Jerusalem",
                                    "Asia/Kathmandu",
                                    "Australia/Lord_Howe",
                                    "Pacific/Apia",
                                    "America/Juneau",
                                    "Africa/Casablanca",
                                    "Etc/GMT+12",
                                    "+05:30",
                                    "-09:45",
                                    "UTC"};

struct file {
    uint8_t bytes[512];
    size_t size;
};

static void integer_put(struct file *file, int64_t value, int bytes)
{
    while (bytes-- > 0)
        file->bytes[file->size++] = (uint8_t)((uint64_t)value >> 8 * bytes);
}

/* The clocks are 1 hour ahead, 2 hours from second -1000 on, and 3 from -500. Without a rule, that is version 1. */
static struct file file_make(const char *rule)
{
    static const int64_t counts[] = {0, 0, 0, 2, 3, 2};
    struct file file = {{0}, 0};

    for (int time_bytes = 4; time_bytes <= (rule ? 8 : 4); time_bytes += 4) {
        memcpy(file.bytes + file.size, rule ? "TZif3" : "TZif", 5);
        file.size += 20;
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            integer_put(&file, counts[i], 4);
        integer_put(&file, -1000, time_bytes);
        integer_put(&file, -500, time_bytes);
        integer_put(&file, 0x0102, 2);
        for (int64_t hours = 1; hours <= 3; hours++)
            integer_put(&file, hours * HOUR_SECONDS << 16, 6);
        integer_put(&file, 'A' << 8, 2);
    }
    if (rule)
        file.size += (size_t)snprintf((char *)file.bytes + file.size, sizeof file.bytes - file.size, "\n%s\n", rule);
    return file;
}

static void file_write(const char *path, struct file file)
{
    FILE *stream = fopen(path, "wb");

    assert_non_null(stream);
    assert_int_equal(fwrite(file.bytes, 1, file.size, stream), file.size);
    assert_int_equal(fclose(stream), 0);
}

static tsdb_status open_in(const char *folder, const char *name, tsdb_zone **zone)
{
    assert_int_equal(setenv("TZDIR", folder, 1), 0);
    tsdb_status status = tsdb_zone_open(name, zone);
    assert_int_equal(unsetenv("TZDIR"), 0);
    return status;
}

static tsdb_status file_open(struct file file, tsdb_zone **zone)
{
    file_write("Zone", file);
    return open_in(".", "Zone", zone);
}

/* Against the C library's current zone. */
static void assert_offsets_match(const tsdb_zone *zone, int64_t from, int64_t to, int64_t step)
{
    for (time_t instant = from; instant < to; instant += step) {
        struct tm date;
        int64_t earlier, later;

        assert_non_null(localtime_r(&instant, &date));
        assert_int_equal(tsdb_zone_offset(zone, instant), date.tm_gmtoff);
        int shown = tsdb_zone_resolve(zone, instant + date.tm_gmtoff, &earlier, &later);
        assert_true(instant == earlier || instant == later);
        assert_int_equal(shown, 1 + (earlier < later));
    }
}

static void offsets_are_those_of_the_c_library(void **state)
{
    tsdb_zone *zone;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(zones); i++) {
        calendar_make(NULL, zones[i], NULL);
        assert_ok(tsdb_zone_open(zones[i], &zone));
        assert_offsets_match(zone, -300 * YEAR_SECONDS, 300 * YEAR_SECONDS, 41 * DAY_SECONDS + 1);
        assert_offsets_match(zone, 1293840000, 1293840000 + YEAR_SECONDS, HOUR_SECONDS); /* 2011 */
        assert_offsets_match(zone, 4102444800, 4102444800 + YEAR_SECONDS, HOUR_SECONDS); /* 2100 */
        tsdb_zone_close(zone);
    }
}

static void a_reading_is_shown_once_twice_or_never(void **state)
{
    const int64_t spring = 1679792400, autumn = 1698541200; /* Berlin's changes in 2023 */
    const struct {
        int64_t reading, shown, earlier, later;
    } cases[] = {
        {spring + 3599, 1, spring - 1, spring - 1},
        {spring + 3600, 0, spring, spring},
        {spring + 7199, 0, spring, spring},
        {spring + 7200, 1, spring, spring},
        {autumn + 3599, 1, autumn - 3601, autumn - 3601},
        {autumn + 3600, 2, autumn - 3600, autumn},
        {autumn + 7199, 2, autumn - 1, autumn + 3599},
        {autumn + 7200, 1, autumn + 3600, autumn + 3600},
    };
    tsdb_zone *zone;
    int64_t earlier, later;

    (void)state;
    assert_ok(tsdb_zone_open("Europe/Berlin", &zone));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(tsdb_zone_resolve(zone, cases[i].reading, &earlier, &later), cases[i].shown);
        assert_int_equal(earlier, cases[i].earlier);
        assert_int_equal(later, cases[i].later);
    }
    assert_true(tsdb_zone_resolve(zone, INT64_MIN, &earlier, &later) == 1 && earlier < 0);
    assert_true(tsdb_zone_resolve(zone, INT64_MAX, &earlier, &later) == 1 && earlier > 0);
    tsdb_zone_close(zone);
}

static void the_rule_takes_over_where_the_table_ends(void **state)
{
    static const char *const rules[] = {"AAA-3", "AAA-3BBB,J60,J300/1:30:15", "AAA-3BBB-5,59/0,300/-30",
                                        "<+03>-3<+0230>-2:30,M10.5.0/167,M2.5.6/-100"};
    /* No rule, an empty one, and daylight time all year. */
    static const char *const steady[] = {NULL, "", "AAA-2BBB,0/0,J365/25"};
    tsdb_zone *zone;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        calendar_make(NULL, rules[i], NULL);
        assert_ok(file_open(file_make(rules[i]), &zone));
        assert_offsets_match(zone, YEAR_SECONDS, 3 * YEAR_SECONDS, HOUR_SECONDS / 2);
        tsdb_zone_close(zone);
    }
    for (size_t i = 0; i < COUNT_OF(steady); i++) {
        assert_ok(file_open(file_make(steady[i]), &zone));
        assert_int_equal(tsdb_zone_offset(zone, -1001), HOUR_SECONDS);
        assert_int_equal(tsdb_zone_offset(zone, -1000), 2 * HOUR_SECONDS);
        for (int64_t instant = 0; instant < 4 * YEAR_SECONDS; instant += HOUR_SECONDS)
            assert_int_equal(tsdb_zone_offset(zone, instant), 3 * HOUR_SECONDS);
        tsdb_zone_close(zone);
    }
}

static void a_damaged_file_is_refused_or_harmless(void **state)
{
    static const char *const rules[] = {"AAA",           "AAA25",          "AAA1BBB",          "AAA1BBB,M3.1.0",
                                        "<AAA1",         "AAA1BBB,J0,J9",  "AAA1BBB,1/168,9",  "AAA1BBB,M13.1.0,9",
                                        "AAA1BBB,1,9,1", "AAA99999999999", "AAA1BBB,M3.6.0,9", "AAA1:60"};
    const struct file whole = file_make("AAA-3BBB,M3.5.0,M10.5.0/3");
    tsdb_zone *zone;
    int64_t earlier, later;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        assert_status(file_open(file_make(rules[i]), &zone), TSDB_INVALID);
        assert_error_says("rule is malformed");
    }
    for (struct file cut = whole; cut.size-- > 0;)
        assert_status(file_open(cut, &zone), TSDB_INVALID);
    for (size_t bit = 0; bit < 8 * whole.size; bit++) {
        struct file flipped = whole;
        flipped.bytes[bit / 8] ^= 1U << bit % 8;
        if (file_open(flipped, &zone) != TSDB_OK) {
            assert_error_says("\"Zone\"");
            continue;
        }
        for (int64_t reading = -DAY_SECONDS; reading < YEAR_SECONDS;
             reading += reading < DAY_SECONDS ? 9999 : 9999999) {
            if (tsdb_zone_resolve(zone, reading, &earlier, &later) > 0)
                assert_int_equal(later + tsdb_zone_offset(zone, later), reading);
        }
        tsdb_zone_close(zone);
    }
}

static void a_zone_with_leap_seconds_is_refused(void **state)
{
    struct file file = file_make(NULL);
    tsdb_zone *zone;

    (void)state;
    file.bytes[31] = 1; /* their count */
    integer_put(&file, 78796800, 4);
    integer_put(&file, 1, 4);
    assert_status(file_open(file, &zone), TSDB_INVALID);
    assert_error_says("leap seconds");
}

static void only_names_within_the_folder_are_zones(void **state)
{
    static const char *const unknown[] = {"",       "Mars/Olympus", "Europe",  "+5", "+24:00",
                                          "+05:60", "+05:",         "+05:300", "-"};
    static const char *const outside[] = {"../Outside", "Etc/../../Outside", "/Etc/UTC"};
    tsdb_zone *zone;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(unknown); i++) {
        assert_status(tsdb_zone_open(unknown[i], &zone), TSDB_INVALID);
        assert_error_says("Europe/Berlin");
        assert_null(zone);
    }
    assert_status(open_in("zones", "Europe/Berlin", &zone), TSDB_INVALID);
    assert_error_says("tzdata");
    assert_ok(open_in("zones", "UTC", &zone));
    tsdb_zone_close(zone);

    assert_true(mkdir("zones", 0700) == 0 && mkdir("zones/Etc", 0700) == 0 && mkfifo("zones/Pipe", 0600) == 0);
    file_write("zones/Etc/UTC", file_make(""));
    file_write("Outside", file_make(""));
    for (size_t i = 0; i < COUNT_OF(outside); i++)
        assert_status(open_in("zones", outside[i], &zone), TSDB_INVALID);
    assert_status(open_in("zones", "Pipe", &zone), TSDB_INVALID);
    assert_ok(open_in("zones", "Etc/UTC", &zone));
    tsdb_zone_close(zone);
}

/* Walks the oracle's buckets from one time to another. */
static void assert_buckets_match(const char *every, const char *zone, const char *closed, int64_t first, int64_t last)
{
    static const char *const offsets[] = {"2h30m", "-1h", "25m", "-400d23h"};
    const tsdb_grouping grouping = {
        .every = every, .zone = zone, .closed = closed, .offset = random_below(2) ? RANDOM_OF(offsets) : NULL};
    struct calendar calendar = calendar_of(grouping);
    struct span span;
    struct buckets buckets;

    assert_ok(span_read(&grouping, &span));
    assert_true(span_is_set(&span));
    assert_ok(span_buckets(&span, first, last, &buckets));
    assert_int_equal(buckets.closed_right, calendar.closed_right);

    int64_t index = bucket_of(buckets, first);
    for (wide_time time = first; time <= last; index++) {
        struct bucket bucket = bucket_around(&calendar, time);
        wide_time start = bucket.start + calendar.closed_right, end = bucket.end + calendar.closed_right;

        if (bucket_of(buckets, (int64_t)time) != index || bucket_of(buckets, (int64_t)MIN(end - 1, last)) != index ||
            (start >= INT64_MIN && bucket_start(buckets, index) != start))
            fail_msg("%s in %s, closed %s, offset %s, differs at %lld", every, zone, closed,
                     grouping.offset ? grouping.offset : "0s", (long long)time);
        time = end;
    }
    assert_true(!buckets.starts || (buckets.starts[0] <= first && buckets.count == index));
    span_free(&span);
}

static void buckets_follow_the_calendar_to_the_ends_of_time(void **state)
{
    static const char *const lengths[] = {"1d", "3d", "1w", "2w", "1mo", "5mo", "1y", "7h", "1h", "90m", "2h", "6h"};
    static const char *const longest[] = {"292y", "3503mo", "106751d", "15250w", "10y"};
    const int64_t year = YEAR_SECONDS * SECOND;
    /* Alaska repeated a day in 1867, and Samoa skipped one in 2011. */
    const int64_t firsts[] = {INT64_MIN, -103 * year, -year / 2, 40 * year, 41 * year + year / 2, INT64_MAX - year};

    (void)state;
    for (size_t zone = 0; zone < COUNT_OF(zones); zone++) {
        for (size_t i = 0; i < COUNT_OF(firsts); i++) {
            const char *closed = random_below(2) ? "left" : "right";
            assert_buckets_match("1d", zones[zone], closed, firsts[i], firsts[i] + year);
            assert_buckets_match(RANDOM_OF(lengths), zones[zone], closed, firsts[i], firsts[i] + year);
        }
        for (size_t i = 0; i < COUNT_OF(longest); i++)
            assert_buckets_match(longest[i], zones[zone], i % 2 ? "left" : "right", INT64_MIN, INT64_MAX);

        /* Short ranges around Europe's change, where a fixed width gives way to a table. */
        for (unsigned round = 0; round < test_rounds(100); round++) {
            int64_t first = (1698541200 + HOUR_SECONDS * ((int64_t)random_below(200) - 100)) * SECOND;
            int64_t last = first + (int64_t)random_below(48) * HOUR_SECONDS * SECOND;
            assert_buckets_match(RANDOM_OF(lengths), zones[zone], round % 2 ? "left" : "right", first, last);
        }
    }
}

static void parts_of_a_day_follow_the_clocks_through_their_changes(void **state)
{
    /* A change of an hour each way, of half an hour, at midnight, over a whole day, and from a local mean time. */
    static const struct {
        const char *zone;
        int64_t change;
    } changes[] = {{"Europe/Berlin", 1679792400},       {"Europe/Berlin", 1698541200},
                   {"Australia/Lord_Howe", 1680361200}, {"Australia/Lord_Howe", 1696087800},
                   {"America/Havana", 1699160400},      {"America/Sao_Paulo", 1508036400},
                   {"Pacific/Apia", 1325239200},        {"Africa/Monrovia", 63593070}};
    static const char *const lengths[] = {"1m", "20m", "45m", "1h", "2h", "6h", "24h"};
    struct span span;
    struct buckets buckets;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(changes) * COUNT_OF(lengths); i++) {
        int64_t change = changes[i / COUNT_OF(lengths)].change * SECOND;
        const char *zone = changes[i / COUNT_OF(lengths)].zone, *every = lengths[i % COUNT_OF(lengths)];
        assert_buckets_match(every, zone, i % 2 ? "left" : "right", change - DAY, change + DAY);
        assert_buckets_match(every, zone, "left", change + (int64_t)random_below(2 * HOUR), change + DAY);
    }
    assert_ok(span_parse("1m", "Africa/Monrovia", NULL, &span));
    assert_status(span_buckets(&span, 0, INT64_MAX, &buckets), TSDB_INVALID);
    assert_error_says("use longer buckets");
    span_free(&span);
}

static void days_need_no_table_while_the_offset_stays(void **state)
{
    struct span span;
    struct buckets buckets;

    (void)state;
    assert_ok(span_parse("1d", "Asia/Tokyo", NULL, &span));
    assert_ok(span_buckets(&span, 0, INT64_MAX, &buckets));
    assert_true(!buckets.starts && buckets.width == DAY_SECONDS * SECOND &&
                buckets.phase == 15 * HOUR_SECONDS * SECOND);
    span_free(&span);

    assert_ok(span_parse(NULL, "Asia/Tokyo", "right", &span));
    assert_false(span_is_set(&span));
    assert_ok(span_buckets(&span, 0, INT64_MAX, &buckets));
    assert_true(buckets.width == 0 && !buckets.closed_right);
    span_free(&span);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        scratch_test(offsets_are_those_of_the_c_library),
        scratch_test(parts_of_a_day_follow_the_clocks_through_their_changes),
        scratch_test(a_reading_is_shown_once_twice_or_never),
        scratch_test(buckets_follow_the_calendar_to_the_ends_of_time),
        scratch_test(days_need_no_table_while_the_offset_stays),
        scratch_test(only_names_within_the_folder_are_zones),
        scratch_test(the_rule_takes_over_where_the_table_ends),
        scratch_test(a_damaged_file_is_refused_or_harmless),
        scratch_test(a_zone_with_leap_seconds_is_refused),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
