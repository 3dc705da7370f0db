/* Holds the cells of a grid while its table's meaning is found. A zeroed sample is empty. */
#ifndef TOOLS_IMPORT_TABLE_SAMPLE_H
#define TOOLS_IMPORT_TABLE_SAMPLE_H

#include "tools/import/reader.h"
#include "tools/import/table/grid.h"

/* 8 MiB of slices. */
#define SAMPLE_CELLS_MAX ((size_t)1 << 19)

struct sample {
    struct grid grid;
    struct slice text;    /* which outlasts the sample */
    struct buffer cells;  /* slices: the names, the units, the groups, and then the rows */
    struct buffer copies; /* of cells that are not in the text; each is a pointer to its own memory */
    bool failed;
};

enum { SAMPLE_NAMES, SAMPLE_UNITS, SAMPLE_GROUPS, SAMPLE_ROWS };

/* Starts with empty names, units and groups. */
void sample_begin(struct sample *sample, struct slice text, size_t width);

static inline bool sample_is_full(const struct sample *sample)
{
    return sample->failed || (sample->grid.rows + 1) * sample->grid.width > SAMPLE_CELLS_MAX;
}

/* Adds a row of empty cells, and gives its number for sample_set. */
size_t sample_add_row(struct sample *sample);

/* Copies the cell unless it lies in the sample's text. */
void sample_set(struct sample *sample, size_t row, size_t column, struct slice cell);

void sample_free(struct sample *sample);

#endif
