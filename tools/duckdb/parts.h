/* Cuts a read into parts, which DuckDB's threads take in turn. */
#ifndef TOOLS_DUCKDB_PARTS_H
#define TOOLS_DUCKDB_PARTS_H

#include "tools/duckdb/failure.h"
#include "tools/text/buffer.h"

/* Some tags, over the times that they have points in or a slice of those. */
struct part {
    size_t first_tag, tag_count;
    int64_t first_time, last_time;
};

/* Starts as all zeros. */
struct parts {
    struct buffer tags;  /* their names, as pointers that last as long as the handle */
    struct buffer items; /* of struct part */
};

/* The selection must have a snapshot. The parts need freeing after a failure too. */
bool parts_cut(tsdb_db *db, const tsdb_selection *selection, struct parts *parts, struct failure *failure);

static inline size_t parts_count(const struct parts *parts)
{
    return parts->items.length / sizeof(struct part);
}

/* Narrows the selection to a part. It then points into the parts, and to `end`. */
void part_select(const struct parts *parts, size_t index, tsdb_selection *selection, int64_t *end);

void parts_free(struct parts *parts);

#endif
