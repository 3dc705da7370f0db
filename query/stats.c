/* Measures a database. */
#include "engine/arguments.h"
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

    tsdb_status status = query_open(db, NULL, NULL, &query);
    if (status == TSDB_OK)
        status = query_start(&query, &goal);
    while (status == TSDB_OK && !query_done(&query)) {
        status = query_step(&query, &result);
        own.series += result.count;
        for (size_t i = 0; status == TSDB_OK && i < result.count; i++)
            own.points += result.columns[0][i];
    }
    if (status == TSDB_OK) {
        segments_measure(query.snapshot.set, &own);
        own.file_bytes = store_file_bytes(db->store);
        status = sized_write(stats, &own, sizeof own, "tsdb_stats");
    }
    result_free(&result);
    query_close(&query);
    return status;
}
