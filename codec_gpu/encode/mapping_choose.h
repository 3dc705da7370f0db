/* Picks the mapping for an array of doubles, by its rough cost on samples. Each search after the first needs evidence
 * that costs plain decimals almost nothing. */
#ifndef CODEC_ENCODE_MAPPING_CHOOSE_H
#define CODEC_ENCODE_MAPPING_CHOOSE_H

#include "codec_gpu/encode/team.h"
#include "codec_gpu/format/numbers.h"

/* One more decimal digit pays once 5% of the values need it, which this many samples seldom miss. */
#define MAPPING_SAMPLES 64

/* Rough sizes, in bits. A mapped integer is charged its bit length: only the differences between mappings matter. */
#define COST_OF_RAW 53
#define COST_OF_FLOAT32 24
#define COST_OF_LONG_DECIMAL 36 /* from which a decimal may be a fraction written out */
#define COST_OF_CORRECTION 3    /* beyond its own length */
#define COST_OF_EXCEPTION 72
#define COST_OF_PARAMETERS 32 /* of a ratio or a floating decimal */
/* What a floating decimal must save a value, to replace narrow decimals that scan several times as fast. */
#define COST_OF_SLOW_SCAN 6

/* What the values are to be coded as. */
enum mapping_use {
    USE_SCANNED,  /* a vector's own numbers, which as narrow decimals are scanned as integers */
    USE_SMALLEST, /* a dictionary's entries, or values on a lattice */
    USE_EVEN,     /* values near a lattice whose offset drifts, by the same amount at any magnitude */
};

struct samples {
    const uint64_t *values; /* indexed through TEAM_AT */
    uint32_t rows, count;
};

/* Each of `count` samples has its own share of the rows, and an irregular place in it, so that no period can fool them
 * all. */
TEAM_INLINE uint32_t sampled_row(uint32_t rows, uint32_t count, uint32_t sample)
{
    uint32_t place = sample * 0x9e3779b1U >> 24;

    return rows <= count ? sample : (256 * sample + place) * rows / (256 * count);
}

TEAM_INLINE uint64_t sampled_value(struct samples samples, uint32_t sample)
{
    uint32_t row = TEAM_SIZE == 1 ? sample : sampled_row(samples.rows, MAPPING_SAMPLES, sample);

    return samples.values[TEAM_AT(row)];
}

/* 0 for what is not finite. */
TEAM_INLINE int64_t finite_magnitude(uint64_t bits)
{
    int64_t magnitude = (int64_t)(bits & INT64_MAX);

    return magnitude & (magnitude - INT64_C(0x7ff0000000000000)) >> 63;
}

struct mapping_trial {
    uint32_t cost;
    uint32_t floor;       /* the part of the cost that a larger exponent cannot lower */
    uint32_t corrections; /* the part that corrections take */
};

/* Masks stand in for branches, so that with a constant kind the CPU's compiler vectorises this. */
TEAM_INLINE struct mapping_trial mapping_try(struct mapping mapping, struct samples samples)
{
    /* No cost reaches 2^16, so one sum holds all three. */
    enum { EXCEPTIONS_AT = 16, CORRECTIONS_AT = 32 };
    uint64_t sum = 0;

    TEAM_FOR (sample, samples.count) {
        uint64_t bits = sampled_value(samples, sample);
        int64_t integer = 0;
        uint64_t mapped = 0 - (uint64_t)mapping_encode(&mapping, bits, &integer);
        uint64_t error = mapping_error(&mapping, bits, integer), exception = 0 - (uint64_t)error_is_exception(error);
        uint64_t as_correction = lanes_bit_length(error) + (COST_OF_CORRECTION & (0 - (uint64_t)(error != 0)));
        /* All negative zeros share one stored exception. */
        uint64_t as_exception = COST_OF_EXCEPTION & (0 - (uint64_t)(bits << 1 != 0));

        if (mapping.kind == MAPPING_FLOATING)
            integer = nearest_integer(floating_decimal(&mapping, integer).significand);
        sum += mapping_is_binary(&mapping) ? COST_OF_FLOAT32 : lanes_bit_length(magnitude(integer));
        sum += COST_OF_EXCEPTION & ~mapped;
        sum += mapped & ((as_exception & exception) << EXCEPTIONS_AT | (as_correction & ~exception) << CORRECTIONS_AT);
    }
    uint32_t low = team_sum((uint32_t)sum), corrections = team_sum((uint32_t)(sum >> CORRECTIONS_AT));
    struct mapping_trial trial = {(low & UINT16_MAX) + (low >> EXCEPTIONS_AT) + corrections, low & UINT16_MAX,
                                  corrections};
    return trial;
}

