/* Chooses the device for a plan, and brings a node's values to the host. */
#include "codec_gpu/runtime/timing.h"
#include "query/promql/run/evaluator.h"

/* The matrices take this part of memory_bytes, so that several queries can run at once. */
#define BUDGET_PART 4
/* A small memory_bytes still allows one matrix, or one series' samples, of this size. */
#define LEAST_LIMIT (UINT64_C(256) << 20)
/* Positions within a matrix of samples have 32 bits. */
#define MOST_LIMIT (UINT64_C(16) << 30)
/* Up to this size, a matrix is copied sooner than its empty rows are found. */
#define SMALL_MATRIX_BYTES (1U << 20)
/* A value of a matrix costs as much as decoding so many points, and a chunk's checksum and directory as much as this
 * share of its points. */
#define POINTS_PER_VALUE 3
#define DIRECTORY_SHARE 0.05

struct tabulation {
    struct planner *planner;
    const struct node *node;
    struct series_table *table;
    uint32_t *places; /* by the node's row: one more than its row in the table, or 0 */
    uint64_t total;
    double values; /* that the CPU would hold, without a budget */
};

static struct evaluator evaluator_of(struct planner *planner, const struct promql_executor *executor)
{
    const struct evaluation_settings *settings = planner->context;

    return (struct evaluator){.executor = executor,
                              .planner = planner,
                              .threads = settings->threads,
                              .caller = pthread_self(),
                              .deadline = settings->deadline,
                              .budget = planner->memory_bytes / BUDGET_PART,
                              .limit = MIN(MAX(planner->memory_bytes, LEAST_LIMIT), MOST_LIMIT)};
}

/* Replaces a large matrix by its rows that have values, which it lists. It leaves the list empty for a small one. */
static struct matrix empty_rows_drop(struct evaluator *evaluator, const struct node *node, struct matrix matrix,
                                     struct steps steps, row_list *kept)
{
    if (matrix.bytes <= SMALL_MATRIX_BYTES || !evaluator_ok(evaluator) ||
        !evaluator_note(evaluator, LIST_RESERVE(kept, matrix.rows)))
        return matrix;
    struct operation operation = operation_of(evaluator, node, OPERATION_MARK_ROWS, matrix.rows, steps);
    struct matrix marks = matrix_new(evaluator, matrix.rows, sizeof(uint32_t), false);

    operation.columns = 1;
    operation.a.values = matrix.values;
    operation.marks = (uint32_t *)marks.values;
    operation_run(evaluator, &operation);
    if (evaluator_ok(evaluator))
        evaluator->executor->download(evaluator, kept->items, marks.values, marks.bytes);
    matrix_free(evaluator, marks);
    for (uint32_t row = 0; evaluator_ok(evaluator) && row < matrix.rows; row++) {
        if (kept->items[row])
            kept->items[kept->count++] = row;
    }
    if (kept->count == matrix.rows)
        return matrix;

    struct matrix out = matrix_new(evaluator, kept->count, steps.count * sizeof(double), false);
    operation = operation_of(evaluator, node, OPERATION_PASTE, out.rows, steps);
    operation.a = (struct operand){matrix.values,
                                   evaluator_upload(evaluator, kept->items, kept->count, sizeof *kept->items), false};
    operation.out = out.values;
    operation.out_steps = steps.count;
    operation_run(evaluator, &operation);
    evaluator->executor->release(evaluator, operation.a.rows);
    matrix_free(evaluator, matrix);
    return out;
}

/* The table's rows get their sets later, and have the node's rows meanwhile. */
static tsdb_status row_take(struct tabulation *tabulation, uint32_t row, const double *values, uint32_t first,
                            uint32_t count)
{
    struct series_table *table = tabulation->table;
    uint32_t empty = 0;

    while (empty < count && is_absent(values[empty]))
        empty++;
    if (empty == count)
        return TSDB_OK;
    uint32_t *place = &tabulation->places[row];
    struct table_row *own =
        *place && *place <= table->rows.count
            ? &table->rows.items[*place - 1]
            : table_add(tabulation->planner, table, row, table->steps.count, false, &tabulation->total);
    if (!own)
        return tabulation->planner->labels.status;
    *place = (uint32_t)(own - table->rows.items) + 1;
    memcpy(own->values + first, values, count * sizeof *values);
    return TSDB_OK;
}

