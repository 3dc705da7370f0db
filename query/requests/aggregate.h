/* Starts an aggregate, for its answer or for its states. */
#ifndef QUERY_REQUESTS_AGGREGATE_H
#define QUERY_REQUESTS_AGGREGATE_H

#include <tsdb.h>

/* `wanted` has been through sized_read. With `as_states` there is no fill, and the aggregates' columns give way to
 * integers: the words that grouping_state_places lists, and then the bits of the quantiles. */
tsdb_status aggregate_open(tsdb_db *db, const tsdb_selection *selection, const tsdb_grouping *wanted, bool as_states,
                           tsdb_cursor **cursor);

#endif
