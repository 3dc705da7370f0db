/* Writes pending chunks and publishes segments. A pending record maps a first chunk id to a count of chunks. */
#include "engine/write/staging.h"

#include "engine/core/manifest.h"

/* LMDB keeps a transaction's pages on the heap, and writes no faster beyond this. The transaction that publishes may
 * take twice as many, to save a small one of its own. */
#define CHUNKS_PER_TRANSACTION ((size_t)256)

void staging_init(struct staging *staging, struct store *store)
{
    *staging = (struct staging){.store = store, .load_lock = -1};
}

struct staging_mark staging_mark(const struct staging *staging)
{
    return (struct staging_mark){staging->segments.count, staging->pending.count};
}

void staging_meet(const struct staging *staging, const struct tombstone *tombstone, bool *touched, bool *covered)
{
    *touched = false;
    *covered = true;
    for (size_t place = 0; place < staging->segments.count; place++) {
        const entry_list *entries = &staging->segments.items[place];
        for (size_t i = 0; i < entries->count; i++) {
            *touched |= tombstone_touches(tombstone, &entries->items[i].summary.box);
            *covered &= tombstone_covers(tombstone, &entries->items[i].summary.box);
        }
    }
}

/* Forgets what was staged since the mark, and releases the load lock once nothing is pending. */
static void staging_forget(struct staging *staging, struct staging_mark mark)
{
    while (staging->segments.count > mark.segments)
        free(staging->segments.items[--staging->segments.count].items);
    staging->pending.count = mark.pending;
    if (mark.pending == 0 && staging->load_lock >= 0) {
        store_unlock(staging->load_lock);
        staging->load_lock = -1;
    }
}

/* Stores the chunks that `entries` still lacks, up to `end`, under new ids, and adds their entries. */
static tsdb_status chunks_put(struct transaction *transaction, struct manifest *manifest,
                              const struct chunk_list *chunks, size_t end, entry_list *entries)
{
    tsdb_status status = TSDB_OK;

    while (status == TSDB_OK && entries->count < end) {
        const struct chunk *chunk = &chunks->items[entries->count];
        struct index_entry entry = {manifest->next_chunk++, chunk->summary, false};
        status = from_store(
            store_put(transaction, TABLE_CHUNKS, entry.id, (struct bytes){chunk->bytes, chunk->summary.bytes}));
        entries->items[entries->count++] = entry;
    }
    return status;
}

static tsdb_status storing_begin(const struct staging *staging, struct transaction *transaction,
                                 struct manifest *manifest)
{
    tsdb_status status = manifest_begin(staging->store, ACCESS_WRITE, transaction, manifest);

    if (status == TSDB_OK && staging->name_generation && *staging->name_generation != manifest->name_generation)
        return FAIL(TSDB_EXPIRED, "names were removed while a batch was being encoded");
    return status;
}

static store_status pending_put(struct transaction *transaction, struct key_run chunks)
{
    return store_put(transaction, TABLE_PENDING, chunks.first,
                     (struct bytes){(const uint8_t *)&chunks.count, sizeof chunks.count});
}

static tsdb_status pending_write(struct staging *staging, const struct chunk_list *chunks, entry_list *entries)
{
    struct transaction transaction = {0};
    struct manifest manifest = {0};
    uint64_t count = MIN(chunks->count - entries->count, CHUNKS_PER_TRANSACTION);
    tsdb_status status = LIST_RESERVE(&staging->pending, 1);

    if (status == TSDB_OK && staging->load_lock < 0)
        status = from_store(store_lock_loads(staging->store, LOAD_LOCK_SHARE, &staging->load_lock));
    if (status == TSDB_OK)
        status = storing_begin(staging, &transaction, &manifest);
    uint64_t first = manifest.next_chunk;
    if (status == TSDB_OK)
        status = chunks_put(&transaction, &manifest, chunks, entries->count + count, entries);
    if (status == TSDB_OK)
        status = from_store(pending_put(&transaction, (struct key_run){first, count}));
    if (status == TSDB_OK)
        status = manifest_commit(&transaction, &manifest);
    if (status == TSDB_OK)
        staging->pending.items[staging->pending.count++] = first;
    store_abort(&transaction);
    return status;
}

/* Starts a segment, and writes its chunks as pending until no more than `keep` are left. */
static tsdb_status segment_start(struct staging *staging, const struct chunk_list *chunks, size_t keep)
{
    entry_list empty = {0};
    tsdb_status status = LIST_PUSH(&staging->segments, empty);

    if (status != TSDB_OK)
        return status;
    entry_list *entries = &staging->segments.items[staging->segments.count - 1];
    status = LIST_RESERVE(entries, chunks->count);
    while (status == TSDB_OK && chunks->count - entries->count > keep)
        status = pending_write(staging, chunks, entries);
    return status;
}

tsdb_status staging_add(struct staging *staging, const struct chunk_list *chunks)
{
    struct staging_mark mark = staging_mark(staging);
    tsdb_status status = chunks->count ? segment_start(staging, chunks, 0) : TSDB_OK;

    if (status != TSDB_OK)
        staging_rewind(staging, mark);
    return status;
}

static tsdb_status pending_finish(struct staging *staging, const struct chunk_list *chunks, staging_finish finish,
                                  void *context)
{
    struct transaction transaction;
    struct manifest manifest;
    tsdb_status status = storing_begin(staging, &transaction, &manifest);

    for (size_t i = 0; status == TSDB_OK && i < staging->pending.count; i++) {
        uint64_t first = staging->pending.items[i];
        status = from_store_required(store_delete(&transaction, TABLE_PENDING, first), "pending chunk", first);
    }
    if (status == TSDB_OK && chunks->count > 0)
        status = chunks_put(&transaction, &manifest, chunks, chunks->count,
                            &staging->segments.items[staging->segments.count - 1]);
    if (status == TSDB_OK)
        status = finish(context, staging, &transaction, &manifest);
    if (status == TSDB_OK)
        status = manifest_commit(&transaction, &manifest);
    store_abort(&transaction);
    return status;
}