TEAM_FUNCTION struct mapping_trial mapping_try_any(struct mapping mapping, struct samples samples)
{
    struct mapping_trial trial;

    TEAM_MAPPING_SWITCH(mapping, trial = mapping_try(mapping, samples))
    return trial;
}

struct mapping_choice {
    struct mapping mapping;
    struct mapping_trial trial;
};

/* Takes the mapping if it saves more than `margin`. */
TEAM_INLINE void mapping_consider(struct mapping_choice *best, struct mapping mapping, struct mapping_trial trial,
                                  uint32_t margin)
{
    if (trial.cost + margin < best->trial.cost) {
        best->mapping = mapping;
        best->trial = trial;
    }
}

/* Tries exponents in rising order, for as long as one could still win. */
TEAM_INLINE void exponents_search(struct mapping_choice *best, uint32_t kind, struct samples samples)
{
    TEAM_ROLLED
    for (uint32_t exponent = 0; exponent <= DECIMAL_MAX_EXPONENT; exponent++) {
        struct mapping mapping = mapping_make(kind, exponent);
        struct mapping_trial trial =
            kind == MAPPING_DECIMAL ? mapping_try(mapping, samples) : mapping_try_any(mapping, samples);
        mapping_consider(best, mapping, trial, 0);
        /* With nothing left to repair, more digits can only cost. */
        if (trial.floor >= best->trial.cost || trial.floor == trial.cost)
            break;
    }
}

/* Tries the ways in which a program may have computed decimals that are a little off. */
TEAM_INLINE void rescalings_search(struct mapping_choice *best, struct samples samples)
{
    uint32_t exponent = best->mapping.exponent;

    TEAM_ROLLED
    for (uint32_t second = 0; second < MIN(exponent, (uint32_t)RESCALED_PRODUCT) && best->trial.corrections; second++) {
        struct mapping mapping = mapping_rescaled(exponent, second ? second : RESCALED_PRODUCT);
        mapping_consider(best, mapping, mapping_try_any(mapping, samples), best->trial.corrections / 4);
    }
}

/* ---- Significant digits ------------------------------------------------------------------------------------------ */

/* What the samples look like when they are printed as briefly as can be. */
struct digits_survey {
    double significand; /* the largest */
    double least;       /* the least magnitude above 0 */
    int32_t places;     /* the most */
    uint32_t digits;    /* the most, or 0 if DECIMAL_MAX_DIGITS are too few for some sample */
};

/* Drops `count` zeros from the end of a significand that has them. */
TEAM_INLINE void zeros_drop(double *significand, int64_t *places, int64_t count)
{
    double shorter = nearest_whole(*significand * exponent_reciprocal(count));
    int64_t drops = shorter * exponent_scale(count) == *significand;

    *significand = bit_select(drops, 0, shorter, *significand);
    *places -= count * drops;
}

