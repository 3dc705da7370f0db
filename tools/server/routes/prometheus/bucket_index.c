/* An index of keys, with an entry for each, which starts again when it is full. */
#include "tools/server/routes/prometheus/bucket_index.h"

#include "tools/import/name_index.h"

#include <pthread.h>
#include <stdlib.h>

/* Room for some 100,000 histograms of 100 buckets. One that is forgotten costs a query. */
#define INDEX_BYTES_MAX ((size_t)128 << 20)

struct entry {
    int64_t time;
    char *ranges;
    size_t bytes;
};

struct bucket_index {
    pthread_mutex_t lock;
    struct name_index keys;
    struct buffer entries;
    size_t ranges_bytes;
};

static struct entry *entry_at(const struct bucket_index *index, uint32_t number)
{
    return (struct entry *)index->entries.bytes + number;
}

static void forget(struct bucket_index *index)
{
    for (uint32_t i = 0; i < index->entries.length / sizeof(struct entry); i++)
        free(entry_at(index, i)->ranges);
    name_index_free(&index->keys);
    buffer_free(&index->entries);
    index->ranges_bytes = 0;
}

struct bucket_index *bucket_index_create(void)
{
    struct bucket_index *index = malloc(sizeof *index);

    if (index)
        *index = (struct bucket_index){.lock = PTHREAD_MUTEX_INITIALIZER};
    return index;
}

bool bucket_index_has(struct bucket_index *index, struct slice key)
{
    uint32_t number = 0;

    pthread_mutex_lock(&index->lock);
    bool has = name_index_find(&index->keys, key, &number) && entry_at(index, number)->bytes > 0;
    pthread_mutex_unlock(&index->lock);
    return has;
}

/* A new entry is later than any sample. NULL if memory runs out. */
static struct entry *entry_find(struct bucket_index *index, struct slice key)
{
    uint32_t count = index->keys.count, number = 0;

    if (!buffer_reserve(&index->entries, sizeof(struct entry)) || !name_index_add(&index->keys, key, &number))
        return NULL;
    if (number == count)
        buffer_add(&index->entries, &(struct entry){.time = INT64_MAX}, sizeof(struct entry));
    return entry_at(index, number);
}

bool bucket_index_swap(struct bucket_index *index, struct slice key, int64_t time, struct slice ranges,
                       struct buffer *earlier)
{
    char *copy = malloc(ranges.length + 1);

    if (copy && ranges.length > 0)
        memcpy(copy, ranges.bytes, ranges.length);
    pthread_mutex_lock(&index->lock);

    struct entry *entry = copy ? entry_find(index, key) : NULL;
    bool remembers = entry && entry->time < time;
    if (remembers)
        buffer_add(earlier, entry->ranges, entry->bytes);
    if (entry) {
        index->ranges_bytes += ranges.length - entry->bytes;
        free(entry->ranges);
        *entry = (struct entry){time, copy, ranges.length};
    } else {
        free(copy);
    }
    if (!entry || index->keys.bytes + index->entries.length + index->ranges_bytes > INDEX_BYTES_MAX)
        forget(index);
    pthread_mutex_unlock(&index->lock);
    return remembers;
}

void bucket_index_free(struct bucket_index *index)
{
    if (!index)
        return;
    forget(index);
    pthread_mutex_destroy(&index->lock);
    free(index);
}
