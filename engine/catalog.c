/* Interns names. TABLE_NAMES maps an id to its name. TABLE_NAME_HASHES maps a name's hash to its id, because a name
 * can be too long for a key; on a collision the next free key is used. */
#include "engine/catalog.h"

#include <string.h>

#include "engine/arguments.h"
#include "engine/database.h"

/* Bounds the dirty pages of one transaction. */
#define NAMES_PER_TRANSACTION 65536

void catalog_init(struct catalog *catalog, struct store *store)
{
    *catalog = (struct catalog){.store = store};
    pthread_mutex_init(&catalog->lock, NULL);
}

void catalog_free(struct catalog *catalog)
{
    for (int kind = 0; kind < KINDS; kind++) {
        name_table_free(&catalog->names[kind]);
        free(catalog->sorted[kind]);
    }
    pthread_mutex_destroy(&catalog->lock);
}

static uint64_t name_key(tsdb_kind kind, uint32_t id)
{
    return (uint64_t)kind << 32 | id;
}

static tsdb_status name_read(struct transaction *transaction, tsdb_kind kind, uint32_t id, struct bytes *name)
{
    return from_store_required(store_get(transaction, TABLE_NAMES, name_key(kind, id), name), kind_word(kind), id);
}

/* Gives a stored name's id, or NO_ID and the free key where its hash belongs. */
static tsdb_status hash_probe(struct transaction *transaction, tsdb_kind kind, const char *name, uint32_t *id,
                              uint64_t *key)
{
    size_t length = strlen(name);

    for (*key = name_hash(name, length) >> 2 | (uint64_t)kind << 63;; ++*key) {
        struct bytes record, stored;
        store_status found = store_get(transaction, TABLE_NAME_HASHES, *key, &record);

        *id = NO_ID;
        if (found != STORE_OK)
            return found == STORE_NOT_FOUND ? TSDB_OK : from_store(found);
        memcpy(id, record.data, record.size == sizeof *id ? sizeof *id : 0);
        tsdb_status status = name_read(transaction, kind, *id, &stored);
        if (status != TSDB_OK || (stored.size == length && memcmp(stored.data, name, length) == 0))
            return status;
    }
}

/* Only for names that are committed. The caller holds the lock. */
static tsdb_status name_remember(struct catalog *catalog, tsdb_kind kind, uint32_t id, const void *name, size_t length)
{
    return name_table_get(&catalog->names[kind], id) ? TSDB_OK
                                                     : name_table_put(&catalog->names[kind], id, name, length);
}

static tsdb_status name_load(struct catalog *catalog, struct transaction *transaction, tsdb_kind kind, uint32_t id)
{
    struct bytes name;

    if (name_table_get(&catalog->names[kind], id))
        return TSDB_OK;
    tsdb_status status = name_read(transaction, kind, id, &name);
    return status == TSDB_OK ? name_remember(catalog, kind, id, name.data, name.size) : status;
}

tsdb_status catalog_find(struct catalog *catalog, struct transaction *transaction, tsdb_kind kind, const char *name,
                         uint32_t *id)
{
    tsdb_status status = TSDB_OK;
    uint64_t key;

    pthread_mutex_lock(&catalog->lock);
    if (!name_table_find(&catalog->names[kind], name, id)) {
        status = hash_probe(transaction, kind, name, id, &key);
        if (status == TSDB_OK && *id != NO_ID)
            status = name_remember(catalog, kind, *id, name, strlen(name));
    }
    pthread_mutex_unlock(&catalog->lock);
    return status;
}

static tsdb_status name_store(struct transaction *transaction, struct manifest *manifest, tsdb_kind kind,
                              const char *name, uint32_t *id)
{
    uint64_t key;
    tsdb_status status = hash_probe(transaction, kind, name, id, &key);

    if (status != TSDB_OK || *id != NO_ID)
        return status;
    if (manifest->names[kind] >= PROVISIONAL_ID)
        return FAIL(TSDB_FULL, "a database holds up to %u %ss", PROVISIONAL_ID, kind_word(kind));
    *id = (uint32_t)manifest->names[kind]++;
    status = from_store(
        store_put(transaction, TABLE_NAMES, name_key(kind, *id), (struct bytes){(const uint8_t *)name, strlen(name)}));
    if (status == TSDB_OK)
        status =
            from_store(store_put(transaction, TABLE_NAME_HASHES, key, (struct bytes){(const uint8_t *)id, sizeof *id}));
    return status;
}

