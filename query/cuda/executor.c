/* Runs passes on the GPU. The host deals in chunks only; everything from vectors down is done by kernels. */
#include "codec_gpu/cuda/sort.h"
#include "query/cuda/cache.h"
#include "query/cuda/partials.h"
#include "query/pass.h"

/* A slice takes about 130 bytes while it is sorted and merged, so one batch's take a sixteenth of the GPU's memory. */
#define MEMORY_PER_SLICE 2048
/* Slices never reach the host, so there may be this many for each cell that does. */
#define SLICES_PER_CELL 8

struct gpu_work {
    const struct pass *pass;
    struct gpu_job job;
    struct goal goal;            /* with the edges in GPU memory */
    struct id_map tags, metrics; /* in GPU memory, once the first batch has brought them */
    bool has_maps;
    const struct overlap_mask *masks;

    struct gpu_partials partials;
    uint64_t *counters;
    struct columns rows; /* gathered */
    size_t row_capacity;
};

static tsdb_status gpu_begin(const struct pass *pass, struct timing *timing, void **opaque, struct batch_limits *limits)
{
    struct gpu_work *work = *opaque = calloc(1, sizeof *work);
    const struct bins *bins = &pass->goal.bins;

    if (!work)
        return FAIL_NO_MEMORY();
    struct gpu_job *job = &work->job;
    if (gpu_job_begin(job, pass->db->options.threads, timing) != CODEC_OK)
        return job->status;

    limits->bytes = cache_budget(pass->db) / 2;
    limits->slices = MIN(gpu_device()->memory_bytes / MEMORY_PER_SLICE, pass->state_budget * SLICES_PER_CELL);
    work->pass = pass;
    work->goal = pass->goal;
    work->partials = (struct gpu_partials){.cell_bits = pass->goal.grid.bits, .budget = limits->slices / 2};
    if (pass->plan->masks.count > 0)
        work->masks = gpu_upload_new(job, pass->plan->masks.items, pass->plan->masks.count, sizeof *work->masks);
    if (pass->goal.sink == SINK_HISTOGRAM) {
        work->goal.bins.edges = gpu_upload_new(job, bins->edges, bins->count + 1, sizeof *bins->edges);
        work->counters = gpu_alloc_zeros(job, bins->count + EXTRA_COUNTERS, sizeof *work->counters);
    }
    return job->status;
}

static struct id_map map_upload(struct gpu_job *job, struct id_map map)
{
    map.ids = map.ids ? gpu_upload_new(job, map.ids, map.count, sizeof *map.ids) : NULL;
    map.ranks = map.ranks ? gpu_upload_new(job, map.ranks, map.count, sizeof *map.ranks) : NULL;
    return map;
}

/* All filters of a pass have the same maps. */
static struct filter filter_upload(struct gpu_work *work, struct filter filter)
{
    if (!work->has_maps) {
        work->tags = map_upload(&work->job, filter.tags);
        work->metrics = map_upload(&work->job, filter.metrics);
        work->has_maps = true;
    }
    filter.tags = work->tags;
    filter.metrics = work->metrics;
    return filter;
}

static const uint32_t *chunk_masks_upload(struct gpu_job *job, const struct scope *batch)
{
    uint32_t *masks = array_new(batch->places.count, sizeof *masks);

    if (!masks) {
        gpu_note(job, FAIL_NO_MEMORY());
        return NULL;
    }
    for (size_t i = 0; i < batch->places.count; i++)
        masks[i] = batch->plan->chunks.items[batch->places.items[i]].mask;
    const uint32_t *uploaded = gpu_upload_new(job, masks, batch->places.count, sizeof *masks);
    free(masks);
    return uploaded;
}

/* Makes the batch resident, and keeps it so while `kernels` run over it. */
static tsdb_status batch_scan(struct gpu_work *work, const struct scope *batch,
                              void (*kernels)(struct gpu_work *, const struct batch_view *, struct tasks *))
{
    tsdb_db *db = work->pass->db;
    struct gpu_job *job = &work->job;
    uint32_t count = (uint32_t)batch->places.count;
    struct resident_chunk *chunks = array_new(count, sizeof *chunks);

    if (!chunks)
        return FAIL_NO_MEMORY();
    pthread_mutex_lock(&db->cache_lock);
    cache_admit(db, job, batch, chunks);
    if (gpu_ok(job)) {
        struct batch_view scan = {.masks = work->masks, .chunk_count = count, .take = batch->take};
        scan.vector_count = chunks[count - 1].first_vector + chunks[count - 1].vectors;
        scan.filter = filter_upload(work, batch->filter);
        scan.chunks = gpu_upload_new(job, chunks, count, sizeof *chunks);
        scan.chunk_masks = work->masks ? chunk_masks_upload(job, batch) : NULL;

        struct tasks tasks =
            gpu_tasks_make(job, &scan, batch->take == TAKE_FUSED ? work->goal.grid.buckets : (struct buckets){0});
        kernels(work, &scan, &tasks);
        gpu_free(job, tasks.starts);
        gpu_free(job, tasks.items);
        gpu_free(job, scan.chunk_masks);
        gpu_free(job, scan.chunks);
    }
    gpu_wait(job);
    pthread_mutex_unlock(&db->cache_lock);
    free(chunks);
    return job->status;
}

