/* One pass gives a full state for each series and bucket, with the counter deltas inside that bucket. The host then
 * adds the delta from the previous sample into each bucket, divides by time, and merges the series into groups. Where
 * one pass on the GPU takes the whole partition, the GPU does that too. */
#include "query/requests/deltas.h"

#include "query/cpu/cell_states.h"
#include "query/requests/neighbours.h"
#include "query/scan/partitions.h"
#include "query/scan/pass.h"

/* How far to look for neighbouring samples at first, in mean sampling intervals. Most series have a point this near to
 * the times of a pass, even if they missed a sample. */
#define NEIGHBOUR_REACH 3

typedef LIST(struct neighbours) neighbour_list;

struct series_walk {
    const struct scan_range *partition;
    struct box selected;
    bool looks_ahead;
    struct scan_spec spec; /* of the passes */
    struct cell_grid grid;
    struct cell_states groups;
    neighbour_list neighbours; /* of the current pass's series */
    const struct scan_spec *groups_spec;
    struct result *result;

    /* The current series and bucket, which the next pass may continue. */
    bool open;
    uint64_t series;
    int64_t bucket;
    struct group_state state;
    struct end around[SIDES]; /* the series' last point before the bucket, and its first after the state's */
};

static tsdb_status bucket_close(struct series_walk *walk)
{
    struct full_state *state = &walk->state.full;
    uint64_t group_id = 0;

    group_state_complete(&walk->state, walk->spec.details, walk->around, walk->grid.buckets, walk->bucket,
                         walk->selected);
    if (state->first.present)
        walk->around[SIDE_BEFORE] = state->last;
    filter_group(&walk->partition->filter, walk->series, &group_id);
    return cell_states_add(&walk->groups, point_cell(&walk->grid, walk->series, group_id, walk->bucket), &state->base);
}

/* Takes the states of one series, which are the result's from `first` up to `end`. */
static tsdb_status series_take(struct series_walk *walk, const struct neighbours *neighbours,
                               const struct result *result, size_t first, size_t end)
{
    const struct full_state *states = result_states(result);
    tsdb_status status = TSDB_OK;

    for (size_t i = first, next = first; status == TSDB_OK && i < end; i++) {
        int64_t bucket = cell_bucket(&result->grid, result->keys[i]);
        bool same_series = walk->open && neighbours->series == walk->series;

        if (same_series && bucket == walk->bucket) {
            full_state_merge(&walk->state.full, &states[i], walk->spec.details);
        } else {
            status = walk->open ? bucket_close(walk) : TSDB_OK;
            if (!same_series)
                walk->around[SIDE_BEFORE] = neighbours->points[SIDE_BEFORE];
            walk->open = true;
            walk->series = neighbours->series;
            walk->bucket = bucket;
            walk->state.full = states[i];
        }
        while (next < end && (next <= i || !states[next].first.present))
            next++;
        walk->around[SIDE_AFTER] = next < end ? states[next].first : neighbours->points[SIDE_AFTER];
    }
    return status;
}

/* Lists the series of a result, which stands for so many rows, and finds their neighbours. */
static tsdb_status neighbours_gather(struct series_walk *walk, const struct scan_range *part,
                                     const struct result *result, uint64_t rows)
{
    neighbour_list *list = &walk->neighbours;
    size_t series = 0;

    /* The list can take megabytes, and growing it step by step would cost more than filling it. */
    for (size_t i = 0; i < result->count; i++)
        series +=
            i == 0 || cell_group(&result->grid, result->keys[i]) != cell_group(&result->grid, result->keys[i - 1]);
    list->count = 0;
    tsdb_status status = LIST_RESERVE(list, series);

    for (size_t i = 0; status == TSDB_OK && i < result->count; i++) {
        uint64_t own = cell_group(&result->grid, result->keys[i]);
        if (list->count == 0 || list->items[list->count - 1].series != own)
            list->items[list->count++] = (struct neighbours){.series = own};
    }

    uint64_t interval =
        time_offset(part->filter.box.first_time, part->filter.box.last_time) / MAX(rows, 1U) * list->count;
    uint64_t reach = MIN(interval, UINT64_MAX / NEIGHBOUR_REACH) * NEIGHBOUR_REACH;
    if (status == TSDB_OK)
        status = neighbours_find(part, SIDE_BEFORE, reach, list->items, list->count);
    if (status == TSDB_OK && walk->looks_ahead)
        status = neighbours_find(part, SIDE_AFTER, reach, list->items, list->count);
    return status;
}

