/* Lengths of time as text, such as 15m or 9mo6h. */
#ifndef QUERY_CALENDAR_LENGTH_H
#define QUERY_CALENDAR_LENGTH_H

#include <tsdb.h>

#include "engine/util/civil.h"

#define SECOND_NANOSECONDS INT64_C(1000000000)
#define HOUR_NANOSECONDS (HOUR_SECONDS * SECOND_NANOSECONDS)
#define DAY_NANOSECONDS (DAY_SECONDS * SECOND_NANOSECONDS)

enum span_unit { SPAN_NANOSECONDS, SPAN_DAYS, SPAN_MONTHS };

/* A whole number of one unit. */
struct duration {
    enum span_unit unit;
    int64_t length;
    int64_t origin; /* where the first such length starts, in that unit since 1970 */
};

/* Parses the length of a bucket, which is one duration. */
tsdb_status bucket_length_parse(const char *text, struct duration *duration);

/* A sum of durations. Its days have 24 hours, as they do on the face of a clock. */
struct length {
    int64_t months, nanoseconds;
};

/* Parses one or more durations, after any sign. `what` names the length in a message, as in "an offset". */
tsdb_status length_parse(const char *text, const char *what, struct length *length);

/* How many whole durations fit a length that is not negative. A month has its mean length here. */
uint64_t length_in_durations(struct length length, struct duration duration);

#endif
