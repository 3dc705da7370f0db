/* Plans a query, and runs it window by window. */
#include "query/query.h"

#include "engine/arguments.h"

/* Narrowing the times to those that are stored keeps the cells' keys short. */
static tsdb_status scope_of_plan(struct query *query)
{
    struct scope *scope = &query->scope;
    struct box *box = &scope->filter.box;

    *scope = (struct scope){.plan = &query->plan, .filter = query->selection.filter, .take = TAKE_ALL};
    box->first_time = MAX(box->first_time, query->plan.box.first_time);
    box->last_time = MIN(box->last_time, query->plan.box.last_time);

    tsdb_status status = LIST_RESERVE(&scope->places, query->plan.chunks.count);
    for (uint32_t place = 0; status == TSDB_OK && place < query->plan.chunks.count; place++)
        scope->places.items[scope->places.count++] = place;
    return status;
}

tsdb_status query_open(tsdb_db *db, const tsdb_selection *selection, const char *by, struct query *query)
{
    tsdb_selection wanted;
    tsdb_status status = sized_read(&wanted, sizeof wanted, selection, "tsdb_selection");

    if (status == TSDB_OK)
        status = snapshot_open(db, &query->snapshot);
    if (status == TSDB_OK)
        status = selection_resolve(&query->snapshot, &wanted, by, &query->selection);
    if (status == TSDB_OK && !query->selection.empty)
        status = plan_chunks(&query->snapshot, &query->selection.filter, &query->plan);
    return status == TSDB_OK ? scope_of_plan(query) : status;
}

tsdb_status query_start(struct query *query, const struct goal *goal)
{
    tsdb_db *db = query->snapshot.db;
    tsdb_status status = TSDB_OK;

    query->goal = *goal;
    query->next_window = 0;
    windows_free(&query->windows);
    if (goal->sink == SINK_ROWS)
        return windows_cut(&query->scope, (struct buckets){0}, database_row_budget(db), &query->windows);

    if (!query->plan.overlaps_known)
        status = plan_overlaps(&query->plan, &query->scope.filter);
    if (status != TSDB_OK)
        return status;
    /* Without buckets there is one cell for each series at most. */
    return goal->grid.buckets.width ? windows_cut(&query->scope, goal->grid.buckets, cell_budget(db), &query->windows)
                                    : windows_whole(&query->scope, &query->windows);
}

tsdb_status query_step(struct query *query, struct result *result)
{
    struct scope window;
    tsdb_status status = window_scope(&query->scope, &query->windows, query->next_window++, &window);

    query->goal.grid = cell_grid_for(&window.filter, query->goal.grid.buckets);
    if (status == TSDB_OK)
        status = pass_run(query->snapshot.db, &window, &query->goal, result);
    free(window.places.items);
    return status;
}

void query_close(struct query *query)
{
    windows_free(&query->windows);
    free(query->scope.places.items);
    plan_free(&query->plan);
    selection_free(&query->selection);
    snapshot_close(&query->snapshot);
}
