/* Reduces rows of one decoded vector to a state. */
#include "query/cpu/reduce.h"

static struct state decimals_reduce(const struct decoded_values *values, uint32_t begin, uint32_t end)
{
    int64_t total = 0;
    int32_t least = INT32_MAX, most = INT32_MIN;

    for (uint32_t row = begin; row < end; row++) {
        total += values->sums[row];
        least = MIN(least, values->sums[row]);
        most = MAX(most, values->sums[row]);
    }
    return state_of_decimals(&values->stream, &values->mapping, end - begin, total, least, most);
}

static struct state doubles_reduce(const uint64_t *bits, uint32_t begin, uint32_t end, enum measure measure,
                                   double scale)
{
    struct state state = state_empty();

    for (uint32_t row = begin; row < end; row++)
        state_add(&state, measure, bits[row], scale);
    return state;
}

struct state values_reduce(const struct decoded_values *values, uint32_t begin, uint32_t end, enum measure measure)
{
    if (values->narrow_decimal)
        return decimals_reduce(values, begin, end);
    struct state state = doubles_reduce(values->bits, begin, end, measure, 1);
    return state_is_huge(&state) ? doubles_reduce(values->bits, begin, end, measure, 1 / HUGE_SCALE) : state;
}
