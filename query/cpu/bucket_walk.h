/* Cuts ascending times into buckets, without a division while each bucket follows the last. */
#ifndef QUERY_CPU_BUCKET_WALK_H
#define QUERY_CPU_BUCKET_WALK_H

#include "query/ops/slices.h"

/* Slices up to this long are found sooner row by row than by longer steps. */
#define WALK_ROWS 8

struct bucket_walk {
    struct buckets buckets;
    int64_t bucket, last_time; /* of the latest slice */
    bool begun;
};

static inline void walk_enter(struct bucket_walk *walk, int64_t time)
{
    const struct buckets buckets = walk->buckets;
    bool follows = walk->begun && !buckets.starts && time_offset(walk->last_time, time) <= (uint64_t)buckets.width;

    walk->bucket = follows ? walk->bucket + 1 : bucket_of(buckets, time);
    walk->begun = true;
    walk->last_time = INT64_MAX;
    if (buckets.width == 0 || (buckets.starts && walk->bucket + 1 >= buckets.count))
        return;
    int64_t last = (int64_t)((uint64_t)bucket_start(buckets, (int64_t)((uint64_t)walk->bucket + 1)) - 1);
    /* The bucket of INT64_MAX may end after any time. */
    walk->last_time = last < time ? INT64_MAX : last;
}

/* The rows from `begin`, and before `end`, that share a bucket. Without buckets, the times may be NULL. */
static inline struct slice walk_slice(struct bucket_walk *walk, const int64_t *times, uint32_t begin, uint32_t end)
{
    if (walk->buckets.width == 0)
        return (struct slice){0, begin, end};
    if (!walk->begun || times[begin] > walk->last_time)
        walk_enter(walk, times[begin]);

    uint32_t last = begin, left = 1;
    /* The steps grow, so that a short slice among many rows is found without leaving the cache. */
    for (; left < end - last && times[last + left] <= walk->last_time; left *= last - begin < WALK_ROWS ? 1 : 2)
        last += left;
    for (left = MIN(left, end - last); left > 1; left -= left / 2)
        last += times[last + left / 2] <= walk->last_time ? left / 2 : 0;
    return (struct slice){walk->bucket, begin, last + 1};
}

#endif
