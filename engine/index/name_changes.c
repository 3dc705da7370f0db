/* Changes the names of one kind. An id only ever has one name, which may go and come back. */
#include "engine/index/name_changes.h"

#include "codec_gpu/runtime/inline.h"
#include "engine/core/arguments.h"
#include "engine/index/index_writer.h"

struct name_change {
    struct transaction transaction;
    struct manifest manifest;
    struct name_view view;
    struct id_bitmap added;   /* the ids that have got names */
    struct id_bitmap changed; /* the first ids of the indexed ranges that have any of them */
};

static tsdb_status change_begin(struct store *store, tsdb_kind kind, struct name_change *change)
{
    *change = (struct name_change){0};
    tsdb_status status = manifest_begin(store, ACCESS_WRITE, &change->transaction, &change->manifest);

    change->view = name_view_open(&change->transaction, &change->manifest, kind);
    return status;
}

static tsdb_status name_restore(struct name_change *change, uint32_t id)
{
    struct name_view *view = &change->view;
    struct bytes other;
    tsdb_status status = name_view_try(view, id, &other);

    if (status == TSDB_OK && (other.data || view->removed == 0))
        return FAIL_DAMAGED("the hash of name %u is missing", id);
    view->removed--;
    view->generation = change->manifest.name_generation + 1;
    return status == TSDB_OK
               ? id_bitmap_add(&change->changed, id_range_of(id, (uint32_t)change->manifest.names[view->kind]).first, 1)
               : status;
}

static tsdb_status name_store(struct name_change *change, struct name_and_id *wanted)
{
    struct name_view *view = &change->view;
    struct name_search search;
    tsdb_status status = name_view_search(view, bytes_of_name(wanted->name), &search);

    if (status != TSDB_OK || search.id != NO_ID) {
        wanted->id = search.id;
        return status;
    }
    if (wanted->id < change->manifest.names[view->kind])
        status = name_restore(change, wanted->id);
    else if (view->count < PROVISIONAL_ID)
        wanted->id = view->count++;
    else
        status = FAIL(TSDB_FULL, "a database takes up to %u %ss in its life", PROVISIONAL_ID, kind_word(view->kind));
    if (status == TSDB_OK)
        status = name_view_put(view, wanted->id, bytes_of_name(wanted->name), search.key);
    return status == TSDB_OK ? id_bitmap_add(&change->added, wanted->id, 1) : status;
}

/* Commits the names together with their index. There are none if another writer has just stored them. */
static tsdb_status change_commit(struct name_change *change)
{
    struct name_view *view = &change->view;
    const uint32_t indexed = (uint32_t)change->manifest.names[view->kind];
    const bool restores = change->changed.pages.count > 0;
    tsdb_status status = TSDB_OK;

    for (struct id_range range = id_range_at(0, indexed); status == TSDB_OK && restores && range.count > 0;
         range = id_range_after(range, indexed)) {
        if (id_bitmap_has(&change->changed, range.first) &&
            (status = id_range_add_stored(view, range, &change->added)) == TSDB_OK)
            status = inverted_index_rewrite(view, range, &change->added);
    }
    if (status == TSDB_OK && view->count > indexed)
        status = inverted_index_extend(view, indexed, &change->added);
    change->manifest.names[view->kind] = view->count;
    change->manifest.removed[view->kind] = view->removed;
    change->manifest.name_generation = view->generation;
    return status == TSDB_OK && (restores || view->count > indexed)
               ? manifest_commit(&change->transaction, &change->manifest)
               : status;
}

static tsdb_status change_end(struct name_change *change, tsdb_status status)
{
    if (status == TSDB_OK)
        status = change_commit(change);
    store_abort(&change->transaction);
    id_bitmap_free(&change->added);
    id_bitmap_free(&change->changed);
    return status;
}

tsdb_status names_store(struct store *store, tsdb_kind kind, struct name_and_id *names, size_t count,
                        struct name_view *view)
{
    struct name_change change;
    tsdb_status status = change_begin(store, kind, &change);

    for (size_t i = 0; status == TSDB_OK && i < count; i++)
        status = name_store(&change, &names[i]);
    status = change_end(&change, status);
    *view = change.view;
    view->transaction = NULL;
    return status;
}

tsdb_status names_append(struct store *store, tsdb_kind kind, const char *const *names, size_t count)
{
    tsdb_status status = TSDB_OK;

    for (size_t done = 0; status == TSDB_OK && done < count;) {
        struct name_change change;
        status = change_begin(store, kind, &change);
        for (size_t end = MIN(count, done + NAMES_PER_TRANSACTION); status == TSDB_OK && done < end; done++) {
            const uint32_t next = change.view.count;
            struct name_and_id wanted = {names[done], NO_ID};
            change.view.count += !wanted.name;
            change.view.removed += !wanted.name;
            if (wanted.name && (status = name_store(&change, &wanted)) == TSDB_OK && wanted.id != next)
                status = FAIL_DAMAGED("%s %u has the name of another", kind_word(kind), next);
        }
        status = change_end(&change, status);
    }
    return status;
}

tsdb_status names_remove(struct name_view *view, struct manifest *manifest, struct id_range range, const uint32_t *ids,
                         size_t count)
{
    struct id_bitmap stored = {0};
    tsdb_status status = id_range_add_stored(view, range, &stored);

    for (size_t i = 0; status == TSDB_OK && i < count; i++) {
        id_bitmap_remove(&stored, ids[i]);
        status = name_view_delete(view, ids[i]);
    }
    if (status == TSDB_OK)
        status = inverted_index_rewrite(view, range, &stored);
    manifest->removed[view->kind] += count;
    manifest->name_generation++;
    id_bitmap_free(&stored);
    return status;
}
