/* What the stages of inferring a schema are given. */
#ifndef TOOLS_IMPORT_INFER_COLUMNS_REQUEST_H
#define TOOLS_IMPORT_INFER_COLUMNS_REQUEST_H

#include "tools/import/infer/columns/decimal_mark.h"
#include "tools/import/infer/sample/grid.h"

/* Counts of what the sample holds in one column. Missing values are not counted. */
struct column_statistics {
    size_t filled, numbers, integers, texts;
    size_t with_unit;    /* the numbers that a unit follows */
    size_t non_numbers;  /* the texts that may pass for numbers in groups of digits: IPv4 addresses and lists */
    size_t near_numbers; /* the texts that were meant as numbers, such as (1.25) */
    struct mark_votes votes;
};

struct schema_request {
    const struct grid *grid;
    const struct import_options *options;
    const struct schema *previous; /* the schema of the previous table in the same file, or NULL */
    const bool *skipped;           /* for each column, whether --columns leaves it out */
    uint64_t header_line;          /* from 1, or 0 if there is no header */
    char delimiter;                /* 0 for JSON */
    bool has_unnamed_values;       /* the user has confirmed that the rows have values beyond the header */
    bool is_whole;                 /* the grid has every row of the table */

    struct column_statistics *statistics; /* for each column; schema_infer provides this to the later stages */
};

/* Changes a column's use, and keeps the schema's lists of keys and of metrics' names in step. */
void column_assign(struct schema *schema, size_t column, enum use use, const struct column_statistics *statistics);

/* Whether another column would still hold values. The only column of numbers is never a key, whatever its name. */
bool leaves_values(const struct schema *schema, const struct column_statistics *statistics, size_t column);

#endif
