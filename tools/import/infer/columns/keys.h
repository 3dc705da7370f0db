/* Proposes the columns that identify a sensor, by their names alone. */
#ifndef TOOLS_IMPORT_INFER_COLUMNS_KEYS_H
#define TOOLS_IMPORT_INFER_COLUMNS_KEYS_H

#include "tools/import/infer/columns/request.h"

void keys_propose(struct schema *schema, const struct schema_request *request);

#endif
