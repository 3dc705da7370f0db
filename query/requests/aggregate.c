/* Runs aggregates. The query is cut into partitions of cells, and each partition makes one of the cursor's results. */
#include "query/requests/aggregate.h"

#include "engine/core/arguments.h"
#include "query/requests/cursor.h"
#include "query/requests/deltas.h"
#include "query/requests/grouping.h"
#include "query/requests/quantiles.h"
#include "query/requests/wide.h"
#include "query/scan/partitions.h"
#include "query/scan/pass.h"

/* The part of a partition's time that its states take, when it has quantiles too. */
#define STATES_SHARE 0.1

struct aggregation {
    tsdb_cursor cursor;
    struct grouping grouping;
    struct scan_partitions partitions;
    bool looks_ahead; /* see deltas_run */
};

static tsdb_status partition_aggregate(struct aggregation *aggregation, struct scan_range partition)
{
    struct scan_spec *spec = &aggregation->grouping.spec;
    struct result *result = &aggregation->cursor.result;
    struct box selected = aggregation->cursor.query.selection.filter.box;
    struct progress_share whole = partition.progress_share;

    partition.progress_share = progress_share_between(whole, 0, spec->spare_columns ? STATES_SHARE : 1);
    tsdb_status status = spec->details & DETAIL_DELTAS
                             ? deltas_run(&partition, spec, selected, aggregation->looks_ahead, result)
                             : pass_run(&partition, spec, result);
    partition.progress_share = progress_share_between(whole, STATES_SHARE, 1);
    if (status == TSDB_OK && spec->spare_columns)
        status = quantiles_fill(&partition, spec, aggregation->grouping.shares, result);
    return status;
}

static tsdb_status aggregation_produce(tsdb_cursor *cursor)
{
    struct aggregation *aggregation = (struct aggregation *)cursor;
    tsdb_status status = TSDB_OK;

    if (!scan_partitions_done(&aggregation->partitions)) {
        struct scan_range partition;
        status = scan_partitions_next(&aggregation->partitions, &partition);
        if (status == TSDB_OK)
            status = partition_aggregate(aggregation, partition);
        scan_range_free(&partition);
    }
    cursor->done = scan_partitions_done(&aggregation->partitions);
    return status;
}

static tsdb_status aggregation_restart(tsdb_cursor *cursor, const struct scan_range *range)
{
    struct aggregation *aggregation = (struct aggregation *)cursor;
    const struct scan_spec *spec = &aggregation->grouping.spec;
    const struct budget budget = {COST_CELLS, partition_budget(cursor->db, spec), spec->grid.buckets};

    scan_partitions_free(&aggregation->partitions);
    return scan_partitions_cut(range, budget, &aggregation->partitions);
}

static void aggregation_free(tsdb_cursor *cursor)
{
    struct aggregation *aggregation = (struct aggregation *)cursor;

    scan_partitions_free(&aggregation->partitions);
    grouping_free(&aggregation->grouping);
}

static const struct request aggregation_request = {sizeof(struct aggregation), aggregation_produce, aggregation_free,
                                                   NULL};

/* Where the selection has no bound, narrows the times from what the indexes allow to those of the actual points. */
static tsdb_status times_tighten(struct query *query, struct fill_range *times)
{
    const struct scan_spec spec = {
        .sink = SINK_STATES, .measure = MEASURE_TIMES, .outputs = {OUTPUT_EARLIEST, OUTPUT_LATEST}, .output_count = 2};
    struct scan_range range = scan_range_ungrouped(&query->range);
    struct result result = {0};

    range.progress_share.length = 0;
    tsdb_status status = pass_run(&range, &spec, &result);
    if (status == TSDB_OK && !times->bounded_below)
        times->first_time = result.count ? (int64_t)result_column(&result, 0)[0] : times->last_time;
    if (status == TSDB_OK && !times->bounded_above)
        times->last_time = result.count ? (int64_t)result_column(&result, 1)[0] : times->first_time;
    result_free(&result);
    return status;
}

