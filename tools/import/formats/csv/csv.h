/* The reader of CSV, and of any other table whose cells are delimited or aligned. */
#ifndef TOOLS_IMPORT_FORMATS_CSV_CSV_H
#define TOOLS_IMPORT_FORMATS_CSV_CSV_H

#include "tools/import/formats/csv/aligned.h"
#include "tools/import/formats/row_reader.h"

/* What a row is that could not be converted. */
enum row_kind {
    KIND_DATA,    /* damaged data, which is rejected */
    KIND_SKIPPED, /* a comment, a total or a repeated header; the splitter has moved past any rows that go with it */
    KIND_FOOTER,  /* the start of lines that end the input; the splitter has moved past them, but `raw` is the first */
    KIND_NEW_HEADER, /* the first row of another table */
    KIND_UNKNOWN     /* the block ends too soon to tell */
};

/* Allocate it with calloc, and free it with syntax_csv.close. */
struct csv_reader {
    struct row_reader rows;

    char delimiter;
    size_t width;                   /* the columns of the table */
    size_t least_width, most_width; /* the fields that a good row has, with any empty ones at its end */
    size_t usual_extent;            /* the fields up to the last filled one in most rows of the sample, or 0 */
    bool extents_vary;              /* some good rows of the sample end elsewhere */
    bool lacks_names;               /* the rows have a field more than the header, and a few of them fill it */
    size_t widest;                  /* the most fields in a row of the sample */
    struct alignment alignment;
    size_t anchor;         /* the column in which the time begins */
    bool is_renamed;       /* --columns was given */
    bool has_given_header; /* --header-line names it */
    size_t new_names;      /* the items in its list */

    uint64_t header_line, units_line; /* from 1, or 0 if the table has no such row */
    struct buffer heading;            /* the text from the header up to the data */
    struct name_index heading_rows;   /* the rows of that text, which are skipped if they come again */
    size_t preamble_rows;             /* the most rows that may come before a repeated header */
    uint64_t annotations;             /* the annotations_digest of the text before the header */
    bool may_change;                  /* a different header starts another table */

    /* Classifies the splitter's row, which began at the offset `at` and could not be converted. Unless the row is
     * skipped, it stays the splitter's row. The inference supplies this. */
    enum row_kind (*classify_row)(const struct csv_reader *table, struct splitter *splitter, size_t at);
};

/* Pads or cuts the splitter's row to the table's columns, and returns whether the row has them all. If it does not, the
 * fields are still safe to read, unless `failed` is set because memory ran out. */
bool csv_fit_row(const struct csv_reader *table, struct splitter *splitter, bool *failed);

#endif
