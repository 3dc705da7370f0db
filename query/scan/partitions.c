/* Decides from the indexes whether a scan fits its budget. If it does not, the indexes or row estimates decide where to
 * cut it. */
#include "query/scan/partitions.h"

/* Cutting the group ids into equal ranges needs no row estimates. That is done unless it makes this many times more
 * partitions than the cells call for. */
#define EVEN_CUT_WASTE 8

/* Whether the cost counts cells that are places of a cycle. One key's times then cannot be cut. */
static bool budget_folds(const struct budget *budget)
{
    return budget->cost == COST_CELLS && budget->buckets.folding.places;
}

/* One less than the cells that a key may have within some times. */
static uint64_t cells_further(const struct budget *budget, int64_t first_time, int64_t last_time)
{
    return budget_folds(budget) ? budget->buckets.folding.place_count - 1U
                                : buckets_between(budget->buckets, first_time, last_time);
}

static bool box_has_grid(const struct box *box, const struct budget *budget)
{
    return bit_length(box->last_series - box->first_series) +
               bit_length(cells_further(budget, box->first_time, box->last_time)) <=
           64;
}

/* The rows, or the cells that they span if those are fewer. */
static uint64_t cells_at_most(uint64_t rows, uint64_t further)
{
    return further < rows ? further + 1 : rows;
}

uint64_t chunk_slices(const struct chunk_summary *summary, struct buckets buckets)
{
    uint64_t each =
        cells_at_most(VECTOR_ROWS, buckets_between(buckets, summary->box.first_time, summary->box.last_time));
    return MIN(summary->rows, each * summary->vectors);
}

/* Gives an upper bound on the scan range's cost, from the indexes. */
static uint64_t scan_range_cost(const struct scan_range *range, struct budget budget)
{
    struct chunk_totals totals = scan_range_totals(range);
    uint64_t cost = totals.general_rows;

    if (budget.cost == COST_ROWS)
        return range->take == TAKE_GENERAL ? totals.general_rows : totals.rows;
    if (budget.cost == COST_PIECES)
        cost += failing_runs_at_most(&range->filter, totals.rows, totals.vectors);
    for (size_t i = 0; i < range->places.count; i++)
        cost += chunk_slices(plan_summary(range->plan, range->places.items[i]), budget.buckets) +
                (budget.cost == COST_PIECES ? plan_dead(range->plan, range->places.items[i]).count : 0);
    return cost;
}

static uint64_t row_estimate_cost(const struct row_estimate *estimate, struct budget budget)
{
    if (budget.cost == COST_CELLS)
        return cells_at_most(estimate->pieces, cells_further(&budget, estimate->first_time, estimate->last_time));
    return budget.cost == COST_ROWS ? estimate->rows : estimate->pieces;
}

/* Cuts one key's times where vectors start. Under COST_CELLS, each cut moves back to the start of its bucket. */
static tsdb_status key_cut(struct scan_partitions *partitions, struct budget budget, const struct row_estimate *key)
{
    struct row_estimate partition = {.first_time = key->first_time};
    row_estimate_list vectors = {0};
    tsdb_status status =
        row_estimates_by_time(&partitions->range, budget.buckets, partitions->ranges, key->key, &vectors);

    for (size_t i = 0; status == TSDB_OK && i < vectors.count; i++) {
        const struct row_estimate *vector = &vectors.items[i];
        int64_t cut = vector->first_time;
        bool by_cells = budget.cost == COST_CELLS;
        bool later =
            by_cells ? buckets_between(budget.buckets, partition.first_time, cut) > 0 : cut > partition.first_time;

        partition.rows += vector->rows;
        partition.pieces += vector->pieces;
        partition.last_time = vector->last_time;
        if (later && row_estimate_cost(&partition, budget) > budget.amount) {
            cut = by_cells ? bucket_start(budget.buckets, bucket_of(budget.buckets, cut)) : cut;
            struct box before = {key->key, key->key, partition.first_time, cut - 1};
            status = LIST_PUSH(&partitions->boxes, before);
            partition = *vector;
            partition.first_time = cut;
        }
    }
    free(vectors.items);
    struct box last = {key->key, key->key, partition.first_time, key->last_time};
    return status == TSDB_OK ? LIST_PUSH(&partitions->boxes, last) : status;
}

