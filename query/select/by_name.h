/* Picks tags or metrics by exact names and globs. */
#ifndef QUERY_SELECT_BY_NAME_H
#define QUERY_SELECT_BY_NAME_H

#include "engine/catalog.h"
#include "query/select/id_set.h"

/* With a count of 0, picks all. The set needs freeing after a failure too. */
tsdb_status pick_by_name(struct catalog *catalog, struct name_view *view, const char *const *patterns, size_t count,
                         bool exact, struct id_set *set);

#endif
