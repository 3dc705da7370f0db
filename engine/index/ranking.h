/* A ranking numbers names in their bytewise order, or in that of their values for one label. It never changes once it
 * is made, so queries share it. */
#ifndef ENGINE_INDEX_RANKING_H
#define ENGINE_INDEX_RANKING_H

#include <stdatomic.h>

#include "codec_gpu/runtime/memory.h"
#include "engine/index/name_view.h"
#include "engine/util/text_pool.h"

struct ranking {
    atomic_uint users;
    tsdb_kind kind;
    const char *label; /* NULL where the names themselves are ranked */

    /* A ranking of all names has those below `bound` that were stored in a generation. It lists them if that is not
     * every id. */
    uint64_t generation;
    uint32_t bound;
    uint32_t *members;

    uint32_t *ranks; /* by place among those, or in a list of ids */
    uint32_t count;
    uint32_t distinct; /* the ranks are those below this, and all occur */

    uint32_t *ids;             /* by rank, without a label */
    LIST(const char *) values; /* by rank, with one */
    struct text_pool pool;
};

/* The place of an id in a ranking of all names, or NO_ID. */
uint32_t ranking_place(const struct ranking *ranking, uint32_t id);

/* The next two give a ranking with one user, which must be released even after a failure. */

/* Ranks all names by the index. `earlier` is NULL, or the same ranking of fewer names in the same generation. No label
 * is PLAIN_LABEL. */
tsdb_status ranking_of_all(struct name_view *view, const char *label, const struct ranking *earlier,
                           struct ranking **ranking);

/* Ranks some names by reading each. NULL stands for the ids from 0. */
tsdb_status ranking_of_list(struct name_view *view, const char *label, const uint32_t *ids, uint32_t count,
                            struct ranking **ranking);

/* These add and drop a user, and both take NULL. */
struct ranking *ranking_share(struct ranking *ranking);
void ranking_release(struct ranking *ranking);

#endif
