/* The values that a query or a tombstone selects. For host and device. */
#ifndef ENGINE_SEGMENT_VALUE_FILTER_H
#define ENGINE_SEGMENT_VALUE_FILTER_H

#include "codec_gpu/format/chunk.h"
#include "codec_gpu/format/value_interval.h"

/* As TSDB_COMPARISONS_MAX. */
#define FILTER_INTERVALS 16

/* A value passes if every interval holds it, so all pass a filter of zeros. */
struct value_filter {
    uint32_t count;
    struct value_interval intervals[FILTER_INTERVALS];
};

/* Whether a double may be the nearest one to a large integer. */
CODEC_INLINE bool may_be_large(double value)
{
    return fabs(value) >= EXACT_LIMIT && fabs(value) <= 0x1p64;
}

/* Whether the filter is one interval that the doubles alone decide. Scans test that as they reduce. */
CODEC_INLINE bool value_filter_is_simple(const struct value_filter *filter)
{
    return filter->count == 1 && !may_be_large(filter->intervals->least) && !may_be_large(filter->intervals->most);
}

CODEC_INLINE bool value_passes(const struct value_filter *filter, uint64_t bits, int64_t remainder)
{
    const double value = bits_double(bits);
    const int64_t distance = remainder_distance(remainder);
    bool passes = true;

    for (const struct value_interval *own = filter->intervals; own < filter->intervals + filter->count; own++) {
        const bool within = (value == own->least ? distance >= own->least_distance : value > own->least) &&
                            (value == own->most ? distance <= own->most_distance : value < own->most);
        passes &= within != own->negated;
    }
    return passes;
}

/* What the bounds of some values tell of how many pass. */
enum passing { NONE_PASS, SOME_MAY_PASS, ALL_PASS };

CODEC_INLINE enum passing bounds_passing(const struct value_filter *filter, const struct value_bounds *bounds)
{
    /* Both are NaN if the values have no number. */
    const double least = bits_double(ordered_to_bits(bounds->least)), most = bits_double(ordered_to_bits(bounds->most));
    enum passing passing = ALL_PASS;

    for (const struct value_interval *own = filter->intervals; own < filter->intervals + filter->count; own++) {
        const bool any_within = most >= own->least && least <= own->most;
        const bool all_within = bounds->nans == 0 && (may_be_large(least) ? least > own->least : least >= own->least) &&
                                (may_be_large(most) ? most < own->most : most <= own->most);
        if (own->negated ? all_within : !any_within)
            return NONE_PASS;
        passing = (own->negated ? any_within : !all_within) ? SOME_MAY_PASS : passing;
    }
    return passing;
}

/* False only if the index shows that no value of a chunk or a segment passes. It does not tell of their NaNs. */
CODEC_INLINE bool rough_bounds_may_pass(const struct value_filter *filter, struct rough_bounds rough)
{
    const int64_t infinity = INT64_C(0x7ff0000000000000), unit = INT64_C(1) << 32;
    const int64_t least = rough.least * unit, most = rough.most * unit + (unit - 1);
    const struct value_bounds bounds = {MAX(least, ~infinity), MIN(most, infinity), 1};

    return bounds_passing(filter, &bounds) != NONE_PASS;
}

#ifndef __CUDACC__

struct decoded_values;

/* Tells how many rows pass in each vector of a chunk that chunk_read has accepted. */
void chunk_passing(const struct value_filter *filter, const uint8_t *chunk, const struct chunk_summary *summary,
                   uint8_t passing[CHUNK_MAX_VECTORS]);

/* Gives 1 for each row that passes, and 0 for the others. `values` are the vector's, or NULL to decode them. Returns
 * false if the vector is impossible. */
bool rows_passing(const struct value_filter *filter, const uint8_t *chunk, const struct vector *vector,
                  const struct decoded_values *values, uint8_t passes[VECTOR_ROWS]);

#endif

#endif
