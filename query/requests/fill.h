/* Puts rows for the empty buckets among an aggregate's rows, as those stream past. */
#ifndef QUERY_REQUESTS_FILL_H
#define QUERY_REQUESTS_FILL_H

#include "query/scan/result.h"

enum fill_kind { FILL_NONE, FILL_NULL, FILL_ZERO, FILL_PREVIOUS, FILL_LINEAR, FILL_KINDS };

struct fill_rule {
    enum fill_kind kind;
    uint64_t longest; /* a gap of more buckets than this gets FILL_NULL */
};

#define FILL_BATCH_ROWS 2048
/* The part of a query's progress that is kept for filling after its last result. */
#define FILL_SHARE 0.5

/* The times that a fill spans. On a side that is not bounded, each group stops at its own outermost row. */
struct fill_range {
    int64_t first_time, last_time;
    bool bounded_below, bounded_above;
};

struct fill {
    struct fill_rule rule;
    struct fill_range range;
    struct cell_grid grid; /* whose cells are buckets alone, from the range's first */
    uint64_t last_cell;
    uint32_t column_count;
    uint32_t count_column;      /* or the column count, if none holds the count */
    uint32_t circular_column;   /* likewise */
    uint64_t remainder_columns; /* a bit for each */

    /* The current group. */
    bool open, has_previous;
    uint64_t group_id, next_cell, previous_cell;

    uint64_t group_ids[FILL_BATCH_ROWS], cells[FILL_BATCH_ROWS];
    uint64_t values[]; /* the previous row, and then each column's batch */
};

/* Makes a fill for the results of a scan spec. Release it with free(). */
tsdb_status fill_new(struct fill_rule rule, struct fill_range range, const struct scan_spec *spec, struct fill **fill);

/* Makes a batch from the result's rows at `position`, which it moves, and returns the batch's size. A size of 0 asks
 * for the next result or, after the last result, means the end. */
size_t fill_take(struct fill *fill, const struct result *result, size_t *position, bool result_is_last);

/* Fills one bucket of a group, for a caller that does not use fill_take. Each row has the number of its bucket, and
 * then its columns. Those before and after the gap may be NULL. Returns false if the bucket lies beyond the group's
 * fill. */
bool fill_row(struct fill *fill, const uint64_t *previous, const uint64_t *later, uint64_t *row);

static inline uint64_t *fill_column(struct fill *fill, uint32_t column)
{
    return fill->values + fill->column_count + (size_t)column * FILL_BATCH_ROWS;
}

#endif
