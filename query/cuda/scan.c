/* Runs the kernels that read chunks, over one batch of those. */
#include "query/cuda/cache.h"
#include "query/cuda/work.h"
#include "query/scan/partitions.h"

static const uint32_t *words_upload(struct gpu_job *job, const uint32_t *words, size_t count)
{
    return words ? gpu_upload_new(job, words, count, sizeof *words) : NULL;
}

static struct id_map map_upload(struct gpu_job *job, struct id_map map)
{
    map.ids = words_upload(job, map.ids, map.count);
    map.ranks = words_upload(job, map.ranks, map.count);
    map.majors = words_upload(job, map.majors, map.count);
    return map;
}

struct filter filter_upload(struct gpu_work *work, struct filter filter)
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

void gpu_work_forget_plan(struct gpu_work *work)
{
    const void *uploads[] = {work->tags.ids,      work->tags.ranks,     work->tags.majors, work->metrics.ids,
                             work->metrics.ranks, work->metrics.majors, work->dead_runs,   work->masks};

    for (size_t i = 0; i < sizeof uploads / sizeof *uploads; i++)
        gpu_free(&work->job, uploads[i]);
    *work = (struct gpu_work){.job = work->job};
}

static void masks_upload(struct gpu_work *work, const struct scan_range *batch, struct batch_view *scan)
{
    struct gpu_job *job = &work->job;
    const struct plan *plan = batch->plan;
    uint32_t *numbers = array_new(batch->places.count, sizeof *numbers);

    if (!numbers) {
        gpu_note(job, FAIL_NO_MEMORY());
        return;
    }
    if (work->marks != plan->marks) {
        gpu_free(job, work->masks);
        work->masks = gpu_upload_new(job, plan->masks.items, plan->masks.count, sizeof *work->masks);
        work->marks = plan->marks;
    }
    for (size_t i = 0; i < batch->places.count; i++)
        numbers[i] = plan->chunks.items[batch->places.items[i]].mask;
    scan->masks = work->masks;
    scan->chunk_masks = words_upload(job, numbers, batch->places.count);
    free(numbers);
}

const struct dead_rows *gpu_dead_upload(struct gpu_work *work, const struct scan_range *batch)
{
    struct gpu_job *job = &work->job;
    const struct plan *plan = batch->plan;
    struct dead_rows *chunks = array_new(batch->places.count, sizeof *chunks);

    if (!work->dead_runs)
        work->dead_runs = words_upload(job, plan->dead_runs.items, plan->dead_runs.count);
    if (!chunks)
        gpu_note(job, FAIL_NO_MEMORY());
    for (size_t i = 0; chunks && gpu_ok(job) && i < batch->places.count; i++) {
        struct dead_extent extent = plan->dead[batch->places.items[i]];
        chunks[i] = (struct dead_rows){work->dead_runs + extent.at, extent.count};
    }
    const struct dead_rows *uploaded = gpu_upload_new(job, chunks, batch->places.count, sizeof *chunks);
    free(chunks);
    return uploaded;
}

struct joint_cells gpu_joint_begin(struct gpu_work *work, size_t points)
{
    struct joint_cells cells = {.counters = work->counters, .last_key = work->last_key};

    gpu_joint_cells_open(&work->job, &work->spec.joint, points, &cells);
    return cells;
}

void gpu_joint_end(struct gpu_work *work, struct joint_cells *cells)
{
    struct gpu_job *job = &work->job;

    gpu_cell_states_add(job, &work->cell_states, gpu_joint_cells_close(job, &work->spec.joint, cells));
    /* One part alone has its cells in order already. */
    if (work->cell_states.parts.count == 1)
        work->cell_states.merged = work->cell_states.count;
    gpu_cell_states_truncate(job, &work->cell_states, work->pass->state_budget, &work->last_key);
}

/* Sends the vectors that a joint histogram found no set for to the general path. */
static tsdb_status left_over_mark(struct gpu_job *job, const struct scan_range *batch, const uint16_t *left_over,
                                  size_t count)
{
    uint16_t *rows = array_new(count, sizeof *rows), *next = rows;
    tsdb_status status = rows ? TSDB_OK : FAIL_NO_MEMORY();

    if (status == TSDB_OK && !gpu_download(job, rows, left_over, count * sizeof *rows))
        status = job->status;
    for (size_t i = 0; status == TSDB_OK && i < batch->places.count; i++) {
        uint32_t place = batch->places.items[i];
        for (uint32_t index = 0; status == TSDB_OK && index < plan_summary(batch->plan, place)->vectors;
             index++, next++)
            status = *next ? plan_mark(batch->plan, place, index, *next) : TSDB_OK;
    }
    free(rows);
    return status;
}

static void fused_kernels(struct gpu_work *work, const struct scan_range *batch, const struct batch_view *scan,
                          struct tasks *tasks)
{
    struct gpu_job *job = &work->job;
    const struct scan_spec *spec = &work->spec;
    struct gpu_states slices = {0};

    gpu_tasks_number(job, tasks);
    if (tasks->total == 0)
        return;
    struct row_range *ranges = gpu_alloc(job, tasks->total, sizeof *ranges);
    if (spec->sink == SINK_STATES)
        slices = gpu_states_new(job, tasks->total, spec->details);
    else if (spec->sink == SINK_QUANTILES)
        slices.cells = gpu_alloc(job, tasks->total, sizeof *slices.cells);

