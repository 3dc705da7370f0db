/* Reads and judges a chunk by its entry in an index. */
#include "engine/segment/segment.h"

/* A vector is dense if it has this many bytes, of which its 20 bytes of headers are then 5%, or this many rows. */
#define DENSE_VECTOR_BYTES 400
#define DENSE_VECTOR_ROWS 768
#define STRICT_VECTOR_BYTES 900
#define STRICT_VECTOR_ROWS 900
/* The encoder ends a chunk early once it has a few more vectors than this. */
#define FULL_CHUNK_VECTORS 80
/* In a segment of this many chunks, the few that are not full waste little. */
#define MANY_CHUNKS 16
/* In a dense chunk, at most one vector in this many is mixed. */
#define MIXED_PART 8

bool entry_is_dense(const struct segment *segment, const struct index_entry *entry, bool strictly)
{
    const struct chunk_summary *summary = &entry->summary;
    uint32_t vectors = summary->vectors;
    bool full = summary->bytes >= CHUNK_MAX_BYTES / 2 || vectors >= FULL_CHUNK_VECTORS || segment->count >= MANY_CHUNKS;

    return full && summary->mixed_vectors <= vectors / MIXED_PART &&
           (summary->bytes >= vectors * (strictly ? STRICT_VECTOR_BYTES : DENSE_VECTOR_BYTES) ||
            summary->rows >= vectors * (strictly ? STRICT_VECTOR_ROWS : DENSE_VECTOR_ROWS));
}

tsdb_status entry_fetch(struct transaction *transaction, const struct index_entry *entry, const uint8_t **bytes)
{
    struct bytes chunk = {NULL, 0};
    tsdb_status status =
        from_store_required(store_get(transaction, TABLE_CHUNKS, entry->id, &chunk), "chunk", entry->id);

    if (status == TSDB_OK && chunk.size != entry->summary.bytes)
        return FAIL_DAMAGED("chunk %llu has the wrong size", (unsigned long long)entry->id);
    *bytes = chunk.data;
    return status;
}

static tsdb_status entry_explain(const struct index_entry *entry, tsdb_status status)
{
    unsigned long long id = entry->id;

    if (status == TSDB_DAMAGED)
        return FAIL_DAMAGED("chunk %llu is refused because %s", id, failure_message());
    return status == TSDB_OK ? TSDB_OK : FAIL(status, "cannot read chunk %llu: %s", id, failure_message());
}

tsdb_status entry_read(const struct index_entry *entry, const uint8_t *bytes, struct vector *vectors)
{
    return entry_explain(entry, chunk_read_expecting(bytes, entry->summary.bytes, &entry->summary, vectors));
}

tsdb_status entry_read_box(const struct index_entry *entry, const uint8_t *bytes, const struct box *box,
                           struct vector *vectors, uint32_t *count)
{
    *count = entry->summary.vectors;
    if (box->first_series <= entry->summary.box.first_series && entry->summary.box.last_series <= box->last_series)
        return entry_read(entry, bytes, vectors);
    return entry_explain(entry, chunk_read_through(bytes, &entry->summary, box->last_series, vectors, count));
}

tsdb_status entry_fail_vector(const struct index_entry *entry)
{
    return FAIL_DAMAGED("chunk %llu holds an impossible vector", (unsigned long long)entry->id);
}