static void part_tabulate(struct evaluator *evaluator, struct tabulation *tabulation, uint32_t first, uint32_t count)
{
    const struct node *node = tabulation->node;
    const struct steps steps = {steps_at(&node->steps, first), node->steps.step, count};
    row_list kept = {0};
    struct matrix matrix =
        empty_rows_drop(evaluator, node, evaluate(evaluator, node, steps, all_rows(node)), steps, &kept);
    double *values = evaluator_ok(evaluator) ? array_new(matrix.bytes, 1) : NULL;

    faults_check(evaluator);
    if (evaluator_ok(evaluator) && evaluator_note(evaluator, FAIL_UNLESS_ALLOCATED(values)))
        evaluator->executor->download(evaluator, values, matrix.values, matrix.bytes);
    for (uint32_t row = 0; values && evaluator_ok(evaluator) && row < matrix.rows; row++)
        evaluator_note(evaluator, row_take(tabulation, kept.count ? kept.items[row] : row, values + (size_t)row * count,
                                           first, count));
    matrix_free(evaluator, matrix);
    free(values);
    free(kept.items);
}

static tsdb_status tabulate_on(enum backend backend, void *context, struct timing *timing)
{
    struct tabulation *tabulation = context;
    const struct node *node = tabulation->node;
    struct evaluator evaluator =
        evaluator_of(tabulation->planner, backend == BACKEND_GPU ? &promql_gpu_executor : &promql_cpu_executor);

    table_free(tabulation->table);
    tabulation->table->steps = node->steps;
    tabulation->total = 0;
    memset(tabulation->places, 0, node->labels.count * sizeof *tabulation->places);
    evaluator.executor->begin(&evaluator, timing);
    if (!evaluator_ok(&evaluator) && !evaluator.work)
        return evaluator.status;
    struct matrix fault = matrix_new(&evaluator, 1, sizeof *evaluator.fault, true);
    const uint64_t each = MAX(evaluator.budget / 2 / (MAX(node->labels.count, 1U) * sizeof(double)), 1U);

    evaluator.fault = (uint64_t *)fault.values;
    for (uint64_t done = 0; evaluator_ok(&evaluator) && done < node->steps.count; done += each) {
        part_tabulate(&evaluator, tabulation, (uint32_t)done, (uint32_t)MIN(each, node->steps.count - done));
        if (evaluator_ok(&evaluator))
            evaluator_note(&evaluator,
                           progress_report(tabulation->planner->progress, (double)done / node->steps.count));
    }
    matrix_free(&evaluator, fault);
    evaluator.executor->end(&evaluator);
    return evaluator.status;
}

/* The points that a node's selectors may decode, the values that its nodes compute, and the rows that the GPU lacks. */
struct node_work {
    double points, values, uncached_rows;
};

/* NOLINTNEXTLINE(misc-no-recursion): the parser limits the depth */
static void work_add(const struct node *node, struct node_work *work)
{
    const struct plan *plan = node->source ? &node->source->plan : NULL;

    work->values += node->kind == NODE_LABELS ? 0 : (double)node->labels.count * node->steps.count;
    if (plan && plan->chunks.count > 0) {
        work->points += (plan->wanted_share + DIRECTORY_SHARE) * (double)plan->totals.rows;
        work->uncached_rows += gpu_uncached_share(plan, NULL) * (double)plan->totals.rows;
    }
    for (int i = 0; i < MOST_INPUTS; i++) {
        if (node->inputs[i])
            work_add(node->inputs[i], work);
    }
}

