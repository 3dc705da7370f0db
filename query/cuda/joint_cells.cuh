/* Counts a row of a joint histogram, on either path. */
#pragma once

#include "query/cuda/counters.cuh"
#include "query/cuda/kernels.h"

DEVICE_INLINE void joint_count(const joint &joint, const joint_cells &cells, folded folded)
{
    if (joint.dense || folded.outside)
        global_count(reinterpret_cast<unsigned long long *>(cells.counters), folded_counter(&joint, folded));
    else if (folded.key >= joint.first_key && folded.key <= cells.last_key)
        cells.keys[atomicAdd(cells.key_count, 1)] = folded.key;
}
