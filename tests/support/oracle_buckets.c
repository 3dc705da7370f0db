/* Finds the edges of buckets by asking localtime_r. */
#include "tests/support/oracle_buckets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tests/support/harness.h"

#define DAY_SECONDS INT64_C(86400)
/* No real clock has been this far from UTC. */
#define REACH_SECONDS INT64_C(57600)
/* Clocks have stayed on a new date for as little as a minute before going back. */
#define SCAN_SECONDS 60

static wide_time round_down(wide_time value, int64_t multiple)
{
    return value - (value % multiple + multiple) % multiple;
}

static void zone_enter(const char *zone)
{
    char posix[32];

    if (zone[0] == '+' || zone[0] == '-') {
        (void)snprintf(posix, sizeof posix, "FIXED%c%s", zone[0] == '+' ? '-' : '+', zone + 1);
        zone = posix;
    }
    assert_int_equal(setenv("TZ", zone, 1), 0);
    tzset();
}

/* Reads a number and its unit, and leaves the text after those. */
static struct calendar length_take(const char **text)
{
    static const struct {
        const char *name;
        int64_t nanoseconds, days, months;
    } units[] = {{"ns", 1, 0, 0},     {"us", 1000, 0, 0},       {"ms", 1000000, 0, 0},
                 {"s", SECOND, 0, 0}, {"m", 60 * SECOND, 0, 0}, {"h", 3600 * SECOND, 0, 0},
                 {"d", 0, 1, 0},      {"w", 0, 7, 0},           {"mo", 0, 0, 1},
                 {"y", 0, 0, 12}};
    struct calendar calendar = {0};
    char *unit = NULL;
    int64_t count = strtoll(*text, &unit, 10);
    size_t letters = strcspn(unit, "0123456789");

    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strlen(units[i].name) == letters && strncmp(unit, units[i].name, letters) == 0) {
            calendar.nanoseconds = count * units[i].nanoseconds;
            calendar.days = count * units[i].days;
            calendar.months = count * units[i].months;
            calendar.first_day = unit[0] == 'w' ? 4 : 0; /* the first Monday */
        }
    }
    *text = unit + letters;
    return calendar;
}

struct calendar calendar_of(tsdb_grouping grouping)
{
    const char *cycle = grouping.cycle, *offset = grouping.offset ? grouping.offset : "";
    const char *every = !cycle                     ? grouping.every
                        : strstr(cycle, "hour")    ? "1h"
                        : strstr(cycle, "weekday") ? "1d"
                                                   : "1mo";
    struct calendar calendar = every ? length_take(&every) : (struct calendar){0};
    const int64_t sign = *offset == '-' ? -1 : 1;

    for (offset += sign < 0; *offset;) {
        struct calendar part = length_take(&offset);
        calendar.shift += sign * (part.nanoseconds + part.days * DAY);
        calendar.first_month += sign * part.months;
    }
    calendar.has_zone = grouping.zone;
    calendar.closed_right = grouping.closed && strcmp(grouping.closed, "right") == 0;
    calendar.nanoseconds += grouping.width;
    calendar.origin = grouping.origin + calendar.shift;
    zone_enter(grouping.zone ? grouping.zone : "UTC");
    return calendar;
}

struct calendar calendar_make(const char *every, const char *zone, const char *closed)
{
    return calendar_of((tsdb_grouping){.every = every, .zone = zone, .closed = closed});
}

static wide_time mean_nanoseconds(struct calendar length)
{
    return length.nanoseconds + ((wide_time)length.days * 86400 + (wide_time)length.months * 2629746) * SECOND;
}

wide_time buckets_in_limit(const struct calendar *calendar, const char *limit)
{
    return mean_nanoseconds(length_take(&limit)) / mean_nanoseconds(*calendar);
}

static struct tm date_at(time_t instant)
{
    struct tm date;

    assert_non_null(localtime_r(&instant, &date));
    return date;
}

static int64_t reading_at(int64_t instant)
{
    return instant + date_at(instant).tm_gmtoff;
}

