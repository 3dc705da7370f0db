/* Drives an executor through a scan range: first the fused path, in batches of chunks, and then the general path, in
 * partitions that fit its budget. */
#include "query/scan/pass.h"

#include "engine/core/device.h"
#include "query/scan/partitions.h"

/* About what the general path takes for a row, in rows of the fused path. */
#define GENERAL_ROW_WEIGHT 20
/* No less than a vector's entry in the GPU cache. */
#define VECTOR_ENTRY_BYTES 160
/* A cursor holds a partition's result for as long as its caller takes, so that gets only a part of the budget. Very
 * small partitions would cost more in planning than they save. */
#define WAITING_PART 16
#define LEAST_WAITING_BYTES ((uint64_t)16 << 20)
/* Readahead brings in at most this many times what a pass needs, or else its chunks are asked for one by one. */
#define READAHEAD_EXCESS 4

struct driver {
    struct pass pass;
    const struct scan_range *partition;
    struct result *result;

    const struct executor *executor;
    void *work;
    struct batch_limits limits;
};

size_t cell_budget(const tsdb_db *db, uint32_t details)
{
    /* A plain cell's key, state and outputs take about twice what a row does, and are copied once as they merge. */
    return core_row_budget(&db->core) / 4 / (state_bytes(details) / sizeof(struct state));
}

size_t general_budget(const tsdb_db *db)
{
    return core_row_budget(&db->core) / 2;
}

size_t partition_budget(const tsdb_db *db, const struct scan_spec *spec)
{
    uint64_t bytes = MAX(db->core.options.memory_bytes / WAITING_PART, LEAST_WAITING_BYTES);

    if (spec->sink == SINK_ROWS)
        return MIN(core_row_budget(&db->core), bytes / BYTES_PER_ROW);
    return MIN(cell_budget(db, spec->details), bytes / (result_words(spec, 1) * sizeof(uint64_t)));
}

/* Bounds the number of slices by the times of the plan's segments, which are far fewer than its chunks. */
static uint64_t slices_at_most(const struct scan_range *range, struct buckets buckets)
{
    uint64_t slices = 0;

    for (size_t i = 0; i < range->plan->segments.count; i++) {
        const struct planned_segment *planned = &range->plan->segments.items[i];
        uint64_t further = buckets_between(buckets, planned->box.first_time, planned->box.last_time);
        slices += planned->segment->vectors * (MIN(further, VECTOR_ROWS - 1U) + 1);
    }
    return slices;
}

size_t batch_length(struct batch_limits limits, const struct scan_range *range, size_t first, struct buckets buckets)
{
    uint64_t bytes = 0, slices = 0;
    size_t end = first;

    if (first == 0) {
        struct chunk_totals totals = scan_range_totals(range);
        if (totals.bytes + totals.vectors * VECTOR_ENTRY_BYTES <= limits.bytes &&
            (buckets.width ? slices_at_most(range, buckets) : totals.vectors) + range->plan->dead_runs.count +
                    failing_runs_at_most(&range->filter, totals.rows, totals.vectors) <=
                limits.slices)
            return range->places.count;
    }
    for (; end < range->places.count; end++) {
        const struct chunk_summary *summary = plan_summary(range->plan, range->places.items[end]);
        bytes += summary->bytes + (uint64_t)summary->vectors * VECTOR_ENTRY_BYTES;
        slices += chunk_slices(summary, buckets) + plan_dead(range->plan, range->places.items[end]).count +
                  failing_runs_at_most(&range->filter, summary->rows, summary->vectors);
        if (end > first && (bytes > limits.bytes || slices > limits.slices))
            break;
    }
    return end - first;
}

/* Hands the scan range's chunks to the executor, in batches within its limits. */
static tsdb_status batches_run(const struct driver *driver, const struct scan_range *range, bool fusing)
{
    struct buckets buckets = fusing ? driver->pass.spec.grid.buckets : (struct buckets){0};
    struct scan_range batch = *range, sized = *range;
    tsdb_status status = TSDB_OK;

    if (fusing && scan_spec_tests_values(&driver->pass.spec, &range->filter))
        sized.filter.values.count = 0; /* It splits no slice. */
    for (size_t done = 0; status == TSDB_OK && done < range->places.count; done += batch.places.count) {
        batch.places =
            (chunk_places){range->places.items + done, batch_length(driver->limits, &sized, done, buckets), 0};
        plan_count_reads(range->plan, batch.places.count);
        status = scan_range_report(range, (double)done / (double)range->places.count);
        if (status == TSDB_OK)
            status = (fusing ? driver->executor->fuse : driver->executor->gather)(driver->work, &batch);
    }
    return status;
}

