/* The mergeable state that every aggregate has: counts, a sum and the extremes. For host and device. */
#ifndef QUERY_OPS_AGGREGATES_STATE_H
#define QUERY_OPS_AGGREGATES_STATE_H

#include "codec_gpu/format/chunk.h"
#include "query/ops/slices.h"

/* What a scan feeds into its states. */
enum measure {
    MEASURE_VALUES, /* all but NaN */
    MEASURE_FINITE, /* all but NaN and the infinities */
    MEASURE_TIMES,  /* the times, into min and max; no value is decoded */
};

struct __attribute__((aligned(16))) state {
    double sum, error; /* the second holds what rounding dropped from the first; both are scaled in a huge state */
    int64_t min, max;  /* as ordered bits */
    uint64_t count;
    uint64_t rows; /* with those that the measure skips */
};

#define INFINITY_BITS UINT64_C(0x7ff0000000000000)
#define NAN_BITS UINT64_C(0x7ff8000000000000)
/* The NaN that Prometheus writes to mark the end of a series. */
#define STALE_BITS UINT64_C(0x7ff0000000000002)
/* A quiet NaN with a payload, which arithmetic on numbers never makes. */
#define UNDEFINED_BITS UINT64_C(0x7ff8000074736462)

/* 2^64 values below 2^959 cannot overflow a sum. A state with a larger one keeps its sum divided by 2^64. */
#define HUGE_BITS ((int64_t)(1023 + 959) << 52)
#define HUGE_SCALE 18446744073709551616.0

CODEC_INLINE struct state state_empty(void)
{
    struct state state = {0, 0, INT64_MAX, INT64_MIN, 0, 0};
    return state;
}

CODEC_INLINE bool state_is_huge(const struct state *state)
{
    return state->max >= HUGE_BITS || state->min < -HUGE_BITS;
}

/* Knuth's two-sum. */
CODEC_INLINE void compensated_add(double *sum, double *error, double value)
{
    double rounded = *sum + value, taken = rounded - *sum;

    *error += (*sum - (rounded - taken)) + (value - taken);
    *sum = rounded;
}

/* Adds another compensated sum. A sum of integers stays exact while its error is below 2^53, so a large error is moved
 * into the sum. An infinite sum has a NaN for its error, and stays as it is. */
CODEC_INLINE void compensated_merge(double *sum, double *error, double other_sum, double other_error)
{
    compensated_add(sum, error, other_sum);
    *error += other_error;
    if (fabs(*error) > 0x1p40) {
        double moved = *error;
        *error = 0;
        compensated_add(sum, error, moved);
    }
}

/* An infinite sum's rounding error is a NaN, and so is left out. */
CODEC_INLINE double compensated_total(double sum, double error)
{
    return isfinite(sum) ? sum + error : sum;
}

CODEC_INLINE void state_sum_add(struct state *state, double value)
{
    compensated_add(&state->sum, &state->error, value);
}

CODEC_INLINE bool measure_counts(enum measure measure, uint64_t bits)
{
    return measure == MEASURE_FINITE ? fabs(bits_double(bits)) < bits_double(INFINITY_BITS) : !isnan(bits_double(bits));
}

/* Adds a value times `scale`. Start with a scale of 1; should the state come out huge, start again with 1 /
 * HUGE_SCALE. */
CODEC_INLINE void state_add(struct state *state, enum measure measure, uint64_t bits, double scale)
{
    state->rows++;
    if (measure_counts(measure, bits)) {
        int64_t ordered = bits_to_ordered(bits);
        state->min = MIN(state->min, ordered);
        state->max = MAX(state->max, ordered);
        state->count++;
        state_sum_add(state, bits_double(bits) * scale);
    }
}

CODEC_INLINE void state_merge(struct state *into, const struct state *other)
{
    double sum = other->sum, error = other->error;

    if (state_is_huge(other) && !state_is_huge(into)) {
        into->sum *= 1 / HUGE_SCALE;
        into->error *= 1 / HUGE_SCALE;
    } else if (state_is_huge(into) && !state_is_huge(other)) {
        sum *= 1 / HUGE_SCALE;
        error *= 1 / HUGE_SCALE;
    }
    compensated_merge(&into->sum, &into->error, sum, error);
    into->min = MIN(into->min, other->min);
    into->max = MAX(into->max, other->max);
    into->count += other->count;
    into->rows += other->rows;
}

CODEC_INLINE struct state state_of_times(int64_t first, int64_t last, uint32_t rows)
{
    struct state state = {0, 0, first, last, rows, rows};
    return state;
}

CODEC_INLINE struct state state_of_point(enum measure measure, int64_t time, uint64_t bits)
{
    struct state state = state_empty();

    if (measure == MEASURE_TIMES)
        return state_of_times(time, time, 1);
    state_add(&state, measure, bits, 1);
    if (state_is_huge(&state))
        state.sum *= 1 / HUGE_SCALE;
    return state;
}

/* The state of one or more narrow decimals, from the total and the extremes of their stream's sums. Each stored double
 * is within half a ULP of its decimal, so the decimals' exact total is as good as any sum of the doubles. */
CODEC_INLINE struct state state_of_decimals(const struct stream *stream, const struct mapping *mapping, uint32_t rows,
                                            int64_t total, int32_t least, int32_t most)
{
    struct state state;
    int64_t exact = (int64_t)((uint64_t)stream->first * rows + stream->divisor * (uint64_t)total);
    double high = (double)exact, low = (double)(exact - (int64_t)high);

    state.sum = high * mapping->reciprocal;
    state.error = (fma(-state.sum, mapping->scale, high) + low) * mapping->reciprocal;
    state.min = bits_to_ordered(double_bits(decimal_value(mapping, stream_value(stream, least))));
    state.max = bits_to_ordered(double_bits(decimal_value(mapping, stream_value(stream, most))));
    state.count = state.rows = rows;
    return state;
}

/* A whole vector's state, but for its sum. */
CODEC_INLINE struct state state_of_bounds(const struct value_bounds *bounds, uint32_t rows)
{
    struct state state = {0, 0, bounds->least, bounds->most, rows - MIN(bounds->nans, rows), rows};
    return state;
}

/* A slice's state under MEASURE_TIMES. A whole vector's comes from the directory. */
CODEC_INLINE struct state slice_times(const struct vector *vector, const struct row_times *times, struct slice slice)
{
    if (slice.begin == slice.end)
        return state_empty();
    return state_of_times(slice.begin > 0 ? row_time(times, slice.begin) : vector->first_time,
                          slice.end < vector->rows ? row_time(times, slice.end - 1) : vector->last_time,
                          slice.end - slice.begin);
}

#endif
