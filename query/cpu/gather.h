/* Gathers the general path's rows, grouped by key, by sorting their runs. */
#ifndef QUERY_CPU_GATHER_H
#define QUERY_CPU_GATHER_H

#include "codec_gpu/cpu/row_groups.h"
#include "query/cpu/tasks.h"

/* A run is the wanted rows of one series in one vector. These are the runs of one chunk, which is one task. */
struct task_runs {
    uint32_t place;
    LIST(uint64_t) keys;
    LIST(uint16_t) lengths;
    size_t first; /* among the runs of all tasks */
};

struct gathering {
    bool by_group; /* else the keys are series */
    bool with_remainders;
    struct buckets buckets; /* of a pass that skips some places of a cycle, and else all zeros */
    unsigned threads;
    LIST(struct task_runs) tasks;
};

/* Notes the runs of a batch. */
tsdb_status gathering_add(struct gathering *gathering, const struct scan_range *batch);

/* Decodes the noted runs, all of which are within the scan range, and forgets them. Runs with the same key stay in the
 * order that they were noted in. The rows need freeing after a failure too. */
tsdb_status gathering_decode(struct gathering *gathering, const struct scan_range *range, bool with_times,
                             struct grouped_rows *rows);

void gathering_free(struct gathering *gathering);

#endif
