/* Holds a proposed schema against the sample. Where the rows contradict it, the check moves on to the next schema that
 * they allow, or refuses the table with the cause, the line, and the option that settles it. It leaves alone whatever
 * an option has decided.
 *
 * What only the whole file can show is checked as the rows are converted: their widths, cells and leaps in time. */
#ifndef TOOLS_IMPORT_INFER_CHECK_CHECK_H
#define TOOLS_IMPORT_INFER_CHECK_CHECK_H

#include "tools/import/infer/columns/request.h"

/* Takes a schema from schema_propose. It also records how the times run, and which columns to watch. */
import_status schema_check(struct schema *schema, const struct schema_request *request, struct problem *problem);

#endif
