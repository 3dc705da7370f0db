/* Reads a query's rows from its cursor, up to a limit, and prints them. */
#ifndef TOOLS_OUTPUT_RESULT_H
#define TOOLS_OUTPUT_RESULT_H

#include "tools/output/printer.h"

#include <tsdb.h>

/* The positions of the columns of tsdb_read and tsdb_promql. tsdb_series has the first two, and then its count. */
enum { COLUMN_TAG, COLUMN_METRIC, COLUMN_TIME, COLUMN_VALUE, COLUMN_SERIES_COUNT = COLUMN_TIME };

/* The database that queries read, and the channel that takes their progress and messages. */
struct query_context {
    tsdb_db *db;
    const struct channel *channel;
    double seconds; /* spent in the library so far, for --timing */
    double call_start;
};

/* Makes a call to the library, adds its time to the context's, and sends any error to the channel. */
#define QUERY_CALL(context, call) (query_call_begin(context), query_call_end(context, call))
void query_call_begin(struct query_context *context);
tool_status query_call_end(struct query_context *context, tsdb_status result);

#define NO_LIMIT UINT64_MAX

/* Keys, three cycles and aggregates make the most columns, other than in a wide table. */
#define RESULT_COLUMNS_MAX (TSDB_KEYS_MAX + 3 + TSDB_AGGREGATES_MAX)

/* The size of the cache of names by id. The same metrics recur for each tag, and few tags have more than this. */
#define NAME_SLOTS 1024

/* Set the context and the limit, zero the rest, and start a query into `cursor`, which stays the caller's to close. */
struct result {
    struct query_context *context;
    uint64_t limit;
    tsdb_cursor *cursor;
    uint64_t rows_given;
    size_t rows_ahead; /* in the batch of result_peek, until result_next gives them */
    bool has_peeked;
    struct name_slot {
        uint32_t id;
        const char *name;
    } names[2][NAME_SLOTS]; /* by tsdb_kind, and then by the id's low bits */
};

/* Fetches the first batch ahead of its turn, so that hints about a result can be sent before it. */
tool_status result_peek(struct result *result);

/* As tsdb_next. */
tool_status result_next(struct result *result, size_t *rows);

/* The text of a tag, a metric or a label, valid until the cursor is closed. */
tool_status result_name(struct result *result, const tsdb_column *column, size_t row, const char **name);

/* In a wide export, each time is followed by a column with its offset, by which import knows the file. CSV is then made
 * for spreadsheets: its times have no zone, and names beyond ASCII get a byte-order mark, without which Excel takes
 * them for the system's encoding. */
tool_status result_print(struct result *result, struct style style);

#endif
