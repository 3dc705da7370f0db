/* Which columns of a table hold its time, and how they spell it. This is plain data. */
#ifndef TOOLS_IMPORT_SCHEMA_TIME_FORMAT_H
#define TOOLS_IMPORT_SCHEMA_TIME_FORMAT_H

#include "tools/import/options.h"

/* Year, month, day, hour, minute, second, fraction, AM or PM, and zone, with some to spare. */
#define TIME_COLUMNS_MAX 12

#define ORDER_COUNT 3
#define ORDERS_ALL (ORDER_DMY | ORDER_MDY | ORDER_YMD)

/* The part of the time that a column holds. A row's parts are applied in this order. */
enum part {
    PART_MAIN, /* the date, or the whole time */
    PART_YEAR,
    PART_MONTH,
    PART_DAY,
    PART_DAY_OF_YEAR,
    PART_CLOCK,
    PART_HHMM,
    PART_HHMMSS,
    PART_DAY_FRACTION,
    PART_HOUR,
    PART_MINUTE,
    PART_SECOND,
    PART_FRACTION,
    PART_MILLISECONDS,
    PART_MICROSECONDS,
    PART_NANOSECONDS,
    PART_MERIDIEM,
    PART_ZONE
};

/* What a bare number in the main column stands for. */
enum number_kind {
    NUMBERS_EPOCH,   /* Unix time; if `tick` is 0, each number is in the unit that puts it in 1980-2100 */
    NUMBERS_GUESSED, /* Unix time in a unit that was inferred, so a time outside 1980-2100 is a bad row */
    NUMBERS_ELAPSED, /* the time since `origin` */
    NUMBERS_COMPACT, /* a date without separators, such as 20210605 */
    NUMBERS_SERIAL   /* a spreadsheet's day number */
};

/* What --at means for rows that have a time of day but no date: their day, or the start that they count from. */
enum anchor { ANCHOR_NONE, ANCHOR_DAY, ANCHOR_ORIGIN };

/* The common layouts that time_format_read reads faster: a date and a time of day in one column or in two, and Unix
 * time. */
enum fast_path { FAST_PATH_NONE, FAST_PATH_WHOLE, FAST_PATH_SPLIT, FAST_PATH_EPOCH };

enum zone_kind {
    ZONE_UNSTATED,
    ZONE_OFFSET,
    ZONE_RULES,
    ZONE_LETTERS, /* an abbreviation, such as CEST */
    ZONE_UNCLEAR  /* the file states a zone, but not clearly enough to tell which */
};

/* A time zone as a file states it. */
struct stated_zone {
    enum zone_kind kind;
    int32_t east; /* for ZONE_OFFSET, the seconds ahead of UTC */
    union {
        const tsdb_zone *rules;             /* the zone of --tz, or one that lasts as long as the process */
        const struct abbreviation *letters; /* NULL if the abbreviation is unknown */
    };
};

/* The order of day, month and year. Rows are read by `orders` alone; the other fields are the evidence for it. */
struct ordering {
    unsigned orders;            /* the set of orders that are still possible */
    unsigned spelled;           /* the set of orders that the spellings seen so far allow */
    size_t seen, day_first;     /* the ambiguous dates seen, and those of them spelled as day-first countries do */
    size_t misses[ORDER_COUNT]; /* for each order, the dates that do not exist in it */
    size_t
        leaps[ORDER_COUNT]; /* for each order, how often the date would jump by whole years or months from row to row */
    int last_clock;         /* the time of day of the latest date, in seconds */
    int last[3];            /* the fields of the latest date */
};

/* It owns no memory. If it has no columns, every row has the time of --at. */
struct time_format {
    size_t columns[TIME_COLUMNS_MAX];
    size_t column_count;
    enum date_order proven_order; /* set if the dates themselves ruled out all other orders */

    /* Several orders are possible, but every date so far reads the same in each, as 01/01/2021 does. A later date that
     * does not is a bad row, so the rest of the input should be searched for the order first. */
    bool is_provisional;

    uint8_t parts[TIME_COLUMNS_MAX]; /* an enum part for each column */
    size_t main_count;               /* how many of the first columns are PART_MAIN; they are read as one text */
    const char *pattern;             /* from --time-format, or NULL */
    enum number_kind number_kind;
    int64_t tick;    /* the nanoseconds in the unit that numbers count */
    bool has_epoch;  /* `origin` is from --time-origin or the header, and not from --at */
    bool is_daily;   /* the rows have dates, but no time of day */
    bool is_counted; /* the main column holds mostly Unix times */
    enum fast_path fast_path;

    enum anchor anchor;
    int64_t origin;  /* the time of --at in nanoseconds, or for ANCHOR_DAY in days */
    int first_clock; /* with ANCHOR_DAY, the first row's time of day in seconds, by which a new day is noticed */
    bool descends;   /* with ANCHOR_DAY, the rows run backwards in time */

    struct ordering ordering;
    struct stated_zone zone;     /* applies to the times that state no zone */
    const tsdb_zone *given_zone; /* from --tz, or NULL */
    bool states_zone;            /* the cells state their own zone */
};

static inline bool time_format_uses(const struct time_format *format, size_t column)
{
    for (size_t i = 0; i < format->column_count; i++)
        if (format->columns[i] == column)
            return true;
    return false;
}

#endif
