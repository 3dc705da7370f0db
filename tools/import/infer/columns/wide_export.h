/* Recognises a wide table that tsdb wrote, also after its columns have been moved, removed or renamed. */
#ifndef TOOLS_IMPORT_INFER_COLUMNS_WIDE_EXPORT_H
#define TOOLS_IMPORT_INFER_COLUMNS_WIDE_EXPORT_H

#include "tools/import/infer/columns/request.h"

/* If the table has export's columns time and utc_offset, and else only numbers, gives what --time would be for it.
 * Otherwise it gives NULL. */
const char *wide_export_time(const struct schema_request *request);

/* Once the time is known, notes whether the columns' names give the tags, which also makes the table a wide export. */
import_status wide_export_apply(struct schema *schema, const struct schema_request *request, struct problem *problem);

#endif
