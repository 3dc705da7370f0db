/* Measures how well the sample's rows fit a schema: how many series they make, which of them clash, and how the times
 * and readings of a series run. A measure can be taken as if a column were added to the keys, or taken from them. */
#ifndef TOOLS_IMPORT_INFER_CHECK_FIT_H
#define TOOLS_IMPORT_INFER_CHECK_FIT_H

#include "engine/util/integer_table.h"
#include "tools/import/infer/columns/request.h"

/* This many rows seldom come in order by chance. */
#define ORDERED_ROWS 4

struct timed_row {
    const struct slice *cells;
    int64_t time;
    uint64_t series; /* the sum of the hashes of the cells that name the row's tag and metric */
};

/* A schema under check, with the sample's rows that have a time. Exact duplicates, and local times that occur twice,
 * are left out. */
struct sample {
    struct schema *schema;
    const struct schema_request *request;
    struct timed_row *rows;
    size_t count;

    /* Scratch for the measures. */
    struct integer_table *set;
    struct series_end *ends;
};

/* Set `schema` and `request` first, and zero the rest. Call it again after a change to the time format. False if memory
 * runs out; the sample must be freed even then. */
bool sample_gather(struct sample *sample);
void sample_free(struct sample *sample);

/* Gives a column a use, and so may change the series of the rows. */
void sample_assign(const struct sample *sample, size_t column, enum use use);

static inline const struct column_statistics *sample_statistics(const struct sample *sample, size_t column)
{
    return &sample->request->statistics[column];
}

static inline bool same_cell(const struct timed_row *one, const struct timed_row *other, size_t column)
{
    return slices_are_equal(one->cells[column], other->cells[column]);
}

uint64_t sample_line(const struct sample *sample, const struct timed_row *row);

/* Counts the distinct cells of a column, or the distinct pairs of cells of two. The second may be NO_COLUMN. */
size_t count_distinct(const struct sample *sample, size_t column, size_t second);

/* Counts the rows that give another value than an earlier row for the same series and time. Each of the two columns,
 * unless it is NO_COLUMN, is added to the keys or taken from them. */
size_t count_clashes(const struct sample *sample, size_t toggled, size_t second);

/* A step goes from a row to the next row of its series. */
struct fit {
    size_t series;
    size_t longest;          /* the rows of the series that has the most */
    size_t ups, downs, ties; /* the steps that go forwards in time, backwards, and neither */
    size_t against;          /* the lesser of `ups` and `downs` */
    size_t ticks;            /* the steps that are about as long as the one before */
    int64_t interval;        /* the length of the latest of those */
    size_t changes;          /* the steps in which the observed column changes */
    double setback;          /* the mean length of the steps that are counted in `against` */
    double move;             /* the mean change in a step of the first column of readings other than the observed one */
};

/* `toggled` is as for count_clashes. Either column may be NO_COLUMN. */
struct fit fit_measure(const struct sample *sample, size_t toggled, size_t observed);

/* Whether each series looks like one logger's: its rows are in order, and most are evenly spaced. */
static inline bool fit_has_one_clock(const struct sample *sample, struct fit fit)
{
    return sample->count >= ORDERED_ROWS * fit.series && fit.against + fit.ties == 0 &&
           2 * (fit.ticks + fit.series) >= sample->count;
}

/* Returns the first row in which the observed column has another cell than earlier in the series, or NULL. Empty cells
 * are passed over. */
const struct timed_row *change_find(const struct sample *sample, size_t toggled, size_t observed);

/* Whether the column's cells come round in a fixed order, with one row for each. */
bool takes_turns(const struct sample *sample, size_t column);

#endif
