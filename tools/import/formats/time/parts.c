/* Reads a cell as one part of a time. */
#include "tools/import/formats/time/parts.h"

#include "tools/import/formats/time/count.h"
#include "tools/import/formats/time/spelling.h"
#include "tools/import/formats/time/words.h"
#include "tools/import/schema/describe.h"

static const struct {
    enum precision precision;
    int least, most;
    int64_t tick; /* in nanoseconds, if the part may have a fraction or is one */
} parts[] = {[PART_YEAR] = {PRECISION_YEAR, 0, 2262, 0},
             [PART_MONTH] = {PRECISION_MONTH, 1, 12, 0},
             [PART_DAY] = {PRECISION_DAY, 1, 31, 0},
             [PART_DAY_OF_YEAR] = {PRECISION_DAY, 1, 366, DAY_NANOSECONDS},
             [PART_CLOCK] = {PRECISION_SECOND, 0, 0, 0},
             [PART_HHMM] = {PRECISION_MINUTE, 0, 2400, 0},
             [PART_HHMMSS] = {PRECISION_SECOND, 0, 240000, UNIT_S},
             [PART_DAY_FRACTION] = {PRECISION_FRACTION, 0, 0, DAY_NANOSECONDS},
             [PART_HOUR] = {PRECISION_HOUR, 0, 24, 3600 * BILLION},
             [PART_MINUTE] = {PRECISION_MINUTE, 0, 59, 0},
             [PART_SECOND] = {PRECISION_SECOND, 0, 59, UNIT_S},
             [PART_FRACTION] = {PRECISION_FRACTION, 0, 0, UNIT_S},
             [PART_MILLISECONDS] = {PRECISION_FRACTION, 0, 999, UNIT_MS},
             [PART_MICROSECONDS] = {PRECISION_FRACTION, 0, 999999, UNIT_US},
             [PART_NANOSECONDS] = {PRECISION_FRACTION, 0, 999999999, UNIT_NS},
             [PART_ZONE] = {PRECISION_NONE, 0, 0, 0}};

enum precision part_precision(enum part part)
{
    return parts[part].precision;
}

/* Spreadsheets and databases put a day of their own before a time that has none. */
static bool has_dummy_date(const struct stamp *stamp)
{
    int year = stamp->fields[stamp->orders == ORDER_YMD ? 0 : 2];

    return year == 1899 || year == 1900 || year == 1904 || year == 1970;
}

static enum time_reading apply_clock(struct slice cell, struct stamp *stamp)
{
    struct stamp clock;
    int seconds = 0;
    enum time_reading reading = stamp_parse_clock(cell, &clock);

    if (reading != TIME_OK)
        return reading;
    if (clock.precision < PRECISION_HOUR || (clock.orders != 0 && !has_dummy_date(&clock)))
        return TIME_MALFORMED;
    stamp->hour = clock.hour;
    stamp->minute = clock.minute;
    stamp->second = clock.second;
    stamp->nanoseconds = clock.nanoseconds;
    stamp->meridiem = clock.meridiem;
    stamp->precision = clock.precision;
    if (clock.zone.kind != ZONE_UNSTATED)
        stamp->zone = clock.zone;
    return stamp_clock(&clock, &seconds) ? TIME_OK : TIME_IMPOSSIBLE;
}

static enum time_reading apply_seconds(const struct count *count, uint64_t whole, int64_t tick, struct stamp *stamp)
{
    struct count rest = *count;

    rest.size.whole = whole;
    return count_to_time(&rest, stamp->nanoseconds, tick, &stamp->nanoseconds);
}

static enum time_reading apply_number(enum part part, const struct count *count, struct stamp *stamp)
{
    int value = (int)count->size.whole;

