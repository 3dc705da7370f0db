/* The CPU executor's state during one pass. */
#ifndef QUERY_CPU_WORK_H
#define QUERY_CPU_WORK_H

#include "query/cpu/cell_counts.h"
#include "query/pass.h"

/* A task has this many chunks: about 0.1 ms of work. Tasks, not threads, fix the order in which sums are merged. */
#define CHUNKS_PER_TASK 4
/* With fewer than this, starting a thread costs more than it saves. */
#define TASKS_PER_THREAD 2

struct cpu_work {
    const struct pass *pass;
    unsigned threads;
    struct partials partials;
    struct cell_counts counts;
    struct columns rows; /* gathered */
    size_t row_capacity;
    size_t settled; /* for quantiles, the rows at the start whose series have become cells */
};

static inline size_t batch_tasks(const struct scope *batch)
{
    return (batch->places.count + CHUNKS_PER_TASK - 1) / CHUNKS_PER_TASK;
}

/* Fetches all of a batch's chunks, so that threads can read them. */
tsdb_status batch_fetch(const struct scope *batch);

/* Visits the vectors of one task's chunks. */
tsdb_status task_visit(const struct scope *batch, size_t task, vector_visitor visit, void *context);

/* fused.c */
tsdb_status cpu_fuse_vectors(struct cpu_work *work, const struct scope *batch);

/* general.c */
tsdb_status cpu_gather(void *opaque, const struct scope *batch);
tsdb_status cpu_settle(void *opaque, const struct scope *scope);

/* joint.c: the fused path, and the join of rows that are sorted by series and time. */
tsdb_status cpu_fuse_sets(struct cpu_work *work, const struct scope *batch);
tsdb_status cpu_join(struct cell_counts *counts, const struct columns *rows);

/* quantiles.c: of rows whose series are cells. */
tsdb_status cpu_quantiles(const struct columns *rows, const struct goal *goal, unsigned threads, struct result *result);

#endif
