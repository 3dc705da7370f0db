/* Runs PromQL's operations on the GPU. A selector's chunks come from the GPU's cache, and are decoded by the kernels of
 * the general path. */
#include "query/cuda/cache.h"
#include "query/cuda/work.h"
#include "query/promql/cuda/kernels.h"
#include "query/promql/ops/sliding.h"
#include "query/promql/run/evaluator.h"

/* The matrices take this part of the GPU's memory, and no more than so many times what they would take of the host's.
 */
#define MEMORY_PART 16
#define TIMES_THE_HOST 32
/* A decoded row, and the sample that it is sorted into. */
#define BYTES_PER_POINT 40
/* Rows and items are numbered in 32 bits. */
#define MOST_POINTS (1U << 30)

static struct gpu_job *job_of(const struct evaluator *evaluator)
{
    return &((struct gpu_work *)evaluator->work)->job;
}

static void status_take(struct evaluator *evaluator)
{
    evaluator_note(evaluator, job_of(evaluator)->status);
}

static void gpu_begin(struct evaluator *evaluator, struct timing *timing)
{
    struct gpu_work *work = evaluator->work = calloc(1, sizeof *work);

    if (!evaluator_note(evaluator, work ? gpu_job_begin(&work->job, evaluator->threads, timing) : FAIL_NO_MEMORY()) ||
        !work)
        return;
    const uint64_t memory_bytes = MIN(gpu_device()->memory_bytes, gpu_memory_limit());
    work->job.pool = gpu_device()->query_pool;
    evaluator->budget = MIN(memory_bytes / MEMORY_PART, evaluator->budget * TIMES_THE_HOST);
    evaluator->limit = MAX(evaluator->limit, MIN(evaluator->budget, (uint64_t)MOST_POINTS * sizeof(double)));
}

static void gpu_end(struct evaluator *evaluator)
{
    evaluator_note(evaluator, gpu_job_end(job_of(evaluator)));
    free(evaluator->work);
}

static void *gpu_allocate(struct evaluator *evaluator, size_t bytes, bool zeroed)
{
    void *memory = (zeroed ? gpu_alloc_zeros : gpu_alloc)(job_of(evaluator), bytes, 1);

    status_take(evaluator);
    return memory;
}

static void gpu_release(struct evaluator *evaluator, const void *memory)
{
    gpu_free(job_of(evaluator), memory);
}

static void gpu_copy_in(struct evaluator *evaluator, void *to, const void *from, size_t bytes)
{
    gpu_upload(job_of(evaluator), to, from, bytes);
    status_take(evaluator);
}

static void gpu_copy_out(struct evaluator *evaluator, void *to, const void *from, size_t bytes)
{
    gpu_download(job_of(evaluator), to, from, bytes);
    status_take(evaluator);
}

static void gpu_run(struct evaluator *evaluator, const struct operation *operation)
{
    gpu_operation_run(job_of(evaluator), operation);
    status_take(evaluator);
}

/* Decodes a block's rows, from as many chunks at a time as the cache takes. */
static void block_gather(struct evaluator *evaluator, const struct scan_range *range)
{
    struct gpu_work *work = evaluator->work;
    const struct batch_limits limits = {cache_budget(range->plan->db) / 2, UINT64_MAX};
    struct scan_range batch = *range;

    for (size_t done = 0; evaluator_ok(evaluator) && done < range->places.count; done += batch.places.count) {
        batch.places =
            (chunk_places){range->places.items + done, batch_length(limits, range, done, (struct buckets){0}), 0};
        plan_count_reads(range->plan, batch.places.count);
        if (evaluator_note(evaluator, evaluator_check(evaluator)) &&
            evaluator_note(evaluator, gpu_gather_batch(work, &batch)) && work->rows.count > MOST_POINTS)
            evaluator_note(evaluator, evaluator_admit(evaluator, (double)work->rows.count * BYTES_PER_POINT));
    }
}

static void block_run(struct evaluator *evaluator, const struct scan_range *range, const uint64_t *series,
                      struct operation *operation)
{
    struct gpu_work *work = evaluator->work;
    struct gpu_job *job = &work->job;
    const struct sample_order order = {series, operation->rows, range->filter.box.first_time,
                                       range->filter.box.last_time, operation_skips_stale(operation)};

    block_gather(evaluator, range);
    if (evaluator_ok(evaluator)) {
        operation->samples = gpu_samples_sort(job, &work->rows, &order);
        operation->scratch = gpu_alloc(
            job, window_scratch(operation->kind) * cell_at(operation, operation->rows, 0) + 1, sizeof(double));
        gpu_run(evaluator, operation);
        gpu_free(job, operation->scratch);
        gpu_free(job, operation->samples.begins);
        gpu_free(job, operation->samples.values);
        gpu_free(job, operation->samples.times);
    }
    gpu_free_columns(job, &work->rows);
    work->rows = (struct columns){0};
    work->row_capacity = 0;
}

static void gpu_scan_source(struct evaluator *evaluator, struct selector_source *source, struct row_span rows,
                            const struct operation *operation)
{
    struct gpu_work *work = evaluator->work;
    const struct pass pass = {.db = source->plan.db, .plan = &source->plan};
    const uint64_t *series =
        evaluator_upload(evaluator, source->series + rows.first, rows.end - rows.first, sizeof *series);
    row_list ends = {0};

    work->pass = &pass;
    work->spec.sink = SINK_STATES; /* whose rows are gathered with their series, and not their groups */
    if (evaluator_ok(evaluator))
        evaluator_note(evaluator,
                       source_cut(source, rows, operation, (double)evaluator_room(evaluator) / BYTES_PER_POINT, &ends));
    for (size_t i = 0; evaluator_ok(evaluator) && i < ends.count; i++) {
        const struct row_span block = {i ? ends.items[i - 1] : rows.first, ends.items[i]};
        struct operation part = *operation;
        struct scan_range range;

        part.rows = block.end - block.first;
        part.out += cell_at(operation, block.first - rows.first, 0);
        if (evaluator_note(evaluator, source_range(source, block, operation, &range)))
            block_run(evaluator, &range, series + (block.first - rows.first), &part);
        scan_range_free(&range);
    }
    gpu_work_forget_plan(work);
    gpu_free(&work->job, series);
    free(ends.items);
}

const struct promql_executor promql_gpu_executor = {gpu_begin,   gpu_end,      gpu_allocate, gpu_release,
                                                    gpu_copy_in, gpu_copy_out, gpu_run,      gpu_scan_source};
