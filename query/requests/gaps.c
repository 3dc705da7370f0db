/* Finds the gaps between a series' points. No gap fits within a bucket that is only as long as the longest step that is
 * allowed, so it is enough to compare each bucket's first point with the last point of the bucket before. Where
 * buckets would hold only a few points each, it reads the points. */
#include "engine/core/arguments.h"
#include "query/requests/cursor.h"
#include "query/requests/extent.h"
#include "query/scan/partitions.h"
#include "query/scan/pass.h"

#include <stddef.h>

#define SECOND 1e9

/* A bucket costs about as much as reading this many points. */
#define BUCKET_ROWS 8

enum { GAP_FROM, GAP_TO, GAP_SECONDS, GAP_COLUMNS };

/* A pass yields these for each series and bucket, or for each point. */
enum { ENDS_COUNT, ENDS_FIRST, ENDS_LAST, ENDS_COLUMNS };
enum { POINT_TIME, POINT_VALUE };

/* The last point that was met. */
struct previous {
    bool exists;
    uint64_t group_id;
    int64_t time;
};

struct gaps {
    tsdb_cursor cursor;
    uint64_t longest_step;
    struct scan_spec spec; /* of the points, or of buckets whose ends skip NaN */
    struct scan_partitions partitions;
    struct previous previous; /* of the partitions so far */
};

/* Where the vectors' bounds show that there is no NaN, only the times need decoding. */
static tsdb_status ends_find(const struct gaps *gaps, const struct scan_range *partition, struct result *ends)
{
    const struct scan_spec counting = {.sink = SINK_STATES, .outputs = {OUTPUT_COUNT, OUTPUT_ROWS}, .output_count = 2},
                           of_times = {.sink = SINK_STATES,
                                       .grid = gaps->spec.grid,
                                       .measure = MEASURE_TIMES,
                                       .outputs = {OUTPUT_ROWS, OUTPUT_EARLIEST, OUTPUT_LATEST},
                                       .output_count = ENDS_COLUMNS};
    struct scan_range all = scan_range_borrow(partition);

    if (gaps->spec.sink == SINK_ROWS)
        return pass_run(partition, &gaps->spec, ends);
    all.progress_share.length = 0;

    tsdb_status status = pass_run(&all, &counting, ends);
    bool has_nan = false;
    for (size_t i = 0; status == TSDB_OK && i < ends->count; i++)
        has_nan |= result_column(ends, 0)[i] != result_column(ends, 1)[i];
    return status == TSDB_OK ? pass_run(partition, has_nan ? &gaps->spec : &of_times, ends) : status;
}

/* Counts the gaps, and unless `found` is NULL, writes them there and moves on. */
static size_t ends_compare(struct gaps *gaps, const struct result *ends, struct result *found)
{
    const bool are_points = gaps->spec.sink == SINK_ROWS;
    struct previous previous = gaps->previous;
    size_t count = 0;

    for (size_t i = 0; i < ends->count; i++) {
        if (are_points ? isnan(bits_double(result_column(ends, POINT_VALUE)[i]))
                       : result_column(ends, ENDS_COUNT)[i] == 0)
            continue;
        const uint64_t group_id = are_points ? ends->keys[i] : cell_group(&ends->grid, ends->keys[i]);
        const uint64_t first = result_column(ends, are_points ? POINT_TIME : ENDS_FIRST)[i];
        const uint64_t step = time_offset(previous.time, (int64_t)first);
        const bool is_gap = previous.exists && group_id == previous.group_id && step > gaps->longest_step;

        if (is_gap && found) {
            found->keys[count] = group_id;
            result_column(found, GAP_FROM)[count] = (uint64_t)previous.time;
            result_column(found, GAP_TO)[count] = first;
            result_column(found, GAP_SECONDS)[count] = double_bits((double)step / SECOND);
        }
        count += is_gap;
        previous = (struct previous){true, group_id, (int64_t)(are_points ? first : result_column(ends, ENDS_LAST)[i])};
    }
    gaps->previous = found ? previous : gaps->previous;
    return count;
}

