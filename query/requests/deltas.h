/* Aggregates with increase, rate, delta or integral. Those are worked out series by series, and only then combined for
 * a group. */
#ifndef QUERY_REQUESTS_DELTAS_H
#define QUERY_REQUESTS_DELTAS_H

#include "query/scan/range.h"
#include "query/scan/result.h"

/* As pass_run, for one partition of a query that selects the times of `selected`. With `looks_ahead` it finds each
 * series' point after the partition, which matters only to an integral, and to the rate of several series. */
tsdb_status deltas_run(const struct scan_range *partition, const struct scan_spec *spec, struct box selected,
                       bool looks_ahead, struct result *result);

#endif
