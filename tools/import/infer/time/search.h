/* What the files that search for a table's time share. */
#ifndef TOOLS_IMPORT_INFER_TIME_SEARCH_H
#define TOOLS_IMPORT_INFER_TIME_SEARCH_H

#include "tools/import/formats/time/row_time.h"
#include "tools/import/infer/time/column_sample.h"
#include "tools/import/infer/time/heading.h"
#include "tools/import/infer/time/time_format.h"

struct search {
    const struct grid *grid;
    const struct import_options *options;
    const struct heading *headings;                /* for each column */
    size_t listed[TIME_COLUMNS_MAX], listed_count; /* the columns that --time names */
    uint8_t parts[TIME_COLUMNS_MAX];               /* with --time-parts, an enum part for each of those */
    size_t barred[KEYS_MAX + 2], barred_count;     /* those that other options have given another use */
};

/* Why a column that holds the time cannot be read. */
enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_SPELLING,
    OBSTACLE_UNIT,    /* the numbers fall in 1980-2100 in no unit */
    OBSTACLE_TICK,    /* the numbers have an origin, but no unit */
    OBSTACLE_DATE,    /* there is a time of day, but no date */
    OBSTACLE_COMPACT, /* the numbers could be dates or epoch seconds */
    OBSTACLE_SERIAL,  /* the numbers could be spreadsheet days or elapsed time */
    OBSTACLE_ROUNDED,
    OBSTACLE_SPAN,
    OBSTACLE_WEEK,
    OBSTACLE_COMPANION, /* a column that is named as a finer part is not one */
    OBSTACLE_RIVAL      /* values may each have a time column of their own */
};

/* One way in which the table's time might be read. */
struct candidate {
    struct time_format time;
    enum precision precision; /* PRECISION_NONE if there is no candidate */
    enum obstacle obstacle;
    size_t culprit;   /* the column with the obstacle */
    bool is_dateless; /* it is a time of day, or elapsed time */
    bool is_zoned;
    bool is_doubtful; /* it may be no time at all, or one that dates the device */
    bool is_scarce;   /* most rows lack it */
};

/* ---- candidate.c: the main column -------------------------------------------------------------------------------- */

/* Judges one column as the whole time or its date. */
void candidate_judge(const struct search *search, size_t column, struct candidate *candidate);

/* Reads columns as one text, by the pattern if there is one. False unless most rows are times. */
bool candidate_join(const struct search *search, const size_t *columns, size_t count, struct candidate *candidate);

/* Higher is better. */
unsigned candidate_rank(const struct search *search, const struct candidate *candidate);

/* Whether two rows have the same cells in all of the candidate's columns. */
bool candidate_ties(const struct candidate *candidate, const struct slice *row, const struct slice *other);

/* Whether adjacent rows often tie in that way, which suggests that a finer part of the time is missing. */
bool candidate_repeats(const struct search *search, const struct candidate *candidate);

/* ---- date_columns.c, clock_columns.c and mark_columns.c: the other columns --------------------------------------- */

/* Finds a date that has a column for each field. */
void companions_find_date(const struct search *search, struct candidate *candidate);

/* Adds the columns that hold finer parts. */
void companions_add_clock(const struct search *search, struct candidate *candidate);

/* Adds those that hold AM or PM and the zone. */
void companions_add_marks(const struct search *search, struct candidate *candidate);

/* Whether the search may take a column: any, or those of --time. */
bool search_allows(const struct search *search, size_t column);

/* Whether a column is named and filled as a zone. */
bool holds_zone(struct heading heading, const struct column_sample *sample);

/* ---- choosing.c -------------------------------------------------------------------------------------------------- */

/* Gives the best way to date the table, or the obstacle in it. */
void candidate_choose(const struct search *search, struct candidate *chosen);

/* ---- wording.c --------------------------------------------------------------------------------------------------- */

import_status refuse_candidate(const struct search *search, const struct candidate *candidate, struct problem *problem);

/* Describes the ambiguity of a row whose date can be read in several orders, and returns IMPORT_AMBIGUOUS. */
import_status doubt_order(const struct time_format *format, const struct slice *row, struct problem *problem);

#endif
