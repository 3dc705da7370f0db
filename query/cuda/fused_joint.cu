/* The fused path for joint histograms: a warp decodes a set's vectors in turn, and folds each row's bins into its
 * key. */
#include "query/cuda/binning.cuh"
#include "query/cuda/joint_cells.cuh"

/* One block to a multiprocessor shares the counters. More warps than this would run out of registers. */
constexpr unsigned MOST_WARPS = 24;
/* With fewer, counters in GPU memory cost less than the lost warps. */
constexpr unsigned LEAST_WARPS = 8;
constexpr size_t WARP_BYTES = VECTOR_ROWS * sizeof(int32_t);
constexpr uint32_t LANE_ROWS = VECTOR_ROWS / 32;

/* The keys of a lane's block, which stay in registers to leave the shared memory to the counters. */
struct lane_keys {
    uint32_t pairs[LANE_ROWS / 2]; /* of 16 bits */
    uint32_t wanted, below, above; /* a bit for each row */
};

/* Four bins, with 0 for those outside, and a bit for each that is. */
struct settled {
    uint4 bins;
    uint32_t below, above;
};

/* One copy for the eight places that need it, or the kernel would not fit the instruction cache. */
static __device__ __noinline__ settled axis_settle(const bins *bins, const narrow_header *packed, doubtful_rows rows)
{
    const uint32_t count = bins->count;
    settled result = {bins_settle(bins, packed, rows), 0, 0};
    auto part = [&](uint32_t &bin, uint32_t bit) {
        result.below |= bin == count + COUNTER_BELOW ? bit : 0;
        result.above |= bin == count + COUNTER_ABOVE ? bit : 0;
        bin = bin < count ? bin : 0;
    };

    if (max(max(result.bins.x, result.bins.y), max(result.bins.z, result.bins.w)) >= count)
        part(result.bins.x, 1), part(result.bins.y, 2), part(result.bins.z, 4), part(result.bins.w, 8);
    return result;
}

template <bool PLAIN>
DEVICE_INLINE void decimals_fold(const task &task, const bins &bins, row_range range, void *memory, lane_keys &keys)
{
    decimals_header header = task_header(task);
    const lane_block<PLAIN> block(task, header, memory, range);
    const bin_estimator estimator(bins, header, block);
    const uint32_t count = bins.count, own = block.end - block.begin;

    keys.wanted = own ? UINT32_MAX >> (32 - own) << (block.begin - block.first_row) : 0;
#pragma unroll
    for (uint32_t i = 0; i < LANE_ROWS / 4; i++) {
        uint32_t wanted = keys.wanted >> 4 * i & 15;
        if (wanted == 0)
            continue;
        uint4 found = estimator.bins_of(block, block.sums.four(block.first_row / 4 + i), [&](doubtful_rows rows) {
            settled right = axis_settle(&bins, &task.entry->header, rows);
            keys.below |= right.below << 4 * i;
            keys.above |= right.above << 4 * i;
            return right.bins;
        });
        /* An unwanted row's bin may be anything, and would spill into the key after it. */
        found.x = PLAIN || (wanted & 1) ? found.x : 0;
        found.z = PLAIN || (wanted & 4) ? found.z : 0;
        keys.pairs[2 * i] = keys.pairs[2 * i] * count + __byte_perm(found.x, found.y, 0x5410);
        keys.pairs[2 * i + 1] = keys.pairs[2 * i + 1] * count + __byte_perm(found.z, found.w, 0x5410);
    }
    __syncwarp();
}