TEAM_FUNCTION struct digits_survey digits_survey(struct samples samples)
{
    int64_t largest = 0, most_places = -DECIMAL_MAX_EXPONENT, least = INT64_MAX;
    uint64_t inexact = 0;

    TEAM_FOR (sample, samples.count) {
        int64_t bits = finite_magnitude(sampled_value(samples, sample)), zero = (bits - 1) >> 63;
        double value = bits_double((uint64_t)bits);
        int64_t places = places_for_digits(value, DECIMAL_MAX_DIGITS);
        double significand = nearest_whole(value * power_of_ten(places));

        inexact |= double_bits(power_divide(significand, places)) ^ (uint64_t)bits;
        zeros_drop(&significand, &places, 8);
        zeros_drop(&significand, &places, 4);
        zeros_drop(&significand, &places, 2);
        zeros_drop(&significand, &places, 1);
        largest = MAX(largest, (int64_t)double_bits(significand));
        most_places = MAX(most_places, places - (zero & INT32_MAX));
        least = MIN(least, bits | (zero & INT64_MAX));
    }
    struct digits_survey survey = {bits_double((uint64_t)team_max(largest)), bits_double((uint64_t)team_min(least)),
                                   (int32_t)team_max(most_places), 0};
    if (!team_any(inexact != 0) && survey.significand < exponent_scale(DECIMAL_MAX_DIGITS)) {
        TEAM_ROLLED
        while (survey.significand >= exponent_scale(survey.digits))
            survey.digits++;
    }
    return survey;
}

/* Whether the largest sample's integer ends in 0, as it does where smaller values have more places. */
TEAM_INLINE bool largest_is_rounder(const struct mapping *mapping, struct samples samples)
{
    int64_t largest = 0;

    TEAM_FOR (sample, samples.count)
        largest = MAX(largest, finite_magnitude(sampled_value(samples, sample)));
    double integer = nearest_whole(bits_double((uint64_t)team_max(largest)) * mapping->scale);
    return integer >= 1000 && nearest_whole(integer * 0.1) * 10 == integer;
}

/* Raises a floating decimal's exponent for rows that are smaller than any sample, unless the samples show that the
 * places have a limit of their own. */
TEAM_INLINE struct mapping floating_extend(struct mapping mapping, double least_sample, const uint64_t *values,
                                           uint32_t count)
{
    /* Each further decade lengthens the steps across zero, so values that are rarer than this stay exceptions. */
    enum { FURTHER_DECADES = 2 };
    uint32_t exponent = mapping.exponent, most = MIN(exponent + FURTHER_DECADES, (uint32_t)DECIMAL_MAX_EXPONENT);
    int64_t least = INT64_MAX, largest = 0;

    if (least_sample * mapping.scale < mapping.detail)
        return mapping;
    TEAM_FOR (row, count) {
        int64_t bits = finite_magnitude(values[TEAM_AT(row)]);
        least = MIN(least, bits | ((bits - 1) >> 63 & INT64_MAX));
        largest = MAX(largest, bits);
    }
    double low = bits_double((uint64_t)team_min(least)), high = bits_double((uint64_t)team_max(largest));
    TEAM_ROLLED
    while (exponent < most && low * exponent_scale(exponent) < mapping.detail &&
           high * exponent_scale(exponent + 1) < (double)DECIMAL_LIMIT / 2)
        exponent++;
    return mapping_floating(exponent, mapping.detail);
}

TEAM_INLINE void floating_search(struct mapping_choice *best, const struct digits_survey *survey,
                                 struct samples samples, uint32_t margin)
{
    enum { EVIDENCE_BITS = 8 };
    uint32_t places = (uint32_t)MAX(survey->places, 0);

    /* Campbell's loggers drop a place from 8,000 on. That must show in more than a sample or two. */
    TEAM_ROLLED
    for (uint32_t tenths = 10; tenths >= 8; tenths -= 2) {
        struct mapping mapping = mapping_floating(places, (uint32_t)exponent_scale(survey->digits - 2) * tenths);
        if (survey->significand < 10.0 * mapping.detail)
            mapping_consider(best, mapping, mapping_try_any(mapping, samples), margin);
        margin = best->mapping.kind == MAPPING_FLOATING ? EVIDENCE_BITS : margin;
    }
}

/* ---- Ratios ------------------------------------------------------------------------------------------------------ */

/* The least whole number whose product with a value is whole to within a relative tolerance, by continued fractions.
 * Gives 0 once that would be so large that any value has one. */