static tsdb_status gaps_produce(tsdb_cursor *cursor)
{
    static const struct scan_spec columns = {.sink = SINK_STATES, .output_count = GAP_COLUMNS};
    struct gaps *gaps = (struct gaps *)cursor;
    struct scan_range partition = {0};
    struct result ends = {0};
    tsdb_status status = TSDB_OK;

    if (!scan_partitions_done(&gaps->partitions) &&
        (status = scan_partitions_next(&gaps->partitions, &partition)) == TSDB_OK)
        status = ends_find(gaps, &partition, &ends);
    if (status == TSDB_OK)
        status = result_allocate(&cursor->result, &columns, ends_compare(gaps, &ends, NULL));
    if (status == TSDB_OK)
        ends_compare(gaps, &ends, &cursor->result);
    result_free(&ends);
    scan_range_free(&partition);
    cursor->done = scan_partitions_done(&gaps->partitions);
    return status;
}

static void gaps_free(tsdb_cursor *cursor)
{
    scan_partitions_free(&((struct gaps *)cursor)->partitions);
}

static tsdb_status gaps_start(struct gaps *gaps, int64_t longest_step)
{
    tsdb_cursor *cursor = &gaps->cursor;
    const struct buckets buckets = {.width = MAX(longest_step, 1)};

    cursor_add_keys(cursor);
    cursor_add_column(cursor, "from", TSDB_TYPE_TIME, SOURCE_COLUMN, GAP_FROM);
    cursor_add_column(cursor, "to", TSDB_TYPE_TIME, SOURCE_COLUMN, GAP_TO);
    cursor_add_column(cursor, "seconds", TSDB_TYPE_RESULT, SOURCE_COLUMN, GAP_SECONDS);
    gaps->longest_step = (uint64_t)longest_step;
    gaps->spec = (struct scan_spec){
        .sink = SINK_STATES,
        .grid.buckets = buckets,
        .details = DETAIL_ENDS,
        .outputs = {OUTPUT_COUNT, OUTPUT_WORD + offsetof(struct full_state, first.time) / sizeof(uint64_t),
                    OUTPUT_LAST_TIME},
        .output_count = ENDS_COLUMNS};

    struct result series = {0};
    struct extent extent = {0};
    tsdb_status status = query_find_dead(&cursor->query, false);
    if (status == TSDB_OK)
        status = extent_find(&cursor->query.range, buckets, &series, &extent);
    result_free(&series);

    struct budget budget = {COST_CELLS, 0, buckets};
    if (extent.cells * BUCKET_ROWS > extent.rows) {
        gaps->spec = (struct scan_spec){.sink = SINK_ROWS};
        budget = (struct budget){.cost = COST_ROWS};
    }
    budget.amount = partition_budget(cursor->db, &gaps->spec);
    return status == TSDB_OK ? scan_partitions_cut(&cursor->query.range, budget, &gaps->partitions) : status;
}

tsdb_status tsdb_gaps(tsdb_db *db, const tsdb_selection *selection, int64_t nanoseconds, tsdb_cursor **cursor)
{
    REQUIRE(db && cursor);
    static const struct request request = {sizeof(struct gaps), gaps_produce, gaps_free, NULL};
    tsdb_selection wanted;

    *cursor = NULL;
    tsdb_status status =
        nanoseconds >= 0 ? selection_read(selection, &wanted) : FAIL(TSDB_INVALID, "a gap's length cannot be negative");
    if (status == TSDB_OK)
        status = cursor_open(&request, db, &wanted, NULL, cursor);
    if (status == TSDB_OK)
        status = gaps_start((struct gaps *)*cursor, nanoseconds);
    return cursor_deliver(status, cursor);
}
