/* Completes a series' state in a bucket from the points around it, and combines the states of a group's series, which
 * need not all be live at the same time. For host and device.
 *
 * A series is live from its first point to its last. A group's rate in a bucket is the mean rate of its series,
 * weighted by how long each is live there, times the mean number that are live at once. */
#ifndef QUERY_OPS_AGGREGATES_RATES_H
#define QUERY_OPS_AGGREGATES_RATES_H

#include "query/ops/aggregates/details.h"
#include "query/ops/buckets.h"

enum side { SIDE_BEFORE, SIDE_AFTER, SIDES };

/* A series' points just outside some times. */
struct neighbours {
    uint64_t series;
    struct end points[SIDES]; /* the nearest that are not NaN; all zeros where there is none */
};

/* The times within one bucket at which a group's series are live. Only series with a delta there count; without any, it
 * is all zeros. */
struct liveness {
    double nanoseconds; /* summed over the series */
    double mean_rate, total_rate;
    int64_t begin, end; /* the first and last times at which any is live */

    /* Collectors do not sample all series at once, so a series counts as live throughout if it comes within one
     * sampling interval of both `begin` and `end`. That holds for every series if `begin` is at least least_begin and
     * `end` is at most most_end. */
    int64_t least_begin, most_end;
};

/* A state with DETAIL_RATES. */
struct group_state {
    struct full_state full;
    uint64_t delta_count;
    double change, change_error; /* the series' last values less their first */
    struct liveness live;
};

CODEC_INLINE size_t state_bytes(uint32_t details)
{
    if (details & DETAIL_RATES)
        return sizeof(struct group_state);
    return details ? sizeof(struct full_state) : sizeof(struct state);
}

/* `interval` is the mean time between the series' points. The next point may come a tenth late, as Prometheus
 * allows. */
CODEC_INLINE struct liveness liveness_of_series(double rate, int64_t begin, int64_t end, uint64_t interval)
{
    uint64_t before = MIN(interval - 1, time_offset(INT64_MIN, begin)), room = time_offset(end, INT64_MAX);
    uint64_t after = interval < room ? interval + MIN(interval / 10, room - interval) : room;
    struct liveness live = {
        (double)time_offset(begin, end) + 1, rate, rate, begin, end, time_at_offset(begin, 0 - before),
        time_at_offset(end, after)};

    return live;
}

/* The part of some times that is in a bucket. */
CODEC_INLINE struct box bucket_times(struct buckets buckets, int64_t bucket, struct box times)
{
    if (bucket_of(buckets, times.first_time) != bucket || buckets.starts)
        times.first_time = MAX(times.first_time, bucket_start(buckets, bucket));
    if (bucket_of(buckets, times.last_time) != bucket)
        times.last_time = bucket_start(buckets, bucket + 1) - 1;
    return times;
}

/* In a cycle, a group is one series. Its buckets count by the time that their deltas span, and never as live at
 * once. */
CODEC_INLINE struct liveness liveness_in_cycle(double rate, uint64_t spanned)
{
    struct liveness live = {(double)spanned, rate, rate, INT64_MIN, INT64_MAX, INT64_MAX, INT64_MIN};
    return live;
}

/* The edge at which a bucket ends. A later one must follow it. */
CODEC_INLINE int64_t bucket_end(struct buckets buckets, int64_t bucket)
{
    return bucket_start(buckets, bucket + 1) - buckets.closed_right;
}

/* The area of a series' state beyond its first and last points. The line between two buckets' points is cut where the
 * earlier bucket ends, so the areas of all buckets add up to that of the selected times. */
CODEC_INLINE double area_beyond(const struct full_state *state, const struct end around[SIDES], struct buckets buckets,
                                int64_t bucket, struct box selected)
{
    const struct end *previous = &around[SIDE_BEFORE], *next = &around[SIDE_AFTER];
    double area = 0;

    if (previous->present) {
        int64_t begin = previous->time < selected.first_time ? selected.first_time
                                                             : bucket_end(buckets, bucket_of(buckets, previous->time));
        area += line_area_between(line_between(previous, &state->first), begin, state->first.time);
    }
    if (next->present) {
        int64_t end = next->time > selected.last_time ? selected.last_time + 1 : bucket_end(buckets, bucket);
        area += line_area_between(line_between(&state->last, next), state->last.time, end);
    }
    return area;
}

/* Makes a group state of one series' state in a bucket. `around` has its nearest points outside the bucket. */
CODEC_INLINE void group_state_complete(struct group_state *group, uint32_t details, const struct end around[SIDES],
                                       struct buckets buckets, int64_t bucket, struct box selected)
{
    const struct liveness none = {0, 0, 0, 0, 0, 0, 0};
    const struct end *previous = &around[SIDE_BEFORE];
    struct full_state *state = &group->full;

    group->delta_count = 0;
    group->change = group->change_error = 0;
    group->live = none;
    if (!state->first.present)
        return;
    group->change = bits_double(state->last.bits);
    group->change_error =
        (double)(remainder_distance(state->last.remainder) - remainder_distance(state->first.remainder));
    compensated_add(&group->change, &group->change_error, -bits_double(state->first.bits));
    if (details & DETAIL_AREA)
        state->area += area_beyond(state, around, buckets, bucket, selected);
    if (previous->present)
        deltas_take(&state->deltas, previous, &state->first);
    group->delta_count = state->base.count - !previous->present;
    if (group->delta_count == 0)
        return;

    uint64_t spanned = time_offset(previous->present ? previous->time : state->first.time, state->last.time);
    double rate = compensated_total(state->deltas.increase, state->deltas.error) / ((double)spanned / 1e9);
    struct box times = bucket_times(buckets, bucket, selected);

    group->live = buckets.folding.places
                      ? liveness_in_cycle(rate, spanned)
                      : liveness_of_series(rate, previous->present ? times.first_time : state->first.time,
                                           around[SIDE_AFTER].present ? times.last_time : state->last.time,
                                           spanned / group->delta_count);
}

CODEC_INLINE void liveness_merge(struct liveness *into, const struct liveness *other)
{
    double total = into->nanoseconds + other->nanoseconds;

    if (into->nanoseconds == 0 || other->nanoseconds == 0) {
        *into = into->nanoseconds == 0 ? *other : *into;
        return;
    }
    if (into->mean_rate != other->mean_rate)
        into->mean_rate =
            into->mean_rate * (into->nanoseconds / total) + other->mean_rate * (other->nanoseconds / total);
    into->total_rate += other->total_rate;
    into->nanoseconds = total;
    into->begin = MIN(into->begin, other->begin);
    into->end = MAX(into->end, other->end);
    into->least_begin = MAX(into->least_begin, other->least_begin);
    into->most_end = MIN(into->most_end, other->most_end);
}

CODEC_INLINE void group_state_merge(struct group_state *into, const struct group_state *other, uint32_t details)
{
    full_state_merge(&into->full, &other->full, details);
    into->delta_count += other->delta_count;
    compensated_merge(&into->change, &into->change_error, other->change, other->change_error);
    liveness_merge(&into->live, &other->live);
}

/* Time in which no series is live does not lower the rate, so the mean number of series is at least one. */
CODEC_INLINE double group_rate(const struct group_state *group)
{
    const struct liveness *live = &group->live;

    if (live->least_begin <= live->begin && live->end <= live->most_end)
        return live->total_rate;
    return live->mean_rate * fmax(1.0, live->nanoseconds / ((double)time_offset(live->begin, live->end) + 1));
}

#endif
