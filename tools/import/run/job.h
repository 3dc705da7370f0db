/* One run of the importer, from named options and paths to its report. The CLI and Python both run this. */
#ifndef TOOLS_IMPORT_RUN_JOB_H
#define TOOLS_IMPORT_RUN_JOB_H

#include "tools/import/pipeline/importer.h"
#include "tools/import/run/report.h"
#include "tools/import/run/settings.h"

/* Set the functions and their context, zero the rest, and apply the options to the settings. All calls come on the
 * caller's thread, but for `open`. */
struct import_job {
    void *context;
    db_sink_opener open; /* a dry run only reads the database, and accepts TSDB_NOT_FOUND */
    void (*print)(void *context, bool is_complaint, const char *line); /* as in struct import_report */

    /* As in struct listener. */
    bool (*watch)(void *context, uint64_t bytes, uint64_t points);
    void (*file)(void *context, const struct input *input, struct outcome *outcome, const struct summary_sink *summary);

    struct import_settings settings;
    struct inputs inputs;
    struct rejects rejects;
    struct import_report report;
    bool lacks_profile;  /* the profile that was asked for could not be written */
    double sink_seconds; /* as from db_sink_seconds */
};

/* Finishes the settings, finds the inputs outside the database's directory, and opens the file for rejected rows. */
import_status import_job_prepare(struct import_job *job, const char *const *paths, size_t count, const char *database,
                                 struct problem *problem);

/* Returns whether each input was stored or passed over. The report says why not. */
bool import_job_run(struct import_job *job, tsdb_snappy *snappy);

void import_job_free(struct import_job *job);

#endif
