/* Opens and plans queries. */
#include "query/requests/query.h"

tsdb_status query_renew_range(struct query *query)
{
    scan_range_free(&query->range);
    return scan_range_of_plan(&query->plan, &query->selection.filter, &query->range);
}

tsdb_status query_select(tsdb_db *db, const tsdb_selection *wanted, const tsdb_grouping *by, struct query *query)
{
    tsdb_status status = snapshot_open_for(db, wanted->snapshot, &query->snapshot);

    query->shared = shared_snapshot_retain(wanted->snapshot);
    query->plan = (struct plan){
        .db = db, .snapshot = &query->snapshot, .progress = {wanted->progress, wanted->progress_context, 0}};
    if (status == TSDB_OK)
        status = selection_resolve(&query->snapshot, wanted, by, NAME_IF_IT_HAS_POINTS, &query->selection);
    return status;
}

tsdb_status query_open(tsdb_db *db, const tsdb_selection *wanted, const tsdb_grouping *by, struct query *query)
{
    tsdb_status status = query_select(db, wanted, by, query);

    if (status == TSDB_OK && !query->selection.empty)
        status = plan_chunks(&query->plan, &query->selection.filter);
    if (status == TSDB_OK)
        status = query_renew_range(query);
    return status == TSDB_OK ? scan_range_report(&query->range, 0) : status;
}

tsdb_status query_find_dead(struct query *query, bool by_deletes)
{
    struct progress_share progress_share = query->range.progress_share;
    tsdb_status status = plan_dead_rows(&query->plan, by_deletes);

    if (status == TSDB_OK && query->plan.chunks.count != query->range.places.count)
        status = query_renew_range(query);
    query->range.progress_share = progress_share;
    return status;
}

void query_end_snapshot(struct query *query)
{
    snapshot_close(&query->snapshot);
    tsdb_snapshot_close(query->shared);
    query->shared = NULL;
}

void query_close(struct query *query)
{
    scan_range_free(&query->range);
    plan_free(&query->plan);
    selection_free(&query->selection);
    query_end_snapshot(query);
}
