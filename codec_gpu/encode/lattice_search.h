/* Finds the lattice that values lie on or near, as those from a converter do. The step comes from sampled differences
 * between rows, and is then fitted to all rows. Sums across the team are of integers, so their order cannot matter. */
#ifndef CODEC_ENCODE_LATTICE_SEARCH_H
#define CODEC_ENCODE_LATTICE_SEARCH_H

#include "codec_gpu/encode/mapping_choose.h"
#include "codec_gpu/encode/workspace.h"

/* A row further than this many steps from the offset or from its neighbour is left out of a fit, whose sums then cannot
 * overflow. */
#define FIT_MAX_STEPS 0x1p24

TEAM_INLINE double row_value(const struct workspace *space, uint32_t row)
{
    return bits_double(space->rows[TEAM_AT(row)]);
}

/* log2 of a positive double, in eighths of a bit. */
TEAM_INLINE int64_t double_log2_eighths(double positive)
{
    return (int64_t)(double_bits(positive) >> 49) - (int64_t)(double_bits(1.0) >> 49);
}

/* Sorts the search's differences, which are finite. */
TEAM_FUNCTION void differences_sort(struct step_search *search)
{
    team_sync();
    TEAM_FOR (sample, LATTICE_SAMPLES) {
        /* The sample's number in the last bits makes each key unique. */
        uint64_t key = double_bits(search->differences[sample]) * 2 / LATTICE_SAMPLES * LATTICE_SAMPLES + sample;
        uint64_t rank = 0;
        TEAM_ROLLED
        for (uint64_t other = 0; other < LATTICE_SAMPLES; other++)
            rank += double_bits(search->differences[other]) * 2 / LATTICE_SAMPLES * LATTICE_SAMPLES + other < key;
        search->sorted[rank] = search->differences[sample];
    }
    team_sync();
}

/* Samples and sorts the differences between rows, and returns the largest magnitude of those rows. */
TEAM_INLINE double differences_sample(struct workspace *space, uint32_t count)
{
    enum { LONGEST_HOLD = 8 }; /* A sensor may be read more often than it changes. */
    int64_t largest = 0;

    TEAM_FOR (sample, LATTICE_SAMPLES) {
        uint32_t row = sampled_row(count - LONGEST_HOLD, LATTICE_SAMPLES, sample), next = row + 1;
        TEAM_ROLLED
        while (next < row + LONGEST_HOLD && space->rows[TEAM_AT(next)] == space->rows[TEAM_AT(row)])
            next++;
        double difference = fabs(row_value(space, next) - row_value(space, row));
        space->search.differences[sample] = difference < LATTICE_LIMIT ? difference : 0;
        largest = MAX(largest, finite_magnitude(space->rows[TEAM_AT(row)]));
    }
    differences_sort(&space->search);
    return bits_double((uint64_t)team_max(largest));
}

/* Euclid's algorithm for two numbers that are each known to within `error`. It stops at a remainder that may be 0. */
TEAM_INLINE double rough_common_divisor(double a, double b, double error)
{
    double a_error = error, b_error = error;

    TEAM_ROLLED
    while (b > b_error) {
        double times = nearest_whole(a / b), rest = fabs(a - times * b), rest_error = a_error + times * b_error;
        a = b;
        a_error = b_error;
        b = rest;
        b_error = rest_error;
    }
    return a;
}

/* The gaps between sorted differences are few steps each, and so are the steps to try. Where rows jump far, no gap may
 * be a single step, so with `far` some gaps give way to their common divisors with the next. */
TEAM_INLINE void steps_propose(struct step_search *search, double unit, bool far)
{
    TEAM_FOR (sample, LATTICE_SAMPLES) {
        double step = search->sorted[sample] - (sample ? search->sorted[sample - 1] : 0);
        if (far && sample % 4 == 2)
            step = rough_common_divisor(step, search->sorted[sample + 1] - search->sorted[sample], 2 * unit);
        search->densities[sample] = 1 / MAX(step, unit);
        search->reciprocals[sample] = 1 / MAX(search->sorted[sample], unit);
        search->scores[sample] = 0;
    }
    team_sync();
}

/* Returns the step that the differences come closest to being multiples of, or 0 if chance could explain that. */
TEAM_INLINE double step_choose(struct step_search *search, double unit)
{
    /* A difference scores the bits by which it is closer to a multiple than a step is long. Chance gives it 2.5. */
    enum { MOST_EIGHTHS = 6 * 8, CHANCE_EIGHTHS = 28, LEAST_SCORE = 20 * 8 };
    int64_t best = 0;

    /* Each difference in turn tells the step well enough to count the steps in the next. */
    TEAM_ROLLED
    for (uint32_t sample = 0; sample < LATTICE_SAMPLES; sample++) {
        double difference = search->sorted[sample], reciprocal = search->reciprocals[sample];
        TEAM_FOR (trial, LATTICE_SAMPLES) {
            uint64_t better = double_bits(nearest_whole(difference * search->densities[trial]) * reciprocal);
            search->densities[trial] =
                bits_double(better | (double_bits(search->densities[trial]) & (0 - (uint64_t)(better == 0))));
        }
    }
    TEAM_ROLLED
    for (uint32_t sample = 0; sample < LATTICE_SAMPLES; sample++) {
        double difference = search->sorted[sample];
        TEAM_FOR (trial, LATTICE_SAMPLES) {
            double steps = difference * search->densities[trial], whole = nearest_whole(steps);
            int64_t closeness = -double_log2_eighths(fabs(steps - whole) + unit * 0.25 * search->densities[trial]);
            search->scores[trial] += (MIN(closeness, MOST_EIGHTHS) - CHANCE_EIGHTHS) & -(int64_t)(whole > 0);
        }
    }
    /* The longest step wins among equal scores. */
    TEAM_FOR (trial, LATTICE_SAMPLES) {
        int64_t length = (INT64_MAX - (int64_t)double_bits(search->densities[trial])) >> 40;
        if (search->scores[trial] >= LEAST_SCORE)
            best = MAX(best, search->scores[trial] << 32 | length << 8 | trial);
    }
    team_sync();
    best = team_max(best);
    return best ? 1 / search->densities[best % LATTICE_SAMPLES] : 0;
}

