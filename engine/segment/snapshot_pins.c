/* Pins a snapshot's chunks. While any transaction is open, LMDB reuses no page that a later commit frees, so a cursor
 * that waits for its caller would make the file grow with every commit. */
#include "engine/segment/snapshot.h"
#include "engine/util/order.h"

/* The system searches a file's locks one by one, so ids are pinned in this many runs at most, with the gaps between. */
#define MOST_RUNS 256

typedef LIST(struct key_run) id_runs;

static void runs_join(id_runs *runs, uint64_t gap)
{
    size_t last = 0;

    for (size_t i = 1; i < runs->count; i++) {
        struct key_run *run = &runs->items[last], next = runs->items[i];
        if (next.first <= run->first + run->count + gap)
            run->count = MAX(run->count, next.first + next.count - run->first);
        else
            runs->items[++last] = next;
    }
    runs->count = last + 1;
}

static tsdb_status runs_list(const struct segment_set *set, id_runs *runs)
{
    for (size_t place = 0; place < set->segments.count; place++) {
        const struct segment *segment = set->segments.items[place];
        for (uint32_t i = 0; i < segment->count; i++) {
            struct key_run *last = runs->count ? &runs->items[runs->count - 1] : NULL;
            if (last && last->first + last->count == segment->entries[i].id)
                last->count++;
            else if (LIST_PUSH(runs, ((struct key_run){segment->entries[i].id, 1})) != CODEC_OK)
                return TSDB_NO_MEMORY;
        }
    }
    if (runs->count > MOST_RUNS)
        qsort(runs->items, runs->count, sizeof *runs->items, words_compare);
    for (uint64_t gap = 0; runs->count > MOST_RUNS; gap = 2 * gap + 1)
        runs_join(runs, gap);
    return TSDB_OK;
}

static tsdb_status chunk_rescue(struct snapshot *snapshot, const struct index_entry *entry)
{
    const uint8_t *bytes = NULL;
    tsdb_status status = entry_fetch(&snapshot->transaction, entry, &bytes);

    if (status == TSDB_OK)
        status = LIST_RESERVE(&snapshot->copies, 1);
    if (status != TSDB_OK)
        return status;
    uint8_t *copy = malloc(entry->summary.bytes);
    if (!copy)
        return FAIL_NO_MEMORY();
    snapshot->copies.items[snapshot->copies.count++] =
        (struct chunk_copy){entry->id, memcpy(copy, bytes, entry->summary.bytes)};
    return TSDB_OK;
}

/* Copies the chunks that merges have deleted since the snapshot was opened, which are seldom any. */
static tsdb_status chunks_rescue(struct snapshot *snapshot)
{
    const struct segment_set *set = snapshot->set;
    uint64_t copied = 0;
    struct transaction latest;
    tsdb_status status = from_store(store_begin(snapshot->owner->core->store, ACCESS_READ, &latest));

    for (size_t place = 0; status == TSDB_OK && place < set->segments.count; place++) {
        const struct segment *segment = set->segments.items[place];
        bool stored = true;
        status = segment_is_stored(&latest, segment, &stored);
        for (uint32_t i = 0; status == TSDB_OK && !stored && i < segment->count; i++) {
            if (store_get(&latest, TABLE_CHUNKS, segment->entries[i].id, &(struct bytes){NULL, 0}) == STORE_OK)
                continue;
            copied += segment->entries[i].summary.bytes;
            status = copied > snapshot->owner->core->options.memory_bytes
                         ? FAIL_NO_MEMORY()
                         : chunk_rescue(snapshot, &segment->entries[i]);
        }
    }
    store_abort(&latest);
    if (snapshot->copies.count > 0)
        qsort(snapshot->copies.items, snapshot->copies.count, sizeof *snapshot->copies.items, words_compare);
    return status;
}

/* A stored chunk keeps its names in the database, but a copy does not. */
tsdb_status snapshot_pin_names(struct snapshot *snapshot)
{
    struct store *store = snapshot->owner->core->store;
    struct transaction transaction = {0};
    struct manifest latest = {0};

    if (snapshot->copies.count == 0)
        return TSDB_OK;
    tsdb_status status = from_store(store_pin_names(store, &snapshot->names_pin));

    if (status == TSDB_OK)
        status = manifest_begin(store, ACCESS_READ, &transaction, &latest);
    store_abort(&transaction);
    if (status == TSDB_OK && latest.name_generation != snapshot->manifest.name_generation)
        return FAIL(TSDB_EXPIRED, "names were removed while a snapshot was being opened");
    return status;
}

tsdb_status snapshot_pin(struct snapshot *snapshot)
{
    id_runs runs = {0};
    tsdb_status status = runs_list(snapshot->set, &runs);

    if (status == TSDB_OK)
        status = from_store(store_pin(snapshot->owner->core->store, runs.items, runs.count, &snapshot->pin));
    free(runs.items);
    snapshot->pinned = status == TSDB_OK;
    snapshot->names_pin = -1;
    if (status == TSDB_OK && (status = chunks_rescue(snapshot)) != TSDB_OK)
        snapshot_unpin(snapshot);
    return status;
}

void snapshot_unpin(struct snapshot *snapshot)
{
    if (snapshot->pinned) {
        store_unlock(snapshot->pin);
        store_unlock(snapshot->names_pin);
    }
    snapshot->pinned = false;
    while (snapshot->copies.count > 0)
        free(snapshot->copies.items[--snapshot->copies.count].bytes);
}

tsdb_status snapshot_chunk(struct snapshot *snapshot, const struct index_entry *entry, const uint8_t **bytes)
{
    const struct snapshot *pinned = snapshot->origin ? snapshot->origin : snapshot;
    const struct chunk_copy *copy = pinned->copies.count ? bsearch(&entry->id, pinned->copies.items,
                                                                   pinned->copies.count, sizeof *copy, words_compare)
                                                         : NULL;

    if (!copy)
        return entry_fetch(&snapshot->transaction, entry, bytes);
    *bytes = copy->bytes;
    return TSDB_OK;
}
