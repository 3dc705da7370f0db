/* The database's tags and metrics. Names are read from the store only as they are asked for. */
#ifndef ENGINE_CATALOG_H
#define ENGINE_CATALOG_H

#include <pthread.h>

#include "engine/manifest.h"
#include "engine/name_table.h"

/* Stored ids stay below this; those above belong to a writer that has not yet stored the name. */
#define PROVISIONAL_ID (UINT32_C(1) << 31)
#define NO_ID UINT32_MAX

struct catalog {
    struct store *store;
    pthread_mutex_t lock;
    struct name_table names[KINDS];
    uint32_t *sorted[KINDS]; /* the first `sorted_count` ids, in the order of their names */
    uint32_t sorted_count[KINDS];
};

void catalog_init(struct catalog *catalog, struct store *store);
void catalog_free(struct catalog *catalog);

/* Gives the ids of valid names, storing those that are new. */
tsdb_status catalog_intern(struct catalog *catalog, tsdb_kind kind, const char *const *names, size_t count,
                           uint32_t *ids);

/* Gives a name's id as of the transaction or later, or NO_ID. */
tsdb_status catalog_find(struct catalog *catalog, struct transaction *transaction, tsdb_kind kind, const char *name,
                         uint32_t *id);

/* Fills `ids` with all ids below `count`, which the transaction has, in the order of their names. */
tsdb_status catalog_sorted(struct catalog *catalog, struct transaction *transaction, tsdb_kind kind, uint32_t count,
                           uint32_t *ids);

#endif
