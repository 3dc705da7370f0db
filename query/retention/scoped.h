/* Queries for the points that a tombstone would remove. They give out no id to the program, and so hold no name. */
#ifndef QUERY_RETENTION_SCOPED_H
#define QUERY_RETENTION_SCOPED_H

#include "engine/write/rule_scopes.h"
#include "query/requests/cursor.h"

/* The points of a scope from one time up to, and not including, a later one. */
static inline struct tombstone points_of(const struct id_choice kinds[KINDS], int64_t from, int64_t to)
{
    return (struct tombstone){{kinds[TSDB_TAG], kinds[TSDB_METRIC]}, from, to - 1, {0}};
}

/* The columns of tsdb_read. */
enum { READ_TIME = KINDS, READ_VALUE };

/* As tsdb_read. */
tsdb_status scoped_read(tsdb_db *db, tsdb_snapshot *snapshot, const struct tombstone *points, tsdb_cursor **cursor);

/* Adds their number to the count. */
tsdb_status scoped_count(tsdb_db *db, tsdb_snapshot *snapshot, const struct tombstone *points, uint64_t *count);

#endif