/* Fills in the ids that are NO_ID, in one transaction. A reading one leaves those of new names as they are. */
static tsdb_status names_resolve(struct catalog *catalog, enum access access, tsdb_kind kind, const char *const *names,
                                 size_t count, uint32_t *ids)
{
    struct transaction transaction;
    struct manifest manifest;
    size_t first = 0;

    while (first < count && ids[first] != NO_ID)
        first++;
    if (first == count)
        return TSDB_OK;

    tsdb_status status = manifest_begin(catalog->store, access, &transaction, &manifest);
    for (size_t i = first; status == TSDB_OK && i < count; i++) {
        if (ids[i] == NO_ID)
            status = access == ACCESS_WRITE ? name_store(&transaction, &manifest, kind, names[i], &ids[i])
                                            : catalog_find(catalog, &transaction, kind, names[i], &ids[i]);
    }
    if (status == TSDB_OK && access == ACCESS_WRITE)
        status = manifest_commit(&transaction, &manifest);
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
        status = names_resolve(catalog, ACCESS_READ, kind, names + done, share, ids + done);
        if (status == TSDB_OK)
            status = names_resolve(catalog, ACCESS_WRITE, kind, names + done, share, ids + done);
    }
    return status;
}

static int by_name(const void *left, const void *right, void *table)
{
    return strcmp(name_table_get(table, *(const uint32_t *)left), name_table_get(table, *(const uint32_t *)right));
}

static tsdb_status sorted_extend(struct catalog *catalog, struct transaction *transaction, tsdb_kind kind,
                                 uint32_t count)
{
    uint32_t *sorted = realloc(catalog->sorted[kind], count * sizeof *sorted);

    if (!sorted)
        return FAIL_NO_MEMORY();
    catalog->sorted[kind] = sorted;
    for (uint32_t id = catalog->sorted_count[kind]; id < count; id++) {
        tsdb_status status = name_load(catalog, transaction, kind, id);
        if (status != TSDB_OK)
            return status;
        sorted[id] = id;
    }
    qsort_r(sorted, count, sizeof *sorted, by_name, &catalog->names[kind]);
    catalog->sorted_count[kind] = count;
    return TSDB_OK;
}

tsdb_status catalog_sorted(struct catalog *catalog, struct transaction *transaction, tsdb_kind kind, uint32_t count,
                           uint32_t *ids)
{
    pthread_mutex_lock(&catalog->lock);
    tsdb_status status =
        count > catalog->sorted_count[kind] ? sorted_extend(catalog, transaction, kind, count) : TSDB_OK;
    for (uint32_t i = 0; status == TSDB_OK && i < catalog->sorted_count[kind]; i++) {
        if (catalog->sorted[kind][i] < count)
            *ids++ = catalog->sorted[kind][i];
    }
    pthread_mutex_unlock(&catalog->lock);
    return status;
}

tsdb_status tsdb_intern(tsdb_db *db, tsdb_kind kind, const char *const *names, size_t count, uint32_t *ids)
{
    REQUIRE(db && (kind == TSDB_TAG || kind == TSDB_METRIC) && (count == 0 || (names && ids)));
    tsdb_status status = database_check(db, ACCESS_WRITE);

    for (size_t i = 0, length; status == TSDB_OK && i < count; i++)
        status = name_check(kind, names[i], &length);
    return status == TSDB_OK ? catalog_intern(&db->catalog, kind, names, count, ids) : status;
}

tsdb_status tsdb_lookup(tsdb_db *db, tsdb_kind kind, const char *name, uint32_t *id)
{
    REQUIRE(db && (kind == TSDB_TAG || kind == TSDB_METRIC) && name && id);
    *id = NO_ID;
    tsdb_status status = names_resolve(&db->catalog, ACCESS_READ, kind, &name, 1, id);

    if (status == TSDB_OK && *id == NO_ID)
        return FAIL(TSDB_NOT_FOUND, "there is no %s named %s", kind_word(kind), name);
    return status;
}

tsdb_status tsdb_name(tsdb_db *db, tsdb_kind kind, uint32_t id, const char **name)
{
    REQUIRE(db && (kind == TSDB_TAG || kind == TSDB_METRIC) && name);
    struct catalog *catalog = &db->catalog;
    tsdb_status status = database_check(db, ACCESS_READ);

    *name = NULL;
    if (status != TSDB_OK)
        return status;
    pthread_mutex_lock(&catalog->lock);
    if (!name_table_get(&catalog->names[kind], id)) {
        struct transaction transaction;
        struct manifest manifest;
        status = manifest_begin(catalog->store, ACCESS_READ, &transaction, &manifest);
        if (status == TSDB_OK)
            status = id < manifest.names[kind] ? name_load(catalog, &transaction, kind, id)
                                               : FAIL(TSDB_NOT_FOUND, "there is no %s with id %u", kind_word(kind), id);
        store_abort(&transaction);
    }
    *name = name_table_get(&catalog->names[kind], id);
    pthread_mutex_unlock(&catalog->lock);
    return status;
}
