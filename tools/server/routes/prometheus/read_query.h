/* Finds the series of a remote read's query, and gathers them in its response. */
#ifndef TOOLS_SERVER_ROUTES_PROMETHEUS_READ_QUERY_H
#define TOOLS_SERVER_ROUTES_PROMETHEUS_READ_QUERY_H

#include "tools/server/routes/prometheus/arena.h"
#include "tools/server/routes/prometheus/cumulative.h"

struct remote_read {
    struct http_context *http;
    struct memory_budget budget;
    struct arena arena; /* of the request */
    struct naming naming;
    struct read_response response;
    struct cumulative cumulative;
    size_t names_tried;

    /* Only a streamed answer has one. Its series are then gathered without samples, which are read as they are sent.
     * The exception is a metric that has native histograms, whose bounds depend on all of its points. */
    tsdb_snapshot *snapshot;

    /* Of the current query. */
    struct matchers *matchers;
    struct buffer tags, metrics; /* of the library's own strings */
    int64_t from, to;
    tsdb_selection selection;
};

/* NULL if memory runs out. `verbatim` is as in struct naming. */
struct remote_read *remote_read_create(struct http_context *http, bool verbatim);
void remote_read_free(struct remote_read *reading);

/* Afterwards the selection still has the query's times. */
bool read_query_gather(struct remote_read *reading, const Wire__Query *query);

#endif
