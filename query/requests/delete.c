/* Turns a selection into a tombstone. */
#include "engine/core/arguments.h"
#include "engine/write/deletion.h"
#include "query/requests/cursor.h"

static struct id_choice set_of(const struct id_map *map)
{
    return (struct id_choice){map->ids, map->ids ? map->count : 0, !map->ids};
}

/* "All" in a filter means the names that its snapshot has, which a selection that lists them all must stay within. */
static tsdb_status set_list(struct id_choice *set, uint32_t count, uint32_t **ids)
{
    if (!set->negated)
        return TSDB_OK;
    if (!(*ids = array_new(count, sizeof **ids)))
        return FAIL_NO_MEMORY();
    for (uint32_t id = 0; id < count; id++)
        (*ids)[id] = id;
    *set = (struct id_choice){*ids, count, false};
    return TSDB_OK;
}

static tsdb_status selection_delete(tsdb_db *db, const struct selection *resolved, bool waiting)
{
    const struct filter *filter = &resolved->filter;
    struct tombstone tombstone = {{set_of(&filter->tags), set_of(&filter->metrics)},
                                  filter->box.first_time,
                                  filter->box.last_time,
                                  filter->values};
    uint32_t *ids[KINDS] = {NULL, NULL};
    tsdb_status status = TSDB_OK;

    if (resolved->has_conditions[TSDB_TAG])
        status = set_list(&tombstone.kinds[TSDB_TAG], filter->tags.count, &ids[TSDB_TAG]);
    if (status == TSDB_OK && resolved->has_conditions[TSDB_METRIC])
        status = set_list(&tombstone.kinds[TSDB_METRIC], filter->metrics.count, &ids[TSDB_METRIC]);
    if (status == TSDB_OK)
        status = deletion_of(&db->writer, &tombstone, waiting);
    free(ids[TSDB_TAG]);
    free(ids[TSDB_METRIC]);
    return status;
}

static tsdb_status selection_resolve_now(tsdb_db *db, const tsdb_selection *wanted, struct selection *resolved)
{
    struct snapshot snapshot;
    tsdb_status status = snapshot_open(&db->snapshots, &snapshot);

    selection_free(resolved);
    if (status == TSDB_OK)
        status = selection_resolve(&snapshot, wanted, GROUP_BY("none"), NAME_IF_STORED, resolved);
    snapshot_close(&snapshot);
    return status;
}

tsdb_status tsdb_delete(tsdb_db *db, const tsdb_selection *selection)
{
    REQUIRE(db);
    struct selection resolved = {0};
    tsdb_selection wanted;
    uint64_t rows = 0;
    tsdb_status status = selection_read(selection, &wanted);

    if (status == TSDB_OK && wanted.snapshot)
        return FAIL(TSDB_INVALID, "a delete applies to the latest commit, so its selection cannot name a snapshot");
    if (status == TSDB_OK)
        status = writer_commit(&db->writer, &rows);
    bool waiting = status == TSDB_FULL;
    if (status == TSDB_OK || waiting)
        status = selection_resolve_now(db, &wanted, &resolved);
    /* A selection by time alone needs no names, and so leaves all of the reserve to the tombstone. */
    if (status == TSDB_OK && waiting &&
        (resolved.has_conditions[TSDB_TAG] || resolved.has_conditions[TSDB_METRIC] || resolved.empty)) {
        status = deletion_names_store(&db->writer);
        if (status == TSDB_OK)
            status = selection_resolve_now(db, &wanted, &resolved);
    }
    if (status == TSDB_OK && !resolved.empty)
        status = selection_delete(db, &resolved, waiting);
    selection_free(&resolved);
    if (status == TSDB_OK)
        upkeep_follow(&db->upkeep, rows);
    return status;
}
