/* A hash table with linear probing over names that share one buffer. */
#include "tools/import/name_index.h"

#include <stdlib.h>
#include <xxhash.h>

/* Holds the names of a typical file without growing. */
#define FIRST_SLOT_COUNT 256

/* The slot that holds the name, or the empty one where it belongs. */
static uint32_t *find_slot(const struct name_index *index, struct slice name)
{
    for (size_t i = XXH3_64bits(name.bytes, name.length);; i++) {
        uint32_t *slot = &index->slots[i & (index->slot_count - 1)];
        if (*slot == 0)
            return slot;

        struct slice held = name_index_at(index, *slot - 1);
        if (held.length == name.length && memcmp(held.bytes, name.bytes, name.length) == 0)
            return slot;
    }
}

static bool grow(struct name_index *index)
{
    size_t slot_count = index->slot_count > 0 ? 2 * index->slot_count : FIRST_SLOT_COUNT;
    size_t *ends = slot_count <= UINT32_MAX ? realloc(index->ends, slot_count / 2 * sizeof *ends) : NULL;
    if (!ends)
        return false;
    index->ends = ends;

    uint32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    free(index->slots);
    index->slots = slots;
    index->slot_count = slot_count;
    for (uint32_t number = 0; number < index->count; number++)
        *find_slot(index, name_index_at(index, number)) = number + 1;
    return true;
}

bool name_index_find(const struct name_index *index, struct slice name, uint32_t *number)
{
    uint32_t slot = index->count > 0 ? *find_slot(index, name) : 0;

    *number = slot - 1;
    return slot != 0;
}

bool name_index_add(struct name_index *index, struct slice name, uint32_t *number)
{
    if (index->count == index->slot_count / 2 && !grow(index))
        return false;

    uint32_t *slot = find_slot(index, name);
    if (*slot == 0) {
        buffer_add(&index->text, name.bytes, name.length);
        buffer_add(&index->text, &(uint64_t){0}, sizeof(uint64_t));
        if (index->text.failed)
            return false;
        index->text.length -= sizeof(uint64_t) - 1;
        index->ends[index->count++] = index->text.length - 1;
        *slot = index->count;
    }
    *number = *slot - 1;
    return true;
}

void name_index_free(struct name_index *index)
{
    buffer_free(&index->text);
    free(index->ends);
    free(index->slots);
    *index = (struct name_index){0};
}
