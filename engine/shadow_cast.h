/* Compares a few neighbouring chunks, row by row, with the later chunks and tombstones that may reach them. */
#ifndef ENGINE_SHADOW_CAST_H
#define ENGINE_SHADOW_CAST_H

#include "engine/segment.h"

/* Neighbours mostly meet the same later chunks, and share the cost of reading those. */
#define CASTING_TARGETS ((size_t)16)

struct target {
    const struct index_entry *entry;
    struct shadow *shadow;
    bool touched, covered; /* by something, and wholly by a tombstone */
    const uint8_t *bytes;  /* if only the first holds */
};

struct caster {
    const struct tombstone *tombstone; /* or else a chunk */
    const struct index_entry *entry;
    const uint8_t *bytes;
};

struct casting {
    struct target *targets;
    size_t count;
    struct box box; /* of the targets */
    LIST(struct caster) casters;
};

/* Adds to the targets' runs. */
tsdb_status shadows_cast(const struct casting *casting);

#endif
