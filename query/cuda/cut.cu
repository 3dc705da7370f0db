/* Plans a scan vector by vector, on the GPU: which to take, and how each falls into cells. */
#include "codec_gpu/cuda/primitives.h"
#include "codec_gpu/cuda/vector.cuh"
#include "query/cuda/tasks.cuh"
#include "query/ops/slices.h"

/* With buckets at least this many rows long, a lane's block has at most one edge in it, and a vector few slices. */
constexpr uint64_t LONG_SLICE_ROWS = 64;

/* The kind of a task whose codes cannot be reduced as they are read. */
DEVICE_INLINE uint32_t listed_kind(const batch_view &scan, const uint8_t *chunk, const vector &vector, uint32_t slices)
{
    uint32_t entries;

    /* A histogram's kernel for narrow decimals takes a vector in one slice. */
    if ((vector.traits & TRAIT_NARROW_DECIMAL) && (!scan.counting || slices == 1))
        return TASK_DECIMALS;
    if (!(vector.traits & TRAIT_TAME_DICTIONARY))
        return (vector.traits & TRAIT_RISING) && slices <= FEW_SLICES ? TASK_RISING : TASK_OTHERS;
    dictionary_open(chunk, &vector, &entries);
    return entries <= SHORT_DICTIONARY ? TASK_DICTIONARY : TASK_LONG_DICTIONARY;
}

DEVICE_INLINE uint32_t task_flags(const batch_view &scan, const buckets &buckets, const uint8_t *chunk,
                                  const vector &vector, const slicing &slicing, uint32_t dead_runs, bool tested)
{
    const bool whole = slicing.whole && !vector_is_mixed(&vector) && dead_runs == 0;
    const bool by_arithmetic =
        scan.fusing && ((vector.traits & TRAIT_REGULAR_TIMES) || (dead_runs > 0 && slicing.whole && !scan.dated));
    const uint32_t flags = (whole ? 0 : TASK_PARTS | (by_arithmetic ? 0 : TASK_KEYS)) | (dead_runs > 0 ? TASK_DEAD : 0);

    if (whole && (vector.traits & TRAIT_PLAIN_CODES))
        return tested ? TASK_TESTED_CODES : TASK_CODES;
    if (tested)
        return flags | TASK_TESTED | listed_kind(scan, chunk, vector, slicing.count + dead_runs);
    if (slicing.whole && scan.plain && (vector.traits & TRAIT_PLAIN_CODES))
        return TASK_MASKED_CODES;
    if ((vector.traits & TRAIT_PLAIN_CODES) && flags == TASK_PARTS && !scan.counting && !buckets.starts &&
        !slicing.by_row && slicing.first_time == vector.first_time && slicing.last_time == vector.last_time &&
        (double)buckets.width * (vector.rows - 1U) >=
            (double)time_offset(vector.first_time, vector.last_time) * LONG_SLICE_ROWS)
        return flags | TASK_SLICED_CODES;
    return flags | listed_kind(scan, chunk, vector, slicing.count + dead_runs);
}

/* This lies just after the tasks' starts in GPU memory, so that one copy brings it all to the host. */
struct tasks_ending {
    uint32_t total, flags, listed[TASK_LISTS];
};

