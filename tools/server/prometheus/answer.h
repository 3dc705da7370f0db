/* Gathers each query's series, and packs them in the order that Prometheus merges by. */
#ifndef TOOLS_SERVER_PROMETHEUS_ANSWER_H
#define TOOLS_SERVER_PROMETHEUS_ANSWER_H

#include "tools/server/prometheus/allowance.h"
#include "tools/server/prometheus/naming.h"

/* With only the first two fields set, it is empty. */
struct answer {
    struct allowance *allowance;
    struct naming *naming;
    struct buffer message; /* the results of the queries that have ended */

    /* Of the current query. */
    struct buffer series, labels, samples;
    size_t last_sample; /* where it starts */
    int64_t last_millisecond;
};

/* The names outlive the query. */
bool answer_begin_series(struct answer *answer, const char *tag, const char *metric);

/* Adds to the series last begun. Times rise, and of those in one millisecond the last is kept. */
bool answer_add_points(struct answer *answer, const int64_t *times, const double *values, size_t count);

bool answer_end_query(struct answer *answer);
void answer_send(struct answer *answer);
void answer_free(struct answer *answer);

#endif
