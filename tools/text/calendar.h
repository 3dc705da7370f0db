/* The Gregorian calendar, and time zones as the tools see them. */
#ifndef TOOLS_TEXT_CALENDAR_H
#define TOOLS_TEXT_CALENDAR_H

#include <stdbool.h>
#include <stdint.h>

#define DAY_SECONDS 86400
#define DAYS_IN_400_YEARS 146097

struct date {
    int year, month, day;
};

bool date_exists(struct date date);

/* Days count from 1970-01-01. */
int64_t date_to_days(struct date date);
struct date date_from_days(int64_t epoch_days);

/* Rounds down, so that the remainder is never negative. */
static inline int64_t floor_divide(int64_t number, int64_t divisor, int64_t *remainder)
{
    bool borrow = number % divisor < 0;

    *remainder = number % divisor + (borrow ? divisor : 0);
    return number / divisor - borrow;
}

/* The rules come from whoever makes the zone, which keeps text and charts apart from the library. NULL is UTC. */
struct zone {
    const char *name;
    void *rules;
    int32_t (*offset)(const void *rules, int64_t seconds);
    int64_t (*instant)(const void *rules, int64_t reading);
};

/* The seconds that the zone's clocks are ahead of UTC at a time in Unix seconds. */
static inline int32_t zone_offset(const struct zone *zone, int64_t seconds)
{
    return zone ? zone->offset(zone->rules, seconds) : 0;
}

/* The Unix seconds at which the zone's clocks first reach a reading, given as seconds since they showed 1970. */
static inline int64_t zone_instant(const struct zone *zone, int64_t reading)
{
    return zone ? zone->instant(zone->rules, reading) : reading;
}

#endif
