/* The public calls that open, describe and close a database. */
#include "engine/api/database.h"

#include <stdio.h>

#include "codec_gpu/runtime/gpu.h"
#include "engine/core/arguments.h"
#include "engine/core/options.h"

const char *tsdb_last_error(void)
{
    return failure_message();
}

const char *tsdb_version(void)
{
    return TSDB_VERSION;
}

static tsdb_status store_open_for(const char *path, const tsdb_options *options, struct store **store)
{
    const struct store_options store_options = manifest_store_options(!(options->flags & TSDB_OPEN_READ_ONLY));

    return from_store(store_open(path, &store_options, store));
}

static void query_cache_free(struct query_cache *cache)
{
    if (cache->contents)
        cache->free(cache->contents);
    pthread_mutex_destroy(&cache->lock);
}

static void database_free(tsdb_db *db)
{
    upkeep_close(&db->upkeep);
    query_cache_free(&db->gpu_cache);
    query_cache_free(&db->series_cache);
    snapshots_free(&db->snapshots);
    writer_free(&db->writer);
    catalog_free(&db->catalog);
    store_close(db->core.store);
    memory_budget_free(&db->memory_budget);
    devices_free(&db->core.devices);
    free(db);
}

tsdb_status tsdb_open(const char *path, const tsdb_options *options, tsdb_db **db)
{
    REQUIRE(path && *path && db);
    tsdb_db *fresh = calloc(1, sizeof *fresh);
    struct timing timing = timing_start();

    *db = NULL;
    if (!fresh)
        return FAIL_NO_MEMORY();
    tsdb_status status = options_read(options, &fresh->core.options);
    if (status == TSDB_OK && fresh->core.options.device == TSDB_DEVICE_GPU) {
        status = gpu_start();
        timing_charge(&timing, PHASE_ALLOCATE);
    }
    if (status == TSDB_OK)
        status = store_open_for(path, &fresh->core.options, &fresh->core.store);
    if (status != TSDB_OK) {
        free(fresh);
        return status;
    }

    devices_init(&fresh->core.devices, &fresh->core.options);
    device_account(&fresh->core.devices, &timing);
    catalog_init(&fresh->catalog, fresh->core.store);
    snapshots_init(&fresh->snapshots, &fresh->core, &fresh->catalog);
    upkeep_init(&fresh->upkeep, &fresh->snapshots);
    writer_init(&fresh->writer, &fresh->snapshots, upkeep_listener(&fresh->upkeep), true);
    memory_budget_init(&fresh->memory_budget, fresh->core.options.memory_bytes);
    pthread_mutex_init(&fresh->gpu_cache.lock, NULL);
    pthread_mutex_init(&fresh->series_cache.lock, NULL);
    if (!(fresh->core.options.flags & TSDB_OPEN_READ_ONLY) && staging_reclaim(fresh->core.store) != TSDB_OK)
        core_warn(&fresh->core, "could not reclaim the space of an unfinished load");
    if ((fresh->core.options.flags & TSDB_OPEN_BACKGROUND) &&
        (status = background_start(&fresh->upkeep, &fresh->writer)) != TSDB_OK)
        database_free(fresh);
    else
        *db = fresh;
    return status;
}

tsdb_status tsdb_close(tsdb_db *db)
{
    /* A child's copy of a handle may have been caught in the middle of a call, so it is not even safe to free. */
    if (!db || store_inherited(db->core.store))
        return TSDB_OK;
    char message[FAILURE_MESSAGE_BYTES];

    background_stop(&db->upkeep.background);
    db->core.options.flags &= ~(uint64_t)TSDB_OPEN_BACKGROUND;
    tsdb_status status = db->core.options.flags & TSDB_OPEN_READ_ONLY ? TSDB_OK : tsdb_commit(db);

    (void)snprintf(message, sizeof message, "%s", failure_message());
    database_free(db);
    failure_record("%s", message);
    return status;
}

const char *tsdb_backends(void)
{
    return gpu_built_in() ? "cpu, cuda" : "cpu";
}

tsdb_status tsdb_gpu_name(const char **name)
{
    REQUIRE(name);
    tsdb_status status = gpu_start();

    *name = status == TSDB_OK ? gpu_name() : NULL;
    return status;
}

tsdb_status tsdb_get_counters(tsdb_db *db, tsdb_counters *counters)
{
    REQUIRE(db && counters);
    tsdb_status status = core_check(&db->core, ACCESS_READ);

    if (status == TSDB_OK) {
        pthread_mutex_lock(&db->core.devices.lock);
        db->core.devices.counters.names_read = db->catalog.names_read;
        status = sized_write(counters, &db->core.devices.counters, sizeof db->core.devices.counters, "tsdb_counters");
        pthread_mutex_unlock(&db->core.devices.lock);
    }
    return status;
}
