/* Gathers a segment's series from its chunks, and stores them if the segment is still there. */
#include "engine/maintenance/indexing.h"

#include "engine/maintenance/merge.h"

tsdb_status indexing_begin(struct indexing *indexing, struct snapshot *snapshot, uint64_t most_rows)
{
    for (size_t place = 0; place < snapshot->set->segments.count; place++) {
        struct segment *segment = snapshot->set->segments.items[place];
        struct series_index index;

        if (!series_index_is_worthwhile(segment) || atomic_load(&segment->indexing_done) ||
            (most_rows != UINT64_MAX && segment->first_sequence == segment->last_sequence) ||
            (uint64_t)segment->count * DIRECTORY_COST_ROWS > most_rows)
            continue;
        /* An index is no reason to upgrade a database that is only being read. */
        if (manifest_is_outdated(&snapshot->transaction))
            break;
        tsdb_status status = series_index_open(&snapshot->transaction, segment, &index);
        if (status == TSDB_OK && index.blocks == 0) {
            atomic_fetch_add(&segment->users, 1);
            indexing->segment = segment;
        }
        if (indexing->segment || (status != TSDB_OK && status != TSDB_DAMAGED))
            return status;
        atomic_store(&segment->indexing_done, true);
    }
    return TSDB_OK;
}

uint64_t indexing_rows_left(const struct indexing *indexing)
{
    return (uint64_t)(indexing->segment->count - indexing->next_chunk) * DIRECTORY_COST_ROWS;
}

void indexing_end(struct indexing *indexing)
{
    if (indexing->segment)
        segment_release(indexing->segment);
    series_list_free(&indexing->series);
    *indexing = (struct indexing){0};
}

/* A rival that has indexed the segment meanwhile wrote the very same records. */
static tsdb_status index_publish(struct indexing *indexing, struct store *store)
{
    struct transaction transaction;
    struct manifest manifest;
    bool stored = false;

    series_list_sort(&indexing->series);
    tsdb_status status = manifest_begin(store, ACCESS_WRITE, &transaction, &manifest);
    if (status == TSDB_OK)
        status = segment_is_stored(&transaction, indexing->segment, &stored);
    if (status == TSDB_OK && stored)
        status = series_index_store(&transaction, indexing->segment, &indexing->series);
    if (status == TSDB_OK && stored)
        status = manifest_commit(&transaction, &manifest);
    store_abort(&transaction);
    return status;
}

tsdb_status indexing_step(struct indexing *indexing, struct store *store, int64_t *rows)
{
    struct segment *segment = indexing->segment;
    struct transaction transaction;
    bool stored = false;
    tsdb_status status = from_store(store_begin(store, ACCESS_READ, &transaction));

    if (status == TSDB_OK)
        status = segment_is_stored(&transaction, segment, &stored);
    for (bool going = stored; status == TSDB_OK && going && indexing->next_chunk<segment->count; going = *rows> 0)
        status = series_list_add(&indexing->series, &transaction, &segment->entries[indexing->next_chunk++], rows);
    store_abort(&transaction);
    if (status == TSDB_OK && stored && indexing->next_chunk < segment->count)
        return TSDB_OK;
    if (status == TSDB_OK && stored) {
        *rows -= TRANSACTION_ROWS;
        status = index_publish(indexing, store);
    }
    /* Listings do without an index, so one that damage or a full disk prevents must not hold up other upkeep. */
    status = status == TSDB_DAMAGED || status == TSDB_FULL || status == TSDB_INVALID ? TSDB_OK : status;
    atomic_store(&segment->indexing_done, status == TSDB_OK);
    indexing_end(indexing);
    return status;
}
