/* What the user has said about an input. Whatever is zero is detected. */
#ifndef TOOLS_IMPORT_OPTIONS_H
#define TOOLS_IMPORT_OPTIONS_H

#include "tools/import/name_index.h"
#include "tools/text/timestamp.h"

#include <tsdb.h>

enum input_format { INPUT_DETECT, INPUT_CSV, INPUT_JSONL, INPUT_INFLUX, INPUT_PROMETHEUS, INPUT_GRAPHITE };

/* Bits, so that a set of them can say what is still possible. */
enum date_order { ORDER_DETECT = 0, ORDER_DMY = 1, ORDER_MDY = 2, ORDER_YMD = 4 };

/* What to store for a value that is only known to lie beyond a limit, such as <0.2. */
enum censoring { CENSORED_ASK, CENSORED_LIMIT, CENSORED_HALF, CENSORED_ZERO, CENSORED_SKIP };

/* What earlier passes over an input found beyond its sample. A zeroed struct is empty. */
struct findings {
    struct name_index keys;    /* the columns that turned out to be keys */
    struct name_index columns; /* the columns whose sentinels the sample misjudged */
    struct buffer sentinels;   /* a struct sentinel_evidence for each of those */
};

/* As a delimiter: any run of spaces and tabs. */
#define DELIMITER_BLANKS ' '

/* As a header's line: the table has none. */
#define HEADER_NONE UINT64_MAX

/* The strings and the zone must outlive every reader. A list of columns has the form that grid_choose takes. */
struct import_options {
    enum input_format input;

    const char *time_columns;
    const char *time_parts; /* what each of those columns holds, by the names of part_name */
    const char *time_format;
    enum date_order date_order;
    enum time_unit time_unit;
    const tsdb_zone *zone; /* the zone of times that state none; NULL for UTC */
    const int64_t *at;     /* the time of lines that have none; NULL to refuse them */
    const int64_t *origin; /* what times that are numbers count from, or NULL */
    bool unordered;        /* times may leap and run backwards */

    const char *tag;         /* from --tag or --tag-from-filename */
    const char *tag_columns; /* "" for none */
    const char *stem;        /* the tag of a table that has no other; never NULL */
    bool tag_numbers; /* numbers in the columns of `tag_columns` are spelled plainly, as in those that are found */
    const char *metric_columns; /* "" for none */

    char delimiter;
    char decimal;
    uint64_t header_line; /* from 1 */
    const char *columns;
    const char *const *missing; /* further texts that stand for no value, each as TEXT or COLUMNS=TEXT */
    size_t missing_count;

    enum censoring censored;
    bool keep_nan, keep_sentinels;
    bool overwrite; /* a row may replace a different value */

    const struct findings *findings; /* this is no option, and may be NULL */
};

#endif