static tsdb_status fill_start(struct aggregation *aggregation, struct fill_range times)
{
    const struct scan_spec *spec = &aggregation->grouping.spec;
    struct buckets buckets = spec->grid.buckets;
    tsdb_status status = TSDB_OK;

    if (buckets_between(buckets, times.first_time, times.last_time) >= TSDB_FILL_MAX &&
        !(times.bounded_below && times.bounded_above))
        status = times_tighten(&aggregation->cursor.query, &times);
    aggregation->cursor.query.range.progress_share.length = 1 - FILL_SHARE;
    return status == TSDB_OK ? fill_new(aggregation->grouping.fill, times, spec, &aggregation->cursor.fill) : status;
}

/* The times that need buckets. */
static struct fill_range times_needed(const struct aggregation *aggregation, const tsdb_selection *wanted)
{
    const struct scan_range *range = &aggregation->cursor.query.range;
    struct fill_range times = {range->filter.box.first_time, range->filter.box.last_time, false, false};
    bool has_range = wanted->from && wanted->to && *wanted->from < *wanted->to;

    if (aggregation->grouping.fill.kind != FILL_NONE && (range->places.count > 0 || has_range)) {
        times.bounded_below = wanted->from;
        times.bounded_above = wanted->to;
        times.first_time = wanted->from ? *wanted->from : times.first_time;
        times.last_time = wanted->to ? *wanted->to - 1 : times.last_time;
    }
    return times;
}

static bool groups_are_series(const struct selection *selection)
{
    bool by_tag = false, by_metric = false;

    for (unsigned key = 0; key < selection->keys.count; key++) {
        by_tag |= selection->keys.items[key].type == TSDB_TYPE_TAG;
        by_metric |= selection->keys.items[key].type == TSDB_TYPE_METRIC;
    }
    return by_tag && by_metric;
}

/* Makes the aggregates exact, at no cost where the indexes show that none can be a large integer. A sum of smaller
 * integers can be one. So can any increase, since it may start from a point that is not planned. */
static tsdb_status remainders_plan(struct query *query, struct grouping *grouping)
{
    const struct plan *plan = &query->plan;
    bool large = false;
    double reach = 0;

    for (size_t i = 0; i < plan->segments.count; i++) {
        const struct segment *segment = plan->segments.items[i].segment;
        reach += rough_bounds_reach(segment->values) * (double)segment->rows;
    }
    if (reach >= EXACT_LIMIT || (grouping->spec.details & DETAIL_DELTAS))
        grouping_add_remainders(grouping, plan->has_remainders);

    bool needed = grouping->is_exact && !grouping->spec.details;
    tsdb_status status = needed ? plan_find_remainders(&query->plan, &query->range.filter, &large) : TSDB_OK;
    grouping->spec.details |= large ? DETAIL_LARGE : 0;
    return status;
}

/* Takes over the grouping. */
static tsdb_status aggregation_start(tsdb_db *db, const tsdb_selection *selection, const tsdb_grouping *by,
                                     struct grouping *parsed, tsdb_cursor **cursor)
{
    tsdb_selection wanted;
    tsdb_status status = selection_read(selection, &wanted);

    if (status == TSDB_OK)
        status = cursor_open(&aggregation_request, db, &wanted, by, cursor);
    if (status == TSDB_OK)
        status = query_find_dead(&(*cursor)->query, false);
    if (status != TSDB_OK) {
        grouping_free(parsed);
        return status;
    }
    struct aggregation *aggregation = (struct aggregation *)*cursor;
    struct query *query = &aggregation->cursor.query;
    struct grouping *grouping = &aggregation->grouping;
    struct buckets *buckets = &grouping->spec.grid.buckets;

