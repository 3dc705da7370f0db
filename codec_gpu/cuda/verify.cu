/* Verifies chunks once, as they enter GPU memory, so that the kernels that scan them again and again need no checks. */
#include "codec_gpu/cuda/resident.h"

#include "codec_gpu/cuda/launch.cuh"
#include "codec_gpu/cuda/vector.cuh"

static_assert(sizeof(vector) % 16 == 0, "resident chunks stay aligned");

/* Warps that share a chunk, which typically has 50 to 100 vectors. */
constexpr unsigned WARPS_PER_CHUNK = 8;

/* The rows must ascend strictly by series and time, and span exactly what the directory states. */
DEVICE_INLINE bool keys_verify(const uint8_t *chunk, const vector &vector, wide_rows &rows)
{
    uint32_t starts_series = 0; /* bit j is for row 32 * j + lane */
    bool sound = true;

    if (vector_is_mixed(&vector)) {
        if (!series_decode<true>(chunk, vector, rows))
            return false;
        sound = rows[0] == vector.first_series && rows[vector.rows - 1] == vector.last_series;
        WARP_FOR (row, vector.rows) {
            sound &= row == 0 || rows[row - 1] <= rows[row];
            starts_series |= (uint32_t)(row > 0 && rows[row - 1] != rows[row]) << row / 32;
        }
    }
    if (!times_decode<true>(chunk, vector, rows))
        return false;

    int64_t least = INT64_MAX, most = INT64_MIN;
    WARP_FOR (row, vector.rows) {
        int64_t time = (int64_t)rows[row];
        sound &= row == 0 || (starts_series >> row / 32 & 1) || (int64_t)rows[row - 1] < time;
        least = MIN(least, time);
        most = MAX(most, time);
    }
    least = warp_min(least);
    most = warp_max(most);
    return __all_sync(WARP_ALL, sound) && least == vector.first_time && most == vector.last_time;
}

DEVICE_INLINE bool decimals_verify(decimals_header &header, narrow_rows sums)
{
    int32_t least = INT32_MAX, most = INT32_MIN;

    if (!narrow_decode<true>(header.reader, header.stream, sums))
        return false;
    WARP_FOR (row, header.stream.leaf.count) {
        least = min(least, sums[row]);
        most = max(most, sums[row]);
    }
    return narrow_decimals_fit(&header.stream, &header.mapping, warp_min(least), warp_max(most));
}

static __global__ void __launch_bounds__(32) verify(const resident_chunk *chunks, bool *refused)
{
    __shared__ values_memory memory;
    const resident_chunk chunk = chunks[blockIdx.x];

    for (uint32_t index = blockIdx.y; index < chunk.vectors; index += gridDim.y) {
        const vector vector = resident_vectors(&chunk)[index];
        bool regular = !vector_is_mixed(&vector) && vector_time_step(chunk.bytes, &vector) != 0;
        bool sound = regular || keys_verify(chunk.bytes, vector, memory.numbers);
        decimals_header header(chunk.bytes, vector.values_at, vector.values_end, vector.rows);

        header.narrow_decimals &= vector.dictionary_at == 0;
        sound =
            sound && (header.narrow_decimals ? decimals_verify(header, narrow_rows(memory.indexes, vector.rows))
                                             : decoded_values(memory, vector.rows).decode<true>(chunk.bytes, vector));
        __syncwarp();
        if (warp_lane() == 0 && !sound)
            refused[blockIdx.x] = true;
        if (warp_lane() == 0)
            resident_vectors(&chunk)[index].traits =
                (regular ? TRAIT_REGULAR_TIMES : 0) | (header.narrow_decimals ? TRAIT_NARROW_DECIMAL : 0);
    }
}

void gpu_verify(gpu_job *job, const resident_chunk *chunks, uint32_t count, bool *refused)
{
    bool *verdicts = static_cast<bool *>(gpu_alloc_zeros(job, count, sizeof *refused));

    launch(job, verify, {dim3(count, WARPS_PER_CHUNK), 32}, chunks, verdicts);
    gpu_download(job, refused, verdicts, count * sizeof *refused);
    gpu_free(job, verdicts);
}
