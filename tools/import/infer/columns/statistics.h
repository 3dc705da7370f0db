/* Counts what each column holds. */
#ifndef TOOLS_IMPORT_INFER_COLUMNS_STATISTICS_H
#define TOOLS_IMPORT_INFER_COLUMNS_STATISTICS_H

#include "tools/import/infer/columns/request.h"

/* Fills request->statistics, and sets the content and the unit of each column whose use is still open. */
void statistics_gather(struct schema *schema, const struct schema_request *request);

static inline bool statistics_is_numeric(const struct column_statistics *statistics)
{
    return statistics->numbers > 0 && statistics->numbers >= statistics->texts;
}

#endif
