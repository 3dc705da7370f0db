/* A parser with its harvest and the ids of its names, which serves one thread at a time. A zeroed lane is empty. */
#ifndef TOOLS_IMPORT_PIPELINE_LANE_H
#define TOOLS_IMPORT_PIPELINE_LANE_H

#include "tools/import/outlet.h"
#include "tools/import/pipeline/outcome.h"
#include "tools/import/pipeline/plan.h"
#include "tools/import/reader.h"

struct lane {
    const struct syntax *syntax; /* of the parser */
    void *parser;
    struct harvest harvest;
    struct translation translation;

    /* Of the latest block. */
    struct block block;
    import_status status;
    uint64_t lines; /* that were consumed */
    struct span span;
};

/* Does all the work on a block that needs nothing of the blocks before it. */
void lane_parse(struct lane *lane, const struct import_plan *plan, const struct reader *reader, struct block block);

/* Frees the parser and the names, as is due before the reader is closed, and keeps the room for points. */
void lane_forget(struct lane *lane);

void lane_free(struct lane *lane);

#endif
