/* The importer's entry point. It imports files in order, and stores each whole or not at all. */
#ifndef TOOLS_IMPORT_PIPELINE_IMPORTER_H
#define TOOLS_IMPORT_PIPELINE_IMPORTER_H

#include "tools/import/input/input.h"
#include "tools/import/pipeline/db_sink.h"
#include "tools/import/pipeline/outcome.h"
#include "tools/import/pipeline/plan.h"
#include "tools/import/pipeline/summary_sink.h"

/* All calls come on the thread of import_inputs. */
struct listener {
    void *context;

    /* Receives the totals so far. Returning false interrupts the import: only the finished files are stored. */
    bool (*watch)(void *context, uint64_t bytes, uint64_t points);

    /* Called for each input in order, once it is stored or has failed. After IMPORT_FAILED, only the inputs that shared
     * its commit are reported. The summary is NULL unless this is a dry run. */
    void (*file)(void *context, const struct input *input, struct outcome *outcome, const struct summary_sink *summary);

    /* Called after each commit, with the points that had expired and those that a later one of it repeated. */
    void (*commit)(void *context, uint64_t expired, uint64_t repeated);
};

/* In a dry run, `database` is that of the plan's rehearsal. It fails only if it cannot go on to the next input; the
 * listener hears of other failures. */
import_status import_inputs(const struct import_plan *plan, const struct input *inputs, size_t count,
                            struct db_sink *database, const struct listener *listener, struct problem *problem);

#endif
