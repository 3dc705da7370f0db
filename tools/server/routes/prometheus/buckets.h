/* The buckets of a native histogram, and the label that tells their series apart. */
#ifndef TOOLS_SERVER_ROUTES_PROMETHEUS_BUCKETS_H
#define TOOLS_SERVER_ROUTES_PROMETHEUS_BUCKETS_H

#include "tools/text/buffer.h"

#include <wire.pb-c.h>

/* A stored bucket has its range in the first label, as in 0.5...1. A classic histogram's has its bound in the second.
 */
#define RANGE_LABEL "tsdb_bucket"
#define BOUND_LABEL "le"

struct bucket_range {
    double lower, upper;
};

struct bucket {
    struct bucket_range range;
    double count; /* of the observations in the range alone */
};

static inline double histogram_count(const Wire__Histogram *histogram)
{
    return histogram->has_count ? histogram->count : (double)histogram->whole_count;
}

/* Fills `buckets` with at least one struct bucket, ascending and without overlaps. Returns NULL, or what is wrong with
 * the histogram. A want of memory is noted in the buffer. */
const char *buckets_list(const Wire__Histogram *histogram, struct buffer *buckets);

void bound_format(struct buffer *out, double bound);
void bucket_range_format(struct buffer *out, struct bucket_range range);
bool bucket_range_parse(struct slice text, struct bucket_range *range);

/* Orders ranges, or structs that begin with one, for qsort and bsearch. */
int bucket_ranges_compare(const void *left, const void *right);

#endif
