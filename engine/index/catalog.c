/* Turns names into ids and back, and holds those that the program is given. */
#include "engine/index/catalog.h"

#include <string.h>

#include "codec_gpu/runtime/inline.h"
#include "engine/core/arguments.h"
#include "engine/index/name_changes.h"
#include "engine/index/spelling.h"

/* So many names are read in about a millisecond. */
#define NAMES_PER_LOCK 2048

void catalog_init(struct catalog *catalog, struct store *store)
{
    *catalog = (struct catalog){.store = store};
    pthread_mutex_init(&catalog->lock, NULL);
    ranking_cache_init(&catalog->rankings);
}

void catalog_free(struct catalog *catalog)
{
    held_names_free(&catalog->held);
    ranking_cache_free(&catalog->rankings);
    pthread_mutex_destroy(&catalog->lock);
}

void catalog_view_close(struct catalog *catalog, const struct name_view *view)
{
    if (view->reads > 0)
        atomic_fetch_add(&catalog->names_read, view->reads);
}

/* ---- From ids to names ------------------------------------------------------------------------------------------- */

/* These three need the lock. */
static tsdb_status name_hold(struct catalog *catalog, const struct name_view *view, uint32_t id, struct bytes name)
{
    held_names_note_removed(&catalog->held, view);
    return held_names_add(&catalog->held, view->kind, name, (struct sighting){view->generation, id});
}

/* Gives NULL if the id has no name. */
static tsdb_status id_hold(struct catalog *catalog, struct name_view *view, uint32_t id, const char **name)
{
    struct bytes stored = {NULL, 0};
    tsdb_status status = held_names_get(&catalog->held, view->kind, id, name);

    if (status != TSDB_OK || *name || id >= view->count)
        return status;
    status = name_view_try(view, id, &stored);
    if (status == TSDB_OK && stored.data)
        status = name_hold(catalog, view, id, stored);
    return status == TSDB_OK ? held_names_get(&catalog->held, view->kind, id, name) : status;
}

/* As id_hold, in the latest commit. It begins the view's transaction only once a name must be read. */
static tsdb_status id_hold_latest(struct catalog *catalog, struct name_view *view, uint32_t id, const char **name)
{
    struct manifest manifest;
    tsdb_status status = id_hold(catalog, view, id, name);

    if (status == TSDB_OK && !*name && !view->transaction->handle) {
        status = manifest_begin(catalog->store, ACCESS_READ, view->transaction, &manifest);
        *view = name_view_open(view->transaction, &manifest, view->kind);
        if (status == TSDB_OK)
            status = id_hold(catalog, view, id, name);
    }
    if (status == TSDB_OK && !*name && id < view->count && view->removed == 0)
        return from_store_required(STORE_NOT_FOUND, kind_word(view->kind), id);
    return status;
}

tsdb_status catalog_name(struct catalog *catalog, tsdb_kind kind, uint32_t id, const char **name)
{
    struct transaction transaction = {0};
    struct name_view view = {.transaction = &transaction, .kind = kind};

    pthread_mutex_lock(&catalog->lock);
    tsdb_status status = id_hold_latest(catalog, &view, id, name);
    pthread_mutex_unlock(&catalog->lock);
    catalog_view_close(catalog, &view);
    store_abort(&transaction);
    if (status != TSDB_OK || *name)
        return status;
    if (id >= view.count)
        return FAIL(TSDB_NOT_FOUND, "there is no %s with id %u", kind_word(kind), id);
    *name = "";
    return TSDB_OK;
}

