/* Reduces decoded rows of one series to a state, or to counts by bin. */
#include "query/cpu/reduce.h"

#include <float.h>

/* Fewer rows than this are done sooner one by one than the lanes of a register can be folded. */
#define FEW_ROWS 12
/* So many separate sums hide the latency of an addition. */
#define SPREAD_STRANDS 8

static struct sums_summary sums_reduce(const struct decoded_values *values, uint32_t begin, uint32_t end)
{
    struct sums_summary summary = {0, INT32_MAX, INT32_MIN};

    if (end - begin == values->rows)
        return values->summary;
    if (end - begin >= FEW_ROWS)
        return cpu_codec()->sums_summarize(values->sums + begin, end - begin);
    for (uint32_t row = begin; row < end; row++) {
        summary.total += values->sums[row];
        summary.least = MIN(summary.least, values->sums[row]);
        summary.most = MAX(summary.most, values->sums[row]);
    }
    return summary;
}

static struct state doubles_reduce(const uint64_t *bits, uint32_t rows, enum measure measure, double scale)
{
    struct state state = state_empty();
    struct doubles_summary summary;

    if (rows < FEW_ROWS) {
        for (uint32_t row = 0; row < rows; row++)
            state_add(&state, measure, bits[row], scale);
        return state;
    }
    cpu_codec()->doubles_summarize(bits, rows, measure == MEASURE_FINITE ? DBL_MAX : INFINITY, scale, &summary);
    for (int strand = 0; strand < SUM_STRANDS; strand++) {
        state_sum_add(&state, summary.sums[strand]);
        state.error += summary.errors[strand];
    }
    state.min = summary.least;
    state.max = summary.most;
    state.count = summary.count;
    state.rows = rows;
    return state;
}

struct state values_reduce(const struct decoded_values *values, uint32_t begin, uint32_t end, enum measure measure)
{
    uint32_t rows = end - begin;

    if (values->narrow_decimal) {
        struct sums_summary sums = sums_reduce(values, begin, end);
        return state_of_decimals(&values->stream, &values->mapping, rows, sums.total, sums.least, sums.most);
    }
    return bits_reduce(values->bits + begin, rows, measure);
}

struct state bits_reduce(const uint64_t *bits, uint32_t rows, enum measure measure)
{
    struct state state = doubles_reduce(bits, rows, measure, 1);

    return state_is_huge(&state) ? doubles_reduce(bits, rows, measure, 1 / HUGE_SCALE) : state;
}

struct state passing_reduce(const struct decoded_values *values, struct slice slice,
                            const struct value_interval *interval, struct sum_interval sums, enum measure measure)
{
    uint32_t rows = slice.end - slice.begin;

    if (values->narrow_decimal) {
        const struct sums_summary found = cpu_codec()->sums_summarize_within(values->sums + slice.begin, &rows, sums);
        return rows ? state_of_decimals(&values->stream, &values->mapping, rows, found.total, found.least, found.most)
                    : state_empty();
    }
    uint64_t kept[VECTOR_ROWS + ROWS_SLACK] ROWS_ALIGNED;
    return bits_reduce(kept, cpu_codec()->doubles_keep(values->bits + slice.begin, rows, interval, kept), measure);
}

/* What detail_sums_of gives for the spread alone, of rows without a NaN. */
static struct detail_sums spread_sums(const struct row_values *values, struct slice slice, const struct state *base)
{
    double scale = spread_scale(base), pivot = ordered_double(base->min) * scale;
    double offsets[SPREAD_STRANDS] = {0}, squares[SPREAD_STRANDS] = {0};
    size_t row = slice.begin;

    for (; row + SPREAD_STRANDS <= slice.end; row += SPREAD_STRANDS) {
        double group[SPREAD_STRANDS];
        memcpy(group, values->bits + row, sizeof group);
        for (size_t strand = 0; strand < SPREAD_STRANDS; strand++) {
            double offset = group[strand] * scale - pivot;
            offsets[strand] += offset;
            squares[strand] += offset * offset;
        }
    }
    struct detail_sums sums = detail_sums_of(values, slice, (uint32_t)row, 1, base, DETAIL_SPREAD);
    for (size_t strand = 0; strand < SPREAD_STRANDS; strand++) {
        sums.offsets += offsets[strand];
        sums.squares += squares[strand];
    }
    return sums;
}

