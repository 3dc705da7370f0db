/* The CPU executor's state during one pass. */
#ifndef QUERY_CPU_WORK_H
#define QUERY_CPU_WORK_H

#include "query/cpu/partials.h"
#include "query/pass.h"

/* A task has this many chunks: about 0.2 ms of work. Tasks, not threads, fix the order in which sums are merged. */
#define CHUNKS_PER_TASK 2
/* With fewer than this, starting a thread costs more than it saves. */
#define TASKS_PER_THREAD 2

struct cpu_work {
    const struct pass *pass;
    unsigned threads;
    struct partials partials;
    uint64_t *counters; /* of a histogram: a set for each thread */
    size_t counter_stride;
    struct columns rows; /* gathered */
    size_t row_capacity;
};

static inline size_t batch_tasks(const struct scope *batch)
{
    return (batch->places.count + CHUNKS_PER_TASK - 1) / CHUNKS_PER_TASK;
}

/* Fetches all of a batch's chunks, so that threads can read them. */
tsdb_status batch_fetch(const struct scope *batch);

/* Visits the vectors of one task's chunks. */
tsdb_status task_visit(const struct scope *batch, size_t task, vector_visitor visit, void *context);

tsdb_status cpu_fuse(void *opaque, const struct scope *batch);
tsdb_status cpu_gather(void *opaque, const struct scope *batch);
tsdb_status cpu_settle(void *opaque, const struct filter *filter);

#endif