static void fused_kernels(struct gpu_work *work, const struct batch_view *scan, struct tasks *tasks)
{
    struct gpu_job *job = &work->job;
    const struct goal *goal = &work->goal;

    gpu_tasks_number(job, tasks);
    struct row_range *ranges = gpu_alloc(job, tasks->total, sizeof *ranges);
    struct gpu_states slices = {0};
    if (goal->sink == SINK_STATES)
        slices = (struct gpu_states){gpu_alloc(job, tasks->total, sizeof *slices.cells),
                                     gpu_alloc(job, tasks->total, sizeof *slices.states), tasks->total};

    gpu_cut(job, scan, goal, tasks, ranges, &slices);
    if (goal->sink == SINK_HISTOGRAM)
        gpu_fused_count(job, tasks, ranges, &goal->bins, work->counters);
    else if (goal->measure != MEASURE_TIMES)
        gpu_fused_reduce(job, tasks, ranges, goal->measure, slices.states);
    gpu_free(job, ranges);
    gpu_partials_add(job, &work->partials, slices);
}

static tsdb_status gpu_fuse(void *work, const struct scope *batch)
{
    return batch_scan(work, batch, fused_kernels);
}

static void rows_reserve(struct gpu_work *work, size_t more)
{
    struct gpu_job *job = &work->job;
    struct columns old = work->rows;

    if (old.count + more <= work->row_capacity)
        return;
    work->row_capacity = MAX(old.count + more, 2 * old.count);
    work->rows = gpu_alloc_columns(job, work->row_capacity);
    work->rows.count = old.count;
    gpu_copy(job, work->rows.series, old.series, old.count * sizeof *old.series);
    gpu_copy(job, work->rows.times, old.times, old.count * sizeof *old.times);
    gpu_copy(job, work->rows.values, old.values, old.count * sizeof *old.values);
    gpu_free_columns(job, &old);
}

static void gather_kernels(struct gpu_work *work, const struct batch_view *scan, struct tasks *tasks)
{
    struct gpu_job *job = &work->job;
    struct columns *rows = &work->rows;

    gpu_gather_count(job, scan, tasks);
    gpu_tasks_number(job, tasks);
    rows_reserve(work, tasks->total);
    if (gpu_ok(job) && tasks->total > 0) {
        struct columns end = {rows->series + rows->count, rows->times + rows->count, rows->values + rows->count,
                              tasks->total};
        gpu_gather(job, scan, tasks, work->goal.sink == SINK_ROWS, &end);
        rows->count += tasks->total;
    }
}

static tsdb_status gpu_gather_batch(void *work, const struct scope *batch)
{
    return batch_scan(work, batch, gather_kernels);
}

static tsdb_status gpu_settle(void *opaque, const struct filter *filter)
{
    struct gpu_work *work = opaque;
    struct gpu_job *job = &work->job;
    const struct goal *goal = &work->goal;

    if (work->rows.count == 0)
        return job->status;
    gpu_sort_rows(job, &work->rows);
    if (goal->sink == SINK_ROWS)
        return job->status;

    if (goal->sink == SINK_HISTOGRAM) {
        gpu_rows_count(job, &work->rows, &goal->bins, work->counters);
    } else {
        struct filter uploaded = filter_upload(work, *filter);
        gpu_rows_to_cells(job, &work->rows, &uploaded, &goal->grid);
        gpu_partials_add(job, &work->partials, gpu_reduce_rows(job, &work->rows, goal->measure));
    }
    gpu_free_columns(job, &work->rows);
    work->rows = (struct columns){0};
    work->row_capacity = 0;
    return job->status;
}

static void states_finish(struct gpu_work *work, struct result *result)
{
    struct gpu_job *job = &work->job;
    struct gpu_states states = gpu_partials_merge(job, &work->partials);
    uint32_t count = 0;
    const uint64_t *table = gpu_states_output(job, &states, &work->goal, &count);

    if (gpu_ok(job) && gpu_note(job, result_allocate(result, &work->goal, count)))
        gpu_download(job, result->keys, table, (size_t)count * (1 + work->goal.output_count) * sizeof *table);
}

static tsdb_status gpu_finish(void *opaque, struct result *result)
{
    struct gpu_work *work = opaque;
    struct gpu_job *job = &work->job;
    const struct goal *goal = &work->goal;
    size_t count = goal->sink == SINK_ROWS ? work->rows.count : goal->bins.count + EXTRA_COUNTERS;

    if (goal->sink == SINK_STATES) {
        states_finish(work, result);
    } else if (gpu_ok(job) && gpu_note(job, result_allocate(result, goal, count))) {
        size_t bytes = count * sizeof(uint64_t);
        gpu_download(job, result->columns[0], goal->sink == SINK_ROWS ? (void *)work->rows.times : work->counters,
                     bytes);
        if (goal->sink == SINK_ROWS && gpu_download(job, result->keys, work->rows.series, bytes))
            gpu_download(job, result->columns[1], work->rows.values, bytes);
    }
    return job->status;
}

static void gpu_end(void *opaque)
{
    struct gpu_work *work = opaque;

    gpu_job_end(&work->job);
    free(work->partials.parts.items);
    free(work);
}

const struct executor gpu_executor = {gpu_begin, gpu_fuse, gpu_gather_batch, gpu_settle, gpu_finish, gpu_end};