tsdb_status catalog_hold_viewed(struct catalog *catalog, struct name_view *view, const uint32_t *ids, size_t count)
{
    const struct held_set *held = &catalog->held.current[view->kind];
    const char *name;
    tsdb_status status = TSDB_OK;

    pthread_mutex_lock(&catalog->lock);
    for (size_t i = ids ? 0 : held->all_below; status == TSDB_OK && i < count; i++) {
        if (!id_bitmap_has(&held->ids, ids ? ids[i] : (uint32_t)i))
            status = id_hold(catalog, view, ids ? ids[i] : (uint32_t)i, &name);
        /* A large result must not keep appends waiting. */
        if (i % NAMES_PER_LOCK == NAMES_PER_LOCK - 1) {
            pthread_mutex_unlock(&catalog->lock);
            pthread_mutex_lock(&catalog->lock);
        }
    }
    pthread_mutex_unlock(&catalog->lock);
    return status;
}

tsdb_status catalog_hold_appended(struct catalog *catalog, tsdb_kind kind, const uint32_t *ids, size_t count,
                                  uint32_t bound)
{
    const struct held_set *held = &catalog->held.current[kind];
    struct transaction transaction = {0};
    struct name_view view = {.transaction = &transaction, .kind = kind};
    const char *name;
    tsdb_status status = TSDB_OK;

    pthread_mutex_lock(&catalog->lock);
    for (size_t i = 0; status == TSDB_OK && bound > held->all_below &&
                       (i = id_bitmap_first_lacking(&held->ids, ids, i, count)) < count;
         i++) {
        if (ids[i] >= PROVISIONAL_ID)
            continue;
        status = id_hold_latest(catalog, &view, ids[i], &name);
        if (status == TSDB_OK && !name)
            status = FAIL(TSDB_INVALID, "no %s has id %u; get ids from tsdb_intern", kind_word(kind), ids[i]);
    }
    pthread_mutex_unlock(&catalog->lock);
    catalog_view_close(catalog, &view);
    store_abort(&transaction);
    return status;
}

uint64_t catalog_hold(struct catalog *catalog, enum id_use use)
{
    pthread_mutex_lock(&catalog->lock);
    catalog->held.periods_pass |= use == ID_FOR_PROGRAM;
    uint64_t period = held_names_hold(&catalog->held);
    pthread_mutex_unlock(&catalog->lock);
    return period;
}

void catalog_release(struct catalog *catalog, uint64_t period)
{
    pthread_mutex_lock(&catalog->lock);
    held_names_release(&catalog->held, period);
    pthread_mutex_unlock(&catalog->lock);
}

/* ---- From names to ids ------------------------------------------------------------------------------------------- */

/* Format 1 allows a stored tag to be a label set in another spelling. Such a tag has no labels, and keeps its text. The
 * caller frees `canonical`, which is NULL unless the search needed that form. */
static tsdb_status spellings_search(struct name_view *view, const char *name, struct name_search *search,
                                    char **canonical)
{
    tsdb_status status = name_view_search(view, bytes_of_name(name), search);
    bool was_stored = search->was_stored;

    *canonical = NULL;
    if (status == TSDB_OK && search->id == NO_ID && view->kind == TSDB_TAG)
        status = tag_respell(name, canonical);
    if (*canonical)
        status = name_view_search(view, bytes_of_name(*canonical), search);
    search->was_stored |= was_stored;
    return status;
}

tsdb_status catalog_find(struct name_view *view, const char *name, struct name_search *search)
{
    char *canonical;
    tsdb_status status = spellings_search(view, name, search, &canonical);

    free(canonical);
    return status;
}

/* Names whose ids are wanted, and those of them that are not stored. */
struct interning {
    struct catalog *catalog;
    enum id_use use;
    LIST(struct name_and_id) missing;
    LIST(uint32_t) places;  /* of those, among the wanted ones */
    struct text_pool texts; /* the canonical forms of those that were spelled otherwise */
};

static struct sighting sighting_of(struct catalog *catalog, tsdb_kind kind, const char *name)
{
    pthread_mutex_lock(&catalog->lock);
    struct sighting sighting = held_names_find(&catalog->held, kind, bytes_of_name(name));
    pthread_mutex_unlock(&catalog->lock);
    return sighting;
}

