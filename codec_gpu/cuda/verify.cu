/* Verifies chunks once, as they enter GPU memory, so that the kernels that scan them again and again need no checks. */
#include "codec_gpu/cuda/resident.h"

#include "codec_gpu/cuda/launch.cuh"
#include "codec_gpu/cuda/vector.cuh"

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
    return __all_sync(WARP_ALL, sound && least == vector.first_time && most == vector.last_time);
}

/* For a stream that has passed its checks. */
DEVICE_INLINE void skips_note(const uint8_t *chunk, resident_vector &entry)
{
    const leaf leaf = decimals_header(chunk, in_global(entry).vector).stream.leaf;

    if (leaf.coding >= LEAF_RICE)
        entry.skips[warp_lane()] = (uint16_t)(leaf_cursor(chunk, leaf, nullptr).at.unary_at - leaf.unary_at);
}

DEVICE_INLINE bool decimals_verify(decimals_header &header, narrow_rows sums, resident_vector &entry)
{
    int32_t least = INT32_MAX, most = INT32_MIN;

    if (!narrow_decode<true>(header.reader, header.stream, sums))
        return false;
#pragma unroll 1
    WARP_FOR (row, header.stream.leaf.count) {
        least = min(least, sums[row]);
        most = max(most, sums[row]);
    }
    least = warp_min(least);
    most = warp_max(most);
    const int64_t bound = bits_to_ordered(double_bits(header.value(warp_lane() ? most : least)));
    if (warp_lane() < 2)
        (warp_lane() ? entry.most : entry.least) = bound;
    return narrow_decimals_fit(&header.stream, &header.mapping, least, most);
}

/* Each stage is a kernel of its own, to fit the instruction cache. */
enum stage { STAGE_KEYS, STAGE_DECIMALS, STAGE_OTHERS };

static __global__ void __launch_bounds__(32) traits_note(const resident_chunk *chunks)
{
    const resident_chunk chunk = chunks[blockIdx.x];

    WARP_FOR (index, chunk.vectors) {
        resident_vector &entry = resident_vectors(&chunk)[index];
        const vector vector = entry.vector;
        decimals_header header(chunk.bytes, vector);
        uint32_t traits = !vector_is_mixed(&vector) && vector_time_step(chunk.bytes, &vector) ? TRAIT_REGULAR_TIMES : 0;

        if (header.narrow_decimals)
            traits |= TRAIT_NARROW_DECIMAL | (header.plain_codes() ? TRAIT_PLAIN_CODES : 0);
        entry.vector.traits |= (uint16_t)(traits | (header.rising ? TRAIT_RISING : 0));
        entry.header = header.packed();
    }
}

DEVICE_INLINE bool others_verify(const uint8_t *chunk, resident_vector &entry, values_memory &memory)
{
    decoded_values values{memory};
    wide_rows &entries = memory.numbers;

    if (!values.decode<true>(chunk, entry))
        return false;
    auto tame = [&](uint32_t at) {
        return fabs(bits_double(entries[at])) <= TAME_LIMIT &&
               (at == 0 || bits_to_ordered(entries[at - 1]) <= bits_to_ordered(entries[at]));
    };
    const bool is_tame = values.through_dictionary && warp_all(values.numbers_count, tame);
    value_bounds bounds = value_bounds_empty();

    __syncwarp();
#pragma unroll 1
    WARP_FOR (row, entry.vector.rows)
        value_bounds_add(&bounds, values[row]);
    bounds = {warp_min(bounds.least), warp_max(bounds.most), warp_sum(bounds.nans)};
    if (warp_lane() == 0) {
        entry.least = bounds.least;
        entry.most = bounds.most;
        entry.vector.traits |= (is_tame ? TRAIT_TAME_DICTIONARY : 0) | (bounds.nans > 0 ? TRAIT_NANS : 0);
    }
    return true;
}

template <stage STAGE>
static __global__ void __launch_bounds__(32) verify(const resident_chunk *chunks, bool *refused)
{
    extern __shared__ int4 shared[];
    values_memory &memory = *reinterpret_cast<values_memory *>(shared);
    const resident_chunk chunk = chunks[blockIdx.x];

#pragma unroll 1
    for (uint32_t index = blockIdx.y; index < chunk.vectors; index += gridDim.y) {
        resident_vector &entry = resident_vectors(&chunk)[index];
        const vector vector = in_global(entry).vector;
        bool sound = true;

        if (STAGE == STAGE_KEYS && !(vector.traits & TRAIT_REGULAR_TIMES))
            sound = keys_verify(chunk.bytes, vector, memory.numbers);
        if (STAGE == STAGE_KEYS && (vector.traits & TRAIT_REMAINDERS)) {
            __syncwarp();
            sound = sound && remainders_decode<true>(chunk.bytes, vector, memory.numbers);
        }
        if (STAGE == STAGE_OTHERS && !(vector.traits & TRAIT_NARROW_DECIMAL))
            sound = others_verify(chunk.bytes, entry, memory);
        if (STAGE == STAGE_DECIMALS && (vector.traits & TRAIT_NARROW_DECIMAL)) {
            decimals_header header(chunk.bytes, vector);
            sound = decimals_verify(header, narrow_rows(shared, vector.rows), entry);
        }
        if (sound && STAGE == (vector.traits & TRAIT_NARROW_DECIMAL ? STAGE_DECIMALS : STAGE_OTHERS))
            skips_note(chunk.bytes, entry);
        if (warp_lane() == 0 && !sound)
            refused[blockIdx.x] = true;
    }
}

void gpu_verify(gpu_job *job, const resident_chunk *chunks, uint32_t count, bool *refused)
{
    dim3 blocks(count, WARPS_PER_CHUNK);

    launch(job, traits_note, {count, 32}, chunks);
    launch(job, verify<STAGE_KEYS>, {blocks, 32, sizeof(wide_rows)}, chunks, refused);
    launch(job, verify<STAGE_DECIMALS>, {blocks, 32, VECTOR_ROWS * sizeof(int32_t)}, chunks, refused);
    launch(job, verify<STAGE_OTHERS>, {blocks, 32, sizeof(values_memory)}, chunks, refused);
}