/* A warp to a chunk, and a lane to a vector. */
static __global__ void tasks_make(const __grid_constant__ batch_view scan, buckets buckets, tasks out,
                                  tasks_ending *ending)
{
    uint32_t place = thread_index() / 32, seen = 0;

    if (place >= scan.chunk_count)
        return;
    const resident_chunk chunk = scan.chunks[place];
    uint32_t mask = scan.chunk_masks ? scan.chunk_masks[place] : 0;

    for (uint32_t done = 0; done < chunk.vectors; done += 32) {
        const uint32_t index = done + warp_lane();
        const resident_vector *entry = resident_vectors(&chunk) + min(index, chunk.vectors - 1U);
        const vector vector = entry->vector;
        task task = {chunk.bytes, vector.values_at, vector.values_end, vector.rows, 0, entry, 0};
        const dead_rows dead = scan.skipped ? scan.skipped[chunk.first_vector + min(index, chunk.vectors - 1U)]
                               : scan.dead  ? dead_rows_of_vector(scan.dead[place], index)
                                            : dead_rows{};
        const passing passing = entry_passing(scan.filter.values, *entry);
        uint32_t count = 0;

        if (index < chunk.vectors && passing != NONE_PASS &&
            filter_takes(&scan.filter, scan.take, &vector, index, mask ? &scan.masks[mask - 1] : nullptr) &&
            !dead_rows_are_all(dead, 1)) {
            slicing slicing = slicing_of(&scan.filter, buckets, &vector);
            if (slicing_is_wanted(&slicing, &buckets.folding)) {
                task.flags = task_flags(scan, buckets, chunk.bytes, vector, slicing, dead.count,
                                        passing == SOME_MAY_PASS && !scan.skipped);
                count = scan.fusing ? min(slicing.count + (task.flags & TASK_DEAD ? dead.count : 0), vector.rows)
                                    : vector.rows;
            }
            if (dead.count)
                out.dead[chunk.first_vector + index] = dead;
            filter_group(&scan.filter, vector.first_series, &task.group_id);
        }
        const uint32_t dictionary = task.flags & (TASK_DICTIONARY | TASK_LONG_DICTIONARY) ? vector.dictionary_at : 0;
        const uint32_t followers =
            __ballot_sync(WARP_ALL, __shfl_up_sync(WARP_ALL, dictionary, 1) == dictionary && dictionary != 0) & ~1U;
        task.flags |= followers >> warp_lane() & 2 ? TASK_SHARES : 0;
        if (index < chunk.vectors) {
            out.items[chunk.first_vector + index] = task;
            out.starts[chunk.first_vector + index] = count;
        }
        seen |= task.flags;
        if (out.lists && (task.flags & (TASK_DECIMALS | TASK_WIDE)) && !(followers >> warp_lane() & 1)) {
            uint32_t list = __ffs(task.flags / TASK_DECIMALS) - 1;
            out.lists[(size_t)list * out.count + list_place_take(ending->listed, list)] = chunk.first_vector + index;
        }
    }
    seen = __reduce_or_sync(WARP_ALL, seen);
    if (warp_lane() == 0 && (seen & ~__ldcg(&ending->flags)))
        atomicOr(&ending->flags, seen);
}

tasks gpu_tasks_make(gpu_job *job, const batch_view *scan, buckets buckets)
{
    tasks made = {};

    made.count = scan->vector_count;
    made.items = gpu_array<task>(job, made.count);
    made.dead = scan->dead || scan->skipped ? gpu_array<dead_rows>(job, made.count) : nullptr;
    made.starts = gpu_array<uint32_t>(job, made.count + sizeof(tasks_ending) / sizeof(uint32_t));
    made.lists = scan->fusing ? gpu_array<uint32_t>(job, (size_t)TASK_LISTS * made.count) : nullptr;
    if (!gpu_ok(job))
        return made;
    auto *ending = reinterpret_cast<tasks_ending *>(made.starts + made.count);
    gpu_check(job, cudaMemsetAsync(ending, 0, sizeof *ending, job->stream), "clear memory");
    launch(job, tasks_make, thread_each(32 * (size_t)scan->chunk_count), *scan, buckets, made, ending);
    return made;
}

void gpu_tasks_number(gpu_job *job, tasks *tasks)
{
    tasks_ending ending = {};

    gpu_scan(job, tasks->starts, tasks->count);
    if (gpu_ok(job))
        gpu_download(job, &ending, tasks->starts + tasks->count, sizeof ending);
    tasks->total = ending.total;
    tasks->flags = ending.flags;
    memcpy(tasks->listed, ending.listed, sizeof ending.listed);
}

struct cutter {
    struct filter filter;
    cell_grid grid;
    row_range *ranges;
    uint64_t *cells;
    state *time_states;

