/* Finds the series that have a point within a filter. Only a value filter has it decode values. */
#ifndef QUERY_SCAN_SERIES_SEARCH_H
#define QUERY_SCAN_SERIES_SEARCH_H

#include "engine/util/integer_table.h"
#include "query/scan/plan.h"

/* These keep both of a series' ids, only its tag, and only its metric. */
#define SERIES_WHOLE UINT64_MAX
#define SERIES_TAG (UINT64_MAX << 32)
#define SERIES_METRIC (UINT64_MAX >> 32)

/* Adds what the mask keeps of each such series to an empty table, which needs freeing after a failure too. */
tsdb_status series_search(struct snapshot *snapshot, const struct filter *filter, uint64_t mask,
                          struct progress *progress, struct integer_table *found);

/* The whole series that an earlier search found, in ascending order, in the segments before a sequence. */
struct series_known {
    uint64_t next_sequence;
    const uint64_t *series;
    uint32_t count;
};

/* The same for whole series that are not known, in the later segments. */
tsdb_status series_search_since(struct snapshot *snapshot, const struct filter *filter, struct series_known known,
                                struct progress *progress, struct integer_table *found);

/* Whether a stored name has a point at any time. */
tsdb_status name_has_points(struct snapshot *snapshot, tsdb_kind kind, uint32_t id, bool *has_points);

#endif
