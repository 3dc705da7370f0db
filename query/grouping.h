/* Reads the words of a tsdb_grouping. */
#ifndef QUERY_GROUPING_H
#define QUERY_GROUPING_H

#include "query/goal.h"
#include "query/selection.h"

tsdb_status grouping_parse(const tsdb_grouping *given, const char **by, struct goal *goal);

/* The name of an output's column. */
const char *output_name(enum output output);

#endif
