/* What a query makes of the points that it scans. For host and device. */
#ifndef QUERY_GOAL_H
#define QUERY_GOAL_H

#include "query/bins.h"
#include "query/buckets.h"
#include "query/state.h"

enum sink {
    SINK_ROWS,      /* keys are slots; the columns are times and values */
    SINK_STATES,    /* keys are cells; a column for each output */
    SINK_HISTOGRAM, /* no keys; one column of counters */
};

struct goal {
    enum sink sink;
    enum measure measure;
    struct cell_grid grid; /* a query states the buckets, and each window the rest */
    enum output outputs[OUTPUTS];
    uint32_t output_count;
    struct bins bins;
};

/* One window's result, in order. The arrays are on the heap. */
struct result {
    size_t count;
    uint64_t *keys;
    uint64_t *columns[OUTPUTS];
    bool joined; /* the columns follow the keys, in their allocation */
};

#endif
