/* Gives a writer's names their stored ids, and sees that every id in a batch has its name when the chunks are stored.
 *
 * Upkeep keeps the names of stored chunks, but knows nothing of batches. So before a batch is encoded, any of its names
 * that were removed are stored again. The writer then either pins the names, or stores the chunks only if none has
 * been removed since. */
#include "codec_gpu/cpu/vector_codec.h"
#include "codec_gpu/format/series.h"
#include "engine/index/name_changes.h"
#include "engine/write/writer.h"

void own_names_free(struct own_names *names)
{
    for (int kind = 0; kind < KINDS; kind++) {
        string_table_free(&names->texts[kind]);
        free(names->stored_ids[kind].items);
    }
    *names = (struct own_names){0};
}

tsdb_status writer_names_store(struct tsdb_load *writer, struct batch *batch)
{
    struct own_names *names = &writer->names;

    writer_copiers_await(writer);
    for (int kind = 0; batch->provisional && kind < KINDS; kind++) {
        size_t stored = names->stored_ids[kind].count, fresh = names->texts[kind].count - stored;
        tsdb_status status = LIST_RESERVE(&names->stored_ids[kind], fresh);
        if (status == TSDB_OK && fresh > 0)
            status = catalog_intern(writer->snapshots->catalog, kind,
                                    (const char *const *)names->texts[kind].strings + stored, fresh, ID_FOR_LIBRARY,
                                    names->stored_ids[kind].items + stored);
        if (status != TSDB_OK)
            return status;
        names->stored_ids[kind].count += fresh;
    }
    batch_resolve(batch, writer_id_tables(writer), writer->core->options.threads);
    return TSDB_OK;
}

void writer_names_renew(struct tsdb_load *writer)
{
    size_t count = writer->names.texts[TSDB_TAG].count + writer->names.texts[TSDB_METRIC].count;
    uint64_t removed = writer->stored.removed;

    if (!writer->is_shared || !names_have_churned(count, removed - MIN(removed, writer->names.removed_at)))
        return;
    own_names_free(&writer->sealed_names);
    writer->sealed_names = writer->names;
    writer->names = (struct own_names){.removed_at = removed};
}

void batch_hold_names(const struct tsdb_load *writer, struct batch *batch)
{
    if (!batch->holds_names)
        batch->period = catalog_hold(writer->snapshots->catalog, ID_FOR_LIBRARY);
    batch->holds_names = true;
}

void writer_names_unpin(struct tsdb_load *writer)
{
    store_unlock(writer->names_pin);
    writer->names_pin = -1;
}

tsdb_status writer_names_pin(struct tsdb_load *writer)
{
    return writer->names_pin < 0 ? from_store(store_pin_names(writer->core->store, &writer->names_pin)) : TSDB_OK;
}

/* ---- Restoring removed names ------------------------------------------------------------------------------------- */

static tsdb_status stored_ids_renew(struct store *store, struct stored_ids *stored)
{
    struct transaction transaction;
    struct manifest manifest;
    tsdb_status status = manifest_begin(store, ACCESS_READ, &transaction, &manifest);

    for (int kind = 0; status == TSDB_OK && manifest.name_generation != stored->generation && kind < KINDS; kind++) {
        struct name_view view = name_view_open(&transaction, &manifest, kind);
        id_bitmap_free(&stored->ids[kind]);
        stored->bounds[kind] = view.removed > 0 ? view.count : 0;
        status = view.removed > 0 ? stored_ids_add(&view, &stored->ids[kind]) : TSDB_OK;
    }
    store_abort(&transaction);
    if (status == TSDB_OK) {
        stored->generation = manifest.name_generation;
        stored->removed = manifest.removed[TSDB_TAG] + manifest.removed[TSDB_METRIC];
    }
    return status;
}

static uint32_t series_id(uint64_t series, tsdb_kind kind)
{
    return kind == TSDB_TAG ? series_tag(series) : series_metric(series);
}

static tsdb_status nameless_add(const struct stored_ids *stored, tsdb_kind kind, const uint64_t *series, size_t count,
                                struct integer_table *nameless)
{
    const struct id_bitmap ids = stored->ids[kind];
    const uint32_t bound = stored->bounds[kind];

    for (size_t row = 0; row < count; row++) {
        uint32_t id = series_id(series[row], kind), number;
        if (id < bound && !id_bitmap_has(&ids, id) && !integer_table_find(nameless, id, &number) &&
            !integer_table_add(nameless, id))
            return FAIL_NO_MEMORY();
    }
    return TSDB_OK;
}

