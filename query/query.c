/* Opens and plans queries. */
#include "query/query.h"

/* Narrowing the times to those that are stored keeps the cells' keys short. */
tsdb_status query_rescope(struct query *query)
{
    struct scope *scope = &query->scope;
    struct box *box = &scope->filter.box;

    scope_free(scope);
    *scope =
        (struct scope){.plan = &query->plan, .filter = query->selection.filter, .take = TAKE_ALL, .stretch = {0, 1}};
    if (query->plan.chunks.count == 0) {
        *box = (struct box){0};
        return TSDB_OK;
    }
    box->first_time = MAX(box->first_time, query->plan.box.first_time);
    box->last_time = MIN(box->last_time, query->plan.box.last_time);

    tsdb_status status = LIST_RESERVE(&scope->places, query->plan.chunks.count);
    scope->places.count = status == TSDB_OK ? query->plan.chunks.count : 0;
    for (uint32_t place = 0; place < scope->places.count; place++)
        scope->places.items[place] = place;
    return status;
}

tsdb_status query_open(tsdb_db *db, const tsdb_selection *wanted, const char *by, struct query *query)
{
    tsdb_status status = snapshot_open(db, &query->snapshot);

    query->plan =
        (struct plan){.snapshot = &query->snapshot, .progress = {wanted->progress, wanted->progress_context, 0}};
    if (status == TSDB_OK)
        status = selection_resolve(&query->snapshot, wanted, by, &query->selection);
    if (status == TSDB_OK && !query->selection.empty)
        status = plan_chunks(&query->plan, &query->selection.filter);
    if (status == TSDB_OK)
        status = query_rescope(query);
    return status == TSDB_OK ? scope_report(&query->scope, 0) : status;
}

tsdb_status query_find_dead(struct query *query, bool by_deletes)
{
    struct stretch stretch = query->scope.stretch;
    tsdb_status status = plan_shadows(&query->plan, by_deletes);

    if (status == TSDB_OK && query->plan.chunks.count != query->scope.places.count)
        status = query_rescope(query);
    query->scope.stretch = stretch;
    return status;
}

void query_close(struct query *query)
{
    scope_free(&query->scope);
    plan_free(&query->plan);
    selection_free(&query->selection);
    snapshot_close(&query->snapshot);
}
