/* Keeps the series that recent selectors matched. A dashboard asks for the same ones again and again, and only the
 * segments that have come since can add to them. */
#ifndef QUERY_PROMQL_PLAN_SERIES_CACHE_H
#define QUERY_PROMQL_PLAN_SERIES_CACHE_H

#include "query/promql/plan/parsed_tags.h"
#include "query/scan/plan.h"

/* Its series never change, so queries share it. */
struct matched_series {
    atomic_uint users;
    _Atomic(struct parsed_tags *) tags; /* or NULL until a query needs all their labels */
    uint32_t count;
    uint64_t series[]; /* ascending */
};

/* Gives the series that have a point within the filter of a selector. There may be more: the filter's times are widened
 * by up to a quarter or five minutes on each side, and a series may outlast a delete of its points. The list needs
 * releasing after a failure too. */
tsdb_status series_match(tsdb_db *db, struct snapshot *snapshot, const struct expression *selector,
                         const struct filter *filter, struct progress *progress, struct matched_series **matched);

/* It takes NULL too. */
void matched_series_release(struct matched_series *matched);

#endif
