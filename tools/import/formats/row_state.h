/* What the files of the row converter share about the row in hand. */
#ifndef TOOLS_IMPORT_FORMATS_ROW_STATE_H
#define TOOLS_IMPORT_FORMATS_ROW_STATE_H

#include "tools/import/formats/row_converter.h"

struct row_state {
    const struct cells *row;
    uint32_t tag;
    struct cell_counts counts;
};

static inline struct fault fault_at(const struct row_converter *converter, const struct cells *row, size_t column)
{
    return (struct fault){.row = *row->raw, .column = converter->schema->is_literal ? 0 : column + 1};
}

#endif
