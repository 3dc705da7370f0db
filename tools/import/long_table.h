/* Reads a long table: CSV with one record a row, in the columns tag, metric, time and value. */
#ifndef TOOLS_IMPORT_LONG_TABLE_H
#define TOOLS_IMPORT_LONG_TABLE_H

#include "tools/import/record.h"
#include "tools/import/splitter.h"
#include "tools/text/timestamp.h"

enum role { ROLE_TAG, ROLE_METRIC, ROLE_TIME, ROLE_VALUE, ROLE_COUNT };

/* Which column, from 0, holds what. */
struct layout {
    size_t columns[ROLE_COUNT];
    size_t width;
};

/* The layout of a table with no header. */
extern const struct layout plain_layout;

/* The name in a header of the column, or "" if the column is ignored. */
const char *layout_column_name(const struct layout *layout, size_t column);

struct long_table_options {
    enum time_unit time_unit; /* of bare epoch numbers; with UNIT_NONE, the first one settles it */
    bool keep_nan;

    /* Each row stands for the arguments of one insert: its time may be relative to now, it finds its own unit, and its
     * value may not be missing. */
    bool rows_are_arguments;
};

struct cell_counts {
    uint64_t missing; /* values */
    uint64_t ignored; /* filled cells in other columns than the four */
    uint64_t rounded; /* integers that no double equals */
};

/* Callers read these fields and write none. */
struct long_table {
    struct long_table_options options;
    struct source *source;
    struct stream_splitter *splitter;
    struct row row; /* the latest */
    struct layout layout;
    bool has_header;
    bool has_data;
    enum time_unit guessed_unit;
    struct cell_counts counts;
};

/* The descriptor stays the caller's. Close the table even if this fails. */
import_status long_table_open(struct long_table *table, int descriptor, struct long_table_options options,
                              struct problem *problem);

/* Gives the next record, valid until the next call. A header may come anywhere, as it does in joined files. */
import_status long_table_next(struct long_table *table, struct record *record, struct problem *problem);

void long_table_close(struct long_table *table);

#endif
