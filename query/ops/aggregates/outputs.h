/* Computes the aggregates' values from a state, or from a cell's sorted values. For host and device. */
#ifndef QUERY_OPS_AGGREGATES_OUTPUTS_H
#define QUERY_OPS_AGGREGATES_OUTPUTS_H

#include "query/ops/aggregates/rates.h"

#define STATE_WORDS (sizeof(struct group_state) / sizeof(uint64_t))

enum output {
    OUTPUT_COUNT,
    OUTPUT_ROWS,
    OUTPUT_SUM,
    OUTPUT_MIN,
    OUTPUT_MAX,
    OUTPUT_MEAN,
    OUTPUT_EARLIEST, /* these two under MEASURE_TIMES */
    OUTPUT_LATEST,
    OUTPUT_STDDEV, /* from here on, of full states */
    OUTPUT_FIRST,
    OUTPUT_LAST,
    OUTPUT_LAST_TIME,
    OUTPUT_CIRCULAR_MEAN,
    OUTPUT_INCREASE, /* these four of group states */
    OUTPUT_RATE,
    OUTPUT_DELTA,
    OUTPUT_INTEGRAL,
    OUTPUT_SUM_REMAINDER, /* from here on, the remainders of outputs that are large integers */
    OUTPUT_MIN_REMAINDER,
    OUTPUT_MAX_REMAINDER,
    OUTPUT_FIRST_REMAINDER,
    OUTPUT_LAST_REMAINDER,
    OUTPUT_INCREASE_REMAINDER,
    OUTPUT_DELTA_REMAINDER,
    OUTPUT_WORD, /* this plus n is word n of the state itself, for partial results */
    OUTPUTS = OUTPUT_WORD + STATE_WORDS
};

