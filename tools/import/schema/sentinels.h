/* Sentinels are numbers, such as -9999, that loggers write in place of a missing value. One counts as missing only
 * where it lies far outside its column's other readings: where none of those has its sign and half its size.
 *
 * A set of sentinels is a mask, with a bit for each of the usual ones. */
#ifndef TOOLS_IMPORT_SCHEMA_SENTINELS_H
#define TOOLS_IMPORT_SCHEMA_SENTINELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a column's values show. The evidence of several blocks of rows can be merged in any order. */
struct sentinel_evidence {
    double low, high; /* a value between these adds no evidence */
    uint64_t seen;    /* the sentinels that are among the values */
    uint64_t near;    /* those that are not far from the readings, or that the column is known not to have */
    bool has_readings;
};

/* What the other columns of a table add to the evidence of one. A zeroed struct adds nothing. */
struct sentinel_habits {
    bool has_sure[2];       /* a column has a sentinel that is seldom a reading: a positive one, and a negative one */
    size_t unsure_negative; /* the columns that have a negative sentinel that could be a reading */
};

enum sentinel_kinds {
    SENTINELS_NONE,
    SENTINELS_SURE,           /* only those that are seldom readings */
    SENTINELS_ABOVE_PERCENTS, /* all but 99 and its kin */
    SENTINELS_ALL
};

/* Returns the evidence of a column that has no values yet, and may have sentinels of these kinds. */
struct sentinel_evidence sentinels_begin(enum sentinel_kinds kinds);

static inline bool sentinels_need(const struct sentinel_evidence *evidence, double value)
{
    return value <= evidence->low || value >= evidence->high;
}

/* Adds a value to the evidence. Returns the value's bit if it is a sentinel that may be far, or else 0. */
uint64_t sentinels_add(struct sentinel_evidence *evidence, double value);

void sentinels_merge(struct sentinel_evidence *evidence, const struct sentinel_evidence *other);

void sentinels_learn(struct sentinel_habits *habits, const struct sentinel_evidence *evidence);

/* Returns the sentinels that are missing values in the column. `doubtful` receives those that could as well be
 * readings. */
uint64_t sentinels_judge(const struct sentinel_evidence *evidence, const struct sentinel_habits *habits,
                         uint64_t *doubtful);

/* Whether a value is missing even in a column of which nothing else is known. */
bool sentinel_is_plain(double value);

/* Returns the first sentinel of a set that is not empty. */
double sentinels_first(uint64_t set);

#endif
