/* Keeps the index of names up with the names. */
#ifndef ENGINE_INDEX_INDEX_WRITER_H
#define ENGINE_INDEX_INDEX_WRITER_H

#include "engine/index/inverted_index.h"

/* Indexes the ids that the view's transaction has given out after the first `indexed`. Those in the set have names. It
 * adds earlier ids to the set. */
tsdb_status inverted_index_extend(struct name_view *view, uint32_t indexed, struct id_bitmap *stored);

/* Indexes a range again, in which the ids of the set now have names. */
tsdb_status inverted_index_rewrite(struct name_view *view, struct id_range range, const struct id_bitmap *stored);

#endif
