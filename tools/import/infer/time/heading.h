/* What a column's name and its units say about time. */
#ifndef TOOLS_IMPORT_INFER_TIME_HEADING_H
#define TOOLS_IMPORT_INFER_TIME_HEADING_H

#include "tools/import/formats/time/zones.h"
#include "tools/import/infer/sample/grid.h"
#include "tools/import/options.h"

enum trait {
    NAMES_YEAR = 1 << 0,
    NAMES_MONTH = 1 << 1,
    NAMES_DAY = 1 << 2,
    NAMES_DAY_OF_YEAR = 1 << 3,
    NAMES_HOUR = 1 << 4,
    NAMES_MINUTE = 1 << 5,
    NAMES_SECOND = 1 << 6,
    NAMES_FRACTION = 1 << 7,
    NAMES_MILLI = 1 << 8,
    NAMES_MICRO = 1 << 9,
    NAMES_NANO = 1 << 10,
    NAMES_FIELD = (1 << 11) - 1,

    NAMES_DATE = 1 << 11,
    NAMES_TIME = 1 << 12,
    NAMES_EPOCH = 1 << 13,
    NAMES_ELAPSED = 1 << 14,
    NAMES_PERHAPS = 1 << 15,   /* a name such as "t", which may also be a temperature */
    NAMES_TERSELY = 1 << 16,   /* a name such as "min" or "mm", which has other meanings too */
    NAMES_SECONDARY = 1 << 17, /* a time other than the sample's own, such as when it was stored */
    NAMES_END = 1 << 18,
    NAMES_UTC = 1 << 19,
    NAMES_ZONE = 1 << 20,
    NAMES_MERIDIEM = 1 << 21,
    NAMES_WEEK = 1 << 22,
    NAMES_IDENTITY = 1 << 23,
    NAMES_TIME_ZONE = 1 << 24, /* a time zone, and not just any zone or offset */
    NAMES_OFFSET = 1 << 25,
    NAMES_NOTHING_NEW = 1 << 26, /* a word that leaves a name's meaning as it is */

    NAMES_MOMENT = NAMES_DATE | NAMES_TIME | NAMES_EPOCH
};

struct heading {
    uint32_t traits;
    uint32_t stem; /* a hash of the words that say nothing of time, or 0; "start_date" and "start_time" share one */
    bool is_blank;
};

struct heading heading_read(struct slice name, struct slice units);

/* Whether it names just these fields of the calendar or the clock. */
static inline bool heading_is_field(struct heading heading, uint32_t fields)
{
    return (heading.traits & NAMES_FIELD) == fields && !(heading.traits & (NAMES_WEEK | NAMES_ZONE | NAMES_ELAPSED));
}

/* Returns the nanoseconds in the unit that the heading names, or 0. */
int64_t heading_tick(struct heading heading);

/* The order of a layout such as MM/DD/YYYY or TT.MM.JJJJ in the text, or ORDER_DETECT. */
enum date_order order_in_text(struct slice text);

/* The zone in a text such as "Date Time, GMT-08:00". It is not ZONE_LETTERS. */
struct stated_zone zone_in_text(struct slice text);

/* Whether a time's heading speaks of a zone that it does not name, as "Local time" and "Time (Tokyo)" do. */
bool hints_at_zone(struct slice text);

/* Reads the origin in a text such as "seconds since 2000-01-01". */
bool origin_in_text(struct slice text, int64_t *origin);

/* Whether a column's name speaks of the time or of a part of it. */
bool names_time(struct slice name);

#endif
