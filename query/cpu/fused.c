/* The fused path on the CPU: each vector is decoded and reduced while it is in the first-level cache. */
#include "codec_gpu/runtime/threads.h"
#include "query/cpu/bucket_walk.h"
#include "query/cpu/reduce.h"
#include "query/cpu/work.h"

/* Slices shorter than this are found sooner by walking the times than by dividing or searching for each. */
#define SHORT_SLICE_ROWS 8

struct fusing {
    struct cpu_work *work;
    const struct scan_range *batch;
    struct state_list *outputs; /* one for each task */
};

struct task {
    const struct scan_spec *spec;
    const struct scan_range *batch;
    const struct cpu_codec *codec;
    struct state_list states;
    uint64_t *counters;
    struct decoded_values values;
    bool has_bits;
    uint64_t bits[VECTOR_ROWS];
    int64_t times[VECTOR_ROWS];
    struct skipped_rows skipped;      /* of the vector, from the current slice on */
    bool tests_values;                /* see scan_spec_tests_values */
    struct sum_interval passing_sums; /* if so, of a vector of narrow decimals that straddles the filter */
    int64_t remainders[VECTOR_ROWS];

    bool takes_bounds;
    const uint8_t *bounded; /* the chunk whose bounds were read last */
    bool has_bounds;
    struct value_bounds bounds[CHUNK_MAX_VECTORS];
};

/* Narrow decimals become doubles only for histograms and details, and once for all of a vector's slices. */
static const uint64_t *task_bits(struct task *task)
{
    if (!task->values.narrow_decimal)
        return task->values.bits;
    if (!task->has_bits)
        task->codec->values_to_bits(&task->values, task->values.rows, task->bits);
    task->has_bits = true;
    return task->bits;
}

static void slice_count(struct task *task, struct slice slice)
{
    const struct bins *bins = &task->spec->bins;

    if (!task->values.narrow_decimal || !decimals_count(bins, &task->values, slice, task->counters))
        bits_count(bins, task_bits(task) + slice.begin, slice.end - slice.begin, task->counters);
}

static tsdb_status slice_reduce(struct task *task, const struct vector *vector, const struct row_times *times,
                                struct slice slice, uint64_t cell)
{
    const struct scan_spec *spec = task->spec;

    if (task->tests_values && (vector->traits & TRAIT_STRADDLES)) {
        const struct state passing = passing_reduce(&task->values, slice, task->batch->filter.values.intervals,
                                                    task->passing_sums, spec->measure);
        return passing.rows > 0 ? state_list_add(&task->states, cell, &passing) : TSDB_OK;
    }
    struct state base = spec->measure == MEASURE_TIMES
                            ? slice_times(vector, times, slice)
                            : values_reduce(&task->values, slice.begin, slice.end, spec->measure);

    if (!spec->details)
        return state_list_add(&task->states, cell, &base);
    struct full_state full =
        details_reduce(task_bits(task), vector->traits & TRAIT_REMAINDERS ? task->remainders : NULL, times, slice, base,
                       spec->details);
    if (spec->details & DETAIL_ENDS)
        ends_set_times(&full, times);
    return state_list_add(&task->states, cell, &full.base);
}

/* Gives a slice's live rows to the sink. */
static tsdb_status slice_take(struct task *task, const struct vector *vector, const struct row_times *times,
                              struct slice slice, uint64_t group_id)
{
    uint64_t cell = point_cell(&task->spec->grid, vector->first_series, group_id, slice.bucket);
    tsdb_status status = TSDB_OK;

    for (uint32_t limit = slice.end;
         status == TSDB_OK && (slice.end = live_rows_next(&task->skipped.rows, &slice.begin, limit)) > slice.begin;
         slice.begin = slice.end) {
        if (task->spec->sink == SINK_HISTOGRAM)
            slice_count(task, slice);
        else
            status = slice_reduce(task, vector, times, slice, cell);
    }
    return status;
}

/* Reduces a vector of short slices, whose times are decoded. */
static tsdb_status slices_walk(struct task *task, const struct vector *vector, const struct row_times *times,
                               const struct slicing *slicing, uint64_t group_id)
{
    const struct scan_spec *spec = task->spec;
    struct bucket_walk walk = {.buckets = spec->grid.buckets};
    uint32_t row = slicing->first_time > times->first ? rows_through(times, slicing->first_time - 1) : 0;
    uint32_t end = rows_through(times, slicing->last_time);
    tsdb_status status = state_list_reserve(&task->states, slicing->count);

    while (status == TSDB_OK && row < end) {
        struct slice slice = walk_slice(&walk, task->times, row, end);
        status = slice_take(task, vector, times, slice, group_id);
        row = slice.end;
    }
    return status;
}

/* Gives a vector's bounds, or NULL if it has none or they do not tell its state. */
static const struct value_bounds *bounds_find(struct task *task, uint32_t place, uint32_t index)
{
    const uint8_t *chunk = task->batch->plan->chunks.items[place].bytes;
    const struct value_bounds *bounds = &task->bounds[index];

    if (task->bounded != chunk)
        task->has_bounds = chunk_read_bounds(chunk, plan_summary(task->batch->plan, place), task->bounds);
    task->bounded = chunk;
    if (!task->has_bounds || (task->spec->measure == MEASURE_FINITE &&
                              (isinf(ordered_double(bounds->least)) || isinf(ordered_double(bounds->most)))))
        return NULL;
    return bounds;
}

