/* Writes, parses and searches segment indexes. docs/format.md specifies the record. */
#include "engine/segment/segment.h"

#include <xxhash.h>

#include "codec_gpu/format/varint.h"
#include "engine/segment/series_index.h"

/* The first number of a record tells its kind. Those before the tombstone are format 1's segments, whose entries lack
 * the last fields. */
enum record_kind { RECORD_TOMBSTONE = 2, RECORD_POINTS, RECORD_COMPACT_POINTS };

#define ENTRY_NUMBERS 14
#define FAN_OUT_BITS 4

static uint64_t segment_digest(uint64_t sequence, struct bytes record)
{
    return XXH3_64bits_withSeed(record.data, record.size, sequence);
}

static uint8_t *entry_put(uint8_t *out, const struct index_entry *entry, const struct index_entry *previous)
{
    const struct box *box = &entry->summary.box, *before = &previous->summary.box;
    const uint64_t numbers[ENTRY_NUMBERS] = {
        zigzag_encode((int64_t)(entry->id - previous->id)),
        zigzag_encode((int64_t)(box->first_series - before->first_series)),
        box->last_series - box->first_series,
        zigzag_encode((int64_t)time_offset(before->first_time, box->first_time)),
        time_offset(box->first_time, box->last_time),
        entry->summary.rows,
        entry->summary.bytes,
        entry->summary.vectors,
        (uint64_t)entry->summary.mixed_vectors << 1 | entry->overlapping,
        (uint64_t)entry->summary.version << 1 | entry->summary.has_remainders,
        entry->summary.metrics.first,
        (uint32_t)(entry->summary.metrics.last + 1), /* which makes the range of all metrics short */
        zigzag_encode(entry->summary.values.least),
        zigzag_encode((int64_t)entry->summary.values.most - entry->summary.values.least),
    };

    for (int i = 0; i < ENTRY_NUMBERS; i++)
        out = varint_put(out, numbers[i]);
    memcpy(out, &entry->summary.checksum, CHUNK_CHECKSUM_BYTES);
    return out + CHUNK_CHECKSUM_BYTES;
}

/* Stores the bytes up to `end`, and frees them. */
static tsdb_status record_store(struct transaction *transaction, struct manifest *manifest, uint64_t sequence,
                                uint8_t *start, const uint8_t *end)
{
    struct bytes record = {start, (size_t)(end - start)};
    tsdb_status status = from_store(store_put(transaction, TABLE_SEGMENTS, sequence, record));

    manifest->segments++;
    manifest->segments_digest += segment_digest(sequence, record);
    free(start);
    return status;
}

tsdb_status segment_store(struct transaction *transaction, struct manifest *manifest, struct segment_header header,
                          const entry_list *entries)
{
    const struct index_entry none = {0};
    uint8_t *start = array_new(entries->count + 1, ENTRY_NUMBERS * VARINT_MAX_BYTES + CHUNK_CHECKSUM_BYTES);

    if (!start)
        return FAIL_NO_MEMORY();
    uint8_t *out = varint_put(start, header.compact ? RECORD_COMPACT_POINTS : RECORD_POINTS);
    out = varint_put(out, header.last_sequence - header.first_sequence);
    out = varint_put(out, header.applied - header.last_sequence);
    out = varint_put(out, entries->count);
    for (size_t i = 0; i < entries->count; i++)
        out = entry_put(out, &entries->items[i], i ? &entries->items[i - 1] : &none);
    return record_store(transaction, manifest, header.last_sequence, start, out);
}

tsdb_status tombstone_store(struct transaction *transaction, struct manifest *manifest,
                            const struct tombstone *tombstone)
{
    uint8_t *start = malloc(1 + tombstone_max_bytes(tombstone));

    if (!start)
        return FAIL_NO_MEMORY();
    memcpy(manifest->deletable, manifest->names, sizeof manifest->names);
    return record_store(transaction, manifest, manifest->next_sequence++, start,
                        tombstone_put(varint_put(start, RECORD_TOMBSTONE), tombstone));
}

tsdb_status segment_remove(struct transaction *transaction, struct manifest *manifest, const struct segment *segment)
{
    tsdb_status status = series_index_remove(transaction, segment);

    if (status != TSDB_OK)
        return status;
    manifest->sweep_due += segment->tombstone != NULL;
    manifest->segments--;
    manifest->segments_digest -= segment->digest;
    return from_store_required(store_delete(transaction, TABLE_SEGMENTS, segment->last_sequence), "segment",
                               segment->last_sequence);
}

