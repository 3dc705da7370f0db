/* Reads points: all of them, the first so many, or each series' latest. */
#include "query/requests/read.h"

#include "engine/core/arguments.h"
#include "query/requests/latest.h"
#include "query/requests/stages.h"
#include "query/requests/unsorted.h"
#include "query/requests/wide.h"
#include "query/scan/pass.h"

/* A smaller partition would cost more in planning than it saves in decoding. */
#define LEAST_PARTITION_ROWS 4096

struct reading {
    tsdb_cursor cursor;
    struct scan_spec spec;
    struct budget budget;
    struct scan_partitions stages; /* each is cut into partitions only when it is reached */
    struct scan_range stage;
    struct scan_partitions partitions;
};

/* Leaves out the series whose latest point is a stale marker. The keys and the three columns lie end to end. */
static void ended_series_drop(struct result *latest)
{
    const uint64_t *values = result_column(latest, 2), *from = latest->keys;
    uint64_t *to = latest->keys;

    for (int column = 0; column < 4; column++) {
        for (size_t row = 0; row < latest->count; row++, from++) {
            if (values[row] != STALE_BITS)
                *to++ = *from;
        }
    }
    latest->count = (size_t)(to - latest->keys) / 4;
}

static tsdb_status reading_produce(tsdb_cursor *cursor)
{
    struct reading *reading = (struct reading *)cursor;
    tsdb_status status = TSDB_OK;

    if (scan_partitions_done(&reading->partitions) && !scan_partitions_done(&reading->stages)) {
        scan_partitions_free(&reading->partitions);
        scan_range_free(&reading->stage);
        status = scan_partitions_next(&reading->stages, &reading->stage);
        if (status == TSDB_OK)
            status = scan_partitions_cut(&reading->stage, reading->budget, &reading->partitions);
    }
    if (status == TSDB_OK && !scan_partitions_done(&reading->partitions)) {
        struct scan_range partition;
        status = scan_partitions_next(&reading->partitions, &partition);
        if (status == TSDB_OK)
            status = pass_run(&partition, &reading->spec, &cursor->result);
        scan_range_free(&partition);
    }
    if (reading->spec.sink == SINK_ROWS)
        cursor->result.grid = (struct cell_grid){0}; /* Its keys are plain group ids. */
    else if (status == TSDB_OK && cursor->result.count > 0)
        ended_series_drop(&cursor->result);
    cursor->done = scan_partitions_done(&reading->partitions) && scan_partitions_done(&reading->stages);
    return status;
}

static void reading_free(tsdb_cursor *cursor)
{
    struct reading *reading = (struct reading *)cursor;

    scan_partitions_free(&reading->partitions);
    scan_range_free(&reading->stage);
    scan_partitions_free(&reading->stages);
}

const struct request reading_request = {sizeof(struct reading), reading_produce, reading_free, NULL};

static tsdb_status reading_restart(tsdb_cursor *cursor, const struct scan_range *range)
{
    struct reading *reading = (struct reading *)cursor;

    scan_partitions_free(&reading->partitions);
    return scan_partitions_cut(range, reading->budget, &reading->partitions);
}

static tsdb_status latest_start(struct reading *reading)
{
    struct query *query = &reading->cursor.query;
    tsdb_status status = latest_prune(query);

    reading->spec = (struct scan_spec){.sink = SINK_STATES,
                                       .details = DETAIL_ENDS | DETAIL_NAN_ENDS,
                                       .outputs = {OUTPUT_LAST_TIME, OUTPUT_LAST_REMAINDER, OUTPUT_LAST},
                                       .output_count = 3};
    reading->budget.cost = COST_CELLS;
    return status == TSDB_OK ? query_find_dead(query, false) : status;
}

tsdb_status reading_start(tsdb_cursor *cursor, const tsdb_reading *wanted)
{
    struct reading *reading = (struct reading *)cursor;
    const struct scan_range *range = &cursor->query.range;
    bool latest = wanted->flags & TSDB_READ_LATEST;

    cursor_add_keys(cursor);
    cursor_add_column(cursor, "time", TSDB_TYPE_TIME, SOURCE_COLUMN, 0);
    reading->spec.with_remainders = cursor->query.plan.has_remainders;
    if (latest)
        cursor_add_numbers(cursor, "value", TSDB_TYPE_VALUE, 2, 1);
    else
        cursor_add_numbers(cursor, "value", TSDB_TYPE_VALUE, 1, reading->spec.with_remainders ? 2 : 0);
    cursor->rows_left = wanted->limit ? wanted->limit : UINT64_MAX;
    reading->spec.sink = SINK_ROWS;
    reading->budget = (struct budget){.cost = COST_ROWS, .amount = partition_budget(cursor->db, &reading->spec)};

    tsdb_status status = query_find_dead(&cursor->query, true);
    if (status == TSDB_OK && latest)
        status = latest_start(reading);
    if (status == TSDB_OK && (wanted->flags & TSDB_READ_WIDE))
        return wide_start(cursor, 1, &(struct wide_source){reading_restart, {.width = 1}});
    reading->stages = scan_partitions_over(range);
    if (status != TSDB_OK || range->places.count == 0)
        return status;
    if (latest || !wanted->limit)
        return LIST_PUSH(&reading->stages.boxes, scan_range_box(range));
    if (wanted->limit < reading->budget.amount / 2)
        reading->budget.amount = MIN(reading->budget.amount, MAX(2 * wanted->limit, LEAST_PARTITION_ROWS));
    return stages_cut(&reading->stages);
}

tsdb_status tsdb_read(tsdb_db *db, const tsdb_selection *selection, const tsdb_reading *reading, tsdb_cursor **cursor)
{
    REQUIRE(db && cursor);
    tsdb_selection points;
    tsdb_reading wanted;
    tsdb_status status = sized_read(&wanted, sizeof wanted, reading, "tsdb_reading");

    *cursor = NULL;
    if (status == TSDB_OK && (wanted.flags & ~(uint64_t)(TSDB_READ_LATEST | TSDB_READ_WIDE)))
        status = FAIL(TSDB_INVALID, "tsdb_reading has an unknown flag");
    if (status == TSDB_OK && (wanted.flags & TSDB_READ_LATEST) && (wanted.flags & TSDB_READ_WIDE))
        status = FAIL(TSDB_INVALID, "TSDB_READ_LATEST does not go with TSDB_READ_WIDE; keep one of them");
    if (status == TSDB_OK)
        status = selection_read(selection, &points);
    if (status == TSDB_OK && (wanted.part || wanted.parts))
        return cursor_deliver(unsorted_open(db, &points, &wanted, cursor), cursor);
    if (status == TSDB_OK)
        status = cursor_open(&reading_request, db, &points, NULL, cursor);
    if (status == TSDB_OK)
        status = reading_start(*cursor, &wanted);
    return cursor_deliver(status, cursor);
}