    *grouping = *parsed;
    if ((status = remainders_plan(query, grouping)) != TSDB_OK)
        return status;
    cursor_add_keys(*cursor);
    (*cursor)->cycle = &grouping->span.cycle;
    for (unsigned i = 0; i < grouping->span.cycle.count; i++)
        cursor_add_column(*cursor, cycle_name(&grouping->span.cycle, i), TSDB_TYPE_INTEGER, SOURCE_PLACE, i);
    if (span_is_set(&grouping->span) && grouping->span.cycle.count == 0)
        cursor_add_column(*cursor, "time", TSDB_TYPE_TIME, SOURCE_BUCKET, 0);
    for (const struct aggregate *one = grouping->aggregates; one < grouping->aggregates + grouping->count; one++)
        cursor_add_numbers(*cursor, one->name, one->type, one->column, one->remainder_column);

    struct fill_range times = times_needed(aggregation, &wanted);
    bool adds_rates = grouping->has_rate && !groups_are_series(&query->selection);
    if (adds_rates && grouping->span.cycle.count > 0)
        return FAIL(TSDB_INVALID, "a rate over a cycle is for single series; group by tag and metric, or use increase");
    aggregation->looks_ahead = adds_rates || (grouping->spec.details & DETAIL_AREA);
    /* A series that goes on after `to` is live to the end of its last bucket, wherever the planned chunks end. */
    bool needs_end = adds_rates && wanted.to && query->range.places.count > 0;
    if (span_is_set(&grouping->span))
        status = span_buckets(&grouping->span, times.first_time, needs_end ? *wanted.to - 1 : times.last_time, buckets);
    if (status == TSDB_OK && grouping->fill.kind != FILL_NONE)
        status = fill_start(aggregation, times);
    if (status == TSDB_OK && (grouping->spec.details & DETAIL_DELTAS))
        status = plan_overlaps(&query->plan, &query->range.filter);
    if (status != TSDB_OK || !grouping->is_wide)
        return status == TSDB_OK ? aggregation_restart(*cursor, &query->range) : status;

    /* Each place of a cycle needs all times, so these count as one bucket. */
    const struct wide_source source = {aggregation_restart,
                                       grouping->span.cycle.count ? (struct buckets){0} : *buckets};
    return wide_start(*cursor, grouping->count, &source);
}

tsdb_status aggregate_open(tsdb_db *db, const tsdb_selection *selection, const tsdb_grouping *wanted, bool as_states,
                           tsdb_cursor **cursor)
{
    struct grouping parsed = {0};
    tsdb_status status = grouping_parse(wanted, &parsed);

    if (status != TSDB_OK) {
        grouping_free(&parsed);
        return status;
    }
    if (as_states)
        grouping_show_states(&parsed);
    return cursor_deliver(aggregation_start(db, selection, wanted, &parsed, cursor), cursor);
}

tsdb_status tsdb_aggregate(tsdb_db *db, const tsdb_selection *selection, const tsdb_grouping *grouping,
                           tsdb_cursor **cursor)
{
    REQUIRE(db && grouping && cursor);
    tsdb_grouping wanted;
    tsdb_status status = sized_read(&wanted, sizeof wanted, grouping, "tsdb_grouping");

    *cursor = NULL;
    return status == TSDB_OK ? aggregate_open(db, selection, &wanted, false, cursor) : status;
}

tsdb_status tsdb_series(tsdb_db *db, const tsdb_selection *selection, tsdb_cursor **cursor)
{
    REQUIRE(db && cursor);
    struct grouping listing = {
        .spec = {.sink = SINK_STATES,
                 .measure = MEASURE_TIMES,
                 .outputs = {OUTPUT_COUNT, OUTPUT_EARLIEST, OUTPUT_LATEST},
                 .output_count = 3},
        .count = 3,
        .aggregates = {{"count", TSDB_TYPE_INTEGER, 0, 0, 0},
                       {"first", TSDB_TYPE_TIME, 1, 0, 0},
                       {"last", TSDB_TYPE_TIME, 2, 0, 0}},
    };

    *cursor = NULL;
    return cursor_deliver(aggregation_start(db, selection, NULL, &listing, cursor), cursor);
}
