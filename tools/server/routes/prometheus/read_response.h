/* Gathers each query's series, and packs them in the order that Prometheus merges by. */
#ifndef TOOLS_SERVER_ROUTES_PROMETHEUS_READ_RESPONSE_H
#define TOOLS_SERVER_ROUTES_PROMETHEUS_READ_RESPONSE_H

#include "tools/server/http/memory_budget.h"
#include "tools/server/routes/prometheus/naming.h"

/* Set the first two fields and zero the rest. */
struct read_response {
    struct memory_budget *budget;
    struct naming *naming;
    struct buffer message; /* the results of the queries that have ended */

    /* Of the current query. */
    struct buffer series, labels, samples;
    size_t last_sample; /* where it starts */
    int64_t last_millisecond;
};

/* Its labels and samples are given as offsets into the response's. */
struct read_series {
    const char *tag, *metric;
    size_t labels, label_bytes; /* as from naming_add_key */
    size_t samples, sample_bytes;
};

static inline struct read_series *read_response_series(const struct read_response *response, size_t *count)
{
    *count = response->series.length / sizeof(struct read_series);
    return (struct read_series *)response->series.bytes;
}

/* The names outlive the query. */
bool read_response_begin_series(struct read_response *response, const char *tag, const char *metric);

/* Adds to the series last begun. Times rise, and of those in one millisecond the last is kept. */
bool read_response_add_points(struct read_response *response, const int64_t *times, const double *values, size_t count);

/* These two make an answer of the type SAMPLES. */
bool read_response_end_query(struct read_response *response);
void read_response_send(struct read_response *response);

/* A streamed answer uses these in their place. The first puts the query's series in their order, and the second gives
 * the size of a series' labels, which it adds if there is an `out`. The third returns the size of its sample. */
bool read_response_sort(struct read_response *response);
size_t read_response_pack_labels(const struct read_response *response, const struct read_series *series,
                                 struct buffer *out);
size_t read_response_get_sample(const char *sample, int64_t *millisecond, uint64_t *bits);
void read_response_forget_query(struct read_response *response);

void read_response_free(struct read_response *response);

#endif
