/* One PromQL query: its request, its syntax tree and its planner. */
#ifndef QUERY_PROMQL_QUERY_H
#define QUERY_PROMQL_QUERY_H

#include "query/promql/run/evaluator.h"

struct promql_query {
    struct evaluation_settings settings; /* which is first, so that the planner's context is the query too */
    tsdb_promql_request request;         /* with its defaults */
    struct steps steps;
    struct syntax_tree tree;
    struct snapshot snapshot;
    struct progress progress;
    bool timed_out;
    struct planner planner;

    const tsdb_partial *parts;
    size_t part_count;
};

/* ---- query.c ---- */

/* Without a handle, the selectors' values will come from partial results. The query stays where it is. Pass the status,
 * whatever it is, to promql_query_close, which returns it. */
tsdb_status promql_query_open(tsdb_db *db, const tsdb_promql_request *request, struct promql_query *query);
tsdb_status promql_query_close(struct promql_query *query, tsdb_status status);

/* ---- answer.c ---- */

tsdb_status promql_answer(struct promql_query *query, tsdb_promql_type *type, tsdb_cursor **cursor);

#endif
