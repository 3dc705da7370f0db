/* Cuts a single-series vector into slices: ranges of rows that fall in one cell. For host and device. */
#ifndef QUERY_OPS_SLICES_H
#define QUERY_OPS_SLICES_H

#include "codec_gpu/format/vector.h"
#include "query/ops/buckets.h"
#include "query/ops/filter.h"

/* What a chunk's directory tells of a vector's slices, without decoding. Some of the slices may turn out empty. */
struct slicing {
    int64_t first_time, last_time; /* of the vector, within the filter's */
    int64_t first_bucket;
    uint32_t count;
    bool by_row; /* there are more buckets than rows, so each row is a slice; else each bucket is */
    bool whole;  /* one slice of all rows, which needs no look at the times */
};

CODEC_INLINE struct slicing slicing_of(const struct filter *filter, struct buckets buckets, const struct vector *vector)
{
    struct slicing slicing;

    slicing.first_time = MAX(vector->first_time, filter->box.first_time);
    slicing.last_time = MIN(vector->last_time, filter->box.last_time);
    slicing.first_bucket = bucket_of(buckets, slicing.first_time);
    uint64_t further = (uint64_t)bucket_of(buckets, slicing.last_time) - (uint64_t)slicing.first_bucket;
    slicing.by_row = further >= vector->rows;
    slicing.count = slicing.by_row ? vector->rows : (uint32_t)further + 1;
    slicing.whole = further == 0 && slicing.first_time == vector->first_time && slicing.last_time == vector->last_time;
    return slicing;
}

/* False only if all of the slices are at places of a cycle that the pass skips. */
CODEC_INLINE bool slicing_is_wanted(const struct slicing *slicing, const struct folding *folding)
{
    bool wanted = slicing->by_row;

    for (uint32_t i = 0; !wanted && i < slicing->count; i++)
        wanted = bucket_is_wanted(folding, slicing->first_bucket + i);
    return wanted;
}

/* A vector's ascending times: decoded, or else evenly spaced. */
struct row_times {
    const int64_t *times; /* NULL if `interval` gives them */
    uint32_t swizzle;     /* see row_place */
    uint32_t rows;
    int64_t first;
    uint64_t interval;
};

CODEC_INLINE int64_t row_time(const struct row_times *times, uint32_t row)
{
    return times->times ? times->times[row_place(row, times->swizzle)]
                        : time_at_offset(times->first, row * times->interval);
}

/* The number of rows up to and including a time that lies within the vector's. */
CODEC_INLINE uint32_t rows_through(const struct row_times *times, int64_t time)
{
    uint32_t last = 0;

    if (!times->times)
        return (uint32_t)(time_offset(times->first, time) / times->interval) + 1;
    for (uint32_t left = times->rows; left > 1; left -= left / 2)
        last += row_time(times, last + left / 2) <= time ? left / 2 : 0;
    return last + 1;
}

struct slice {
    int64_t bucket;
    uint32_t begin, end;
};

CODEC_INLINE struct slice slice_at(const struct slicing *slicing, struct buckets buckets, const struct row_times *times,
                                   uint32_t index)
{
    struct slice slice = {slicing->first_bucket, 0, times->rows};

    if (slicing->by_row) {
        int64_t time = row_time(times, index);
        bool wanted = time >= slicing->first_time && time <= slicing->last_time;
        slice.bucket = wanted ? bucket_of(buckets, time) : slicing->first_bucket;
        slice.begin = index;
        slice.end = index + wanted;
    } else if (!slicing->whole) {
        slice.bucket += index;
        int64_t first = index > 0 ? bucket_start(buckets, slice.bucket) : slicing->first_time;
        int64_t last = index + 1 < slicing->count ? bucket_start(buckets, slice.bucket + 1) - 1 : slicing->last_time;
        slice.begin = first > times->first ? rows_through(times, first - 1) : 0;
        slice.end = rows_through(times, last);
    }
    if (!bucket_is_wanted(&buckets.folding, slice.bucket))
        slice.end = slice.begin;
    return slice;
}

#endif
