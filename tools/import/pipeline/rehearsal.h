/* A dry run stores its points in a temporary database, and so meets the same clashes as the import would. The stored
 * points that a file could replace are copied there first. */
#ifndef TOOLS_IMPORT_PIPELINE_REHEARSAL_H
#define TOOLS_IMPORT_PIPELINE_REHEARSAL_H

#include "tools/import/pipeline/db_sink.h"
#include "tools/import/pipeline/summary_sink.h"

/* Set the first three, and zero the rest. */
struct rehearsal {
    db_sink_opener open; /* gives the real database, which is only read, or TSDB_NOT_FOUND */
    void *context;
    unsigned threads;

    struct buffer path; /* of the temporary database */
    tsdb_db *db;
};

/* Makes the temporary database under $TMPDIR. End the rehearsal even if this fails. */
import_status rehearsal_begin(struct rehearsal *rehearsal, struct problem *problem);

/* The db_sink_opener of the temporary database, whose context is the rehearsal. */
tsdb_status rehearsal_get(void *context, tsdb_db **db);

/* Copies the real database's points that have the names of a file, and lie within its times. */
import_status rehearsal_copy(struct rehearsal *rehearsal, const struct summary_sink *file, struct problem *problem);

/* Removes the temporary database. Free its sink first. */
void rehearsal_end(struct rehearsal *rehearsal);

#endif
