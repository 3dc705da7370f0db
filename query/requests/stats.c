/* Measures a database. */
#include "engine/core/arguments.h"
#include "engine/segment/series_index.h"
#include "query/requests/query.h"
#include "query/scan/pass.h"

static tsdb_status sizes_measure(struct snapshot *snapshot, tsdb_stats *stats)
{
    const struct segment_set *set = snapshot->set;
    const struct manifest *manifest = &snapshot->manifest;
    const struct store_usage usage = store_measure(&snapshot->transaction);
    uint64_t series_index_bytes = 0;
    tsdb_status status = TSDB_OK;

    stats->segments = set->segments.count;
    for (size_t i = 0; status == TSDB_OK && i < set->segments.count; i++) {
        struct series_index index;
        stats->chunks += set->segments.items[i]->count;
        stats->chunk_bytes += set->segments.items[i]->stored_bytes;
        status = series_index_open(&snapshot->transaction, set->segments.items[i], &index);
        series_index_bytes += index.bytes;
    }
    stats->tags = manifest->names[TSDB_TAG] - manifest->removed[TSDB_TAG];
    stats->metrics = manifest->names[TSDB_METRIC] - manifest->removed[TSDB_METRIC];
    stats->file_bytes = store_file_bytes(snapshot->owner->core->store);

    /* Each part is cut to what is left, so that they add up even where the counts of pages are damaged. */
    uint64_t left = stats->file_bytes - MIN(stats->file_bytes, stats->chunk_bytes);
    left -= stats->free_bytes = MIN(left, stats->file_bytes - MIN(stats->file_bytes, usage.used));
    left -= stats->index_bytes = MIN(left, usage.tables[TABLE_NAME_INDEX] + series_index_bytes);
    left -= stats->name_bytes =
        MIN(left, usage.tables[TABLE_NAMES] + usage.tables[TABLE_NAME_HASHES] - series_index_bytes);
    stats->other_bytes = left;
    return status;
}

tsdb_status tsdb_get_stats(tsdb_db *db, tsdb_stats *stats)
{
    REQUIRE(db && stats);
    const struct scan_spec spec = {
        .sink = SINK_STATES, .measure = MEASURE_TIMES, .outputs = {OUTPUT_COUNT}, .output_count = 1};
    struct query query = {0};
    struct result result = {0};
    tsdb_stats own = {0};

    tsdb_status status = query_open(db, &(tsdb_selection){0}, GROUP_BY("none"), &query);
    if (status == TSDB_OK)
        status = query_find_dead(&query, false);
    query.range.by_series = true; /* which, unlike group ids, needs no names */
    if (status == TSDB_OK)
        status = pass_run(&query.range, &spec, &result);
    if (status == TSDB_OK) {
        own.series = result.count;
        for (size_t i = 0; i < result.count; i++)
            own.points += result_column(&result, 0)[i];
        status = sizes_measure(&query.snapshot, &own);
    }
    if (status == TSDB_OK)
        status = sized_write(stats, &own, sizeof own, "tsdb_stats");
    result_free(&result);
    query_close(&query);
    return status;
}

tsdb_status tsdb_get_sizes(tsdb_db *db, tsdb_stats *stats)
{
    REQUIRE(db && stats);
    struct snapshot snapshot = {0};
    tsdb_stats own = {0};
    tsdb_status status = snapshot_open(&db->snapshots, &snapshot);

    if (status == TSDB_OK)
        status = sizes_measure(&snapshot, &own);
    if (status == TSDB_OK)
        status = sized_write(stats, &own, sizeof own, "tsdb_stats");
    snapshot_close(&snapshot);
    return status;
}
