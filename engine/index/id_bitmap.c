/* Adds to sets of ids. */
#include "engine/index/id_bitmap.h"

#include "codec_gpu/runtime/inline.h"

void bits_fill(uint64_t *words, uint32_t first, uint32_t count)
{
    for (uint32_t taken; count > 0; first += taken, count -= taken) {
        taken = MIN(count, 64 - first % 64);
        words[first / 64] |= UINT64_MAX >> (64 - taken) << first % 64;
    }
}

tsdb_status id_bitmap_add(struct id_bitmap *bitmap, uint32_t first, uint32_t count)
{
    for (uint32_t taken; count > 0; first += taken, count -= taken) {
        while (bitmap->pages.count <= first / BITMAP_PAGE_IDS) {
            if (LIST_PUSH(&bitmap->pages, NULL) != CODEC_OK)
                return TSDB_NO_MEMORY;
        }
        uint64_t **page = &bitmap->pages.items[first / BITMAP_PAGE_IDS];
        if (!*page && !(*page = calloc(BITMAP_PAGE_IDS / 64, sizeof **page)))
            return FAIL_NO_MEMORY();
        taken = MIN(count, BITMAP_PAGE_IDS - first % BITMAP_PAGE_IDS);
        bits_fill(*page, first % BITMAP_PAGE_IDS, taken);
    }
    return TSDB_OK;
}

void id_bitmap_free(struct id_bitmap *bitmap)
{
    for (size_t i = 0; i < bitmap->pages.count; i++)
        free(bitmap->pages.items[i]);
    free((void *)bitmap->pages.items);
    *bitmap = (struct id_bitmap){0};
}
