/* Stores and removes names, together with their hashes, their index and their counts. */
#ifndef ENGINE_INDEX_NAME_CHANGES_H
#define ENGINE_INDEX_NAME_CHANGES_H

#include "engine/index/inverted_index.h"

/* Bounds the dirty pages of one transaction. */
#define NAMES_PER_TRANSACTION ((size_t)65536)

struct name_and_id {
    const char *name;
    uint32_t id;
};

/* Stores names exactly as they are spelled, in one transaction. Each comes with the id that it had before it was
 * removed, or NO_ID, and leaves with the id that it has. That is another if it has been stored again meanwhile. Gives
 * the view as of the commit, whose transaction has ended. */
tsdb_status names_store(struct store *store, tsdb_kind kind, struct name_and_id *names, size_t count,
                        struct name_view *view);

/* Stores distinct names under the next ids. A NULL leaves its id without a name. */
tsdb_status names_append(struct store *store, tsdb_kind kind, const char *const *names, size_t count);

/* Removes the names of some ids in one range. */
tsdb_status names_remove(struct name_view *view, struct manifest *manifest, struct id_range range, const uint32_t *ids,
                         size_t count);

#endif
