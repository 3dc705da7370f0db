/* Reads and writes calendar times and epoch numbers in integer arithmetic, which loses no nanosecond. */
#include "tools/text/timestamp.h"

#include <inttypes.h>
#include <stdio.h>

#define BILLION INT64_C(1000000000)
#define FRACTION_DIGITS 9
#define DAY_SECONDS 86400

/* 1980-01-01 and 2101-01-01. They are less than a factor of 1,000 apart, so at most one unit fits a number. */
#define PLAUSIBLE_FROM_SECONDS INT64_C(315532800)
#define PLAUSIBLE_TO_SECONDS INT64_C(4133980800)

/* The calendar is counted from 1 March of year 0, which puts each leap day last in its year. */
#define DAYS_BEFORE_EPOCH 719468
#define DAYS_IN_400_YEARS 146097

/* Holds any product of two 64-bit numbers, so that the range is checked once, at the end. */
typedef __int128 wide_time;

struct date {
    int year, month, day;
};

/* An unsigned number with a fraction. */
struct decimal {
    uint64_t whole; /* UINT64_MAX for any that is out of range in every unit */
    int64_t billionths;
    bool finer; /* a later digit is not 0 */
};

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
    };
    return faults[reading];
}

/* ---- The calendar ------------------------------------------------------------------------------------------------ */

static bool date_exists(struct date date)
{
    static const int month_days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);

    return date.month >= 1 && date.month <= 12 && date.day >= 1 &&
           date.day <= month_days[date.month - 1] + (leap && date.month == 2);
}

static int days_before_year(int year)
{
    return year * 365 + year / 4 - year / 100 + year / 400;
}

/* From March, every five months have 153 days. */
static int days_before_month(int months_since_march)
{
    return (153 * months_since_march + 2) / 5;
}

static int64_t date_to_days(struct date date)
{
    return days_before_year(date.year - (date.month <= 2)) + days_before_month((date.month + 9) % 12) + date.day - 1 -
           DAYS_BEFORE_EPOCH;
}

static struct date date_from_days(int64_t epoch_days)
{
    int days = (int)epoch_days + DAYS_BEFORE_EPOCH;
    int year = days * 400 / DAYS_IN_400_YEARS + 1;

    while (days_before_year(year) > days)
        year--;
    days -= days_before_year(year);

    int months = (5 * days + 2) / 153;
    int month = (months + 2) % 12 + 1;
    return (struct date){year + (month <= 2), month, days - days_before_month(months) + 1};
}

/* ---- Reading ----------------------------------------------------------------------------------------------------- */

static bool take(struct slice *text, char byte)
{
    if (text->length == 0 || text->bytes[0] != byte)
        return false;
    *text = slice_from(*text, 1);
    return true;
}

static bool take_digits(struct slice *text, size_t count, int *number)
{
    *number = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == text->length || !is_digit(text->bytes[i]))
            return false;
        *number = *number * 10 + (text->bytes[i] - '0');
    }
    *text = slice_from(*text, count);
    return true;
}

/* Succeeds if there is no fraction, too. */
static bool take_fraction(struct slice *text, struct decimal *number)
{
    int64_t weight = BILLION;
    int digit = 0;

    if (!take(text, '.'))
        return true;
    while (take_digits(text, 1, &digit)) {
        weight /= 10;
        number->billionths += digit * weight;
        number->finer |= weight == 0 && digit != 0;
    }
    return weight != BILLION;
}

static bool take_decimal(struct slice *text, struct decimal *number)
{
    uint64_t whole = 0;
    size_t count = 0;

    for (; count < text->length && is_digit(text->bytes[count]); count++)
        whole = whole < UINT64_MAX / 10 ? whole * 10 + (uint64_t)(text->bytes[count] - '0') : UINT64_MAX;
    *text = slice_from(*text, count);
    *number = (struct decimal){.whole = whole};
    return count > 0 && take_fraction(text, number);
}

/* Gives origin + number * step. */
static enum time_reading offset_time(wide_time origin, struct decimal number, int64_t step, int64_t *time)
{
    wide_time sum = origin + (wide_time)number.whole * step;

    if (number.billionths != 0) {
        wide_time part = (wide_time)number.billionths * step;
        number.finer |= part % BILLION != 0;
        sum += part / BILLION;
    }
    if (sum < INT64_MIN || sum > INT64_MAX)
        return TIME_OUT_OF_RANGE;
    *time = (int64_t)sum;
    return number.finer ? TIME_TOO_FINE : TIME_OK;
}

static enum time_unit plausible_unit(uint64_t whole)
{
    for (size_t i = 0; i < EPOCH_UNITS; i++) {
        wide_time time = (wide_time)whole * units[i].nanoseconds;
        if (time >= (wide_time)PLAUSIBLE_FROM_SECONDS * BILLION && time < (wide_time)PLAUSIBLE_TO_SECONDS * BILLION)
            return (enum time_unit)units[i].nanoseconds;
    }
    return UNIT_NONE;
}