static tsdb_status rows_run(void *context, const struct scan_range *range)
{
    const struct driver *driver = context;
    tsdb_status status = batches_run(driver, range, false);

    return status == TSDB_OK ? driver->executor->settle(driver->work, range) : status;
}

/* Gives the part of the partition that one path takes. */
static tsdb_status path_range(const struct scan_range *partition, enum take take, struct scan_range *part)
{
    *part = scan_range_borrow(partition);
    part->take = take;
    if (partition->plan->totals.general_rows == 0 || take == TAKE_ALL) {
        part->places.count = take == TAKE_GENERAL ? 0 : part->places.count;
        return TSDB_OK;
    }
    part->places = (chunk_places){0};
    tsdb_status status = LIST_RESERVE(&part->places, partition->places.count);
    for (size_t i = 0; status == TSDB_OK && i < partition->places.count; i++) {
        const struct planned_chunk *chunk = &partition->plan->chunks.items[partition->places.items[i]];
        if (take == TAKE_GENERAL ? chunk->general_rows > 0
                                 : chunk->entry->summary.mixed_vectors < chunk->entry->summary.vectors)
            part->places.items[part->places.count++] = partition->places.items[i];
    }
    return status;
}

/* Rows that need no order need no partitions either, so they go to the sink a few chunks at a time. */
static tsdb_status unordered_run(struct driver *driver, const struct scan_range *range, size_t budget)
{
    struct scan_range part = scan_range_borrow(range);
    tsdb_status status = TSDB_OK;

    for (size_t first = 0, end = 0; status == TSDB_OK && first < range->places.count; first = end) {
        for (uint64_t rows = 0; end < range->places.count; end++) {
            rows += range->plan->chunks.items[range->places.items[end]].general_rows;
            if (end > first && rows > budget)
                break;
        }
        part.places = (chunk_places){range->places.items + first, end - first, 0};
        part.progress_share = progress_share_between(range->progress_share, (double)first / (double)range->places.count,
                                                     (double)end / (double)range->places.count);
        status = rows_run(driver, &part);
    }
    return status;
}

static tsdb_status path_run(struct driver *driver, enum take take, struct progress_share progress_share)
{
    const struct budget budget = {.cost = COST_ROWS, .amount = general_budget(driver->pass.db)};
    enum sink sink = driver->pass.spec.sink;
    struct scan_range range;
    tsdb_status status = path_range(driver->partition, take, &range);

    range.progress_share = progress_share;
    range.by_series = sink != SINK_JOINT; /* a joint histogram's groups are tags, which no partition may split */
    if (status == TSDB_OK && take == TAKE_FUSED)
        status = batches_run(driver, &range, true);
    else if (status == TSDB_OK && !scan_spec_needs_order(&driver->pass.spec))
        status = unordered_run(driver, &range, budget.amount);
    else if (status == TSDB_OK)
        status = scan_partitions_visit(&range, budget, rows_run, driver);
    scan_range_free(&range);
    return status;
}

static tsdb_status paths_run(struct driver *driver)
{
    const struct scan_range *partition = driver->partition;
    const struct chunk_totals *totals = &partition->plan->totals;

    if (driver->pass.spec.sink == SINK_ROWS)
        return rows_run(driver, partition);
    if (scan_spec_is_sparse(&driver->pass.spec) && driver->executor == &cpu_executor)
        return path_run(driver, TAKE_ALL, partition->progress_share);

    double fused = (double)totals->rows / (double)(1 + totals->rows + totals->general_rows * GENERAL_ROW_WEIGHT);
    tsdb_status status = path_run(driver, TAKE_FUSED, progress_share_between(partition->progress_share, 0, fused));
    return status == TSDB_OK
               ? path_run(driver, TAKE_GENERAL, progress_share_between(partition->progress_share, fused, 1))
               : status;
}

