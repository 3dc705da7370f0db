/* The public calls that list names by a glob or by a prefix. */
#include "engine/api/database.h"
#include "engine/core/arguments.h"
#include "engine/index/inverted_index.h"
#include "query/select/by_name.h"
#include "query/select/group_field.h"

static tsdb_status first_ids_give(struct catalog *catalog, struct name_view *view, const struct id_set *set,
                                  uint32_t *ids, size_t room)
{
    const struct key key = {view->kind == TSDB_TAG ? TSDB_TYPE_TAG : TSDB_TYPE_METRIC, kind_word(view->kind), NULL};
    struct key_values values = {0};
    struct group_field field = {0};
    tsdb_status status = group_field_rank(catalog, view, set, &key, 1, &field, &values);

    for (size_t rank = 0, given = 0; status == TSDB_OK && rank <= field.last_rank && given < room; rank++) {
        if (values.ids[rank] < view->count)
            ids[given++] = values.ids[rank];
    }
    key_values_free(&values);
    group_field_free(&field);
    return status;
}

tsdb_status tsdb_find(tsdb_db *db, tsdb_kind kind, const char *pattern, uint32_t *ids, size_t room, size_t *count)
{
    REQUIRE(db && (kind == TSDB_TAG || kind == TSDB_METRIC) && pattern && (ids || room == 0) && count);
    struct snapshot snapshot = {0};
    struct id_set set = {0};
    tsdb_status status = snapshot_open(&db->snapshots, &snapshot);
    struct name_view view = name_view_open(&snapshot.transaction, &snapshot.manifest, kind);

    if (status == TSDB_OK)
        status = pick_by_name(&snapshot, &view, &(struct name_patterns){.items = &pattern, .count = 1}, &set);
    if (status == TSDB_OK)
        status = id_set_keep_named(&set, &view);
    if (status == TSDB_OK && set.count > 0 && room > 0)
        status = first_ids_give(&db->catalog, &view, &set, ids, room);
    if (status == TSDB_OK)
        status = catalog_hold_viewed(&db->catalog, &view, ids, MIN(room, set.count));
    *count = status == TSDB_OK ? set.count : 0;

    free(set.ids);
    catalog_view_close(&db->catalog, &view);
    snapshot_close(&snapshot);
    return status;
}

tsdb_status tsdb_complete(tsdb_db *db, tsdb_kind kind, const char *prefix, uint32_t *ids, size_t room, size_t *count)
{
    REQUIRE(db && (kind == TSDB_TAG || kind == TSDB_METRIC) && prefix && ids && count);
    struct transaction transaction;
    struct manifest manifest;
    tsdb_status status = manifest_begin(db->core.store, ACCESS_READ, &transaction, &manifest);
    struct name_view view = name_view_open(&transaction, &manifest, kind);

    *count = 0;
    /* The index's other terms begin with a byte that no name has. */
    if (status == TSDB_OK && !strchr(prefix, TERM_MARK))
        status = pick_by_prefix(&view, prefix, ids, room, count);
    if (status == TSDB_OK)
        status = catalog_hold_viewed(&db->catalog, &view, ids, *count);
    catalog_view_close(&db->catalog, &view);
    store_abort(&transaction);
    return status;
}
