/* Begins passes on the GPU, gives gathered rows to their sinks, and fetches the results. */
#include "codec_gpu/cuda/sort.h"
#include "query/cuda/cache.h"
#include "query/cuda/work.h"

/* A plain slice takes about 130 bytes while it is sorted and merged, so one batch's take a sixteenth of the GPU's
 * memory. */
#define MEMORY_PER_SLICE 2048
/* Slices stay on the GPU, so the host's budget allows this many of them for each cell. */
#define SLICES_PER_CELL 8
/* Progress is reported between batches, and uploading this takes about a fifth of a second. */
#define BATCH_BYTES (UINT64_C(4) << 30)

static void bins_upload(struct gpu_job *job, struct bins *bins)
{
    if (bins->edges)
        bins->edges = gpu_upload_new(job, bins->edges, bins->count + 1, sizeof *bins->edges);
    if (bins->radix.prefixes)
        bins->radix.prefixes = gpu_upload_new(job, bins->radix.prefixes, bins->radix.prefix_count, sizeof(uint64_t));
}

static tsdb_status gpu_begin(const struct pass *pass, struct timing *timing, void **opaque, struct batch_limits *limits)
{
    struct gpu_work *work = *opaque = calloc(1, sizeof *work);

    if (!work)
        return FAIL_NO_MEMORY();
    struct gpu_job *job = &work->job;
    struct scan_spec *spec = &work->spec;
    struct buckets *buckets = &spec->grid.buckets;
    if (gpu_job_begin(job, pass->db->core.options.threads, timing) != CODEC_OK)
        return job->status;

    job->pool = gpu_device()->query_pool;
    work->pass = pass;
    *spec = pass->spec;
    work->last_key = UINT64_MAX;
    size_t slice_bytes = MEMORY_PER_SLICE * (state_bytes(spec->details) / sizeof(struct state));
    size_t memory_bytes = MIN(gpu_device()->memory_bytes, gpu_memory_limit());
    limits->bytes = MIN(cache_budget(pass->db) / 2, BATCH_BYTES);
    limits->slices = MIN(memory_bytes / slice_bytes, pass->state_budget * SLICES_PER_CELL);
    work->cell_states = (struct gpu_cell_states){
        .cell_bits = spec->sink == SINK_JOINT ? bit_length(spec->joint.cells - 1) : spec->grid.bits,
        .budget = limits->slices / 2,
    };
    /* Each row of a sparse histogram's vectors may become a state, and its vectors come in sets of two or more. */
    if (scan_spec_is_sparse(spec))
        limits->slices = MIN(limits->slices, memory_bytes / slice_bytes / (VECTOR_ROWS / 2));

    if (buckets->starts)
        buckets->starts = gpu_upload_new(job, buckets->starts, buckets->count, sizeof *buckets->starts);
    if (buckets->folding.places)
        buckets->folding.places =
            gpu_upload_new(job, buckets->folding.places, buckets->folding.bucket_count, sizeof(uint16_t));
    bins_upload(job, &spec->bins);
    for (uint32_t axis = 0; axis < spec->joint.axis_count; axis++)
        bins_upload(job, &spec->joint.axes[axis]);
    if (scan_spec_counters(spec) > 0)
        work->counters = gpu_alloc_zeros(job, scan_spec_counters(spec), sizeof *work->counters);
    if (spec->sink == SINK_QUANTILES)
        work->held = gpu_held_new(job, spec);
    return job->status;
}

static void rows_reduce(struct gpu_work *work, const struct filter *filter)
{
    struct gpu_job *job = &work->job;
    const struct scan_spec *spec = &work->spec;
    const struct columns *rows = &work->rows;
    uint64_t *cells = gpu_alloc(job, rows->count, sizeof *cells);
    const void *measured = spec->measure == MEASURE_TIMES ? (void *)rows->times : rows->values;

    gpu_rows_to_cells(job, rows, filter, &spec->grid, cells);
    /* A fused vector may lie between any two of these rows in time, so for counter deltas each row gets a state of its
     * own. */
    struct gpu_runs runs = spec->details & DETAIL_DELTAS
                               ? (struct gpu_runs){NULL, cells, (uint32_t)rows->count, (uint32_t)rows->count, false}
                               : gpu_runs_find(job, cells, (uint32_t)rows->count);
    struct gpu_states states = spec->details ? gpu_runs_reduce_points(job, &runs, rows, spec->details)
                                             : gpu_runs_reduce(job, &runs, measured, spec->measure);
    if (runs.starts)
        gpu_runs_free(job, &runs);
    gpu_free(job, cells);
    gpu_cell_states_add(job, &work->cell_states, states);
}

static void rows_hold(struct gpu_work *work, const struct filter *filter)
{
    struct gpu_job *job = &work->job;
    uint64_t *cells = gpu_alloc(job, work->rows.count, sizeof *cells);

    gpu_rows_to_cells(job, &work->rows, filter, &work->spec.grid, cells);
    gpu_rows_hold(job, &work->held, cells, &work->rows, work->spec.grid.buckets);
    gpu_free(job, cells);
}

