/* Random series with the characters of real ones, and of none. */
#ifndef TESTS_SUPPORT_SHAPES_H
#define TESTS_SUPPORT_SHAPES_H

#include <stddef.h>
#include <stdint.h>

enum value_shape {
    VALUES_CONSTANT,
    VALUES_NOISE,        /* uniform over a power of two */
    VALUES_SPIKED_NOISE, /* with rare large outliers */
    VALUES_WALK,         /* with bell-shaped steps */
    VALUES_GUSTY_WALK,   /* calm and wild by turns */
    VALUES_HEAVY_WALK,   /* steps of every magnitude */
    VALUES_SMOOTH,       /* the slope is a walk */
    VALUES_STAIRS,       /* long runs */
    VALUES_FEW_STAIRS,   /* and few of them */
    VALUES_PAGES,        /* a walk in multiples of 4,096 */
    VALUES_COUNTER,      /* too wide for 32 bits */
    VALUES_COMPUTED,     /* decimals a few ULPs off */
    VALUES_GAPPY_WALK,   /* with NaN, infinities and -0 */
    VALUES_WIDENED,      /* decimals that were float32 */
    VALUES_FLOAT32,      /* arbitrary float32 */
    VALUES_LEVELS,       /* a few arbitrary doubles */
    VALUES_CONVERTER,    /* hundreds of arbitrary doubles, used for long */
    VALUES_ANY_EXPONENT, /* decimals at every scale */
    VALUES_RESCALED,     /* decimals as a product, or as two divisions */
    VALUES_RATIOS,       /* over any denominator */
    VALUES_MEANS,        /* the same, rounded to about 15 digits */
    VALUES_PRINTED,      /* few significant digits, over many decades */
    VALUES_LATTICE,      /* a converter's counts in some unit, as doubles, as float32 or printed; with a few faults */
    VALUES_DRIFTING,     /* the same, with an offset that wanders */
    VALUES_HUGE,         /* whose sums overflow */
    VALUES_RANDOM_BITS,
    VALUE_SHAPES,
};

enum time_shape { TIMES_REGULAR, TIMES_GAPPY, TIMES_JITTERED, TIMES_SCATTERED, TIME_SHAPES };

void values_fill(enum value_shape shape, double *values, size_t count);

/* Ascending from `first`, about `step` apart. */
void times_fill(enum time_shape shape, int64_t first, int64_t step, int64_t *times, size_t count);

#endif
