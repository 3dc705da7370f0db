/* Turns named options into a query of the library. The CLI, the server and Python all read their options here, so an
 * option means the same in each. To add one, list it in options.h and below, and read it in request.c. */
#ifndef TOOLS_REQUEST_REQUEST_H
#define TOOLS_REQUEST_REQUEST_H

#include "tools/output/result.h"
#include "tools/request/promql.h"

enum request_kind { REQUEST_QUERY, REQUEST_HIST, REQUEST_SERIES, REQUEST_LABELS, REQUEST_PROMQL, REQUEST_GAPS };

/* The options of each kind besides WITH_SELECTION. A server's clients can set these, so none may name a file or affect
 * the process. The one exception is --plot, which parameters.c reads in a way of its own. */
#define WITH_GROUPING                                                                                                  \
    (WITH(OPTION_AGG) | WITH(OPTION_BY) | WITH(OPTION_EVERY) | WITH(OPTION_OFFSET) | WITH(OPTION_CLOSED) |             \
     WITH(OPTION_FILL) | WITH(OPTION_FILL_LIMIT) | WITH(OPTION_CYCLE))
#define WITH_QUERY (WITH_GROUPING | WITH(OPTION_LIMIT) | WITH(OPTION_LATEST) | WITH(OPTION_WIDE) | WITH(OPTION_PLOT))
#define WITH_GAPS (WITH(OPTION_LONGER_THAN) | WITH(OPTION_LIMIT))
#define WITH_HIST (WITH(OPTION_EVERY) | WITH(OPTION_BINS) | WITH(OPTION_RANGE) | WITH(OPTION_PLOT))

/* The points that --tag, --metric, --match, --from, --to and --value select. It points into itself, so it cannot be
 * copied. */
struct selection {
    tsdb_selection points;
    int64_t from, to;
};

/* A histogram has an axis for each --metric, or one if there is no --metric. */
struct axes {
    size_t count;
    const char *metrics[TSDB_AXES_MAX];
    size_t bins[TSDB_AXES_MAX];       /* 0 for the default */
    double ranges[2 * TSDB_AXES_MAX]; /* NaN for the metric's own */
};

/* It points into the arguments that it was read from, and owns no memory. */
struct request {
    enum request_kind kind;
    struct selection selection;
    tsdb_grouping grouping; /* without aggregates, a query reads points; a histogram uses only `every` and `zone` */
    bool is_latest, is_wide, is_chart;
    int64_t longest_step; /* that is no gap */
    uint64_t limit;       /* of rows, or NO_LIMIT; the reader of the cursor must apply it too */
    struct axes axes;
    const char *label; /* whose values to list, or NULL for the labels */
    tsdb_promql_request promql;
};

/* These three only check and read options. They need no database. The operand, which may be NULL, is the label of
 * REQUEST_LABELS or the expression of REQUEST_PROMQL. */
tool_status selection_read(struct selection *selection, const struct arguments *arguments,
                           struct time_reference reference, const struct channel *channel);
tool_status request_read(struct request *request, enum request_kind kind, const char *operand,
                         const struct arguments *arguments, struct time_reference reference,
                         const struct channel *channel);
tool_status request_check_plot(const struct arguments *arguments, const struct channel *channel);

/* `type` may be NULL, and only PromQL sets it. */
tsdb_status request_start(const struct request *request, tsdb_db *db, tsdb_promql_type *type, tsdb_cursor **cursor);

/* Computes one shard's partial result of an aggregate, a histogram or PromQL. `survey` is as in tsdb_partial_histogram.
 */
tsdb_status request_partial(const struct request *request, tsdb_db *db, const tsdb_partial *survey,
                            tsdb_partial *partial);

#endif
