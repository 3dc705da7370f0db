/* A tombstone: the series, times and values that a delete removes from all earlier segments. */
#ifndef ENGINE_SEGMENT_TOMBSTONE_H
#define ENGINE_SEGMENT_TOMBSTONE_H

#include "codec_gpu/format/chunk.h"
#include "codec_gpu/format/varint.h"
#include "engine/core/manifest.h"
#include "engine/segment/value_filter.h"

struct id_choice {
    const uint32_t *ids; /* ascending */
    uint32_t count;
    bool negated; /* it holds all ids but those */
};

struct tombstone {
    struct id_choice kinds[KINDS];
    int64_t first_time, last_time;
    struct value_filter values; /* of the rows themselves; see merge_must_wait for those that they overwrite */
};

/* A box that holds every point which the tombstone removes. */
struct box tombstone_box(const struct tombstone *tombstone);

bool tombstone_has_series(const struct tombstone *tombstone, uint64_t series);

/* Whether it may remove some point within a box, and whether it surely removes all. */
bool tombstone_touches(const struct tombstone *tombstone, const struct box *box);
bool tombstone_covers(const struct tombstone *tombstone, const struct box *box);

/* Whether it has all the series and times of a box, whichever values it takes. */
bool tombstone_covers_keys(const struct tombstone *tombstone, const struct box *box);

/* Whether it may remove some row of a chunk, by the chunk's values too. */
bool tombstone_touches_rows(const struct tombstone *tombstone, const struct chunk_summary *summary);

/* Whether both may remove the same point. A kind that the first negates is taken to have every id. */
bool tombstones_meet(const struct tombstone *listed, const struct tombstone *other);

/* The first gives the most bytes that the second writes. The second returns the position after what it wrote. */
size_t tombstone_max_bytes(const struct tombstone *tombstone);
uint8_t *tombstone_put(uint8_t *out, const struct tombstone *tombstone);

/* Reads a tombstone and its ids into one allocation, or gives NULL for want of memory. Impossible bytes mark the reader
 * invalid. */
struct tombstone *tombstone_take(struct varint_reader *reader);

#endif
