/* Gathers the points of rollups into blocks, and appends those to a load. */
#ifndef QUERY_RETENTION_ROLLUP_ROWS_H
#define QUERY_RETENTION_ROLLUP_ROWS_H

#include <float.h>
#include <math.h>

#include "engine/core/integers.h"
#include "engine/write/writer.h"

_Static_assert(LDBL_MANT_DIG >= 64, "a long double holds a 64-bit integer");

/* No more than a batch holds with the least memory. */
#define BLOCK_ROWS 1024

struct rollup_rows {
    struct tsdb_load *load;
    uint32_t tag; /* the load's id for the series in hand */
    size_t count;
    bool has_large;
    uint32_t tags[BLOCK_ROWS], metrics[BLOCK_ROWS];
    int64_t times[BLOCK_ROWS];
    double values[BLOCK_ROWS];
    tsdb_integer integers[BLOCK_ROWS];
};

static inline tsdb_status rollup_rows_flush(struct rollup_rows *rows)
{
    const tsdb_records records = {sizeof records,
                                  rows->count,
                                  rows->tags,
                                  rows->metrics,
                                  rows->times,
                                  rows->values,
                                  rows->has_large ? rows->integers : NULL};

    rows->count = 0;
    rows->has_large = false;
    return records.count > 0 ? writer_append(rows->load, &records, true) : TSDB_OK;
}

/* The value is a double or a large integer. */
static inline tsdb_status rollup_rows_add(struct rollup_rows *rows, uint32_t metric, int64_t time, long double value)
{
    const int128 large = isfinite(value) && value != (double)value ? (int128)value : 0;
    const size_t row = rows->count++;

    rows->tags[row] = rows->tag;
    rows->metrics[row] = metric;
    rows->times[row] = time;
    rows->values[row] = (double)value;
    rows->integers[row] = (tsdb_integer){(uint64_t)large, (int64_t)(large >> 64)};
    rows->has_large |= large != 0;
    return rows->count == BLOCK_ROWS ? rollup_rows_flush(rows) : TSDB_OK;
}

#endif