static tsdb_status pass_run_on(enum backend backend, void *context, struct timing *timing)
{
    struct driver *driver = context;

    result_free(driver->result);
    driver->executor = backend == BACKEND_GPU ? &gpu_executor : &cpu_executor;
    driver->work = NULL;
    tsdb_status status = driver->executor->begin(&driver->pass, timing, &driver->work, &driver->limits);
    if (status == TSDB_OK)
        status = paths_run(driver);
    if (status == TSDB_OK)
        status = driver->executor->finish(driver->work, driver->result);
    if (driver->work)
        driver->executor->end(driver->work);
    driver->result->grid = driver->pass.spec.grid;
    return status;
}

/* A job that would sort its rows, or hand them all over, is worth the GPU much sooner than one that reduces them. */
static struct job_size pass_size(const struct scan_range *partition, const struct scan_spec *spec)
{
    struct chunk_totals own = scan_range_totals(partition), all = partition->plan->totals;
    const uint64_t uncached = (uint64_t)((double)own.rows * gpu_uncached_share(partition->plan, &partition->places));

    if (spec->sink == SINK_ROWS || spec->sink == SINK_QUANTILES || scan_spec_is_sparse(spec)) {
        double share = partition->plan->wanted_share;
        return (struct job_size){spec->sink == SINK_ROWS ? JOB_READ : JOB_SORT, (uint64_t)(share * (double)own.rows),
                                 (uint64_t)(share * (double)all.rows), uncached};
    }
    return (struct job_size){
        JOB_REDUCE,
        (uint64_t)(partition->plan->wanted_share * (double)(own.rows + own.general_rows * GENERAL_ROW_WEIGHT)),
        (uint64_t)(partition->plan->wanted_share * (double)(all.rows + all.general_rows * GENERAL_ROW_WEIGHT)),
        uncached};
}

bool pass_expects_gpu(const struct scan_range *partition, const struct scan_spec *spec)
{
    return device_expects_gpu(&partition->plan->db->core.devices, pass_size(partition, spec));
}

/* Estimates the most memory that a pass holds at once, by the sizes that its budgets assume. */
static uint64_t pass_bytes(const struct scan_range *partition, const struct pass *pass)
{
    const struct scan_spec *spec = &pass->spec;
    struct chunk_totals totals = scan_range_totals(partition);
    uint64_t budget = core_row_budget(&pass->db->core), rows = MIN(totals.general_rows, general_budget(pass->db));

    if (spec->sink == SINK_ROWS)
        rows = MIN(totals.rows, partition_budget(pass->db, spec));
    else if (spec->sink == SINK_QUANTILES || scan_spec_is_sparse(spec))
        rows = MIN(totals.rows, budget);
    else if (spec->sink == SINK_STATES)
        rows += MIN(MIN(totals.rows, low_mask(spec->grid.bits)), pass->state_budget) * (budget / pass->state_budget);
    return rows * BYTES_PER_ROW;
}

tsdb_status pass_run(const struct scan_range *partition, const struct scan_spec *spec, struct result *result)
{
    tsdb_db *db = partition->plan->db;
    struct driver driver = {
        .pass = {db, partition->plan, *spec, cell_budget(db, spec->details)}, .partition = partition, .result = result};

    driver.pass.spec.grid = scan_range_grid(partition, spec->grid.buckets);
    driver.pass.spec.with_remainders |= spec->details && partition->plan->has_remainders;
    if (scan_range_totals(partition).bytes * READAHEAD_EXCESS > partition->plan->snapshot->set->stored_bytes)
        store_read_ahead(db->core.store);
    uint64_t bytes = pass_bytes(partition, &driver.pass);
    while (!memory_budget_take(&db->memory_budget, &bytes)) {
        tsdb_status status = scan_range_report(partition, 0);
        if (status != TSDB_OK)
            return status;
    }
    tsdb_status status = device_run(&db->core.devices, pass_size(partition, spec), pass_run_on, &driver);
    memory_budget_release(&db->memory_budget, bytes);
    return status;
}
