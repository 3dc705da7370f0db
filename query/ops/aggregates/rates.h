/* Combines the rates of a group's series, which need not all be live at the same time. For host and device.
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
    double mean_rate;
    int64_t begin, end; /* the first and last times at which any is live */

    /* Collectors do not sample all series at once, so a series counts as live throughout if it comes within one
     * sampling interval of both `begin` and `end`. That holds for every series if `begin` is at least least_begin and
     * `end` is at most most_end. */
    int64_t least_begin, most_end;
};

/* A state with DETAIL_RATES. */
struct group_state {
    struct full_state full;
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
    struct liveness live = {(double)time_offset(begin, end) + 1, rate, begin, end, time_at_offset(begin, 0 - before),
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

/* Gives one series' state in a bucket the delta from its previous sample, its rate and its liveness, which starts as
 * all zeros. `goes_on` tells whether the series has a point after the bucket's selected `times`. */
CODEC_INLINE void group_state_complete(struct group_state *group, const struct end *previous, bool goes_on,
                                       struct box times)
{
    struct full_state *state = &group->full;

    if (state->first.present && previous->present)
        deltas_take(&state->deltas, previous, &state->first);
    if (state->deltas.count == 0)
        return;
    uint64_t spanned = time_offset(previous->present ? previous->time : state->first.time, state->last.time);
    double seconds = (double)spanned / 1e9;

    state->deltas.rate = deltas_increase(&state->deltas) / seconds;
    group->live = liveness_of_series(state->deltas.rate, previous->present ? times.first_time : state->first.time,
                                     goes_on ? times.last_time : state->last.time, spanned / state->deltas.count);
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
    into->nanoseconds = total;
    into->begin = MIN(into->begin, other->begin);
    into->end = MAX(into->end, other->end);
    into->least_begin = MAX(into->least_begin, other->least_begin);
    into->most_end = MIN(into->most_end, other->most_end);
}

CODEC_INLINE void group_state_merge(struct group_state *into, const struct group_state *other, uint32_t details)
{
    full_state_merge(&into->full, &other->full, details);
    liveness_merge(&into->live, &other->live);
}

/* Time in which no series is live does not lower the rate, so the mean number of series is at least one. */
CODEC_INLINE double group_rate(const struct group_state *group)
{
    const struct liveness *live = &group->live;

    if (live->least_begin <= live->begin && live->end <= live->most_end)
        return group->full.deltas.rate;
    return live->mean_rate * fmax(1.0, live->nanoseconds / ((double)time_offset(live->begin, live->end) + 1));
}

#endif
