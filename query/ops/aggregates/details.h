/* The details of a state, which only some aggregates need: its spread, its direction, its first and last points, a
 * counter's deltas and its area. A state with details is a full state. For host and device. */
#ifndef QUERY_OPS_AGGREGATES_DETAILS_H
#define QUERY_OPS_AGGREGATES_DETAILS_H

#include "query/ops/aggregates/areas.h"
#include "query/ops/aggregates/directions.h"

/* The details that a query wants. With none, its states are plain ones. */
enum detail {
    DETAIL_SPREAD = 1,
    DETAIL_ENDS = 2,
    DETAIL_NAN_ENDS = 4, /* with DETAIL_ENDS: the first or last point may be a NaN */
    DETAIL_DELTAS = 8,   /* with DETAIL_ENDS: states are of one series, and must be merged in the order of time */
    DETAIL_RATES = 16,   /* the deltas are complete for each series; only in group states, on the host */
    DETAIL_LARGE = 32,   /* only the remainders of large integers, which every full state takes in */
    DETAIL_AREA = 64,    /* with DETAIL_DELTAS */
    DETAIL_DIRECTION = 128,
};

/* Values are measured from the state's least value, so that a large offset costs no digits, and are multiplied by
 * spread_scale. */
struct spread {
    double mean;
    double squares; /* of the deviations from the mean */
};

struct end {
    int64_t time;
    uint64_t bits;
    int32_t remainder;
    uint32_t present; /* 0 if there is no point */
};

/* The remainders of a state's least and greatest values. Those of its sum are added to the sum's error. */
struct extreme_remainders {
    int32_t min, max;
};

struct counter_deltas {
    double increase, error;
};

struct full_state {
    struct state base;
    struct extreme_remainders extremes;
    struct spread spread;
    struct direction direction;
    struct end first, last;
    struct counter_deltas deltas;
    double area;
};

/* Gives the details with which a query's states merge into groups, once each series has all of its deltas. */
CODEC_INLINE uint32_t details_of_groups(uint32_t details)
{
    return details & DETAIL_DELTAS ? details ^ DETAIL_DELTAS ^ DETAIL_RATES : details;
}

CODEC_INLINE struct full_state full_state_of(struct state base)
{
    struct full_state full = {base, {0, 0}, {0, 0}, {0, 0}, {0, 0, 0, 0}, {0, 0, 0, 0}, {0, 0}, 0};
    return full;
}

CODEC_INLINE double ordered_double(int64_t ordered)
{
    return bits_double(ordered_to_bits(ordered));
}

/* A power of two under which squares of the state's differences neither overflow nor underflow. */
CODEC_INLINE double spread_scale(const struct state *state)
{
    double reach = fmax(fabs(ordered_double(state->min)), fabs(ordered_double(state->max)));
    return reach >= 0x1p400 ? 0x1p-600 : reach < 0x1p-400 ? 0x1p600 : 1;
}

/* Restates a part's spread about the least value, and under the scale, of the whole. */
CODEC_INLINE struct spread spread_within(const struct full_state *part, const struct state *whole)
{
    double scale = spread_scale(whole), ratio = scale / spread_scale(&part->base);
    double shift = ordered_double(part->base.min) * scale - ordered_double(whole->min) * scale;
    struct spread spread = {part->spread.mean * ratio + shift, part->spread.squares * ratio * ratio};

    return spread;
}

/* The update of Chan, Golub and LeVeque. */
CODEC_INLINE struct spread spread_merge(const struct full_state *a, const struct full_state *b,
                                        const struct state *whole)
{
    if (a->base.count == 0 || b->base.count == 0)
        return a->base.count ? a->spread : b->spread;
    struct spread left = spread_within(a, whole), right = spread_within(b, whole);
    double distance = right.mean - left.mean, share = (double)b->base.count / (double)whole->count;

    left.mean += distance * share;
    left.squares += right.squares + distance * distance * share * (double)a->base.count;
    return left;
}

/* Ties go by value, so that the result depends neither on ids nor on which database holds a series. */
CODEC_INLINE bool end_before(const struct end *a, const struct end *b)
{
    if (a->time != b->time)
        return a->time < b->time;
    return a->bits != b->bits ? bits_to_ordered(a->bits) < bits_to_ordered(b->bits) : a->remainder < b->remainder;
}

/* A counter that restarts loses most of its value and is never negative. A smaller fall is a correction or jitter. */
#define RESTART_FALL_DIVISOR 8

/* For doubles without remainders that are less than EXACT_LIMIT apart. */
CODEC_INLINE bool counter_restarted(double from, double to)
{
    return (to >= 0) & (to < from) & ((from - to) * RESTART_FALL_DIVISOR >= from);
}

/* The deltas of consecutive points add up to the last value less the first, plus the value before each restart. This
 * adds the first two. */
CODEC_INLINE void deltas_add_ends(struct counter_deltas *deltas, double first, double last)
{
    double rise = last, error = 0;

    compensated_add(&rise, &error, -first);
    compensated_merge(&deltas->increase, &deltas->error, rise, error);
}

