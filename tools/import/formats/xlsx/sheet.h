/* Turns a worksheet into text, with a line for each of its rows and a tab between its columns. */
#ifndef TOOLS_IMPORT_FORMATS_XLSX_SHEET_H
#define TOOLS_IMPORT_FORMATS_XLSX_SHEET_H

#include "tools/import/formats/xlsx/package.h"

/* What the cells of all sheets refer to. */
struct shared_parts {
    struct buffer strings;     /* the shared strings, one after the other */
    struct buffer string_ends; /* a uint32_t for each */
    struct buffer formats;     /* for each style, a byte that holds its format_kind */
    bool counts_from_1904;
    bool is_uncalculated; /* the workbook asks for its formulas to be calculated when it is opened */
    char decimal;         /* the mark to write numbers with */
};

/* Writes a new extent of the package's spool, or gives IMPORT_END if no row has both a time and a number. */
import_status sheet_convert(const struct package *package, const struct shared_parts *shared, const char *part);

#endif
