/* The names of the metrics that hold rollups. */
#ifndef ENGINE_WRITE_ROLLUP_NAMES_H
#define ENGINE_WRITE_ROLLUP_NAMES_H

#include "engine/core/status.h"

/* The series of a rollup. ROLLUP_LAST_AT has the seconds from the bucket's start to its last point. All but
 * ROLLUP_TIMES have one point, at that start. */
enum rollup_part {
    ROLLUP_COUNT,
    ROLLUP_MIN,
    ROLLUP_MAX,
    ROLLUP_MEAN,
    ROLLUP_LAST,
    ROLLUP_LAST_AT,
    ROLLUP_TIMES,
    ROLLUP_PARTS
};

/* Writes a name such as cpu:1h:mean, and returns false if that is too long. */
bool rollup_name(struct bytes metric, int64_t every, enum rollup_part part, char name[TSDB_NAME_MAX + 1]);

/* Gives the length of bucket in such a name, or 0 for any other name. */
int64_t rollup_name_every(struct bytes name);

#endif