/* Processors differ in the NaN that arithmetic yields. */
CODEC_INLINE uint64_t result_bits(double value)
{
    return isnan(value) ? NAN_BITS : double_bits(value);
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

/* Clamps a result between the values that it was made from. The mean of equal values is then exact, despite
 * rounding. */
CODEC_INLINE uint64_t bits_between(uint64_t bits, int64_t least, int64_t most)
{
    int64_t ordered = bits_to_ordered(bits);
    return bits == NAN_BITS ? bits : ordered_to_bits(MAX(least, MIN(ordered, most)));
}

CODEC_INLINE uint64_t group_state_output(const struct group_state *group, enum output output)
{
    const struct full_state *full = &group->full;

    if ((output == OUTPUT_INCREASE || output == OUTPUT_RATE ? group->delta_count : full->base.count) == 0)
        return UNDEFINED_BITS;
    if (output == OUTPUT_INCREASE)
        return result_bits(compensated_total(full->deltas.increase, full->deltas.error));
    if (output == OUTPUT_DELTA)
        return result_bits(compensated_total(group->change, group->change_error));
    return result_bits(output == OUTPUT_RATE ? group_rate(group) : area_integral(full->area));
}

CODEC_INLINE uint64_t full_state_output(const struct full_state *full, enum output output)
{
    if (output == OUTPUT_STDDEV || output == OUTPUT_CIRCULAR_MEAN) {
        const struct state *base = &full->base;
        if (base->count < (output == OUTPUT_STDDEV ? 2U : 1U))
            return UNDEFINED_BITS;
        if (isinf(ordered_double(base->min)) || isinf(ordered_double(base->max)))
            return NAN_BITS;
        if (output == OUTPUT_CIRCULAR_MEAN)
            return direction_mean(full->direction, base->count);
        return double_bits(sqrt(fmax(full->spread.squares, 0.0) / (double)(base->count - 1)) / spread_scale(base));
    }
    if (output >= OUTPUT_INCREASE)
        return group_state_output((const struct group_state *)full, output);
    if (output == OUTPUT_LAST_TIME)
        return (uint64_t)full->last.time;
    return !full->first.present ? UNDEFINED_BITS : output == OUTPUT_FIRST ? full->first.bits : full->last.bits;
}

CODEC_INLINE uint64_t state_word(const struct state *state, uint32_t place)
{
    uint64_t word;

    memcpy(&word, (const char *)state + place * sizeof word, sizeof word);
    return word;
}

CODEC_INLINE bool output_is_remainder(uint32_t output)
{
    return output >= OUTPUT_SUM_REMAINDER && output < OUTPUT_WORD;
}

CODEC_INLINE bool value_is_integer(int64_t ordered, int32_t remainder)
{
    double value = ordered_double(ordered);
    return remainder != 0 || (fabs(value) <= EXACT_LIMIT && value == floor(value));
}

/* The remainder of a compensated sum of integers. Beyond 2^104, which 2^40 values cannot reach, the sum is not exact.
 */
CODEC_INLINE int64_t sum_remainder(double sum, double error)
{
    double rest = 0;

    compensated_add(&sum, &rest, error);
    rest = rint(rest);
    bool large = fabs(sum) > EXACT_LIMIT || (fabs(sum) == EXACT_LIMIT && sum * rest > 0);
    return large && fabs(sum) < 0x1p104 ? remainder_make((int64_t)rest) : 0;
}

/* No state knows whether all of its values are integers. If its least and greatest are, a large sum is given as the
 * nearest integer, which is exact if the others are too, and otherwise as good as the double. */
CODEC_INLINE int64_t state_remainder(const struct state *state, uint32_t details, enum output output)
{
    const struct full_state *full = (const struct full_state *)state;
    int32_t min = details ? full->extremes.min : 0, max = details ? full->extremes.max : 0;

    if (output == OUTPUT_MIN_REMAINDER || output == OUTPUT_MAX_REMAINDER)
        return output == OUTPUT_MIN_REMAINDER ? min : max;
    if (output == OUTPUT_FIRST_REMAINDER || output == OUTPUT_LAST_REMAINDER)
        return output == OUTPUT_FIRST_REMAINDER ? full->first.remainder : full->last.remainder;
    if (state->count == 0 || !value_is_integer(state->min, min) || !value_is_integer(state->max, max))
        return 0;
    if (output == OUTPUT_DELTA_REMAINDER) {
        const struct group_state *group = (const struct group_state *)state;
        return sum_remainder(group->change, group->change_error);
    }
    return output == OUTPUT_SUM_REMAINDER ? sum_remainder(state->sum, state->error)
                                          : sum_remainder(full->deltas.increase, full->deltas.error);
}

/* An output of a state that has these details, as an integer or as the bits of a double. */
CODEC_INLINE uint64_t state_output(const struct state *state, uint32_t details, enum output output)
{
    if (output >= OUTPUT_WORD)
        return (output - OUTPUT_WORD) * sizeof(uint64_t) < state_bytes(details)
                   ? state_word(state, output - OUTPUT_WORD)
                   : 0;
    if (output_is_remainder(output))
        return (uint64_t)state_remainder(state, details, output);
    if (output >= OUTPUT_STDDEV)
        return full_state_output((const struct full_state *)state, output);
    if (output == OUTPUT_COUNT || output == OUTPUT_ROWS)
        return output == OUTPUT_COUNT ? state->count : state->rows;
    if (output == OUTPUT_EARLIEST || output == OUTPUT_LATEST)
        return (uint64_t)(output == OUTPUT_EARLIEST ? state->min : state->max);
    if (state->count == 0)
        return UNDEFINED_BITS;
    if (output == OUTPUT_MIN || output == OUTPUT_MAX)
        return ordered_to_bits(output == OUTPUT_MIN ? state->min : state->max);
    if (output == OUTPUT_SUM)
        return state_quotient(state, 1);
    return bits_between(state_quotient(state, (double)state->count), state->min, state->max);
}

/* The point that lies a fraction, from 0 up to 1, of the way from one value to another. */
CODEC_INLINE uint64_t interpolated(uint64_t from_bits, uint64_t to_bits, double fraction)
{
    double from = bits_double(from_bits), to = bits_double(to_bits);
    int64_t one = bits_to_ordered(from_bits), other = bits_to_ordered(to_bits);

    if (fraction == 0 || from_bits == to_bits)
        return from_bits;
    double value = isfinite(to - from) ? from + (to - from) * fraction : from * (1 - fraction) + to * fraction;
    return bits_between(result_bits(value), MIN(one, other), MAX(one, other));
}

/* Where a quantile lies among sorted values: between two ranks, which count from 0. */
struct quantile_place {
    uint64_t below, above;
    double fraction;
};

CODEC_INLINE struct quantile_place quantile_place_of(double share, uint64_t count)
{
    double position = share * (double)(count - 1);
    struct quantile_place place = {MIN((uint64_t)position, count - 1), 0, position - floor(position)};

    place.above = MIN(place.below + (place.fraction > 0), count - 1);
    return place;
}

/* A key that sorts as the value does, with every NaN last. */
#define SORT_KEY_OF_NAN UINT64_MAX

CODEC_INLINE uint64_t sort_key_of(uint64_t bits)
{
    return isnan(bits_double(bits)) ? SORT_KEY_OF_NAN : (uint64_t)bits_to_ordered(bits) ^ UINT64_C(1) << 63;
}

CODEC_INLINE uint64_t sort_key_bits(uint64_t sort_key)
{
    return ordered_to_bits((int64_t)(sort_key ^ UINT64_C(1) << 63));
}

#endif
