/* Finds the value of a given rank by counting passes, which need no memory and move nothing. For host and device. */
#ifndef QUERY_PROMQL_OPS_RANKS_H
#define QUERY_PROMQL_OPS_RANKS_H

#include "query/promql/ops/operation.h"

#ifdef __CUDACC__
#include "codec_gpu/runtime/warp.cuh"
#endif

/* Values sort by their keys. A NaN is the least, and absent values are not counted. */
#define KEY_OF_NAN (INT64_MIN + 1)
#define KEY_OF_ABSENT INT64_MAX
/* So few ranks are crossed sooner one value at a time than by halving. */
#define NEAR_RANKS 3

struct ranked {
    const double *values;
    uint32_t count;
    bool negated; /* rank the values' negatives, which leaves NaN the least */
    bool by_warp; /* the lanes of a warp make each call together, and share the values */
};

#ifdef __CUDACC__
#define RANKED_LANE(ranked) ((ranked)->by_warp ? threadIdx.x % 32 : 0)
#define RANKED_LANES(ranked) ((ranked)->by_warp ? 32 : 1)
#else
#define RANKED_LANE(ranked) 0
#define RANKED_LANES(ranked) 1
#endif

/* Counts the lanes below `lane` for which a condition holds. */
CODEC_INLINE uint32_t ranked_tally(const struct ranked *ranked, bool holds, uint32_t lane)
{
#ifdef __CUDA_ARCH__
    if (ranked->by_warp)
        return __popc(__ballot_sync(WARP_ALL, holds) & low_mask(lane));
#endif
    (void)ranked;
    return holds && lane > 0;
}

CODEC_INLINE int64_t ranked_key(const struct ranked *ranked, uint32_t index)
{
    uint64_t bits = double_bits(ranked->values[index]);
    int64_t key =
        (bits & INT64_MAX) > INFINITY_BITS ? KEY_OF_NAN : bits_to_ordered(bits ^ (uint64_t)ranked->negated << 63);

    return bits == STALE_BITS ? KEY_OF_ABSENT : key;
}

CODEC_INLINE double key_value(int64_t key)
{
    return bits_double(key == KEY_OF_NAN ? NAN_BITS : ordered_to_bits(key));
}

/* How the keys lie about a pivot. */
struct split {
    int64_t pivot;
    int64_t below, above;            /* the nearest keys on either side */
    uint32_t less, through, present; /* the counts of keys below the pivot, up to it, and in all */
};

CODEC_INLINE struct split split_at(const struct ranked *ranked, int64_t pivot)
{
    int64_t below = INT64_MIN, above = KEY_OF_ABSENT;
    uint64_t less = 0, through = 0, present = 0;

    for (uint32_t i = RANKED_LANE(ranked); i < ranked->count; i += RANKED_LANES(ranked)) {
        int64_t key = ranked_key(ranked, i), low = key < pivot ? key : INT64_MIN, high = key > pivot ? key : INT64_MAX;
        less += key < pivot;
        through += key <= pivot;
        present += key != KEY_OF_ABSENT;
        below = MAX(below, low);
        above = MIN(above, high);
    }
#ifdef __CUDA_ARCH__
    if (ranked->by_warp) {
        below = warp_max(below), above = warp_min(above);
        less = warp_sum((uint32_t)less), through = warp_sum((uint32_t)through), present = warp_sum((uint32_t)present);
    }
#endif
    struct split split = {pivot, below, above, (uint32_t)less, (uint32_t)through, (uint32_t)present};
    return split;
}

/* Gives the split about the key of a rank, which counts from 0, starting from any other split.
 *
 * The sought key lies between two that are known. Until both are, each pass goes twice as far as the mean distance of
 * the keys crossed so far suggests; after that it halves the interval. */
CODEC_INLINE struct split split_of_rank(const struct ranked *ranked, struct split split, uint32_t rank)
{
    int64_t low = INT64_MIN, high = KEY_OF_ABSENT;
    double reach = 0;

    for (uint32_t pass = 0; rank < split.less || rank >= split.through; pass++) {
        bool rises = rank >= split.through;
        int64_t nearest = rises ? split.above : split.below;
        uint32_t further = rises ? rank - split.through : split.less - 1 - rank;

        *(rises ? &low : &high) = nearest;
        uint64_t room = ((uint64_t)high - (uint64_t)low) / 2;
        reach = MAX(4 * reach, fabs((double)nearest - (double)split.pivot) * further);
        uint64_t leap = (low == INT64_MIN || high == KEY_OF_ABSENT) && reach < (double)room ? (uint64_t)reach : room;
        leap = further == 0 || (further < NEAR_RANKS && pass % 4 != 3) ? 0 : leap;
        split = split_at(ranked, (int64_t)(rises ? (uint64_t)nearest + leap : (uint64_t)nearest - leap));
    }
    return split;
}

/* A first split, about a value of the data if that is at hand. */
CODEC_INLINE struct split split_first(const struct ranked *ranked)
{
    int64_t key = ranked->count > 0 ? ranked_key(ranked, ranked->count / 2) : 0;

    return split_at(ranked, key == KEY_OF_ABSENT ? 0 : key);
}

/* Prometheus's quantile. It starts from a split of these values, and leaves the one that it found. */
CODEC_INLINE double ranked_quantile(const struct ranked *ranked, double share, struct split *split)
{
    if (split->present == 0)
        return absent();
    if (!(share >= 0 && share <= 1))
        return isnan(share) ? NAN : share < 0 ? -INFINITY : INFINITY;
    double position = share * (split->present - 1), weight = position - floor(position);
    uint32_t rank = (uint32_t)position;

    *split = split_of_rank(ranked, *split, rank);
    int64_t next = rank + 1 < split->through || rank + 1 == split->present ? split->pivot : split->above;
    return key_value(split->pivot) * (1 - weight) + key_value(next) * weight;
}

#endif
