/* Unpacks a column that was uploaded in packed pieces. */
#include "codec_gpu/cuda/launch.cuh"
#include "codec_gpu/cuda/packed_upload.h"

static __global__ void unpack(const uint8_t *pieces, uint32_t count, uint64_t *words)
{
    uint32_t index = thread_index(), number = index / PACKED_BLOCK_WORDS, place = index % PACKED_BLOCK_WORDS;

    if (index >= count)
        return;
    const uint8_t *piece = pieces + number / PACKED_PIECE_BLOCKS * STAGING_BYTES;
    const packed_block block = reinterpret_cast<const packed_block *>(piece)[number % PACKED_PIECE_BLOCKS];
    if (block.packing == PACKING_STEPS) {
        words[index] = block.first + block.step * place;
    } else if (block.packing == PACKING_HALVES) {
        uint32_t halves = reinterpret_cast<const uint32_t *>(piece + block.at)[place];
        words[index] = block.first ^ ((uint64_t)(halves >> 16) << 32 | (halves & UINT16_MAX));
    } else {
        words[index] = reinterpret_cast<const uint64_t *>(piece + block.at)[place];
    }
}

void gpu_unpack(gpu_job *job, const uint8_t *pieces, size_t count, uint64_t *words)
{
    launch(job, unpack, thread_each(count), pieces, (uint32_t)count, words);
}
