/* Finds a selector's series in the handle's cache, and searches the segments that the cache has not seen. The search
 * runs outside the lock, so no query waits for another's. */
#include "query/promql/plan/series_cache.h"

#include "codec_gpu/cpu/sort.h"
#include "engine/api/database.h"
#include "query/scan/series_search.h"

/* Enough for the selectors of several dashboards. */
#define CACHED_SELECTORS 256
/* The lists may take this part of memory_bytes. */
#define BUDGET_PART 16
/* Times are rounded outwards to a power of two, so that a range which moves with the clock stays the same for a while.
 * That is 2^38 ns, or 4.6 minutes, unless an eighth of the range is more. */
#define LEAST_ROUNDING_BITS 38U
#define ROUNDING_PART_BITS 3

struct cached_selector {
    char *key; /* the rounded times and the matchers */
    size_t key_bytes;
    uint64_t name_generation;
    uint64_t next_sequence; /* it has seen the segments before this one */
    struct matched_series *matched;
};

/* The most recently used come first. */
struct series_cache {
    struct cached_selector entries[CACHED_SELECTORS + 1];
    size_t count;
};

void matched_series_release(struct matched_series *matched)
{
    if (matched && atomic_fetch_sub(&matched->users, 1) == 1) {
        parsed_tags_free(matched->tags);
        free(matched);
    }
}

static struct matched_series *matched_series_share(struct matched_series *matched)
{
    atomic_fetch_add(&matched->users, 1);
    return matched;
}

static void entry_free(const struct cached_selector *entry)
{
    free(entry->key);
    matched_series_release(entry->matched);
}

static void series_cache_free(void *opaque)
{
    struct series_cache *cache = opaque;

    while (cache->count > 0)
        entry_free(&cache->entries[--cache->count]);
    free(cache);
}

/* Gives the place of the entry with the same key, or the count. */
static size_t entry_find(const struct series_cache *cache, const struct cached_selector *wanted)
{
    size_t place = 0;

    while (place < cache->count && (cache->entries[place].key_bytes != wanted->key_bytes ||
                                    memcmp(cache->entries[place].key, wanted->key, wanted->key_bytes) != 0))
        place++;
    return place;
}

/* Gives what is known of a selector, without its key. A list that is newer than the snapshot may lack deleted series,
 * and one of another generation may have series without names. */
static struct cached_selector entry_fetch_earlier(tsdb_db *db, const struct cached_selector *wanted)
{
    struct cached_selector known = {0};

    pthread_mutex_lock(&db->series_cache.lock);
    const struct series_cache *cache = db->series_cache.contents;
    const struct cached_selector *entry = cache ? &cache->entries[entry_find(cache, wanted)] : NULL;
    if (entry && entry < cache->entries + cache->count && entry->name_generation == wanted->name_generation &&
        entry->next_sequence <= wanted->next_sequence)
        known = (struct cached_selector){.next_sequence = entry->next_sequence,
                                         .matched = matched_series_share(entry->matched)};
    pthread_mutex_unlock(&db->series_cache.lock);
    return known;
}

/* Takes over the entry. */
static tsdb_status entry_keep(tsdb_db *db, struct cached_selector entry)
{
    pthread_mutex_lock(&db->series_cache.lock);
    if (!db->series_cache.contents)
        db->series_cache.contents = calloc(1, sizeof(struct series_cache));
    db->series_cache.free = series_cache_free;

    struct series_cache *cache = db->series_cache.contents;
    if (cache) {
        const size_t place = entry_find(cache, &entry);
        uint64_t bytes = 0;
        size_t kept = 0;

        if (place < cache->count)
            entry_free(&cache->entries[place]);
        else
            cache->count++;
        memmove(cache->entries + 1, cache->entries, place * sizeof entry);
        cache->entries[0] = entry;
        for (; kept < MIN(cache->count, (size_t)CACHED_SELECTORS); kept++) {
            const struct matched_series *matched = cache->entries[kept].matched;
            bytes +=
                cache->entries[kept].key_bytes + matched->count * sizeof(uint64_t) + parsed_tags_bytes(matched->tags);
            if (bytes > db->core.options.memory_bytes / BUDGET_PART)
                break;
        }
        while (cache->count > kept)
            entry_free(&cache->entries[--cache->count]);
    } else {
        entry_free(&entry);
    }
    pthread_mutex_unlock(&db->series_cache.lock);
    return FAIL_UNLESS_ALLOCATED(cache);
}

