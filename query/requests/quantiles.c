/* A pass holds the values of neighbouring cells, as many as fit the budget. A very large cell gets a radix select
 * instead. */
#include "query/requests/quantiles.h"

#include "query/requests/grouping.h"
#include "query/requests/radix_select.h"
#include "query/scan/partitions.h"
#include "query/scan/pass.h"

/* Of the BYTES_PER_ROW that the budget allows, a held row takes this many, and each slice the rest. */
#define HELD_ROW_BYTES 16
/* One thread, or one block on the GPU, selects from a held cell. A radix select is quicker for a cell of more rows
 * than the first of these, if it has no others to share a pass with, and for any of more than the second. */
#define LONE_CELL_ROWS (UINT64_C(1) << 20)
#define LARGEST_HELD_ROWS (UINT64_C(1) << 23)

struct quantiling {
    const struct scan_range *partition;
    const struct result *result;
    struct scan_spec spec; /* of the passes that hold values */
    const uint64_t *rows, *counts, *least, *most;
    uint32_t first_column;
    uint64_t budget;
};

static uint64_t group_at(const struct result *result, size_t cell)
{
    return cell_group(&result->grid, result->keys[cell]);
}

/* Finds the end of the cells that are held together with the first. They are whole groups if the first cell starts a
 * group that fits, and otherwise some cells of its own group. */
static size_t cells_end(const struct quantiling *quantiling, size_t first)
{
    const struct result *result = quantiling->result;
    bool starts_group = first == 0 || group_at(result, first - 1) != group_at(result, first);
    size_t end = first + 1, groups_end = 0;

    for (uint64_t rows = quantiling->rows[first]; end < result->count; end++) {
        if (group_at(result, end) != group_at(result, end - 1)) {
            if (!starts_group)
                return end;
            groups_end = end;
        }
        if ((rows += quantiling->rows[end]) > quantiling->budget ||
            MAX(quantiling->rows[first], quantiling->rows[end]) > LARGEST_HELD_ROWS)
            return groups_end ? groups_end : end;
    }
    return end;
}

/* Gives the box of some cells. If they are only some places of a cycle, the buckets get those. */
static struct box cells_narrow(const struct quantiling *quantiling, size_t first, size_t end, struct buckets *buckets)
{
    const struct result *result = quantiling->result;
    const struct cell_grid *grid = &result->grid;
    const int64_t first_bucket = cell_bucket(grid, result->keys[first]);
    struct box box = scan_range_box(quantiling->partition);

    box.first_series = group_at(result, first);
    box.last_series = group_at(result, end - 1);
    const bool has_earlier = first > 0 && group_at(result, first - 1) == box.first_series;
    const bool has_later = end < result->count && group_at(result, end) == box.last_series;

    if (buckets->folding.places) {
        int64_t count = cell_bucket(grid, result->keys[end - 1]) - first_bucket + 1;
        buckets->folding.first_wanted = (uint16_t)first_bucket;
        buckets->folding.wanted_count = has_earlier || has_later ? (uint16_t)count : 0;
        return box;
    }
    if (has_earlier)
        box.first_time = bucket_start(grid->buckets, first_bucket);
    if (has_later)
        box.last_time = bucket_start(grid->buckets, cell_bucket(grid, result->keys[end])) - 1;
    return box;
}

static tsdb_status cells_select(const struct quantiling *quantiling, const struct scan_range *range, size_t first,
                                size_t end)
{
    const struct result *result = quantiling->result;
    struct scan_spec spec = quantiling->spec;
    struct result selected = {0};

    spec.counted = (struct counted_cells){result->grid, result->keys + first, quantiling->rows + first, end - first, 0};
    for (size_t cell = first; cell < end; cell++)
        spec.counted.all_rows += quantiling->rows[cell];
    tsdb_status status = pass_run(range, &spec, &selected);

    if (status == TSDB_OK && selected.count != end - first)
        status = FAIL_DAMAGED("a chunk's %s differ from its directory", "times");
    for (uint32_t i = 0; status == TSDB_OK && i < quantiling->spec.share_count; i++)
        memcpy(result_column(quantiling->result, quantiling->first_column + i) + first, result_column(&selected, i),
               selected.count * sizeof(uint64_t));
    result_free(&selected);
    return status;
}