/* Finds the rows' ids that have no name now. Most blocks of rows span no such id, which is much quicker to see. */
static tsdb_status nameless_find(struct tsdb_load *writer, struct columns rows, struct integer_table nameless[KINDS])
{
    enum { BLOCK_ROWS = 4096 };
    const struct stored_ids *stored = &writer->stored;
    tsdb_status status = stored_ids_renew(writer->core->store, &writer->stored);

    for (size_t row = 0; status == TSDB_OK && stored->removed > 0 && row < rows.count; row += BLOCK_ROWS) {
        const size_t count = MIN(rows.count - row, (size_t)BLOCK_ROWS);
        const struct id_box box = cpu_codec()->series_box(rows.series + row, count);
        const uint32_t firsts[KINDS] = {box.first_tag, box.first_metric},
                       lasts[KINDS] = {box.last_tag, box.last_metric};

        for (int kind = 0; status == TSDB_OK && kind < KINDS; kind++) {
            if (firsts[kind] < stored->bounds[kind] &&
                (lasts[kind] - firsts[kind] > 64 * BLOCK_ROWS ||
                 !id_bitmap_has_all(&stored->ids[kind], firsts[kind], MIN(lasts[kind], stored->bounds[kind] - 1))))
                status = nameless_add(stored, kind, rows.series + row, count, &nameless[kind]);
        }
    }
    return status;
}

static void own_names_match(const struct own_names *own, tsdb_kind kind, const struct integer_table *ids,
                            struct name_and_id *names)
{
    for (uint32_t i = 0, number; i < own->stored_ids[kind].count; i++) {
        if (integer_table_find(ids, own->stored_ids[kind].items[i], &number))
            names[number].name = own->texts[kind].strings[i];
    }
}

/* The names are the writer's own, or else the handle holds them. */
static tsdb_status names_recall(struct tsdb_load *writer, const struct batch *batch, tsdb_kind kind,
                                const struct integer_table *ids, struct name_and_id *names)
{
    tsdb_status status = TSDB_OK;

    if (batch == &writer->sealed)
        pthread_mutex_lock(&writer->append_lock);
    own_names_match(&writer->names, kind, ids, names);
    own_names_match(&writer->sealed_names, kind, ids, names);
    if (batch == &writer->sealed)
        pthread_mutex_unlock(&writer->append_lock);
    for (uint32_t i = 0; status == TSDB_OK && i < ids->count; i++) {
        names[i].id = (uint32_t)ids->keys[i];
        if (!names[i].name)
            status = catalog_name(writer->snapshots->catalog, kind, names[i].id, &names[i].name);
        if (status == TSDB_OK && !*names[i].name)
            status = FAIL_DAMAGED("the name of id %u is missing", names[i].id);
    }
    return status;
}

static tsdb_status names_restore(struct tsdb_load *writer, struct batch *batch, tsdb_kind kind,
                                 const struct integer_table *ids)
{
    const struct columns rows = batch->rows;
    struct name_and_id *names = calloc(ids->count, sizeof *names);
    tsdb_status status = names ? names_recall(writer, batch, kind, ids, names) : FAIL_NO_MEMORY();

    for (size_t done = 0; status == TSDB_OK && done < ids->count; done += NAMES_PER_TRANSACTION)
        status = names_store(writer->core->store, kind, names + done, MIN(ids->count - done, NAMES_PER_TRANSACTION),
                             &(struct name_view){0});
    /* Where a name has been stored again under another id, the rows must follow it. The handle holds that id too, as
     * they may have to wait for a later commit. */
    batch_hold_names(writer, batch);
    for (uint32_t i = 0; status == TSDB_OK && i < ids->count; i++) {
        if (names[i].id != ids->keys[i])
            status = catalog_name(writer->snapshots->catalog, kind, names[i].id, &(const char *){NULL});
    }
    for (size_t row = 0; status == TSDB_OK && row < rows.count; row++) {
        uint64_t series = rows.series[row];
        uint32_t number;
        if (integer_table_find(ids, series_id(series, kind), &number))
            rows.series[row] = kind == TSDB_TAG ? series_key(names[number].id, series_metric(series))
                                                : series_key(series_tag(series), names[number].id);
    }
    free(names);
    return status;
}

tsdb_status writer_names_restore(struct tsdb_load *writer, struct batch *batch)
{
    struct integer_table nameless[KINDS] = {{0}};
    tsdb_status status = batch->rows.count > 0 ? nameless_find(writer, batch->rows, nameless) : TSDB_OK;

    /* More names may have gone before the pin is taken. */
    if (status == TSDB_OK && nameless[TSDB_TAG].count + nameless[TSDB_METRIC].count > 0 && writer->names_pin < 0 &&
        (status = writer_names_pin(writer)) == TSDB_OK)
        status = nameless_find(writer, batch->rows, nameless);
    for (int kind = 0; kind < KINDS; kind++) {
        if (status == TSDB_OK && nameless[kind].count > 0)
            status = names_restore(writer, batch, kind, &nameless[kind]);
        integer_table_free(&nameless[kind]);
    }
    return status;
}
