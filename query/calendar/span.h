/* The length of a query's time buckets, and the buckets that it gives for a range of times. */
#ifndef QUERY_CALENDAR_SPAN_H
#define QUERY_CALENDAR_SPAN_H

#include "query/calendar/cycle.h"
#include "query/ops/buckets.h"

/* All zeros means no buckets. */
struct span {
    enum span_unit unit;
    int64_t length; /* in that unit */
    int64_t origin; /* where one bucket starts, in that unit since 1970 */
    int64_t shift;  /* the nanoseconds by which every bucket starts later than that, on the clocks */
    struct cycle cycle;
    bool closed_right;
    bool ignores_zone;
    tsdb_zone *zone;
    struct span_table *tables;
};

/* Reads only the fields of the grouping that concern buckets. A failure leaves all zeros. */
tsdb_status span_read(const tsdb_grouping *wanted, struct span *span);

/* True with a cycle too. */
bool span_is_set(const struct span *span);

/* Gives buckets that are right for the times from first to last inclusive, and may be wrong for others. They have a
 * fixed width where those times allow it, and else a table, which lasts until span_free even if this is called again. A
 * table starts with the bucket of the first time, or at INT64_MIN if that begins earlier.
 *
 * A day starts at the first instant that has its date, and a day that the zone skipped has no bucket. With a cycle,
 * a table gives each bucket's place. */
tsdb_status span_buckets(struct span *span, int64_t first_time, int64_t last_time, struct buckets *buckets);

void span_free(struct span *span);

#endif