TEAM_INLINE double denominator_find(double value, double tolerance)
{
    double denominator = 1, earlier = 0, rest = value, slack = value * tolerance;

    TEAM_ROLLED
    while (denominator * denominator * slack < 1.0 / 64) {
        double product = value * denominator;
        if (fabs(product - nearest_whole(product)) <= slack * denominator)
            return denominator;
        rest = 1 / (rest - floor(rest));
        double next = floor(rest) * denominator + earlier;
        earlier = denominator;
        denominator = next;
    }
    return 0;
}

/* The first sample, from `from` on, that is no whole multiple of 1 / denominator; or their count. */
TEAM_INLINE uint32_t misfit_find(struct samples samples, uint32_t from, double denominator, double tolerance)
{
    TEAM_FOR_ALL (further, samples.count - from) {
        uint64_t bits = sampled_value(samples, MIN(from + further, samples.count - 1));
        double product = bits_double((uint64_t)finite_magnitude(bits)) * denominator;
        bool misfit = fabs(product - nearest_whole(product)) > product * tolerance;
        if (team_any(misfit))
            return (uint32_t)team_pick(misfit, from + further);
    }
    return samples.count;
}

/* Only a scale that an exponent stands for lets the values be narrow decimals. */
TEAM_INLINE struct mapping ratio_as_decimal(struct mapping ratio)
{
    TEAM_ROLLED
    for (uint32_t exponent = 0; ratio.detail == 0 && exponent <= FRACTION_MAX_EXPONENT; exponent++) {
        double times = exponent_scale(exponent) * ratio.reciprocal;
        if (times < 1000 && nearest_whole(times) * ratio.scale == exponent_scale(exponent))
            return mapping_make(MAPPING_DECIMAL, exponent);
    }
    return ratio;
}

/* Builds a denominator from those of the samples that do not fit it yet. `digits` is 0 unless they were rounded. */
TEAM_FUNCTION struct mapping_choice ratio_search(struct samples samples, uint32_t digits)
{
    enum { MOST_TRIES = 10, MOST_FAILURES = 3 };
    /* Half a unit of the last digit; or the few ULPs of a mean that was summed as doubles. */
    double tolerance = digits ? 6 * exponent_reciprocal(digits) : 2e-15;
    struct mapping_choice best = {mapping_ratio(1, digits), mapping_try_any(mapping_ratio(1, digits), samples)};
    uint32_t sample = 0, failures = 0;

    TEAM_ROLLED
    for (uint32_t tries = 0; tries < MOST_TRIES && failures < MOST_FAILURES; tries++, sample++) {
        double denominator = best.mapping.scale;
        if ((sample = misfit_find(samples, sample, denominator, tolerance)) == samples.count)
            break;
        denominator *= denominator_find(fabs(bits_double(sampled_value(samples, sample))) * denominator, tolerance);
        if (denominator == 0 || denominator > UINT32_MAX) {
            failures++;
            continue;
        }
        struct mapping mapping = mapping_ratio(denominator, digits);
        mapping_consider(&best, mapping, mapping_try_any(mapping, samples), 0);
    }
    best.mapping = ratio_as_decimal(best.mapping);
    return best;
}

/* ---- The choice -------------------------------------------------------------------------------------------------- */

/* Whether nearly all samples are float32 values, or within a correction of one. */
TEAM_INLINE bool samples_are_float32(struct samples samples)
{
    const uint64_t below_float32 = (UINT64_C(1) << 29) - 1; /* the mantissa bits that a float32 lacks */
    uint32_t doubles = 0;

    TEAM_FOR (sample, samples.count)
        doubles +=
            ((sampled_value(samples, sample) + CORRECTION_LIMIT) & below_float32) > UINT64_C(2) * CORRECTION_LIMIT;
    return team_sum(doubles) <= samples.count / 8;
}

TEAM_INLINE bool rows_are_decimals(const uint64_t *values, uint32_t count, uint32_t exponent)
{
    struct mapping mapping = mapping_make(MAPPING_DECIMAL, exponent);
    uint64_t errors = 0;

    TEAM_FOR (row, count) {
        int64_t integer = 0;
        mapping_encode(&mapping, values[TEAM_AT(row)], &integer);
        errors |= mapping_error(&mapping, values[TEAM_AT(row)], integer);
    }
    return !team_any(errors != 0);
}

