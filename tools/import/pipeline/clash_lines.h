/* Finds the lines of a clash by reading its input again, since points do not carry their lines. */
#ifndef TOOLS_IMPORT_PIPELINE_CLASH_LINES_H
#define TOOLS_IMPORT_PIPELINE_CLASH_LINES_H

#include "tools/import/clash.h"
#include "tools/import/pipeline/pass.h"

/* Fills in the lines, if it can. The reading is one that has run already, of an input that can be read again. */
void clash_lines_find(struct table_clash *clash, struct reading reading);

/* Looks for the reading's `sought` clash among the points that a worker has parsed. IMPORT_CLASH once it is found. */
import_status clash_lines_search(struct pass *pass, const struct worker *worker);

#endif
