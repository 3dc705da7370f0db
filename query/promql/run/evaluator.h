/* Evaluates a plan on one device. The matrices stay in that device's memory, and only the answer comes back. */
#ifndef QUERY_PROMQL_RUN_EVALUATOR_H
#define QUERY_PROMQL_RUN_EVALUATOR_H

#include "query/promql/plan/planner.h"
#include "query/scan/range.h"

/* A time and a value. */
#define SAMPLE_BYTES 16
/* The CPU shares a scan as up to this many tasks. The number of threads does not enter, so it cannot change how sums
 * round. */
#define SCAN_TASKS 64
/* A thread lists the runs of about this many points at a time. It holds those of mixed vectors, and with fewer it would
 * read the directories at its edges too often. */
#define READER_POINTS 0x1p21

struct evaluator;

/* A back end. After a failure, which the evaluator's status keeps, its calls do nothing. */
struct promql_executor {
    void (*begin)(struct evaluator *evaluator, struct timing *timing);
    void (*end)(struct evaluator *evaluator);

    /* Memory of the device. `release` takes NULL too. */
    void *(*allocate)(struct evaluator *evaluator, size_t bytes, bool zeroed);
    void (*release)(struct evaluator *evaluator, const void *memory);
    void (*upload)(struct evaluator *evaluator, void *to, const void *from, size_t bytes);
    void (*download)(struct evaluator *evaluator, void *to, const void *from, size_t bytes);

    void (*run)(struct evaluator *evaluator, const struct operation *operation);

    /* Decodes the samples of some of a source's rows, and runs an operation on their windows. It supplies the
     * operation's rows, samples and scratch. */
    void (*scan)(struct evaluator *evaluator, struct selector_source *source, struct row_span rows,
                 const struct operation *operation);
    bool scan_folds; /* given `states`, it folds each row into its target there, and writes no matrix */
};

extern const struct promql_executor promql_cpu_executor;
extern const struct promql_executor promql_gpu_executor;

struct evaluator {
    const struct promql_executor *executor;
    void *work; /* the executor's */
    struct planner *planner;
    unsigned threads;
    pthread_t caller;
    double deadline; /* by clock_seconds */
    tsdb_status status;

    /* The bytes that the matrices should keep within, those that they hold, and the most that any one may have. */
    uint64_t budget, held, limit;
    uint64_t *fault; /* on the device */
};

/* What the planner's context points at. */
struct evaluation_settings {
    unsigned threads;
    double deadline;
};

struct matrix {
    double *values;
    size_t bytes;
    uint32_t rows;
};

/* ---- evaluator.c ---- */

static inline bool evaluator_ok(const struct evaluator *evaluator)
{
    return evaluator->status == TSDB_OK;
}

/* Records a failure, unless there was one already, and tells whether all is still well. */
bool evaluator_note(struct evaluator *evaluator, tsdb_status status);

/* Fails once the time is up or, on the caller's thread, if the caller cancels. Any thread may call it. */
tsdb_status evaluator_check(const struct evaluator *evaluator);

/* Refuses what would need more memory than any part of a query may have. Any thread may call it. */
tsdb_status evaluator_admit(const struct evaluator *evaluator, double bytes);

/* A matrix of rows of so many bytes. */
struct matrix matrix_new(struct evaluator *evaluator, size_t rows, size_t row_bytes, bool zeroed);
void matrix_free(struct evaluator *evaluator, struct matrix matrix);

/* Copies an array to the device, until it is released. NULL stays NULL. */
void *evaluator_upload(struct evaluator *evaluator, const void *array, size_t count, size_t size);

/* What is left of the budget, or else a small part of it. */
uint64_t evaluator_room(const struct evaluator *evaluator);

/* An operation of a node with an item for each of some rows at each step. */
struct operation operation_of(const struct evaluator *evaluator, const struct node *node, enum operation_kind kind,
                              uint32_t rows, struct steps steps);
void operation_run(struct evaluator *evaluator, const struct operation *operation);

/* Waits for the device, and fails if an operation has found an error. */
void faults_check(struct evaluator *evaluator);

/* ---- evaluate.c ---- */

static inline struct row_span all_rows(const struct node *node)
{
    return (struct row_span){0, node->labels.count};
}

/* Gives a node's matrix at some of its steps. Only a node that goes by rows can give fewer than all rows. */
struct matrix evaluate(struct evaluator *evaluator, const struct node *node, struct steps steps, struct row_span rows);

/* ---- aggregations.c ---- */

/* Folds the rows of a matrix that is at hand. */
struct matrix matrix_fold(struct evaluator *evaluator, const struct node *node, enum function function,
                          const struct groups *groups, struct matrix input, struct steps steps);
struct matrix evaluate_fold(struct evaluator *evaluator, const struct node *node, struct steps steps);
struct matrix evaluate_groups(struct evaluator *evaluator, const struct node *node, struct steps steps);

/* ---- windowing.c ---- */

struct matrix evaluate_windows(struct evaluator *evaluator, const struct node *node, struct steps steps,
                               struct row_span rows);

/* The same for a source, on a device whose scan folds. It takes the fields for that from `folding`. */
void windows_fold(struct evaluator *evaluator, const struct node *node, struct steps steps, struct row_span rows,
                  const struct operation *folding);

/* Roughly what evaluating the windows at so many steps holds besides the result: for each row, and in all. */
double windows_row_bytes(const struct node *node, uint32_t steps);
double windows_bytes(const struct evaluator *evaluator, const struct node *node, uint32_t steps);

/* Gives the chunks that may have samples of some rows, in an operation's windows, and a filter with their box. The
 * chunks are taken from `within`, unless that is NULL. The range needs freeing after a failure too. */
tsdb_status source_range(struct selector_source *source, struct row_span rows, const struct operation *operation,
                         const chunk_places *within, struct scan_range *range);

/* The first of some rows, and as many more as have about so many points. Each counts for `extra` more than its own. */
struct row_span source_block(const struct selector_source *source, struct row_span rows, double points, double extra);

/* The rows that one of the CPU's threads takes at a time, out of some of a source's. */
uint32_t source_task_rows(const struct selector_source *source, struct row_span rows);

/* Only an instant selector sees stale markers. */
static inline bool operation_skips_stale(const struct operation *operation)
{
    return operation->function != FUNCTION_LATEST && operation->function != FUNCTION_LATEST_TIME;
}

/* ---- tables.c ---- */

typedef LIST(uint32_t) row_list;

/* These give a table that needs freeing after a failure too, and leave out the rows that are empty. The first evaluates
 * a node at all of its steps, on the device that suits the plan. `rows`, unless NULL, gets the node's row for each of
 * the table's. The second reads the samples in all of a selector's windows. */
tsdb_status node_evaluate(struct planner *planner, struct node *node, struct series_table *table, row_list *rows);
tsdb_status node_read_samples(struct planner *planner, struct node *node, struct series_table *table);

/* ---- cpu/range_vector.c ---- */

/* For a node that has a source. The table's rows have the node's rows in place of their sets. */
tsdb_status cpu_range_vector_read(const struct evaluator *evaluator, const struct node *node,
                                  struct series_table *table);

#endif
