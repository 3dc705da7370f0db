/* An open database: the parts of the engine, put together. Only the public calls and the queries see it. */
#ifndef ENGINE_API_DATABASE_H
#define ENGINE_API_DATABASE_H

#include "engine/core/memory_budget.h"
#include "engine/maintenance/upkeep.h"

/* What the query layer keeps between queries. The engine only sees that it is freed. */
struct query_cache {
    pthread_mutex_t lock;
    void *contents; /* or NULL */
    void (*free)(void *contents);
};

struct tsdb_db {
    struct core core;
    struct catalog catalog;
    struct snapshots snapshots;
    struct tsdb_load writer;
    struct upkeep upkeep;
    struct memory_budget memory_budget; /* of its queries */
    struct query_cache gpu_cache, series_cache;
};

static inline tsdb_db *database_of(struct core *core)
{
    return (tsdb_db *)((char *)core - offsetof(tsdb_db, core));
}

#endif
