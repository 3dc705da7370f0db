/* histogram_quantile and histogram_fraction. An item is one histogram at one step. Its members are its classic buckets
 * by rising upper bound, and then its native ones by rising lower bound. For host and device. */
#ifndef QUERY_PROMQL_OPS_BUCKETS_H
#define QUERY_PROMQL_OPS_BUCKETS_H

#include "query/promql/ops/operation.h"

/* Cumulative counts that differ by less than this part of their sum differ only by rounding. */
#define COUNT_TOLERANCE 1e-12

/* Goes through the buckets that have a value. Those with equal bounds count as one. */
struct bucket_cursor {
    uint32_t member, end, step;
    uint32_t seen;
    double upper, count;
    double lower, below; /* those of the bucket before, or 0 */
    bool is_native;
};

CODEC_INLINE double bucket_value(const struct operation *operation, const struct bucket_cursor *cursor)
{
    return operation->a.values[cell_at(operation, operation->members[cursor->member], cursor->step)];
}

CODEC_INLINE bool bucket_is_native(const struct operation *operation, uint32_t member)
{
    return !isnan(operation->bounds[member].lower);
}

CODEC_INLINE bool classic_next(const struct operation *operation, struct bucket_cursor *cursor, double *upper,
                               double *count)
{
    bool found = false;

    for (; cursor->member < cursor->end && !(found && operation->bounds[cursor->member].upper != *upper);
         cursor->member++) {
        double value = bucket_value(operation, cursor);
        *upper = operation->bounds[cursor->member].upper;
        *count += is_absent(value) ? 0 : value;
        found |= !is_absent(value);
    }
    return found;
}

/* Gives the classic bucket that comes next, as remote read does. A gap before a native bucket is an empty one, buckets
 * of several schemas that overlap are joined, and the last ends at +Inf. */
CODEC_INLINE bool native_next(const struct operation *operation, struct bucket_cursor *cursor, double *upper,
                              double *count)
{
    bool found = false, has_zero = false;

    *count = cursor->count;
    for (; cursor->member < cursor->end; cursor->member++) {
        const struct bucket_bounds bounds = operation->bounds[cursor->member];
        const double value = bucket_value(operation, cursor);
        has_zero |= value == 0;
        if (is_absent(value) || value == 0)
            continue;
        if (found && bounds.lower >= *upper && bounds.upper > *upper)
            break;
        if (!found && bounds.lower > (cursor->seen > 0 ? cursor->upper : -INFINITY)) {
            *upper = bounds.lower;
            return true;
        }
        *upper = found && *upper > bounds.upper ? *upper : bounds.upper;
        *count += value;
        found = true;
    }
    if (!found)
        *upper = INFINITY;
    return found || (cursor->seen > 0 ? cursor->upper != INFINITY : has_zero);
}

CODEC_INLINE bool bucket_next(const struct operation *operation, struct bucket_cursor *cursor)
{
    double upper = 0, count = 0;

    if (!(cursor->is_native ? native_next(operation, cursor, &upper, &count)
                            : classic_next(operation, cursor, &upper, &count)))
        return false;
    cursor->lower = cursor->upper;
    cursor->below = cursor->count;
    cursor->upper = upper;
    /* A quantile takes counts that fall, or hardly rise, as level. */
    if (cursor->seen++ == 0 || operation->function == FUNCTION_HISTOGRAM_FRACTION ||
        !(count < cursor->below || count - cursor->below < COUNT_TOLERANCE * (fabs(count) + fabs(cursor->below))))
        cursor->count = count;
    return true;
}

CODEC_INLINE double buckets_quantile(const struct operation *operation, struct bucket_cursor cursor,
                                     const struct bucket_cursor *last, double share)
{
    if (!(share >= 0 && share <= 1))
        return isnan(share) ? NAN : share < 0 ? -INFINITY : INFINITY;
    if (last->upper != INFINITY || last->seen < 2 || last->count == 0)
        return NAN;
    const double rank = share * last->count;

    while (bucket_next(operation, &cursor) && (!(cursor.count >= rank) || (cursor.is_native && cursor.count == 0)))
        continue;
    if (cursor.seen == last->seen)
        return cursor.lower;
    if (cursor.seen == 1 && cursor.upper <= 0)
        return cursor.upper;
    return cursor.lower + (cursor.upper - cursor.lower) * ((rank - cursor.below) / (cursor.count - cursor.below));
}

/* How many observations lie below a value. The first bucket starts at 0, or at -Inf if it ends no higher than 0. */
CODEC_INLINE double buckets_rank(const struct operation *operation, struct bucket_cursor cursor, double total,
                                 double value)
{
    while (bucket_next(operation, &cursor)) {
        double lower = cursor.seen == 1 && cursor.upper <= 0 ? -INFINITY : cursor.lower;
        if (lower < value && cursor.upper <= value)
            continue;
        double rank = lower >= value ? cursor.below
                      : lower == -INFINITY
                          ? cursor.count
                          : cursor.below + (cursor.count - cursor.below) * (value - lower) / (cursor.upper - lower);
        return rank > total ? total : rank;
    }
    return total;
}

/* A histogram that was sent both ways would count twice, so its native buckets serve only where no classic one has a
 * value. */
CODEC_INLINE struct bucket_cursor buckets_begin(const struct operation *operation, uint32_t group, uint32_t step)
{
    const uint32_t start = operation->starts[group], end = operation->starts[group + 1];
    struct bucket_cursor cursor = {start, end, step, 0, 0, 0, 0, 0, bucket_is_native(operation, end - 1)};
    bool has_classic = false;

    for (; cursor.is_native && !bucket_is_native(operation, cursor.member); cursor.member++)
        has_classic |= !is_absent(bucket_value(operation, &cursor));
    if (has_classic) {
        cursor.end = cursor.member;
        cursor.member = start;
        cursor.is_native = false;
    }
    return cursor;
}

CODEC_INLINE void buckets_item(const struct operation *operation, uint32_t group, uint32_t step)
{
    const struct bucket_cursor first = buckets_begin(operation, group, step);
    const double b = operation->b.values[step], c = operand_at(operation, &operation->c, 0, step);
    double *out = &operation->out[cell_at(operation, group, step)];
    struct bucket_cursor last = first;

    while (bucket_next(operation, &last))
        continue;
    if (last.seen == 0)
        *out = absent();
    else if (operation->function == FUNCTION_HISTOGRAM_QUANTILE)
        *out = buckets_quantile(operation, first, &last, b);
    else if (last.upper != INFINITY || last.count == 0 || isnan(b) || isnan(c))
        *out = NAN;
    else
        *out = b >= c
                   ? 0
                   : (buckets_rank(operation, first, last.count, c) - buckets_rank(operation, first, last.count, b)) /
                         last.count;
}

#endif
