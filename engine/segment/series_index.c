/* Writes and reads series indexes. docs/format.md specifies the records. */
#include "engine/segment/series_index.h"

#include "codec_gpu/format/series.h"
#include "engine/util/order.h"

#include <xxhash.h>

/* The directories of fewer chunks are read in a fraction of a millisecond. */
#define LEAST_CHUNKS 16
#define RECORD_BITS 20
#define SEQUENCE_BITS (63 - RECORD_BITS)
/* One page of LMDB, less its header and the record's checksum. */
#define BLOCK_BYTES 4072
#define RUN_NUMBERS 5

static bool may_have_index(const struct segment *segment)
{
    return segment->count >= LEAST_CHUNKS && segment->last_sequence >> SEQUENCE_BITS == 0;
}

bool series_index_is_worthwhile(const struct segment *segment)
{
    return may_have_index(segment) && segment->loose_rows <= segment->rows / 2;
}

static uint64_t record_key(uint64_t sequence, uint32_t number)
{
    return SERIES_INDEX_KEYS | sequence << RECORD_BITS | number;
}

static tsdb_status index_damaged(uint64_t sequence)
{
    return FAIL_DAMAGED("the series index of segment %llu is impossible", (unsigned long long)sequence);
}

/* ---- Reading ----------------------------------------------------------------------------------------------------- */

/* An old snapshot may find the index of the segment that has replaced its own, which the digest tells apart. */
tsdb_status series_index_open(struct transaction *transaction, const struct segment *segment,
                              struct series_index *index)
{
    struct bytes header = {NULL, 0};
    store_status found = may_have_index(segment)
                             ? store_get(transaction, TABLE_NAMES, record_key(segment->last_sequence, 0), &header)
                             : STORE_NOT_FOUND;

    *index = (struct series_index){.transaction = transaction, .sequence = segment->last_sequence};
    if (found != STORE_OK)
        return found == STORE_NOT_FOUND ? TSDB_OK : from_store(found);
    index->tags = (struct varint_reader){header.data, header.data + header.size, false};
    uint64_t digest = varint_get(&index->tags, UINT64_MAX);
    index->series_digest = varint_get(&index->tags, UINT64_MAX);
    uint32_t blocks = (uint32_t)varint_get(&index->tags, low_mask(RECORD_BITS));
    uint64_t bytes = varint_get(&index->tags, (uint64_t)blocks * BLOCK_BYTES);
    if (index->tags.invalid || blocks == 0)
        return index_damaged(index->sequence);
    index->blocks = digest == segment->digest ? blocks : 0;
    index->bytes = digest == segment->digest ? bytes : 0;
    return TSDB_OK;
}

static tsdb_status block_visit(const struct series_index *index, uint32_t number, uint32_t first_tag, uint32_t last_tag,
                               series_visitor visit, void *context)
{
    struct bytes block = {NULL, 0};
    uint64_t key = record_key(index->sequence, number), tag = first_tag, metric = 0;
    tsdb_status status =
        from_store_required(store_get(index->transaction, TABLE_NAMES, key, &block), "series index record", key);
    struct box box = {0};

    if (status != TSDB_OK)
        return status;
    struct varint_reader reader = {block.data, block.data + block.size, false};
    while (status == TSDB_OK && reader.at < reader.end) {
        uint64_t increase = varint_get(&reader, last_tag - tag);
        tag += increase;
        metric = (increase ? 0 : metric) + varint_get(&reader, INT32_MAX);
        uint64_t end = metric + varint_get(&reader, UINT16_MAX) + 1;
        box.first_time = time_at_offset(box.first_time, (uint64_t)zigzag_decode(varint_get(&reader, UINT64_MAX)));
        box.last_time = time_at_offset(box.last_time, (uint64_t)zigzag_decode(varint_get(&reader, UINT64_MAX)));
        if (reader.invalid || end > PROVISIONAL_ID || box.last_time < box.first_time)
            return index_damaged(index->sequence);
        for (; status == TSDB_OK && metric < end; metric++) {
            box.first_series = box.last_series = series_key((uint32_t)tag, (uint32_t)metric);
            status = visit(context, &box);
        }
    }
    return status;
}

tsdb_status series_index_visit(const struct series_index *index, tags_filter is_wanted, series_visitor visit,
                               void *context)
{
    struct varint_reader tags = index->tags;
    tsdb_status status = TSDB_OK;

    for (uint32_t block = 1, last = 0; status == TSDB_OK && block <= index->blocks; block++) {
        uint32_t first = last + (uint32_t)varint_get(&tags, INT32_MAX - last);
        last = first + (uint32_t)varint_get(&tags, INT32_MAX - first);
        if (tags.invalid)
            return index_damaged(index->sequence);
        if (!is_wanted || is_wanted(context, first, last))
            status = block_visit(index, block, first, last, visit, context);
    }
    return status;
}

/* ---- Writing ----------------------------------------------------------------------------------------------------- */

/* It reads no record, so that a damaged index goes with its segment too. */
tsdb_status series_index_remove(struct transaction *transaction, const struct segment *segment)
{
    store_status status = may_have_index(segment) ? STORE_OK : STORE_NOT_FOUND;

    for (uint64_t key = record_key(segment->last_sequence, 0), stamp; status == STORE_OK; key++) {
        status = store_stamp_from(transaction, TABLE_NAMES, &key, &stamp);
        if (status == STORE_OK && key > record_key(segment->last_sequence, low_mask(RECORD_BITS)))
            break;
        if (status == STORE_OK)
            status = store_delete(transaction, TABLE_NAMES, key);
    }
    return status == STORE_NOT_FOUND ? TSDB_OK : from_store(status);
}

