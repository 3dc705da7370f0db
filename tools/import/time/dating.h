/* Where a table keeps its time and how it spells it, and the reading of each row's. */
#ifndef TOOLS_IMPORT_TIME_DATING_H
#define TOOLS_IMPORT_TIME_DATING_H

#include "tools/import/options.h"
#include "tools/import/table/grid.h"
#include "tools/text/buffer.h"

/* Year, month, day, hour, minute, second, fraction, AM or PM, and zone, with some to spare. */
#define DATING_COLUMNS_MAX 12

/* It holds no pointer into the grid, and needs no freeing. */
struct dating {
    size_t columns[DATING_COLUMNS_MAX];
    size_t column_count;
    enum date_order proven_order; /* if the dates themselves settled an order that could have been in doubt */
    enum time_unit unit;

    /* With IMPORT_OK: the order is open, but every date so far reads alike in each, as 01/01/2021 does. dating_read
     * refuses a later one that does not, so it pays to give dating_study the rest of the input first. */
    bool is_provisional;
};

/* What a thread remembers from row to row, for speed. Zero it at first, and for each new dating. */
struct dating_memory {
    int64_t days;
};

struct moment {
    int64_t time;
    int64_t repeat; /* if the zone's clocks showed this reading twice, the nanoseconds to the second time; else 0 */
};

/* Whether a cell by itself is a date, a time of day or both, in any known spelling. A bare number is none. */
bool looks_like_time(struct slice cell);

/* Whether a column's name speaks of the time or of a part of it. */
bool names_time(struct slice name);

/* Fails with IMPORT_BAD_FILE or IMPORT_DOUBT, as a reader's `open` does. `inherited` may be NULL; else it is that of
 * the table before in the same file, and settles what this one leaves in doubt. */
import_status dating_find(struct dating *dating, const struct grid *grid, const struct import_options *options,
                          const struct dating *inherited, struct problem *problem);

/* After IMPORT_DOUBT, takes a further row. Returns whether the doubt is now settled. */
bool dating_study(struct dating *dating, const struct slice *row);

/* Whether a column that is not among the dating's only spells a time too, and so is neither a metric nor a name. */
bool dating_covers(const struct dating *dating, const struct grid *grid, size_t column);

/* Cells are as in a grid. Eight bytes after each can be read. */
enum time_reading dating_read(const struct dating *dating, struct dating_memory *memory, const struct slice *row,
                              struct moment *moment);

/* Words a failure of dating_read, such as "the time '31/02/2021 10:00' is not on the calendar; ...". */
void dating_explain(const struct dating *dating, const struct slice *row, enum time_reading reading,
                    struct problem *problem);

/* Adds words such as "time in 'Date' and 'Time' (day first, UTC)". */
void dating_describe(const struct dating *dating, const struct slice *names, struct buffer *out);

#endif
