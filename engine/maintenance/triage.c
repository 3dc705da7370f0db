/* Decides what becomes of each of a merge's chunks, and samples those that it will rewrite. */
#include "engine/maintenance/merge.h"
#include "engine/segment/deletion_vector.h"

/* What the triage of a chunk costs, counted as rows of work: if the chunk is read, and if only its index entry is. */
#define READ_CHUNK_ROWS 256
#define LISTED_CHUNK_ROWS 2

static bool meets_other_input(const struct merge *merge, struct origin origin)
{
    for (size_t i = 0; i < merge->inputs.count; i++) {
        const struct segment *other = merge->inputs.items[i];
        if (i != origin.input && segment_next_in(other, &origin_entry(merge, origin)->summary.box, 0) < other->count)
            return true;
    }
    return false;
}

/* Whether a chunk spans so many metrics that a query for one of them would read much less of it in bands. */
static bool chunk_is_wide(const struct segment *segment, const struct chunk_summary *summary)
{
    return !segment->compact && summary->metrics.last - summary->metrics.first >= 2 * BAND_METRICS;
}

static bool chunk_is_kept(const struct merge *merge, struct origin origin, struct dead_rows dead)
{
    const struct segment *segment = merge->inputs.items[origin.input];
    const struct index_entry *entry = origin_entry(merge, origin);

    if (merge->keeping == KEEP_ALIVE || dead.count > 0)
        return merge->keeping == KEEP_ALIVE;
    if (merge->keeping == KEEP_BEST)
        return entry->summary.version == CHUNK_VERSION && !chunk_is_wide(segment, &entry->summary) &&
               entry_is_dense(segment, entry, true) && !entry->overlapping && !meets_other_input(merge, origin);
    return merge->keeping == KEEP_CLEAN || entry_is_dense(segment, entry, false);
}

static tsdb_status chunk_sample(struct merge *merge, struct snapshot *snapshot, const struct index_entry *entry,
                                struct dead_rows dead)
{
    struct vector vectors[CHUNK_MAX_VECTORS];
    const uint8_t *bytes;
    tsdb_status status = snapshot_chunk(snapshot, entry, &bytes);

    if (status == TSDB_OK)
        status = entry_read(entry, bytes, vectors);
    for (uint32_t i = 0; status == TSDB_OK && i < entry->summary.vectors; i++) {
        if (!dead_rows_are_all(dead_rows_of_vector(dead, i), 1))
            status = partitioner_note(&merge->partitioner, &vectors[i]);
    }
    return status;
}

/* Looks up the chunks' dead rows. A merge that only drops dead chunks takes a damaged chunk to have none, and so keeps
 * it. */
static tsdb_status dead_rows_find(const struct merge *merge, struct snapshot *snapshot, size_t place,
                                  const uint32_t *chunks, size_t count, run_list *runs, struct dead_extent *extents)
{
    tsdb_status status = dead_rows_look_up(snapshot, place, chunks, count, runs, extents);

    if (status != TSDB_DAMAGED || merge->keeping != KEEP_ALIVE)
        return status;
    for (size_t i = 0; i < count; i++) {
        status = dead_rows_look_up(snapshot, place, &chunks[i], 1, runs, &extents[i]);
        if (status != TSDB_OK && status != TSDB_DAMAGED)
            return status;
    }
    return TSDB_OK;
}

tsdb_status merge_triage(struct merge *merge, struct snapshot *snapshot, const size_t *places, int64_t *rows)
{
    const struct segment *segment = merge->inputs.items[merge->next.input];
    size_t count = MIN(segment->count - merge->next.chunk, lookup_chunks(snapshot)), place = places[merge->next.input];
    uint32_t chunks[LOOKUP_CHUNKS];
    struct dead_extent extents[LOOKUP_CHUNKS];
    run_list runs = {0};

    for (uint32_t i = 0; i < count; i++)
        chunks[i] = merge->next.chunk + i;
    *rows -= (int64_t)count *
             (segment_may_have_dead_rows(snapshot->set, place, false) ? READ_CHUNK_ROWS : LISTED_CHUNK_ROWS);
    tsdb_status status = dead_rows_find(merge, snapshot, place, chunks, count, &runs, extents);
    for (size_t i = 0; status == TSDB_OK && i < count; i++, merge->next.chunk++) {
        const struct index_entry *entry = origin_entry(merge, merge->next);
        struct dead_rows dead = dead_rows_in(&runs, extents[i]);
        if (dead_rows_are_all(dead, entry->summary.vectors))
            continue;
        if (chunk_is_kept(merge, merge->next, dead)) {
            status = LIST_PUSH(&merge->kept, merge->next);
        } else if ((status = LIST_PUSH(&merge->rewritten, merge->next)) == TSDB_OK) {
            status = chunk_sample(merge, snapshot, entry, dead);
            *rows -= READ_CHUNK_ROWS;
        }
    }
    free(runs.items);
    if (merge->next.chunk == segment->count)
        merge->next = (struct origin){merge->next.input + 1, 0};
    merge->triaged = merge->next.input == merge->inputs.count;
    return status == TSDB_OK && merge->triaged ? partitioner_finish(&merge->partitioner) : status;
}
