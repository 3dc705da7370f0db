/* Tests a chunk's vectors by their bounds, and a vector's rows by their values, on the CPU. */
#include "engine/segment/value_filter.h"

#include "codec_gpu/cpu/vector_codec.h"

void chunk_passing(const struct value_filter *filter, const uint8_t *chunk, const struct chunk_summary *summary,
                   uint8_t passing[CHUNK_MAX_VECTORS])
{
    struct value_bounds bounds[CHUNK_MAX_VECTORS];

    if (filter->count == 0 || !chunk_read_bounds(chunk, summary, bounds)) {
        memset(passing, filter->count == 0 ? ALL_PASS : SOME_MAY_PASS, summary->vectors);
        return;
    }
    for (uint32_t i = 0; i < summary->vectors; i++)
        passing[i] = (uint8_t)bounds_passing(filter, &bounds[i]);
}

static void sums_test(struct sum_interval interval, const int32_t *sums, uint32_t rows, uint8_t *restrict passes)
{
    for (uint32_t row = 0; row < rows; row++)
        passes[row] &= sum_interval_holds(interval, sums[row]);
}

static void doubles_test(struct value_interval interval, const uint64_t *bits, uint32_t rows, uint8_t *restrict passes)
{
    for (uint32_t row = 0; row < rows; row++)
        passes[row] &= value_interval_holds(&interval, bits_double(bits[row]));
}

/* For a filter with an end that only the remainders may tell from a row's value. */
static bool integers_test(const struct value_filter *filter, const uint8_t *chunk, const struct vector *vector,
                          const struct decoded_values *values, uint8_t *passes)
{
    uint64_t bits[VECTOR_ROWS + ROWS_SLACK];
    int64_t remainders[VECTOR_ROWS];

    if (!cpu_codec()->decode_remainders(chunk, vector, remainders))
        return false;
    cpu_codec()->values_to_bits(values, vector->rows, bits);
    for (uint32_t row = 0; row < vector->rows; row++)
        passes[row] = value_passes(filter, bits[row], remainders[row]);
    return true;
}

bool rows_passing(const struct value_filter *filter, const uint8_t *chunk, const struct vector *vector,
                  const struct decoded_values *values, uint8_t passes[VECTOR_ROWS])
{
    struct decoded_values own;

    if (!values && !cpu_codec()->decode_values(chunk, vector, &own))
        return false;
    values = values ? values : &own;
    memset(passes, 1, vector->rows);
    for (const struct value_interval *interval = filter->intervals; interval < filter->intervals + filter->count;
         interval++) {
        if (may_be_large(interval->least) || may_be_large(interval->most))
            return integers_test(filter, chunk, vector, values, passes);
        if (values->narrow_decimal)
            sums_test(sum_interval_of(interval, &values->stream, &values->mapping), values->sums, vector->rows, passes);
        else
            doubles_test(*interval, values->bits, vector->rows, passes);
    }
    return true;
}
