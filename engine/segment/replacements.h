/* Counts the rows that later rows replace, and notes the clashes among them: those whose value changes. */
#ifndef ENGINE_SEGMENT_REPLACEMENTS_H
#define ENGINE_SEGMENT_REPLACEMENTS_H

#include "codec_gpu/format/large_integer.h"

struct exact_value {
    uint64_t bits;
    int64_t remainder;
};

struct clash {
    uint64_t series;
    int64_t time;
    struct exact_value old_value, new_value;
};

/* A zeroed struct has none. */
struct replacements {
    uint64_t count, clashes;
    struct clash first; /* by time, and then by series */
    int64_t last_time;  /* of a clash */
};

static inline void replacements_merge(struct replacements *all, const struct replacements *more)
{
    const struct clash *own = &all->first, *other = &more->first;

    if (more->clashes > 0 &&
        (all->clashes == 0 || other->time < own->time || (other->time == own->time && other->series < own->series)))
        all->first = *other;
    if (more->clashes > 0 && (all->clashes == 0 || more->last_time > all->last_time))
        all->last_time = more->last_time;
    all->count += more->count;
    all->clashes += more->clashes;
}

/* Values compare as numbers, since text that is saved again loses the sign of a zero and the payload of a NaN. */
static inline void replacements_add(struct replacements *all, uint64_t series, int64_t time,
                                    struct exact_value old_value, struct exact_value new_value)
{
    double before = bits_double(old_value.bits), after = bits_double(new_value.bits);

    if ((before == after && remainder_distance(old_value.remainder) == remainder_distance(new_value.remainder)) ||
        (isnan(before) && isnan(after)))
        all->count++;
    else
        replacements_merge(all, &(struct replacements){1, 1, {series, time, old_value, new_value}, time});
}

#endif
