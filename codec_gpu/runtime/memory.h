/* Arrays on the heap. Release all of them with free(). */
#ifndef CODEC_RUNTIME_MEMORY_H
#define CODEC_RUNTIME_MEMORY_H

#include <stdlib.h>

#include "codec_gpu/runtime/status.h"

/* Uninitialised, and never NULL for a count of 0. Large arrays get huge pages, which fault in several times faster. */
void *array_new(size_t count, size_t element_size);

/* Makes room for `needed` elements, growing geometrically. `array` is the address of the pointer to them. On failure
 * the array is as it was. */
codec_status array_grow(void *array, size_t *capacity, size_t needed, size_t element_size);

/* The same for an array whose contents are not needed. On failure it is NULL. */
codec_status array_renew(void *array, size_t *capacity, size_t needed, size_t element_size);

#define LIST(type)                                                                                                     \
    struct {                                                                                                           \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type cannot be parenthesised */                          \
        size_t count;                                                                                                  \
        size_t capacity;                                                                                               \
    }

/* Makes room in a LIST for `more` items after its count. */
#define LIST_RESERVE(list, more)                                                                                       \
    ((list)->items && (list)->count + (more) <= (list)->capacity                                                       \
         ? CODEC_OK                                                                                                    \
         : array_grow(&(list)->items, &(list)->capacity, (list)->count + (more), sizeof *(list)->items))

/* Makes room in a LIST for `needed` items, in place of those that it has. */
#define LIST_RENEW(list, needed) array_renew(&(list)->items, &(list)->capacity, needed, sizeof *(list)->items)

/* Appends an item, and yields the status. */
#define LIST_PUSH(list, item)                                                                                          \
    (LIST_RESERVE(list, 1) == CODEC_OK ? ((list)->items[(list)->count++] = (item), CODEC_OK) : CODEC_NO_MEMORY)

#endif
