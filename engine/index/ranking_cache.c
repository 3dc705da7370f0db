/* Keeps rankings in the order of their use. They are made outside the lock, so no query waits for another's. */
#include "engine/index/ranking_cache.h"

#include <string.h>

void ranking_cache_init(struct ranking_cache *cache)
{
    *cache = (struct ranking_cache){0};
    pthread_mutex_init(&cache->lock, NULL);
}

void ranking_cache_free(struct ranking_cache *cache)
{
    for (size_t i = 0; i < CACHED_RANKINGS; i++)
        ranking_release(cache->rankings[i]);
    pthread_mutex_destroy(&cache->lock);
}

static bool ranking_is(const struct ranking *ranking, tsdb_kind kind, const char *label)
{
    return ranking && ranking->kind == kind &&
           (label && ranking->label ? strcmp(label, ranking->label) == 0 : label == ranking->label);
}

/* The place of a cached ranking, or the last place if it is not cached. */
static size_t place_of(const struct ranking_cache *cache, tsdb_kind kind, const char *label)
{
    size_t place = 0;

    while (place < CACHED_RANKINGS - 1 && !ranking_is(cache->rankings[place], kind, label))
        place++;
    return place;
}

/* Puts a ranking at the front, in place of the one at `place`. */
static void put_first(struct ranking_cache *cache, size_t place, struct ranking *ranking)
{
    for (; place > 0; place--)
        cache->rankings[place] = cache->rankings[place - 1];
    cache->rankings[0] = ranking;
}

struct ranking *ranking_cache_find(struct ranking_cache *cache, const struct name_view *view, const char *label)
{
    struct ranking *found = NULL;

    pthread_mutex_lock(&cache->lock);
    size_t place = place_of(cache, view->kind, label);
    if (ranking_is(cache->rankings[place], view->kind, label) &&
        cache->rankings[place]->generation == view->generation) {
        found = ranking_share(cache->rankings[place]);
        put_first(cache, place, found);
    }
    pthread_mutex_unlock(&cache->lock);
    return found;
}

/* Caches a ranking, unless another thread has meanwhile cached one of a later commit. */
static void ranking_keep(struct ranking_cache *cache, struct ranking *ranking)
{
    pthread_mutex_lock(&cache->lock);
    size_t place = place_of(cache, ranking->kind, ranking->label);
    struct ranking *dropped = cache->rankings[place];
    if (ranking_is(dropped, ranking->kind, ranking->label) && dropped->generation >= ranking->generation &&
        dropped->bound >= ranking->bound)
        dropped = NULL;
    else
        put_first(cache, place, ranking_share(ranking));
    pthread_mutex_unlock(&cache->lock);
    ranking_release(dropped);
}

tsdb_status ranking_cache_get(struct ranking_cache *cache, struct name_view *view, const char *label,
                              struct ranking **ranking)
{
    struct ranking *earlier = *ranking = ranking_cache_find(cache, view, label);

    if (earlier && earlier->bound >= view->count)
        return TSDB_OK;
    tsdb_status status = ranking_of_all(view, label, earlier, ranking);
    if (status == TSDB_OK)
        ranking_keep(cache, *ranking);
    ranking_release(earlier);
    return status;
}
