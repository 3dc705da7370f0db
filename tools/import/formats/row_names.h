/* The row converter's slow paths for names. Each gives a name's number in the batch, or rejects the row. */
#ifndef TOOLS_IMPORT_FORMATS_ROW_NAMES_H
#define TOOLS_IMPORT_FORMATS_ROW_NAMES_H

#include "tools/import/formats/row_state.h"
#include "tools/text/escape.h"
#include "tools/text/line_protocol.h"

static inline struct slice name_cell(const struct row_converter *converter, const struct cells *row, size_t column)
{
    struct slice cell = row->fields[column];

    return cell.length > 0 && cell.bytes[0] == '\'' && !converter->schema->is_literal ? csv_unguard(cell) : cell;
}

/* Returns the value of the label _measurement. As in line protocol, it is empty if the metric implies it. */
static inline struct slice measurement_label(const struct row_converter *converter, const struct cells *row)
{
    size_t column = converter->schema->measurement;
    struct slice measurement = column == NO_COLUMN ? slice_of("") : name_cell(converter, row, column);

    return measurement_needs_label(measurement) ? measurement : slice_of("");
}

bool name_look_up(struct row_converter *converter, tsdb_kind kind, struct slice name, struct fault where,
                  uint32_t *number);

/* Composes the row's tag, unless an earlier row had the same keys. */
bool tag_recall(struct row_converter *converter, const struct cells *row, uint32_t *tag);

/* Joins the measurement, the row's metric and the column's own name, as far as there are such. */
bool metric_compose(struct row_converter *converter, const struct cells *row, struct slice own, size_t column,
                    uint32_t *metric);

/* Reads a name in a wide export. It sets the tag only if the names there have tags. */
bool series_of_name(struct row_converter *converter, const struct cells *row, struct slice name, size_t column,
                    uint32_t *tag, uint32_t *metric);

#endif
