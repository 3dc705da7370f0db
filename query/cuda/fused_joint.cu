/* The fused path for joint histograms. A tag's vectors that share their times need no join: their rows line up. Kernels
 * find such sets through a hash table, and a warp then decodes a set's vectors in turn and adds up each row's key. */
#include "query/cuda/binning.cuh"
#include "query/cuda/counters.cuh"
#include "query/cuda/ranges.cuh"
#include "query/cuda/tasks.cuh"

/* One block to a multiprocessor shares the counters. More warps than this would run out of registers. */
constexpr unsigned MOST_WARPS = 24;
/* With fewer, counters in GPU memory cost less than the lost warps. */
constexpr unsigned LEAST_WARPS = 8;
constexpr uint32_t NO_TASK = UINT32_MAX;

/* Sets of narrow decimals fill the list from its start, and the others from its end. */
struct set_lists {
    uint32_t *members; /* the tasks of each set, axis by axis */
    uint32_t capacity;
    struct totals {
        uint32_t narrow, wide;
    } * totals;
    uint16_t *left_over;
};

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

static __global__ void tasks_enter(task_share tasks, uint32_t first_metric, task_table table, uint16_t *left_over)
{
    if (thread_index() >= tasks.count)
        return;
    const task task = tasks.items[thread_index()];
    left_over[thread_index()] = task.flags ? task.rows : 0;
    if (task.flags == 0 || series_metric(task.entry->vector.first_series) == first_metric)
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
                                 set_lists sets)
{
    uint32_t members[JOINT_MAX_AXES] = {thread_index()}, flags;

    if (thread_index() >= tasks.count || (flags = tasks.items[thread_index()].flags) == 0)
        return;
    const task leader = tasks.items[thread_index()];
    if (series_metric(leader.entry->vector.first_series) != joint.metrics[0])
        return;
    for (uint32_t axis = 1; axis < joint.axis_count; axis++) {
        if ((members[axis] = partner_find(tasks, table, leader, joint.metrics[axis])) == NO_TASK)
            return;
        flags |= tasks.items[members[axis]].flags;
    }
    uint32_t set =
        flags & TASK_WIDE ? sets.capacity - 1 - atomicAdd(&sets.totals->wide, 1) : atomicAdd(&sets.totals->narrow, 1);
    for (uint32_t axis = 0; axis < joint.axis_count; axis++) {
        sets.members[set * joint.axis_count + axis] = members[axis];
        sets.left_over[members[axis]] = 0;
    }
}

/* A row's key is the sum of its axes' parts. Above the cell, four bits for each extra counter count the axes in it. */
DEVICE_INLINE uint32_t key_part(uint32_t bin, uint32_t count, uint32_t stride)
{
    return bin < count ? bin * stride : 1U << (JOINT_DENSE_BITS + 4 * (bin - count));
}

DEVICE_INLINE uint32_t key_counter(const joint &joint, uint32_t key)
{
    folded folded = {key, 0};

    for (uint32_t extra = 0; key >> JOINT_DENSE_BITS && extra < EXTRA_COUNTERS; extra++)
        folded.outside |= (uint32_t)((key >> (JOINT_DENSE_BITS + 4 * extra) & 15) != 0) << extra;
    return folded_counter(&joint, folded);
}

static __device__ __noinline__ uint4 parts_by_edges(const bins *bins, const narrow_header *packed, int4 sums,
                                                    uint32_t stride)
{
    uint4 found = bins_by_edges(bins, packed, sums);

    return {key_part(found.x, bins->count, stride), key_part(found.y, bins->count, stride),
            key_part(found.z, bins->count, stride), key_part(found.w, bins->count, stride)};
}

constexpr uint32_t LANE_FOURS = VECTOR_ROWS / 4 / 32;

/* The keys stay in registers, which leaves the shared memory to the counters. */
DEVICE_INLINE void decimals_fold(const task &task, const bins &bins, uint32_t stride, narrow_rows sums,
                                 uint4 (&keys)[LANE_FOURS])
{
    decimals_header header = task_header(task);

    narrow_decode<false>(header.reader, header.stream, sums);
    bin_estimator estimator(bins, header);
#pragma unroll
    for (uint32_t i = 0; i < LANE_FOURS; i++) {
        uint32_t group = 32 * i + warp_lane(), factor = stride;
        if (4 * group >= task.rows)
            continue;
        uint4 found;
        if (!estimator.estimate(sums.four(group), found)) {
            found = parts_by_edges(&bins, &task.entry->header, sums.four(group), stride);
            factor = 1;
        }
        keys[i] = {keys[i].x + found.x * factor, keys[i].y + found.y * factor, keys[i].z + found.z * factor,
                   keys[i].w + found.w * factor};
    }
}