/* Decodes the values of a vector that straddles the value filter, and prepares to leave out those that fail. */
static tsdb_status straddling_decode(struct task *task, uint32_t place, const struct vector *vector, uint32_t index)
{
    const struct scan_range *batch = task->batch;
    struct decoded_values *values = &task->values;

    if (!task->codec->decode_values(batch->plan->chunks.items[place].bytes, vector, values))
        return plan_fail_vector(batch->plan, place);
    if (!task->tests_values)
        return plan_vector_skipped(batch->plan, place, &batch->filter, vector, index, values, &task->skipped);
    if (values->narrow_decimal)
        task->passing_sums = sum_interval_of(batch->filter.values.intervals, &values->stream, &values->mapping);
    return TSDB_OK;
}

static tsdb_status vector_fuse(void *context, uint32_t place, const struct vector *vector, uint32_t index)
{
    struct task *task = context;
    const struct scan_spec *spec = task->spec;
    const uint8_t *chunk = task->batch->plan->chunks.items[place].bytes;
    struct slicing slicing = slicing_of(&task->batch->filter, spec->grid.buckets, vector);
    struct row_times times = {.rows = vector->rows, .first = vector->first_time};
    bool walks = spec->sink == SINK_STATES && !slicing.whole && slicing.count * SHORT_SLICE_ROWS > vector->rows;
    const bool straddles = vector->traits & TRAIT_STRADDLES;
    uint64_t group_id = 0;

    if (!slicing_is_wanted(&slicing, &spec->grid.buckets.folding))
        return TSDB_OK;
    task->skipped.rows = plan_vector_dead(task->batch->plan, place, index);
    tsdb_status status = straddles ? straddling_decode(task, place, vector, index) : TSDB_OK;
    if (status != TSDB_OK)
        return status;
    const bool is_whole = slicing.whole && !straddles && task->skipped.rows.count == 0;
    filter_group(&task->batch->filter, vector->first_series, &group_id);
    const struct value_bounds *bounds = task->takes_bounds && is_whole ? bounds_find(task, place, index) : NULL;
    if (bounds) {
        struct state state = state_of_bounds(bounds, vector->rows);
        return state_list_add(&task->states,
                              point_cell(&spec->grid, vector->first_series, group_id, slicing.first_bucket), &state);
    }

    bool dated = !slicing.whole || (spec->details & DETAIL_ENDS) || (spec->measure == MEASURE_TIMES && !is_whole);
    if (walks || (dated && !(times.interval = vector_time_step(chunk, vector)))) {
        times.times = task->times;
        if (!task->codec->decode_keys(chunk, vector, NULL, task->times))
            return plan_fail_vector(task->batch->plan, place);
    }
    bool summed_whole = spec->sink == SINK_STATES && !spec->details && is_whole;
    task->has_bits = false;
    if (spec->measure != MEASURE_TIMES && !straddles &&
        !(summed_whole ? task->codec->summarize_values : task->codec->decode_values)(chunk, vector, &task->values))
        return plan_fail_vector(task->batch->plan, place);
    if (spec->details && (vector->traits & TRAIT_REMAINDERS) &&
        !task->codec->decode_remainders(chunk, vector, task->remainders))
        return plan_fail_vector(task->batch->plan, place);

    if (walks)
        return slices_walk(task, vector, &times, &slicing, group_id);
    for (uint32_t i = 0; status == TSDB_OK && i < slicing.count; i++)
        status = slice_take(task, vector, &times, slice_at(&slicing, spec->grid.buckets, &times, i), group_id);
    return status;
}

static codec_status task_fuse(void *context, size_t index, unsigned worker)
{
    const struct fusing *fusing = context;
    const struct cpu_work *work = fusing->work;
    struct task task;

    task.spec = &work->pass->spec;
    task.batch = fusing->batch;
    task.codec = cpu_codec();
    task.takes_bounds = scan_spec_takes_bounds(task.spec);
    task.tests_values = scan_spec_tests_values(task.spec, &task.batch->filter);
    task.bounded = NULL;
    task.states = fusing->outputs[index]; /* kept apart from the other tasks' while it is being written */
    task.counters = work->counts.counters ? cell_counts_of(&work->counts, worker) : NULL;
    tsdb_status status = task_visit(fusing->batch, index, vector_fuse, &task);
    fusing->outputs[index] = task.states;
    return status;
}

tsdb_status cpu_fuse_vectors(struct cpu_work *work, const struct scan_range *batch)
{
    size_t tasks = batch_tasks(batch);
    unsigned threads = work->counts.counters ? work->counts.threads : work->threads;
    struct fusing fusing = {work, batch, NULL};
    tsdb_status status = cell_states_extend(&work->cell_states, tasks, &fusing.outputs);

    if (status == TSDB_OK)
        status = parallel_for(threads_for(threads, tasks, TASKS_PER_THREAD), tasks, task_fuse, &fusing);
    return status == TSDB_OK ? cell_states_bound(&work->cell_states) : status;
}