/* The first instant at which the clocks have reached a day or a month, counted from 1970. */
static wide_time edge_of(const struct calendar *calendar, int64_t unit)
{
    int64_t midnight =
        calendar->shift / SECOND +
        (calendar->days ? unit * DAY_SECONDS : timegm(&(struct tm){.tm_year = 70, .tm_mon = (int)unit, .tm_mday = 1}));
    int64_t instant = midnight - REACH_SECONDS, offset = date_at(instant).tm_gmtoff;

    if (offset == date_at(midnight + REACH_SECONDS).tm_gmtoff)
        return (wide_time)(midnight - offset) * SECOND;
    while (reading_at(instant) < midnight)
        instant += SCAN_SECONDS;
    while (reading_at(instant - 1) >= midnight)
        instant--;
    return (wide_time)instant * SECOND;
}

static struct bucket bucket_on_calendar(const struct calendar *calendar, wide_time time)
{
    int64_t instant = (int64_t)(round_down(time, SECOND) / SECOND), length = calendar->days + calendar->months;
    struct tm date = date_at(instant);
    int64_t unit = calendar->days ? (int64_t)(round_down(reading_at(instant), DAY_SECONDS) / DAY_SECONDS)
                                  : (date.tm_year - 70) * 12 + date.tm_mon;
    int64_t first = calendar->first_day + calendar->first_month;

    unit = (int64_t)round_down(unit - first, length) + first;
    while (edge_of(calendar, unit) > time)
        unit -= length;
    while (edge_of(calendar, unit + length) <= time) /* The clocks may have gone back to the day before. */
        unit += length;
    return (struct bucket){edge_of(calendar, unit), edge_of(calendar, unit + length)};
}

/* Whether a part of a day begins at an instant, near which the offset changes at most once, by `shift` seconds. */
static bool part_begins(int64_t instant, int64_t length, int64_t shift, int64_t origin)
{
    int64_t reading = reading_at(instant);
    bool lengthens = shift < 0 && -shift < length && reading_at(instant + shift) == reading;

    if (shift % length == 0)
        return (reading - origin) % length == 0;
    return !lengthens && ((reading - origin) % length == 0 ||
                          round_down(reading - origin, length) > round_down(reading_at(instant - 1) - origin, length));
}

/* Near a change of the clocks, the length must be whole seconds. */
static struct bucket bucket_within_day(int64_t nanoseconds, int64_t origin, wide_time time)
{
    int64_t first = (int64_t)(round_down(time, SECOND) / SECOND), end = first + 1, length = nanoseconds / SECOND;
    int64_t offset = date_at(first - 2 * length).tm_gmtoff, shift = date_at(first + 2 * length).tm_gmtoff - offset;

    if (shift == 0) {
        wide_time lead = (wide_time)offset * SECOND - origin, start = round_down(time + lead, nanoseconds) - lead;
        return (struct bucket){start, start + nanoseconds};
    }
    assert_int_equal(nanoseconds % SECOND, 0);
    while (!part_begins(first, length, shift, origin / SECOND))
        first--;
    while (!part_begins(end, length, shift, origin / SECOND))
        end++;
    return (struct bucket){(wide_time)first * SECOND, (wide_time)end * SECOND};
}

struct bucket bucket_around(struct calendar *calendar, wide_time time)
{
    time -= calendar->closed_right;
    if (calendar->nanoseconds && (!calendar->has_zone || DAY % calendar->nanoseconds != 0)) {
        wide_time start = round_down(time - calendar->origin, calendar->nanoseconds) + calendar->origin;
        return (struct bucket){start, start + calendar->nanoseconds};
    }
    if (time >= calendar->recent.start && time < calendar->recent.end)
        return calendar->recent;
    if (calendar->nanoseconds)
        calendar->recent = bucket_within_day(calendar->nanoseconds, calendar->shift, time);
    else if (calendar->days || calendar->months)
        calendar->recent = bucket_on_calendar(calendar, time);
    return calendar->recent;
}

struct bucket bucket_after(struct calendar *calendar, struct bucket bucket)
{
    return bucket_around(calendar, bucket.end + calendar->closed_right);
}

int bucket_field(const struct calendar *calendar, struct bucket bucket, const char *field)
{
    time_t reading = reading_at((int64_t)(round_down(bucket.start, SECOND) / SECOND)) - calendar->shift / SECOND;
    struct tm date;

    assert_non_null(gmtime_r(&reading, &date));
    return field[0] == 'h' ? date.tm_hour : field[0] == 'm' ? date.tm_mon + 1 : (date.tm_wday + 6) % 7 + 1;
}

int64_t bucket_label(struct bucket bucket)
{
    return bucket.start < INT64_MIN ? INT64_MIN : (int64_t)bucket.start;
}