static __global__ void __launch_bounds__(32 * MOST_WARPS, 1)
    count_decimal_sets(task_share tasks, const row_range *ranges, const uint32_t *members, uint32_t count,
                       const __grid_constant__ joint joint, block_counters counters)
{
    int4 *memory = reinterpret_cast<int4 *>(counters.shared()) + counters.shared_bytes() / sizeof(int4) +
                   threadIdx.x / 32 * (VECTOR_ROWS / 4);

    counters.open();
#pragma unroll 1
    for (uint32_t set = thread_index() / 32; set < count; set += gridDim.x * blockDim.x / 32) {
        uint32_t member = members[set * joint.axis_count + min(warp_lane(), joint.axis_count - 1)];
        row_range range = ranges[tasks.starts[member]];
        narrow_rows rows(memory, tasks.items[member].rows);
        uint4 keys[LANE_FOURS] = {};

#pragma unroll 1
        for (uint32_t axis = joint.axis_count, stride = 1; axis-- > 0; stride *= joint.axes[axis].count) {
            const task &next = tasks.items[__shfl_sync(WARP_ALL, member, axis ? axis - 1 : 0)];
            piece_prefetch(next.chunk, next.values_at, next.values_end);
            decimals_fold(task(tasks.items[__shfl_sync(WARP_ALL, member, axis)]), joint.axes[axis], stride, rows, keys);
        }
        __syncwarp();
#pragma unroll
        for (uint32_t i = 0; i < LANE_FOURS; i++)
            rows.four(32 * i + warp_lane()) = make_int4(keys[i].x, keys[i].y, keys[i].z, keys[i].w);
        __syncwarp();

        auto one = [&](uint32_t key) { counters.add(key_counter(joint, key)); };
        auto four = [&](int4 key) {
            uint4 cells = make_uint4(key.x, key.y, key.z, key.w);
            if ((cells.x | cells.y | cells.z | cells.w) >> JOINT_DENSE_BITS)
                cells = {key_counter(joint, key.x), key_counter(joint, key.y), key_counter(joint, key.z),
                         key_counter(joint, key.w)};
            counters.add(cells);
        };
        range_for_each(rows, range, four, one);
    }
    counters.close();
}

static __global__ void __launch_bounds__(32)
    count_other_sets(task_share tasks, const row_range *ranges, const uint32_t *members,
                     const __grid_constant__ joint joint, unsigned long long *counters)
{
    __shared__ values_memory memory;
    __shared__ uint32_t keys[VECTOR_ROWS];
    const uint32_t *set = members + blockIdx.x * joint.axis_count;
    row_range range = ranges[tasks.starts[set[0]]];

#pragma unroll 1
    for (uint32_t axis = joint.axis_count, stride = 1; axis-- > 0; stride *= joint.axes[axis].count) {
        const task task = tasks.items[set[axis]];
        const bins &bins = joint.axes[axis];
        decoded_values values{memory};

        values.decode<false>(task.chunk, task.entry->vector);
#pragma unroll 1
        for (uint32_t row = range.begin + warp_lane(); row < range.end; row += 32) {
            uint32_t key = (axis + 1 < joint.axis_count ? keys[row] : 0) +
                           key_part(bin_of(&bins, bits_double(values[row])), bins.count, stride);
            keys[row] = key;
            if (axis == 0)
                global_count(counters, key_counter(joint, key));
        }
    }
}

static void decimal_sets_count(gpu_job *job, const task_share &share, const row_range *ranges, const uint32_t *members,
                               uint32_t count, const joint &joint, uint64_t *counters)
{
    constexpr size_t WARP_BYTES = VECTOR_ROWS * sizeof(int32_t);
    size_t room = gpu_device()->block_shared_bytes;
    block_counters block(counters, joint_counters(&joint),
                         (uint32_t)((room - LEAST_WARPS * WARP_BYTES) / sizeof(uint32_t)));
    unsigned warps = (unsigned)MIN(MOST_WARPS, (room - block.shared_bytes()) / WARP_BYTES);
    launch_shape shape = {MIN(gpu_device()->multiprocessors, blocks_for(count, warps)), 32 * warps,
                          block.shared_bytes() + warps * WARP_BYTES};

    gpu_check(job, cudaFuncSetAttribute(count_decimal_sets, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)room),
              "launch a kernel");
    launch(job, count_decimal_sets, shape, share, ranges, members, count, joint, block);
}

bool gpu_fused_joint(gpu_job *job, const tasks *tasks, const row_range *ranges, const joint *joint, uint64_t *counters,
                     uint16_t **left_over)
{
    task_share share(*tasks);
    task_table table = {nullptr, bit_length(tasks->total) + 1};
    struct set_lists::totals found = {};
    set_lists sets = {gpu_array<uint32_t>(job, tasks->total), tasks->total / joint->axis_count,
                      static_cast<decltype(found) *>(gpu_alloc_zeros(job, 1, sizeof found)),
                      gpu_array<uint16_t>(job, tasks->count)};

    if ((table.slots = gpu_array<uint32_t>(job, (size_t)1 << table.bits)))
        gpu_check(job, cudaMemsetAsync(table.slots, 0xff, sizeof(uint32_t) << table.bits, job->stream), "clear memory");
    launch(job, tasks_enter, thread_each(tasks->count), share, joint->metrics[0], table, sets.left_over);
    launch(job, sets_find, thread_each(tasks->count), share, *joint, table, sets);
    if (!gpu_download(job, &found, sets.totals, sizeof found))
        return false;

    decimal_sets_count(job, share, ranges, sets.members, found.narrow, *joint, counters);
    launch(job, count_other_sets, {found.wide, 32}, share, ranges,
           sets.members + (size_t)(sets.capacity - found.wide) * joint->axis_count, *joint,
           reinterpret_cast<unsigned long long *>(counters));
    gpu_free(job, table.slots);
    gpu_free(job, sets.totals);
    gpu_free(job, sets.members);
    *left_over = sets.left_over;
    return (found.narrow + found.wide) * joint->axis_count < tasks->total;
}
