/* Interns names. TABLE_NAME_HASHES maps a name's hash to its id, because a name can be too long for a key; on a
 * collision the next free key is used. */
#include "engine/index/catalog.h"

#include <string.h>

#include "codec_gpu/runtime/inline.h"
#include "engine/core/arguments.h"
#include "engine/index/index_writer.h"
#include "engine/index/spelling.h"

/* Bounds the dirty pages of one transaction. */
#define NAMES_PER_TRANSACTION 65536

void catalog_init(struct catalog *catalog, struct store *store)
{
    *catalog = (struct catalog){.store = store};
    pthread_mutex_init(&catalog->lock, NULL);
    ranking_cache_init(&catalog->rankings);
}

void catalog_free(struct catalog *catalog)
{
    for (int kind = 0; kind < KINDS; kind++)
        string_table_free(&catalog->names[kind]);
    ranking_cache_free(&catalog->rankings);
    pthread_mutex_destroy(&catalog->lock);
}

struct name_view catalog_view_open(struct transaction *transaction, const struct manifest *manifest, tsdb_kind kind)
{
    return (struct name_view){transaction, kind, (uint32_t)manifest->names[kind], 0};
}

void catalog_view_close(struct catalog *catalog, const struct name_view *view)
{
    if (view->reads > 0)
        atomic_fetch_add(&catalog->names_read, view->reads);
}

uint64_t name_hash_key(tsdb_kind kind, const char *name, size_t length)
{
    return (uint64_t)kind << 63 | XXH3_64bits(name, length) >> 2;
}

/* Gives a stored name's id, or NO_ID and the free key where its hash belongs. */
static tsdb_status hash_probe(struct name_view *view, const char *name, uint32_t *id, uint64_t *key)
{
    size_t length = strlen(name);

    for (*key = name_hash_key(view->kind, name, length);; ++*key) {
        struct bytes record, stored;
        store_status found = store_get(view->transaction, TABLE_NAME_HASHES, *key, &record);

        *id = NO_ID;
        if (found != STORE_OK)
            return found == STORE_NOT_FOUND ? TSDB_OK : from_store(found);
        memcpy(id, record.data, record.size == sizeof *id ? sizeof *id : 0);
        tsdb_status status = name_view_read(view, *id, &stored);
        if (status != TSDB_OK || (stored.size == length && memcmp(stored.data, name, length) == 0))
            return status;
    }
}

/* Caches a name, which must be committed. The caller holds the lock. */
static tsdb_status name_remember(struct catalog *catalog, tsdb_kind kind, uint32_t id, const void *name, size_t length)
{
    return string_table_get(&catalog->names[kind], id)
               ? TSDB_OK
               : FAIL_UNLESS_ALLOCATED(string_table_put(&catalog->names[kind], id, name, length));
}

static tsdb_status spelling_find(struct catalog *catalog, struct name_view *view, const char *name, uint32_t *id)
{
    tsdb_status status = TSDB_OK;
    uint64_t key;

    pthread_mutex_lock(&catalog->lock);
    if (!string_table_find(&catalog->names[view->kind], name, strlen(name), id)) {
        status = hash_probe(view, name, id, &key);
        if (status == TSDB_OK && *id != NO_ID)
            status = name_remember(catalog, view->kind, *id, name, strlen(name));
    }
    pthread_mutex_unlock(&catalog->lock);
    if (*id >= view->count)
        *id = NO_ID;
    return status;
}

/* Format 1 allows a stored tag to be a label set in another spelling. Such a tag has no labels, and keeps its text. */
static tsdb_status name_find(struct catalog *catalog, struct name_view *view, const char *name, uint32_t *id,
                             bool *respelled)
{
    char *canonical = NULL;
    tsdb_status status = spelling_find(catalog, view, name, id);

    if (status == TSDB_OK && *id == NO_ID && view->kind == TSDB_TAG)
        status = tag_respell(name, &canonical);
    if (canonical)
        status = spelling_find(catalog, view, canonical, id);
    *respelled |= canonical != NULL;
    free(canonical);
    return status;
}

tsdb_status catalog_find(struct catalog *catalog, struct name_view *view, const char *name, uint32_t *id)
{
    return name_find(catalog, view, name, id, &(bool){false});
}

static tsdb_status spelling_store(struct name_view *view, const char *name, uint32_t *id)
{
    uint64_t key;
    tsdb_status status = hash_probe(view, name, id, &key);

    if (status != TSDB_OK || *id != NO_ID)
        return status;
    if (view->count >= PROVISIONAL_ID)
        return FAIL(TSDB_FULL, "a database holds up to %u %ss", PROVISIONAL_ID, kind_word(view->kind));
    *id = view->count;
    status = name_view_append(view, name);
    if (status == TSDB_OK)
        status = from_store(
            store_put(view->transaction, TABLE_NAME_HASHES, key, (struct bytes){(const uint8_t *)id, sizeof *id}));
    return status;
}

/* Stores a name that catalog_find has not found, with a label set in canonical form. */
static tsdb_status name_store(struct name_view *view, const char *name, bool may_respell, uint32_t *id)
{
    char *canonical = NULL;
    tsdb_status status = may_respell ? tag_respell(name, &canonical) : TSDB_OK;

    if (status == TSDB_OK)
        status = spelling_store(view, canonical ? canonical : name, id);
    free(canonical);
    return status;
}

