/* The mergeable state behind every aggregate. For host and device. */
#ifndef QUERY_STATE_H
#define QUERY_STATE_H

#include "codec_gpu/format/vector.h"

/* What a scan feeds into its states. */
enum measure {
    MEASURE_VALUES, /* all but NaN */
    MEASURE_FINITE, /* nor the infinities */
    MEASURE_TIMES,  /* into min and max, without decoding any value */
};

/* What can be read from a state. */
enum output {
    OUTPUT_COUNT,
    OUTPUT_SUM,
    OUTPUT_MIN,
    OUTPUT_MAX,
    OUTPUT_MEAN,
    OUTPUT_FIRST_TIME,
    OUTPUT_LAST_TIME,
    OUTPUTS
};

struct __attribute__((aligned(16))) state {
    double sum, error; /* the second holds what rounding dropped from the first; both are scaled in a huge state */
    int64_t min, max;  /* as ordered bits */
    uint64_t count;
    uint64_t rows; /* with those that the measure skips */
};

#define INFINITY_BITS UINT64_C(0x7ff0000000000000)
#define NAN_BITS UINT64_C(0x7ff8000000000000)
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
CODEC_INLINE void state_sum_add(struct state *state, double value)
{
    double sum = state->sum + value, taken = sum - state->sum;

    state->error += (state->sum - (sum - taken)) + (value - taken);
    state->sum = sum;
}

CODEC_INLINE bool measure_counts(enum measure measure, uint64_t bits)
{
    return measure == MEASURE_FINITE ? fabs(bits_double(bits)) < bits_double(INFINITY_BITS) : !isnan(bits_double(bits));
}

/* Adds a value times `scale`. Start with a scale of 1; should the state come out huge, start again with 1 / HUGE_SCALE.
 */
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
    state_sum_add(into, sum);
    into->error += error;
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

/* The sum over `divisor`, as bits. */
CODEC_INLINE uint64_t state_quotient(const struct state *state, double divisor)
{
    bool above = ordered_to_bits(state->max) == INFINITY_BITS;
    bool below = ordered_to_bits(state->min) == (INFINITY_BITS | UINT64_C(1) << 63);

    if (above || below)
        return above && below ? NAN_BITS : ordered_to_bits(above ? state->max : state->min);
    return double_bits((state->sum + state->error) / divisor * (state_is_huge(state) ? HUGE_SCALE : 1));
}

/* An output of a state, as an integer or as the bits of a double. */
CODEC_INLINE uint64_t state_output(const struct state *state, enum output output)
{
    if (output == OUTPUT_COUNT)
        return state->count;
    if (output == OUTPUT_FIRST_TIME || output == OUTPUT_LAST_TIME)
        return (uint64_t)(output == OUTPUT_FIRST_TIME ? state->min : state->max);
    if (state->count == 0)
        return UNDEFINED_BITS;
    if (output == OUTPUT_MIN || output == OUTPUT_MAX)
        return ordered_to_bits(output == OUTPUT_MIN ? state->min : state->max);
    if (output == OUTPUT_SUM)
        return state_quotient(state, 1);

    /* Rounding must not take a mean outside its values: that of equal values is then exact. */
    uint64_t mean = state_quotient(state, (double)state->count);
    int64_t ordered = bits_to_ordered(mean);
    return mean == NAN_BITS ? mean : ordered_to_bits(MAX(state->min, MIN(ordered, state->max)));
}

#endif
