/* The functions that fold all of a window's samples. For host and device.
 *
 * An item has as many windows as overlap one another, and cuts each where the first ends. It walks back from that cut
 * once, noting the state of each window's earlier part, and then forwards once. So it reads each sample twice, however
 * many windows share it, and never subtracts one from a sum. */
#ifndef QUERY_PROMQL_OPS_SLIDING_H
#define QUERY_PROMQL_OPS_SLIDING_H

#include "query/promql/ops/groups.h"
#include "query/promql/ops/windows.h"

#define SLIDING_WORDS 4

/* What its words hold depends on the operation:
 *
 *   DROPS     The sum of the values from which the next one falls.
 *   CHANGES   The count of changes or of resets.
 *   EXTREMES  The least or the greatest value.
 *   SUMS      The first three of a fold_state.
 *   MOMENTS   The sums of x, y, x * x and x * y. These are measured from the part's sample that is next to the cut, so
 *             that a large offset costs no digits. y is the value, and x the time or, for a spread, the value too. */
struct sliding_state {
    double words[SLIDING_WORDS];
};

CODEC_INLINE uint32_t sliding_words(enum operation_kind kind)
{
    return kind == OPERATION_WINDOW_MOMENTS ? 4 : kind == OPERATION_WINDOW_SUMS ? 3 : 1;
}

/* The matrices of scratch that an operation on windows needs. */
CODEC_INLINE uint32_t window_scratch(enum operation_kind kind)
{
    return sliding_words(kind) - 1;
}

CODEC_INLINE double *sliding_word(const struct operation *operation, uint32_t row, uint32_t step, uint32_t word)
{
    size_t cell = cell_at(operation, row, step);

    return word == 0 ? &operation->out[cell]
                     : &operation->scratch[(word - 1) * cell_at(operation, operation->rows, 0) + cell];
}

CODEC_INLINE bool sliding_takes_pairs(enum operation_kind kind)
{
    return kind == OPERATION_WINDOW_DROPS || kind == OPERATION_WINDOW_CHANGES;
}

/* What a sample and the one before it add. */
CODEC_INLINE double pair_amount(const struct operation *operation, enum operation_kind kind, const double *later)
{
    const double from = later[-1], to = later[0];

    if (kind == OPERATION_WINDOW_DROPS)
        return to < from ? from : 0;
    return operation->function == FUNCTION_RESETS ? to < from : to != from && !(isnan(to) && isnan(from));
}

CODEC_INLINE bool function_is_spread(enum function function)
{
    return function == FUNCTION_STDDEV_OVER_TIME || function == FUNCTION_STDVAR_OVER_TIME;
}

/* The x of one sample, measured from another. */
CODEC_INLINE double sample_x(const struct operation *operation, const struct window_run *run, uint32_t sample,
                             uint32_t origin)
{
    return function_is_spread(operation->function) ? run->values[sample] - run->values[origin]
                                                   : (double)(run->times[sample] - run->times[origin]) / 1e9;
}

/* Adds a sample to the part that starts at `origin`, on either side of the cut. */
CODEC_INLINE void sliding_add(const struct operation *operation, enum operation_kind kind, const struct window_run *run,
                              uint32_t sample, uint32_t origin, struct sliding_state *state)
{
    const double value = run->values[sample];
    double *words = state->words;

    if (sliding_takes_pairs(kind)) {
        words[0] += sample == origin ? 0 : pair_amount(operation, kind, run->values + sample + (sample < origin));
    } else if (kind == OPERATION_WINDOW_EXTREMES) {
        words[0] =
            sample == origin ? value : extreme_of(operation->function == FUNCTION_MAX_OVER_TIME, words[0], value);
    } else if (kind == OPERATION_WINDOW_SUMS) {
        compensated_add(&words[0], &words[1], value);
        words[2] += value * (1 / HUGE_SCALE);
    } else {
        const double x = sample_x(operation, run, sample, origin), y = value - run->values[origin];
        words[0] += x;
        words[1] += y;
        words[2] += x * x;
        words[3] += x * y;
    }
}

/* The means of x and y, and the sums of the products of their deviations. */
struct moments {
    double x, y, xx, xy;
};

CODEC_INLINE struct moments moments_of(const struct sliding_state *state, double count)
{
    const double *sums = state->words, x = sums[0] / MAX(count, 1.0), y = sums[1] / MAX(count, 1.0);
    struct moments moments = {x, y, sums[2] - sums[0] * x, sums[3] - sums[0] * y};
    return moments;
}

