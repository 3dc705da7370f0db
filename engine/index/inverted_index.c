/* Cuts the ids into the inverted index's ranges, and reads the terms of a range. */
#include "engine/index/inverted_index.h"

#include <string.h>

#include "engine/core/arguments.h"

/* The last range has fewer names than this. Every new name rewrites it, in less time than the commit takes to sync. */
#define ID_RANGE_LEAST_NAMES 64U
/* Each length of range is this many times the next shorter one. A name is then rewritten five times, and a search meets
 * at most 16 short ranges. */
#define ID_RANGE_RATIO 4

struct id_range id_range_at(uint32_t first, uint32_t total)
{
    for (uint32_t count = ID_RANGE_MAX_NAMES; count >= ID_RANGE_LEAST_NAMES; count /= ID_RANGE_RATIO) {
        if (count <= total - first)
            return (struct id_range){first, count};
    }
    return (struct id_range){first, total - first};
}

struct id_range id_range_of(uint32_t id, uint32_t total)
{
    struct id_range range = id_range_at(id - id % ID_RANGE_MAX_NAMES, total);

    while (range.first + range.count <= id)
        range = id_range_after(range, total);
    return range;
}

uint64_t id_range_key(tsdb_kind kind, struct id_range range, uint32_t record)
{
    return (uint64_t)kind << 63 | (uint64_t)range.first << 32 | record;
}

tsdb_status inverted_index_damaged(const struct name_view *view)
{
    return FAIL_DAMAGED("its index of %ss is malformed", kind_word(view->kind));
}

static tsdb_status record_read(struct name_view *view, struct id_range range, uint32_t number, struct bytes *record)
{
    uint64_t key = id_range_key(view->kind, range, number);
    return from_store_required(store_get(view->transaction, TABLE_NAME_INDEX, key, record), "name index record", key);
}

bool id_range_next_run(struct id_range_header *header, struct id_range *run)
{
    uint32_t left = header->counts.ids - header->next;

    *run = (struct id_range){header->next, left};
    if (header->gaps.at == header->gaps.end) {
        header->next += left;
        return left > 0;
    }
    run->count = (uint32_t)varint_get(&header->gaps, left);
    header->next += run->count + (uint32_t)varint_get(&header->gaps, left - run->count);
    return !header->gaps.invalid;
}

tsdb_status id_range_header_read(struct name_view *view, struct id_range range, struct id_range_header *header)
{
    struct bytes record;
    struct id_range run;
    tsdb_status status = record_read(view, range, 0, &record);

    *header = (struct id_range_header){0};
    if (status != TSDB_OK || record.size < sizeof header->counts)
        return status == TSDB_OK ? inverted_index_damaged(view) : status;
    memcpy(&header->counts, record.data, sizeof header->counts);
    header->gaps = (struct varint_reader){record.data + sizeof header->counts, record.data + record.size, false};

    struct id_range_header trial = *header;
    while (id_range_next_run(&trial, &run))
        header->stored += run.count;
    if (!trial.gaps.invalid && header->counts.ids == range.count && header->counts.blocks <= INT32_MAX &&
        (header->counts.blocks == 0) == (header->stored == 0))
        return TSDB_OK;
    *header = (struct id_range_header){0};
    return inverted_index_damaged(view);
}

tsdb_status id_range_add_stored(struct name_view *view, struct id_range range, struct id_bitmap *ids)
{
    struct id_range_header header;
    tsdb_status status = id_range_header_read(view, range, &header);

    for (struct id_range run; status == TSDB_OK && id_range_next_run(&header, &run);)
        status = id_bitmap_add(ids, range.first + run.first, run.count);
    return status;
}

tsdb_status stored_ids_add(struct name_view *view, struct id_bitmap *ids)
{
    tsdb_status status = TSDB_OK;

    for (struct id_range range = id_range_at(0, view->count); status == TSDB_OK && range.count > 0;
         range = id_range_after(range, view->count))
        status = id_range_add_stored(view, range, ids);
    return status;
}

tsdb_status stored_ids_list(struct name_view *view, uint32_t **ids)
{
    uint32_t *next = *ids = array_new(name_view_stored(view), sizeof **ids), left = name_view_stored(view);

    if (!next)
        return FAIL_NO_MEMORY();
    for (struct id_range range = id_range_at(0, view->count); range.count > 0;
         range = id_range_after(range, view->count)) {
        struct id_range_header header;
        tsdb_status status = id_range_header_read(view, range, &header);
        if (status != TSDB_OK || header.stored > left)
            return status == TSDB_OK ? inverted_index_damaged(view) : status;
        left -= header.stored;
        for (struct id_range run; id_range_next_run(&header, &run);) {
            for (uint32_t i = 0; i < run.count; i++)
                *next++ = range.first + run.first + i;
        }
    }
    return left == 0 ? TSDB_OK : inverted_index_damaged(view);
}

