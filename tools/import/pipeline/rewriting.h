/* Rewrites an input that is JSON, but does not have a record on each line, into a temporary file that has. */
#ifndef TOOLS_IMPORT_PIPELINE_REWRITING_H
#define TOOLS_IMPORT_PIPELINE_REWRITING_H

#include "tools/import/input/spool.h"
#include "tools/import/pipeline/pass.h"

/* It lasts for all passes over one input. Zero it at first. */
struct rewriting {
    bool is_done;
    struct spool spool;
    enum input_format format;
    enum time_unit unit;
    bool is_renumbered;        /* a line's number is not that of its record in the JSON */
    struct buffer description; /* of the input as it was */
};

/* Takes a pass whose decoder has just begun. If the input needs rewriting, the pass then reads the result. */
import_status rewriting_apply(struct rewriting *rewriting, struct pass *pass);

void rewriting_free(struct rewriting *rewriting);

#endif
