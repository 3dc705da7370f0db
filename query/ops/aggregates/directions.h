/* The mean of angles in degrees: the direction of the sum of their unit vectors. For host and device. */
#ifndef QUERY_OPS_AGGREGATES_DIRECTIONS_H
#define QUERY_OPS_AGGREGATES_DIRECTIONS_H

#include "query/ops/aggregates/state.h"

#define TURN_DEGREES 360.0
#define RADIANS_PER_DEGREE 0.017453292519943295
/* A mean is rounded to this many parts of a degree, which hides the rounding of the sines: 350 and 10 give 0. */
#define DEGREE_PARTS 1e9
/* A mean vector shorter than this has no direction, since rounding alone could have made it. */
#define LEAST_MEAN_LENGTH 1e-9

/* A unit vector, or a sum of those. */
struct direction {
    double sine, cosine;
};

/* An angle in degrees is reduced exactly to within 45 of an axis, where Taylor's series end below 1e-16. The math
 * libraries take radians, and are several times slower. An angle that is not finite counts as 0. */
CODEC_INLINE struct direction direction_of(double degrees)
{
    if (!(fabs(degrees) <= TURN_DEGREES))
        degrees = isfinite(degrees) ? fmod(degrees, TURN_DEGREES) : 0;
    const int quarters = (int)(degrees * (1.0 / 90) + 4.5) - 4;
    const double x = (degrees - 90.0 * quarters) * RADIANS_PER_DEGREE, x2 = x * x, x4 = x2 * x2, x8 = x4 * x4;
    const double sine =
        x * ((1 - x2 * (1.0 / 6)) + x4 * (1.0 / 120 - x2 * (1.0 / 5040)) +
             x8 * ((1.0 / 362880 - x2 * (1.0 / 39916800)) + x4 * (1.0 / 6227020800 - x2 * (1.0 / 1307674368000))));
    const double cosine = (1 - x2 * 0.5) + x4 * (1.0 / 24 - x2 * (1.0 / 720)) +
                          x8 * ((1.0 / 40320 - x2 * (1.0 / 3628800)) +
                                x4 * (1.0 / 479001600 - x2 * (1.0 / 87178291200)) + x8 * (1.0 / 20922789888000));

    /* Turning by whole quarters is exact, and takes no branch. */
    const int odd = quarters & 1, sign = 1 - (quarters & 2);
    const double along = sign * (1 - odd), across = sign * odd;
    struct direction direction = {sine * along + cosine * across, cosine * along - sine * across};
    return direction;
}

CODEC_INLINE void direction_add(struct direction *sum, struct direction other)
{
    sum->sine += other.sine;
    sum->cosine += other.cosine;
}

/* Rounds an angle from -360 up to 720, and brings it within 0 up to 360. */
CODEC_INLINE double degrees_normal(double degrees)
{
    const double turn = TURN_DEGREES * DEGREE_PARTS, parts = rint(degrees * DEGREE_PARTS);

    return (parts + (parts < 0 ? turn : parts >= turn ? -turn : 0)) / DEGREE_PARTS;
}

/* The mean of so many directions, as bits. */
CODEC_INLINE uint64_t direction_mean(struct direction sum, uint64_t count)
{
    if (sqrt(sum.sine * sum.sine + sum.cosine * sum.cosine) <= LEAST_MEAN_LENGTH * (double)count)
        return UNDEFINED_BITS;
    return double_bits(degrees_normal(atan2(sum.sine, sum.cosine) / RADIANS_PER_DEGREE));
}

/* The angle that lies a fraction of the shorter way from one mean to another. */
CODEC_INLINE double degrees_between(double from, double to, double fraction)
{
    return degrees_normal(from + remainder(to - from, TURN_DEGREES) * fraction);
}

#endif
