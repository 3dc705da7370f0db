/* Converts the sheets of an .xlsx or .xlsm workbook into text for the reader of tables. */
#ifndef TOOLS_IMPORT_FORMATS_XLSX_WORKBOOK_H
#define TOOLS_IMPORT_FORMATS_XLSX_WORKBOOK_H

#include "tools/import/input/spool.h"

/* A sheet for each day of a year, with room to spare. */
#define SHEETS_MAX 512

struct sheet {
    char *name;
    char *relationship;   /* the id by which the workbook refers to its part */
    const char *omission; /* why it is passed over, worded to follow "which", or NULL */
    char *failure;        /* why it cannot be read, or NULL */
    struct extent text;   /* in the spool: UTF-8, with a line for each row and tabs between the columns */
};

struct workbook {
    struct sheet sheets[SHEETS_MAX];
    size_t count;
};

/* Numbers are written with the mark `decimal`, or with a point if that is 0. Free the workbook even if this fails. */
import_status workbook_read(struct workbook *workbook, struct extent zip, char decimal, struct spool *spool,
                            struct problem *problem);

void workbook_free(struct workbook *workbook);

#endif