tsdb_status segment_is_stored(struct transaction *transaction, const struct segment *segment, bool *stored)
{
    uint64_t sequence = segment->last_sequence, stamp = 0;
    store_status found = store_stamp_from(transaction, TABLE_SEGMENTS, &sequence, &stamp);

    *stored = found == STORE_OK && sequence == segment->last_sequence && stamp == segment->stamp;
    return found == STORE_NOT_FOUND ? TSDB_OK : from_store(found);
}

static void entry_details_take(struct varint_reader *reader, struct chunk_summary *summary)
{
    uint64_t version = varint_get(reader, 2 * UINT8_MAX + 1);

    summary->version = (uint8_t)(version >> 1);
    summary->has_remainders = version & 1;
    summary->metrics.first = (uint32_t)varint_get(reader, UINT32_MAX);
    summary->metrics.last = (uint32_t)varint_get(reader, UINT32_MAX) - 1;
    summary->values.least = (int32_t)zigzag_decode(varint_get(reader, UINT32_MAX));
    int64_t most = summary->values.least + zigzag_decode(varint_get(reader, 2 * (uint64_t)UINT32_MAX));
    summary->values.most = (int32_t)most;
    reader->invalid |= summary->metrics.first > summary->metrics.last || most != summary->values.most;
}

/* Reads an entry, whose fields are stored as differences from the previous one, over that previous one. */
static void entry_take(struct varint_reader *reader, bool has_details, struct index_entry *entry)
{
    struct chunk_summary *summary = &entry->summary;
    struct box *box = &summary->box;

    entry->id += (uint64_t)zigzag_decode(varint_get(reader, UINT64_MAX));
    box->first_series += (uint64_t)zigzag_decode(varint_get(reader, UINT64_MAX));
    box->last_series = box->first_series + varint_get(reader, UINT64_MAX - box->first_series);
    box->first_time = time_at_offset(box->first_time, (uint64_t)zigzag_decode(varint_get(reader, UINT64_MAX)));
    box->last_time = time_at_offset(box->first_time, varint_get(reader, time_offset(box->first_time, INT64_MAX)));
    summary->rows = (uint32_t)varint_get(reader, (uint64_t)CHUNK_MAX_VECTORS * VECTOR_ROWS);
    summary->bytes = (uint16_t)varint_get(reader, CHUNK_MAX_BYTES);
    summary->vectors = (uint16_t)varint_get(reader, CHUNK_MAX_VECTORS);
    uint64_t mixed = varint_get(reader, 2U * summary->vectors + 1);
    summary->mixed_vectors = (uint16_t)(mixed >> 1);
    entry->overlapping = mixed & 1;
    summary->version = 1;
    summary->metrics = box_metrics(box);
    summary->values = rough_bounds_unknown();
    if (has_details)
        entry_details_take(reader, summary);

    reader->invalid |= reader->end - reader->at < CHUNK_CHECKSUM_BYTES || summary->vectors == 0;
    if (!reader->invalid) {
        memcpy(&summary->checksum, reader->at, CHUNK_CHECKSUM_BYTES);
        reader->at += CHUNK_CHECKSUM_BYTES;
    }
}

static tsdb_status tree_build(struct segment *segment)
{
    for (uint32_t below = segment->count, level = 0; level == 0 || below > 1; level = ++segment->levels) {
        uint32_t count = ((below - 1) >> FAN_OUT_BITS) + 1;
        struct box *boxes = segment->level_boxes[level] = calloc(count, sizeof *boxes);
        if (!boxes)
            return FAIL_NO_MEMORY();
        for (uint32_t i = 0; i < below; i++) {
            struct box child = level ? segment->level_boxes[level - 1][i] : segment->entries[i].summary.box;
            boxes[i >> FAN_OUT_BITS] = i & low_mask(FAN_OUT_BITS) ? box_union(boxes[i >> FAN_OUT_BITS], child) : child;
        }
        segment->box = boxes[0];
        below = count;
    }
    return TSDB_OK;
}

