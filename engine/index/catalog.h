/* The database's tags and metrics, as one handle knows them. Names are read from the store only as they are asked for.
 */
#ifndef ENGINE_INDEX_CATALOG_H
#define ENGINE_INDEX_CATALOG_H

#include <pthread.h>

#include "engine/index/held_names.h"
#include "engine/index/ranking_cache.h"

struct catalog {
    struct store *store;
    pthread_mutex_t lock; /* over the held names */
    struct held_names held;
    struct ranking_cache rankings;
    _Atomic uint64_t names_read;
};

/* The handle must hold the name of any id that reaches its program. */
enum id_use { ID_FOR_LIBRARY, ID_FOR_PROGRAM };

void catalog_init(struct catalog *catalog, struct store *store);
void catalog_free(struct catalog *catalog);

/* Gives the ids of valid names, storing those that are new. A removed name that the handle holds gets its id back. */
tsdb_status catalog_intern(struct catalog *catalog, tsdb_kind kind, const char *const *names, size_t count,
                           enum id_use use, uint32_t *ids);

/* Gives a stored name's id, or NO_ID. */
tsdb_status catalog_lookup(struct catalog *catalog, tsdb_kind kind, const char *name, enum id_use use, uint32_t *id);

/* Gives an id's name, and holds it. It is empty if the name was removed before the handle held it. */
tsdb_status catalog_name(struct catalog *catalog, tsdb_kind kind, uint32_t id, const char **name);

/* Holds the names that a view has for some ids. NULL stands for the ids from 0. */
tsdb_status catalog_hold_viewed(struct catalog *catalog, struct name_view *view, const uint32_t *ids, size_t count);

/* Holds the names of the ids that a program appends under, and fails if one has none. It passes over provisional ids,
 * and all others are below `bound`. */
tsdb_status catalog_hold_appended(struct catalog *catalog, tsdb_kind kind, const uint32_t *ids, size_t count,
                                  uint32_t bound);

/* As held_names_hold and held_names_release. */
uint64_t catalog_hold(struct catalog *catalog, enum id_use use);
void catalog_release(struct catalog *catalog, uint64_t period);

/* Adds a view's reads to the handle's counter. */
void catalog_view_close(struct catalog *catalog, const struct name_view *view);

/* Searches for a name as it is, and else in canonical form. */
tsdb_status catalog_find(struct name_view *view, const char *name, struct name_search *search);

#endif
