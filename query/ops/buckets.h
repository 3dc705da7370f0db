/* Time buckets and cells. A cell is one group in one bucket, and so one row of an aggregate. For host and device. */
#ifndef QUERY_OPS_BUCKETS_H
#define QUERY_OPS_BUCKETS_H

#include "codec_gpu/format/time_base.h"
#include "codec_gpu/runtime/integer.h"

/* A cycle folds the buckets onto its places, such as the hours of the day. A group then has a cell for each place. */
struct folding {
    const uint16_t *places; /* of each bucket; NULL without a cycle */
    int64_t first_bucket;
    uint32_t bucket_count;
    uint16_t place_count;

    /* A place is no range of times, so a pass for the quantiles of only some places is told which. It skips the points
     * of the others. A count of 0 wants all. */
    uint16_t first_wanted, wanted_count;
};

/* Buckets either have one width, or follow a calendar. A table then lists their starts over the query's times. */
struct buckets {
    int64_t width;         /* 0 puts all times in bucket 0; any other value will do with a table */
    int64_t phase;         /* where bucket 0 starts, from 0 up to the width */
    const int64_t *starts; /* the table, or NULL: the first time that belongs to each bucket, strictly ascending */
    uint32_t count;
    bool closed_right; /* the phase and the starts are then 1 ns later than the edges */
    struct folding folding;
};

CODEC_INLINE int64_t bucket_of(struct buckets buckets, int64_t time)
{
    if (buckets.width == 0)
        return 0;
    if (buckets.starts) {
        uint32_t bucket = 0;
        for (uint32_t left = buckets.count; left > 1; left -= left / 2)
            bucket += buckets.starts[bucket + left / 2] <= time ? left / 2 : 0;
        return bucket;
    }
    int64_t quotient = time / buckets.width, rest = time - quotient * buckets.width;
    if (rest < 0) {
        quotient--;
        rest += buckets.width;
    }
    return (int64_t)((uint64_t)quotient - (rest < buckets.phase));
}

/* The first time that belongs to a bucket. Wraps for the bucket of INT64_MIN, which may start before any time. */
CODEC_INLINE int64_t bucket_start(struct buckets buckets, int64_t bucket)
{
    return buckets.starts ? buckets.starts[bucket]
                          : time_at_offset(buckets.phase, (uint64_t)bucket * (uint64_t)buckets.width);
}

/* One less than the number of buckets from one time to a later one. */
CODEC_INLINE uint64_t buckets_between(struct buckets buckets, int64_t first_time, int64_t last_time)
{
    return (uint64_t)bucket_of(buckets, last_time) - (uint64_t)bucket_of(buckets, first_time);
}

/* The bucket's place in the cycle, or without a cycle the bucket itself. */
CODEC_INLINE int64_t bucket_fold(const struct folding *folding, int64_t bucket)
{
    if (!folding->places)
        return bucket;
    return folding
        ->places[MIN((uint64_t)bucket - (uint64_t)folding->first_bucket, (uint64_t)folding->bucket_count - 1)];
}

CODEC_INLINE bool bucket_is_wanted(const struct folding *folding, int64_t bucket)
{
    return folding->wanted_count == 0 ||
           (uint64_t)(bucket_fold(folding, bucket) - folding->first_wanted) < folding->wanted_count;
}

CODEC_INLINE bool time_is_wanted(struct buckets buckets, int64_t time)
{
    return buckets.folding.wanted_count == 0 || bucket_is_wanted(&buckets.folding, bucket_of(buckets, time));
}

/* Numbers the cells of one partition from 0, in the order of the result. It uses as few bits as it can, because cells
 * are radix sorted. */
struct cell_grid {
    struct buckets buckets;
    bool by_series; /* whether cells hold series keys in place of group ids; their buckets are then not folded */
    uint64_t first_group;
    int64_t first_bucket;
    uint32_t bucket_bits; /* up to 64, which leaves room for only one group */
    uint32_t bits;
};

CODEC_INLINE uint64_t cell_of(const struct cell_grid *grid, uint64_t group_id, int64_t bucket)
{
    return (group_id - grid->first_group) << grid->bucket_bits % 64 | ((uint64_t)bucket - (uint64_t)grid->first_bucket);
}

/* The cell of a point whose series the filter wants. */
CODEC_INLINE uint64_t point_cell(const struct cell_grid *grid, uint64_t series, uint64_t group_id, int64_t bucket)
{
    return grid->by_series ? cell_of(grid, series, bucket)
                           : cell_of(grid, group_id, bucket_fold(&grid->buckets.folding, bucket));
}

CODEC_INLINE uint64_t cell_group(const struct cell_grid *grid, uint64_t cell)
{
    return grid->first_group + (grid->bucket_bits < 64 ? cell >> grid->bucket_bits : 0);
}

/* Where the cells are folded, this is a place. */
CODEC_INLINE int64_t cell_bucket(const struct cell_grid *grid, uint64_t cell)
{
    return (int64_t)((uint64_t)grid->first_bucket + (cell & low_mask(grid->bucket_bits)));
}

#endif
