/* Rows that are grouped by key, and the steps that turn them into sorted columns. */
#ifndef CODEC_CPU_SPANS_H
#define CODEC_CPU_SPANS_H

#include "codec_gpu/runtime/columns.h"
#include "codec_gpu/runtime/memory.h"

/* One or more rows with the same key. */
struct span {
    uint64_t key;
    uint32_t begin, end;
};

typedef LIST(struct span) span_list;

struct spanned_rows {
    int64_t *times;
    uint64_t *values;
    size_t count;    /* with the gaps that dropped rows leave between spans */
    span_list spans; /* ascending, by key and by place */
};

/* The first span that ends after a row. */
size_t spans_seek(const struct spanned_rows *rows, size_t row);

/* Sorts each span by time, and keeps the last of each set of rows with equal times. */
codec_status spans_order_times(struct spanned_rows *rows, unsigned threads);

void spans_close_gaps(struct spanned_rows *rows);

/* Closes the gaps, writes out the keys, and hands the times and values over to the columns. */
codec_status spans_to_columns(struct spanned_rows *rows, unsigned threads, struct columns *columns);

void spanned_rows_free(struct spanned_rows *rows);

#endif
