/* Generates test series. */
#include "tests/support/shapes.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "codec_gpu/format/mapping.h"
#include "tests/support/harness.h"

static int64_t within(int64_t reach)
{
    return (int64_t)random_below(2 * (uint64_t)reach + 1) - reach;
}

static int64_t bell(int64_t reach)
{
    return within(reach) + within(reach) + within(reach);
}

static double arbitrary(void)
{
    return (double)(random_bits() >> 11) * 0x1p-43;
}

struct walk {
    int64_t level, slope, reach;
    uint64_t salt;
};

static int64_t walk_step(enum value_shape shape, struct walk *walk, size_t row)
{
    switch (shape) {
    case VALUES_CONSTANT:
        return 0;
    case VALUES_GUSTY_WALK:
        return bell(row / 128 % 2 ? 300 : 6);
    case VALUES_HEAVY_WALK:
        return within(INT64_C(4) << random_below(4) << random_below(4) << random_below(2) * random_below(9));
    case VALUES_SMOOTH:
        return walk->slope += bell(3);
    case VALUES_STAIRS:
        return random_below(12) ? 0 : bell(200);
    case VALUES_FEW_STAIRS:
        return row > 8 && row < 40 && row % 4 == 0 ? 1 + within(2) : 0;
    case VALUES_COUNTER:
        return (int64_t)random_below(UINT64_C(1) << 20 << walk->salt % 16);
    case VALUES_DRIFTING:
        return bell(4);
    case VALUES_CONVERTER:
    case VALUES_LATTICE:
        return row % 512 ? 0 : within(8);
    default:
        return bell(walk->reach);
    }
}

/* The same arbitrary double for the same number. */
static double level_value(const struct walk *walk, int64_t number)
{
    return (double)number + (double)(((uint64_t)number + walk->salt) * UINT64_C(0x9e3779b97f4a7c15) >> 11) * 0x1p-53;
}

static double printed(double value, uint64_t digits)
{
    char text[32];

    (void)snprintf(text, sizeof text, "%.*g", (int)digits, value);
    return strtod(text, NULL);
}

static double converted(const struct walk *walk)
{
    double value = (double)(walk->level % 3000 + bell(200)) * level_value(walk, 1) / 64 + level_value(walk, 0);

    if (random_below(400) == 0)
        return random_below(2) ? NAN : -9999;
    return walk->salt % 3 == 0 ? value : walk->salt % 3 == 1 ? (float)value : printed(value, 8);
}

static double value_of(enum value_shape shape, const struct walk *walk)
{
    static const double oddities[] = {NAN, NAN, INFINITY, -INFINITY, -0.0, 5e-324, 1e19};
    static const double huge[] = {DBL_MAX, -DBL_MAX, 1e300, -1e300, 1, 1e-300};
    double level = (double)walk->level;

    switch (shape) {
    case VALUES_NOISE:
        return (double)random_below(UINT64_C(2) << walk->salt % 40);
    case VALUES_SPIKED_NOISE:
        return (double)random_below(random_below(100) ? 256 : 1U << 24);
    case VALUES_PAGES:
        return level * 4096;
    case VALUES_COMPUTED:
        return (level - 7) / 1000 + 0.007;
    case VALUES_GAPPY_WALK:
        return random_below(60) ? level / 10 : RANDOM_OF(oddities);
    case VALUES_WIDENED:
        return (float)(level / 100);
    case VALUES_FLOAT32:
        return (float)(arbitrary() * exp2((double)within(30)));
    case VALUES_LEVELS:
        return random_below(200) ? level_value(walk, within(6)) : NAN;
    case VALUES_CONVERTER:
        return level_value(walk, walk->level + bell(60));
    case VALUES_ANY_EXPONENT:
        return (double)within(INT64_C(1) << 30) /
               mapping_make(MAPPING_DECIMAL, walk->salt % (FRACTION_MAX_EXPONENT + 1)).scale;
    case VALUES_RESCALED:
        return walk->salt % 2 ? level * 0.001 : level / 1000 / 1000;
    case VALUES_RATIOS:
        return level / (double)(11 * (1 + walk->salt % 500));
    case VALUES_MEANS:
        return printed(level / (double)(21 * (1 + walk->salt % 20)), 12 + walk->salt / 20 % 4);
    case VALUES_PRINTED:
        return printed((double)within(1000000) * exp2((double)within(8) - 20), 3 + walk->salt % 5);
    case VALUES_LATTICE:
        return converted(walk);
    case VALUES_DRIFTING:
        return round((double)bell(100) * level_value(walk, 1) * 1e5 + level) / 1e7;
    case VALUES_HUGE:
        return RANDOM_OF(huge);
    case VALUES_RANDOM_BITS:
        return bits_double(random_bits());
    default:
        return level / 100;
    }
}

void values_fill(enum value_shape shape, double *values, size_t count)
{
    struct walk walk = {within(100000), within(50), INT64_C(5) << random_below(14), random_bits()};

    walk.reach = shape == VALUES_WIDENED || shape == VALUES_COMPUTED || shape == VALUES_RATIOS || shape == VALUES_MEANS
                     ? 200
                     : walk.reach;
    for (size_t row = 0; row < count; row++) {
        walk.level += walk_step(shape, &walk, row);
        values[row] = value_of(shape, &walk);
    }
}

void times_fill(enum time_shape shape, int64_t first, int64_t step, int64_t *times, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        times[row] = first;
        if (shape == TIMES_GAPPY && random_below(50) == 0)
            first += step * (int64_t)random_below(9);
        if (shape == TIMES_JITTERED)
            first += within(step / 16);
        first += shape == TIMES_SCATTERED ? 1 + (int64_t)random_below(2 * (uint64_t)step) : step;
    }
}
