/* Encodes doubles as points of a lattice, and the residuals that take each point's integer to the value's. */
#ifndef CODEC_ENCODE_LATTICE_ENCODE_H
#define CODEC_ENCODE_LATTICE_ENCODE_H

#include "codec_gpu/encode/lattice_search.h"
#include "codec_gpu/encode/numbers_encode.h"

/* The most bits that a lattice may take to be worth its slower scan, or 0 if none is worth looking for. */
TEAM_INLINE uint32_t lattice_budget(uint32_t count, uint32_t distinct, const struct mapping *mapping,
                                    const struct numbers_outcome *direct)
{
    enum {
        LEAST_ROWS = 128,        /* to win back the longer header */
        MOST_REPEATS = 8,        /* beyond which a dictionary is as small, and faster */
        LEAST_ROW_BITS = 12,     /* below which there is too little to save */
        LEAST_DECIMAL_BITS = 16, /* the same for narrow decimals, unless they repeat more than chance would have it */
    };
    bool narrow = mapping_is_decimal(mapping) && direct->repair_bits == 0 && direct->span < NARROW_SPAN;
    bool repeats = distinct < count - count / 8 && direct->span > 4 * (uint64_t)count;
    uint32_t budget = direct->end - direct->end / (narrow ? 4 : 5);
    uint32_t least = count * (narrow && !repeats ? LEAST_DECIMAL_BITS : LEAST_ROW_BITS);

    return count >= LEAST_ROWS && distinct * MOST_REPEATS >= count && budget >= least ? budget : 0;
}

/* The distance from a magnitude to the next value that a mapping has. */
TEAM_FUNCTION double mapping_unit(struct mapping mapping, double magnitude)
{
    /* The floor keeps a fit's arithmetic finite. */
    if (mapping_is_binary(&mapping))
        return bits_double(double_bits(MAX(magnitude, 1 / LATTICE_LIMIT)) >> 52 << 52) *
               (mapping.kind == MAPPING_RAW ? 0x1p-52 : 0x1p-23);
    if (mapping.kind != MAPPING_FLOATING)
        return mapping.reciprocal;
    return mapping.reciprocal * power_of_ten(digits_beyond(magnitude * mapping.scale, 10.0 * mapping.detail));
}

/* Numbers a lattice's points. A value that is beyond them all, such as a sentinel or a NaN, takes the spare point. */
struct numbering {
    struct lattice lattice;
    double density; /* 1 / step */
    int64_t spare;
};

TEAM_INLINE double steps_to(const struct numbering *numbering, uint64_t bits)
{
    return (bits_double(bits) - numbering->lattice.offset) * numbering->density;
}

TEAM_INLINE int64_t point_of(const struct numbering *numbering, uint64_t bits)
{
    double point = nearest_whole(steps_to(numbering, bits)) - numbering->lattice.origin;
    int64_t within = -(int64_t)((point >= 0) & (point < LATTICE_POINTS));

    return (nearest_integer(point) & within) | (numbering->spare & ~within);
}

/* Starts the points at the lowest row or, if the rows span too many, centres them on a value that fitted. */
TEAM_INLINE struct numbering numbering_choose(const struct workspace *space, uint32_t count,
                                              const struct lattice_fit *fit)
{
    struct numbering numbering = {{fit->step, fit->offset, 0}, 1 / fit->step, 0};
    int64_t centre = nearest_integer(steps_to(&numbering, double_bits(fit->least))), least = centre, most = centre;

    TEAM_FOR (row, count) {
        double steps = steps_to(&numbering, space->rows[TEAM_AT(row)]);
        int64_t near = -(int64_t)(fabs(steps) < FIT_MAX_STEPS);
        int64_t nearest = (nearest_integer(steps) & near) | (centre & ~near);
        least = MIN(least, nearest);
        most = MAX(most, nearest);
    }
    least = team_min(least);
    numbering.lattice.origin = (int32_t)(team_max(most) - least < LATTICE_POINTS ? least : centre - LATTICE_POINTS / 2);
    numbering.spare = centre - numbering.lattice.origin;
    return numbering;
}

