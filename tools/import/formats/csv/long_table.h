/* Reads a stream of records, a row each, in the columns tag, metric, time and value. Each row stands for the arguments
 * of one insert: its time may be relative to now, it finds its own unit, and its value may not be missing. */
#ifndef TOOLS_IMPORT_FORMATS_CSV_LONG_TABLE_H
#define TOOLS_IMPORT_FORMATS_CSV_LONG_TABLE_H

#include "tools/import/formats/csv/row_stream.h"
#include "tools/import/record.h"

enum role { ROLE_TAG, ROLE_METRIC, ROLE_TIME, ROLE_VALUE, ROLE_COUNT };

/* Which column, from 0, holds what. */
struct layout {
    size_t columns[ROLE_COUNT];
    size_t width;
};

/* Callers read these fields and write none. */
struct long_table {
    struct row_stream rows;
    enum time_unit time_unit; /* the unit of bare epoch numbers, or UNIT_NONE */
    struct layout layout;
    bool has_begun; /* a header or a record has been read */
};

/* The descriptor stays the caller's. */
void long_table_open(struct long_table *table, int descriptor, enum time_unit time_unit);

/* Gives the next record, valid until the next call, or a status of row_stream_next. A header may come anywhere, as it
 * does in joined files. */
import_status long_table_next(struct long_table *table, struct record *record, struct problem *problem);

/* After IMPORT_BAD_ROW: whether the input ends in the row, and more text could have made it good. */
bool long_table_is_torn(const struct long_table *table);

void long_table_close(struct long_table *table);

#endif