CODEC_INLINE double moments_finish(const struct operation *operation, const struct window_run *run,
                                   struct window window, uint32_t cut, const struct sliding_state parts[2],
                                   uint32_t step)
{
    const double early = cut - window.begin, late = window.end - cut, count = early + late;
    const uint32_t origin = early > 0 ? cut - 1 : cut;
    struct moments all = moments_of(&parts[0], early);

    if (late > 0) {
        const struct moments later = moments_of(&parts[1], late);
        const double x = sample_x(operation, run, cut, origin) + later.x - all.x;
        const double y = run->values[cut] - run->values[origin] + later.y - all.y;
        all.x += x * late / count;
        all.y += y * late / count;
        all.xx += later.xx + x * x * early * late / count;
        all.xy += later.xy + x * y * early * late / count;
    }
    if (function_is_spread(operation->function)) {
        double variance = !isfinite(all.y) ? NAN : all.xx < 0 ? 0 : all.xx / count;
        return operation->function == FUNCTION_STDVAR_OVER_TIME ? variance : sqrt(variance);
    }
    const double slope = all.xy / all.xx;
    if (count < 2 || operation->function == FUNCTION_DERIV)
        return count < 2 ? absent() : slope;
    const double now = (double)(int64_t)time_offset(run->times[origin], steps_at(&operation->steps, step)) / 1e9;
    return slope * operation->b.values[step] + (run->values[origin] + all.y + slope * (now - all.x));
}

CODEC_INLINE double sliding_finish(const struct operation *operation, enum operation_kind kind,
                                   const struct window_run *run, struct window window, uint32_t cut,
                                   const struct sliding_state parts[2], uint32_t step)
{
    const bool has_early = window.begin < cut, has_late = cut < window.end;
    const double *early = parts[0].words, *late = parts[1].words;

    if (!has_early && !has_late)
        return absent();
    if (sliding_takes_pairs(kind)) {
        double sum = early[0] + (has_early && has_late ? pair_amount(operation, kind, run->values + cut) : 0) + late[0];
        return kind == OPERATION_WINDOW_DROPS ? window_extrapolate(operation, run, window, sum) : sum;
    }
    if (kind == OPERATION_WINDOW_EXTREMES)
        return extreme_of(operation->function == FUNCTION_MAX_OVER_TIME, has_early ? early[0] : late[0],
                          has_late ? late[0] : early[0]);
    if (kind == OPERATION_WINDOW_MOMENTS)
        return moments_finish(operation, run, window, cut, parts, step);

    struct fold_state sum = {early[0], early[1], early[2] + late[2], (double)(window.end - window.begin)};
    compensated_merge(&sum.value, &sum.error, late[0], late[1]);
    return operation->function == FUNCTION_SUM_OVER_TIME ? fold_sum(&sum) : fold_mean(&sum);
}

/* `kind` is a constant, so that each kind gets loops of its own. Series that are known not to fall are left
 * to OPERATION_WINDOW_ENDS. */
CODEC_INLINE void sliding_item(const struct operation *operation, enum operation_kind kind, uint32_t row,
                               uint32_t column)
{
    if (kind == OPERATION_WINDOW_DROPS && operation->samples.flags && !(operation->samples.flags[row] & SAMPLES_FALL))
        return;
    const struct window_run run = window_run_of(operation, row, column);
    const uint32_t cut = samples_through(&run, steps_at(&operation->ends, run.first_step));
    struct sliding_state parts[2] = {{{0, 0, 0, 0}}, {{0, 0, 0, 0}}};

    for (uint32_t step = run.end_step, begin = cut; step-- > run.first_step;) {
        const uint32_t first = samples_through(&run, steps_at(&operation->ends, step) - operation->range);
        while (begin > first)
            sliding_add(operation, kind, &run, --begin, cut - 1, &parts[0]);
        for (uint32_t word = 0; word < sliding_words(kind); word++)
            *sliding_word(operation, row, step, word) = parts[0].words[word];
    }
    for (uint32_t step = run.first_step, end = cut; step < run.end_step; step++) {
        const struct window window = window_at(operation, &run, step);
        while (window.end > end)
            sliding_add(operation, kind, &run, end++, cut, &parts[1]);
        for (uint32_t word = 0; word < sliding_words(kind); word++)
            parts[0].words[word] = *sliding_word(operation, row, step, word);
        operation->out[cell_at(operation, row, step)] = sliding_finish(operation, kind, &run, window, cut, parts, step);
    }
}

#define SLIDING_ITEM(name, kind)                                                                                       \
    CODEC_INLINE void name(const struct operation *operation, uint32_t row, uint32_t column)                           \
    {                                                                                                                  \
        sliding_item(operation, kind, row, column);                                                                    \
    }

SLIDING_ITEM(window_drops_item, OPERATION_WINDOW_DROPS)
SLIDING_ITEM(window_changes_item, OPERATION_WINDOW_CHANGES)
SLIDING_ITEM(window_extremes_item, OPERATION_WINDOW_EXTREMES)
SLIDING_ITEM(window_sums_item, OPERATION_WINDOW_SUMS)
SLIDING_ITEM(window_moments_item, OPERATION_WINDOW_MOMENTS)

#endif
