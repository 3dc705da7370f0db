/* Judges the step from one row's time to the next row's, in a table whose rows are otherwise in order. */
#ifndef TOOLS_IMPORT_FORMATS_TIME_LEAPS_H
#define TOOLS_IMPORT_FORMATS_TIME_LEAPS_H

#include "tools/import/schema/schema.h"
#include "tools/import/status.h"

/* Returns the length of the shortest step forwards that may be a leap. Any step backwards may be one too. */
uint64_t leap_least(const struct schema *schema);

/* Whether the step shows that some times are not what they seem. If so, the problem gives the cause and the remedy. */
bool leap_explain(const struct schema *schema, int64_t previous, int64_t time, struct problem *problem);

#endif
