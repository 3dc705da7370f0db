/* A grid holds the first rows of a table as cells. The schema is inferred from it. */
#ifndef TOOLS_IMPORT_INFER_SAMPLE_GRID_H
#define TOOLS_IMPORT_INFER_SAMPLE_GRID_H

#include "tools/import/name_words.h"
#include "tools/import/schema/schema.h"
#include "tools/import/status.h"

#include <stdint.h>

/* The name with which --columns drops a column. */
#define SKIPPED_NAME "-"
/* A column that has no name is called this, followed by its number from 1. */
#define UNNAMED_PREFIX "column"

/* Cells have lost their quotes and the blanks around them. A few rows may be bad ones, with anything in any cell. */
struct grid {
    size_t width, rows;
    const struct slice *cells;  /* row by row; empty where a row lacks one */
    const struct slice *names;  /* for each column; all empty without a header */
    const struct slice *units;  /* for each column, from the row below the header; empty if there is none */
    const struct slice *groups; /* for each column, from the row above the header; empty if there is none */
    struct slice preamble;      /* the lines above the header */
    struct slice text;          /* the sample, which must outlive the grid */
    uint64_t first_line;        /* the line on which that starts */
    const size_t *offsets;      /* for each row, where it starts in the text */
    bool has_broken_names;      /* each group is the first part of its column's name */
    bool is_sparse;             /* rows of different kinds fill different columns, as in JSON Lines */
};

static inline const struct slice *grid_row(const struct grid *grid, size_t row)
{
    return grid->cells + row * grid->width;
}

uint64_t grid_line(const struct grid *grid, size_t row);

/* Finds the columns of a comma-separated list of names or numbers from 1. A name may hold commas itself, and matches in
 * another letter case if none matches exactly. `option` names the list in a problem. */
import_status grid_choose(const struct grid *grid, const char *option, const char *list, size_t *columns, size_t room,
                          size_t *count, struct problem *problem);

#endif
