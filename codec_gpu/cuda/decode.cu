/* Decodes values to a column in GPU memory. */
#include "codec_gpu/cuda/resident.h"

#include "codec_gpu/cuda/launch.cuh"
#include "codec_gpu/cuda/vector.cuh"

constexpr unsigned WARPS_PER_CHUNK = 8;
/* Vectors that are not narrow decimals come in clusters and take longer, so their kernel gives fewer to each block. */
constexpr unsigned OTHERS_WARPS_PER_CHUNK = 24;
constexpr unsigned NARROW_WARPS = 2;

/* Narrow decimals need under half the shared memory, so they have a kernel of their own, with more warps in flight. */
static __global__ void RESIDENT(NARROW_WARPS, 16)
    decode_decimals(const resident_chunk *chunks, const uint64_t *starts, uint64_t *values)
{
    __shared__ int4 memory[NARROW_WARPS][VECTOR_ROWS / 4];
    const resident_chunk chunk = chunks[blockIdx.x];

    for (uint32_t index = blockIdx.y * NARROW_WARPS + warp_uniform(threadIdx.x / 32); index < chunk.vectors;
         index += WARPS_PER_CHUNK) {
        const resident_vector &entry = in_global(resident_vectors(&chunk)[index]);
        const vector &vector = entry.vector;
        if (!(vector.traits & TRAIT_NARROW_DECIMAL))
            continue;
        uint32_t rows = vector.rows;
        uint64_t *out = values + starts[chunk.first_vector + index];
        decimals_header header(chunk.bytes, entry.header, vector.values_end, rows);
        narrow_rows sums(memory[threadIdx.x / 32], rows);

        narrow_decode<false>(header.reader, header.stream, sums, entry.skips);
        header.with_values([&](auto value) {
#pragma unroll 2
            WARP_FOR (row, rows)
                __stcs(&out[row], double_bits(value(sums[row])));
        });
    }
}

static __global__ void RESIDENT(1, 20)
    decode_others(const resident_chunk *chunks, const uint64_t *starts, uint64_t *values)
{
    __shared__ values_memory memory;
    const resident_chunk chunk = chunks[blockIdx.x];

    for (uint32_t index = blockIdx.y; index < chunk.vectors; index += gridDim.y) {
        const resident_vector &entry = in_global(resident_vectors(&chunk)[index]);
        const vector &vector = entry.vector;
        if (vector.traits & TRAIT_NARROW_DECIMAL)
            continue;
        uint64_t *out = values + starts[chunk.first_vector + index];
        decoded_values decoded{memory};

        decoded.decode<false>(chunk.bytes, entry);
#pragma unroll 2
        WARP_FOR (row, vector.rows)
            __stcs(&out[row], decoded[row]);
    }
}

void gpu_decode_values(gpu_job *job, const resident_list *list, uint64_t *values)
{
    launch(job, decode_decimals, {dim3(list->count, WARPS_PER_CHUNK / NARROW_WARPS), 32 * NARROW_WARPS}, list->chunks,
           list->first_rows, values);
    launch(job, decode_others, {dim3(list->count, OTHERS_WARPS_PER_CHUNK), 32}, list->chunks, list->first_rows, values);
}
