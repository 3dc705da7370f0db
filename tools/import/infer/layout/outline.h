/* Where a table's parts are in a sample: the preamble, the header, the rows that describe it, and the data. */
#ifndef TOOLS_IMPORT_INFER_LAYOUT_OUTLINE_H
#define TOOLS_IMPORT_INFER_LAYOUT_OUTLINE_H

#include "tools/import/infer/layout/shape.h"

/* Positions are offsets in the sample. */
struct outline {
    bool has_header;
    struct shape header;
    struct shape above;   /* the line before the header; with a count of 0 if there is none */
    struct shape units;   /* blank if there is no such row */
    struct shape typical; /* a row of the data; with a count of 0 if there is none */
    size_t data;          /* where the data starts */
    size_t preamble_rows; /* the rows above the header that are not blank */
};

/* The splitter has begun on the sample. `header_line` counts from the sample's start, and is as in import_options. A
 * row with a name from `time_columns`, unless that is NULL, makes the best header. */
import_status outline_find(struct outline *outline, struct splitter *splitter, uint64_t header_line,
                           const char *time_columns, struct problem *problem);

/* Whether a cell of a heading is such as "hPa" or "[m/s]". */
bool looks_like_unit(struct slice cell);

#endif
