/* Checksummed reads and writes of records. LMDB is called only once the pages that it will touch are known to be valid,
 * and a read transaction needs it for nothing but keeping those pages in place. */
#include <xxhash.h>

#include "storage/pages.h"

#define CHECKSUM_BYTES sizeof(uint64_t)

static uint64_t record_checksum(enum table table, uint64_t key, struct bytes value)
{
    return XXH3_64bits_withSeed(value.data, value.size, key + ((uint64_t)table << 56));
}

bool record_is_sound(enum table table, uint64_t key, struct bytes *stored)
{
    uint64_t checksum;

    if (stored->size < CHECKSUM_BYTES)
        return false;
    struct bytes value = {stored->data, stored->size - CHECKSUM_BYTES};
    memcpy(&checksum, value.data + value.size, sizeof checksum);
    if (checksum != record_checksum(table, key, value))
        return false;
    *stored = value;
    return true;
}

store_status record_verify(const struct store *store, enum table table, uint64_t key, struct bytes *stored)
{
    if (table == TABLE_CHUNKS || record_is_sound(table, key, stored))
        return STORE_OK;
    return STORE_FAIL(STORE_DAMAGED, "%s is damaged: record %llu of %s fails its checksum" DAMAGE_ADVICE, store->path,
                      (unsigned long long)key, table_names[table]);
}

/* Each new name is looked for in vain, so the message must be cheap to make. */
static store_status record_absent(void)
{
    return STORE_FAIL(STORE_NOT_FOUND, "a record of the database is missing");
}

/* Returns an LMDB code. */
static int lmdb_search(struct transaction *transaction, enum table table, enum search search, uint64_t *key,
                       struct bytes *stored)
{
    uint64_t big_endian = htobe64(*key);
    MDB_val name = {sizeof big_endian, &big_endian}, found = {0, NULL};
    MDB_dbi handle = transaction->store->tables[table];
    MDB_cursor *cursor;
    int code = search == SEARCH_EXACT ? mdb_get(transaction->handle, handle, &name, &found)
                                      : mdb_cursor_open(transaction->handle, handle, &cursor);

    if (code == 0 && search != SEARCH_EXACT) {
        code = mdb_cursor_get(cursor, &name, &found, MDB_SET_RANGE);
        mdb_cursor_close(cursor);
    }
    if (code == 0)
        *key = key_decode(name.mv_data);
    *stored = (struct bytes){found.mv_data, found.mv_size};
    return code;
}

/* Only LMDB knows what the transaction itself has changed. */
static store_status record_search(struct transaction *transaction, enum table table, enum search search, uint64_t *key,
                                  struct bytes *stored)
{
    bool by_lmdb = transaction->handle && (!transaction->commit || transaction->changed[table]);
    uint64_t committed_key = *key;
    store_status status = STORE_OK;

    if (transaction->salvage)
        status = salvage_search(transaction->salvage, table, search == SEARCH_EXACT, key, stored);
    else if (transaction->commit)
        status = tree_search(transaction, table, search, by_lmdb ? &committed_key : key, stored);
    if (by_lmdb && (status == STORE_OK || status == STORE_NOT_FOUND)) {
        int code = lmdb_search(transaction, table, search, key, stored);
        if (code != 0 && code != MDB_NOTFOUND)
            return store_fail_with(transaction->store, code, "read");
        status = code == 0 ? STORE_OK : STORE_NOT_FOUND;
    }
    if (status == STORE_OK && !transaction->salvage && search != SEARCH_FROM_UNPROVEN)
        readahead_note(transaction->store, *stored);
    return status == STORE_NOT_FOUND ? record_absent() : status;
}

store_status store_get(struct transaction *transaction, enum table table, uint64_t key, struct bytes *value)
{
    store_status status = record_search(transaction, table, SEARCH_EXACT, &key, value);

    return status == STORE_OK ? record_verify(transaction->store, table, key, value) : status;
}

store_status store_get_from(struct transaction *transaction, enum table table, uint64_t *key, struct bytes *value)
{
    store_status status = record_search(transaction, table, SEARCH_FROM, key, value);

    return status == STORE_OK ? record_verify(transaction->store, table, *key, value) : status;
}

store_status store_stamp_from(struct transaction *transaction, enum table table, uint64_t *key, uint64_t *stamp)
{
    struct bytes stored = {NULL, 0};
    store_status status = record_search(transaction, table, SEARCH_FROM_UNPROVEN, key, &stored);

    *stamp = 0;
    if (status == STORE_OK && stored.size >= CHECKSUM_BYTES)
        memcpy(stamp, stored.data + stored.size - CHECKSUM_BYTES, sizeof *stamp);
    return status;
}

static store_status change_begin(struct transaction *transaction, enum table table, uint64_t key)
{
    transaction->changed[table] = true;
    return transaction->commit ? tree_guard(transaction, table, key) : STORE_OK;
}

store_status store_put(struct transaction *transaction, enum table table, uint64_t key, struct bytes value)
{
    bool chunk = table == TABLE_CHUNKS;
    uint64_t big_endian = htobe64(key);
    MDB_val name = {sizeof big_endian, &big_endian}, room = {value.size + (chunk ? 0 : CHECKSUM_BYTES), NULL};
    store_status status = change_begin(transaction, table, key);

    /* An append goes to the last leaf, whatever its key. */
    if (status == STORE_OK && chunk)
        status = change_begin(transaction, table, UINT64_MAX - 1);
    if (status != STORE_OK)
        return status;
    int code = mdb_put(transaction->handle, transaction->store->tables[table], &name, &room,
                       MDB_RESERVE | (chunk ? MDB_APPEND : 0));
    if (code != 0)
        return store_write_fail(transaction->store, code);
    memcpy(room.mv_data, value.data, value.size);
    transaction->put_bytes += value.size;
    if (!chunk) {
        uint64_t checksum = record_checksum(table, key, value);
        memcpy((uint8_t *)room.mv_data + value.size, &checksum, sizeof checksum);
    }
    return STORE_OK;
}

store_status store_delete(struct transaction *transaction, enum table table, uint64_t key)
{
    uint64_t big_endian = htobe64(key);
    MDB_val name = {sizeof big_endian, &big_endian};
    store_status status = transaction->commit ? commit_audit_table(transaction, table) : STORE_OK;

    if (status == STORE_OK)
        status = change_begin(transaction, table, key);
    if (status != STORE_OK)
        return status;
    int code = mdb_del(transaction->handle, transaction->store->tables[table], &name, NULL);
    if (code == MDB_NOTFOUND)
        return record_absent();
    return code ? store_write_fail(transaction->store, code) : STORE_OK;
}
