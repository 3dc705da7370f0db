/* Histograms of bucket means. Passes find the means, and the host, which gets far fewer of those than there are points,
 * joins and counts them. For one axis the scope's slots are series, and for more they are tags. */
#ifndef QUERY_REQUESTS_MEANS_H
#define QUERY_REQUESTS_MEANS_H

#include "query/requests/axes.h"
#include "query/result.h"
#include "query/scope.h"

tsdb_status means_find_ranges(const struct scope *scope, struct buckets buckets, struct axes *axes);

/* Gives what a pass gives for a goal of SINK_JOINT. */
tsdb_status means_count(const struct scope *scope, struct buckets buckets, const struct goal *goal,
                        struct result *result);

#endif
