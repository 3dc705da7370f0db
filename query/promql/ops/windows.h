/* Finds the samples of each window, and has the functions that need only a few of them. An item is a run of windows of
 * one series. For host and device. */
#ifndef QUERY_PROMQL_OPS_WINDOWS_H
#define QUERY_PROMQL_OPS_WINDOWS_H

#include "query/promql/ops/ranks.h"

/* An end of a window that is this many mean spacings from its nearest sample is taken to lie beyond the series. */
#define EXTRAPOLATION_SPACINGS 1.1

/* One series, and the steps of one item. */
struct window_run {
    const int64_t *times;
    const double *values;
    uint32_t count;
    uint32_t first_step, end_step;
    double density; /* samples a nanosecond, on average */
};

CODEC_INLINE struct window_run window_run_of(const struct operation *operation, uint32_t row, uint32_t column)
{
    const struct samples *samples = &operation->samples;
    const uint32_t begin = samples->begins[row], count = samples->ends[row] - begin, first = column * operation->run;
    struct window_run run = {samples->times + begin,
                             samples->values + begin,
                             count,
                             first,
                             MIN(first + operation->run, operation->steps.count),
                             0};

    if (count > 1)
        run.density = (count - 1) / (double)time_offset(run.times[0], run.times[count - 1]);
    return run;
}

/* The number of samples up to and including a time. Where they are evenly spaced, the first guess is right. Otherwise
 * it strides away from that guess, and then halves. */
CODEC_INLINE uint32_t samples_through(const struct window_run *run, int64_t time)
{
    if (run->count == 0 || time < run->times[0])
        return 0;
    double guess = (double)time_offset(run->times[0], time) * run->density;
    uint32_t low = guess < run->count - 1 ? (uint32_t)guess : run->count - 1, high = low + 1;

    for (uint32_t stride = 1; run->times[low] > time; stride *= 2) {
        high = low;
        low -= MIN(stride, low);
    }
    for (uint32_t stride = 1; high < run->count && run->times[high] <= time; stride *= 2) {
        low = high;
        high += MIN(stride, run->count - high);
    }
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(run->times[middle] <= time ? &low : &high) = middle;
    }
    return high;
}

/* The samples from `begin` up to `end`, of the window that ends at `time`. */
struct window {
    uint32_t begin, end;
    int64_t time;
};

CODEC_INLINE struct window window_at(const struct operation *operation, const struct window_run *run, uint32_t step)
{
    const int64_t time = steps_at(&operation->ends, step);
    struct window window = {samples_through(run, time - operation->range), samples_through(run, time), time};
    return window;
}

/* What the change over a window of two or more samples is multiplied by, for rate, increase or delta. It extrapolates
 * back by no more than `reach` times the span of the samples. */
CODEC_INLINE double window_factor(const struct operation *operation, const int64_t *times, struct window window,
                                  double reach)
{
    const int64_t first_time = times[window.begin], last_time = times[window.end - 1];
    const double sampled = (double)(last_time - first_time) / 1e9, spacing = sampled / (window.end - window.begin - 1);
    double before = (double)(first_time - (window.time - operation->range)) / 1e9;
    double after = (double)(window.time - last_time) / 1e9;

    before = before >= spacing * EXTRAPOLATION_SPACINGS ? spacing / 2 : before;
    after = after >= spacing * EXTRAPOLATION_SPACINGS ? spacing / 2 : after;
    double factor = (sampled + MIN(before, sampled * reach) + after) / sampled;
    return operation->function == FUNCTION_RATE ? factor / ((double)operation->range / 1e9) : factor;
}

/* A counter was never below 0, which limits the reach of the few windows that start near that. */
CODEC_INLINE bool window_is_near_zero(const struct operation *operation, double first, double change)
{
    return !(first > 2 * change) && change > 0 && first >= 0 && operation->function != FUNCTION_DELTA;
}

/* The result of rate, increase or delta. `drops` is the sum of the values from which a counter fell. */
CODEC_INLINE double window_extrapolate(const struct operation *operation, const struct window_run *run,
                                       struct window window, double drops)
{
    if (window.end - window.begin < 2)
        return absent();
    const double first = run->values[window.begin], change = run->values[window.end - 1] - first + drops;

    return change * window_factor(operation, run->times, window,
                                  window_is_near_zero(operation, first, change) ? first / change : INFINITY);
}

CODEC_INLINE bool function_extrapolates(enum function function)
{
    return function == FUNCTION_DELTA || function == FUNCTION_RATE || function == FUNCTION_INCREASE;
}

/* It also has rate and increase, for a series that never falls. */
CODEC_INLINE double window_ends_value(const struct operation *operation, const struct window_run *run,
                                      struct window window)
{
    const enum function function = operation->function;

    if (window.begin == window.end)
        return absent();
    const double last = run->values[window.end - 1];
    if (function == FUNCTION_LATEST || function == FUNCTION_LAST_OVER_TIME || is_absent(last))
        return last;
    if (function == FUNCTION_LATEST_TIME)
        return seconds_of(run->times[window.end - 1]);
    if (function == FUNCTION_FIRST_OVER_TIME)
        return run->values[window.begin];
    if (function == FUNCTION_COUNT_OVER_TIME || function == FUNCTION_PRESENT_OVER_TIME)
        return function == FUNCTION_COUNT_OVER_TIME ? window.end - window.begin : 1;
    if (function_extrapolates(function) || window.end - window.begin < 2)
        return window_extrapolate(operation, run, window, 0);

    const double previous = run->values[window.end - 2];
    if (function == FUNCTION_IDELTA)
        return last - previous;
    return (last < previous ? last : last - previous) /
           ((double)(run->times[window.end - 1] - run->times[window.end - 2]) / 1e9);
}

CODEC_INLINE void window_ends_item(const struct operation *operation, uint32_t row, uint32_t step)
{
    const struct window_run run = window_run_of(operation, row, step);

    operation->out[cell_at(operation, row, step)] =
        window_ends_value(operation, &run, window_at(operation, &run, step));
}

/* Each window starts from the quantile of the one before, which is usually its own or next to that. */
CODEC_INLINE void window_quantiles_item(const struct operation *operation, uint32_t row, uint32_t column)
{
    const struct window_run run = window_run_of(operation, row, column);
    struct split split = {0, 0, 0, 0, 0, 0};

    for (uint32_t step = run.first_step; step < run.end_step; step++) {
        const struct window window = window_at(operation, &run, step);
        const struct ranked ranked = {run.values + window.begin, window.end - window.begin, false, false};

        split = split.present > 0 ? split_at(&ranked, split.pivot) : split_first(&ranked);
        operation->out[cell_at(operation, row, step)] = ranked_quantile(&ranked, operation->b.values[step], &split);
    }
}

#endif