static tsdb_status cell_radix_select(const struct quantiling *quantiling, const struct scan_range *range, size_t cell)
{
    struct quantile_place places[TSDB_AGGREGATES_MAX];
    uint64_t ranks[RADIX_SELECT_MAX_RANKS], values[RADIX_SELECT_MAX_RANKS], count = quantiling->counts[cell];
    size_t shares = quantiling->spec.share_count;
    const struct buckets buckets = quantiling->spec.grid.buckets;
    tsdb_status status = TSDB_OK;

    for (size_t i = 0; count > 0 && i < shares; i++) {
        places[i] = quantile_place_of(quantiling->spec.shares[i], count);
        ranks[2 * i] = places[i].below;
        ranks[2 * i + 1] = places[i].above;
    }
    if (count > 0)
        status = radix_select(range, buckets.folding.wanted_count ? buckets : (struct buckets){0},
                              quantiling->least[cell], quantiling->most[cell], ranks, 2 * shares, values);
    for (size_t i = 0; status == TSDB_OK && i < shares; i++)
        result_column(quantiling->result, quantiling->first_column + i)[cell] =
            count > 0 ? interpolated(values[2 * i], values[2 * i + 1], places[i].fraction) : UNDEFINED_BITS;
    return status;
}

/* The rows that a pass may hold. On the general path, each row may be a slice. */
static uint64_t rows_budget(const struct scan_range *partition, struct buckets buckets)
{
    const struct chunk_totals totals = scan_range_totals(partition);
    uint64_t slices = totals.general_rows;

    for (size_t i = 0; i < partition->places.count; i++)
        slices += chunk_slices(plan_summary(partition->plan, partition->places.items[i]), buckets);
    double row_bytes =
        HELD_ROW_BYTES + (BYTES_PER_ROW - HELD_ROW_BYTES) * MIN(1.0, (double)slices / (double)totals.rows);
    return (uint64_t)((double)general_budget(partition->plan->db) * BYTES_PER_ROW / row_bytes);
}

tsdb_status quantiles_fill(const struct scan_range *partition, const struct scan_spec *spec, const double *shares,
                           const struct result *result)
{
    if (result->count == 0)
        return TSDB_OK;
    struct scan_spec prepared = *spec;
    struct quantiling quantiling = {
        .partition = partition,
        .result = result,
        .spec = {.sink = SINK_QUANTILES, .grid = spec->grid, .share_count = spec->spare_columns, .shares = shares},
        .rows = result_column(result, scan_spec_column(&prepared, OUTPUT_ROWS)),
        .counts = result_column(result, scan_spec_column(&prepared, OUTPUT_COUNT)),
        .least = result_column(result, scan_spec_column(&prepared, OUTPUT_MIN)),
        .most = result_column(result, scan_spec_column(&prepared, OUTPUT_MAX)),
        .first_column = spec->output_count,
        .budget = rows_budget(partition, spec->grid.buckets),
    };
    tsdb_status status = TSDB_OK;

    for (size_t first = 0, end; status == TSDB_OK && first < result->count; first = end) {
        struct scan_range range;
        end = cells_end(&quantiling, first);
        struct box box = cells_narrow(&quantiling, first, end, &quantiling.spec.grid.buckets);
        status = scan_range_within(partition, box, NULL, &range);
        range.progress_share = progress_share_between(partition->progress_share, (double)first / (double)result->count,
                                                      (double)end / (double)result->count);
        if (status == TSDB_OK)
            status = end == first + 1 && quantiling.rows[first] > MIN(quantiling.budget, LONE_CELL_ROWS)
                         ? cell_radix_select(&quantiling, &range, first)
                         : cells_select(&quantiling, &range, first, end);
        scan_range_free(&range);
    }
    return status;
}
