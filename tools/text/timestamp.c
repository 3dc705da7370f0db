/* Reads and writes calendar times and epoch numbers in integer arithmetic, which loses no nanosecond. */
#include "tools/text/timestamp.h"

#include "tools/text/number.h"
#include "tools/text/scan.h"

#include <math.h>
#include <stdlib.h>

/* The units of spans. The first four are those of epoch numbers too. */
static const struct {
    const char *name;
    int64_t nanoseconds;
} units[] = {{"ns", UNIT_NS},     {"us", UNIT_US},       {"ms", UNIT_MS},        {"s", UNIT_S},
             {"m", BILLION * 60}, {"h", BILLION * 3600}, {"d", BILLION * 86400}, {"w", BILLION * 604800}};
#define EPOCH_UNITS 4

enum time_unit time_unit_parse(const char *name)
{
    for (size_t i = 0; i < EPOCH_UNITS; i++)
        if (strcmp(name, units[i].name) == 0)
            return (enum time_unit)units[i].nanoseconds;
    return UNIT_NONE;
}

const char *time_unit_name(enum time_unit unit)
{
    for (size_t i = 0; i < EPOCH_UNITS; i++)
        if (unit == units[i].nanoseconds)
            return units[i].name;
    return "";
}

const char *time_fault(enum time_reading reading)
{
    static const char *const faults[] = {
        [TIME_MALFORMED] = "is not a time; write 2024-03-01T12:00:00Z, 2024-03-01 or an epoch number",
        [TIME_IMPOSSIBLE] = "is not on the calendar; check its month, day and time of day",
        [TIME_UNKNOWN_ZONE] = "ends in something that is not an offset; end it in Z or one such as +09:00",
        [TIME_OUT_OF_RANGE] = "is out of range; times run from 1677-09-21 to 2262-04-11",
        [TIME_TOO_FINE] = "is finer than a nanosecond; round it",
        [TIME_NEEDS_UNIT] = "falls in 1980-2100 in none of s, ms, us and ns",
        [TIME_SKIPPED] = "never showed on the zone's clocks, which were put forward past it",
        [TIME_NEEDS_ORDER] = "has its day, month and year in an order that nothing settles",
        [TIME_NEEDS_YEAR] = "has no year",
        [TIME_NEEDS_DATE] = "has no date",
        [TIME_PAST_MIDNIGHT] = "has no date, and the clock has gone back or past midnight",
    };
    return faults[reading];
}

/* ---- Reading ----------------------------------------------------------------------------------------------------- */

enum time_reading time_add(wide_time origin, struct decimal number, int64_t tick, int64_t *time)
{
    wide_time sum = origin + (wide_time)number.whole * tick;

    if (number.billionths != 0) {
        wide_time part = (wide_time)number.billionths * tick;
        number.finer |= part % BILLION != 0;
        sum += part / BILLION;
    }
    if (sum < INT64_MIN || sum > INT64_MAX)
        return TIME_OUT_OF_RANGE;
    *time = (int64_t)sum;
    return number.finer ? TIME_TOO_FINE : TIME_OK;
}

enum time_unit time_plausible_unit(uint64_t whole)
{
    for (size_t i = 0; i < EPOCH_UNITS; i++) {
        wide_time time = (wide_time)whole * units[i].nanoseconds;
        if (time >= (wide_time)PLAUSIBLE_FROM_SECONDS * BILLION && time < (wide_time)PLAUSIBLE_TO_SECONDS * BILLION)
            return (enum time_unit)units[i].nanoseconds;
    }
    return UNIT_NONE;
}

static enum time_reading parse_epoch(struct slice text, enum time_unit unit, int64_t *time)
{
    struct decimal number;
    bool negative = take(&text, '-');

    if (!take_decimal(&text, &number) || text.length > 0)
        return TIME_MALFORMED;
    if (unit == UNIT_NONE) {
        unit = negative ? UNIT_NONE : time_plausible_unit(number.whole);
        if (unit == UNIT_NONE)
            return TIME_NEEDS_UNIT;
    }
    return time_add(0, number, negative ? -(int64_t)unit : (int64_t)unit, time);
}

/* Abbreviations other than UTC's are refused, since several zones share most of them. */
static bool parse_zone(struct slice text, int *east_seconds)
{
    int hours = 0, minutes = 0;

    text = slice_trim(text);
    if (slice_is_word(text, "Z") || slice_is_word(text, "UTC") || slice_is_word(text, "GMT"))
        return true;

    bool west = take(&text, '-');
    if (!(west || take(&text, '+')) || !take_digits(&text, 2, &hours))
        return false;
    if ((take(&text, ':') || text.length > 0) && !take_digits(&text, 2, &minutes))
        return false;
    *east_seconds = (west ? -60 : 60) * (hours * 60 + minutes);
    return text.length == 0 && hours < 24 && minutes < 60;
}

static enum time_reading parse_calendar(struct slice text, const struct zone *zone, int64_t *time)
{
    struct date date;
    struct decimal fraction = {0};
    int hour = 0, minute = 0, second = 0, east_seconds = 0;

    if (!take_digits(&text, 4, &date.year) || !take(&text, '-') || !take_digits(&text, 2, &date.month) ||
        !take(&text, '-') || !take_digits(&text, 2, &date.day))
        return TIME_MALFORMED;
    if (text.length > 0) {
        if (!(take(&text, 'T') || take(&text, 't') || take(&text, ' ')) || !take_digits(&text, 2, &hour) ||
            !take(&text, ':') || !take_digits(&text, 2, &minute))
            return TIME_MALFORMED;
        if (take(&text, ':') && !(take_digits(&text, 2, &second) && take_fraction(&text, &fraction)))
            return TIME_MALFORMED;
    }
    bool has_offset = slice_trim(text).length > 0;
    if (has_offset && !parse_zone(text, &east_seconds))
        return TIME_UNKNOWN_ZONE;
    if (!date_exists(date) || hour > 23 || minute > 59 || second > 59)
        return TIME_IMPOSSIBLE;

