/* Finds values by their ranks in a few passes of counting, with no memory to speak of. */
#ifndef QUERY_REQUESTS_SIEVE_H
#define QUERY_REQUESTS_SIEVE_H

#include "query/scope.h"

#define SIEVE_MAX_RANKS (2 * TSDB_AGGREGATES_MAX)

/* Gives the bits of the values at some ranks among the scope's, which lie from `least` to `most`. NaN has no rank. */
tsdb_status sieve_run(const struct scope *scope, uint64_t least, uint64_t most, const uint64_t *ranks, size_t count,
                      uint64_t *values);

#endif
