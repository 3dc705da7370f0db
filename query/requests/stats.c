/* Measures a database. */
#include "engine/arguments.h"
#include "query/pass.h"
#include "query/query.h"

static void segments_measure(const struct segment_set *set, tsdb_stats *stats)
{
    stats->segments = set->segments.count;
    for (size_t i = 0; i < set->segments.count; i++) {
        stats->chunks += set->segments.items[i]->count;
        stats->chunk_bytes += set->segments.items[i]->stored_bytes;
    }
}

tsdb_status tsdb_get_stats(tsdb_db *db, tsdb_stats *stats)
{
    REQUIRE(db && stats);
    const struct goal goal = {
        .sink = SINK_STATES, .measure = MEASURE_TIMES, .outputs = {OUTPUT_COUNT}, .output_count = 1};
    struct query query = {0};
    struct result result = {0};
    tsdb_stats own = {0};

    tsdb_status status = query_open(db, &(tsdb_selection){0}, "none", &query);
    if (status == TSDB_OK)
        status = query_find_dead(&query, false);
    query.scope.by_series = true; /* which, unlike slots, needs no names */
    if (status == TSDB_OK)
        status = pass_run(&query.scope, &goal, &result);
    if (status == TSDB_OK) {
        own.series = result.count;
        for (size_t i = 0; i < result.count; i++)
            own.points += result_column(&result, 0)[i];
        segments_measure(query.snapshot.set, &own);
        own.file_bytes = store_file_bytes(db->store);
        status = sized_write(stats, &own, sizeof own, "tsdb_stats");
    }
    result_free(&result);
    query_close(&query);
    return status;
}