/* The median distance of the differences from multiples of the step. */
TEAM_INLINE double step_noise(struct step_search *search, double step)
{
    TEAM_FOR (sample, LATTICE_SAMPLES) {
        double difference = search->differences[sample];
        search->differences[sample] = fabs(difference - nearest_whole(difference / step) * step);
    }
    differences_sort(search);
    return search->sorted[LATTICE_SAMPLES / 2];
}

struct lattice_fit {
    double step, offset;
    double noise;  /* the typical distance from the lattice */
    double weight; /* the sum of the squares of the steps that were fitted */
    double least;  /* the value nearest to 0 that fitted */
};

enum fit_method {
    FIT_DIFFERENCES, /* the step, to the differences between rows, which a drifting offset does not disturb */
    FIT_STEP,        /* the step, to the distances from the offset */
    FIT_LINE,        /* both the step and the offset */
};

/* Improves a fit by least squares, over the rows that are near it. `unit` is the distance between mapped values. */
TEAM_FUNCTION struct lattice_fit lattice_refit(const struct workspace *space, uint32_t count, struct lattice_fit fit,
                                               double unit, enum fit_method method)
{
    const double tolerance = 3 * (fit.noise + unit / 2), grain = tolerance * 0x1p-20, grains = 1 / grain;
    const double density = 1 / fit.step;
    const uint64_t differences = 0 - (uint64_t)(method == FIT_DIFFERENCES);
    int64_t rows = 0, sum = 0, squares = 0, errors = 0, products = 0, distances = 0, least = INT64_MAX;

    TEAM_FOR (before, count - 1) {
        uint64_t from = (space->rows[TEAM_AT(before)] & differences) | (double_bits(fit.offset) & ~differences);
        double distance = row_value(space, before + 1) - bits_double(from), whole = nearest_whole(distance * density);
        double miss = distance - whole * fit.step;
        int64_t taken = -(int64_t)((fabs(miss) <= tolerance) & (fabs(whole) < FIT_MAX_STEPS) & (whole != 0));
        int32_t steps = (int32_t)(nearest_integer(whole) & taken);
        int32_t error = (int32_t)(nearest_integer(miss * grains) & taken);
        uint64_t bits = space->rows[TEAM_AT(before + 1)];
        int64_t by_magnitude = (int64_t)(bits << 1 | bits >> 63) ^ INT64_MIN; /* with the sign last */

        rows -= taken;
        sum += steps;
        squares += (int64_t)steps * steps;
        errors += error;
        products += (int64_t)steps * error;
        distances += MAX(error, -error);
        least = MIN(least, (by_magnitude & taken) | (INT64_MAX & ~taken));
    }
    double n = (double)team_sum((uint32_t)rows);
    if (n == 0)
        return fit;
    double centre = (double)(int64_t)team_sum64((uint64_t)(method == FIT_LINE ? sum : 0)) / n;
    double bias = (double)(int64_t)team_sum64((uint64_t)(method == FIT_LINE ? errors : 0)) / n;
    fit.weight = (double)(int64_t)team_sum64((uint64_t)squares) - centre * centre * n + 1;
    double slope = ((double)(int64_t)team_sum64((uint64_t)products) - centre * bias * n) / fit.weight;
    uint64_t rotated = (uint64_t)team_min(least) ^ (uint64_t)INT64_MIN;

    fit.step += slope * grain;
    fit.offset += (bias - slope * centre) * grain;
    fit.noise = (double)team_sum((uint32_t)distances) / n * grain;
    fit.least = bits_double(rotated >> 1 | rotated << 63);
    return fit;
}

/* Moves the offset to 0 if the lattice passes through it as nearly as can be told. Values that are products of a count
 * and a step then come out exactly. */
TEAM_INLINE void lattice_zero(struct lattice_fit *fit, double unit)
{
    double steps = nearest_whole(fit->offset / fit->step), miss = fit->offset - steps * fit->step;
    double doubt = (fit->noise + unit) * (1 + 4 * fabs(steps) / sqrt(fit->weight));

    if (fabs(miss) <= doubt && doubt < fit->step / 16 && fabs(steps) < FIT_MAX_STEPS / 2) {
        fit->step += miss * steps / (steps * steps + fit->weight);
        fit->offset = 0;
    }
}

#endif
