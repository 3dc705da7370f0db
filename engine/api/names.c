/* The public calls that turn names into ids, and back. */
#include "engine/api/database.h"
#include "engine/core/arguments.h"
#include "engine/index/spelling.h"

tsdb_status tsdb_intern(tsdb_db *db, tsdb_kind kind, const char *const *names, size_t count, uint32_t *ids)
{
    REQUIRE(db && (kind == TSDB_TAG || kind == TSDB_METRIC) && (count == 0 || (names && ids)));
    tsdb_status status = core_check(&db->core, ACCESS_WRITE);

    for (size_t i = 0, length; status == TSDB_OK && i < count; i++)
        status = name_check_spelled(kind, names[i], &length);
    return status == TSDB_OK ? catalog_intern(&db->catalog, kind, names, count, ID_FOR_PROGRAM, ids) : status;
}

tsdb_status tsdb_lookup(tsdb_db *db, tsdb_kind kind, const char *name, uint32_t *id)
{
    REQUIRE(db && (kind == TSDB_TAG || kind == TSDB_METRIC) && name && id);
    tsdb_status status = catalog_lookup(&db->catalog, kind, name, ID_FOR_PROGRAM, id);

    if (status == TSDB_OK && *id == NO_ID)
        return FAIL(TSDB_NOT_FOUND, "there is no %s named %s", kind_word(kind), name);
    return status;
}

tsdb_status tsdb_name(tsdb_db *db, tsdb_kind kind, uint32_t id, const char **name)
{
    REQUIRE(db && (kind == TSDB_TAG || kind == TSDB_METRIC) && name);
    tsdb_status status = core_check(&db->core, ACCESS_READ);

    *name = NULL;
    return status == TSDB_OK ? catalog_name(&db->catalog, kind, id, name) : status;
}

uint64_t tsdb_hold_names(tsdb_db *db)
{
    return db && !store_inherited(db->core.store) ? catalog_hold(&db->catalog, ID_FOR_PROGRAM) : 0;
}

void tsdb_release_names(tsdb_db *db, uint64_t period)
{
    if (db && !store_inherited(db->core.store))
        catalog_release(&db->catalog, period);
}
