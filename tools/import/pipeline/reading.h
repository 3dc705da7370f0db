/* Reads one input into a sink. */
#ifndef TOOLS_IMPORT_PIPELINE_READING_H
#define TOOLS_IMPORT_PIPELINE_READING_H

#include "tools/import/input/decoder.h"
#include "tools/import/input/input.h"
#include "tools/import/pipeline/worker.h"

#include <stdatomic.h>

/* Memory that is reused from one input to the next, so that its pages are mapped only once. Zero it at first. */
struct workspace {
    struct decoder decoder;
    struct buffer backlog;
    struct worker worker;
    struct block_slot *slots; /* POOL_SLOTS_MAX of them, from when they are first needed */
};

enum reading_mode {
    READ_SHARED, /* on all threads */
    READ_ALONE,  /* on the calling thread; rejected rows stay in the outcome, and too many give IMPORT_AGAIN */
    READ_LAYOUT  /* only as far as the first table's signature and order of dates; it needs no sink */
};

struct reading {
    const struct import_plan *plan;
    const struct input *input;
    enum reading_mode mode;
    struct workspace *workspace;
    struct sink *sink;

    void *context;

    /* Receives the input's bytes and points so far, every so often. Returning false interrupts the reading. */
    bool (*watch)(void *context, uint64_t bytes, uint64_t points);

    /* Optional. The order of dates that other inputs with this signature prove, or ORDER_DETECT. */
    enum date_order (*order_of)(void *context, uint64_t signature);

    const atomic_bool *stopping; /* if `watch` is NULL, this interrupts the reading once it is set */
    struct table_clash *sought;  /* optional; the reading ends once the lines of this clash are found */
};

/* Fills an empty outcome. After a failure, the sink may hold part of the input. */
void reading_run(const struct reading *reading, struct outcome *outcome);

void workspace_free(struct workspace *workspace);

#endif
