/* Exact quantiles, for a window whose cells have been counted. */
#ifndef QUERY_REQUESTS_QUANTILES_H
#define QUERY_REQUESTS_QUANTILES_H

#include "query/result.h"
#include "query/scope.h"

/* Adds the outputs that quantiles_fill needs. */
void quantiles_prepare(struct goal *goal);

/* Fills the spare columns of the goal's result, one for each share. */
tsdb_status quantiles_fill(const struct scope *window, const struct goal *goal, const double *shares,
                           const struct result *result);

#endif