static tsdb_status key_make(const struct expression *selector, const struct box *box, struct cached_selector *entry)
{
    const int64_t times[] = {box->first_time, box->last_time};
    const tsdb_matcher *end = selector->matchers + selector->matcher_count;

    entry->key_bytes = sizeof times;
    for (const tsdb_matcher *matcher = selector->matchers; matcher < end; matcher++)
        entry->key_bytes += 1 + strlen(matcher->label) + 1 + strlen(matcher->value) + 1;
    if (!(entry->key = malloc(entry->key_bytes)))
        return FAIL_NO_MEMORY();
    char *at = mempcpy(entry->key, times, sizeof times);
    for (const tsdb_matcher *matcher = selector->matchers; matcher < end; matcher++) {
        *at++ = (char)matcher->op;
        at = stpcpy(stpcpy(at, matcher->label) + 1, matcher->value) + 1;
    }
    return TSDB_OK;
}

static bool has_tombstone_since(const struct segment_set *set, uint64_t sequence)
{
    for (size_t i = set->segments.count; i-- > 0 && set->segments.items[i]->last_sequence >= sequence;) {
        if (set->segments.items[i]->tombstone)
            return true;
    }
    return false;
}

/* Replaces a list, or NULL, by one that also has the found series. */
static tsdb_status series_join(struct matched_series **matched, const struct integer_table *found, unsigned threads)
{
    const uint64_t *old = *matched ? (*matched)->series : NULL;
    const uint32_t old_count = *matched ? (*matched)->count : 0;
    struct matched_series *joined = malloc(sizeof *joined + ((size_t)old_count + found->count) * sizeof *old);
    uint32_t *order = array_new(found->count, sizeof *order), count = 0;
    tsdb_status status = joined && order ? TSDB_OK : FAIL_NO_MEMORY();

    for (uint32_t i = 0; order && i < found->count; i++)
        order[i] = i;
    if (status == TSDB_OK)
        status = cpu_sort_indexes(found->keys, false, order, found->count, threads);
    if (status == TSDB_OK && joined && order) {
        for (uint32_t i = 0, j = 0; i < old_count || j < found->count;) {
            const uint64_t a = i < old_count ? old[i] : UINT64_MAX,
                           b = j < found->count ? found->keys[order[j]] : UINT64_MAX;
            joined->series[count++] = MIN(a, b);
            i += a <= b;
            j += b <= a;
        }
        atomic_init(&joined->users, 1);
        atomic_init(&joined->tags, NULL);
        joined->count = count;
        matched_series_release(*matched);
        *matched = joined;
    } else {
        free(joined);
    }
    free(order);
    return status;
}

tsdb_status series_match(tsdb_db *db, struct snapshot *snapshot, const struct expression *selector,
                         const struct filter *filter, struct progress *progress, struct matched_series **matched)
{
    const uint64_t part = time_offset(filter->box.first_time, filter->box.last_time) >> ROUNDING_PART_BITS;
    const int64_t rounding = (int64_t)low_mask(MAX(bit_length(part), LEAST_ROUNDING_BITS));
    struct cached_selector entry = {.name_generation = snapshot->manifest.name_generation,
                                    .next_sequence = snapshot->manifest.next_sequence};
    struct filter rounded = *filter;
    struct integer_table found = {0};

    *matched = NULL;
    rounded.box.first_time &= ~rounding;
    rounded.box.last_time |= rounding;
    tsdb_status status = key_make(selector, &rounded.box, &entry);
    if (status != TSDB_OK)
        return status;
    struct cached_selector known = entry_fetch_earlier(db, &entry);
    if (known.matched && has_tombstone_since(snapshot->set, known.next_sequence)) {
        matched_series_release(known.matched);
        known = (struct cached_selector){0};
    }
    *matched = known.matched;

    const struct series_known earlier = {known.next_sequence, *matched ? (*matched)->series : NULL,
                                         *matched ? (*matched)->count : 0};
    status = series_search_since(snapshot, &rounded, earlier, progress, &found);
    if (status == TSDB_OK && (!*matched || found.count > 0))
        status = series_join(matched, &found, db->core.options.threads);
    integer_table_free(&found);
    if (status != TSDB_OK || !*matched) {
        free(entry.key);
        return status;
    }
    entry.matched = matched_series_share(*matched);
    return entry_keep(db, entry);
}
