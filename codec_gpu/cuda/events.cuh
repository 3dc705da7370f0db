/* Decodes events with a warp. Each lane keeps its share of them, and its caller applies those. */
#pragma once

#include "codec_gpu/cuda/leaf.cuh"

/* A lane's consecutive events, in local memory. */
struct lane_events {
    uint64_t amounts[VECTOR_ROWS / 32];
    uint32_t offsets[VECTOR_ROWS / 32]; /* of their rows, from the first row of an `event_share` */
};

struct event_share {
    uint32_t first_row, count;
    uint32_t end; /* the position after all the events or, if they are impossible, UINT32_MAX */
};

/* With CHECK, it trusts nothing. */
template <bool CHECK>
static __device__ __noinline__ event_share events_decode(bit_reader reader, uint32_t rows, lane_events &own)
{
    __builtin_assume(__isLocal(&own));
    const events list = events_read(&reader, rows);
    const uint32_t each = (list.gaps.count + 31) / 32;
    uint32_t passed = 0;

    if (CHECK && !(reader_sound(&reader) && leaf_check(reader.words, list.amounts, false) &&
                   leaf_check(reader.words, list.gaps, false)))
        return {0, 0, UINT32_MAX};
    leaf_cursor gaps(reader.words, list.gaps, nullptr, each);
#pragma unroll 1
    for (uint32_t i = 0; i < gaps.count; i++) {
        uint64_t code = gaps.next();
        uint32_t gap = CHECK && code >> 32 ? UINT32_MAX : (uint32_t)code, amount;
        if (list.paired) {
            pair_decode(code, &amount, &gap);
            own.amounts[i] = amount;
        }
        passed += CHECK ? min(gap, VECTOR_ROWS) : gap;
        own.offsets[i] = passed++;
    }
    if (!list.paired) {
        leaf_cursor amounts(reader.words, list.amounts, nullptr, each);
#pragma unroll 1
        for (uint32_t i = 0; i < gaps.count; i++)
            own.amounts[i] = amounts.next();
    }
    const uint32_t end = warp_scan(passed);
    if (CHECK && __any_sync(WARP_ALL, end > rows))
        return {0, 0, UINT32_MAX};
    return {end - passed, gaps.count, reader.at};
}

/* Calls apply(row, amount) for each event, between two barriers of the warp. Returns false if they are impossible. */
template <bool CHECK, class Apply>
DEVICE_INLINE bool events_apply(bit_reader &reader, uint32_t rows, Apply apply)
{
    lane_events own;
    const event_share share = events_decode<CHECK>(reader, rows, own);

    __syncwarp();
#pragma unroll 1
    for (uint32_t i = 0; i < share.count; i++)
        apply(share.first_row + own.offsets[i], own.amounts[i]);
    __syncwarp();
    reader.at = share.end;
    return !CHECK || share.end != UINT32_MAX;
}
