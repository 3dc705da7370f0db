/* Splits CSV (RFC 4180) into rows and fields, in fixed memory. It gives the fields no meaning. */
#ifndef TOOLS_IMPORT_SPLITTER_H
#define TOOLS_IMPORT_SPLITTER_H

#include "tools/import/source.h"

/* With its line ending. Far above two of the longest names, and low enough to stop a runaway quote early. */
#define ROW_BYTES_MAX ((size_t)1024 * 1024)

/* Far more columns than a long table has. */
#define ROW_FIELDS_MAX 256

/* Valid until the splitter's next call. */
struct row {
    uint64_t line;    /* where it begins, from 1 */
    struct slice raw; /* as it was written, without the line ending */
    bool ended;       /* by a line ending, not by the end of the input */
    size_t field_count;
    struct slice fields[ROW_FIELDS_MAX]; /* without their quotes, or the blanks outside them */
};

struct stream_splitter;

/* The source stays the caller's. NULL if memory runs out. */
struct stream_splitter *stream_splitter_create(struct source *source);

/* Gives the next row that has something in a field. Lines end in LF, CRLF or CR, and may begin with a byte-order mark.
 * With IMPORT_BAD_ROW the row is one line, and its fields are not to be used. */
import_status stream_splitter_next(struct stream_splitter *splitter, struct row *row, struct problem *problem);

/* NULL is allowed. */
void stream_splitter_free(struct stream_splitter *splitter);

#endif
