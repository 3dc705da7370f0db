/* A time zone: a table of past changes to its clocks, and a rule for all after them. */
#ifndef QUERY_CALENDAR_ZONE_H
#define QUERY_CALENDAR_ZONE_H

#include <tsdb.h>

#include "query/calendar/rule.h"

struct tsdb_zone {
    struct period *table; /* by strictly ascending `until`; each starts where the one before ends */
    size_t count;
    struct rule rule;
};

struct period zone_period(const tsdb_zone *zone, int64_t seconds);

/* The first instant at which the zone's clocks show a reading or a later one. The reading is at least twice
 * OFFSET_LIMIT from either end of int64_t. */
int64_t zone_reaches(const tsdb_zone *zone, int64_t reading);

#endif
