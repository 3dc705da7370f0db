/* What the user has said about an input. Whatever is zero is detected. */
#ifndef TOOLS_IMPORT_OPTIONS_H
#define TOOLS_IMPORT_OPTIONS_H

#include "tools/import/name_index.h"
#include "tools/text/timestamp.h"

#include <tsdb.h>

enum input_format { INPUT_DETECT, INPUT_CSV, INPUT_JSONL, INPUT_INFLUX, INPUT_PROMETHEUS, INPUT_GRAPHITE };

/* Bits, so that a set of them can say what is still possible. */
enum date_order { ORDER_DETECT = 0, ORDER_DMY = 1, ORDER_MDY = 2, ORDER_YMD = 4 };

/* As a delimiter: any run of spaces and tabs. */
#define DELIMITER_BLANKS ' '

/* As a header's line: the table has none. */
#define HEADER_NONE UINT64_MAX

/* The strings and the zone must outlive every reader. A list of columns has the form that grid_choose takes. */
struct import_options {
    enum input_format input;

    const char *time_columns;
    const char *time_format;
    enum date_order date_order;
    enum time_unit time_unit;
    const tsdb_zone *zone; /* the zone of times that state none; NULL for UTC */
    const int64_t *at;     /* the time of lines that have none; NULL to refuse them */

    const char *tag;         /* from --tag or --tag-from-filename */
    const char *tag_columns; /* "" for none */
    const char *stem;        /* the tag of a table that has no other; never NULL */

    char delimiter;
    char decimal;
    uint64_t header_line; /* from 1 */
    const char *columns;
    const char *const *missing; /* further texts that stand for no value */
    size_t missing_count;

    bool keep_nan;
    bool overwrite; /* a row may replace a different value */

    /* This is no option: it holds the columns that earlier passes over the input found to be keys, or is NULL. */
    const struct name_index *late_keys;
};

#endif
