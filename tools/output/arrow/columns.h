/* Gathers a cursor's rows into the buffers of Arrow's arrays. It knows nothing of Python. */
#ifndef TOOLS_OUTPUT_ARROW_COLUMNS_H
#define TOOLS_OUTPUT_ARROW_COLUMNS_H

#include "tools/output/arrow/dictionary.h"

#include <tsdb.h>

/* Starts as all zeros. */
struct arrow_column {
    struct buffer data;     /* 64 bits for each row, or for a name its 32-bit code */
    struct buffer validity; /* a bit for each row, or empty if none is null */
    struct buffer large;    /* a tsdb_integer for each row, if the reader wants them and there is any; else empty */
    struct numbering keys;
    struct dictionary names;
    bool may_have_nulls;
};

/* A cursor, and how many rows of its current batch have been read. */
struct arrow_reader {
    tsdb_db *db; /* NULL, as is the cache, for a cursor that has no ids */
    struct dictionary_cache *cache;
    tsdb_cursor *cursor;
    size_t row, rows;
    bool is_at_end, wants_large;
};

/* Takes `most` rows, or those that are left. With TSDB_OK, `fits` is false if memory ran out. */
tsdb_status arrow_read(struct arrow_reader *reader, size_t most, struct arrow_column *columns, size_t *rows,
                       bool *fits);

void arrow_column_free(struct arrow_column *column);

#endif
