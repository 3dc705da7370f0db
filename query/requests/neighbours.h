/* Finds each series' previous and next sample: the points just outside a scan range's times, which counter deltas and
 * rates need. */
#ifndef QUERY_REQUESTS_NEIGHBOURS_H
#define QUERY_REQUESTS_NEIGHBOURS_H

#include "query/ops/aggregates/rates.h"
#include "query/scan/range.h"

/* Finds the neighbours on one side, for a scan range whose keys are series. The list ascends by series, and starts with
 * no points. `reach` is how many nanoseconds to search at first, and affects only the speed. */
tsdb_status neighbours_find(const struct scan_range *range, enum side side, uint64_t reach, struct neighbours *list,
                            size_t count);

/* False only if no series has a neighbour on that side. It looks at the segments' boxes alone. */
bool neighbours_may_exist(const struct scan_range *range, enum side side);

#endif
