/* Begins and finishes passes on the CPU. */
#include "query/cpu/work.h"

/* Progress is reported between batches. One thread scans this many bytes in 0.05 to 1 s, and many threads still take
 * far longer to scan them than to start. The size is the same for any number of threads, because batches decide where
 * sums are merged. */
#define BATCH_BYTES (UINT64_C(256) << 20)

static tsdb_status cpu_begin(const struct pass *pass, struct timing *timing, void **opaque, struct batch_limits *limits)
{
    struct cpu_work *work = *opaque = calloc(1, sizeof *work);

    (void)timing;
    if (!work)
        return FAIL_NO_MEMORY();
    work->pass = pass;
    work->threads = pass->db->core.options.threads;
    work->gathering = (struct gathering){.by_group = pass->spec.sink == SINK_ROWS,
                                         .with_remainders = pass->spec.with_remainders,
                                         .threads = work->threads};
    if (pass->spec.grid.buckets.folding.wanted_count > 0)
        work->gathering.buckets = pass->spec.grid.buckets;
    work->cell_states = cell_states_new(pass->spec.details, pass->state_budget, work->threads);
    *limits = (struct batch_limits){BATCH_BYTES, pass->state_budget};
    if (scan_spec_counters(&pass->spec) == 0)
        return TSDB_OK;
    return cell_counts_begin(&work->counts, &pass->spec, pass->state_budget, work->threads);
}

static tsdb_status cpu_fuse(void *opaque, const struct scan_range *batch)
{
    struct cpu_work *work = opaque;
    const bool holds_values = work->pass->spec.sink == SINK_QUANTILES;
    tsdb_status status = holds_values ? cpu_gather(work, batch) : batch_fetch(batch);

    if (status != TSDB_OK)
        return status;
    if (holds_values)
        return cpu_settle(work, batch);
    return work->pass->spec.sink == SINK_JOINT ? cpu_fuse_sets(work, batch) : cpu_fuse_vectors(work, batch);
}

static tsdb_status cpu_finish(void *opaque, struct result *result)
{
    struct cpu_work *work = opaque;
    const struct scan_spec *spec = &work->pass->spec;

    if (spec->sink == SINK_STATES)
        return cell_states_output(&work->cell_states, spec, result);
    if (spec->sink == SINK_QUANTILES)
        return held_values_output(&work->held, spec, work->threads, result);
    if (spec->sink != SINK_ROWS)
        return cell_counts_output(&work->counts, result);
    *result =
        (struct result){.count = work->rows.count,
                        .keys = work->rows.series,
                        .apart = {(uint64_t *)work->rows.times, work->rows.values, (uint64_t *)work->rows.remainders}};
    work->rows = (struct columns){0};
    return TSDB_OK;
}

static void cpu_end(void *opaque)
{
    struct cpu_work *work = opaque;

    cell_states_free(&work->cell_states);
    cell_counts_free(&work->counts);
    gathering_free(&work->gathering);
    held_values_free(&work->held);
    columns_free(&work->fences);
    columns_free(&work->rows);
    free(work);
}

const struct executor cpu_executor = {cpu_begin, cpu_fuse, cpu_gather, cpu_settle, cpu_finish, cpu_end};
