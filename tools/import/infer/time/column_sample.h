/* Takes a few cells from all over a column, and counts what they look like. */
#ifndef TOOLS_IMPORT_INFER_TIME_COLUMN_SAMPLE_H
#define TOOLS_IMPORT_INFER_TIME_COLUMN_SAMPLE_H

#include "tools/import/formats/time/parts.h"
#include "tools/import/infer/sample/grid.h"

/* Runs of adjacent rows show how the column moves, and spreading the runs keeps a few bad rows from deciding. */
#define SAMPLE_RUNS 8
#define SAMPLE_RUN_ROWS 8

/* Rows in which the column is not empty, in order. */
struct column_sample {
    const struct grid *grid;
    size_t column, count;
    size_t passed; /* rows in which it is empty */
    const struct slice *rows[SAMPLE_RUNS * SAMPLE_RUN_ROWS];
};

void sample_take(struct column_sample *sample, const struct grid *grid, size_t column);

static inline struct slice sample_cell(const struct column_sample *sample, size_t index)
{
    return sample->rows[index][sample->column];
}

/* Whether `count` cells are most of the sample. Half is enough, since one of two rows may be a bad one. */
static inline bool sample_mostly(const struct column_sample *sample, size_t count)
{
    return count > 0 && 2 * count >= sample->count;
}

/* Whether most cells can be that part of a time. With no rows, they can. */
bool sample_fits(const struct column_sample *sample, enum part part);

/* Whether one of a few cells is a time, or is a number if those are wanted. It turns most columns away quickly. */
bool sample_may_be_time(const struct column_sample *sample, bool wants_numbers);

/* Counts the cells that are zones by their own looks, which -5 and +1.5 are not. */
size_t count_zones(const struct column_sample *sample);

/* Without a name that says so, every cell must be a zone: WEST is one, but not beside EAST. */
bool spells_zones(const struct column_sample *sample);

/* Counts of a sample's cells, by what they look like. */
struct cell_kinds {
    size_t dated, clocks;       /* cells with a date, and cells with only a time of day */
    size_t dotted;              /* cells that are times of day only if one is expected, such as 18.00.00 */
    size_t timed, zoned, brief; /* dated cells that are not at midnight, state a zone, or have a year of two digits */
    size_t spans;               /* such as "2021-06-05 10:00-11:00" */
    size_t at_signs;            /* epoch numbers that say their unit */
    size_t numbers;
    size_t epochs;               /* numbers that fall in 1980-2100 in `unit` */
    size_t compact, serial;      /* numbers that could be dates like 20210605, or spreadsheet days like 44352 */
    size_t fractional, padded;   /* numbers that are not whole, and numbers with a leading 0 */
    size_t rounded;              /* as a spreadsheet shows a long number: 1.62289E+12 */
    size_t rises, falls, equals; /* from each cell to the next; only numbers rise and fall */
    size_t bare;                 /* numbers without a fraction */
    uint64_t least, most;        /* the least and the greatest whole part */
    uint64_t middle;             /* the median whole part */
    enum time_unit unit;
    enum precision precision; /* the finest precision of any cell */
};

void sample_kinds(const struct column_sample *sample, struct cell_kinds *kinds);

/* Whether numbers go mostly one way. */
static inline bool numbers_are_monotonic(const struct cell_kinds *kinds)
{
    size_t against = kinds->rises < kinds->falls ? kinds->rises : kinds->falls;

    return against <= 1 || 4 * against <= kinds->rises + kinds->falls;
}

#endif
