/* A query: a snapshot, a selection, and the plan and the scan range that follow from them. */
#ifndef QUERY_REQUESTS_QUERY_H
#define QUERY_REQUESTS_QUERY_H

#include "query/requests/shared_snapshot.h"
#include "query/scan/range.h"
#include "query/select/selection.h"

struct query {
    struct snapshot snapshot;
    tsdb_snapshot *shared; /* which the snapshot lies within, or NULL */
    struct selection selection;
    struct plan plan;
    struct scan_range range;
};

/* `query` starts as all zeros, stays where it is, and needs closing after a failure too. `wanted` has been through
 * sized_read, and `by` is as for keys_read. */
tsdb_status query_open(tsdb_db *db, const tsdb_selection *wanted, const tsdb_grouping *by, struct query *query);

/* The same, but it plans no chunk. */
tsdb_status query_select(tsdb_db *db, const tsdb_selection *wanted, const tsdb_grouping *by, struct query *query);

/* Renews the scan range, after chunks have left the plan. */
tsdb_status query_renew_range(struct query *query);

/* As plan_dead_rows, and it must come before any pass. A read may set `by_deletes`, because sorting its rows drops the
 * overwritten ones. */
tsdb_status query_find_dead(struct query *query, bool by_deletes);

/* Lets go of the database once the last result is made. The selection stays, to name that result's rows. */
void query_end_snapshot(struct query *query);

void query_close(struct query *query);

#endif