static tsdb_status states_take(struct series_walk *walk, const struct scan_range *part, const struct result *result)
{
    uint64_t rows = 0;
    tsdb_status status = cell_states_reserve(&walk->groups, walk->grid.bits > 0 ? result->count + 1 : 1);

    for (size_t i = 0; i < result->count; i++)
        rows += result_states(result)[i].base.rows;
    if (status == TSDB_OK)
        status = neighbours_gather(walk, part, result, rows);
    for (size_t i = 0, first = 0, end = 0; status == TSDB_OK && i < walk->neighbours.count; i++, first = end) {
        while (end < result->count && cell_group(&result->grid, result->keys[end]) == walk->neighbours.items[i].series)
            end++;
        status = series_take(walk, &walk->neighbours.items[i], result, first, end);
    }
    return status;
}

/* Finds the neighbours ahead of the pass, from a count of each series' rows, which decodes no values. */
static tsdb_status neighbours_prepare(struct series_walk *walk, const struct scan_range *part)
{
    const struct scan_spec counting = {
        .sink = SINK_STATES, .measure = MEASURE_TIMES, .outputs = {OUTPUT_ROWS}, .output_count = 1};
    struct scan_range range = scan_range_borrow(part);
    struct result counts = {0};
    uint64_t rows = 0;

    range.progress_share.length = 0;
    tsdb_status status = pass_run(&range, &counting, &counts);
    for (size_t i = 0; status == TSDB_OK && i < counts.count; i++)
        rows += result_column(&counts, 0)[i];
    if (status == TSDB_OK)
        status = neighbours_gather(walk, part, &counts, rows);
    result_free(&counts);
    return status;
}

static tsdb_status part_run(struct series_walk *walk, const struct scan_range *part, bool is_whole)
{
    struct series_grouping grouping = {walk->groups_spec, walk->grid, walk->partition->filter, walk->selected, NULL, 0};
    struct scan_spec spec = walk->spec;
    struct result result = {0};
    tsdb_status status = TSDB_OK;

    if (is_whole && pass_expects_gpu(part, &spec)) {
        if (neighbours_may_exist(part, SIDE_BEFORE) || (walk->looks_ahead && neighbours_may_exist(part, SIDE_AFTER)))
            status = neighbours_prepare(walk, part);
        grouping.neighbours = walk->neighbours.items;
        grouping.neighbour_count = (uint32_t)walk->neighbours.count;
        spec.grouping = &grouping;
    }
    if (status == TSDB_OK)
        status = pass_run(part, &spec, &result);
    if (status == TSDB_OK && result.is_grouped) {
        *walk->result = result;
        return TSDB_OK;
    }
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
        .groups_spec = spec,
        .result = result,
    };
    struct scan_partitions parts;

    result_free(result);
    range.by_series = true;
    tsdb_status status = scan_partitions_cut(&range, budget, &parts);
    while (status == TSDB_OK && !scan_partitions_done(&parts)) {
        struct scan_range part;
        status = scan_partitions_next(&parts, &part);
        if (status == TSDB_OK)
            status = part_run(&walk, &part, parts.boxes.count == 1);
        scan_range_free(&part);
    }
    if (status == TSDB_OK && walk.open)
        status = bucket_close(&walk);
    if (status == TSDB_OK && !result->is_grouped)
        status = cell_states_output(&walk.groups, spec, result);
    result->grid = walk.grid;
    scan_partitions_free(&parts);
    cell_states_free(&walk.groups);
    free(walk.neighbours.items);
    return status;
}
