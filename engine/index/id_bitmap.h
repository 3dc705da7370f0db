/* A set of ids, as a bitmap that has pages only where it has ids. */
#ifndef ENGINE_INDEX_ID_BITMAP_H
#define ENGINE_INDEX_ID_BITMAP_H

#include "codec_gpu/runtime/memory.h"
#include "engine/core/status.h"

/* A page takes 2 KiB, and the list of pages 1 MiB at most. */
#define BITMAP_PAGE_IDS 16384

/* Starts as all zeros. */
struct id_bitmap {
    LIST(uint64_t *) pages;
};

static inline bool id_bitmap_has(const struct id_bitmap *bitmap, uint32_t id)
{
    const uint64_t *page =
        id / BITMAP_PAGE_IDS < bitmap->pages.count ? bitmap->pages.items[id / BITMAP_PAGE_IDS] : NULL;

    return page && page[id % BITMAP_PAGE_IDS / 64] >> id % 64 & 1;
}

/* Whether it has every id from one to another, both included. */
bool id_bitmap_has_all(const struct id_bitmap *bitmap, uint32_t first, uint32_t last);

/* The place of the first listed id that it lacks, from a place on, or `count`. */
size_t id_bitmap_first_lacking(const struct id_bitmap *bitmap, const uint32_t *ids, size_t from, size_t count);

/* The id must be in the set. */
static inline void id_bitmap_remove(struct id_bitmap *bitmap, uint32_t id)
{
    bitmap->pages.items[id / BITMAP_PAGE_IDS][id % BITMAP_PAGE_IDS / 64] &= ~(UINT64_C(1) << id % 64);
}

/* Adds `count` ids from `first` on. */
tsdb_status id_bitmap_add(struct id_bitmap *bitmap, uint32_t first, uint32_t count);

/* Leaves the set empty and usable. */
void id_bitmap_free(struct id_bitmap *bitmap);

/* Sets `count` bits of a plain bitmap, from `first` on. */
void bits_fill(uint64_t *words, uint32_t first, uint32_t count);

#endif
