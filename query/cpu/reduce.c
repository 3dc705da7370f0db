/* Reduces rows of one decoded vector to a state. */
#include "query/cpu/reduce.h"

#include <float.h>

/* Fewer rows than this are done sooner one by one than the lanes of a register can be folded. */
#define FEW_ROWS 12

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
    struct state state = doubles_reduce(values->bits + begin, rows, measure, 1);
    return state_is_huge(&state) ? doubles_reduce(values->bits + begin, rows, measure, 1 / HUGE_SCALE) : state;
}
