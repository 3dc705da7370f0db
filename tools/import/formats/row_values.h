/* The row converter's slow path for values. */
#ifndef TOOLS_IMPORT_FORMATS_ROW_VALUES_H
#define TOOLS_IMPORT_FORMATS_ROW_VALUES_H

#include "tools/import/formats/row_state.h"

enum value_reading { VALUE_TAKEN, VALUE_NONE, VALUE_BAD };

/* Reads any cell that is not a plain number, and counts it or rejects its row. `index` is NO_COLUMN for a field of JSON
 * that has no column. */
enum value_reading value_read(struct row_converter *converter, struct row_state *state, size_t index, struct slice text,
                              struct number *value);

#endif
