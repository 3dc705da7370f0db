/* The text formats that export writes. A thread can write any run of a series' points without knowing the others. */
#ifndef TOOLS_OUTPUT_EXPORT_FORMATS_H
#define TOOLS_OUTPUT_EXPORT_FORMATS_H

#include "tools/output/printer.h"

struct run {
    const char *tag, *metric;
    const int64_t *times;
    const double *values;
    const tsdb_integer *large; /* or NULL */
    size_t count;              /* at least 1 */
};

/* A thread's scratch buffers. Set the style and zero the rest. */
struct format_scratch {
    struct style style;
    struct buffer prefix; /* of each line of the run */
    struct buffer labels, label_texts;
};

struct export_format {
    const char *ending;

    /* Optional. Adds what comes before the first point. */
    void (*heading)(struct style style, struct buffer *out);

    /* Adds the run's lines. Returns NULL, or what it cannot hold, and then the first such point. A want of memory is
     * noted in `out`. */
    const char *(*write)(struct format_scratch *scratch, struct run run, struct buffer *out, size_t *refused);

    bool holds_stale_markers; /* else they are left out: they are no readings, and only say that a series has ended */
    enum format of_tables;    /* in which other results are printed, or FORMAT_TABLE if it holds only points */
};

/* The last has no ending. */
extern const struct export_format export_formats[];

void format_scratch_free(struct format_scratch *scratch);

#endif
