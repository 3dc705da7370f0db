/* The public calls that keep a database in order: retention, upkeep, compaction, checks and copies. */
#include "engine/api/database.h"
#include "engine/core/arguments.h"
#include "engine/maintenance/check.h"
#include "engine/maintenance/salvage.h"
#include "engine/write/retention.h"
#include "engine/write/retention_clock.h"

static tsdb_status watch_read(const tsdb_watch *given, tsdb_watch *watch)
{
    return sized_read(watch, sizeof *watch, given, "tsdb_watch");
}

tsdb_status tsdb_retain(tsdb_db *db, const char *metric, int64_t nanoseconds)
{
    REQUIRE(db);
    uint32_t id = 0;
    int pin = -1;

    if (nanoseconds < NANOSECONDS_PER_SECOND && nanoseconds != TSDB_RETAIN_FOREVER &&
        !(metric && nanoseconds == TSDB_RETAIN_DEFAULT))
        return FAIL(TSDB_INVALID,
                    "a retention is a second or more in nanoseconds, forever, or for a metric the default");
    tsdb_status status = core_check(&db->core, ACCESS_WRITE);
    /* Upkeep must not remove the metric before it has its rule. */
    if (status == TSDB_OK && metric)
        status = from_store(store_pin_names(db->core.store, &pin));
    if (status == TSDB_OK && metric)
        status = tsdb_intern(db, TSDB_METRIC, &metric, 1, &id);
    if (status == TSDB_OK)
        status = retention_set(&db->core, metric ? id : RULE_OF_DATABASE, nanoseconds);
    store_unlock(pin);
    if (status == TSDB_OK)
        upkeep_follow(&db->upkeep, 0);
    return status;
}

tsdb_status tsdb_get_retention(tsdb_db *db, const char *metric, int64_t *nanoseconds)
{
    REQUIRE(db && nanoseconds);
    uint32_t id = NO_ID;
    tsdb_status status = metric ? catalog_lookup(&db->catalog, TSDB_METRIC, metric, ID_FOR_LIBRARY, &id) : TSDB_OK;

    *nanoseconds = TSDB_RETAIN_DEFAULT;
    return status == TSDB_OK ? retention_get(&db->core, metric ? id : RULE_OF_DATABASE, nanoseconds) : status;
}

tsdb_status tsdb_upkeep(tsdb_db *db, bool *more)
{
    REQUIRE(db && more);
    tsdb_status status = core_check(&db->core, ACCESS_WRITE);

    *more = false;
    return status == TSDB_OK ? upkeep_step(&db->upkeep, more) : status;
}

tsdb_status tsdb_compact(tsdb_db *db, const tsdb_watch *watch, bool *shrunk)
{
    REQUIRE(db);
    tsdb_watch own;
    bool unasked;
    tsdb_status status = watch_read(watch, &own);

    shrunk = shrunk ? shrunk : &unasked;
    *shrunk = false;
    if (status == TSDB_OK)
        status = writer_commit(&db->writer, &(uint64_t){0});
    return status == TSDB_OK ? upkeep_compact(&db->upkeep, own, shrunk) : status;
}

tsdb_status tsdb_backup(tsdb_db *db, const char *path, const tsdb_watch *watch)
{
    REQUIRE(db && path && *path);
    tsdb_watch own;
    tsdb_status status = core_check(&db->core, ACCESS_READ);

    if (status == TSDB_OK)
        status = watch_read(watch, &own);
    return status == TSDB_OK ? backup_make(db->core.store, path, own) : status;
}

tsdb_status tsdb_check(const char *path, const tsdb_watch *watch)
{
    REQUIRE(path && *path);
    tsdb_watch own;
    tsdb_status status = watch_read(watch, &own);

    return status == TSDB_OK ? check_path(path, own) : status;
}

tsdb_status tsdb_salvage(const char *path, const char *copy, const tsdb_watch *watch)
{
    REQUIRE(path && *path && copy && *copy);
    tsdb_watch own;
    tsdb_status status = watch_read(watch, &own);

    return status == TSDB_OK ? salvage_run(path, copy, own) : status;
}
