/* What came of reading one input. A zeroed outcome is empty. */
#ifndef TOOLS_IMPORT_PIPELINE_OUTCOME_H
#define TOOLS_IMPORT_PIPELINE_OUTCOME_H

#include "tools/import/clash.h"
#include "tools/import/options.h"
#include "tools/import/parsed_batch.h"

struct outcome {
    import_status status;
    struct buffer failure; /* the problem, unless the status is IMPORT_OK */
    bool is_prose;         /* a document that was found in a folder, and is passed over */

    uint64_t points;
    uint64_t expired;  /* the points that retention left out */
    uint64_t replaced; /* the different values that its points replaced, whether stored or its own */
    uint64_t rejected; /* rows */
    struct cell_counts cells;

    struct clash_clues clues; /* of any of its tables */
    bool refuses_clashes;     /* it has points, from a table whose rows do not name their series */

    uint64_t signature; /* this and the next describe the first table */
    enum date_order proven_order;

    /* Lines, each followed by a NUL. */
    struct buffer description; /* what was chosen, and then hints and notes; similar inputs have the same */
    struct buffer warnings;    /* a warning for each of the first bad rows */
    struct buffer columns;     /* the list of columns, if the plan asks for it */

    struct buffer profile;       /* the first table's schema as the lines of a profile, if the plan asks for it */
    struct buffer rejected_rows; /* the rejected rows that are not yet written */
};

/* Leaves it empty and usable. */
static inline void outcome_free(struct outcome *outcome)
{
    buffer_free(&outcome->failure);
    buffer_free(&outcome->description);
    buffer_free(&outcome->warnings);
    buffer_free(&outcome->columns);
    buffer_free(&outcome->profile);
    buffer_free(&outcome->rejected_rows);
    *outcome = (struct outcome){0};
}

#endif