/* For counters that are in shared memory, and so few enough for keys of 16 bits. */
template <bool PLAIN>
static __global__ void RESIDENT(MOST_WARPS, 1)
    count_decimal_sets(task_share tasks, const row_range *ranges, const uint32_t *members, uint32_t count,
                       const __grid_constant__ joint joint, block_counters counters)
{
    uint32_t *shared = counters.shared();
    void *memory = reinterpret_cast<char *>(shared) + counters.shared_bytes() + threadIdx.x / 32 * WARP_BYTES;
    const uint32_t stride = gridDim.x * blockDim.x / 32, axes = joint.axis_count;

    counters.open();
#pragma unroll 1
    for (uint32_t set = warp_uniform(threadIdx.x / 32) * gridDim.x + blockIdx.x; set < count; set += stride) {
        /* The lane after the last axis has the next set's first member. */
        uint32_t member = members[warp_lane() < axes ? set * axes + warp_lane() : min(set + stride, count - 1) * axes];
        lane_keys keys = {};

#pragma unroll 1
        for (uint32_t axis = 0; axis < axes; axis++) {
            uint32_t index = __shfl_sync(WARP_ALL, member, axis);
            const task task = tasks.items[index];
            task_prefetch(tasks.items[__shfl_sync(WARP_ALL, member, axis + 1)]);
            decimals_fold<PLAIN>(task, joint.axes[axis], PLAIN ? row_range{0, task.rows} : ranges[tasks.starts[index]],
                                 memory, keys);
        }
        uint32_t inside = keys.wanted & ~(keys.below | keys.above);
#pragma unroll
        for (uint32_t row = 0; row < LANE_ROWS; row++) {
            if (inside >> row & 1)
                atomicAdd(&shared[keys.pairs[row / 2] >> 16 * (row % 2) & 0xffff], 1);
        }
        if (inside != keys.wanted) {
            atomicAdd(&shared[joint.cells + COUNTER_BELOW], __popc(keys.wanted & keys.below));
            atomicAdd(&shared[joint.cells + COUNTER_ABOVE], __popc(keys.wanted & keys.above & ~keys.below));
        }
    }
    counters.close();
}

/* Its dynamic shared memory has the high word of each row's key, if the cells are sparse. */
static __global__ void __launch_bounds__(32)
    count_any_sets(task_share tasks, const row_range *ranges, const uint32_t *members,
                   const __grid_constant__ joint joint, joint_cells cells)
{
    __shared__ values_memory memory;
    __shared__ uint32_t lows[VECTOR_ROWS];
    __shared__ uint8_t outsides[VECTOR_ROWS];
    uint32_t *highs = block_counters::shared();
    const uint32_t *set = members + blockIdx.x * joint.axis_count;
    row_range range = ranges[tasks.starts[set[0]]];

#pragma unroll 1
    for (uint32_t axis = 0; axis < joint.axis_count; axis++) {
        const task task = tasks.items[set[axis]];
        decoded_values values{memory};

        values.decode<false>(task.chunk, *task.entry);
#pragma unroll 1
        for (uint32_t row = range.begin + warp_lane(); row < range.end; row += 32) {
            folded folded = {0, 0};
            if (axis > 0)
                folded = {(joint.dense ? 0 : (uint64_t)highs[row] << 32) | lows[row], outsides[row]};
            fold_value(&folded, &joint.axes[axis], values[row]);
            lows[row] = (uint32_t)folded.key;
            outsides[row] = (uint8_t)folded.outside;
            if (!joint.dense)
                highs[row] = folded.key >> 32;
            if (axis + 1 == joint.axis_count)
                joint_count(joint, cells, folded);
        }
    }
}

void gpu_fused_joint(gpu_job *job, const tasks *tasks, const row_range *ranges, const joint_sets *sets,
                     const joint *joint, const joint_cells *cells)
{
    task_share share(*tasks);
    size_t room = gpu_device()->block_shared_bytes;
    block_counters block(cells->counters, joint_counters(joint),
                         (uint32_t)MIN((room - LEAST_WARPS * WARP_BYTES) / sizeof(uint32_t), UINT16_MAX));
    unsigned warps = (unsigned)MIN(MOST_WARPS, (room - block.shared_bytes()) / WARP_BYTES);

    for (uint32_t kind = 0; kind < SET_KINDS; kind++) {
        uint32_t count = sets->counts[kind];
        if (kind == SETS_OTHERS || block.shared_count == 0 || !joint->dense) {
            launch(job, count_any_sets, {count, 32, joint->dense ? 0 : WARP_BYTES}, share, ranges, sets->members[kind],
                   *joint, *cells);
        } else if (count > 0) {
            auto kernel = kind == SETS_CODES ? count_decimal_sets<true> : count_decimal_sets<false>;
            launch_shape shape = {MIN(gpu_device()->multiprocessors, count), 32 * warps,
                                  block.shared_bytes() + warps * WARP_BYTES};
            gpu_check(job, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)room),
                      "launch a kernel");
            launch(job, kernel, shape, share, ranges, sets->members[kind], count, *joint, block);
        }
    }
}
