/* Counts the rows that later rows replace, and notes the clashes among them: those whose value changes. */
#ifndef ENGINE_SEGMENT_REPLACEMENTS_H
#define ENGINE_SEGMENT_REPLACEMENTS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct clash {
    uint64_t series;
    int64_t time;
    double old_value, new_value;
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
static inline void replacements_add(struct replacements *all, uint64_t series, int64_t time, uint64_t old_bits,
                                    uint64_t new_bits)
{
    double old_value, new_value;

    memcpy(&old_value, &old_bits, sizeof old_value);
    memcpy(&new_value, &new_bits, sizeof new_value);
    if (old_value == new_value || (isnan(old_value) && isnan(new_value)))
        all->count++;
    else
        replacements_merge(all, &(struct replacements){1, 1, {series, time, old_value, new_value}, time});
}

#endif
