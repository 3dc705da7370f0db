/* Copies of strings that never move, and are freed together. */
#ifndef ENGINE_TEXT_POOL_H
#define ENGINE_TEXT_POOL_H

#include <stddef.h>

struct text_pool {
    struct text_slab *latest;
    size_t used, size; /* of the latest slab */
};

/* Copies a text, which need not be terminated, and terminates the copy. NULL if there is no memory. */
char *text_pool_copy(struct text_pool *pool, const void *text, size_t length);
void text_pool_free(struct text_pool *pool);

#endif
