/* Writes the inverted index of a range of ids from its names, and deletes the shorter ranges that it replaces. */
#include "engine/index/index_writer.h"

#include <string.h>

#include "codec_gpu/runtime/memory.h"
#include "engine/index/labels.h"
#include "engine/util/string_table.h"
#include "engine/util/text_sort.h"

/* LMDB gives a large value whole pages, of which its header and the record's checksum take these bytes. */
#define PAGE_BYTES 4096
#define PAGE_OVERHEAD_BYTES 24
/* The most bytes in the varint of an id's offset into its range. */
#define ID_MAX_BYTES 3

/* A posting says that a name has a term. */
struct posting {
    uint32_t term, offset;
};

struct range_writer {
    struct name_view *view;
    struct id_range range;
    const struct id_bitmap *stored;
    uint32_t names;

    struct text_pool pool;
    /* The names in the order of their ids, and then the labels' terms in the order of their numbers. Each part is
     * sorted later. */
    LIST(struct numbered_text) sorted;
    struct string_table label_terms;
    LIST(struct posting) postings;
    uint32_t *offsets, *starts; /* the postings grouped by term, and where each term's start */

    LIST(uint8_t) block;
    size_t block_limit;
    uint32_t blocks;
    const char *previous; /* the block's last term */

    struct labels labels;
    struct term term;
    uint8_t ids[ID_RANGE_MAX_NAMES * ID_MAX_BYTES];
};

/* ---- Gathering terms --------------------------------------------------------------------------------------------- */

/* A plain tag gets no term for its one label, as its name serves for that. */
static tsdb_status labels_gather(struct range_writer *writer, struct bytes tag, uint32_t offset)
{
    const char *label = writer->labels.texts;
    tsdb_status status = TSDB_OK;

    labels_parse(tag, &writer->labels);
    for (size_t i = 0; status == TSDB_OK && writer->labels.is_set && i < writer->labels.count; i++) {
        const char *value = label + strlen(label) + 1;
        struct posting posting = {0, offset};

        term_make(label, value, &writer->term);
        status = FAIL_UNLESS_ALLOCATED(
            string_table_add(&writer->label_terms, writer->term.text, writer->term.length, &posting.term));
        if (status == TSDB_OK)
            status = LIST_PUSH(&writer->postings, posting);
        label = value + strlen(value) + 1;
    }
    return status;
}

static tsdb_status names_gather(struct range_writer *writer)
{
    tsdb_status status = LIST_RESERVE(&writer->sorted, writer->range.count);

    for (uint32_t offset = 0; status == TSDB_OK && offset < writer->range.count; offset++) {
        struct bytes name;
        if (!id_bitmap_has(writer->stored, writer->range.first + offset))
            continue;
        writer->names++;
        status = name_view_read(writer->view, writer->range.first + offset, &name);
        if (status != TSDB_OK)
            return status;
        const char *copy = text_pool_copy(&writer->pool, name.data, name.size);
        if (!copy)
            return FAIL_NO_MEMORY();
        writer->sorted.items[writer->sorted.count++] = (struct numbered_text){.text = copy, .number = offset};
        if (writer->view->kind == TSDB_TAG)
            status = labels_gather(writer, name, offset);
    }
    return status;
}

/* Groups the postings by term, with a counting sort that keeps each term's offsets rising. */
static tsdb_status postings_group(struct range_writer *writer)
{
    size_t terms = writer->label_terms.count;

    writer->offsets = array_new(writer->postings.count, sizeof *writer->offsets);
    writer->starts = calloc(terms + 1, sizeof *writer->starts);
    if (!writer->offsets || !writer->starts || LIST_RESERVE(&writer->sorted, terms) != CODEC_OK)
        return FAIL_NO_MEMORY();

    for (size_t i = 0; i < writer->postings.count; i++)
        writer->starts[writer->postings.items[i].term]++;
    for (uint32_t term = 0; term < terms; term++) {
        writer->starts[term + 1] += writer->starts[term];
        writer->sorted.items[writer->sorted.count++] =
            (struct numbered_text){.text = writer->label_terms.strings[term], .number = term};
    }
    for (size_t i = writer->postings.count; i-- > 0;)
        writer->offsets[--writer->starts[writer->postings.items[i].term]] = writer->postings.items[i].offset;
    return TSDB_OK;
}

/* ---- Writing blocks ---------------------------------------------------------------------------------------------- */

static tsdb_status record_put(struct range_writer *writer, uint32_t number, const void *data, size_t size)
{
    uint64_t key = id_range_key(writer->view->kind, writer->range, number);
    return from_store(store_put(writer->view->transaction, TABLE_NAME_INDEX, key, (struct bytes){data, size}));
}

static tsdb_status block_flush(struct range_writer *writer)
{
    size_t size = writer->block.count;

    writer->block.count = 0;
    writer->previous = "";
    return record_put(writer, ++writer->blocks, writer->block.items, size);
}

/* Codes an entry after the block's last, and returns the size that the block has with it. */
static size_t entry_code(struct range_writer *writer, const char *term, size_t length, size_t id_bytes)
{
    size_t shared = 0;

    while (shared < length && term[shared] == writer->previous[shared])
        shared++;
    uint8_t *out = varint_put(writer->block.items + writer->block.count, shared);
    out = mempcpy(varint_put(out, length - shared), term + shared, length - shared);
    out = mempcpy(varint_put(out, id_bytes), writer->ids, id_bytes);
    return (size_t)(out - writer->block.items);
}

