/* Aggregates with increase or rate, which are worked out series by series and only then summed over a group. */
#ifndef QUERY_REQUESTS_STEPS_H
#define QUERY_REQUESTS_STEPS_H

#include "query/result.h"
#include "query/scope.h"

/* The last point of each series of a group that spans several windows, in the order of the series. */
struct carries {
    struct end *items;
    size_t count, capacity;
    uint64_t slot;
};

/* As pass_run, for each of a query's windows in turn. The carries start as all zeros, and the caller frees their items.
 */
tsdb_status steps_run(const struct scope *window, const struct goal *goal, struct carries *carries,
                      struct result *result);

#endif
