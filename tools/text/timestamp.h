/* Times, in Unix nanoseconds, to and from text: exactly, and over the whole range of int64_t. */
#ifndef TOOLS_TEXT_TIMESTAMP_H
#define TOOLS_TEXT_TIMESTAMP_H

#include "tools/text/calendar.h"
#include "tools/text/slice.h"

#include <stdint.h>

/* 2262-04-12T01:47:16.854775807+02:00 takes 35 bytes and a terminator. */
#define TIME_TEXT_BYTES 40

/* The unit of an epoch number, as its length in nanoseconds. */
enum time_unit { UNIT_NONE = 0, UNIT_NS = 1, UNIT_US = 1000, UNIT_MS = 1000000, UNIT_S = 1000000000 };

/* Reads s, ms, us or ns. Anything else is UNIT_NONE. */
enum time_unit time_unit_parse(const char *name);
const char *time_unit_name(enum time_unit unit);

enum time_reading {
    TIME_OK,
    TIME_MALFORMED,
    TIME_IMPOSSIBLE, /* such as 30 February */
    TIME_UNKNOWN_ZONE,
    TIME_OUT_OF_RANGE,
    TIME_TOO_FINE,
    TIME_NEEDS_UNIT,
    TIME_SKIPPED, /* this and the rest arise only in imports, whose options are the remedy */
    TIME_NEEDS_ORDER,
    TIME_NEEDS_YEAR,
    TIME_NEEDS_DATE,
    TIME_PAST_MIDNIGHT
};

/* What is wrong with a time, worded to follow the quoted text. TIME_NEEDS_UNIT leaves the remedy to the caller. */
const char *time_fault(enum time_reading reading);

/* 1980-01-01 and 2101-01-01. They are less than a factor of 1,000 apart, so at most one unit fits a number. */
#define PLAUSIBLE_FROM_SECONDS INT64_C(315532800)
#define PLAUSIBLE_TO_SECONDS INT64_C(4133980800)

/* The unit that puts an epoch number in 1980-2100, or UNIT_NONE. */
enum time_unit time_plausible_unit(uint64_t whole);

/* An unsigned number with a fraction. */
struct decimal {
    uint64_t whole; /* UINT64_MAX for any that is out of range in every unit */
    int64_t billionths;
    bool finer; /* a later digit is not 0 */
};

/* Holds any product of two 64-bit numbers, so that the range is checked once, at the end. */
typedef __int128 wide_time;

/* Gives origin + number * tick. With TIME_TOO_FINE it still gives the time, without what is finer than a nanosecond. */
enum time_reading time_add(wide_time origin, struct decimal number, int64_t tick, int64_t *time);

/* Reads RFC 3339, a date, `now`, a span before it such as -6h, epoch seconds after @, or a bare epoch number. A date or
 * a time that states no offset is in `zone`, or with NULL in UTC. A bare number is in `unit`, or with UNIT_NONE in the
 * unit that puts it in 1980-2100. */
enum time_reading time_parse_in_zone(struct slice text, enum time_unit unit, int64_t now, const struct zone *zone,
                                     int64_t *time);

/* What follows time_fault in the message about an option that time_parse_in_zone has refused. */
static inline const char *time_option_remedy(enum time_reading reading)
{
    return reading == TIME_NEEDS_UNIT  ? "; put @ before a number of seconds"
           : reading == TIME_MALFORMED ? ", or now, -6h or @SECONDS"
                                       : "";
}

/* Reads seconds such as 0.5, or a duration such as 90s or 1h30m, in which a year has 365 days. It is false for one that
 * is negative or does not fit. */
bool duration_parse(struct slice text, int64_t *nanoseconds);

/* The nanoseconds in a span such as 5m or 3mo, with months and years at their mean length. 0 if it is no span. */
double span_typical_length(const char *span);

/* Writes RFC 3339 with the zone's offset, or in UTC if that is not whole minutes, which RFC 3339 cannot state. */
size_t time_format_in_zone(int64_t time, const struct zone *zone, char text[TIME_TEXT_BYTES]);

/* Writes RFC 3339 in UTC for UNIT_NONE, and otherwise a count of units, rounded down. Returns the length. */
size_t time_format(int64_t time, enum time_unit unit, char text[TIME_TEXT_BYTES]);

#endif
