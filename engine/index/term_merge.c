/* Merges the walks over several ranges of the inverted index, through a binary heap. */
#include "engine/index/term_merge.h"

#include <string.h>

#include "codec_gpu/runtime/memory.h"

static bool term_is_below(const struct term_merge *merge, uint32_t left, uint32_t right)
{
    return strcmp(merge->walks[left].term.text, merge->walks[right].term.text) < 0;
}

static void heap_sink(struct term_merge *merge, size_t place)
{
    uint32_t *heap = merge->heap, sinking = heap[place];

    for (size_t child; (child = 2 * place + 1) < merge->count; place = child) {
        child += child + 1 < merge->count && term_is_below(merge, heap[child + 1], heap[child]);
        if (!term_is_below(merge, heap[child], sinking))
            break;
        heap[place] = heap[child];
    }
    heap[place] = sinking;
}

tsdb_status term_merge_open(struct name_view *view, const char *label, uint32_t first, struct term_merge *merge)
{
    struct id_range range = id_range_at(0, view->count);
    size_t ranges = 0;
    tsdb_status status = TSDB_OK;

    while (range.count > 0 && range.first + range.count <= first)
        range = id_range_after(range, view->count);
    for (struct id_range later = range; later.count > 0; later = id_range_after(later, view->count))
        ranges++;
    merge->count = 0;
    merge->walks = array_new(ranges, sizeof *merge->walks);
    merge->heap = array_new(ranges, sizeof *merge->heap);
    if (!merge->walks || !merge->heap)
        return FAIL_NO_MEMORY();
    if (!term_make(label, "", &merge->prefix))
        return TSDB_OK;

    /* A range that has none of the terms leaves its walk to the next, so that ranges without names touch no memory. */
    for (; status == TSDB_OK && range.count > 0; range = id_range_after(range, view->count)) {
        struct term_walk *walk = &merge->walks[merge->count];
        status = term_walk_open(view, range, walk);
        if (status == TSDB_OK)
            status = term_walk_seek(walk, &merge->prefix);
        if (status == TSDB_OK && term_walk_within(walk, &merge->prefix)) {
            merge->heap[merge->count] = (uint32_t)merge->count;
            merge->count++;
        }
    }
    for (size_t place = merge->count / 2; place-- > 0;)
        heap_sink(merge, place);
    return status;
}

tsdb_status term_merge_next(struct term_merge *merge)
{
    struct term_walk *walk = &merge->walks[merge->heap[0]];
    tsdb_status status = term_walk_next(walk);

    if (!term_walk_within(walk, &merge->prefix))
        merge->heap[0] = merge->heap[--merge->count];
    heap_sink(merge, 0);
    return status;
}

void term_merge_close(struct term_merge *merge)
{
    free(merge->heap);
    free(merge->walks);
}
