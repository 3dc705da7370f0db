/* Builds a grid, and owns its cells while the schema is inferred. A zeroed builder is empty. */
#ifndef TOOLS_IMPORT_INFER_SAMPLE_GRID_BUILDER_H
#define TOOLS_IMPORT_INFER_SAMPLE_GRID_BUILDER_H

#include "tools/import/block.h"
#include "tools/import/infer/sample/grid.h"

/* 8 MiB of slices. */
#define GRID_CELLS_MAX ((size_t)1 << 19)

struct grid_builder {
    struct grid grid;
    struct buffer offsets;
    struct buffer cells;  /* slices: the names, the units, the groups, and then the rows */
    struct buffer copies; /* pointers to copies of the cells that are not in `text` */
    bool failed;
};

enum { GRID_NAMES, GRID_UNITS, GRID_GROUPS, GRID_ROWS };

/* Starts with empty names, units and groups. */
void grid_begin(struct grid_builder *sample, struct slice text, size_t width);

static inline bool grid_is_full(const struct grid_builder *sample)
{
    return sample->failed || (sample->grid.rows + 1) * sample->grid.width > GRID_CELLS_MAX;
}

/* Adds a row of empty cells that starts at an offset in the text, and returns its number for grid_set. */
size_t grid_add_row(struct grid_builder *sample, size_t offset);

/* Copies the cell unless it lies in the sample's text. */
void grid_set(struct grid_builder *sample, size_t row, size_t column, struct slice cell);

void grid_free(struct grid_builder *sample);

/* Applies --columns, which names all columns in order or chooses some by name. `skipped` has a flag for each. */
import_status columns_override(struct grid_builder *sample, const char *list, bool *skipped, struct problem *problem);

#endif
