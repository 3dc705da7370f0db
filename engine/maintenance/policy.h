/* Picks the next merge. */
#ifndef ENGINE_MAINTENANCE_POLICY_H
#define ENGINE_MAINTENANCE_POLICY_H

#include "engine/maintenance/merge.h"

/* The segments to merge, as a range of places in a snapshot's set. It is empty if no merge is due. */
struct choice {
    size_t first, end; /* equal if there is nothing to do */
    enum keeping keeping;
};

/* Neither policy picks a segment before `first_sequence`, a merge of more than `most_rows`, or one that must wait. */

/* Picks neighbouring segments of similar size. */
struct choice policy_tier(const struct segment_set *set, uint64_t first_sequence, uint64_t most_rows);

/* Picks one segment that may have deleted rows. */
struct choice policy_clean(const struct segment_set *set, uint64_t first_sequence, uint64_t most_rows);

/* A row that a tombstone takes for its value may be all that keeps an older row dead, whose value it does not take. So
 * no merge may drop the first while the second is stored. This tells whether a merge of the segments from place `first`
 * up to `end` could, and must therefore wait for one of an earlier segment. */
bool merge_must_wait(const struct segment_set *set, size_t first, size_t end);

/* Whether the tombstone at a place may still delete a row of an earlier segment. */
bool tombstone_is_needed(const struct segment_set *set, size_t place);

#endif