static enum time_reading parse_epoch(struct slice text, enum time_unit unit, int64_t *time, enum time_unit *guessed)
{
    struct decimal number;
    bool negative = take(&text, '-');

    if (!take_decimal(&text, &number) || text.length > 0)
        return TIME_MALFORMED;
    if (unit == UNIT_NONE) {
        unit = negative ? UNIT_NONE : plausible_unit(number.whole);
        if (unit == UNIT_NONE)
            return TIME_NEEDS_UNIT;
        *guessed = unit;
    }
    return offset_time(0, number, negative ? -(int64_t)unit : (int64_t)unit, time);
}

/* Abbreviations other than UTC's are refused, since several zones share most of them. */
static bool parse_zone(struct slice text, int *east_seconds)
{
    int hours = 0, minutes = 0;

    text = slice_trim(text);
    if (text.length == 0 || slice_is_word(text, "Z") || slice_is_word(text, "UTC") || slice_is_word(text, "GMT"))
        return true;

    bool west = take(&text, '-');
    if (!(west || take(&text, '+')) || !take_digits(&text, 2, &hours))
        return false;
    if ((take(&text, ':') || text.length > 0) && !take_digits(&text, 2, &minutes))
        return false;
    *east_seconds = (west ? -60 : 60) * (hours * 60 + minutes);
    return text.length == 0 && hours < 24 && minutes < 60;
}

static enum time_reading parse_calendar(struct slice text, int64_t *time)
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
        if (!parse_zone(text, &east_seconds))
            return TIME_UNKNOWN_ZONE;
    }
    if (!date_exists(date) || hour > 23 || minute > 59 || second > 59)
        return TIME_IMPOSSIBLE;

    int of_day = (hour * 60 + minute) * 60 + second - east_seconds;
    return offset_time((wide_time)(date_to_days(date) * DAY_SECONDS + of_day) * BILLION, fraction, BILLION, time);
}

enum time_reading time_parse(struct slice text, enum time_unit unit, int64_t *time, enum time_unit *guessed)
{
    if (take(&text, '@'))
        return parse_epoch(text, UNIT_S, time, guessed);
    if (text.length > 4 && text.bytes[4] == '-')
        return parse_calendar(text, time);
    return parse_epoch(text, unit, time, guessed);
}

enum time_reading time_parse_argument(struct slice text, enum time_unit unit, int64_t now, int64_t *time)
{
    struct slice rest = text;
    struct decimal count;
    enum time_unit guessed = UNIT_NONE;

    if (slice_is_word(text, "now")) {
        *time = now;
        return TIME_OK;
    }
    /* Letter case counts here: to many people -1M is a month. */
    if (take(&rest, '-') && take_decimal(&rest, &count))
        for (size_t i = 0; i < sizeof units / sizeof *units; i++)
            if (rest.length == strlen(units[i].name) && slice_starts_with(rest, units[i].name))
                return offset_time(now, count, -units[i].nanoseconds, time);
    return time_parse(text, unit, time, &guessed);
}

/* ---- Writing ----------------------------------------------------------------------------------------------------- */

static int64_t floor_divide(int64_t number, int64_t divisor, int64_t *remainder)
{
    bool borrow = number % divisor < 0;

    *remainder = number % divisor + (borrow ? divisor : 0);
    return number / divisor - borrow;
}

static char *put_digits(char *text, int64_t number, int count, char after)
{
    for (int i = count - 1; i >= 0; i--, number /= 10)
        text[i] = (char)('0' + number % 10);
    text[count] = after;
    return text + count + 1;
}

size_t time_format(int64_t time, enum time_unit unit, char text[TIME_TEXT_BYTES])
{
    int64_t fraction = 0, of_day = 0;

    if (unit != UNIT_NONE)
        return (size_t)snprintf(text, TIME_TEXT_BYTES, "%" PRId64, floor_divide(time, unit, &fraction));

    struct date date = date_from_days(floor_divide(floor_divide(time, BILLION, &fraction), DAY_SECONDS, &of_day));
    char *end = put_digits(text, date.year, 4, '-');
    end = put_digits(end, date.month, 2, '-');
    end = put_digits(end, date.day, 2, 'T');
    end = put_digits(end, of_day / 3600, 2, ':');
    end = put_digits(end, of_day / 60 % 60, 2, ':');
    end = put_digits(end, of_day % 60, 2, fraction != 0 ? '.' : 'Z');
    if (fraction != 0) {
        int digits = FRACTION_DIGITS;
        for (; fraction % 10 == 0; fraction /= 10)
            digits--;
        end = put_digits(end, fraction, digits, 'Z');
    }
    *end = '\0';
    return (size_t)(end - text);
}
