/* Estimates single-series vectors from their chunk's directory, and counts mixed vectors by decoding their keys. */
#include "query/scan/row_estimate.h"

#include "codec_gpu/cpu/vector_codec.h"
#include "engine/util/integer_table.h"
#include "query/ops/slices.h"
#include "query/scan/partitions.h"

struct chunk_estimator {
    const struct scan_range *range;
    struct buckets buckets;
    row_estimate_visitor add;
    void *context;
    bool decodes_values; /* to find the rows that fail the value filter, which otherwise count */
};

static void row_estimate_merge(struct row_estimate *into, struct row_estimate other)
{
    into->rows += other.rows;
    into->pieces += other.pieces;
    into->first_time = MIN(into->first_time, other.first_time);
    into->last_time = MAX(into->last_time, other.last_time);
}

static tsdb_status mixed_count(const struct chunk_estimator *estimator, uint32_t place, const struct vector *vector,
                               struct dead_rows dead)
{
    const struct scan_range *range = estimator->range;
    uint64_t series[VECTOR_ROWS], group_id;
    int64_t times[VECTOR_ROWS];
    struct row_estimate run = {0};
    tsdb_status status = TSDB_OK;

    if (!cpu_codec()->decode_keys(range->plan->chunks.items[place].bytes, vector, series, times))
        return plan_fail_vector(range->plan, place);
    for (uint32_t row = 0, live = 0, end = 0; status == TSDB_OK && row < vector->rows; row++) {
        if (row >= end && row >= live) {
            live = row;
            end = live_rows_next(&dead, &live, vector->rows);
        }
        if (row >= live && filter_point(&range->filter, series[row], times[row], &group_id)) {
            struct row_estimate point = {
                range->by_series ? series[row] : group_id, 1, 1, times[row], times[row], true, true};
            if (run.rows > 0)
                row_estimate_merge(&run, point);
            else
                run = point;
        }
        if (run.rows > 0 && (row + 1 == vector->rows || series[row + 1] != series[row])) {
            status = estimator->add(estimator->context, run);
            run.rows = 0;
        }
    }
    return status;
}

static tsdb_status vector_count(void *context, uint32_t place, const struct vector *vector, uint32_t index)
{
    const struct chunk_estimator *estimator = context;
    const struct filter *filter = &estimator->range->filter;
    struct skipped_rows skipped;
    tsdb_status status = TSDB_OK;

    if (estimator->decodes_values)
        status = plan_vector_skipped(estimator->range->plan, place, filter, vector, index, NULL, &skipped);
    else
        skipped.rows = plan_vector_dead(estimator->range->plan, place, index);
    const struct dead_rows dead = skipped.rows;
    if (status != TSDB_OK || dead_rows_are_all(dead, 1))
        return status;
    if (vector_is_mixed(vector))
        return mixed_count(estimator, place, vector, dead);
    struct slicing slicing = slicing_of(filter, estimator->buckets, vector);
    struct row_estimate estimate = {
        .key = vector->first_series,
        .rows = vector->rows,
        .pieces = mask_has(plan_mask(estimator->range->plan, place), index) ? vector->rows : slicing.count + dead.count,
        .first_time = slicing.first_time,
        .last_time = slicing.last_time,
        .has_first = slicing.first_time == vector->first_time && !(dead.count && dead_run_begin(dead.runs[0]) == 0),
        .has_last = slicing.last_time == vector->last_time &&
                    !(dead.count && dead_run_end(dead.runs[dead.count - 1]) == vector->rows),
    };
    if (vector->traits & TRAIT_STRADDLES)
        estimate.pieces = MIN(estimate.pieces + failing_runs_at_most(filter, vector->rows, 1), estimate.rows);
    if (!estimator->range->by_series)
        filter_group(filter, vector->first_series, &estimate.key);
    return estimator->add(estimator->context, estimate);
}

static tsdb_status chunk_estimate(struct chunk_estimator estimator, uint32_t place)
{
    const struct scan_range *range = estimator.range;

    return plan_fetch_and_visit(range->plan, place, &range->filter, range->take, vector_count, &estimator);
}

tsdb_status row_estimates_of_chunk(const struct scan_range *range, uint32_t place, row_estimate_visitor add,
                                   void *context)
{
    return chunk_estimate((struct chunk_estimator){range, {0}, add, context, true}, place);
}

tsdb_status row_estimates_of_fetched_chunk(const struct scan_range *range, uint32_t place, row_estimate_visitor add,
                                           void *context)
{
    struct chunk_estimator estimator = {range, {0}, add, context, false};

    plan_count_reads(range->plan, 1);
    return plan_visit(range->plan, place, &range->filter, range->take, vector_count, &estimator);
}

struct estimator {
    row_estimate_list *estimates;
    struct integer_table numbers; /* by key: the place of each key's estimate */
    struct key_range *keys;       /* by key: the range of keys in the current chunk */
    uint64_t key;                 /* by time: the one key that is wanted */
};

static tsdb_status add_by_key(void *context, struct row_estimate estimate)
{
    struct estimator *estimator = context;
    uint32_t number;

    estimator->keys->first = MIN(estimator->keys->first, estimate.key);
    estimator->keys->last = MAX(estimator->keys->last, estimate.key);
    if (integer_table_find(&estimator->numbers, estimate.key, &number)) {
        row_estimate_merge(&estimator->estimates->items[number], estimate);
        return TSDB_OK;
    }
    tsdb_status status = FAIL_UNLESS_ALLOCATED(integer_table_add(&estimator->numbers, estimate.key));
    return status == TSDB_OK ? LIST_PUSH(estimator->estimates, estimate) : status;
}

static tsdb_status add_by_time(void *context, struct row_estimate estimate)
{
    struct estimator *estimator = context;
    return estimate.key == estimator->key ? LIST_PUSH(estimator->estimates, estimate) : TSDB_OK;
}

static int by_key_and_time(const void *left, const void *right)
{
    const struct row_estimate *a = left, *b = right;

    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->first_time > b->first_time) - (a->first_time < b->first_time);
}

static tsdb_status estimator_end(struct estimator *estimator, tsdb_status status)
{
    if (status == TSDB_OK && estimator->estimates->count > 0)
        qsort(estimator->estimates->items, estimator->estimates->count, sizeof(struct row_estimate), by_key_and_time);
    integer_table_free(&estimator->numbers);
    return status;
}

tsdb_status row_estimates_by_key(const struct scan_range *range, struct buckets buckets, row_estimate_list *estimates,
                                 struct key_range *ranges)
{
    struct estimator estimator = {.estimates = estimates};
    tsdb_status status = TSDB_OK;

    for (size_t i = 0; status == TSDB_OK && i < range->places.count; i++) {
        ranges[i] = (struct key_range){UINT64_MAX, 0};
        estimator.keys = &ranges[i];
        status = chunk_estimate((struct chunk_estimator){range, buckets, add_by_key, &estimator, false},
                                range->places.items[i]);
    }
    return estimator_end(&estimator, status);
}

tsdb_status row_estimates_by_time(const struct scan_range *range, struct buckets buckets,
                                  const struct key_range *ranges, uint64_t key, row_estimate_list *estimates)
{
    struct estimator estimator = {.estimates = estimates, .key = key};
    tsdb_status status = TSDB_OK;

    for (size_t i = 0; status == TSDB_OK && i < range->places.count; i++) {
        if (ranges[i].first <= key && key <= ranges[i].last)
            status = chunk_estimate((struct chunk_estimator){range, buckets, add_by_time, &estimator, false},
                                    range->places.items[i]);
    }
    return estimator_end(&estimator, status);
}
