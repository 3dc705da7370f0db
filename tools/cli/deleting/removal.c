/* Counts points by listing their series, and frees their space by calling tsdb_upkeep. */
#include "tools/cli/deleting/removal.h"

#include "tools/cli/invocation/signals.h"

#include <inttypes.h>

/* Upkeep leaves a segment alone once it has met damage there, and goes on with the others. */
#define MOST_DAMAGED_MERGES 100

static bool show_progress(void *context, double done)
{
    (void)context;
    report_share(done);
    return true;
}

tool_status removal_count(struct database *database, const tsdb_selection *points, struct removal *removal)
{
    tsdb_selection watched = *points;
    tsdb_cursor *cursor = NULL;
    size_t rows = 1;

    /* Nothing goes to stdout, so it does not matter whether that is still read. */
    watched.progress = show_progress;
    query_call_begin(&database->queries);
    tsdb_status result = tsdb_series(database->db, &watched, &cursor);
    while (result == TSDB_OK && rows > 0) {
        result = tsdb_next(cursor, &rows);
        for (size_t row = 0; row < rows; row++) {
            removal->points += (uint64_t)tsdb_column_at(cursor, COLUMN_SERIES_COUNT)->integers[row];
            removal->series++;
        }
    }
    /* Removing points needs no reading of them, and is one way to be rid of damaged ones. */
    removal->is_uncounted |= result == TSDB_DAMAGED;
    tool_status status = query_call_end(&database->queries, result == TSDB_DAMAGED ? TSDB_OK : result);
    tsdb_cursor_close(cursor);
    return status;
}

void removal_report(struct removal removal, bool dry_run, bool of_series)
{
    const char *verb = dry_run ? "would remove" : "removed";

    if (removal.is_uncounted)
        report("%s the points, which cannot be counted as the database is damaged; see tsdb-cli check", verb);
    else if (of_series)
        report("%s %" PRIu64 " point%s of %" PRIu64 " series", verb, removal.points, plural(removal.points),
               removal.series);
    else
        report("%s %" PRIu64 " point%s", verb, removal.points, plural(removal.points));
}

tool_status removal_free_space(struct database *database, const char *done)
{
    tsdb_counters counters = {.size = sizeof counters};
    tsdb_status result = TSDB_OK;
    bool more = true;
    unsigned damaged = 0;

    /* Upkeep does not know how much is left, so the progress is a count of the points rewritten. */
    while (result == TSDB_OK && more && !signals_pending()) {
        result = tsdb_upkeep(database->db, &more);
        if (result == TSDB_OK && tsdb_get_counters(database->db, &counters) == TSDB_OK)
            report_count(counters.merged_points);
        if (result == TSDB_DAMAGED && damaged++ == 0)
            report("tsdb-cli: warning: the points are %s, but not all their space is freed: %s", done,
                   tsdb_last_error());
        if (result == TSDB_DAMAGED && damaged < MOST_DAMAGED_MERGES) {
            result = TSDB_OK;
            more = true;
        }
    }
    report_progress_end();

    if (result == TSDB_FULL)
        report("tsdb-cli: warning: the points are %s, but there is no room to free all their space (%s); make "
               "room, and run tsdb-cli compact",
               done, tsdb_last_error());
    else if (result != TSDB_OK && result != TSDB_DAMAGED)
        return FAIL(TOOL_FAILED, "the points are %s, but their space is not freed: %s", done, tsdb_last_error());
    else if (more)
        report("tsdb-cli: interrupted; the points are %s, and later writes or tsdb-cli compact free their space", done);
    return TOOL_OK;
}
