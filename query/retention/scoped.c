/* Opens queries by ids. */
#include "query/retention/scoped.h"

#include "query/requests/read.h"
#include "query/scan/pass.h"

/* Lists the chosen ids that have names. Any other has no point in the snapshot. */
static tsdb_status named_ids_list(struct name_view *view, struct id_choice choice, struct id_set *set)
{
    struct id_choice chosen = {0};
    uint32_t *stored = NULL;
    tsdb_status status = choice.negated ? stored_ids_list(view, &stored) : TSDB_OK;

    if (status == TSDB_OK)
        status = id_choice_meet(
            choice, (struct id_choice){stored, stored ? name_view_stored(view) : 0, !choice.negated}, false, &chosen);
    free(stored);
    *set = (struct id_set){(uint32_t *)chosen.ids, 0};
    for (uint32_t i = 0; status == TSDB_OK && i < chosen.count; i++) {
        struct bytes name = {0};
        const bool may_be_gone = !choice.negated && view->removed > 0;
        status = may_be_gone ? name_view_try(view, chosen.ids[i], &name) : TSDB_OK;
        if (!may_be_gone || name.data)
            set->ids[set->count++] = chosen.ids[i];
    }
    return status;
}

/* As query_open. With `key_count` 2 it groups by series, and with 0 by nothing. */
static tsdb_status scoped_open(tsdb_db *db, tsdb_snapshot *snapshot, const struct tombstone *points, unsigned key_count,
                               struct query *query)
{
    static const struct key keys[] = {{TSDB_TYPE_TAG, "tag", NULL}, {TSDB_TYPE_METRIC, "metric", NULL}};
    struct id_set sets[KINDS] = {{0}};
    tsdb_status status = snapshot_open_for(db, snapshot, &query->snapshot);

    query->shared = shared_snapshot_retain(snapshot);
    query->plan = (struct plan){.db = db, .snapshot = &query->snapshot};
    for (int kind = 0; status == TSDB_OK && kind < KINDS; kind++) {
        struct name_view view = name_view_open(&query->snapshot.transaction, &query->snapshot.manifest, kind);
        status = named_ids_list(&view, points->kinds[kind], &sets[kind]);
    }
    if (status != TSDB_OK) {
        free(sets[TSDB_TAG].ids);
        free(sets[TSDB_METRIC].ids);
        return status;
    }
    status = selection_regroup(&query->snapshot, sets, keys, key_count, &query->selection);
    query->selection.filter.box.first_time = points->first_time;
    query->selection.filter.box.last_time = points->last_time;
    if (status == TSDB_OK && !query->selection.empty)
        status = plan_chunks(&query->plan, &query->selection.filter);
    return status == TSDB_OK ? query_renew_range(query) : status;
}

tsdb_status scoped_read(tsdb_db *db, tsdb_snapshot *snapshot, const struct tombstone *points, tsdb_cursor **cursor)
{
    tsdb_status status = cursor_create(&reading_request, cursor);

    if (status != TSDB_OK)
        return status;
    (*cursor)->db = db;
    (*cursor)->holds_names = true;
    status = scoped_open(db, snapshot, points, KINDS, &(*cursor)->query);
    return cursor_deliver(status == TSDB_OK ? reading_start(*cursor, &(tsdb_reading){0}) : status, cursor);
}

tsdb_status scoped_count(tsdb_db *db, tsdb_snapshot *snapshot, const struct tombstone *points, uint64_t *count)
{
    const struct scan_spec spec = {
        .sink = SINK_STATES, .measure = MEASURE_TIMES, .outputs = {OUTPUT_COUNT}, .output_count = 1};
    struct query query = {0};
    struct result result = {0};
    tsdb_status status = scoped_open(db, snapshot, points, 0, &query);

    if (status == TSDB_OK)
        status = query_find_dead(&query, false);
    if (status == TSDB_OK && query.range.places.count > 0)
        status = pass_run(&query.range, &spec, &result);
    if (status == TSDB_OK && result.count > 0)
        *count += result_column(&result, 0)[0];
    result_free(&result);
    query_close(&query);
    return status;
}
