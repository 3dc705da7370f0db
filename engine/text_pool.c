/* Packs strings into a chain of slabs. */
#include "engine/text_pool.h"

#include <stdlib.h>
#include <string.h>

#include "codec_gpu/format/inline.h"

/* Slabs double between these sizes, so that a few names take little memory and many take few allocations. */
#define LEAST_SLAB_BYTES ((size_t)256)
#define MOST_SLAB_BYTES ((size_t)1 << 20)

struct text_slab {
    struct text_slab *earlier;
    char bytes[];
};

char *text_pool_copy(struct text_pool *pool, const void *text, size_t length)
{
    if (length >= pool->size - pool->used) {
        size_t size = length + MIN(2 * pool->size + LEAST_SLAB_BYTES, MOST_SLAB_BYTES);
        struct text_slab *slab = malloc(sizeof *slab + size);
        if (!slab)
            return NULL;
        slab->earlier = pool->latest;
        *pool = (struct text_pool){slab, 0, size};
    }

    char *copy = memcpy(pool->latest->bytes + pool->used, text, length);
    copy[length] = '\0';
    pool->used += length + 1;
    return copy;
}

void text_pool_free(struct text_pool *pool)
{
    while (pool->latest) {
        struct text_slab *slab = pool->latest;
        pool->latest = slab->earlier;
        free(slab);
    }
    *pool = (struct text_pool){0};
}