static tsdb_status gpu_settle(void *opaque, const struct scan_range *range)
{
    struct gpu_work *work = opaque;
    struct gpu_job *job = &work->job;
    const struct scan_spec *spec = &work->spec;

    if (work->rows.count > 0 && scan_spec_needs_order(spec))
        gpu_sort_rows(job, &work->rows);
    if (work->rows.count == 0 || spec->sink == SINK_ROWS)
        return job->status;

    struct filter filter = filter_upload(work, range->filter);
    if (spec->sink == SINK_STATES) {
        rows_reduce(work, &filter);
    } else if (spec->sink == SINK_QUANTILES) {
        rows_hold(work, &filter);
    } else if (spec->sink == SINK_HISTOGRAM) {
        gpu_rows_count(job, &work->rows, spec->grid.buckets, &spec->bins, work->counters);
    } else {
        struct joint_cells cells = gpu_joint_begin(work, work->rows.count);
        gpu_join(job, &work->rows, &spec->joint, &cells);
        gpu_joint_end(work, &cells);
    }
    gpu_free_columns(job, &work->rows);
    work->rows = (struct columns){0};
    work->row_capacity = 0;
    return job->status;
}

/* Allocates the result on the host, and returns the function that copies into such memory. */
typedef bool (*downloader)(struct gpu_job *job, void *to, const void *from, size_t bytes);

static downloader result_prepare(struct gpu_work *work, size_t count, struct result *result)
{
    if (gpu_ok(&work->job) && (result->keys = gpu_landing_take(result_words(&work->spec, count) * sizeof(uint64_t)))) {
        result->count = count;
        result->release = gpu_landing_return;
        return gpu_download_direct;
    }
    return gpu_ok(&work->job) && gpu_note(&work->job, result_allocate(result, &work->spec, count)) ? gpu_download
                                                                                                   : NULL;
}

static void rows_finish(struct gpu_work *work, struct result *result)
{
    const struct columns *rows = &work->rows;
    size_t bytes = rows->count * sizeof(uint64_t);
    downloader download = result_prepare(work, rows->count, result);

    if (download && download(&work->job, result->keys, rows->series, bytes) &&
        download(&work->job, result_column(result, 0), rows->times, bytes) &&
        download(&work->job, result_column(result, 1), rows->values, bytes) && rows->remainders)
        download(&work->job, result_column(result, 2), rows->remainders, bytes);
}

/* Leaves the work with the states and the scan spec of the groups, in place of the series'. */
static void series_group(struct gpu_work *work)
{
    struct gpu_job *job = &work->job;
    struct series_grouping grouping = *work->spec.grouping;
    struct gpu_states series = gpu_cell_states_merge(job, &work->cell_states);

    grouping.grid.buckets = work->spec.grid.buckets;
    grouping.filter = filter_upload(work, grouping.filter);
    if (grouping.neighbour_count > 0)
        grouping.neighbours =
            gpu_upload_new(job, grouping.neighbours, grouping.neighbour_count, sizeof *grouping.neighbours);
    struct gpu_states groups = gpu_series_group(job, &series, &work->spec.grid, &grouping);
    gpu_states_free(job, &series);

    work->cell_states.parts.count = work->cell_states.count = work->cell_states.merged = 0;
    work->cell_states.cell_bits = grouping.grid.bits;
    gpu_cell_states_add(job, &work->cell_states, groups);
    work->spec = *grouping.spec;
}

static tsdb_status gpu_finish(void *opaque, struct result *result)
{
    struct gpu_work *work = opaque;
    struct gpu_job *job = &work->job;
    const struct scan_spec *spec = &work->spec;
    const uint64_t *table = work->counters;
    uint32_t count = scan_spec_counters(spec);

    if (spec->sink == SINK_ROWS) {
        rows_finish(work, result);
        return job->status;
    }
    if ((result->is_grouped = spec->grouping))
        series_group(work);
    if (spec->sink == SINK_QUANTILES) {
        table = gpu_quantiles_table(job, &work->held, spec, &count);
    } else if (spec->sink == SINK_STATES || scan_spec_is_sparse(spec)) {
        struct gpu_states states = gpu_cell_states_merge(job, &work->cell_states);
        table = gpu_states_table(job, &states, spec, &count);
    }
    downloader download = result_prepare(work, count, result);
    if (download)
        download(job, result->keys, table, result_words_filled(spec, count) * sizeof *table);
    if (scan_spec_is_sparse(spec))
        gpu_download(job, result->outside, work->counters, sizeof result->outside);
    result->cut_short = work->last_key != UINT64_MAX;
    return job->status;
}

static void gpu_end(void *opaque)
{
    struct gpu_work *work = opaque;

    gpu_job_end(&work->job);
    free(work->cell_states.parts.items);
    free(work);
}

const struct executor gpu_executor = {gpu_begin, gpu_fuse, gpu_gather_batch, gpu_settle, gpu_finish, gpu_end};
