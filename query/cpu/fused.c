/* The fused path on the CPU: each vector is decoded and reduced while it is in the first-level cache. */
#include "codec_gpu/cpu/vector_codec.h"
#include "codec_gpu/runtime/threads.h"
#include "query/cpu/reduce.h"
#include "query/cpu/work.h"
#include "query/slices.h"

struct fusing {
    struct cpu_work *work;
    const struct scope *batch;
    struct partials *outputs; /* one for each task */
};

struct task {
    const struct goal *goal;
    const struct scope *batch;
    const struct cpu_codec *codec;
    struct partials *partials;
    uint64_t *counters;
    struct decoded_values values;
    int64_t times[VECTOR_ROWS];
};

static struct state slice_reduce(const struct task *task, const struct vector *vector, const struct row_times *times,
                                 struct slice slice)
{
    enum measure measure = task->goal->measure;

    if (measure == MEASURE_TIMES)
        return slice_times(vector, times, slice);
    return values_reduce(&task->values, slice.begin, slice.end, measure);
}

static void slice_count(struct task *task, uint32_t rows, struct slice slice)
{
    const struct bins bins = task->goal->bins;
    uint64_t bits[VECTOR_ROWS];

    task->codec->values_to_bits(&task->values, rows, bits);
    for (uint32_t row = slice.begin; row < slice.end; row++)
        task->counters[bin_of(&bins, bits_double(bits[row]))]++;
}

static tsdb_status vector_fuse(void *context, uint32_t place, const struct vector *vector, uint32_t index)
{
    struct task *task = context;
    const struct goal *goal = task->goal;
    const uint8_t *chunk = task->batch->plan->chunks.items[place].bytes;
    struct slicing slicing = slicing_of(&task->batch->filter, goal->grid.buckets, vector);
    struct row_times times = {.rows = vector->rows, .first = vector->first_time};
    uint64_t slot = 0;

    (void)index;
    if (!slicing.whole && !(times.step = vector_time_step(chunk, vector))) {
        times.times = task->times;
        if (!task->codec->decode_keys(chunk, vector, NULL, task->times))
            return plan_fail_vector(task->batch->plan, place);
    }
    if (goal->measure != MEASURE_TIMES && !task->codec->decode_values(chunk, vector, &task->values))
        return plan_fail_vector(task->batch->plan, place);

    tsdb_status status = TSDB_OK;
    filter_slot(&task->batch->filter, vector->first_series, &slot);
    for (uint32_t i = 0; status == TSDB_OK && i < slicing.count; i++) {
        struct slice slice = slice_at(&slicing, goal->grid.buckets, &times, i);
        if (goal->sink == SINK_HISTOGRAM) {
            slice_count(task, vector->rows, slice);
        } else if (slice.begin < slice.end) {
            struct state state = slice_reduce(task, vector, &times, slice);
            status = partials_add(task->partials, cell_of(&goal->grid, slot, slice.bucket), &state);
        }
    }
    return status;
}

static codec_status task_fuse(void *context, size_t index, unsigned worker)
{
    const struct fusing *fusing = context;
    const struct cpu_work *work = fusing->work;
    struct partials partials = {0}; /* kept apart from the other tasks' while it is being written */
    struct task task;

    task.goal = &work->pass->goal;
    task.batch = fusing->batch;
    task.codec = cpu_codec();
    task.partials = &partials;
    task.counters = work->counters ? work->counters + worker * work->counter_stride : NULL;
    tsdb_status status = task_visit(fusing->batch, index, vector_fuse, &task);
    fusing->outputs[index] = partials;
    return status;
}

tsdb_status cpu_fuse(void *opaque, const struct scope *batch)
{
    struct cpu_work *work = opaque;
    size_t tasks = batch_tasks(batch);
    struct fusing fusing = {work, batch, calloc(tasks, sizeof *fusing.outputs)};

    if (!fusing.outputs)
        return FAIL_NO_MEMORY();
    tsdb_status status = batch_fetch(batch);
    if (status == TSDB_OK)
        status = parallel_for(threads_for(work->threads, tasks, TASKS_PER_THREAD), tasks, task_fuse, &fusing);
    for (size_t task = 0; task < tasks; task++) {
        if (status == TSDB_OK)
            status = partials_add_all(&work->partials, &fusing.outputs[task]);
        partials_free(&fusing.outputs[task]);
    }
    free(fusing.outputs);
    return status == TSDB_OK ? partials_bound(&work->partials, work->pass->state_budget, work->threads) : status;
}
