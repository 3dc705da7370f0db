/* The inverted index of names: sorted terms, each with its postings, which are the ids that have it. A term is a name,
 * or a label with its value.
 *
 * The ids are cut into ranges that are indexed apart, so a new name rewrites only the short ranges at the end. A
 * range's terms lie in numbered postings blocks, which frees them from LMDB's limit on the size of keys. */
#ifndef ENGINE_INDEX_INVERTED_INDEX_H
#define ENGINE_INDEX_INVERTED_INDEX_H

#include "codec_gpu/format/varint.h"
#include "engine/index/id_bitmap.h"
#include "engine/index/name_view.h"

/* The longest range. It bounds the work that one new name can cause, at some tens of milliseconds. */
#define ID_RANGE_MAX_NAMES 65536U

/* A label's term is this byte, the label, this byte again and the value. UTF-8 never has it, so such terms sort after
 * all names, and a prefix with it added sorts after all the names or values that start with the prefix. */
#define TERM_MARK '\xff'

struct id_range {
    uint32_t first, count;
};

/* The range that starts at `first` when there are `total` names. Its count is 0 at the end. */
struct id_range id_range_at(uint32_t first, uint32_t total);

/* The range that has an id, which must be below the total. */
struct id_range id_range_of(uint32_t id, uint32_t total);

static inline struct id_range id_range_after(struct id_range range, uint32_t total)
{
    return id_range_at(range.first + range.count, total);
}

/* The start of a range's record 0, which goes on with the ids that have no name. Its blocks are the records from 1. */
struct id_range_counts {
    uint32_t ids, blocks;
};

struct id_range_header {
    struct id_range_counts counts;
    uint32_t stored; /* the ids that have a name */

    /* For id_range_next_run. */
    struct varint_reader gaps;
    uint32_t next;
};

uint64_t id_range_key(tsdb_kind kind, struct id_range range, uint32_t record);
tsdb_status id_range_header_read(struct name_view *view, struct id_range range, struct id_range_header *header);

/* Gives the range's next run of ids that have names, as offsets into the range, or returns false. A run may be empty.
 */
bool id_range_next_run(struct id_range_header *header, struct id_range *run);

/* These add the ids that have names to a set: those of one range, and all. */
tsdb_status id_range_add_stored(struct name_view *view, struct id_range range, struct id_bitmap *ids);
tsdb_status stored_ids_add(struct name_view *view, struct id_bitmap *ids);

/* Lists them all in rising order, in an array that the caller frees after a failure too. */
tsdb_status stored_ids_list(struct name_view *view, uint32_t **ids);

/* The start of a term, or all of one. */
struct term {
    size_t length;
    char text[TSDB_NAME_MAX + 2]; /* terminated, and with room for one TERM_MARK more */
};

/* The bytes of a label's term before the value; 0 for NULL. */
static inline size_t term_lead(const char *label)
{
    return label ? strlen(label) + 2 : 0;
}

/* With a NULL label the term is a name. False if it is longer than any that can be stored. */
bool term_make(const char *label, const char *value, struct term *term);

/* An iterator over the terms of one range. */
struct term_walk {
    struct name_view *view;
    struct id_range range;
    uint32_t block, blocks;
    bool ended;
    struct varint_reader rest; /* of the block */
    struct bytes ids;          /* of the term, still coded */
    struct term term;
};

/* Prepares a walk, which needs a seek before it is read. It holds nothing that needs freeing. */
tsdb_status term_walk_open(struct name_view *view, struct id_range range, struct term_walk *walk);

/* Moves to the first term that is not below `target`. Rising targets are found soonest. */
tsdb_status term_walk_seek(struct term_walk *walk, const struct term *target);
tsdb_status term_walk_next(struct term_walk *walk);

/* Moves past the names or values that start with `prefix`, which is changed only during the call. */
tsdb_status term_walk_skip(struct term_walk *walk, struct term *prefix);

/* Whether the walk is at a name or value that starts with `prefix`. */
bool term_walk_within(const struct term_walk *walk, const struct term *prefix);

/* Yields the ids of a walk's term in rising order, as offsets into the range. */
struct id_reader {
    struct varint_reader bytes;
    uint32_t least, count;
};

static inline struct id_reader id_reader_start(const struct term_walk *walk)
{
    return (struct id_reader){{walk->ids.data, walk->ids.data + walk->ids.size, false}, 0, walk->range.count};
}

static inline bool id_reader_next(struct id_reader *reader, uint32_t *offset)
{
    if (reader->bytes.at == reader->bytes.end)
        return false;
    *offset = reader->least + (uint32_t)varint_get(&reader->bytes, ID_RANGE_MAX_NAMES);
    reader->least = *offset + 1;
    reader->bytes.invalid |= *offset >= reader->count;
    return !reader->bytes.invalid;
}

tsdb_status inverted_index_damaged(const struct name_view *view);

static inline tsdb_status id_reader_finish(const struct id_reader *reader, const struct term_walk *walk)
{
    return reader->bytes.invalid ? inverted_index_damaged(walk->view) : TSDB_OK;
}

/* Gives the one id of the name that a walk is at. */
tsdb_status term_walk_id(const struct term_walk *walk, uint32_t *id);

#endif
