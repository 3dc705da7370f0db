/* The bin of a value. For host and device. */
#ifndef QUERY_BINS_H
#define QUERY_BINS_H

#include "codec_gpu/format/mapping.h"

/* The counters that follow those of the bins. */
enum { COUNTER_BELOW, COUNTER_ABOVE, COUNTER_NAN, EXTRA_COUNTERS };

struct bins {
    const double *edges; /* one more than the count; they never fall */
    double lo, hi;
    double scale; /* bins for each unit of value, roughly: only the edges decide */
    uint32_t count;
};

/* The index of the value's counter. */
CODEC_INLINE uint32_t bin_of(const struct bins *bins, double value)
{
    if (!(value >= bins->lo && value <= bins->hi))
        return bins->count + (value < bins->lo ? COUNTER_BELOW : value > bins->hi ? COUNTER_ABOVE : COUNTER_NAN);

    double position = (value - bins->lo) * bins->scale;
    uint32_t bin = position < bins->count ? (uint32_t)position : bins->count - 1;
    if (value >= bins->edges[bin] && value < bins->edges[bin + 1])
        return bin;

    bin = 0;
    for (uint32_t left = bins->count; left > 1; left -= left / 2)
        bin += bins->edges[bin + left / 2] <= value ? left / 2 : 0;
    return bin;
}

#endif
