/* Guesses what a row of CSV is, if it cannot be read as data. */
#ifndef TOOLS_IMPORT_INFER_LAYOUT_ROW_KIND_H
#define TOOLS_IMPORT_INFER_LAYOUT_ROW_KIND_H

#include "tools/import/formats/csv/csv.h"

/* Serves as `classify_row` in struct csv_reader. */
enum row_kind csv_classify_row(const struct csv_reader *table, struct splitter *splitter, size_t at);

/* A hash of those lines of a text that are Influx's annotations, or 0 if none is. */
uint64_t annotations_digest(struct slice text);

#endif