    int of_day = (hour * 60 + minute) * 60 + second;
    int64_t reading = date_to_days(date) * DAY_SECONDS + of_day;
    int64_t seconds = has_offset ? reading - east_seconds : zone_instant(zone, reading);
    return time_add((wide_time)seconds * BILLION, fraction, BILLION, time);
}

static enum time_reading parse_absolute(struct slice text, enum time_unit unit, const struct zone *zone, int64_t *time)
{
    if (take(&text, '@'))
        return parse_epoch(text, UNIT_S, time);
    if (text.length > 4 && text.bytes[4] == '-')
        return parse_calendar(text, zone, time);
    return parse_epoch(text, unit, time);
}

enum time_reading time_parse_in_zone(struct slice text, enum time_unit unit, int64_t now, const struct zone *zone,
                                     int64_t *time)
{
    struct slice rest = text;
    struct decimal count;

    if (slice_is_word(text, "now")) {
        *time = now;
        return TIME_OK;
    }
    /* Letter case counts here: to many people -1M is a month. */
    if (take(&rest, '-') && take_decimal(&rest, &count))
        for (size_t i = 0; i < sizeof units / sizeof *units; i++)
            if (rest.length == strlen(units[i].name) && slice_starts_with(rest, units[i].name))
                return time_add(now, count, -units[i].nanoseconds, time);
    return parse_absolute(text, unit, zone, time);
}

/* Returns the unit's length, or 0. Of m and ms, the table has the longer name first. */
static int64_t take_unit(struct slice *text)
{
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (take_text(text, units[i].name))
            return units[i].nanoseconds;
    return take(text, 'y') ? BILLION * DAY_SECONDS * 365 : 0;
}

bool duration_parse(struct slice text, int64_t *nanoseconds)
{
    double seconds = 0;

    if (number_parse(text, &seconds) == NUMBER_OK) {
        bool fits = seconds >= 0 && seconds * UNIT_S < (double)INT64_MAX;
        *nanoseconds = fits ? llround(seconds * UNIT_S) : 0;
        return fits;
    }
    *nanoseconds = 0;
    do {
        struct decimal count;
        int64_t unit = take_decimal(&text, &count) ? take_unit(&text) : 0;
        if (unit == 0 || time_add(*nanoseconds, count, unit, nanoseconds) != TIME_OK)
            return false;
    } while (text.length > 0);
    return true;
}

double span_typical_length(const char *span)
{
    struct slice rest = slice_of(span);
    struct decimal count;
    const double year = (double)CYCLE_DAYS / 400 * DAY_SECONDS * BILLION;

    if (!take_decimal(&rest, &count))
        return 0;
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strcmp(rest.bytes, units[i].name) == 0)
            return (double)count.whole * (double)units[i].nanoseconds;
    if (strcmp(rest.bytes, "mo") == 0)
        return (double)count.whole * year / 12;
    return strcmp(rest.bytes, "y") == 0 ? (double)count.whole * year : 0;
}

/* ---- Writing ----------------------------------------------------------------------------------------------------- */

static char *put_pair(char *text, unsigned number, char after)
{
    text[0] = (char)('0' + number / 10);
    text[1] = (char)('0' + number % 10);
    text[2] = after;
    return text + 3;
}

static char *put_fraction(char *text, unsigned billionths)
{
    int digits = FRACTION_DIGITS;

    if (billionths == 0)
        return text;
    for (; billionths % 10 == 0; billionths /= 10)
        digits--;
    text[0] = '.';
    for (int i = digits; i > 0; i--, billionths /= 10)
        text[i] = (char)('0' + billionths % 10);
    return text + digits + 1;
}

static char *put_offset(char *text, int32_t east_seconds)
{
    unsigned minutes = (unsigned)abs(east_seconds) / 60;

    if (east_seconds == 0) {
        memcpy(text, "Z", sizeof "Z");
        return text + 1;
    }
    *text = east_seconds < 0 ? '-' : '+';
    return put_pair(put_pair(text + 1, minutes / 60, ':'), minutes % 60, '\0') - 1;
}

size_t time_format_in_zone(int64_t time, const struct zone *zone, char text[TIME_TEXT_BYTES])
{
    int64_t fraction = 0, of_day = 0, seconds = floor_split(time, BILLION, &fraction);
    int32_t east_seconds = zone_offset(zone, seconds);

    if (east_seconds % 60 != 0)
        east_seconds = 0;

    struct date date = date_from_days(floor_split(seconds + east_seconds, DAY_SECONDS, &of_day));
    char *end = put_pair(text, (unsigned)date.year / 100, '\0') - 1;
    end = put_pair(end, (unsigned)date.year % 100, '-');
    end = put_pair(end, (unsigned)date.month, '-');
    end = put_pair(end, (unsigned)date.day, 'T');
    end = put_pair(end, (unsigned)of_day / 3600, ':');
    end = put_pair(end, (unsigned)of_day / 60 % 60, ':');
    end = put_pair(end, (unsigned)of_day % 60, '\0') - 1;
    return (size_t)(put_offset(put_fraction(end, (unsigned)fraction), east_seconds) - text);
}

size_t time_format(int64_t time, enum time_unit unit, char text[TIME_TEXT_BYTES])
{
    int64_t rest = 0;

    return unit == UNIT_NONE ? time_format_in_zone(time, NULL, text)
                             : integer_format(floor_split(time, unit, &rest), text);
}
