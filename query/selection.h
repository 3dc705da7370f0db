/* Turns the names and times that a caller selects into a filter. */
#ifndef QUERY_SELECTION_H
#define QUERY_SELECTION_H

#include "engine/database.h"
#include "query/filter.h"

/* What results are told apart and sorted by, most significant first. */
struct keys {
    tsdb_kind kinds[KINDS];
    unsigned count;
};

#define KEYS_SERIES ((struct keys){{TSDB_TAG, TSDB_METRIC}, 2})
#define KEYS_NONE ((struct keys){{TSDB_TAG, TSDB_METRIC}, 0})

struct selection {
    struct filter filter;
    bool empty;
    struct keys keys;
    struct selected_ids {
        uint32_t *ids, *ranks; /* behind the filter's map */
        uint32_t *by_rank;     /* the inverse */
        uint32_t shift, bits;  /* of the rank within a slot */
    } kinds[KINDS];
};

/* The selection needs freeing after a failure too. */
tsdb_status selection_resolve(struct snapshot *snapshot, const tsdb_selection *given, struct keys keys,
                              struct selection *selection);
void selection_free(struct selection *selection);

/* The id of a slot's tag or metric, which must be one of the keys. */
static inline uint32_t selection_id(const struct selection *selection, tsdb_kind kind, uint64_t slot)
{
    const struct selected_ids *selected = &selection->kinds[kind];
    return selected->by_rank[slot >> selected->shift & low_mask(selected->bits)];
}

#endif
