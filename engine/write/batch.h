/* Records in memory, in the order that they arrived. */
#ifndef ENGINE_WRITE_BATCH_H
#define ENGINE_WRITE_BATCH_H

#include "codec_gpu/runtime/columns.h"
#include "engine/core/manifest.h"
#include "engine/segment/replacements.h"

struct batch {
    struct columns rows;
    size_t capacity;
    bool provisional; /* whether any id in it is */
    bool holds_names; /* as catalog_hold, for this period */
    uint64_t period;
};

/* One more than the greatest id of each kind among some records. */
struct id_bounds {
    uint32_t stored[KINDS];
    uint32_t provisional[KINDS];
};

/* Maps the first `counts` provisional ids of each kind to their stored ids. */
struct id_tables {
    const uint32_t *ids[KINDS];
    uint32_t counts[KINDS];
};

struct id_bounds records_bound(const tsdb_records *records);

/* Up to `count` of the records, from one on. */
tsdb_records records_slice(const tsdb_records *records, size_t first, size_t count);

/* Whether any of the records is a large integer, and so needs a batch with remainders. */
bool records_are_large(const tsdb_records *records);

/* Writes records as rows, with the stored ids of those in the tables. */
void records_copy(const tsdb_records *records, const struct id_bounds *bounds, struct id_tables tables,
                  struct columns to);

/* Where further rows go, in a batch that has room for them. */
struct columns batch_end(const struct batch *batch);

/* Copies records to just beyond the batch's rows, and finds the bounds of their ids. They join it by batch_accept. */
tsdb_status batch_copy(struct batch *batch, const tsdb_records *records, struct id_tables tables, unsigned threads,
                       struct id_bounds *bounds);
void batch_accept(struct batch *batch, size_t count, const struct id_bounds *bounds, struct id_tables tables);

/* Replaces each provisional id by its entry in the tables. */
void batch_resolve(struct batch *batch, struct id_tables tables, unsigned threads);

/* Compares each row that repeats a point with the row that it replaces. It sorts the batch's indexes to find them. */
tsdb_status batch_compare(const struct batch *batch, unsigned threads, struct replacements *found);

#endif
