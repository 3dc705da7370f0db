/* Searches sets of ids, and adds to them. */
#include "engine/index/id_bitmap.h"

#include "codec_gpu/runtime/inline.h"

#define BLOCK_IDS 256

void bits_fill(uint64_t *words, uint32_t first, uint32_t count)
{
    for (uint32_t taken; count > 0; first += taken, count -= taken) {
        taken = MIN(count, 64 - first % 64);
        words[first / 64] |= UINT64_MAX >> (64 - taken) << first % 64;
    }
}

bool id_bitmap_has_all(const struct id_bitmap *bitmap, uint32_t first, uint32_t last)
{
    for (uint64_t id = first; id <= last; id += 64 - id % 64) {
        const uint64_t *page =
            id / BITMAP_PAGE_IDS < bitmap->pages.count ? bitmap->pages.items[id / BITMAP_PAGE_IDS] : NULL;
        uint64_t wanted = UINT64_MAX >> (63 - MIN(63, last - id)) << id % 64;
        if (!page || (page[id % BITMAP_PAGE_IDS / 64] & wanted) != wanted)
            return false;
    }
    return true;
}

/* Whether it has every id between a block's least and greatest, if those are near enough to try. The fixed count lets
 * the compiler use vector instructions. */
static bool block_is_within(const struct id_bitmap *bitmap, const uint32_t ids[BLOCK_IDS])
{
    int32_t least = INT32_MAX, most = 0;

    for (size_t i = 0; i < BLOCK_IDS; i++) {
        least = MIN(least, (int32_t)ids[i]);
        most = MAX(most, (int32_t)ids[i]);
    }
    return least >= 0 && most - least < 16 * BLOCK_IDS && id_bitmap_has_all(bitmap, (uint32_t)least, (uint32_t)most);
}

size_t id_bitmap_first_lacking(const struct id_bitmap *bitmap, const uint32_t *ids, size_t from, size_t count)
{
    while (from < count) {
        if (from % BLOCK_IDS == 0 && count - from >= BLOCK_IDS && block_is_within(bitmap, ids + from))
            from += BLOCK_IDS;
        else if (id_bitmap_has(bitmap, ids[from]))
            from++;
        else
            break;
    }
    return from;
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
