/* Finds a vector's bounds, and the shortest form that holds them. */
#ifndef CODEC_ENCODE_BOUNDS_ENCODE_H
#define CODEC_ENCODE_BOUNDS_ENCODE_H

#include "codec_gpu/encode/workspace.h"

/* The workspace's rows hold the values. */
TEAM_INLINE struct value_bounds bounds_find(const struct workspace *space, uint32_t count)
{
    const int64_t infinity = INT64_C(0x7ff0000000000000);
    struct value_bounds bounds = value_bounds_empty();

    /* NaNs are ordered beyond the infinities, so the plain extremes show whether there are any. */
    TEAM_FOR_ROWS (row, at, count) {
        int64_t ordered = bits_to_ordered(space->rows[at]);
        bounds.least = MIN(bounds.least, ordered);
        bounds.most = MAX(bounds.most, ordered);
    }
    if (team_any(bounds.most > infinity || bounds.least < ~infinity)) {
        bounds = value_bounds_empty();
        TEAM_FOR (row, count)
            value_bounds_add(&bounds, space->rows[TEAM_AT(row)]);
    }
    bounds.least = team_min(bounds.least);
    bounds.most = team_max(bounds.most);
    bounds.nans = team_sum(bounds.nans);
    return bounds;
}

/* The length of the two integers that the bounds take in a form, or 128 if that form does not hold them. */
TEAM_INLINE uint32_t bounds_length(const struct value_bounds *bounds, uint32_t form)
{
    struct mapping mapping = bounds_mapping(form);
    uint64_t least = ordered_to_bits(bounds->least), most = ordered_to_bits(bounds->most);
    int64_t low = 0, high = 0;
    bool exact = mapping_encode(&mapping, least, &low) && mapping_error(&mapping, least, low) == 0 &&
                 mapping_encode(&mapping, most, &high) && mapping_error(&mapping, most, high) == 0;

    return exact ? bit_length(magnitude(low)) + bit_length((uint64_t)high - (uint64_t)low) : 128;
}

/* Takes the first decimal form that fits, unless the bounds are shorter as float32. */
TEAM_INLINE uint32_t bounds_form_choose(const struct value_bounds *bounds)
{
    uint32_t form = BOUNDS_RAW, length = 128;

    if (bounds->least > bounds->most)
        return BOUNDS_NONE;
    TEAM_FOR_ALL (exponent, (uint32_t)BOUNDS_FLOAT32) {
        uint32_t own = bounds_length(bounds, exponent);
        if (team_any(own < 128)) {
            form = (uint32_t)team_pick(own < 128, exponent);
            length = (uint32_t)team_pick(own < 128, own);
            break;
        }
    }
    return length > 32 && bounds_length(bounds, BOUNDS_FLOAT32) < length ? (uint32_t)BOUNDS_FLOAT32 : form;
}

#endif