tsdb_status staging_commit(struct staging *staging, const struct chunk_list *chunks, staging_finish finish,
                           void *context)
{
    struct staging_mark mark = staging_mark(staging);
    tsdb_status status = chunks->count ? segment_start(staging, chunks, 2 * CHUNKS_PER_TRANSACTION) : TSDB_OK;

    if (status == TSDB_OK)
        status = pending_finish(staging, chunks, finish, context);
    if (status == TSDB_OK)
        staging_forget(staging, (struct staging_mark){0});
    else
        staging_rewind(staging, mark);
    return status;
}

static tsdb_status segments_add(void *context, const struct staging *staging, struct transaction *transaction,
                                struct manifest *manifest)
{
    const struct staging_guard *guard = &staging->guard;
    tsdb_status status = guard->check ? guard->check(guard->context, staging, transaction, manifest) : TSDB_OK;

    (void)context;
    if (status == TSDB_OK && staging->prelude.check)
        status = staging->prelude.check(staging->prelude.context, staging, transaction, manifest);
    for (size_t i = 0; status == TSDB_OK && i < staging->segments.count; i++) {
        uint64_t sequence = manifest->next_sequence++;
        status = segment_store(transaction, manifest, (struct segment_header){sequence, sequence, sequence, false},
                               &staging->segments.items[i]);
    }
    return status;
}

tsdb_status staging_publish(struct staging *staging, const struct chunk_list *chunks)
{
    return chunks->count > 0 || staging->segments.count > 0 ? staging_commit(staging, chunks, segments_add, NULL)
                                                            : TSDB_OK;
}

static store_status chunks_delete(struct transaction *transaction, struct key_run chunks)
{
    store_status status = STORE_OK;

    for (uint64_t i = 0; status == STORE_OK && i < chunks.count; i++)
        status = store_delete(transaction, TABLE_CHUNKS, chunks.first + i);
    return status;
}

tsdb_status staging_retire(struct transaction *transaction, struct key_run chunks)
{
    if (chunks.count == 0)
        return TSDB_OK;
    store_status status =
        store_is_pinned(transaction, chunks) ? pending_put(transaction, chunks) : chunks_delete(transaction, chunks);
    return from_store_required(status, "a chunk from", chunks.first);
}

/* Deletes a pending record and its chunks, unless they are pinned. If the record is gone, the chunks may have been
 * published, and are left alone. */
static store_status pending_delete(struct store *store, uint64_t first)
{
    struct transaction transaction;
    struct bytes record = {NULL, 0};
    struct key_run chunks = {first, 0};
    store_status status = store_begin(store, ACCESS_WRITE, &transaction);

    if (status == STORE_OK)
        status = store_get(&transaction, TABLE_PENDING, first, &record);
    if (status == STORE_OK && record.size == sizeof chunks.count)
        memcpy(&chunks.count, record.data, sizeof chunks.count);
    if (status == STORE_OK && !store_is_pinned(&transaction, chunks)) {
        status = chunks_delete(&transaction, chunks);
        if (status == STORE_OK)
            status = store_delete(&transaction, TABLE_PENDING, first);
        if (status == STORE_OK)
            status = store_commit(&transaction);
    }
    store_abort(&transaction);
    return status;
}

/* Pending chunks may be what has filled the disk. One record at a time needs no more room than the reserve gives. */
static store_status pending_discard(struct store *store, uint64_t first)
{
    store_status status = pending_delete(store, first);

    return status == STORE_FULL && store_reserve_release(store) ? pending_delete(store, first) : status;
}

void staging_rewind(struct staging *staging, struct staging_mark mark)
{
    store_status status = STORE_OK;

    /* After a failure the rest stay pending, and are reclaimed like those of a dead writer. */
    for (size_t i = mark.pending; status == STORE_OK && i < staging->pending.count; i++)
        status = pending_discard(staging->store, staging->pending.items[i]);
    staging_forget(staging, mark);
}

void staging_free(struct staging *staging)
{
    staging_rewind(staging, (struct staging_mark){0});
    free(staging->segments.items);
    free(staging->pending.items);
}

/* Moves a key on to that of the next pending record, and tells whether there is one. */
static store_status pending_find(struct store *store, uint64_t *first, bool *found)
{
    struct transaction transaction;
    struct bytes record;
    store_status status = store_begin(store, ACCESS_READ, &transaction);

    if (status == STORE_OK)
        status = store_get_from(&transaction, TABLE_PENDING, first, &record);
    store_abort(&transaction);
    *found = status == STORE_OK;
    return status == STORE_NOT_FOUND ? STORE_OK : status;
}

tsdb_status staging_reclaim(struct store *store)
{
    uint64_t first = 0;
    bool found;
    int lock = -1;
    store_status status = pending_find(store, &first, &found);

    if (found)
        status = store_lock_loads(store, LOAD_LOCK_TRY_ALONE, &lock);
    /* Only what is found under the lock is known to have no writer. */
    while (status == STORE_OK && lock >= 0 && (status = pending_find(store, &first, &found)) == STORE_OK && found)
        status = pending_discard(store, first++);
    store_unlock(lock);
    return from_store(status);
}
