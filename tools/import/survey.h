/* Summarises records by series and keeps none of them, for a dry run. A zeroed survey is empty. */
#ifndef TOOLS_IMPORT_SURVEY_H
#define TOOLS_IMPORT_SURVEY_H

#include "tools/import/name_index.h"
#include "tools/import/record.h"
#include "tools/import/status.h"

struct survey {
    struct name_index series; /* a tag, a NUL and a metric */
    struct buffer extents;    /* a struct extent for each */
    struct buffer key;
};

struct extent {
    uint64_t count;
    int64_t first, last;
};

import_status survey_add(struct survey *survey, const struct record *record, struct problem *problem);

/* Describes one of the `series.count` series, which are numbered as they first appeared. */
struct extent survey_at(const struct survey *survey, uint32_t number, const char **tag, const char **metric);

/* Leaves the survey empty and usable. */
void survey_free(struct survey *survey);

#endif
