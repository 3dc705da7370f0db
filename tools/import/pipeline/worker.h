/* A worker is a parser with its batch and the sink's ids for its names. One thread uses it at a time. A zeroed worker
 * is empty. */
#ifndef TOOLS_IMPORT_PIPELINE_WORKER_H
#define TOOLS_IMPORT_PIPELINE_WORKER_H

#include "tools/import/formats/reader.h"
#include "tools/import/pipeline/outcome.h"
#include "tools/import/pipeline/plan.h"
#include "tools/import/pipeline/sink.h"

struct worker {
    const struct syntax *syntax; /* the syntax that made `parser` */
    void *parser;
    struct parsed_batch batch;
    struct translation translation;

    /* These describe the latest block. */
    struct block block;
    import_status status;
    uint64_t lines; /* the lines that were consumed */
};

/* Parses a block, and does all other work on it that does not depend on earlier blocks. */
void worker_parse(struct worker *worker, const struct import_plan *plan, const struct reader *reader,
                  struct block block);

/* Frees the parser and the names, but keeps the room for points. It must be called before the reader is closed. */
void worker_forget(struct worker *worker);

void worker_free(struct worker *worker);

#endif
