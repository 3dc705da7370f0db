/* Finds the sets of a tag's vectors, one on each axis, that share their times. Those need no join: their rows line
 * up. */
#include "query/cuda/tasks.cuh"

constexpr uint32_t NO_TASK = UINT32_MAX;

/* Open addressing, by series and first time. */
struct task_table {
    uint32_t *slots;
    uint32_t bits;

    __device__ __forceinline__ uint32_t home(uint64_t series, int64_t first_time) const
    {
        const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
        uint64_t mixed = (series ^ series >> 21) * odd + (uint64_t)first_time;
        return (uint32_t)((mixed ^ mixed >> 29) * odd >> (64 - bits));
    }

    __device__ __forceinline__ uint32_t after(uint32_t slot) const
    {
        return (slot + 1) & ((1U << bits) - 1);
    }
};

/* Looks at the task's count, which is an eighth as many bytes to read as the task. */
DEVICE_INLINE bool task_is_taken(const task_share &tasks)
{
    return thread_index() < tasks.count && tasks.starts[thread_index()] != tasks.starts[thread_index() + 1];
}

static __global__ void tasks_enter(task_share tasks, uint32_t first_metric, task_table table, uint16_t *left_over)
{
    if (thread_index() >= tasks.count)
        return;
    left_over[thread_index()] = 0;
    if (!task_is_taken(tasks))
        return;
    const task task = tasks.items[thread_index()];
    left_over[thread_index()] = task.rows;
    if (series_metric(task.entry->vector.first_series) == first_metric)
        return;
    uint32_t slot = table.home(task.entry->vector.first_series, task.entry->vector.first_time);
    while (atomicCAS(&table.slots[slot], NO_TASK, thread_index()) != NO_TASK)
        slot = table.after(slot);
}

DEVICE_INLINE uint32_t partner_find(const task_share &tasks, const task_table &table, const task &leader,
                                    uint32_t metric)
{
    const vector &own = leader.entry->vector;
    uint64_t series = series_key(series_tag(own.first_series), metric);

    for (uint32_t slot = table.home(series, own.first_time); table.slots[slot] != NO_TASK; slot = table.after(slot)) {
        const task &other = tasks.items[table.slots[slot]];
        if (other.entry->vector.first_series == series &&
            vectors_share_times(leader.chunk, &own, other.chunk, &other.entry->vector))
            return table.slots[slot];
    }
    return NO_TASK;
}

/* A thread to each vector of the first axis. */
static __global__ void sets_find(task_share tasks, const __grid_constant__ joint joint, task_table table,
                                 const __grid_constant__ joint_sets sets, uint32_t *counts)
{
    uint32_t members[JOINT_MAX_AXES] = {thread_index()};

    if (!task_is_taken(tasks))
        return;
    const task leader = tasks.items[thread_index()];
    uint32_t flags = leader.flags;
    if (series_metric(leader.entry->vector.first_series) != joint.metrics[0])
        return;
    for (uint32_t axis = 1; axis < joint.axis_count; axis++) {
        if ((members[axis] = partner_find(tasks, table, leader, joint.metrics[axis])) == NO_TASK)
            return;
        flags |= tasks.items[members[axis]].flags;
    }
    if (flags & TASK_DEAD)
        return;
    uint32_t kind = flags & TASK_WIDE ? SETS_OTHERS : flags & TASK_DECIMALS ? SETS_DECIMALS : SETS_CODES;
    uint32_t set = list_place_take(counts, kind);
    for (uint32_t axis = 0; axis < joint.axis_count; axis++) {
        sets.members[kind][set * joint.axis_count + axis] = members[axis];
        sets.left_over[members[axis]] = 0;
    }
}

joint_sets gpu_sets_find(gpu_job *job, const tasks *tasks, const joint *joint)
{
    task_share share(*tasks);
    task_table table = {nullptr, bit_length(tasks->total) + 1};
    auto *counts = static_cast<uint32_t *>(gpu_alloc_zeros(job, SET_KINDS, sizeof(uint32_t)));
    joint_sets sets = {
        {gpu_array<uint32_t>(job, (size_t)SET_KINDS * tasks->total)}, {}, gpu_array<uint16_t>(job, tasks->count), 0};

    if ((table.slots = gpu_array<uint32_t>(job, (size_t)1 << table.bits)) == nullptr)
        return sets;
    for (uint32_t kind = 1; kind < SET_KINDS; kind++)
        sets.members[kind] = sets.members[kind - 1] + tasks->total;
    gpu_check(job, cudaMemsetAsync(table.slots, 0xff, sizeof(uint32_t) << table.bits, job->stream), "clear memory");
    launch(job, tasks_enter, thread_each(tasks->count), share, joint->metrics[0], table, sets.left_over);
    launch(job, sets_find, thread_each(tasks->count), share, *joint, table, sets, counts);
    gpu_download(job, sets.counts, counts, sizeof sets.counts);
    sets.left_over_count = tasks->total;
    for (uint32_t count : sets.counts)
        sets.left_over_count -= count * joint->axis_count;
    gpu_free(job, table.slots);
    gpu_free(job, counts);
    return sets;
}
