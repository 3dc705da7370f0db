/* Words the refusal of a table whose rows would replace different values, with its likely cause and the remedy. */
#ifndef TOOLS_IMPORT_CLASH_H
#define TOOLS_IMPORT_CLASH_H

#include "tools/import/status.h"
#include "tools/text/number.h"

#include <tsdb.h>

/* Room for an option with the names of a few columns. */
#define CLASH_ADVICE_BYTES 160

/* What the way that a table is read says about the cause of a clash. */
struct clash_clues {
    bool tagged_by_stem;             /* the tag is the file's name */
    bool has_local_times;            /* the cells state no zone, and are not Unix times */
    bool has_spare_columns;          /* a column that is not part of the tag might tell sensors apart */
    char advice[CLASH_ADVICE_BYTES]; /* the option that would keep the clashing rows of the sample apart, or empty */
};

struct table_clash {
    uint64_t count;
    bool is_stored; /* the points that would be replaced are stored ones, and not the table's own */

    /* The first clash, and the time of the last. A line is 0 if it is not known. */
    const char *tag, *metric;
    int64_t time, last_time;
    struct number old_value, new_value;
    uint64_t old_line, new_line;

    struct clash_clues clues;
    const tsdb_zone *zone; /* of --tz, or NULL */
};

/* What the library found, with no lines and no clues. */
struct table_clash clash_of(tsdb_db *db, const tsdb_clashes *clashes);

/* The same wording for a refusal by tsdb_rename, without a cause or a remedy. */
void clash_describe_rename(tsdb_db *db, const tsdb_clashes *clashes, struct problem *problem);

/* Describes the problem, and returns IMPORT_CLASH. */
import_status clash_describe(const struct table_clash *clash, struct problem *problem);

#endif