    __device__ __forceinline__ void write(const task &task, const row_times &times, uint32_t place, slice slice) const
    {
        const vector &vector = task.entry->vector;

        ranges[place] = {(uint16_t)slice.begin, (uint16_t)slice.end};
        if (cells)
            cells[place] = point_cell(&grid, vector.first_series, task.group_id, slice.bucket);
        if (time_states)
            time_states[place] = slice_times(&vector, &times, slice);
    }

    /* Writes every `stride`th slice of a task, from `first`. With dead rows, the thread that is first writes them
     * all. */
    __device__ __forceinline__ void cut(const task_share &tasks, uint32_t index, const task &task,
                                        const row_times &times, uint32_t first, uint32_t stride) const
    {
        slicing slicing = slicing_of(&filter, grid.buckets, &task.entry->vector);
        uint32_t place = tasks.starts[index];

        if (!(task.flags & TASK_DEAD)) {
            for (uint32_t i = first; i < slicing.count; i += stride)
                write(task, times, place + i, slice_at(&slicing, grid.buckets, &times, i));
        } else if (first == 0) {
            dead_rows dead = tasks.dead[index];
            for (uint32_t i = 0; i < slicing.count; i++) {
                slice part = slice_at(&slicing, grid.buckets, &times, i);
                for (uint32_t limit = part.end; (part.end = live_rows_next(&dead, &part.begin, limit)) > part.begin;
                     part.begin = part.end)
                    write(task, times, place++, part);
            }
            for (; place < tasks.starts[index + 1]; place++)
                write(task, times, place, {slicing.first_bucket, 0, 0});
        }
    }
};

/* A thread to a vector whose times are evenly spaced, or do not matter. */
static __global__ void cut_by_arithmetic(const __grid_constant__ cutter cutter, task_share tasks)
{
    if (thread_index() >= tasks.count)
        return;
    uint32_t start = tasks.starts[thread_index()];
    if (start == tasks.starts[thread_index() + 1])
        return;
    const task task = tasks.items[thread_index()];
    if (task.flags & TASK_KEYS)
        return;
    /* The commonest case needs nothing of the vector itself. */
    if (!(task.flags & TASK_PARTS) && !cutter.grid.buckets.width && !cutter.grid.by_series && !cutter.time_states) {
        cutter.ranges[start] = {0, task.rows};
        if (cutter.cells)
            cutter.cells[start] = cell_of(&cutter.grid, task.group_id, 0);
        return;
    }
    row_times times = {nullptr, 0, task.rows, task.entry->vector.first_time, 0};
    if (task.flags & TASK_PARTS)
        times.interval = time_offset(times.first, task.entry->vector.last_time) / (task.rows - 1U);
    cutter.cut(tasks, thread_index(), task, times, 0, 1);
}

static __global__ void __launch_bounds__(32) cut_by_decoding(const __grid_constant__ cutter cutter, task_share tasks)
{
    __shared__ wide_rows decoded;

    tasks.for_each(TASK_KEYS, [&](uint32_t index) {
        const task task = tasks.items[index];
        row_times times = {reinterpret_cast<const int64_t *>(decoded.places), WIDE_SWIZZLE, task.rows,
                           task.entry->vector.first_time, 0};
        times_decode<false>(task.chunk, in_global(*task.entry).vector, decoded);
        cutter.cut(tasks, index, task, times, warp_lane(), 32);
    });
}

void gpu_cut(gpu_job *job, const batch_view *scan, const scan_spec *spec, const tasks *tasks, row_range *ranges,
             const gpu_states *slices)
{
    cutter cutter = {scan->filter, spec->grid, ranges, slices->cells,
                     spec->measure == MEASURE_TIMES ? slices->states : nullptr};
    task_share share(*tasks);

    launch(job, cut_by_arithmetic, thread_each(tasks->count), cutter, share);
    if (tasks->flags & TASK_KEYS)
        launch(job, cut_by_decoding, share.shape(1), cutter, share);
}
