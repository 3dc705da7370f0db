/* A sink that holds all points of a small file, until the file is known to be good and the earlier files are stored. */
#ifndef TOOLS_IMPORT_PIPELINE_BUFFERED_SINK_H
#define TOOLS_IMPORT_PIPELINE_BUFFERED_SINK_H

#include "tools/import/pipeline/sink.h"

struct buffered_sink {
    struct sink sink; /* it gives IMPORT_AGAIN for points or names beyond the limits */
    size_t point_limit;
    struct parsed_batch points;
};

struct buffered_sink buffered_sink_empty(size_t point_limit);

/* Leaves it empty and usable. */
void buffered_sink_free(struct buffered_sink *buffered);

#endif
