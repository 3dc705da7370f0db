/* An outlet that summarises points by series and keeps none of them, for a dry run. */
#ifndef TOOLS_IMPORT_SURVEY_H
#define TOOLS_IMPORT_SURVEY_H

#include "tools/import/outlet.h"

struct survey {
    struct outlet outlet;
    struct name_index names[2];
    struct name_index series; /* pairs of ids */
    struct buffer extents;    /* a struct extent for each */
};

struct extent {
    uint32_t tag, metric;
    uint64_t count;
    int64_t first, last;
};

/* Discarding its outlet frees it. */
struct survey survey_empty(void);

/* Describes one of the `series.count` series, which are numbered as they first appeared. */
struct extent survey_at(const struct survey *survey, uint32_t number, const char **tag, const char **metric);

#endif
