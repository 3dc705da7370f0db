/* Finds the dead rows of a few neighbouring chunks, the targets, by comparing them with the later chunks and tombstones
 * whose boxes meet theirs. */
#ifndef ENGINE_SEGMENT_DEAD_ROW_SEARCH_H
#define ENGINE_SEGMENT_DEAD_ROW_SEARCH_H

#include "engine/segment/replacements.h"
#include "engine/segment/segment.h"

/* The targets in one search. Neighbours mostly meet the same later chunks, and share the cost of reading them. */
#define SEARCH_TARGETS ((size_t)16)

struct target {
    const struct index_entry *entry;
    struct deletion_vector *dead;
    bool touched, covered; /* by something, and wholly by a tombstone */
    const uint8_t *bytes;  /* if only the first holds */
};

struct later_record {
    const struct tombstone *tombstone; /* or else a chunk */
    const struct index_entry *entry;
    const uint8_t *bytes;
    bool is_compared; /* the rows that it is the first to make dead count as replacements */
};

struct search {
    struct target *targets;
    size_t count;
    struct box box;                          /* of the targets */
    LIST(struct later_record) later_records; /* oldest first */
    bool only_compares;                      /* the deletion vectors are left as they are */
    struct replacements found;
};

/* Adds the rows that it finds to the targets' deletion vectors. */
tsdb_status dead_rows_search(struct search *search);

#endif