static tsdb_status name_give(const struct interning *interning, const struct name_view *view, const char *name,
                             uint32_t id)
{
    if (interning->use != ID_FOR_PROGRAM)
        return TSDB_OK;
    pthread_mutex_lock(&interning->catalog->lock);
    tsdb_status status = name_hold(interning->catalog, view, id, bytes_of_name(name));
    pthread_mutex_unlock(&interning->catalog->lock);
    return status;
}

/* Gives a name's id, or else NO_ID and adds the name to the missing ones, with any id that it had. */
static tsdb_status name_resolve(struct interning *interning, struct name_view *view, const char *name, uint32_t place,
                                uint32_t *id)
{
    struct sighting last = sighting_of(interning->catalog, view->kind, name);
    struct name_search search = {.id = last.id};
    char *canonical = NULL;
    bool known = last.id < view->count && last.generation == view->generation;
    tsdb_status status = known ? TSDB_OK : spellings_search(view, name, &search, &canonical);

    *id = search.id;
    if (status == TSDB_OK && *id != NO_ID) {
        status = name_give(interning, view, canonical ? canonical : name, *id);
    } else if (status == TSDB_OK) {
        struct name_and_id missing = {name, last.id};
        if (canonical)
            missing = (struct name_and_id){text_pool_copy(&interning->texts, canonical, strlen(canonical)),
                                           sighting_of(interning->catalog, view->kind, canonical).id};
        status = missing.name ? LIST_PUSH(&interning->missing, missing) : FAIL_NO_MEMORY();
        if (status == TSDB_OK)
            status = LIST_PUSH(&interning->places, place);
    }
    free(canonical);
    return status;
}

static tsdb_status names_resolve(struct interning *interning, tsdb_kind kind, const char *const *names, size_t count,
                                 uint32_t *ids)
{
    struct transaction transaction;
    struct manifest manifest;
    tsdb_status status = manifest_begin(interning->catalog->store, ACCESS_READ, &transaction, &manifest);
    struct name_view view = name_view_open(&transaction, &manifest, kind);

    for (uint32_t i = 0; status == TSDB_OK && i < count; i++)
        status = name_resolve(interning, &view, names[i], i, &ids[i]);
    catalog_view_close(interning->catalog, &view);
    store_abort(&transaction);
    return status;
}

static tsdb_status missing_store(struct interning *interning, tsdb_kind kind, uint32_t *ids)
{
    struct name_view view;
    tsdb_status status =
        names_store(interning->catalog->store, kind, interning->missing.items, interning->missing.count, &view);

    catalog_view_close(interning->catalog, &view);
    for (size_t i = 0; status == TSDB_OK && i < interning->missing.count; i++) {
        struct name_and_id stored = interning->missing.items[i];
        ids[interning->places.items[i]] = stored.id;
        status = name_give(interning, &view, stored.name, stored.id);
    }
    return status;
}

static void interning_free(struct interning *interning)
{
    free(interning->missing.items);
    free(interning->places.items);
    text_pool_free(&interning->texts);
}

tsdb_status catalog_intern(struct catalog *catalog, tsdb_kind kind, const char *const *names, size_t count,
                           enum id_use use, uint32_t *ids)
{
    tsdb_status status = TSDB_OK;

    for (size_t done = 0; status == TSDB_OK && done < count; done += NAMES_PER_TRANSACTION) {
        struct interning interning = {.catalog = catalog, .use = use};
        status = names_resolve(&interning, kind, names + done, MIN(count - done, NAMES_PER_TRANSACTION), ids + done);
        if (status == TSDB_OK && interning.missing.count > 0)
            status = missing_store(&interning, kind, ids + done);
        interning_free(&interning);
    }
    return status;
}

tsdb_status catalog_lookup(struct catalog *catalog, tsdb_kind kind, const char *name, enum id_use use, uint32_t *id)
{
    struct interning interning = {.catalog = catalog, .use = use};

    *id = NO_ID;
    tsdb_status status = names_resolve(&interning, kind, &name, 1, id);
    interning_free(&interning);
    return status;
}
