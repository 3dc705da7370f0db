#include <stdio.h>
#include <tsdb.h>

int main(void)
{
    tsdb_db *db = NULL;
    tsdb_cursor *cursor = NULL;
    tsdb_grouping hourly = {.size = sizeof hourly, .aggregates = "mean", .by = "none", .every = "1h"};
    size_t rows = 0;

    tsdb_status status = tsdb_open("weather", NULL, &db);
    for (int64_t minute = 0; status == TSDB_OK && minute < 120; minute++)
        status = tsdb_append(db, "roof", "temperature", minute * 60000000000, 20 + (double)minute / 10);
    if (status == TSDB_OK)
        status = tsdb_commit(db);
    if (status == TSDB_OK)
        status = tsdb_aggregate(db, NULL, &hourly, &cursor);
    while (status == TSDB_OK && (status = tsdb_next(cursor, &rows)) == TSDB_OK && rows > 0) {
        const tsdb_column *time = tsdb_column_at(cursor, 0), *mean = tsdb_column_at(cursor, 1);
        for (size_t i = 0; i < rows; i++)
            printf("%lld %g\n", (long long)time->integers[i], mean->doubles[i]);
    }
    if (status != TSDB_OK)
        (void)fprintf(stderr, "%s\n", tsdb_last_error());
    tsdb_cursor_close(cursor);
    return tsdb_close(db) != TSDB_OK || status != TSDB_OK;
}