static tsdb_status box_add(void *context, const struct box *box)
{
    struct series_list *list = context;
    uint32_t number;

    if (integer_table_find(&list->numbers, box->first_series, &number)) {
        list->boxes.items[number] = box_union(list->boxes.items[number], *box);
        return TSDB_OK;
    }
    return integer_table_add(&list->numbers, box->first_series) ? LIST_PUSH(&list->boxes, *box) : FAIL_NO_MEMORY();
}

tsdb_status series_list_add(struct series_list *list, struct transaction *transaction, const struct index_entry *entry,
                            int64_t *work)
{
    const uint8_t *chunk = NULL;
    tsdb_status status = entry_fetch(transaction, entry, &chunk);

    if (status == TSDB_OK &&
        (entry->summary.bytes < CHUNK_CHECKSUM_BYTES || memcmp(chunk + entry->summary.bytes - CHUNK_CHECKSUM_BYTES,
                                                               &entry->summary.checksum, CHUNK_CHECKSUM_BYTES) != 0))
        return FAIL_DAMAGED("chunk %llu is not the one that its segment lists", (unsigned long long)entry->id);
    return status == TSDB_OK
               ? chunk_series_visit(entry->id, (struct bytes){chunk, entry->summary.bytes}, box_add, list, work)
               : status;
}

void series_list_sort(struct series_list *list)
{
    size_t sorted = 1;

    integer_table_free(&list->numbers);
    /* Unless the chunks are in several bands of metrics, the series mostly come in order. */
    while (sorted < list->boxes.count &&
           list->boxes.items[sorted - 1].first_series < list->boxes.items[sorted].first_series)
        sorted++;
    if (sorted < list->boxes.count)
        qsort(list->boxes.items, list->boxes.count, sizeof *list->boxes.items, words_compare);
}

uint64_t series_list_digest(const struct series_list *list)
{
    uint64_t digest = 0;

    for (size_t i = 0; i < list->boxes.count; i++)
        digest = XXH3_64bits_withSeed(&list->boxes.items[i].first_series, sizeof(uint64_t), digest);
    return digest;
}

void series_list_free(struct series_list *list)
{
    integer_table_free(&list->numbers);
    free(list->boxes.items);
    *list = (struct series_list){0};
}

/* Fills a block with runs of a tag's consecutive metrics that have the same times, and moves `*next` past them. */
static size_t block_fill(uint8_t *block, const struct box **next, const struct box *end)
{
    uint64_t after = series_key(series_tag((*next)->first_series), 0);
    struct box before = {0};
    uint8_t *out = block;

    while (*next < end && out + (size_t)RUN_NUMBERS * VARINT_MAX_BYTES <= block + BLOCK_BYTES) {
        const struct box *run = (*next)++;
        while (*next < end && *next - run <= UINT16_MAX && (*next)->first_series == (*next)[-1].first_series + 1 &&
               (*next)->first_time == run->first_time && (*next)->last_time == run->last_time)
            ++*next;
        uint32_t increase = series_tag(run->first_series) - series_tag(after);
        out = varint_put(out, increase);
        out = varint_put(out, series_metric(run->first_series) - (increase ? 0 : series_metric(after)));
        out = varint_put(out, (uint64_t)(*next - run - 1));
        out = varint_put(out, zigzag_encode((int64_t)time_offset(before.first_time, run->first_time)));
        out = varint_put(out, zigzag_encode((int64_t)time_offset(before.last_time, run->last_time)));
        before = *run;
        after = (*next)[-1].first_series + 1;
    }
    return (size_t)(out - block);
}

tsdb_status series_index_store(struct transaction *transaction, const struct segment *segment,
                               const struct series_list *list)
{
    enum { HEAD_BYTES = 4 * VARINT_MAX_BYTES, RUNS_PER_BLOCK = BLOCK_BYTES / (RUN_NUMBERS * VARINT_MAX_BYTES) };
    const struct box *next = list->boxes.items, *end = next + list->boxes.count;
    uint8_t *header = malloc(HEAD_BYTES + (list->boxes.count / RUNS_PER_BLOCK + 1) * 2 * VARINT_MAX_BYTES);
    uint8_t block[BLOCK_BYTES];
    uint64_t bytes = 0;
    uint32_t blocks = 0;
    store_status status = STORE_OK;

    if (!header)
        return FAIL_NO_MEMORY();
    uint8_t *tags = header + HEAD_BYTES, *out = tags;
    for (uint32_t last = 0; status == STORE_OK && next < end && blocks < low_mask(RECORD_BITS);) {
        uint32_t first = series_tag(next->first_series);
        struct bytes filled = {block, block_fill(block, &next, end)};
        out = varint_put(varint_put(out, first - last), series_tag(next[-1].first_series) - first);
        last = series_tag(next[-1].first_series);
        bytes += filled.size;
        status = store_put(transaction, TABLE_NAMES, record_key(segment->last_sequence, ++blocks), filled);
    }
    uint8_t *head_end = varint_put(varint_put(header, segment->digest), series_list_digest(list));
    head_end = varint_put(varint_put(head_end, blocks), bytes);
    memmove(head_end, tags, (size_t)(out - tags));
    if (status == STORE_OK && next == end)
        status = store_put(transaction, TABLE_NAMES, record_key(segment->last_sequence, 0),
                           (struct bytes){header, (size_t)(head_end - header) + (size_t)(out - tags)});
    free(header);
    return next == end || status != STORE_OK ? from_store(status)
                                             : FAIL(TSDB_INVALID, "a segment has too many series to index");
}
