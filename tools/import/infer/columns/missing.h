/* Infers what stands for a missing value in each column, and where other text makes a bad row. */
#ifndef TOOLS_IMPORT_INFER_COLUMNS_MISSING_H
#define TOOLS_IMPORT_INFER_COLUMNS_MISSING_H

#include "tools/import/infer/columns/request.h"

/* Finds the columns that each text of --na is meant for. False if memory runs out. */
bool missing_resolve(struct schema *schema, const struct grid *grid);

/* Once every column has its use and its decimal mark, finds the words and the sentinels that are missing values.
 * False if memory runs out. */
bool missing_infer(struct schema *schema, const struct schema_request *request);

#endif
