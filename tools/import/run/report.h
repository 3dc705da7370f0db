/* The report of an import: some lines on each file, and the totals. */
#ifndef TOOLS_IMPORT_RUN_REPORT_H
#define TOOLS_IMPORT_RUN_REPORT_H

#include "tools/import/input/input.h"
#include "tools/import/pipeline/outcome.h"

/* Set the first three, and zero the rest. */
struct import_report {
    /* Takes a line, which quotes input as it is. A complaint is an error or a warning about the whole run. */
    void (*print)(void *context, bool is_complaint, const char *line);
    void *context;
    bool is_dry_run;

    /* Totals over the files that succeeded. */
    uint64_t points, rejected, replaced;
    uint64_t expired, repeated; /* the caller adds to these after each commit */
    struct cell_counts cells;
    size_t stored, passed_over, failed;

    struct name_index descriptions;
    struct buffer likenesses; /* for each description, how many files had it */
    size_t troubled;          /* files that printed warnings of their own */
    size_t folded;            /* files that were not shown */
    uint64_t folded_points;

    /* Of the files that are tagged by their stems: the first that has a year, and the first that is in two folders. */
    const char *dated_stem, *shared_stem;
    struct name_index stems;
    struct buffer folders; /* for each stem, a slice of the first folder that had it */
};

/* The input must outlive the report. */
void import_report_file(struct import_report *report, const struct input *input, struct outcome *outcome);

/* The points that the run has written, each counted once for each commit that it was in. */
static inline uint64_t import_report_stored(const struct import_report *report)
{
    return report->points - report->expired - report->repeated;
}

/* Prints the totals, and frees all but the counts. Returns whether each of the inputs was stored or passed over. */
bool import_report_end(struct import_report *report, size_t input_count);

#endif
