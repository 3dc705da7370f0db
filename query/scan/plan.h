/* The chunks that a query must look at, and which of their vectors need the general path. */
#ifndef QUERY_SCAN_PLAN_H
#define QUERY_SCAN_PLAN_H

#include "engine/segment/deletion_vector.h"
#include "query/ops/filter.h"
#include "query/scan/progress.h"

struct planned_chunk {
    const struct index_entry *entry;
    const uint8_t *bytes;  /* NULL until fetched */
    uint32_t mask;         /* one more than the place of its overlap mask, or 0 */
    uint32_t general_rows; /* an upper bound on its rows for the general path */
};

/* A segment that has planned chunks. */
struct planned_segment {
    const struct segment *segment;
    size_t place;   /* in the snapshot */
    struct box box; /* of those chunks */
    uint32_t begin, end;
};

struct chunk_totals {
    uint64_t bytes, vectors, rows, general_rows;
};

static inline void totals_add(struct chunk_totals *totals, const struct planned_chunk *chunk)
{
    totals->bytes += chunk->entry->summary.bytes;
    totals->vectors += chunk->entry->summary.vectors;
    totals->rows += chunk->entry->summary.rows;
    totals->general_rows += chunk->general_rows;
}

struct plan {
    tsdb_db *db; /* NULL in a plan that runs no pass */
    struct snapshot *snapshot;
    struct progress progress;
    uint64_t first_sequence; /* earlier segments are left out */
    size_t visits;
    LIST(struct planned_chunk) chunks;     /* oldest segment first, so that of equal points the last one met wins */
    LIST(struct planned_segment) segments; /* in the same order */
    run_list dead_runs;
    struct dead_extent *dead; /* for each chunk; NULL if no row is known to be dead */
    LIST(struct overlap_mask) masks;
    uint64_t marks; /* the bits set in the masks */
    struct box box; /* of all the chunks */
    struct chunk_totals totals;
    bool has_value_filter;
    bool has_remainders; /* false only if no chunk has any */
    double wanted_share; /* a guess at how much of the chunks the selection wants */
};

/* Places in a plan's chunks, ascending. */
typedef LIST(uint32_t) chunk_places;

/* Picks chunks from the segments' indexes alone. The plan starts with only its snapshot and its progress set, and needs
 * freeing after a failure too. */
tsdb_status plan_chunks(struct plan *plan, const struct filter *filter);

/* Tells whether any vector that the filter touches has remainders. It reads only chunks that have some. */
tsdb_status plan_find_remainders(struct plan *plan, const struct filter *filter, bool *found);

/* Drops the chunks for which `kept` is false. No vector may be marked yet. */
void plan_keep(struct plan *plan, const bool *kept);

/* Sends a single-series vector, of up to so many rows, to the general path. */
tsdb_status plan_mark(struct plan *plan, uint32_t place, uint32_t index, uint32_t rows);

/* Adds to the handle's count of chunks read. */
void plan_count_reads(const struct plan *plan, size_t chunks);

/* Finds the dead rows, and drops the chunks that have no live row. With `by_deletes` it may miss rows that are
 * overwritten and not deleted, unless a value filter could drop the rows that replace them. */
tsdb_status plan_dead_rows(struct plan *plan, bool by_deletes);

/* Marks the vectors whose rows may alternate in time with those of another. It reads only chunks whose boxes meet. */
tsdb_status plan_overlaps(struct plan *plan, const struct filter *filter);

/* Marks the vectors that have dead rows. */
tsdb_status plan_mark_dead(struct plan *plan);

/* Estimates the share of some planned chunks, or with NULL of all, that is not in the GPU's cache. */
double gpu_uncached_share(const struct plan *plan, const chunk_places *places);

void plan_free(struct plan *plan);

/* Finds a chunk's bytes. It uses the snapshot's transaction, so only the query's own thread may call it. */
tsdb_status plan_fetch(struct plan *plan, uint32_t place);

/* Verifies a fetched chunk and reads its directory into room for CHUNK_MAX_VECTORS. */
tsdb_status plan_read(const struct plan *plan, uint32_t place, struct vector *vectors);

/* The failure to report when a decoder refuses one of a chunk's vectors. */
tsdb_status plan_fail_vector(const struct plan *plan, uint32_t place);

static inline const struct chunk_summary *plan_summary(const struct plan *plan, uint32_t place)
{
    return &plan->chunks.items[place].entry->summary;
}

static inline const struct overlap_mask *plan_mask(const struct plan *plan, uint32_t place)
{
    uint32_t mask = plan->chunks.items[place].mask;
    return mask ? &plan->masks.items[mask - 1] : NULL;
}

static inline struct dead_rows plan_dead(const struct plan *plan, uint32_t place)
{
    return plan->dead ? dead_rows_in(&plan->dead_runs, plan->dead[place]) : (struct dead_rows){0};
}

static inline struct dead_rows plan_vector_dead(const struct plan *plan, uint32_t place, uint32_t index)
{
    return dead_rows_of_vector(plan_dead(plan, place), index);
}

/* The rows of a vector that are dead or fail the value filter. */
struct skipped_rows {
    struct dead_rows rows;
    uint32_t room[VECTOR_ROWS / 2];
};

/* For a vector that is being visited. `values` are the vector's, or NULL to decode them if they are needed. */
tsdb_status plan_vector_skipped(const struct plan *plan, uint32_t place, const struct filter *filter,
                                const struct vector *vector, uint32_t index, const struct decoded_values *values,
                                struct skipped_rows *skipped);

/* Calls `visit` for each vector of a fetched chunk that the scan takes, and notes TRAIT_STRADDLES for it. */
typedef tsdb_status (*vector_visitor)(void *context, uint32_t place, const struct vector *vector, uint32_t index);
tsdb_status plan_visit(const struct plan *plan, uint32_t place, const struct filter *filter, enum take take,
                       vector_visitor visit, void *context);

/* As plan_visit, but fetches the chunk first and lets the caller cancel. Only the query's own thread may call it. */
tsdb_status plan_fetch_and_visit(struct plan *plan, uint32_t place, const struct filter *filter, enum take take,
                                 vector_visitor visit, void *context);

#endif
