/* Areas under the straight lines between a series' points. For host and device. */
#ifndef QUERY_OPS_AGGREGATES_AREAS_H
#define QUERY_OPS_AGGREGATES_AREAS_H

#include "query/ops/aggregates/state.h"

/* An area is kept as the sum of two values, times nanoseconds, times this. That needs no division, keeps whole numbers
 * exact, and has about the magnitude of the integral, so it does not overflow much sooner. */
#define AREA_SCALE 0x1p-31

CODEC_INLINE double area_integral(double area)
{
    return area / (2e9 * AREA_SCALE);
}

struct line {
    int64_t from_time, to_time;
    double from, to;
};

CODEC_INLINE double line_area(struct line line)
{
    return (line.from + line.to) * ((double)time_offset(line.from_time, line.to_time) * AREA_SCALE);
}

/* The area between two times that lie within the line's. */
CODEC_INLINE double line_area_between(struct line line, int64_t begin, int64_t end)
{
    const double length = (double)time_offset(line.from_time, line.to_time);
    struct line part = {begin, end, line.from, line.to};

    if (begin == end)
        return 0;
    if (line.from != line.to) {
        part.from *= ((double)time_offset(begin, line.to_time) + (double)time_offset(end, line.to_time)) / length;
        part.to *= ((double)time_offset(line.from_time, begin) + (double)time_offset(line.from_time, end)) / length;
    }
    return line_area(part);
}

/* Whether the area of evenly spaced rows follows from their state: it does if all count, and none is huge. */
CODEC_INLINE bool sum_gives_area(const struct state *state, uint32_t rows)
{
    return state->count == rows && !state_is_huge(state);
}

/* Every value is a side of two trapezoids, but for the first and the last. */
CODEC_INLINE double area_of_sum(const struct state *state, uint64_t first_bits, uint64_t last_bits, uint64_t interval)
{
    double sides = (state->sum - bits_double(first_bits)) + (state->sum - bits_double(last_bits)) + 2 * state->error;

    return state->count < 2 ? 0 : sides * ((double)interval * AREA_SCALE);
}

#endif
