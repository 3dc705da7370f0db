/* Hints for a query whose options look mistyped. They go to the channel of the query's context. */
#ifndef TOOLS_REQUEST_HINTS_H
#define TOOLS_REQUEST_HINTS_H

#include "tools/request/request.h"

/* Says that no stored name is `wanted`, and which names are nearest. */
void hint_at_name(const struct query_context *context, tsdb_kind kind, const char *wanted);

/* Does so for each name of a selection that matches nothing, and points out an empty range of time. */
void hint_at_selection(const struct query_context *context, const tsdb_selection *points);

/* For an empty result: says so if it is --match or --value that leaves nothing. */
void hint_at_nothing(const struct query_context *context, const tsdb_selection *points);

/* After result_peek: names the labels of --by that no selected tag has. */
void hint_at_labels(const struct result *result, const struct request *request);

/* Gives the tag of the first point selected, or NULL if there is none. */
tsdb_status selection_first_tag(tsdb_db *db, const tsdb_selection *points, const char **tag);

#endif