CODEC_INLINE void deltas_take(struct counter_deltas *deltas, const struct end *earlier, const struct end *later)
{
    double from = bits_double(earlier->bits), to = bits_double(later->bits);

    if (!(earlier->remainder | later->remainder) && fabs(to - from) < EXACT_LIMIT) {
        compensated_add(&deltas->increase, &deltas->error, counter_restarted(from, to) ? to : to - from);
        return;
    }
    /* This is the same, but keeps the remainders and what the subtraction rounds off. */
    double from_rest = (double)remainder_distance(earlier->remainder),
           rest = (double)remainder_distance(later->remainder);
    if (!(to >= 0 && to < from &&
          (isinf(from) ||
           (from - to) * RESTART_FALL_DIVISOR - from >= from_rest - (from_rest - rest) * RESTART_FALL_DIVISOR))) {
        rest -= from_rest;
        compensated_add(&to, &rest, -from);
    }
    compensated_merge(&deltas->increase, &deltas->error, to, rest);
}

CODEC_INLINE struct line line_between(const struct end *earlier, const struct end *later)
{
    struct line line = {earlier->time, later->time, bits_double(earlier->bits), bits_double(later->bits)};
    return line;
}

CODEC_INLINE void full_state_merge(struct full_state *into, const struct full_state *other, uint32_t details)
{
    struct state whole = into->base;

    state_merge(&whole, &other->base);
    if (details & DETAIL_SPREAD)
        into->spread = spread_merge(into, other, &whole);
    if (other->base.min != into->base.min ? other->base.min < into->base.min : other->extremes.min < into->extremes.min)
        into->extremes.min = other->extremes.min;
    if (other->base.max != into->base.max ? other->base.max > into->base.max : other->extremes.max > into->extremes.max)
        into->extremes.max = other->extremes.max;
    into->base = whole;
    if ((details & DETAIL_DELTAS) && into->last.present && other->first.present)
        deltas_take(&into->deltas, &into->last, &other->first);
    if (details & (DETAIL_DELTAS | DETAIL_RATES))
        compensated_merge(&into->deltas.increase, &into->deltas.error, other->deltas.increase, other->deltas.error);
    if (details & DETAIL_AREA) {
        bool joins = (details & DETAIL_DELTAS) && into->last.present && other->first.present;
        into->area += other->area + (joins ? line_area(line_between(&into->last, &other->first)) : 0);
    }
    if (details & DETAIL_DIRECTION)
        direction_add(&into->direction, other->direction);
    if (other->first.present && (!into->first.present || end_before(&other->first, &into->first)))
        into->first = other->first;
    if (other->last.present && (!into->last.present || end_before(&into->last, &other->last)))
        into->last = other->last;
}

CODEC_INLINE bool may_be_end(uint32_t details, uint64_t bits)
{
    return (details & DETAIL_NAN_ENDS) || !isnan(bits_double(bits));
}

CODEC_INLINE struct full_state full_state_of_point(uint32_t details, int64_t time, uint64_t bits, int32_t remainder)
{
    struct full_state full = full_state_of(state_of_point(MEASURE_VALUES, time, bits));
    struct end end = {time, bits, remainder, may_be_end(details, bits)};

    full.base.error += (double)remainder_distance(remainder);
    full.extremes.min = full.extremes.max = remainder;
    full.first = full.last = end;
    if ((details & DETAIL_DIRECTION) && full.base.count > 0)
        full.direction = direction_of(bits_double(bits));
    return full;
}

/* ---- The details of a slice -------------------------------------------------------------------------------------- */

/* The GPU keeps a vector's remainders in shared memory, which is scarce. */
#ifdef __CUDACC__
typedef int16_t remainder_type;
#else
typedef int64_t remainder_type;
#endif

/* A vector's decoded values. */
struct row_values {
    const uint64_t *bits;
    const uint16_t *indexes;          /* of each row's bits, or NULL */
    uint32_t swizzle;                 /* see row_place */
    const remainder_type *remainders; /* or NULL */
};

CODEC_INLINE uint64_t row_value(const struct row_values *values, uint32_t row)
{
    return values->bits[row_place(values->indexes ? values->indexes[row] : row, values->swizzle)];
}

/* Its time is the row's number. */
CODEC_INLINE struct end row_end(const struct row_values *values, uint32_t row)
{
    struct end end = {row, row_value(values, row), values->remainders ? (int32_t)values->remainders[row] : 0, 1};
    return end;
}

/* What some of a slice's rows contribute to its remainders. */
struct remainder_sums {
    int32_t distances;
    struct extreme_remainders extremes; /* of the rows that have the slice's least and greatest doubles */
};

/* Takes every `stride`th row from `row`, given the plain state of the whole slice. */
CODEC_INLINE struct remainder_sums remainder_sums_of(const struct row_values *values, struct slice slice, uint32_t row,
                                                     uint32_t stride, const struct state *base)
{
    struct remainder_sums sums = {0, {INT16_MAX, INT16_MIN}};

    for (; row < slice.end; row += stride) {
        struct end own = row_end(values, row);
        sums.distances += (int32_t)remainder_distance(own.remainder);
        if (bits_to_ordered(own.bits) == base->min)
            sums.extremes.min = MIN(sums.extremes.min, own.remainder);
        if (bits_to_ordered(own.bits) == base->max)
            sums.extremes.max = MAX(sums.extremes.max, own.remainder);
    }
    return sums;
}

