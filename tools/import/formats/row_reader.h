/* What the readers of all formats with rows of cells share: the schema, and what the rows so far have shown. */
#ifndef TOOLS_IMPORT_FORMATS_ROW_READER_H
#define TOOLS_IMPORT_FORMATS_ROW_READER_H

#include "tools/import/formats/reader.h"
#include "tools/import/formats/row_converter.h"
#include "tools/import/formats/time/folds.h"

/* What is known of the rows accepted so far. It starts as all zeros. */
struct row_history {
    struct folds folds;
    int progress; /* as in struct time_cache */

    bool has_point;
    int64_t last_time;
    uint64_t last_series; /* a hash of its names */

    struct sentinel_evidence *evidence; /* for each column; NULL before the first block */
};

/* The first member of such a format's reader. Its parser's first member is a row_converter. */
struct row_reader {
    struct reader reader;
    struct schema schema;
    struct row_history history;
};

/* These implement the functions of struct syntax. */
bool row_reader_accept(struct reader *reader, void *parser, struct parsed_batch *batch);
import_status row_reader_conclude(struct reader *reader, struct findings *findings, struct problem *problem);
struct slice row_reader_late_key(const void *parser);
void row_reader_list_columns(const struct reader *reader, struct buffer *out);
void row_reader_spell_out(const struct reader *reader, struct buffer *out);

/* Frees what the reader owns, but not the reader. */
void row_reader_free(struct row_reader *reader);

#endif
