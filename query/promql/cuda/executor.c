/* Runs PromQL's operations on the GPU. A selector's chunks come from the GPU's cache. */
#include "query/cuda/cache.h"
#include "query/cuda/work.h"
#include "query/promql/cuda/kernels.h"
#include "query/promql/ops/sliding.h"
#include "query/promql/run/evaluator.h"

/* The matrices take this part of the GPU's memory, and no more than so many times what they would take of the host's.
 */
#define MEMORY_PART 16
#define TIMES_THE_HOST 32
/* What listing and sorting a run takes. */
#define RUN_BYTES 48
/* A block of this many samples takes a millisecond, which outweighs its launches and lets other queries in between. */
#define BLOCK_POINTS 0x1p27
/* Rows and items are numbered in 32 bits. */
#define MOST_POINTS (1U << 30)
/* Where up to the first number of windows overlap, they are shared among the second number of items. Those read samples
 * more often, but neighbouring threads then read and write near one another, which is up to three times as fast. */
#define FEW_OVERLAPPING 32
#define ITEMS_PER_OVERLAP 4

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

/* Fills in what the chunks' index entries say of their runs. */
static void runs_bound(struct evaluator *evaluator, const struct scan_range *range, struct samples_wanted *wanted)
{
    bool *overlapping = array_new(range->places.count, sizeof *overlapping), any = false;
    uint64_t runs = 0;

    for (size_t i = 0; overlapping && i < range->places.count; i++) {
        const struct index_entry *entry = range->plan->chunks.items[range->places.items[i]].entry;
        const uint32_t dead = plan_dead(range->plan, range->places.items[i]).count, vectors = entry->summary.vectors,
                       mixed = entry->summary.mixed_vectors;
        any |= overlapping[i] = entry->overlapping;
        runs += MIN(vectors * (entry->overlapping ? GAP_PART : 1) + mixed * VECTOR_ROWS + dead, entry->summary.rows);
        wanted->most_split += entry->overlapping ? vectors : MIN(mixed + dead, vectors);
    }
    wanted->most_runs = (uint32_t)runs;
    if (evaluator_note(evaluator,
                       overlapping ? evaluator_admit(evaluator, (double)runs * RUN_BYTES) : FAIL_NO_MEMORY()))
        wanted->overlapping = evaluator_upload(evaluator, any ? overlapping : NULL, range->places.count, sizeof any);
    free(overlapping);
}

/* Decodes the samples of a block. Its chunks must all be resident at once. */
static struct samples block_decode(struct evaluator *evaluator, const struct scan_range *range,
                                   struct samples_wanted wanted)
{
    struct gpu_work *work = evaluator->work;
    struct gpu_job *job = &work->job;
    struct batch_view batch = {.chunk_count = (uint32_t)range->places.count};
    struct samples samples = {0};
    struct run_totals totals;

    runs_bound(evaluator, range, &wanted);
    plan_count_reads(range->plan, range->places.count);
    /* Other queries would wait for this one's earlier kernels while it holds the cache. */
    gpu_wait(job);
    if (!evaluator_ok(evaluator))
        return samples;
    batch.chunks = cache_admit(range->plan->db, job, range, &batch.vector_count);
    batch.dead = gpu_ok(job) && range->plan->dead ? gpu_dead_upload(work, range) : NULL;

    struct sample_runs runs = gpu_runs_list(job, &batch, &wanted, &totals);
    if (gpu_ok(job) && evaluator_note(evaluator, evaluator_admit(evaluator, (double)totals.points * SAMPLE_BYTES)))
        samples = gpu_runs_decode(job, &runs, &wanted, &totals);
    gpu_free(job, wanted.overlapping);
    gpu_free(job, batch.dead);
    cache_release(range->plan->db, job);
    status_take(evaluator);
    return samples;
}

static void block_run(struct evaluator *evaluator, const struct scan_range *range, const uint64_t *series,
                      struct operation *operation)
{
    struct gpu_job *job = job_of(evaluator);

    operation->samples = block_decode(evaluator, range,
                                      (struct samples_wanted){.series = series,
                                                              .count = operation->rows,
                                                              .box = range->filter.box,
                                                              .skips_stale = operation_skips_stale(operation)});
    if (!evaluator_ok(evaluator))
        return;
    if (operation->kind == OPERATION_WINDOW_DROPS) {
        struct operation rising = *operation;
        rising.kind = OPERATION_WINDOW_ENDS;
        rising.run = 1;
        rising.columns = operation->steps.count;
        gpu_run(evaluator, &rising);
    }
    if (operation->kind >= OPERATION_WINDOW_DROPS && operation->run <= FEW_OVERLAPPING) {
        operation->run = (operation->run + ITEMS_PER_OVERLAP - 1) / ITEMS_PER_OVERLAP;
        operation->columns = (operation->steps.count + operation->run - 1) / operation->run;
    }
    const size_t scratch = window_scratch(operation->kind) * cell_at(operation, operation->rows, 0);
    operation->scratch = scratch ? gpu_alloc(job, scratch, sizeof(double)) : NULL;
    gpu_run(evaluator, operation);
    gpu_free(job, operation->scratch);
    gpu_free(job, operation->samples.begins);
    gpu_free(job, operation->samples.values);
    gpu_free(job, operation->samples.times);
}

/* The points of a block, so that its samples and its runs fit the room, and its chunks half of the cache. */
static double block_points(const struct evaluator *evaluator, const struct plan *plan)
{
    const struct chunk_totals *totals = &plan->totals;
    const double rows = (double)totals->rows + 1, runs = (double)(totals->vectors + totals->general_rows) / rows;
    const double resident = (double)(totals->bytes + totals->vectors * sizeof(struct resident_vector) + 1) / rows;

    return fmin(fmin((double)evaluator_room(evaluator), BLOCK_POINTS * SAMPLE_BYTES) /
                    (SAMPLE_BYTES + runs * RUN_BYTES),
                (double)cache_budget(plan->db) / 2 / resident);
}

static void gpu_scan_source(struct evaluator *evaluator, struct selector_source *source, struct row_span rows,
                            const struct operation *operation)
{
    struct gpu_work *work = evaluator->work;
    const uint64_t *series =
        evaluator_upload(evaluator, source->series + rows.first, rows.end - rows.first, sizeof *series);
    const double most = block_points(evaluator, &source->plan),
                 scratch =
                     (double)window_scratch(operation->kind) * operation->steps.count * sizeof(double) / SAMPLE_BYTES;

    for (struct row_span block = {0, rows.first}; evaluator_ok(evaluator) && block.end < rows.end;) {
        struct operation part = *operation;
        struct scan_range range;

        block = source_block(source, (struct row_span){block.end, rows.end}, most, scratch);
        part.rows = block.end - block.first;
        part.out += cell_at(operation, block.first - rows.first, 0);
        if (evaluator_note(evaluator, source_range(source, block, operation, NULL, &range)) &&
            evaluator_note(evaluator, evaluator_check(evaluator)))
            block_run(evaluator, &range, series + (block.first - rows.first), &part);
        scan_range_free(&range);
    }
    gpu_work_forget_plan(work);
    gpu_free(&work->job, series);
}

const struct promql_executor promql_gpu_executor = {gpu_begin,    gpu_end, gpu_allocate,    gpu_release, gpu_copy_in,
                                                    gpu_copy_out, gpu_run, gpu_scan_source, false};
