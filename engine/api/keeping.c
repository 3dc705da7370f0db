/* The public calls that keep a database in order: upkeep, compaction, checks and copies. */
#include "engine/api/database.h"
#include "engine/core/arguments.h"
#include "engine/maintenance/check.h"
#include "engine/maintenance/salvage.h"

static tsdb_status watch_read(const tsdb_watch *given, tsdb_watch *watch)
{
    return sized_read(watch, sizeof *watch, given, "tsdb_watch");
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