/* Commits the view's new names together with their index. There are none if another writer has just stored them. */
static tsdb_status names_commit(struct name_view *view, struct manifest *manifest)
{
    if (view->count == manifest->names[view->kind])
        return TSDB_OK;

    tsdb_status status = inverted_index_extend(view, (uint32_t)manifest->names[view->kind]);
    manifest->names[view->kind] = view->count;
    return status == TSDB_OK ? manifest_commit(view->transaction, manifest) : status;
}

/* Looks up the names whose ids are NO_ID, in one transaction. A write stores those that are new, and a read leaves them
 * NO_ID. The read sets `respelled` if any tag is not canonical, and otherwise the write need not parse them again. */
static tsdb_status names_resolve(struct catalog *catalog, enum access access, tsdb_kind kind, const char *const *names,
                                 size_t count, uint32_t *ids, bool *respelled)
{
    struct transaction transaction;
    struct manifest manifest;
    size_t first = 0;

    while (first < count && ids[first] != NO_ID)
        first++;
    if (first == count)
        return TSDB_OK;

    tsdb_status status = manifest_begin(catalog->store, access, &transaction, &manifest);
    struct name_view view = catalog_view_open(&transaction, &manifest, kind);
    for (size_t i = first; status == TSDB_OK && i < count; i++) {
        if (ids[i] == NO_ID)
            status = access == ACCESS_WRITE ? name_store(&view, names[i], *respelled, &ids[i])
                                            : name_find(catalog, &view, names[i], &ids[i], respelled);
    }
    if (status == TSDB_OK && access == ACCESS_WRITE)
        status = names_commit(&view, &manifest);
    catalog_view_close(catalog, &view);
    store_abort(&transaction);
    return status;
}

tsdb_status catalog_intern(struct catalog *catalog, tsdb_kind kind, const char *const *names, size_t count,
                           uint32_t *ids)
{
    tsdb_status status = TSDB_OK;

    for (size_t i = 0; i < count; i++)
        ids[i] = NO_ID;
    for (size_t done = 0; status == TSDB_OK && done < count; done += NAMES_PER_TRANSACTION) {
        size_t share = count - done < NAMES_PER_TRANSACTION ? count - done : NAMES_PER_TRANSACTION;
        bool respelled = false;
        status = names_resolve(catalog, ACCESS_READ, kind, names + done, share, ids + done, &respelled);
        if (status == TSDB_OK)
            status = names_resolve(catalog, ACCESS_WRITE, kind, names + done, share, ids + done, &respelled);
    }
    return status;
}

tsdb_status catalog_append(struct store *store, tsdb_kind kind, const char *const *names, size_t count)
{
    tsdb_status status = TSDB_OK;

    for (size_t done = 0; status == TSDB_OK && done < count;) {
        struct transaction transaction;
        struct manifest manifest;
        status = manifest_begin(store, ACCESS_WRITE, &transaction, &manifest);
        struct name_view view = catalog_view_open(&transaction, &manifest, kind);
        for (size_t end = MIN(count, done + NAMES_PER_TRANSACTION); status == TSDB_OK && done < end; done++) {
            uint32_t next = view.count, id = NO_ID;
            status = spelling_store(&view, names[done], &id);
            if (status == TSDB_OK && id != next)
                status = FAIL_DAMAGED("%s %u has the name of another", kind_word(kind), next);
        }
        if (status == TSDB_OK)
            status = names_commit(&view, &manifest);
        store_abort(&transaction);
    }
    return status;
}

/* Reads an id's name into the cache. The caller holds the lock. */
static tsdb_status name_load(struct catalog *catalog, tsdb_kind kind, uint32_t id)
{
    struct transaction transaction;
    struct manifest manifest;
    struct bytes name;
    tsdb_status status = manifest_begin(catalog->store, ACCESS_READ, &transaction, &manifest);
    struct name_view view = catalog_view_open(&transaction, &manifest, kind);

    if (status == TSDB_OK)
        status = id < view.count ? name_view_read(&view, id, &name)
                                 : FAIL(TSDB_NOT_FOUND, "there is no %s with id %u", kind_word(kind), id);
    if (status == TSDB_OK)
        status = name_remember(catalog, kind, id, name.data, name.size);
    catalog_view_close(catalog, &view);
    store_abort(&transaction);
    return status;
}

tsdb_status catalog_name(struct catalog *catalog, tsdb_kind kind, uint32_t id, const char **name)
{
    pthread_mutex_lock(&catalog->lock);
    tsdb_status status = string_table_get(&catalog->names[kind], id) ? TSDB_OK : name_load(catalog, kind, id);
    *name = string_table_get(&catalog->names[kind], id);
    pthread_mutex_unlock(&catalog->lock);
    return status;
}

tsdb_status catalog_lookup(struct catalog *catalog, tsdb_kind kind, const char *name, uint32_t *id)
{
    *id = NO_ID;
    return names_resolve(catalog, ACCESS_READ, kind, &name, 1, id, &(bool){false});
}