bool term_make(const char *label, const char *value, struct term *term)
{
    size_t lead = term_lead(label), length = strlen(value);

    if (lead + length > TSDB_NAME_MAX)
        return false;
    if (label) {
        term->text[0] = term->text[lead - 1] = TERM_MARK;
        memcpy(term->text + 1, label, lead - 2);
    }
    memcpy(term->text + lead, value, length + 1);
    term->length = lead + length;
    return true;
}

tsdb_status term_walk_open(struct name_view *view, struct id_range range, struct term_walk *walk)
{
    struct id_range_header header;
    tsdb_status status = id_range_header_read(view, range, &header);

    walk->view = view;
    walk->range = range;
    walk->block = 0;
    walk->blocks = header.counts.blocks;
    walk->ended = true;
    return status;
}

/* Reads a size, and that many bytes. */
static struct bytes sized_take(struct varint_reader *reader, size_t limit)
{
    size_t size = varint_get(reader, limit);

    if (size > (size_t)(reader->end - reader->at)) {
        reader->invalid = true;
        size = 0;
    }
    reader->at += size;
    return (struct bytes){reader->at - size, size};
}

static tsdb_status entry_read(struct term_walk *walk)
{
    size_t shared = varint_get(&walk->rest, walk->term.length);
    struct bytes own = sized_take(&walk->rest, TSDB_NAME_MAX - shared);

    walk->ids = sized_take(&walk->rest, UINT32_MAX);
    walk->view->reads++;
    memcpy(walk->term.text + shared, own.data, own.size);
    walk->term.length = shared + own.size;
    walk->term.text[walk->term.length] = '\0';
    return walk->rest.invalid || own.size == 0 || walk->ids.size == 0 ? inverted_index_damaged(walk->view) : TSDB_OK;
}

static tsdb_status block_enter(struct term_walk *walk, uint32_t block)
{
    struct bytes record;
    tsdb_status status = record_read(walk->view, walk->range, block, &record);

    walk->ended = status != TSDB_OK;
    if (status != TSDB_OK)
        return status;
    walk->block = block;
    walk->rest = (struct varint_reader){record.data, record.data + record.size, false};
    walk->term.length = 0;
    return entry_read(walk);
}

tsdb_status term_walk_next(struct term_walk *walk)
{
    if (walk->rest.at < walk->rest.end)
        return entry_read(walk);
    if (walk->block < walk->blocks)
        return block_enter(walk, walk->block + 1);
    walk->ended = true;
    return TSDB_OK;
}

/* Whether a block's first term is above the target. Leaves the walk where it is. */
static tsdb_status block_is_above(const struct term_walk *walk, uint32_t block, const struct term *target, bool *above)
{
    struct bytes record;
    tsdb_status status = record_read(walk->view, walk->range, block, &record);

    if (status != TSDB_OK)
        return status;
    struct varint_reader reader = {record.data, record.data + record.size, false};
    varint_get(&reader, 0);
    struct bytes first = sized_take(&reader, TSDB_NAME_MAX);
    int order = memcmp(first.data, target->text, MIN(first.size, target->length));

    walk->view->reads++;
    *above = order > 0 || (order == 0 && first.size > target->length);
    return reader.invalid ? inverted_index_damaged(walk->view) : TSDB_OK;
}

tsdb_status term_walk_seek(struct term_walk *walk, const struct term *target)
{
    bool onward = !walk->ended && strcmp(walk->term.text, target->text) <= 0;
    uint32_t low = onward ? walk->block : 1, high = walk->blocks;
    tsdb_status status = TSDB_OK;

    if (walk->blocks == 0)
        return TSDB_OK;
    /* A later target is often in the current block. The first term of the next block shows whether it is. */
    for (bool near = onward, above = false; status == TSDB_OK && low < high; near = false) {
        uint32_t middle = near ? low + 1 : high - (high - low) / 2;
        status = block_is_above(walk, middle, target, &above);
        if (above)
            high = middle - 1;
        else
            low = middle;
    }
    if (status == TSDB_OK && !(onward && low == walk->block))
        status = block_enter(walk, low);
    while (status == TSDB_OK && !walk->ended && strcmp(walk->term.text, target->text) < 0)
        status = term_walk_next(walk);
    return status;
}

tsdb_status term_walk_skip(struct term_walk *walk, struct term *prefix)
{
    prefix->text[prefix->length++] = TERM_MARK;
    prefix->text[prefix->length] = '\0';
    tsdb_status status = term_walk_seek(walk, prefix);
    prefix->text[--prefix->length] = '\0';
    return status;
}

bool term_walk_within(const struct term_walk *walk, const struct term *prefix)
{
    return !walk->ended && walk->term.length >= prefix->length && walk->term.text[prefix->length] != TERM_MARK &&
           memcmp(walk->term.text, prefix->text, prefix->length) == 0;
}

tsdb_status term_walk_id(const struct term_walk *walk, uint32_t *id)
{
    struct id_reader reader = id_reader_start(walk);
    uint32_t offset = 0;
    bool one = id_reader_next(&reader, &offset) && reader.bytes.at == reader.bytes.end;

    *id = walk->range.first + offset;
    return one ? TSDB_OK : inverted_index_damaged(walk->view);
}