/* Tries the mappings for values that were printed with few digits, or that are quotients. */
TEAM_INLINE void printed_search(struct mapping_choice *best, struct samples samples, const uint64_t *values,
                                enum mapping_use use)
{
    /* Short values are all near some small ratio, and long ones have too large a significand for the format. */
    enum { LONG_DIGITS = 10, NARROW_BITS = 26 };
    const struct mapping_choice decimal = *best;
    uint32_t cost = decimal.trial.cost;
    /* These mappings take longer to decode. They must save half a bit a value, or two in a dictionary or lattice. */
    uint32_t margin = (use == USE_SCANNED ? samples.count / 2 : samples.count * 2) +
                      /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a vector has rows */
                      COST_OF_PARAMETERS * samples.count / samples.rows;
    bool poor = cost > decimal.trial.floor + samples.count || cost > samples.count * COST_OF_LONG_DECIMAL;

    if (!poor && !largest_is_rounder(&decimal.mapping, samples))
        return;
    struct digits_survey survey = digits_survey(samples);
    if (poor && (survey.digits == 0 || survey.digits >= LONG_DIGITS)) {
        struct mapping_choice ratio = ratio_search(samples, survey.digits);
        mapping_consider(best, ratio.mapping, ratio.trial, margin);
    }
    if (use == USE_EVEN || survey.digits < 2 || survey.digits > LONG_DIGITS)
        return;
    /* A stream's divisor already takes out the zeros that all integers end in. */
    cost -= MIN(cost, samples.count * (uint32_t)MAX(-survey.places, 0) * 10 / 3);
    floating_search(best, &survey, samples, decimal.trial.cost - cost + margin);
    if (best->mapping.kind != MAPPING_FLOATING)
        return;
    if (use == USE_SCANNED && cost < samples.count * NARROW_BITS &&
        cost <= best->trial.cost + samples.count * COST_OF_SLOW_SCAN &&
        rows_are_decimals(values, samples.rows, decimal.mapping.exponent))
        *best = decimal;
    else
        best->mapping = floating_extend(best->mapping, survey.least, values, samples.rows);
}

/* The values are indexed through TEAM_AT. */
TEAM_FUNCTION struct mapping mapping_choose(const uint64_t *values, uint32_t count, enum mapping_use use)
{
    struct samples samples = {values, count, MIN(count, (uint32_t)MAPPING_SAMPLES)};
    struct mapping_choice best = {mapping_make(MAPPING_RAW, 0), {samples.count * COST_OF_RAW, 0, 0}};

#if TEAM_SIZE == 1
    uint64_t picked[MAPPING_SAMPLES]; /* One thread tries samples faster if they lie together. */
    for (uint32_t sample = 0; sample < samples.count; sample++)
        picked[sample] = values[sampled_row(count, MAPPING_SAMPLES, sample)];
    samples.values = picked;
#endif
    exponents_search(&best, MAPPING_DECIMAL, samples);
    rescalings_search(&best, samples);
    printed_search(&best, samples, values, use);

    bool whole = best.mapping.kind == MAPPING_DECIMAL && best.mapping.exponent == 0;
    if (!whole && samples_are_float32(samples)) {
        /* Only decimals are reduced as integers, so the others must save a bit a value. A power of two as a ratio's
         * denominator must do so against float32, which has no exceptions. */
        if (mapping_is_ratio(&best.mapping))
            best.trial.cost += samples.count;
        else
            best.trial.cost -= MIN(best.trial.cost, samples.count);
        exponents_search(&best, MAPPING_DECIMAL_FLOAT32, samples);
        struct mapping float32 = mapping_make(MAPPING_FLOAT32, 0);
        mapping_consider(&best, float32, mapping_try_any(float32, samples), 0);
    }
    return best.mapping;
}

#endif
