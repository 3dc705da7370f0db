/* Caches the rankings that a handle used last. Within a generation of names, a cached ranking can only lack the newest.
 */
#ifndef ENGINE_INDEX_RANKING_CACHE_H
#define ENGINE_INDEX_RANKING_CACHE_H

#include <pthread.h>

#include "engine/index/ranking.h"

/* Enough for tags, metrics and the few labels that a dashboard groups by. Each ranking takes 4 to 8 bytes a name, and a
 * label's values. */
#define CACHED_RANKINGS 8

struct ranking_cache {
    pthread_mutex_t lock;
    struct ranking *rankings[CACHED_RANKINGS]; /* the last used first; NULL after the last */
};

void ranking_cache_init(struct ranking_cache *cache);
void ranking_cache_free(struct ranking_cache *cache);

/* Gives the cached ranking of the view's generation with one more user, even if it lacks new names; or NULL. */
struct ranking *ranking_cache_find(struct ranking_cache *cache, const struct name_view *view, const char *label);

/* Gives a ranking that has at least the view's names, making it if need be. Release it even after a failure. */
tsdb_status ranking_cache_get(struct ranking_cache *cache, struct name_view *view, const char *label,
                              struct ranking **ranking);

#endif
