/* Rows that are grouped by key, and the steps that turn them into sorted columns. */
#ifndef CODEC_CPU_ROW_GROUPS_H
#define CODEC_CPU_ROW_GROUPS_H

#include "codec_gpu/runtime/columns.h"
#include "codec_gpu/runtime/memory.h"

/* One or more rows with the same key. */
struct row_group {
    uint64_t key;
    uint32_t begin, end;
};

typedef LIST(struct row_group) row_group_list;

struct grouped_rows {
    int64_t *times;
    uint64_t *values;
    int64_t *remainders;   /* or NULL */
    size_t count;          /* with the gaps that dropped rows leave between groups */
    row_group_list groups; /* ascending, by key and by place */
};

/* The first group that ends after a row. */
size_t row_groups_seek(const struct grouped_rows *rows, size_t row);

/* Sorts each group by time, and keeps the last of each set of rows with equal times. */
codec_status row_groups_order_times(struct grouped_rows *rows, unsigned threads);

void row_groups_close_gaps(struct grouped_rows *rows);

/* Closes the gaps, writes out the keys, and hands the other arrays over to the columns. */
codec_status row_groups_to_columns(struct grouped_rows *rows, unsigned threads, struct columns *columns);

void grouped_rows_free(struct grouped_rows *rows);

#endif
