/* Turns a syntax tree into a plan. All work on labels happens here, once for each series. */
#ifndef QUERY_PROMQL_PLAN_PLANNER_H
#define QUERY_PROMQL_PLAN_PLANNER_H

#include "query/promql/plan/label_sets.h"
#include "query/promql/plan/node.h"

/* A classic histogram's bucket has its upper bound in the first label. The server stores each bucket of a native one
 * with its range in the second. */
#define BOUND_LABEL "le"
#define RANGE_LABEL "tsdb_bucket"

/* After a failure, which `labels.status` keeps, the calls that plan give NULL and do nothing more. */
struct planner {
    const tsdb_promql_request *request;
    tsdb_db *db;               /* NULL where the selectors' values come from partial results */
    struct snapshot *snapshot; /* likewise */
    struct progress *progress;
    uint64_t memory_bytes;

    /* The first evaluates a node at all of its steps, for count_values, whose labels depend on values. The second gives
     * what the partial results have for a selector: values at some steps or, where those are NULL, samples. */
    tsdb_status (*evaluate)(struct planner *planner, struct node *node, struct series_table *table);
    tsdb_status (*fetch)(struct planner *planner, const struct expression *selector, const struct steps *steps,
                         struct series_table *table);
    void *context;

    struct label_sets labels;
    LIST(struct node *) nodes;
    LIST(void *) allocations;
    uint64_t allocated_bytes;
    enum { METADATA_UNKNOWN, METADATA_NONE, METADATA_STORED } metadata; /* whether tags have __type__ or __unit__ */
};

/* ---- planner.c ---- */

static inline bool planner_ok(const struct planner *planner)
{
    return planner->labels.status == TSDB_OK;
}

/* Records a failure, unless there was one already, and tells whether all is still well. */
bool planner_note(struct planner *planner, tsdb_status status);

/* Lets the caller cancel, and checks the plan's size. */
void planner_check(struct planner *planner);

/* For a loop over rows, which it checks after each millisecond or so. */
static inline bool planner_goes_on(struct planner *planner, size_t row)
{
    enum { ROWS_PER_CHECK = 4096 };

    if (row % ROWS_PER_CHECK == ROWS_PER_CHECK - 1)
        planner_check(planner);
    return planner_ok(planner);
}

/* Zeroed memory, with one element to spare, that lasts as long as the plan. */
void *planner_allocate(struct planner *planner, size_t count, size_t size);

/* A node with the steps and the labels of its first input, if it has one. */
struct node *node_new(struct planner *planner, enum node_kind kind, enum function function, size_t place,
                      struct node *input);
struct node *node_fill(struct planner *planner, enum function function, double value, struct steps steps);

/* A node that has the rows of a table, which it takes over. */
struct node *node_of_table(struct planner *planner, enum node_kind kind, size_t place, struct series_table *table);

/* Adds a row with room for so many values, which are all absent, and perhaps for their times. It counts the values in
 * `total`, and refuses a table that would pass the limit for a result. */
struct table_row *table_add(struct planner *planner, struct series_table *table, uint32_t set, uint32_t count,
                            bool with_times, uint64_t *total);
void planner_free(struct planner *planner);

/* ---- expression.c ---- */

/* For an expression that is a scalar or an instant vector. */
struct node *plan_expression(struct planner *planner, const struct expression *expression, struct steps steps);

/* ---- stored_labels.c ---- */

/* Gives the rows' sets, and reads them if need be. */
const uint32_t *labels_read(struct planner *planner, struct row_labels *labels);

/* Gives each stored series the set of up to TSDB_KEYS_MAX listed labels. It takes them from the inverted index, and
 * reads no tag. */
void labels_keep_stored(struct planner *planner, const struct row_labels *labels, const struct name_list *list,
                        uint32_t *sets);

/* Whether any stored tag has the label __type__ or __unit__. */
bool metadata_is_stored(struct planner *planner);

/* Whether stored series stay distinct without their metrics, and have no other label that goes with those. */
bool labels_need_only_tags(struct planner *planner, const struct row_labels *labels);

/* ---- grouping.c ---- */

/* A list that has BOUND_LABEL gets RANGE_LABEL too, so that one query suits both kinds of histogram. */
struct name_list names_of(struct planner *planner, const struct label_list *list);

/* The first groups rows by the labels that a list keeps, and an inverted one never keeps the metric's name. The second
 * groups them by a set for each, or NO_ROW. Groups are numbered as they are first met. */
struct groups groups_by_names(struct planner *planner, struct row_labels *labels, const struct name_list *list);
struct groups groups_by_sets(struct planner *planner, const uint32_t *sets, uint32_t count);

struct node *node_fold(struct planner *planner, enum function function, size_t place, struct node *input,
                       struct groups groups);

/* Each gives its input under other labels. Rows that then look alike become one, and may not both have a value at any
 * step. */
struct node *node_relabel(struct planner *planner, size_t place, struct node *input, const uint32_t *sets);
struct node *node_drop_metric(struct planner *planner, size_t place, struct node *input);

/* ---- windows.c ---- */

/* A use of a selector or a subquery. */
struct window_call {
    enum function function; /* FUNCTION_COPY where only the samples are wanted */
    const struct expression *windowed;
    const struct expression *parameter; /* or NULL */
};

/* Tells whether an expression is a selector, or a function of the windows of a selector or a subquery. */
bool window_call_of(const struct expression *expression, struct window_call *call);

/* Whether a database can evaluate the call by itself, which it cannot if the parameter depends on series. */
bool window_call_is_local(const struct window_call *call);

/* The steps at which a subquery's expression is evaluated. */
struct steps subquery_steps(struct planner *planner, const struct expression *subquery, struct steps steps);

/* Its rows still have their metrics. */
struct node *plan_windows(struct planner *planner, const struct window_call *call, struct steps steps);

/* ---- source.c ---- */

/* Finds the series that a selector matches within some times, and their chunks. */
void source_open(struct planner *planner, const struct expression *selector, int64_t from, int64_t to,
                 struct node *node);
void source_close(struct selector_source *source);

/* ---- match.c, relabel.c, histograms.c and count_values.c ---- */

struct node *plan_match(struct planner *planner, const struct expression *binary, struct node *left,
                        struct node *right);
struct node *plan_label_call(struct planner *planner, const struct expression *call, struct node *input);
struct node *plan_buckets(struct planner *planner, const struct expression *call, struct node *input);
struct node *plan_count_values(struct planner *planner, const struct expression *aggregate, struct node *input);

#endif