    gpu_cut(job, scan, spec, tasks, ranges, &slices);
    if (spec->sink == SINK_HISTOGRAM) {
        gpu_fused_count(job, tasks, ranges, &spec->bins, work->counters);
    } else if (spec->sink == SINK_JOINT) {
        struct joint_sets sets = gpu_sets_find(job, tasks, &spec->joint);
        struct joint_cells cells = gpu_joint_begin(work, (size_t)MIN(tasks->total, tasks->count) * VECTOR_ROWS);
        gpu_fused_joint(job, tasks, ranges, &sets, &spec->joint, &cells);
        gpu_joint_end(work, &cells);
        if (gpu_ok(job) && sets.left_over_count > 0)
            gpu_note(job, left_over_mark(job, batch, sets.left_over, tasks->count));
        gpu_free(job, sets.left_over);
        gpu_free(job, sets.members[0]);
    } else if (spec->sink == SINK_QUANTILES) {
        gpu_fused_hold(job, &work->held, tasks, ranges, slices.cells);
    } else if (spec->details) {
        gpu_fused_details(job, tasks, ranges, spec->with_remainders, &slices);
    } else if (spec->measure != MEASURE_TIMES) {
        gpu_fused_decimals(job, tasks, ranges, scan->filter.values.intervals, slices.states);
        gpu_fused_doubles(job, tasks, ranges, scan->filter.values.intervals, spec->measure, slices.states);
    }
    gpu_free(job, ranges);
    gpu_cell_states_add(job, &work->cell_states, slices);
}

void gpu_rows_reserve(struct gpu_job *job, struct columns *rows, size_t *capacity, size_t more, bool with_remainders)
{
    struct columns old = *rows;

    if (old.count + more <= *capacity)
        return;
    *capacity = MAX(old.count + more, 2 * old.count);
    *rows = gpu_alloc_columns(job, *capacity, with_remainders);
    rows->count = old.count;
    gpu_copy(job, rows->series, old.series, old.count * sizeof *old.series);
    gpu_copy(job, rows->times, old.times, old.count * sizeof *old.times);
    gpu_copy(job, rows->values, old.values, old.count * sizeof *old.values);
    gpu_copy(job, rows->remainders, old.remainders, with_remainders ? old.count * sizeof *old.remainders : 0);
    gpu_free_columns(job, &old);
}

static void gather_kernels(struct gpu_work *work, const struct batch_view *scan, struct tasks *tasks)
{
    struct gpu_job *job = &work->job;
    struct columns *rows = &work->rows;

    gpu_gather_count(job, scan, tasks);
    gpu_tasks_number(job, tasks);
    gpu_rows_reserve(job, rows, &work->row_capacity, tasks->total, work->spec.with_remainders);
    if (gpu_ok(job) && tasks->total > 0) {
        struct columns end = columns_from(*rows, rows->count);
        gpu_gather(job, scan, tasks, work->spec.sink == SINK_ROWS, &end);
        rows->count += tasks->total;
    }
}

/* Returns with the last kernels still running. */
static tsdb_status batch_scan(struct gpu_work *work, const struct scan_range *batch, bool fusing)
{
    struct gpu_job *job = &work->job;
    struct batch_view scan = {
        .chunk_count = (uint32_t)batch->places.count,
        .take = batch->take,
        .fusing = fusing,
        .plain = fusing && work->spec.sink == SINK_STATES && work->spec.measure != MEASURE_TIMES && !work->spec.details,
        .dated = work->spec.measure == MEASURE_TIMES,
        .counting = work->spec.sink == SINK_HISTOGRAM,
    };

    scan.chunks = cache_admit(work->pass->db, job, batch, &scan.vector_count);
    if (gpu_ok(job)) {
        scan.filter = filter_upload(work, batch->filter);
        scan.dead = batch->plan->dead ? gpu_dead_upload(work, batch) : NULL;
        if (batch->plan->marks > 0)
            masks_upload(work, batch, &scan);
        if (scan.filter.values.count > 0 && !(fusing && scan_spec_tests_values(&work->spec, &scan.filter)))
            scan.skipped = gpu_failing_rows_find(
                job, &scan, failing_runs_at_most(&scan.filter, scan_range_totals(batch).rows, scan.vector_count));

        struct tasks tasks = gpu_tasks_make(job, &scan, fusing ? work->spec.grid.buckets : (struct buckets){0});
        if (fusing)
            fused_kernels(work, batch, &scan, &tasks);
        else
            gather_kernels(work, &scan, &tasks);
        gpu_free(job, tasks.lists);
        gpu_free(job, tasks.starts);
        gpu_free(job, tasks.items);
        gpu_free(job, tasks.dead);
        gpu_free(job, scan.dead);
        gpu_free(job, scan.skipped);
        gpu_free(job, scan.chunk_masks);
    }
    cache_release(work->pass->db, job);

    return job->status;
}

tsdb_status gpu_fuse(void *work, const struct scan_range *batch)
{
    return batch_scan(work, batch, true);
}

tsdb_status gpu_gather_batch(void *work, const struct scan_range *batch)
{
    return batch_scan(work, batch, false);
}
