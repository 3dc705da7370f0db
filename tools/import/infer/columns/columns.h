/* Gives a table's columns their uses. */
#ifndef TOOLS_IMPORT_INFER_COLUMNS_COLUMNS_H
#define TOOLS_IMPORT_INFER_COLUMNS_COLUMNS_H

#include "tools/import/infer/columns/request.h"

/* Fills the request's statistics, and a schema whose time and names are as options and headers suggest. Its other
 * columns stay open. With IMPORT_AMBIGUOUS, only the order of its dates is undecided. */
import_status schema_propose(struct schema *schema, const struct schema_request *request, struct problem *problem);

/* Makes values of the columns that are still open, and infers how they write numbers and missing values. */
import_status schema_complete(struct schema *schema, const struct schema_request *request, struct problem *problem);

#endif
