/* Decides from the indexes whether a scan fits its budget, and from a census where to cut one that does not. */
#include "query/windows.h"

static uint32_t box_cell_bits(const struct box *box, struct buckets buckets)
{
    return bit_length(box->last_series - box->first_series) +
           bit_length(buckets_between(buckets, box->first_time, box->last_time));
}

static struct box scope_box(const struct scope *scope)
{
    struct box box = scope->filter.box;

    if (!scope->by_series) {
        box.first_series = scope->filter.first_slot;
        box.last_series = scope->filter.last_slot;
    }
    return box;
}

struct cell_grid cell_grid_for(const struct filter *filter, struct buckets buckets)
{
    struct cell_grid grid = {buckets, filter->first_slot, bucket_of(buckets, filter->box.first_time), 0, 0};

    grid.bucket_bits = bit_length(buckets_between(buckets, filter->box.first_time, filter->box.last_time));
    grid.bits = grid.bucket_bits + bit_length(filter->last_slot - filter->first_slot);
    return grid;
}

/* The rows, or the buckets that they span if those are fewer. */
static uint64_t cells_at_most(uint64_t rows, struct buckets buckets, int64_t first_time, int64_t last_time)
{
    uint64_t further = buckets.width ? buckets_between(buckets, first_time, last_time) : UINT64_MAX;
    return further < rows ? further + 1 : rows;
}

uint64_t chunk_cells(const struct chunk_summary *summary, struct buckets buckets)
{
    uint64_t each =
        buckets.width ? cells_at_most(VECTOR_ROWS, buckets, summary->box.first_time, summary->box.last_time) : 1;
    return MIN(summary->rows, each * summary->vectors + (uint64_t)summary->mixed_vectors * VECTOR_ROWS);
}

static bool scope_fits(const struct scope *scope, struct buckets buckets, size_t budget)
{
    struct box box = scope_box(scope);
    uint32_t bits = box_cell_bits(&box, buckets);
    uint64_t total = 0;

    if (buckets.width && (bits > 64 || low_mask(bits) < budget))
        return bits <= 64;
    for (size_t i = 0; i < scope->places.count; i++) {
        const struct planned_chunk *chunk = &scope->plan->chunks.items[scope->places.items[i]];
        if (buckets.width)
            total += chunk_cells(&chunk->entry->summary, buckets);
        else
            total += scope->take == TAKE_GENERAL ? chunk->general_rows : chunk->entry->summary.rows;
    }
    return total <= budget;
}

/* Cuts one key's times at the starts of vectors, moved back to the starts of their buckets. */
static tsdb_status key_cut(const struct scope *scope, struct buckets buckets, size_t budget, const struct tally *key,
                           struct windows *windows)
{
    struct box window = {key->key, key->key, key->first_time, key->last_time};
    tally_list vectors = {0};
    uint64_t rows = 0;
    tsdb_status status = census_by_time(scope, windows->ranges, key->key, &vectors);

    for (size_t i = 0; status == TSDB_OK && i < vectors.count; i++) {
        const struct tally *vector = &vectors.items[i];
        int64_t cut = vector->first_time;
        bool later = buckets.width ? buckets_between(buckets, window.first_time, cut) > 0 : cut > window.first_time;

        rows += vector->rows;
        if (later && cells_at_most(rows, buckets, window.first_time, vector->last_time) > budget) {
            cut = buckets.width ? bucket_start(buckets, bucket_of(buckets, cut)) : cut;
            struct box before = {key->key, key->key, window.first_time, cut - 1};
            status = LIST_PUSH(&windows->boxes, before);
            window.first_time = cut;
            rows = vector->rows;
        }
    }
    free(vectors.items);
    return status == TSDB_OK ? LIST_PUSH(&windows->boxes, window) : status;
}

static tsdb_status tallies_cut(const struct scope *scope, struct buckets buckets, size_t budget,
                               const tally_list *tallies, struct windows *windows)
{
    tsdb_status status = TSDB_OK;
    uint64_t room = 0; /* in the last window */

    for (size_t i = 0; status == TSDB_OK && i < tallies->count; i++) {
        const struct tally *tally = &tallies->items[i];
        struct box own = {tally->key, tally->key, tally->first_time, tally->last_time};
        uint64_t cost = cells_at_most(tally->rows, buckets, tally->first_time, tally->last_time);

        if (cost <= room) {
            struct box *last = &windows->boxes.items[windows->boxes.count - 1], joined = box_union(*last, own);
            if (box_cell_bits(&joined, buckets) <= 64) {
                *last = joined;
                room -= cost;
                continue;
            }
        }
        status = cost > budget ? key_cut(scope, buckets, budget, tally, windows) : LIST_PUSH(&windows->boxes, own);
        room = cost > budget ? 0 : budget - cost;
    }
    return status;
}

tsdb_status windows_whole(const struct scope *scope, struct windows *windows)
{
    *windows = (struct windows){0};
    return scope->places.count ? LIST_PUSH(&windows->boxes, scope_box(scope)) : TSDB_OK;
}

tsdb_status windows_cut(const struct scope *scope, struct buckets buckets, size_t budget, struct windows *windows)
{
    tally_list tallies = {0};

    if (scope->places.count == 0 || scope_fits(scope, buckets, budget))
        return windows_whole(scope, windows);

    *windows = (struct windows){.ranges = array_new(scope->places.count, sizeof *windows->ranges)};
    tsdb_status status = windows->ranges ? census_by_key(scope, &tallies, windows->ranges) : FAIL_NO_MEMORY();
    if (status == TSDB_OK)
        status = tallies_cut(scope, buckets, budget, &tallies, windows);
    free(tallies.items);
    return status;
}

void windows_free(struct windows *windows)
{
    free(windows->boxes.items);
    free(windows->ranges);
    *windows = (struct windows){0};
}

tsdb_status window_scope(const struct scope *scope, const struct windows *windows, size_t index, struct scope *part)
{
    struct box window = windows->boxes.items[index];

    *part = *scope;
    part->places = (chunk_places){0};
    part->filter.box.first_time = window.first_time;
    part->filter.box.last_time = window.last_time;
    *(scope->by_series ? &part->filter.box.first_series : &part->filter.first_slot) = window.first_series;
    *(scope->by_series ? &part->filter.box.last_series : &part->filter.last_slot) = window.last_series;

    tsdb_status status = LIST_RESERVE(&part->places, scope->places.count);
    for (size_t i = 0; status == TSDB_OK && i < scope->places.count; i++) {
        uint32_t place = scope->places.items[i];
        if (windows->ranges) {
            const struct box *own = &plan_summary(scope->plan, place)->box;
            struct box keys = {windows->ranges[i].first, windows->ranges[i].last, own->first_time, own->last_time};
            if (keys.first_series > keys.last_series || !box_intersects(&keys, &window))
                continue;
        }
        part->places.items[part->places.count++] = place;
    }
    return status;
}
