/* Records, held as columns. */
#ifndef CODEC_RUNTIME_COLUMNS_H
#define CODEC_RUNTIME_COLUMNS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "codec_gpu/runtime/status.h"

struct columns {
    uint64_t *series;
    int64_t *times;
    uint64_t *values; /* the doubles' bits */
    size_t count;
    int64_t *remainders; /* see format/large_integer.h. It may be NULL if no row is a large integer. */
};

/* Makes room on the heap for `needed` rows. On failure the rows are as they were. */
codec_status columns_reserve(struct columns *columns, size_t *capacity, size_t needed);
void columns_free(struct columns *columns);

/* Gives columns on the heap a column of remainders, unless they have one. Its rows so far are 0. */
codec_status columns_add_remainders(struct columns *columns, size_t capacity);

/* The rows from one on. */
static inline struct columns columns_from(struct columns rows, size_t row)
{
    struct columns rest = {rows.series + row, rows.times + row, rows.values + row, rows.count - row,
                           rows.remainders ? rows.remainders + row : NULL};
    return rest;
}

static inline int64_t remainder_at(const int64_t *remainders, size_t row)
{
    return remainders ? remainders[row] : 0;
}

static inline void columns_move_row(const struct columns *columns, size_t from, size_t to)
{
    columns->series[to] = columns->series[from];
    columns->times[to] = columns->times[from];
    columns->values[to] = columns->values[from];
    if (columns->remainders)
        columns->remainders[to] = columns->remainders[from];
}

#endif
