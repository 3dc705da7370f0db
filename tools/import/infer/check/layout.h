/* Holds the header that was proposed for a table of CSV, or the lack of one, against the lines around it. */
#ifndef TOOLS_IMPORT_INFER_CHECK_LAYOUT_H
#define TOOLS_IMPORT_INFER_CHECK_LAYOUT_H

#include "tools/import/formats/csv/csv.h"
#include "tools/import/infer/layout/outline.h"

/* The grid has the names, and its text starts on `line`. `follows` says that a header has ended another table there. */
import_status layout_check(const struct csv_reader *table, const struct outline *outline, const struct grid *grid,
                           uint64_t line, bool follows, struct problem *problem);

#endif
