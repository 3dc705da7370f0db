/* Prints the row of stats. */
#ifndef TOOLS_OUTPUT_STATS_H
#define TOOLS_OUTPUT_STATS_H

#include "tools/output/printer.h"

tool_status stats_print(struct style style, const tsdb_stats *stats);

#endif