static tsdb_status cut_by_estimates(struct scan_partitions *partitions, struct budget budget)
{
    row_estimate_list estimates = {0};
    uint64_t room = 0; /* in the last partition */

    partitions->ranges = array_new(partitions->range.places.count, sizeof *partitions->ranges);
    tsdb_status status = partitions->ranges
                             ? row_estimates_by_key(&partitions->range, budget.buckets, &estimates, partitions->ranges)
                             : FAIL_NO_MEMORY();
    for (size_t i = 0; status == TSDB_OK && i < estimates.count; i++) {
        const struct row_estimate *estimate = &estimates.items[i];
        struct box own = {estimate->key, estimate->key, estimate->first_time, estimate->last_time};
        uint64_t cost = row_estimate_cost(estimate, budget);

        if (partitions->boxes.count > 0 && cost <= room) {
            struct box *last = &partitions->boxes.items[partitions->boxes.count - 1], joined = box_union(*last, own);
            if (box_has_grid(&joined, &budget)) {
                *last = joined;
                room -= cost;
                continue;
            }
        }
        status = cost > budget.amount && !budget_folds(&budget) ? key_cut(partitions, budget, estimate)
                                                                : LIST_PUSH(&partitions->boxes, own);
        room = cost > budget.amount ? 0 : budget.amount - cost;
    }
    free(estimates.items);
    return status;
}

static tsdb_status even_cut(struct scan_partitions *partitions, struct box box, uint64_t keys_each)
{
    tsdb_status status = TSDB_OK;

    for (; status == TSDB_OK && box.last_series - box.first_series >= keys_each; box.first_series += keys_each) {
        struct box part = {box.first_series, box.first_series + keys_each - 1, box.first_time, box.last_time};
        status = LIST_PUSH(&partitions->boxes, part);
    }
    return status == TSDB_OK ? LIST_PUSH(&partitions->boxes, box) : status;
}

tsdb_status scan_partitions_cut(const struct scan_range *range, struct budget budget,
                                struct scan_partitions *partitions)
{
    struct box box = scan_range_box(range);

    *partitions = scan_partitions_over(range);
    if (range->places.count == 0)
        return TSDB_OK;

    /* Counts the keys that fit a partition even if each has a cell in every bucket. Without buckets a key has one cell,
     * which the budget does not count. */
    uint64_t further = cells_further(&budget, box.first_time, box.last_time);
    uint64_t keys_each = budget.cost == COST_CELLS && further < budget.amount ? budget.amount / (further + 1) : 0;
    if (budget.cost == COST_CELLS && (!budget.buckets.width || box.last_series - box.first_series < keys_each))
        return LIST_PUSH(&partitions->boxes, box);

    uint64_t cost = scan_range_cost(range, budget);
    if (cost <= budget.amount && box_has_grid(&box, &budget))
        return LIST_PUSH(&partitions->boxes, box);
    if (keys_each && (box.last_series - box.first_series) / keys_each / EVEN_CUT_WASTE < cost / budget.amount)
        return even_cut(partitions, box, keys_each);
    return cut_by_estimates(partitions, budget);
}

void scan_partitions_free(struct scan_partitions *partitions)
{
    free(partitions->boxes.items);
    free(partitions->ranges);
    *partitions = (struct scan_partitions){0};
}

tsdb_status scan_partitions_next(struct scan_partitions *partitions, struct scan_range *partition)
{
    tsdb_status status =
        scan_range_within(&partitions->range, partitions->boxes.items[partitions->next], partitions->ranges, partition);

    partition->progress_share =
        progress_share_part(partitions->range.progress_share, partitions->next++, partitions->boxes.count);
    return status;
}

tsdb_status scan_partitions_visit(const struct scan_range *range, struct budget budget, scan_range_visitor visit,
                                  void *context)
{
    struct scan_partitions partitions;
    tsdb_status status = scan_partitions_cut(range, budget, &partitions);

    while (status == TSDB_OK && !scan_partitions_done(&partitions)) {
        struct scan_range partition;
        status = scan_partitions_next(&partitions, &partition);
        if (status == TSDB_OK)
            status = visit(context, &partition);
        scan_range_free(&partition);
    }
    scan_partitions_free(&partitions);
    return status;
}
