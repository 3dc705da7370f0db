/* Lists the rows that fail a value filter among a vector's dead ones, so that later kernels skip both alike. */
#include "query/cuda/tasks.cuh"

/* Warps that share a chunk, which typically has 50 to 100 vectors. */
constexpr unsigned WARPS_PER_CHUNK = 8;

/* Here a lane has a word of marks, with a bit for each of the 32 rows from 32 times its number. This has those of the
 * rows before one. */
DEVICE_INLINE uint32_t marks_before(uint32_t row)
{
    return __funnelshift_lc(UINT32_MAX, 0, row - min(row, 32 * warp_lane()));
}

DEVICE_INLINE uint32_t failing_mark(const value_filter &filter, const uint8_t *chunk, const resident_vector &entry)
{
    __shared__ values_memory memory;
    __shared__ int16_t remainders[VECTOR_ROWS];
    const vector &vector = in_global(entry).vector;
    const bool simple = value_filter_is_simple(&filter), large = !simple && (vector.traits & TRAIT_REMAINDERS);
    decoded_values values{memory};
    uint32_t marks = 0;

    __syncwarp();
    if (large) {
        remainders_decode<false>(chunk, vector, memory.numbers);
        WARP_FOR (row, vector.rows)
            remainders[row] = (int16_t)remainder_of_stored(memory.numbers[row]);
        __syncwarp();
    }
    values.decode<false>(chunk, entry);
    __syncwarp();
#pragma unroll 1
    for (uint32_t word = 0, rows = vector.rows; 32 * word < rows; word++) {
        const uint32_t row = min(32 * word + warp_lane(), rows - 1);
        const bool passes = simple ? value_interval_holds(filter.intervals, bits_double(values[row]))
                                   : value_passes(&filter, values[row], large ? remainders[row] : 0);
        const uint32_t failing = __ballot_sync(WARP_ALL, !passes);
        marks = word == warp_lane() ? failing : marks;
    }
    return marks & marks_before(vector.rows);
}

/* Takes room for the runs from a pool, whose first word counts those that are taken. */
DEVICE_INLINE dead_rows marks_to_runs(uint32_t marks, uint32_t index, uint32_t *pool)
{
    const uint32_t below = __shfl_up_sync(WARP_ALL, marks, 1), above = __shfl_down_sync(WARP_ALL, marks, 1);
    const uint32_t carried = warp_lane() > 0 ? below >> 31 : 0, first_row = 32 * warp_lane();
    const uint32_t firsts = marks & ~(marks << 1 | carried);
    const uint32_t lasts = marks & ~(marks >> 1 | (warp_lane() < 31 ? above << 31 : 0));
    const uint32_t through = warp_scan((uint32_t)__popc(firsts)), count = __shfl_sync(WARP_ALL, through, 31);
    uint32_t *const runs = pool + 1 + warp_uniform(warp_lane() == 0 ? atomicAdd(pool, count) : 0);
    uint32_t *const own = runs + through - __popc(firsts), *at = own;

    for (uint32_t left = firsts; left != 0; left &= left - 1)
        *at++ = dead_run(index, first_row + __ffs(left) - 1, 1);
    __syncwarp();
    at = own - (carried & marks);
    for (uint32_t left = lasts; left != 0; left &= left - 1)
        *at++ += first_row + __ffs(left) - 1;
    return {runs, count};
}

static __global__ void RESIDENT(1, 16)
    failing_rows_find(const __grid_constant__ batch_view scan, dead_rows *skipped, uint32_t *pool)
{
    const resident_chunk chunk = scan.chunks[blockIdx.x];
    const uint32_t mask = scan.chunk_masks ? scan.chunk_masks[blockIdx.x] : 0;

#pragma unroll 1
    for (uint32_t index = blockIdx.y; index < chunk.vectors; index += gridDim.y) {
        const resident_vector &entry = in_global(resident_vectors(&chunk)[index]);
        dead_rows dead = scan.dead ? dead_rows_of_vector(scan.dead[blockIdx.x], index) : dead_rows{};

        if (entry_passing(scan.filter.values, entry) == SOME_MAY_PASS &&
            filter_takes(&scan.filter, scan.take, &entry.vector, index, mask ? &scan.masks[mask - 1] : nullptr)) {
            uint32_t marks = failing_mark(scan.filter.values, chunk.bytes, entry);
#pragma unroll 1
            for (uint32_t i = 0; i < dead.count; i++)
                marks |= marks_before(dead_run_end(dead.runs[i])) & ~marks_before(dead_run_begin(dead.runs[i]));
            const bool all = warp_sum((uint32_t)__popc(marks)) >= entry.vector.rows;
            dead = marks_to_runs(all ? UINT32_MAX : marks, index, pool);
        }
        if (warp_lane() == 0)
            skipped[chunk.first_vector + index] = dead;
    }
}

const dead_rows *gpu_failing_rows_find(gpu_job *job, const batch_view *scan, uint64_t most_runs)
{
    auto *skipped =
        gpu_array<dead_rows>(job, scan->vector_count + 1 + most_runs * sizeof(uint32_t) / sizeof(dead_rows));

    if (!gpu_ok(job))
        return skipped;
    auto *pool = reinterpret_cast<uint32_t *>(skipped + scan->vector_count);
    gpu_check(job, cudaMemsetAsync(pool, 0, sizeof *pool, job->stream), "clear memory");
    launch(job, failing_rows_find, {dim3(scan->chunk_count, WARPS_PER_CHUNK), 32}, *scan, skipped, pool);
    return skipped;
}
