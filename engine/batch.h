/* Records in memory, in the order that they arrived. */
#ifndef ENGINE_BATCH_H
#define ENGINE_BATCH_H

#include "codec_gpu/runtime/columns.h"
#include "engine/manifest.h"

struct batch {
    struct columns rows;
    size_t capacity;
    bool provisional; /* whether any id in it is */
};

/* One more than the greatest id of each kind among some records. */
struct id_bounds {
    uint32_t stored[KINDS];
    uint32_t provisional[KINDS];
};

/* Copies records to just beyond the batch's rows, and finds the bounds of their ids. They join it by batch_accept. */
tsdb_status batch_copy(struct batch *batch, const tsdb_records *records, unsigned threads, struct id_bounds *bounds);
void batch_accept(struct batch *batch, size_t count, const struct id_bounds *bounds);

/* Replaces each provisional id by its entry in `stored_ids`. */
void batch_resolve(struct batch *batch, const uint32_t *const stored_ids[KINDS]);

#endif