/* Takes their points' integers from the rows' own. An exception keeps its point's. */
TEAM_INLINE void residuals_take(struct workspace *space, const uint64_t *values, uint32_t count,
                                struct numbering numbering, struct mapping mapping)
{
    TEAM_FOR (row, count) {
        uint64_t integer = space->rows[TEAM_AT(row)];
        uint64_t kept = 0 - (uint64_t)(mapping.kind == MAPPING_RAW || integer != NO_INTEGER);
        int64_t nearest = lattice_integer(&numbering.lattice, &mapping, point_of(&numbering, values[row]));
        space->rows[TEAM_AT(row)] = (integer - (uint64_t)nearest) & kept;
    }
}

/* The workspace's rows hold the values. */
TEAM_INLINE struct numbers_outcome lattice_write(struct bit_writer writer, struct workspace *space,
                                                 const uint64_t *values, uint32_t count, struct numbering numbering,
                                                 struct mapping mapping)
{
    uint32_t repairs = values_map(space, count, mapping, false);

    TEAM_FOR (row, count)
        space->rows[TEAM_AT(row)] = (uint64_t)point_of(&numbering, values[row]);
    numbers_begin(&writer, LATTICE_CODE, repairs);
    writer_number(&writer, double_bits(numbering.lattice.step), 64);
    writer_number(&writer, double_bits(numbering.lattice.offset), 64);
    writer_field(&writer, (uint32_t)numbering.lattice.origin, 32);
    writer_field(&writer, mapping_code(mapping.kind, mapping.exponent), MAPPING_CODE_BITS);
    writer.at = mapping_write(writer, mapping);
    struct stream_outcome points = stream_write(writer, space, count);

    rows_load(space, values, count);
    values_map(space, count, mapping, false);
    struct mapping copy = mapping;
    TEAM_MAPPING_SWITCH(copy, residuals_take(space, values, count, numbering, copy))
    writer.at = points.end;
    writer.at = stream_write(writer, space, count).end;
    writer.at = numbers_end(writer, space, values, count, mapping, repairs);

    struct numbers_outcome outcome = {writer.at, writer.at - points.end, points.span};
    return outcome;
}

/* Writes the values on a lattice, if there is one that promises to fit the writer. `mapping` is the best without. */
TEAM_FUNCTION struct numbers_outcome lattice_try(struct bit_writer writer, struct workspace *space,
                                                 const uint64_t *values, uint32_t count, struct mapping mapping)
{
    enum { FAR_ROW_BITS = 18, CODE_OVERHEAD_EIGHTHS = 16 };
    const struct numbers_outcome none = {UINT32_MAX, 0, 0};
    struct step_search *search = &space->search;

    rows_load(space, values, count);
    double largest = differences_sample(space, count), unit = mapping_unit(mapping, largest);
    double median = search->sorted[LATTICE_SAMPLES / 2];
    if (largest > LATTICE_LIMIT)
        return none;
    steps_propose(search, unit, writer.limit >= count * FAR_ROW_BITS);
    struct lattice_fit fit = {step_choose(search, unit), 0, 0, 1, 0};
    if (fit.step == 0)
        return none;
    fit.noise = step_noise(search, fit.step);
    int64_t eighths = double_log2_eighths((1 + 2 * median / fit.step) * (1 + 2 * fit.noise / unit));
    if ((eighths + CODE_OVERHEAD_EIGHTHS) * count / 8 > writer.limit)
        return none;

    mapping = mapping_choose(space->rows, count, USE_SMALLEST);
    unit = mapping_unit(mapping, largest);
    fit = lattice_refit(space, count, lattice_refit(space, count, fit, unit, FIT_DIFFERENCES), unit, FIT_DIFFERENCES);
    fit.offset = fit.least;
    if (fit.noise <= 2 * unit) {
        /* Where small values have finer steps, the line must pass through the smallest. */
        bool even = mapping.kind != MAPPING_FLOATING && !mapping_is_binary(&mapping);
        if (!even)
            lattice_zero(&fit, unit);
        fit = lattice_refit(space, count, fit, unit, even ? FIT_LINE : FIT_STEP);
    } else if (mapping.kind == MAPPING_FLOATING) {
        mapping = mapping_choose(space->rows, count, USE_EVEN);
    }
    /* A fit to rows that are on no lattice can end anywhere. */
    if (!(fit.step >= unit / 2 && fit.step <= LATTICE_LIMIT && fabs(fit.offset) <= LATTICE_LIMIT &&
          fabs(fit.least - fit.offset) < FIT_MAX_STEPS * fit.step))
        return none;
    return lattice_write(writer, space, values, count, numbering_choose(space, count, &fit), mapping);
}

#endif
