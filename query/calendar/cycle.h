/* Cycles, such as the hours of the day. A cycle folds buckets of its shortest field onto a few places. */
#ifndef QUERY_CALENDAR_CYCLE_H
#define QUERY_CALENDAR_CYCLE_H

#include "query/calendar/length.h"

/* From the shortest. */
enum cycle_field { CYCLE_HOUR, CYCLE_WEEKDAY, CYCLE_MONTH, CYCLE_FIELDS };

/* A place has the fields as its digits, so places sort in the order of the result. All zeros means no cycle. */
struct cycle {
    unsigned count;
    enum cycle_field fields[CYCLE_FIELDS];
};

/* Also gives the length of the buckets that are folded. */
tsdb_status cycle_parse(const char *list, struct cycle *cycle, struct duration *bucket);

/* Checks that an offset leaves no doubt which hour, day or month a bucket is. */
tsdb_status cycle_check_offset(const struct cycle *cycle, struct length offset);

uint16_t cycle_places(const struct cycle *cycle);

/* Takes a clock's reading, in seconds. */
uint16_t cycle_place(const struct cycle *cycle, int64_t reading);

/* The name of the cycle's field at an index, and its value at a place. */
const char *cycle_name(const struct cycle *cycle, unsigned index);
int64_t cycle_value(const struct cycle *cycle, unsigned index, uint64_t place);

#endif