/* Of the GPU's matrices, only the answer takes the host's memory. */
static tsdb_status tabulate_within_budget(enum backend backend, void *context, struct timing *timing)
{
    struct tabulation *tabulation = context;
    struct planner *planner = tabulation->planner;
    const double values = backend == BACKEND_GPU
                              ? (double)tabulation->node->labels.count * tabulation->node->steps.count
                              : tabulation->values;
    uint64_t bytes = (uint64_t)fmin(values * sizeof(double), (double)planner->memory_bytes / BUDGET_PART);

    while (!memory_budget_take(&planner->db->memory_budget, &bytes)) {
        tsdb_status status = progress_report(planner->progress, 0);
        if (status != TSDB_OK)
            return status;
    }
    tsdb_status status = tabulate_on(backend, context, timing);
    memory_budget_release(&planner->db->memory_budget, bytes);
    return status;
}

static tsdb_status tabulate(struct tabulation *tabulation)
{
    tsdb_db *db = tabulation->planner->db;
    struct timing timing = timing_start();
    struct node_work work = {0};

    if (!db)
        return tabulate_on(BACKEND_CPU, tabulation, &timing);
    work_add(tabulation->node, &work);
    tabulation->values = work.values + fmin(work.points, READER_POINTS * db->core.options.threads);
    const uint64_t rows = (uint64_t)fmin(work.points + work.values * POINTS_PER_VALUE, 0x1p60);
    return device_run(&db->core.devices, (struct job_size){JOB_WINDOWS, rows, rows, (uint64_t)work.uncached_rows},
                      tabulate_within_budget, tabulation);
}

static int by_set(const void *left, const void *right)
{
    uint32_t a = ((const struct table_row *)left)->set, b = ((const struct table_row *)right)->set;
    return (a > b) - (a < b);
}

/* Puts the rows in the node's order, and gives them their sets. It reads the labels of only those stored series. */
static tsdb_status rows_label(struct planner *planner, const struct node *node, struct series_table *table,
                              row_list *rows)
{
    uint64_t *stored = planner_allocate(planner, table->rows.count, sizeof *stored);
    struct row_labels labels = {
        .count = (uint32_t)table->rows.count, .stored = stored, .nameless = node->labels.nameless};

    if (!stored || table->rows.count == 0 || (rows && !planner_note(planner, LIST_RESERVE(rows, table->rows.count))))
        return planner->labels.status;
    qsort(table->rows.items, table->rows.count, sizeof *table->rows.items, by_set);
    for (size_t i = 0; !node->labels.sets && i < table->rows.count; i++)
        stored[i] = node->labels.stored[table->rows.items[i].set];
    const uint32_t *sets = node->labels.sets ? node->labels.sets : labels_read(planner, &labels);
    for (size_t i = 0; sets && i < table->rows.count; i++) {
        struct table_row *row = &table->rows.items[i];
        if (rows)
            rows->items[rows->count++] = row->set;
        row->set = sets[node->labels.sets ? row->set : i];
    }
    return planner->labels.status;
}

tsdb_status node_evaluate(struct planner *planner, struct node *node, struct series_table *table, row_list *rows)
{
    struct tabulation tabulation = {planner, node, table, array_new(node->labels.count, sizeof(uint32_t)), 0, 0};
    tsdb_status status = tabulation.places ? tabulate(&tabulation) : FAIL_NO_MEMORY();

    free(tabulation.places);
    return status == TSDB_OK ? rows_label(planner, node, table, rows) : status;
}

tsdb_status node_read_samples(struct planner *planner, struct node *node, struct series_table *table)
{
    const struct evaluator evaluator = evaluator_of(planner, &promql_cpu_executor);

    if (!node->source) {
        *table = node->table;
        node->table = (struct series_table){0};
        return TSDB_OK;
    }
    tsdb_status status = cpu_range_vector_read(&evaluator, node, table);
    return status == TSDB_OK ? rows_label(planner, node, table, NULL) : status;
}