/* The deltas of a slice for which deltas_are_plain, without a branch on its values. */
static struct counter_deltas plain_deltas(const uint64_t *bits, uint32_t rows, const struct state *base)
{
    const double least = ordered_double(base->min), most = ordered_double(base->max);
    struct counter_deltas deltas = {0};

    if ((most - least) * RESTART_FALL_DIVISOR >= least) {
        union {
            double values[VECTOR_ROWS + ROWS_SLACK];
            uint64_t bits[VECTOR_ROWS + ROWS_SLACK];
        } lost; /* the value before each restart, and else 0 */

        memcpy(lost.bits, bits, rows * sizeof *bits);
        memset(lost.bits + rows, 0, ROWS_SLACK * sizeof *bits);
        for (size_t row = 0; row + 1 < rows; row++)
            lost.values[row] = counter_restarted(lost.values[row], lost.values[row + 1]) ? lost.values[row] : 0;
        struct state restarts = doubles_reduce(lost.bits, rows - 1, MEASURE_VALUES, 1);
        deltas.increase = restarts.sum;
        deltas.error = restarts.error;
    }
    deltas_add_ends(&deltas, bits_double(bits[0]), bits_double(bits[rows - 1]));
    return deltas;
}

struct full_state details_reduce(const uint64_t *bits, const int64_t *remainders, const struct row_times *times,
                                 struct slice slice, struct state base, uint32_t details)
{
    const struct row_values values = {bits, NULL, 0, remainders};
    const bool is_long = base.count == base.rows && base.rows >= FEW_ROWS;
    struct detail_sums sums = is_long && (details & DETAIL_SPREAD)
                                  ? spread_sums(&values, slice, &base)
                                  : detail_sums_of(&values, slice, slice.begin, 1, &base, details & DETAIL_SPREAD);

    if (details & DETAIL_DELTAS)
        sums.deltas = is_long && deltas_are_plain(&values, &base)
                          ? plain_deltas(bits + slice.begin, slice.end - slice.begin, &base)
                          : detail_sums_of(&values, slice, slice.begin, 1, &base, DETAIL_DELTAS).deltas;
    struct full_state full = full_state_of_slice(&values, slice, base, &sums, details);

    if (details & DETAIL_AREA)
        full.area = !times->times && sum_gives_area(&base, slice.end - slice.begin)
                        ? area_of_sum(&base, full.first.bits, full.last.bits, times->interval)
                        : slice_area(&values, times, slice, slice.begin, 1);
    if (details & DETAIL_DIRECTION)
        full.direction = slice_direction(&values, slice, slice.begin, 1);
    if (remainders) {
        struct remainder_sums rest = remainder_sums_of(&values, slice, slice.begin, 1, &base);
        full_state_add_remainders(&full, &rest);
    }
    return full;
}

void bits_count(const struct bins *bins, const uint64_t *bits, size_t rows, uint64_t *counters)
{
    const struct bins own = *bins; /* which the counters cannot alias */

    for (size_t row = 0; row < rows; row++)
        counters[bin_of(&own, bits_double(bits[row]))]++;
}

static uint32_t sum_bin(const struct bins *bins, const struct decoded_values *values, int32_t sum)
{
    return bin_of(bins, decimal_value(&values->mapping, stream_value(&values->stream, sum)));
}

bool decimals_count(const struct bins *bins, const struct decoded_values *values, struct slice slice,
                    uint64_t *counters)
{
    uint32_t rows = slice.end - slice.begin;
    struct sums_summary sums = sums_reduce(values, slice.begin, slice.end);
    uint32_t bin = sum_bin(bins, values, sums.least), further = (uint32_t)sums.most - (uint32_t)sums.least;
    uint16_t estimates[VECTOR_ROWS / 2];

    if (bin == sum_bin(bins, values, sums.most)) {
        counters[bin] += rows;
        return true;
    }
    if (further >= rows / 2)
        return false;
    memset(estimates, 0, (further + 1) * sizeof *estimates);
    for (uint32_t row = slice.begin; row < slice.end; row++)
        estimates[values->sums[row] - sums.least]++;
    for (uint32_t i = 0; i <= further; i++)
        counters[sum_bin(bins, values, sums.least + (int32_t)i)] += estimates[i];
    return true;
}