static tsdb_status entry_write(struct range_writer *writer, const char *term, const uint32_t *offsets, size_t count)
{
    uint8_t *ids_end = writer->ids;

    for (size_t i = 0; i < count; i++)
        ids_end = varint_put(ids_end, i > 0 ? offsets[i] - offsets[i - 1] - 1 : offsets[i]);

    size_t length = strlen(term), id_bytes = (size_t)(ids_end - writer->ids);
    tsdb_status status = LIST_RESERVE(&writer->block, length + id_bytes + (size_t)3 * VARINT_MAX_BYTES);
    if (status != TSDB_OK)
        return status;

    size_t size = entry_code(writer, term, length, id_bytes);
    if (writer->block.count > 0 && size > writer->block_limit) {
        status = block_flush(writer);
        size = entry_code(writer, term, length, id_bytes);
    }
    /* A block's first term is stored in full. A long one doubles the block's size, to leave room for the terms that
     * share its start. */
    if (writer->block.count == 0)
        writer->block_limit =
            ((size + length + PAGE_OVERHEAD_BYTES) / PAGE_BYTES + 1) * PAGE_BYTES - PAGE_OVERHEAD_BYTES;
    writer->block.count = size;
    writer->previous = term;
    return status;
}

/* After its counts, the header has pairs of varints: how many ids have names, and how many after those have none. */
static tsdb_status header_write(struct range_writer *writer)
{
    const struct id_range_counts counts = {writer->range.count, writer->blocks};
    const uint32_t end = writer->range.first + writer->range.count;
    uint8_t *out = mempcpy(writer->ids, &counts, sizeof counts);

    for (uint32_t id = writer->range.first; writer->names < counts.ids && id < end;) {
        uint32_t first = id;
        while (id < end && id_bitmap_has(writer->stored, id))
            id++;
        uint32_t gap = id;
        while (id < end && !id_bitmap_has(writer->stored, id))
            id++;
        if (id > gap)
            out = varint_put(varint_put(out, gap - first), id - gap);
    }
    return record_put(writer, 0, writer->ids, (size_t)(out - writer->ids));
}

static tsdb_status terms_write(struct range_writer *writer)
{
    struct numbered_text *sorted = writer->sorted.items;
    uint32_t names = writer->names;
    tsdb_status status = TSDB_OK;

    texts_sort(sorted, names);
    texts_sort(sorted + names, writer->sorted.count - names);
    for (size_t i = 0; status == TSDB_OK && i < names; i++)
        status = entry_write(writer, sorted[i].text, &sorted[i].number, 1);
    for (size_t i = names; status == TSDB_OK && i < writer->sorted.count; i++) {
        const uint32_t *start = &writer->starts[sorted[i].number];
        status = entry_write(writer, sorted[i].text, writer->offsets + start[0], start[1] - start[0]);
    }
    if (status == TSDB_OK && names > 0)
        status = block_flush(writer);
    return status == TSDB_OK ? header_write(writer) : status;
}

/* ---- Ranges ------------------------------------------------------------------------------------------------------ */

static tsdb_status id_range_write(struct name_view *view, struct id_range range, const struct id_bitmap *stored)
{
    struct range_writer *writer = malloc(sizeof *writer);

    if (!writer)
        return FAIL_NO_MEMORY();
    /* The buffers are not cleared, since a short range touches little of them. */
    memset(writer, 0, offsetof(struct range_writer, labels));
    writer->view = view;
    writer->range = range;
    writer->stored = stored;
    writer->previous = "";

    tsdb_status status = names_gather(writer);
    if (status == TSDB_OK)
        status = postings_group(writer);
    if (status == TSDB_OK)
        status = terms_write(writer);

    free(writer->block.items);
    free(writer->starts);
    free(writer->offsets);
    free(writer->postings.items);
    string_table_free(&writer->label_terms);
    free(writer->sorted.items);
    text_pool_free(&writer->pool);
    free(writer);
    return status;
}

static tsdb_status id_range_delete(struct name_view *view, struct id_range range)
{
    struct id_range_header header;
    tsdb_status status = id_range_header_read(view, range, &header);

    for (uint32_t number = 0; status == TSDB_OK && number <= header.counts.blocks; number++) {
        uint64_t key = id_range_key(view->kind, range, number);
        status = from_store_required(store_delete(view->transaction, TABLE_NAME_INDEX, key), "name index record", key);
    }
    return status;
}

tsdb_status inverted_index_rewrite(struct name_view *view, struct id_range range, const struct id_bitmap *stored)
{
    tsdb_status status = id_range_delete(view, range);

    return status == TSDB_OK ? id_range_write(view, range, stored) : status;
}

tsdb_status inverted_index_extend(struct name_view *view, uint32_t indexed, struct id_bitmap *stored)
{
    tsdb_status status = TSDB_OK;
    uint32_t kept = 0;

    while (kept < indexed && id_range_at(kept, indexed).count == id_range_at(kept, view->count).count)
        kept += id_range_at(kept, indexed).count;
    for (struct id_range range = id_range_at(kept, indexed); status == TSDB_OK && range.count > 0;
         range = id_range_after(range, indexed)) {
        status = id_range_add_stored(view, range, stored);
        if (status == TSDB_OK)
            status = id_range_delete(view, range);
    }
    for (struct id_range range = id_range_at(kept, view->count); status == TSDB_OK && range.count > 0;
         range = id_range_after(range, view->count))
        status = id_range_write(view, range, stored);
    return status;
}
