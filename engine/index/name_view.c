/* Reads and writes TABLE_NAMES, which maps an id to its name, and TABLE_NAME_HASHES. That maps a name's hash to its id,
 * because a name can be too long for a key; on a collision the next free key is used. An empty record there is the
 * trace of a removed name. */
#include "engine/index/name_view.h"

#include <string.h>
#include <xxhash.h>

#include "engine/core/arguments.h"

struct name_view name_view_open(struct transaction *transaction, const struct manifest *manifest, tsdb_kind kind)
{
    return (struct name_view){.transaction = transaction,
                              .kind = kind,
                              .count = (uint32_t)manifest->names[kind],
                              .removed = (uint32_t)manifest->removed[kind],
                              .generation = manifest->name_generation};
}

static uint64_t name_key(tsdb_kind kind, uint32_t id)
{
    return (uint64_t)kind << 32 | id;
}

uint64_t name_hash_key(tsdb_kind kind, struct bytes name)
{
    return (uint64_t)kind << 63 | XXH3_64bits(name.data, name.size) >> 2;
}

tsdb_status name_view_try(struct name_view *view, uint32_t id, struct bytes *name)
{
    store_status found = store_get(view->transaction, TABLE_NAMES, name_key(view->kind, id), name);

    view->reads++;
    if (found == STORE_OK && (name->size == 0 || name->size > TSDB_NAME_MAX || memchr(name->data, 0, name->size)))
        return FAIL_DAMAGED("%s %u is not a name", kind_word(view->kind), id);
    if (found != STORE_OK)
        *name = (struct bytes){NULL, 0};
    return found == STORE_NOT_FOUND ? TSDB_OK : from_store(found);
}

tsdb_status name_view_read(struct name_view *view, uint32_t id, struct bytes *name)
{
    tsdb_status status = name_view_try(view, id, name);

    return status == TSDB_OK && !name->data ? FAIL_DAMAGED("%s %u is missing", kind_word(view->kind), id) : status;
}

tsdb_status name_view_search(struct name_view *view, struct bytes name, struct name_search *search)
{
    const uint64_t home = name_hash_key(view->kind, name);
    bool home_is_free = false;

    for (*search = (struct name_search){NO_ID, home, false};; search->key++) {
        struct bytes record, stored;
        uint32_t id = NO_ID;
        store_status found = store_get(view->transaction, TABLE_NAME_HASHES, search->key, &record);

        if (found != STORE_OK) {
            search->key = home_is_free ? home : search->key;
            return found == STORE_NOT_FOUND ? TSDB_OK : from_store(found);
        }
        if (record.size == 0) {
            search->was_stored = true;
            home_is_free |= search->key == home;
            continue;
        }
        memcpy(&id, record.data, record.size == sizeof id ? sizeof id : 0);
        tsdb_status status = name_view_read(view, id, &stored);
        if (status != TSDB_OK)
            return status;
        if (stored.size == name.size && memcmp(stored.data, name.data, name.size) == 0) {
            search->id = id;
            return TSDB_OK;
        }
    }
}

tsdb_status name_view_put(struct name_view *view, uint32_t id, struct bytes name, uint64_t key)
{
    store_status status = store_put(view->transaction, TABLE_NAMES, name_key(view->kind, id), name);

    if (status == STORE_OK)
        status = store_put(view->transaction, TABLE_NAME_HASHES, key, (struct bytes){(const uint8_t *)&id, sizeof id});
    return from_store(status);
}

/* A trace stays where a search must go on past it, and where a delete must still take the name as it is. */
tsdb_status name_view_delete(struct name_view *view, uint32_t id)
{
    struct name_search search = {NO_ID, 0, false};
    struct bytes name, next;
    bool leaves_trace = false;
    tsdb_status status = name_view_read(view, id, &name);

    if (status == TSDB_OK)
        status = name_view_search(view, name, &search);
    if (status != TSDB_OK || search.id != id)
        return status == TSDB_OK ? FAIL_DAMAGED("the hash of name %u is missing", id) : status;
    for (const char *byte = GLOB_BYTES; *byte; byte++)
        leaves_trace |= memchr(name.data, *byte, name.size) != NULL;

    store_status found = store_get(view->transaction, TABLE_NAME_HASHES, search.key + 1, &next);
    if (found == STORE_OK || (found == STORE_NOT_FOUND && leaves_trace))
        found = store_put(view->transaction, TABLE_NAME_HASHES, search.key, (struct bytes){(const uint8_t *)"", 0});
    else if (found == STORE_NOT_FOUND)
        found = store_delete(view->transaction, TABLE_NAME_HASHES, search.key);
    if (found == STORE_OK)
        found = store_delete(view->transaction, TABLE_NAMES, name_key(view->kind, id));
    return from_store(found);
}
