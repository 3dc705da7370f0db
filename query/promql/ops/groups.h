/* The aggregations. An item is one group, or a part of one, at one step. For host and device. */
#ifndef QUERY_PROMQL_OPS_GROUPS_H
#define QUERY_PROMQL_OPS_GROUPS_H

#include "query/promql/ops/ranks.h"

CODEC_INLINE struct fold_state fold_state_empty(void)
{
    struct fold_state state = {0, 0, 0, 0};
    return state;
}

/* It has no branch, so that loops of it are vectorised. */
CODEC_INLINE void fold_sum_add(struct fold_state *state, double value)
{
    const uint64_t present = -(uint64_t)!is_absent(value);
    const double term = bits_double(double_bits(value) & present);

    compensated_add(&state->value, &state->error, term);
    state->scaled += term * (1 / HUGE_SCALE);
    state->count += bits_double(double_bits(1.0) & present);
}

CODEC_INLINE double extreme_of(bool greatest, double held, double value)
{
    return (greatest ? value > held : value < held) || isnan(held) ? value : held;
}

/* For a spread, `value` is the mean and `error` the sum of the squared deviations. */
CODEC_INLINE void fold_state_merge(enum function function, struct fold_state *into, const struct fold_state *other)
{
    const double count = into->count + other->count, distance = other->value - into->value;

    if (into->count == 0 || other->count == 0) {
        *into = into->count == 0 ? *other : *into;
        return;
    }
    if (function == FUNCTION_SUM || function == FUNCTION_AVG) {
        compensated_merge(&into->value, &into->error, other->value, other->error);
        into->scaled += other->scaled;
    } else if (function == FUNCTION_STDDEV || function == FUNCTION_STDVAR) {
        into->value += distance * other->count / count;
        into->error += other->error + distance * (other->value - into->value) * other->count;
    } else {
        into->value = extreme_of(function != FUNCTION_MIN, into->value, other->value);
    }
    into->count = count;
}

/* An infinite sum's rounding error is a NaN. */
CODEC_INLINE double fold_sum(const struct fold_state *state)
{
    return isfinite(state->value) ? state->value + state->error : state->value;
}

CODEC_INLINE double fold_mean(const struct fold_state *state)
{
    return isfinite(fold_sum(state)) ? fold_sum(state) / state->count : state->scaled / state->count * HUGE_SCALE;
}

CODEC_INLINE double fold_finish(const struct operation *operation, const struct fold_state *state, uint32_t group)
{
    const enum function function = operation->function;

    if (function == FUNCTION_SCALAR)
        return state->count == 1 ? state->value : NAN;
    if (function == FUNCTION_SOLE && state->count > 1)
        fault_note(operation, group);
    if (state->count == 0)
        return absent();
    if (function == FUNCTION_SUM || function == FUNCTION_AVG)
        return function == FUNCTION_SUM ? fold_sum(state) : fold_mean(state);
    if (function == FUNCTION_STDDEV || function == FUNCTION_STDVAR)
        return function == FUNCTION_STDVAR ? state->error / state->count : sqrt(state->error / state->count);
    return function == FUNCTION_COUNT ? state->count : function == FUNCTION_GROUP ? 1 : state->value;
}

CODEC_INLINE void fold_add(enum function function, struct fold_state *state, double value)
{
    const struct fold_state one = {value, isfinite(value) ? 0 : NAN, 0, 1};

    if (function == FUNCTION_SUM || function == FUNCTION_AVG)
        fold_sum_add(state, value);
    else if (!is_absent(value))
        fold_state_merge(function, state, &one);
}

/* Folds some rows of `a` into a state, or without `states` into their group's result. */
CODEC_INLINE void fold_item(const struct operation *operation, uint32_t row, uint32_t step)
{
    const enum function function = operation->function;
    const uint32_t *member = operation->members + operation->starts[row],
                   *end = operation->members + operation->starts[row + 1];
    const double *values = operation->a.values + step;
    const size_t stride = operation->steps.count;
    struct fold_state state = fold_state_empty();

    for (; (function == FUNCTION_SUM || function == FUNCTION_AVG) && member < end; member++)
        fold_add(FUNCTION_SUM, &state, values[*member * stride]);
    for (; member < end; member++)
        fold_add(function, &state, values[*member * stride]);
    if (operation->states)
        operation->states[cell_at(operation, row, step)] = state;
    else
        operation->out[cell_at(operation, row, step)] = fold_finish(operation, &state, row);
}

/* Merges neighbouring rows of states into their group's total. */
CODEC_INLINE void merge_item(const struct operation *operation, uint32_t row, uint32_t step)
{
    struct fold_state *total = &operation->totals[cell_at(operation, operation->targets[row], step)], state = *total;

    for (uint32_t part = operation->starts[row]; part < operation->starts[row + 1]; part++)
        fold_state_merge(operation->function, &state, &operation->states[cell_at(operation, part, step)]);
    *total = state;
}

CODEC_INLINE void finish_item(const struct operation *operation, uint32_t row, uint32_t step)
{
    operation->out[cell_at(operation, row, step)] =
        fold_finish(operation, &operation->totals[cell_at(operation, row, step)], row);
}

/* Lays the members' values at each step side by side, as the next two operations want them in `a`. */
CODEC_INLINE void transpose_item(const struct operation *operation, uint32_t step, uint32_t member)
{
    operation->out[(size_t)step * operation->grouped + member] =
        operation->a.values[cell_at(operation, operation->members[member], step)];
}

CODEC_INLINE struct ranked group_ranked(const struct operation *operation, uint32_t group, uint32_t step)
{
    struct ranked ranked = {operation->a.values + (size_t)step * operation->grouped + operation->starts[group],
                            operation->starts[group + 1] - operation->starts[group],
                            operation->function == FUNCTION_BOTTOMK, operation->by_warps};
    return ranked;
}

CODEC_INLINE void quantile_item(const struct operation *operation, uint32_t group, uint32_t step)
{
    const struct ranked ranked = group_ranked(operation, group, step);
    struct split split = split_first(&ranked);
    const double quantile = ranked_quantile(&ranked, operation->b.values[step], &split);

    if (RANKED_LANE(&ranked) == 0)
        operation->out[cell_at(operation, group, step)] = quantile;
}

/* Removes all but a group's `b` greatest or least values from `out`. Of equal ones it keeps the first. */
CODEC_INLINE void top_item(const struct operation *operation, uint32_t group, uint32_t step)
{
    const struct ranked ranked = group_ranked(operation, group, step);
    const double wanted = operation->b.values[step];
    struct split split = split_first(&ranked);

    if (wanted >= split.present)
        return;
    uint32_t kept = wanted >= 1 ? (uint32_t)wanted : 0;
    if (kept > 0)
        split = split_of_rank(&ranked, split, split.present - kept);
    uint32_t ties = kept > 0 ? kept - (split.present - split.through) : 0;
    for (uint32_t lane = RANKED_LANE(&ranked), i = lane; i - lane < ranked.count; i += RANKED_LANES(&ranked)) {
        const int64_t key = i < ranked.count ? ranked_key(&ranked, i) : KEY_OF_ABSENT;
        const uint32_t earlier = ranked_tally(&ranked, key == split.pivot, lane);
        const uint32_t tied = ranked_tally(&ranked, key == split.pivot, RANKED_LANES(&ranked));
        const bool stays = key == split.pivot ? earlier < ties : kept > 0 && key > split.pivot;

        if (!stays && key != KEY_OF_ABSENT)
            operation->out[cell_at(operation, operation->members[operation->starts[group] + i], step)] = absent();
        ties -= MIN(ties, tied);
    }
}

#endif
