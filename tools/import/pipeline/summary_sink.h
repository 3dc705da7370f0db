/* A sink that summarises points by series for a dry run, and passes them on to another. */
#ifndef TOOLS_IMPORT_PIPELINE_SUMMARY_SINK_H
#define TOOLS_IMPORT_PIPELINE_SUMMARY_SINK_H

#include "tools/import/pipeline/sink.h"

struct summary_sink {
    struct sink sink;
    struct sink *next;
    struct name_index names[2];
    struct buffer next_ids[2]; /* for each name, its uint32_t in the next sink */
    int64_t first, last;       /* of all times */
    struct name_index series;  /* pairs of ids */
    struct buffer extents;     /* a struct series_summary for each */
};

struct series_summary {
    uint32_t tag, metric;
    uint64_t count;
    int64_t first, last;
};

struct summary_sink summary_sink_empty(struct sink *next);

/* Leaves it empty and usable, and the next sink as it is. */
void summary_sink_free(struct summary_sink *summary);

/* Describes one of the `series.count` series, which are numbered as they first appeared. */
struct series_summary summary_sink_at(const struct summary_sink *summary, uint32_t number, const char **tag,
                                      const char **metric);

#endif