CODEC_INLINE void full_state_add_remainders(struct full_state *full, const struct remainder_sums *sums)
{
    full->base.error += state_is_huge(&full->base) ? 0 : sums->distances;
    if (full->base.count > 0)
        full->extremes = sums->extremes;
}

/* What some of a slice's rows contribute to its details. The contributions of different rows are merged by adding
 * them. */
struct detail_sums {
    double offsets, squares;
    struct counter_deltas deltas;
};

/* Nearly every slice has no NaN and nothing large, which is quicker to see once than at each row. */
CODEC_INLINE bool deltas_are_plain(const struct row_values *values, const struct state *base)
{
    return !values->remainders && base->count == base->rows &&
           ordered_double(base->max) - ordered_double(base->min) < EXACT_LIMIT;
}

/* Takes every `stride`th row from `row`, given the plain state of the whole slice. */
CODEC_INLINE struct detail_sums detail_sums_of(const struct row_values *values, struct slice slice, uint32_t row,
                                               uint32_t stride, const struct state *base, uint32_t details)
{
    struct detail_sums sums = {0, 0, {0, 0}};
    double scale = spread_scale(base), pivot = ordered_double(base->min) * scale;

    for (uint32_t at = row; (details & DETAIL_SPREAD) && at < slice.end; at += stride) {
        double value = bits_double(row_value(values, at)), offset = value * scale - pivot;
        if (isnan(value))
            continue;
        sums.offsets += offset;
        sums.squares += offset * offset;
    }
    if (!(details & DETAIL_DELTAS))
        return sums;

    if (deltas_are_plain(values, base)) {
        if (row == slice.begin && row < slice.end) {
            deltas_add_ends(&sums.deltas, bits_double(row_value(values, row)),
                            bits_double(row_value(values, slice.end - 1)));
            row += stride;
        }
        for (; row < slice.end; row += stride) {
            double from = bits_double(row_value(values, row - 1));
            if (counter_restarted(from, bits_double(row_value(values, row))))
                compensated_add(&sums.deltas.increase, &sums.deltas.error, from);
        }
    }
    for (; row < slice.end; row += stride) {
        struct end own = row_end(values, row);
        for (uint32_t earlier = row; !isnan(bits_double(own.bits)) && earlier-- > slice.begin;) {
            struct end before = row_end(values, earlier);
            if (!isnan(bits_double(before.bits))) {
                deltas_take(&sums.deltas, &before, &own);
                break;
            }
        }
    }
    return sums;
}

/* In the state that this returns, `first` and `last` hold row numbers in place of times, until ends_set_times. */
CODEC_INLINE struct full_state full_state_of_slice(const struct row_values *values, struct slice slice,
                                                   struct state base, const struct detail_sums *sums, uint32_t details)
{
    struct full_state full = full_state_of(base);

    full.deltas = sums->deltas;
    if (base.count > 0) {
        full.spread.mean = sums->offsets / (double)base.count;
        full.spread.squares = sums->squares - sums->offsets * full.spread.mean;
    }
    if ((details & DETAIL_ENDS) && (details & DETAIL_NAN_ENDS ? base.rows : base.count) > 0) {
        uint32_t first = slice.begin, last = slice.end - 1;
        while (!may_be_end(details, row_value(values, first)))
            first++;
        while (!may_be_end(details, row_value(values, last)))
            last--;
        full.first = row_end(values, first);
        full.last = row_end(values, last);
    }
    return full;
}

/* These two give what every `stride`th row from `row` adds to a slice's direction and to its area. */
CODEC_INLINE struct direction slice_direction(const struct row_values *values, struct slice slice, uint32_t row,
                                              uint32_t stride)
{
    struct direction sum = {0, 0};

    for (; row < slice.end; row += stride) {
        double degrees = bits_double(row_value(values, row));
        if (!isnan(degrees))
            direction_add(&sum, direction_of(degrees));
    }
    return sum;
}

CODEC_INLINE double slice_area(const struct row_values *values, const struct row_times *times, struct slice slice,
                               uint32_t row, uint32_t stride)
{
    double area = 0;

    for (; row < slice.end; row += stride) {
        struct line line = {0, row_time(times, row), 0, bits_double(row_value(values, row))};
        for (uint32_t earlier = row; !isnan(line.to) && earlier-- > slice.begin;) {
            line.from = bits_double(row_value(values, earlier));
            if (!isnan(line.from)) {
                line.from_time = row_time(times, earlier);
                area += line_area(line);
                break;
            }
        }
    }
    return area;
}

CODEC_INLINE void ends_set_times(struct full_state *full, const struct row_times *times)
{
    full->first.time = row_time(times, (uint32_t)full->first.time);
    full->last.time = row_time(times, (uint32_t)full->last.time);
}

#endif
