/* One pass gives a full state for each series and bucket, with the counter deltas inside that bucket. The host then
 * adds the delta from the previous sample into each bucket, divides by time, and merges the series into groups. */
#include "query/requests/deltas.h"

#include "query/cpu/cell_states.h"
#include "query/requests/neighbours.h"
#include "query/scan/partitions.h"
#include "query/scan/pass.h"

#define NANOSECONDS 1e9
/* How far to look for neighbouring samples at first, in mean sampling intervals. Most series have a point this near to
 * the times of a pass, even if they missed a sample. */
#define NEIGHBOUR_REACH 3

struct series_walk {
    const struct scan_range *partition;
    struct box selected;
    bool looks_ahead;
    struct scan_spec spec; /* of the passes */
    struct cell_grid grid;
    struct cell_states groups;

    /* The current series and bucket, which the next pass may continue. */
    bool open;
    uint64_t series;
    int64_t bucket;
    struct group_state state;
    struct end previous; /* the previous sample: the series' last before the bucket */
    int64_t live_until;  /* the series has a point at this time, which is its last or else lies after the pass */
};

/* The part of the selected times that is in the current bucket. */
static struct box bucket_times(const struct series_walk *walk)
{
    struct buckets buckets = walk->grid.buckets;
    struct box times = walk->selected;

    if (bucket_of(buckets, times.first_time) != walk->bucket || buckets.starts)
        times.first_time = MAX(times.first_time, bucket_start(buckets, walk->bucket));
    if (bucket_of(buckets, times.last_time) != walk->bucket)
        times.last_time = bucket_start(buckets, walk->bucket + 1) - 1;
    return times;
}

static tsdb_status bucket_close(struct series_walk *walk)
{
    struct full_state *state = &walk->state.full;
    const struct end *previous = &walk->previous;
    uint64_t group_id = 0;

    walk->state.live = (struct liveness){0};
    if (state->first.present && previous->present)
        deltas_take(&state->deltas, previous, &state->first);
    if (state->deltas.count > 0) {
        uint64_t spanned = time_offset(previous->present ? previous->time : state->first.time, state->last.time);
        struct box times = bucket_times(walk);

        state->deltas.rate = deltas_increase(&state->deltas) / ((double)spanned / NANOSECONDS);
        walk->state.live = liveness_of_series(
            state->deltas.rate, previous->present ? times.first_time : state->first.time,
            walk->live_until > state->last.time ? times.last_time : state->last.time, spanned / state->deltas.count);
    }
    if (state->first.present)
        walk->previous = state->last;
    filter_group(&walk->partition->filter, walk->series, &group_id);
    return cell_states_add(&walk->groups, cell_of(&walk->grid, group_id, walk->bucket), &state->base);
}

/* Takes the states of one series, which are the result's from `first` up to `end`. */
static tsdb_status series_take(struct series_walk *walk, const struct neighbours *neighbours,
                               const struct result *result, size_t first, size_t end)
{
    const struct full_state *states = result_states(result);
    const struct end *latest = &neighbours->points[SIDE_AFTER];
    tsdb_status status = TSDB_OK;

    for (size_t i = end; !latest->present && i > first; i--)
        latest = &states[i - 1].last;
    for (size_t i = first; status == TSDB_OK && i < end; i++) {
        int64_t bucket = cell_bucket(&result->grid, result->keys[i]);
        bool same_series = walk->open && neighbours->series == walk->series;

        if (same_series && bucket == walk->bucket) {
            full_state_merge(&walk->state.full, &states[i], walk->spec.details);
        } else {
            status = walk->open ? bucket_close(walk) : TSDB_OK;
            walk->previous = same_series ? walk->previous : neighbours->points[SIDE_BEFORE];
            walk->open = true;
            walk->series = neighbours->series;
            walk->bucket = bucket;
            walk->state.full = states[i];
        }
        walk->live_until = latest->present ? latest->time : INT64_MIN;
    }
    return status;
}

static tsdb_status states_take(struct series_walk *walk, const struct scan_range *part, const struct result *result)
{
    LIST(struct neighbours) list = {0};
    uint64_t rows = 0;
    size_t series = 0;

    /* These lists can take megabytes, and growing them step by step would cost more than filling them. */
    for (size_t i = 0; i < result->count; i++)
        series +=
            i == 0 || cell_group(&result->grid, result->keys[i]) != cell_group(&result->grid, result->keys[i - 1]);
    tsdb_status status = LIST_RESERVE(&list, series);
    if (status == TSDB_OK)
        status = cell_states_reserve(&walk->groups, walk->grid.bits > 0 ? result->count + 1 : 1);

    for (size_t i = 0; status == TSDB_OK && i < result->count; i++) {
        uint64_t own = cell_group(&result->grid, result->keys[i]);
        rows += result_states(result)[i].base.rows;
        if (list.count == 0 || list.items[list.count - 1].series != own)
            list.items[list.count++] = (struct neighbours){.series = own};
    }

    uint64_t interval =
        time_offset(part->filter.box.first_time, part->filter.box.last_time) / MAX(rows, 1U) * list.count;
    uint64_t reach = MIN(interval, UINT64_MAX / NEIGHBOUR_REACH) * NEIGHBOUR_REACH;
    if (status == TSDB_OK)
        status = neighbours_find(part, SIDE_BEFORE, reach, list.items, list.count);
    if (status == TSDB_OK && walk->looks_ahead)
        status = neighbours_find(part, SIDE_AFTER, reach, list.items, list.count);
    for (size_t i = 0, first = 0, end = 0; status == TSDB_OK && i < list.count; i++, first = end) {
        while (end < result->count && cell_group(&result->grid, result->keys[end]) == list.items[i].series)
            end++;
        status = series_take(walk, &list.items[i], result, first, end);
    }
    free(list.items);
    return status;
}

static tsdb_status part_run(void *context, const struct scan_range *part)
{
    struct series_walk *walk = context;
    struct result result = {0};
    tsdb_status status = pass_run(part, &walk->spec, &result);

    if (status == TSDB_OK)
        status = states_take(walk, part, &result);
    result_free(&result);
    return status == TSDB_OK ? cell_states_bound(&walk->groups) : status;
}

tsdb_status deltas_run(const struct scan_range *partition, const struct scan_spec *spec, struct box selected,
                       bool looks_ahead, struct result *result)
{
    const tsdb_db *db = partition->plan->db;
    const struct budget budget = {COST_PIECES, cell_budget(db, spec->details), spec->grid.buckets};
    struct scan_range range = scan_range_borrow(partition);
    struct series_walk walk = {
        .partition = partition,
        .selected = selected,
        .looks_ahead = looks_ahead,
        .spec = {.sink = SINK_STATES, .grid = spec->grid, .details = spec->details},
        .grid = scan_range_grid(partition, spec->grid.buckets),
        .groups = cell_states_new(details_of_groups(spec->details), budget.amount, db->core.options.threads),
    };

    range.by_series = true;
    tsdb_status status = scan_partitions_visit(&range, budget, part_run, &walk);
    if (status == TSDB_OK && walk.open)
        status = bucket_close(&walk);
    if (status == TSDB_OK)
        status = cell_states_output(&walk.groups, spec, result);
    result->grid = walk.grid;
    cell_states_free(&walk.groups);
    return status;
}
