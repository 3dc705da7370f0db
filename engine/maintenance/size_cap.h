/* Finds the oldest points that must go for a database to fit its cap. */
#ifndef ENGINE_MAINTENANCE_SIZE_CAP_H
#define ENGINE_MAINTENANCE_SIZE_CAP_H

#include "engine/segment/snapshot.h"

/* The indexes do not tell which of a chunk's bytes the cap spares. So the floor rises in steps, from the earliest time,
 * and each step removes no more than is too much once the one before has freed its space. */
struct size_cap {
    int64_t floor;      /* the points before it have gone in this round, or INT64_MIN between rounds */
    int64_t last_floor; /* the one before */
    uint64_t settled;   /* after a round that could not free enough: the size up to which no other begins */
    uint64_t revision;  /* of the rules, for which these hold */
};

/* Raises the floor if the segments, which have no tombstone, are over the cap, and tells whether it did. */
bool size_cap_advance(struct size_cap *state, const struct core *core, const struct segment_set *set, uint64_t cap,
                      uint64_t revision);

#endif
