/* A segment's series index: each of its series, with the first and the last time of its rows.
 *
 * A chunk's directory says the same of that chunk, so only a segment of many long vectors gains by an index. Upkeep
 * adds it after the segment is stored, and it goes with the segment. Whoever finds none reads the directories. */
#ifndef ENGINE_SEGMENT_SERIES_INDEX_H
#define ENGINE_SEGMENT_SERIES_INDEX_H

#include "engine/segment/chunk_series.h"
#include "engine/util/integer_table.h"

/* The keys of TABLE_NAMES from this one on are those of series indexes. */
#define SERIES_INDEX_KEYS (UINT64_C(1) << 63)

bool series_index_is_worthwhile(const struct segment *segment);

/* An index as one transaction sees it. */
struct series_index {
    struct transaction *transaction;
    uint64_t sequence;
    uint64_t series_digest;    /* equal for segments that have the same series */
    uint64_t bytes;            /* of all its blocks */
    uint32_t blocks;           /* 0 if the segment has no index */
    struct varint_reader tags; /* of the blocks */
};

tsdb_status series_index_open(struct transaction *transaction, const struct segment *segment,
                              struct series_index *index);

/* Calls `visit` for the series, in rising order, of each block for whose tags `is_wanted` holds. NULL wants all. */
typedef bool (*tags_filter)(void *context, uint32_t first, uint32_t last);
tsdb_status series_index_visit(const struct series_index *index, tags_filter is_wanted, series_visitor visit,
                               void *context);

tsdb_status series_index_remove(struct transaction *transaction, const struct segment *segment);

/* The series of some chunks, with one box for each. Starts as all zeros. */
struct series_list {
    struct integer_table numbers;
    LIST(struct box) boxes;
};

/* Adds those of a chunk, as chunk_series_visit counts it. */
tsdb_status series_list_add(struct series_list *list, struct transaction *transaction, const struct index_entry *entry,
                            int64_t *work);

/* Sorts the boxes by series, after which no more can be added. */
void series_list_sort(struct series_list *list);

/* Of the series of a sorted list, and not of their times. */
uint64_t series_list_digest(const struct series_list *list);
void series_list_free(struct series_list *list);

/* Stores the sorted list of all of a segment's chunks as its index. */
tsdb_status series_index_store(struct transaction *transaction, const struct segment *segment,
                               const struct series_list *list);

#endif
