/* A pass scans one scan range and computes one scan spec, on the CPU or on the GPU. */
#ifndef QUERY_SCAN_PASS_H
#define QUERY_SCAN_PASS_H

#include "engine/api/database.h"
#include "query/scan/range.h"
#include "query/scan/result.h"

struct pass {
    tsdb_db *db;
    struct plan *plan;
    struct scan_spec spec;
    size_t state_budget; /* how many unmerged states may pile up */
};

/* How much a back end takes in one call. A single chunk is always allowed. */
struct batch_limits {
    uint64_t bytes;
    uint64_t slices;
};

/* How many of a scan range's chunks, from `first`, make the next batch. */
size_t batch_length(struct batch_limits limits, const struct scan_range *range, size_t first, struct buckets buckets);

/* A back end. `work` is its own state for one pass; it needs `end` even if `begin` fails. */
struct executor {
    tsdb_status (*begin)(const struct pass *pass, struct timing *timing, void **work, struct batch_limits *limits);
    /* The fused path: decodes, filters and reduces vectors one by one. For a joint histogram it takes them in sets that
     * share their times, and marks the others in the plan for the general path. Only the GPU fuses a sparse one. */
    tsdb_status (*fuse)(void *work, const struct scan_range *batch);
    /* The general path: `gather` decodes live rows into columns, and `settle` feeds all gathered rows to the sink. If
     * the scan spec needs order, `settle` first sorts the rows, and keeps the last of those with equal series and
     * time. */
    tsdb_status (*gather)(void *work, const struct scan_range *batch);
    tsdb_status (*settle)(void *work, const struct scan_range *range);
    tsdb_status (*finish)(void *work, struct result *result);
    void (*end)(void *work);
};

extern const struct executor cpu_executor;
extern const struct executor gpu_executor;

/* Replaces the result, which needs freeing after a failure too. */
tsdb_status pass_run(const struct scan_range *partition, const struct scan_spec *spec, struct result *result);

/* Whether such a pass would now run on the GPU, without starting it. */
bool pass_expects_gpu(const struct scan_range *partition, const struct scan_spec *spec);

/* The cells that one partition may have, if its states have these details. */
size_t cell_budget(const tsdb_db *db, uint32_t details);

/* The most rows that a cursor may hold in one result. */
size_t partition_budget(const tsdb_db *db, const struct scan_spec *spec);

/* The rows that the general path may hold at once. */
size_t general_budget(const tsdb_db *db);

#endif
