/* Shows the stored buckets of native histograms to Prometheus as the cumulative ones of classic histograms.
 *
 * Sums and rates of classic buckets are right only if every sample has the same bounds. That cannot be known as samples
 * are written, so each answer gives all its histograms of one metric the bounds of them all. */
#ifndef TOOLS_SERVER_ROUTES_PROMETHEUS_CUMULATIVE_H
#define TOOLS_SERVER_ROUTES_PROMETHEUS_CUMULATIVE_H

#include "tools/import/name_index.h"
#include "tools/server/routes/prometheus/buckets.h"
#include "tools/server/routes/prometheus/matchers.h"
#include "tools/server/routes/prometheus/read_response.h"

/* Set the response and zero the rest. */
struct cumulative {
    struct read_response *response;
    struct name_index tags; /* of the histograms, and of the series that are made */
    struct buffer points, bounds, samples, labels, texts, tag, bound;
};

/* The library's own strings for a stored bucket's series, and its range. */
struct stored_bucket {
    struct bucket_range range;
    const char *metric, *tag;
    uint32_t histogram; /* the same for tags that differ only in their range */
};

/* Fills `bucket` if the series is a stored bucket, and otherwise sets its tag to NULL. */
bool cumulative_recognise(struct cumulative *cumulative, const char *tag, const char *metric,
                          struct stored_bucket *bucket);

bool cumulative_add_points(struct cumulative *cumulative, const struct stored_bucket *bucket, const int64_t *times,
                           const double *values, size_t count);

/* Adds to the response the classic series that pass the matchers, and forgets the points. */
bool cumulative_end_query(struct cumulative *cumulative, struct matchers *matchers);

void cumulative_free(struct cumulative *cumulative);

#endif
