/* An interval of values, and the sums of a narrow stream that stand for those. */
#ifndef CODEC_FORMAT_VALUE_INTERVAL_H
#define CODEC_FORMAT_VALUE_INTERVAL_H

#include "codec_gpu/format/mapping.h"
#include "codec_gpu/format/stream.h"

/* The numbers from one to another, both included. If it is negated, it holds all other numbers and the NaNs. */
struct value_interval {
    double least, most;
    int16_t least_distance, most_distance; /* from those doubles to the ends, which may be large integers */
    bool negated;
};

/* Ignores the distances. */
CODEC_INLINE bool value_interval_holds(const struct value_interval *interval, double value)
{
    return ((value >= interval->least) & (value <= interval->most)) != interval->negated;
}

/* So many sums from the first on, modulo 2^32. One that wraps around holds all sums but some. */
struct sum_interval {
    uint32_t first, count;
};

CODEC_INLINE bool sum_interval_holds(struct sum_interval interval, int32_t sum)
{
    return (uint32_t)sum - interval.first < interval.count;
}

CODEC_INLINE bool decimal_reaches(const struct mapping *mapping, int64_t integer, double bound, bool strictly)
{
    const double value = decimal_value(mapping, integer);
    return strictly ? value > bound : value >= bound;
}

/* The least sum whose decimal or ratio is at least the bound, or with `strictly` above it. It is cut to NARROW_LIMIT.
 */
CODEC_INLINE int32_t sum_reaching(const struct stream *stream, const struct mapping *mapping, double bound,
                                  bool strictly)
{
    const double scaled = bound * mapping->scale;

    if (!(fabs(scaled) < (double)DECIMAL_LIMIT * 2))
        return (int32_t)(scaled < 0 ? -NARROW_LIMIT : NARROW_LIMIT);
    /* The scaled bound is only a few roundings away. */
    int64_t integer = nearest_integer(MIN(MAX(scaled, (double)(1 - DECIMAL_LIMIT)), (double)(DECIMAL_LIMIT - 1)));
    while (integer > 1 - DECIMAL_LIMIT && decimal_reaches(mapping, integer - 1, bound, strictly))
        integer--;
    while (integer < DECIMAL_LIMIT && !decimal_reaches(mapping, integer, bound, strictly))
        integer++;

    /* The dividend is below 2^52, so no quotient is rounded to a whole number. */
    int64_t sum = integer - stream->first;
    if (stream->divisor != 1)
        sum = (int64_t)ceil((double)sum / (double)stream->divisor);
    return (int32_t)MIN(MAX(sum, -NARROW_LIMIT), NARROW_LIMIT);
}

/* Takes the sums that reach the two ends of an interval of values. */
CODEC_INLINE struct sum_interval sum_interval_between(int32_t begin, int32_t end, bool negated)
{
    /* A count of 0 could not be negated, so an empty interval holds a sum that no row has. */
    const uint32_t first = (uint32_t)(begin < end ? begin : NARROW_LIMIT);
    const uint32_t count = begin < end ? (uint32_t)(end - begin) : 1;
    struct sum_interval interval = {negated ? first + count : first, negated ? 0 - count : count};

    return interval;
}

CODEC_INLINE struct sum_interval sum_interval_of(const struct value_interval *interval, const struct stream *stream,
                                                 const struct mapping *mapping)
{
    return sum_interval_between(sum_reaching(stream, mapping, interval->least, false),
                                sum_reaching(stream, mapping, interval->most, true), interval->negated);
}

#endif
