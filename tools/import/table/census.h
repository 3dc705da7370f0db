/* Counts what each column holds, and from that settles how it writes numbers and missing values. */
#ifndef TOOLS_IMPORT_TABLE_CENSUS_H
#define TOOLS_IMPORT_TABLE_CENSUS_H

#include "tools/import/table/meaning.h"

/* Of the columns whose use is open. */
void census_take(struct meaning *meaning, const struct grid *grid);

static inline bool census_is_numeric(const struct census *census)
{
    return census->numbers > 0 && census->numbers >= census->texts;
}

/* Once every column has its use: the decimal marks, the markers, and which columns are strict. */
import_status census_conclude(struct meaning *meaning, const struct meaning_request *request, struct problem *problem);

#endif
