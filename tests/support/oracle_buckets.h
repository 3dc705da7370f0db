/* The oracle's time buckets. Calendars come from the C library, so this sets the test's TZ. */
#ifndef TESTS_SUPPORT_ORACLE_BUCKETS_H
#define TESTS_SUPPORT_ORACLE_BUCKETS_H

#include <stdbool.h>
#include <stdint.h>
#include <tsdb.h>

/* Nanoseconds, with room for the edges that lie beyond the ends of time. */
__extension__ typedef __int128 wide_time;

struct bucket {
    wide_time start, end;
};

/* One at a time may be in use. */
struct calendar {
    int64_t nanoseconds, days, months; /* the length: one of these, or none for a single endless bucket */
    int64_t first_day;
    int64_t origin;             /* for nanoseconds without a zone */
    int64_t first_month, shift; /* of an offset; the second is in nanoseconds, and whole seconds where a zone changes */
    bool has_zone, closed_right;
    struct bucket recent;
};

/* Takes valid fields of a tsdb_grouping. */
struct calendar calendar_make(const char *every, const char *zone, const char *closed);

/* The same, with a width, an origin, an offset and the buckets of a cycle too. */
struct calendar calendar_of(tsdb_grouping grouping);

struct bucket bucket_around(struct calendar *calendar, wide_time time);
struct bucket bucket_after(struct calendar *calendar, struct bucket bucket);

/* The hour, weekday or month of a bucket. */
int bucket_field(const struct calendar *calendar, struct bucket bucket, const char *field);

/* How many of the buckets a fill limit, in one unit, stands for. */
wide_time buckets_in_limit(const struct calendar *calendar, const char *limit);

/* The start, as a result gives it. */
int64_t bucket_label(struct bucket bucket);

#endif
