/* Decides from the indexes whether a scan fits its budget, and from them or a census where to cut one that does not. */
#include "query/windows.h"

/* Even ranges of slots need no census. They serve unless there are this many times more than the cells call for. */
#define EVEN_CUT_WASTE 8

static bool box_has_grid(const struct box *box, struct buckets buckets)
{
    return bit_length(box->last_series - box->first_series) +
               bit_length(buckets_between(buckets, box->first_time, box->last_time)) <=
           64;
}

/* The rows, or the buckets that they span if those are fewer. */
static uint64_t cells_at_most(uint64_t rows, struct buckets buckets, int64_t first_time, int64_t last_time)
{
    uint64_t further = buckets_between(buckets, first_time, last_time);
    return further < rows ? further + 1 : rows;
}

uint64_t chunk_slices(const struct chunk_summary *summary, struct buckets buckets)
{
    uint64_t each = cells_at_most(VECTOR_ROWS, buckets, summary->box.first_time, summary->box.last_time);
    return MIN(summary->rows, each * summary->vectors);
}

/* No less than the scope's cost, by the indexes. */
static uint64_t scope_cost(const struct scope *scope, struct budget budget)
{
    struct chunk_totals totals = scope_totals(scope);
    uint64_t cost = totals.general_rows;

    if (budget.cost == COST_ROWS)
        return scope->take == TAKE_GENERAL ? totals.general_rows : totals.rows;
    for (size_t i = 0; i < scope->places.count; i++)
        cost += chunk_slices(plan_summary(scope->plan, scope->places.items[i]), budget.buckets) +
                (budget.cost == COST_PIECES ? plan_dead(scope->plan, scope->places.items[i]).count : 0);
    return cost;
}

static uint64_t tally_cost(const struct tally *tally, struct budget budget)
{
    if (budget.cost == COST_CELLS)
        return cells_at_most(tally->pieces, budget.buckets, tally->first_time, tally->last_time);
    return budget.cost == COST_ROWS ? tally->rows : tally->pieces;
}

/* Cuts one key's times at the starts of vectors, which cells move back to the starts of their buckets. */
static tsdb_status key_cut(struct windows *windows, struct budget budget, const struct tally *key)
{
    struct tally window = {.first_time = key->first_time};
    tally_list vectors = {0};
    tsdb_status status = census_by_time(&windows->scope, budget.buckets, windows->ranges, key->key, &vectors);

    for (size_t i = 0; status == TSDB_OK && i < vectors.count; i++) {
        const struct tally *vector = &vectors.items[i];
        int64_t cut = vector->first_time;
        bool by_cells = budget.cost == COST_CELLS;
        bool later = by_cells ? buckets_between(budget.buckets, window.first_time, cut) > 0 : cut > window.first_time;

        window.rows += vector->rows;
        window.pieces += vector->pieces;
        window.last_time = vector->last_time;
        if (later && tally_cost(&window, budget) > budget.amount) {
            cut = by_cells ? bucket_start(budget.buckets, bucket_of(budget.buckets, cut)) : cut;
            struct box before = {key->key, key->key, window.first_time, cut - 1};
            status = LIST_PUSH(&windows->boxes, before);
            window = *vector;
            window.first_time = cut;
        }
    }
    free(vectors.items);
    struct box last = {key->key, key->key, window.first_time, key->last_time};
    return status == TSDB_OK ? LIST_PUSH(&windows->boxes, last) : status;
}

static tsdb_status census_cut(struct windows *windows, struct budget budget)
{
    tally_list tallies = {0};
    uint64_t room = 0; /* in the last window */

    windows->ranges = array_new(windows->scope.places.count, sizeof *windows->ranges);
    tsdb_status status =
        windows->ranges ? census_by_key(&windows->scope, budget.buckets, &tallies, windows->ranges) : FAIL_NO_MEMORY();
    for (size_t i = 0; status == TSDB_OK && i < tallies.count; i++) {
        const struct tally *tally = &tallies.items[i];
        struct box own = {tally->key, tally->key, tally->first_time, tally->last_time};
        uint64_t cost = tally_cost(tally, budget);

        if (windows->boxes.count > 0 && cost <= room) {
            struct box *last = &windows->boxes.items[windows->boxes.count - 1], joined = box_union(*last, own);
            if (box_has_grid(&joined, budget.buckets)) {
                *last = joined;
                room -= cost;
                continue;
            }
        }
        status = cost > budget.amount ? key_cut(windows, budget, tally) : LIST_PUSH(&windows->boxes, own);
        room = cost > budget.amount ? 0 : budget.amount - cost;
    }
    free(tallies.items);
    return status;
}

static tsdb_status even_cut(struct windows *windows, struct box box, uint64_t keys_each)
{
    tsdb_status status = TSDB_OK;

    for (; status == TSDB_OK && box.last_series - box.first_series >= keys_each; box.first_series += keys_each) {
        struct box part = {box.first_series, box.first_series + keys_each - 1, box.first_time, box.last_time};
        status = LIST_PUSH(&windows->boxes, part);
    }
    return status == TSDB_OK ? LIST_PUSH(&windows->boxes, box) : status;
}

tsdb_status windows_cut(const struct scope *scope, struct budget budget, struct windows *windows)
{
    struct box box = scope_box(scope);

    *windows = windows_over(scope);
    if (scope->places.count == 0)
        return TSDB_OK;

    /* The keys that fit a window even if each has a cell in every bucket. Without buckets, a cell is part of the little
     * that each series may cost. */
    uint64_t further = buckets_between(budget.buckets, box.first_time, box.last_time);
    uint64_t keys_each = budget.cost == COST_CELLS && further < budget.amount ? budget.amount / (further + 1) : 0;
    if (budget.cost == COST_CELLS && (!budget.buckets.width || box.last_series - box.first_series < keys_each))
        return LIST_PUSH(&windows->boxes, box);

    uint64_t cost = scope_cost(scope, budget);
    if (cost <= budget.amount && box_has_grid(&box, budget.buckets))
        return LIST_PUSH(&windows->boxes, box);
    if (keys_each && (box.last_series - box.first_series) / keys_each / EVEN_CUT_WASTE < cost / budget.amount)
        return even_cut(windows, box, keys_each);
    return census_cut(windows, budget);
}

void windows_free(struct windows *windows)
{
    free(windows->boxes.items);
    free(windows->ranges);
    *windows = (struct windows){0};
}

tsdb_status windows_next(struct windows *windows, struct scope *window)
{
    tsdb_status status = scope_within(&windows->scope, windows->boxes.items[windows->next], windows->ranges, window);

    window->stretch = stretch_part(windows->scope.stretch, windows->next++, windows->boxes.count);
    return status;
}

tsdb_status windows_visit(const struct scope *scope, struct budget budget, scope_visitor visit, void *context)
{
    struct windows windows;
    tsdb_status status = windows_cut(scope, budget, &windows);

    while (status == TSDB_OK && !windows_done(&windows)) {
        struct scope window;
        status = windows_next(&windows, &window);
        if (status == TSDB_OK)
            status = visit(context, &window);
        scope_free(&window);
    }
    windows_free(&windows);
    return status;
}
