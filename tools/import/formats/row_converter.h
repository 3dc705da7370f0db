/* Turns rows of cells into points, by a table's schema. Each thread has its own converter. */
#ifndef TOOLS_IMPORT_FORMATS_ROW_CONVERTER_H
#define TOOLS_IMPORT_FORMATS_ROW_CONVERTER_H

#include "tools/import/formats/cell.h"
#include "tools/import/formats/time/row_time.h"
#include "tools/import/parsed_batch.h"
#include "tools/import/schema/schema.h"
#include "tools/text/label_set.h"

/* One row. Each cell has TEXT_PADDING readable bytes after it. */
struct cells {
    const struct slice *raw;
    const struct slice *fields; /* as many as the schema has columns */

    /* Only for JSON: the columns that the row has, and its fields that the schema has no column for. */
    const size_t *present;
    size_t present_count;
    const struct label *extras;
    size_t extra_count;
};

enum conversion {
    ROW_CONVERTED,
    ROW_HAS_NO_TIME, /* no fault is recorded, since the row may be a comment; see row_converter_reject_time */
    ROW_REJECTED,
    ROW_HAS_NEW_KEY /* a watched column has changed, which the batch's last fault describes */
};

/* The longest text of a time that is cached, so that rows which share it need not parse it again. */
#define TIME_MEMORY_BYTES 48

/* A row in an hour that the clocks showed twice. */
struct folded_row {
    size_t first, end; /* the row's points in the batch */
    uint64_t sensor;
    struct moment moment;
};

/* Whether a field of JSON that the schema has no column for identifies the sensor. The inference supplies it. */
typedef bool (*key_field_test)(struct slice name, struct slice cell);

struct row_converter {
    const struct schema *schema;
    key_field_test is_key_field; /* NULL where rows have no such fields */
    struct parsed_batch *batch;

    size_t *used; /* the columns of values and of text */
    size_t used_count;
    uint32_t *metrics; /* for each column that alone names its metric, the metric's number plus 1; 0 if unknown */
    uint32_t *tags;    /* for those whose names have a tag too, that tag's number */

    struct name_index sensors; /* a cache of tags: each entry is the joined key cells of a row */
    struct buffer sensor_tags; /* for each of those entries, the number of its tag */
    uint32_t latest[2];        /* the numbers of the previous row's names, by tsdb_kind */
    struct buffer scratch, key_names;

    struct time_cache memory;
    enum time_reading time_fault;
    struct moment moment;
    char time_text[TIME_MEMORY_BYTES];
    size_t time_length;

    size_t late_key; /* the column of ROW_HAS_NEW_KEY */

    uint64_t leap_least;

    /* What the reader needs of a block, once the blocks before it are accepted. */
    struct buffer folded;               /* a struct folded_row for each such row */
    struct slice first_row;             /* the row of the first point */
    struct sentinel_evidence *evidence; /* for each column */
};

/* Free it even if this fails. */
bool row_converter_init(struct row_converter *converter, const struct schema *schema, key_field_test is_key_field);

/* `progress` is that of the rows before the block, as in struct time_cache. It is read only for ANCHOR_DAY. */
void row_converter_begin(struct row_converter *converter, const int *progress, struct parsed_batch *batch);
enum conversion row_convert(struct row_converter *converter, const struct cells *row);

/* Rejects the row for which row_convert has just returned ROW_HAS_NO_TIME. */
void row_converter_reject_time(struct row_converter *converter, const struct cells *row, bool cut_short);

/* Rejects the row, and returns true, if the step to its time from that of the row before shows a wrong time. */
bool row_converter_reject_leap(const struct row_converter *converter, struct slice row, int64_t previous, int64_t time);

void row_converter_free(struct row_converter *converter);

#endif
