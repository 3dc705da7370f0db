/* The public calls that start a read, a listing or an aggregation. */
#include "engine/arguments.h"
#include "query/cursor.h"
#include "query/grouping.h"

static tsdb_type output_type(enum output output)
{
    if (output == OUTPUT_FIRST_TIME || output == OUTPUT_LAST_TIME)
        return TSDB_TYPE_TIME;
    return output == OUTPUT_COUNT ? TSDB_TYPE_INTEGER : TSDB_TYPE_RESULT;
}

static tsdb_status request_start(tsdb_db *db, const tsdb_selection *selection, const char *by, const struct goal *goal,
                                 tsdb_cursor **cursor)
{
    tsdb_status status = cursor_open(db, selection, by, cursor);

    if (status == TSDB_OK) {
        if (goal->sink == SINK_ROWS) {
            cursor_add_column(*cursor, "time", TSDB_TYPE_TIME, 0);
            cursor_add_column(*cursor, "value", TSDB_TYPE_VALUE, 1);
        }
        if (goal->grid.buckets.width)
            cursor_add_column(*cursor, "time", TSDB_TYPE_TIME, SOURCE_KEYS);
        for (uint32_t i = 0; i < goal->output_count; i++)
            cursor_add_column(*cursor, output_name(goal->outputs[i]), output_type(goal->outputs[i]), (int)i);
        status = query_start(&(*cursor)->query, goal);
    }
    return cursor_deliver(status, cursor);
}

tsdb_status tsdb_read(tsdb_db *db, const tsdb_selection *selection, const tsdb_reading *reading, tsdb_cursor **cursor)
{
    REQUIRE(db && !reading && cursor);
    return request_start(db, selection, NULL, &(struct goal){.sink = SINK_ROWS}, cursor);
}

tsdb_status tsdb_series(tsdb_db *db, const tsdb_selection *selection, tsdb_cursor **cursor)
{
    REQUIRE(db && cursor);
    const struct goal goal = {
        .sink = SINK_STATES,
        .measure = MEASURE_TIMES,
        .outputs = {OUTPUT_COUNT, OUTPUT_FIRST_TIME, OUTPUT_LAST_TIME},
        .output_count = 3,
    };

    return request_start(db, selection, NULL, &goal, cursor);
}

tsdb_status tsdb_aggregate(tsdb_db *db, const tsdb_selection *selection, const tsdb_grouping *grouping,
                           tsdb_cursor **cursor)
{
    REQUIRE(db && grouping && cursor);
    const char *by;
    struct goal goal;
    tsdb_status status = grouping_parse(grouping, &by, &goal);

    *cursor = NULL;
    return status == TSDB_OK ? request_start(db, selection, by, &goal, cursor) : status;
}
