/* Allocates and grows arrays. */
#include "codec_gpu/runtime/memory.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

/* Only advice: where the kernel declines, the array works as well on small pages. */
static void prefer_huge_pages(char *memory, size_t bytes)
{
    size_t page = 4096, lead = (uintptr_t)memory % page;

    /* Covering the allocator's whole mapping keeps it in one piece, which realloc needs to move it without copying. */
    if (memory && bytes >= 2 * HUGE_PAGE_BYTES)
        (void)madvise(memory - lead, bytes + lead, MADV_HUGEPAGE);
}

void *array_new(size_t count, size_t element_size)
{
    size_t bytes;

    if (__builtin_mul_overflow(count, element_size, &bytes))
        return NULL;
    char *memory = malloc(bytes ? bytes : 1);
    prefer_huge_pages(memory, bytes);
    return memory;
}

codec_status array_grow(void *array, size_t *capacity, size_t needed, size_t element_size)
{
    char *items;
    size_t bytes, wanted = *capacity < 8 ? 16 : *capacity + *capacity / 2;

    memcpy(&items, array, sizeof items);
    if (items && needed <= *capacity)
        return CODEC_OK;
    if (wanted < needed)
        wanted = needed;
    if (__builtin_mul_overflow(wanted, element_size, &bytes))
        return FAIL_NO_MEMORY();
    items = realloc(items, bytes);
    if (!items)
        return FAIL_NO_MEMORY();
    prefer_huge_pages(items, bytes);
    memcpy(array, &items, sizeof items);
    *capacity = wanted;
    return CODEC_OK;
}

codec_status array_renew(void *array, size_t *capacity, size_t needed, size_t element_size)
{
    enum { SPARE_PART = 16 }; /* the next need is often a little greater */
    char *items;

    memcpy(&items, array, sizeof items);
    if (items && needed <= *capacity)
        return CODEC_OK;
    free(items);
    needed += needed / SPARE_PART;
    items = array_new(needed, element_size);
    memcpy(array, &items, sizeof items);
    *capacity = items ? needed : 0;
    return items ? CODEC_OK : FAIL_NO_MEMORY();
}
