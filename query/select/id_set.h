/* The selected ids of tags, or of metrics. */
#ifndef QUERY_SELECT_ID_SET_H
#define QUERY_SELECT_ID_SET_H

#include "engine/index/inverted_index.h"
#include "engine/util/order.h"

struct id_set {
    uint32_t *ids; /* rising; NULL if all below the count are picked, whether or not they still have names */
    uint32_t count;
};

static inline uint32_t id_set_at(const struct id_set *set, uint32_t place)
{
    return set->ids ? set->ids[place] : place;
}

static inline bool id_set_has(const struct id_set *set, uint32_t id)
{
    return set->ids ? bsearch(&id, set->ids, set->count, sizeof id, id_order) != NULL : id < set->count;
}

/* Takes over a rising list of ids below `total`. A list that has them all is freed, because scans are quicker without
 * one. */
static inline void id_set_adopt(struct id_set *set, uint32_t *ids, size_t count, uint32_t total)
{
    free(set->ids);
    *set = (struct id_set){count < total ? ids : NULL, (uint32_t)count};
    if (!set->ids)
        free(ids);
}

/* Leaves out the ids whose names have been removed. */
static inline tsdb_status id_set_keep_named(struct id_set *set, struct name_view *view)
{
    if (set->ids || set->count == 0 || view->removed == 0)
        return TSDB_OK;
    set->count = name_view_stored(view);
    return stored_ids_list(view, &set->ids);
}

/* Lists the set bits, numbered from `first`, and returns how many there are. */
static inline size_t bitmap_list(const uint64_t *bits, uint32_t words, uint32_t first, uint32_t *ids)
{
    size_t count = 0;

    for (uint32_t word = 0; word < words; word++) {
        for (uint64_t left = bits[word]; left != 0; left &= left - 1)
            ids[count++] = first + 64 * word + (uint32_t)__builtin_ctzll(left);
    }
    return count;
}

#endif