    switch (part) {
    case PART_YEAR:
        stamp_set_date(stamp, (struct date){value < 100 ? year_in_full(value) : value, 1, 1});
        return value < 100 || value >= 1677 ? TIME_OK : TIME_OUT_OF_RANGE;
    case PART_MONTH:
    case PART_DAY:
        stamp->fields[part - PART_YEAR] = value;
        return TIME_OK;
    case PART_DAY_OF_YEAR:
        stamp->nanoseconds = count_rounded_fraction(count, DAY_NANOSECONDS);
        return stamp_set_day_of_year(stamp, stamp->fields[0], value) ? TIME_OK : TIME_IMPOSSIBLE;
    case PART_HHMM:
        stamp->hour = value / 100;
        stamp->minute = value % 100;
        return stamp->minute < 60 ? TIME_OK : TIME_IMPOSSIBLE;
    case PART_HHMMSS:
        stamp->hour = value / 10000;
        stamp->minute = value / 100 % 100;
        stamp->second = value % 100;
        return stamp->minute < 60 && stamp->second < 60 ? apply_seconds(count, 0, UNIT_S, stamp) : TIME_IMPOSSIBLE;
    case PART_DAY_FRACTION:
    case PART_HOUR:
        stamp->hour = value;
        stamp->nanoseconds = count->places > 0 ? count_rounded_fraction(count, parts[part].tick) : 0;
        return TIME_OK;
    case PART_MINUTE:
        stamp->minute = value;
        return TIME_OK;
    case PART_SECOND:
        stamp->second = value;
        return count->places > 0 ? apply_seconds(count, 0, UNIT_S, stamp) : TIME_OK;
    default:
        return apply_seconds(count, count->size.whole, parts[part].tick, stamp);
    }
}

enum time_reading part_apply(enum part part, struct slice cell, struct stamp *stamp)
{
    struct count count;

    if (part == PART_ZONE)
        return stamp->zone.kind != ZONE_UNSTATED || zone_parse(cell, &stamp->zone) ? TIME_OK : TIME_UNKNOWN_ZONE;
    if (part == PART_MERIDIEM) {
        stamp->meridiem = (uint8_t)(cell_word_kind(cell) & (WORD_AM | WORD_PM));
        return stamp->meridiem != 0 ? TIME_OK : TIME_MALFORMED;
    }
    /* Where finer fields have columns, they repeat what a fraction of the day or the hour says. */
    if (part >= PART_CLOCK && part <= PART_MINUTE)
        stamp->nanoseconds = 0;
    if (part == PART_CLOCK)
        return apply_clock(cell, stamp);
    stamp->precision = (uint8_t)parts[part].precision;
    if (!count_parse(cell, &count)) {
        if (part != PART_MONTH)
            return TIME_MALFORMED;
        stamp->fields[1] = (int)(cell_word_kind(cell) & WORD_MONTH);
        return stamp->fields[1] != 0 ? TIME_OK : TIME_MALFORMED;
    }
    if (count.is_negative || count.size.whole < (uint64_t)parts[part].least ||
        count.size.whole > (uint64_t)parts[part].most || (parts[part].tick == 0 && !count_is_whole(&count)))
        return TIME_IMPOSSIBLE;
    return apply_number(part, &count, stamp);
}

import_status parts_parse(const char *list, uint8_t *chosen, size_t count, struct problem *problem)
{
    enum part part = PART_MAIN;

    for (size_t i = 0; i < count; i++) {
        struct slice name = {list, strcspn(list, ",")};

        list += name.length + (list[name.length] == ',');
        while (part < PART_ZONE && !slice_is_word(slice_trim(name), part_name(part)))
            part++;
        if (!slice_is_word(slice_trim(name), part_name(part)) || (i == 0 && part > PART_YEAR) ||
            (i + 1 == count && *list))
            return PROBLEM(problem, IMPORT_BAD_FILE,
                           "--time-parts needs a part for each column of --time, in this order: date or year; month, "
                           "day, day-of-year; clock, hhmm, hhmmss, day-fraction, hour, minute, second; fraction, ms, "
                           "us, ns; am-pm; zone");
        chosen[i] = (uint8_t)part;
    }
    return IMPORT_OK;
}
