/* The bounds of a vector's values, which its chunk's directory holds. Of a large integer they bound the nearest double.
 */
#ifndef CODEC_FORMAT_BOUNDS_H
#define CODEC_FORMAT_BOUNDS_H

#include "codec_gpu/format/mapping.h"

struct value_bounds {
    int64_t least, most; /* as ordered bits, of all but the NaNs; INT64_MAX and INT64_MIN if there is nothing else */
    uint32_t nans;
};

/* The two extremes are stored as integers of a mapping that gives both exactly. The forms below the first of these are
 * the exponents of decimals. */
enum bounds_form { BOUNDS_FLOAT32 = 32, BOUNDS_RAW, BOUNDS_NONE, BOUNDS_FORMS };

CODEC_INLINE struct mapping bounds_mapping(uint32_t form)
{
    if (form < BOUNDS_FLOAT32)
        return mapping_make(MAPPING_DECIMAL, form);
    return mapping_make(form == BOUNDS_FLOAT32 ? MAPPING_FLOAT32 : MAPPING_RAW, 0);
}

CODEC_INLINE struct value_bounds value_bounds_empty(void)
{
    struct value_bounds bounds = {INT64_MAX, INT64_MIN, 0};
    return bounds;
}

/* It has no branches, so that a loop over rows is vectorised. */
CODEC_INLINE void value_bounds_add(struct value_bounds *bounds, uint64_t bits)
{
    bool is_nan = (int64_t)(bits & INT64_MAX) > INT64_C(0x7ff0000000000000);
    int64_t ordered = bits_to_ordered(bits), low = is_nan ? INT64_MAX : ordered, high = is_nan ? INT64_MIN : ordered;

    bounds->least = MIN(bounds->least, low);
    bounds->most = MAX(bounds->most, high);
    bounds->nans += is_nan;
}

/* An index keeps only the high words of a chunk's bounds, which is six digits of each. */
struct rough_bounds {
    int32_t least, most;
};

CODEC_INLINE struct rough_bounds rough_bounds_unknown(void)
{
    struct rough_bounds rough = {INT32_MIN, INT32_MAX};
    return rough;
}

CODEC_INLINE struct rough_bounds rough_bounds_of(const struct value_bounds *bounds)
{
    struct rough_bounds rough = {(int32_t)(bounds->least >> 32), (int32_t)(bounds->most >> 32)};
    return rough;
}

CODEC_INLINE struct rough_bounds rough_bounds_union(struct rough_bounds a, struct rough_bounds b)
{
    struct rough_bounds both = {MIN(a.least, b.least), MAX(a.most, b.most)};
    return both;
}

/* No value within the bounds has a greater magnitude than this. */
CODEC_INLINE double rough_bounds_reach(struct rough_bounds rough)
{
    const int32_t infinity = 0x7ff00000;
    int32_t high_word = MAX(MAX(rough.most, ~rough.least), 0);

    return bits_double((uint64_t)(high_word < infinity ? high_word + 1 : infinity) << 32);
}

#endif
