/* A query: a snapshot, a selection and a plan, and the windows that are still to run. */
#ifndef QUERY_QUERY_H
#define QUERY_QUERY_H

#include "query/pass.h"
#include "query/selection.h"
#include "query/windows.h"

struct query {
    struct snapshot snapshot;
    struct selection selection;
    struct plan plan;
    struct scope scope;
    struct goal goal;
    struct windows windows;
    size_t next_window;
};

/* `query` starts as all zeros, stays where it is, and needs closing after a failure too. */
tsdb_status query_open(tsdb_db *db, const tsdb_selection *selection, const char *by, struct query *query);

/* Sets the goal, and starts from the first window. */
tsdb_status query_start(struct query *query, const struct goal *goal);

static inline bool query_done(const struct query *query)
{
    return query->next_window == query->windows.boxes.count;
}

/* Replaces the result by that of the next window, whose grid the query's goal then has. */
tsdb_status query_step(struct query *query, struct result *result);

void query_close(struct query *query);

#endif