static tsdb_status entries_parse(struct segment *segment, bool has_details, struct varint_reader *reader)
{
    struct index_entry entry = {0};

    segment->first_sequence -= varint_get(reader, segment->last_sequence);
    segment->applied += varint_get(reader, UINT64_MAX - segment->last_sequence);
    segment->count =
        (uint32_t)varint_get(reader, (uint64_t)MIN((reader->end - reader->at) / CHUNK_CHECKSUM_BYTES, INT32_MAX));
    segment->entries = array_new(segment->count, sizeof *segment->entries);
    if (!segment->entries)
        return FAIL_NO_MEMORY();
    for (uint32_t i = 0; i < segment->count; i++) {
        entry_take(reader, has_details, &entry);
        segment->entries[i] = entry;
        segment->values = i ? rough_bounds_union(segment->values, entry.summary.values) : entry.summary.values;
        segment->common_metrics.first = MAX(segment->common_metrics.first, entry.summary.metrics.first);
        segment->common_metrics.last = MIN(i ? segment->common_metrics.last : UINT32_MAX, entry.summary.metrics.last);
        segment->has_remainders |= entry.summary.has_remainders;
        segment->chunk_bytes += entry.summary.bytes;
        segment->vectors += entry.summary.vectors;
        segment->mixed_vectors += entry.summary.mixed_vectors;
        segment->rows += entry.summary.rows;
        segment->loose_rows += entry_is_dense(segment, &entry, false) ? 0 : entry.summary.rows;
        segment->overlapping_chunks += entry.overlapping;
    }
    segment->stored_bytes += segment->chunk_bytes;
    reader->invalid |= segment->count == 0;
    return reader->invalid ? TSDB_OK : tree_build(segment);
}

static tsdb_status record_parse(struct segment *segment, struct bytes record)
{
    struct varint_reader reader = {record.data, record.data + record.size, false};
    uint64_t kind = varint_get(&reader, RECORD_COMPACT_POINTS);
    tsdb_status status = TSDB_OK;

    segment->compact = kind == RECORD_COMPACT_POINTS;
    if (kind != RECORD_TOMBSTONE)
        status = entries_parse(segment, kind >= RECORD_POINTS, &reader);
    else if (!(segment->tombstone = tombstone_take(&reader)))
        status = FAIL_NO_MEMORY();
    else if (!reader.invalid)
        segment->box = tombstone_box(segment->tombstone);
    if (status == TSDB_OK && (reader.invalid || reader.at != reader.end))
        return FAIL_DAMAGED("the index of segment %llu is impossible", (unsigned long long)segment->last_sequence);
    return status;
}

/* Hands a new segment to the caller, or releases it if the status is a failure. */
static tsdb_status segment_deliver(tsdb_status status, struct segment **segment)
{
    atomic_init(&(*segment)->users, 1);
    if (status != TSDB_OK) {
        segment_release(*segment);
        *segment = NULL;
    }
    return status;
}

tsdb_status segment_parse(uint64_t sequence, struct bytes record, struct segment **segment)
{
    *segment = calloc(1, sizeof **segment);
    if (!*segment)
        return FAIL_NO_MEMORY();
    (*segment)->first_sequence = (*segment)->last_sequence = (*segment)->applied = sequence;
    (*segment)->digest = segment_digest(sequence, record);
    (*segment)->stored_bytes = record.size + sizeof(uint64_t); /* with the store's checksum */
    return segment_deliver(record_parse(*segment, record), segment);
}

tsdb_status segment_of_entries(const entry_list *entries, struct segment **segment)
{
    *segment = calloc(1, sizeof **segment);
    if (!*segment)
        return FAIL_NO_MEMORY();
    (*segment)->count = (uint32_t)entries->count;
    (*segment)->entries = array_new(entries->count, sizeof *entries->items);
    if ((*segment)->entries)
        memcpy((*segment)->entries, entries->items, entries->count * sizeof *entries->items);
    return segment_deliver((*segment)->entries ? tree_build(*segment) : FAIL_NO_MEMORY(), segment);
}

void segment_release(struct segment *segment)
{
    if (atomic_fetch_sub(&segment->users, 1) > 1)
        return;
    for (int level = 0; level < SEGMENT_LEVELS; level++)
        free(segment->level_boxes[level]);
    for (uint32_t i = 0; segment->deletion_vectors && i < segment->count; i++)
        free(segment->deletion_vectors[i].runs);
    free(segment->deletion_vectors);
    free(segment->tombstone);
    free(segment->entries);
    free(segment);
}

uint32_t segment_next_in(const struct segment *segment, const struct box *box, uint32_t from)
{
    uint64_t at = from;

    while (at < segment->count && !box_intersects(&segment->entries[at].summary.box, box)) {
        /* Step over the largest subtree around this entry that the box misses. */
        uint32_t missed = 0;
        while (missed < segment->levels &&
               !box_intersects(&segment->level_boxes[missed][at >> FAN_OUT_BITS * (missed + 1)], box))
            missed++;
        at = (at | low_mask(FAN_OUT_BITS * missed)) + 1;
    }
    return (uint32_t)MIN(at, segment->count);
}
